"""Generated model files: an input, `n` operators in a row, and an output."""


def varint(number):
    number %= 2**64
    out = bytearray()
    while number > 127:
        out.append(number & 127 | 128)
        number >>= 7
    return bytes([*out, number])


def field(number, *parts):
    """One protobuf field: an integer, or strings and bytes joined into one value."""
    if len(parts) == 1 and isinstance(parts[0], int):
        return varint(number << 3) + varint(parts[0])
    body = b"".join(part.encode() if isinstance(part, str) else part for part in parts)
    return varint(number << 3 | 2) + varint(len(body)) + body


def onnx_chain(n):
    tensor = field(2, field(1, field(1, 1), field(2, field(1, field(1, 4)))))  # f32[4]
    nodes = [
        field(1, field(1, f"v{i}"), field(2, f"v{i + 1}"), field(3, f"n{i}"), field(4, "Relu"))
        for i in range(n)
    ]
    ends = field(11, field(1, "v0"), tensor) + field(12, field(1, f"v{n}"), tensor)
    return field(1, 8) + field(7, *nodes, field(2, "chain"), ends) + field(8, field(2, 17))


class Relay:
    """Builds a document in the layout of Relay's save_json. Methods return node indexes."""

    def __init__(self):
        self.nodes = [{"type_key": ""}]

    def add(self, type_key, **keys):
        self.nodes.append({"type_key": type_key, **keys})
        return len(self.nodes) - 1

    def object(self, type_key, /, **fields):
        return self.add(type_key, attrs={name: str(value) for name, value in fields.items()})

    def expr(self, kind, /, **fields):
        return self.object("relay." + kind, **{"_checked_type_": 0, **fields})

    def array(self, *items):
        return self.add("Array", data=list(items))

    def var(self, name):
        text = self.add("runtime.String", repr_str=name)
        return self.expr("Var", vid=self.object("relay.Id", name_hint=text))

    def call(self, op, *args, **fields):
        callee = self.add("Op", repr_str=op) if isinstance(op, str) else op
        return self.expr("Call", op=callee, args=self.array(*args), **fields)

    def function(self, params, body):
        return self.expr("Function", params=self.array(*params), body=body)

    def document(self, root):
        return {"root": root, "nodes": self.nodes, "b64ndarrays": []}


def relay_chain(n, lets=False):
    """Nested calls, or with `lets` one nested Let for each."""
    relay = Relay()
    x = last = relay.var("x")
    bindings = []
    for i in range(n):
        last = relay.call("nn.relu", last)
        if lets:
            bindings.append((relay.var(f"v{i}"), last))
            last = bindings[-1][0]
    for var, value in reversed(bindings):
        last = relay.expr("Let", var=var, value=value, body=last)
    return relay.document(relay.function([x], last))


def relax_chain(n):
    nodes = [{"type": "None"}]

    def add(kind, data):
        nodes.append({"type": kind, "data": data})
        return len(nodes) - 1

    size = add("ir.IntImm", {"ty": add("ir.PrimType", {"dtype": "int64"}), "value": add("int", 4)})
    shape = add("relax.expr.ShapeExpr", {"ty": 0, "values": add("ffi.Array", [size])})
    dtype = add("ir.PrimType", {"dtype": "float32"})
    ty = add("relax.TensorType", {"shape": shape, "dtype": dtype, "ndim": 1})
    relu = add("ir.Op", "relax.nn.relu")
    x = last = add("ir.Var", {"ty": ty, "name": add("ffi.String", "x")})
    bindings = []
    for i in range(n):
        call = add("ir.Call", {"ty": ty, "op": relu, "args": add("ffi.Array", [last]), "attrs": 0})
        last = add("ir.Var", {"ty": ty, "name": add("ffi.String", f"lv{i}")})
        bindings.append(add("relax.expr.VarBinding", {"var": last, "value": call}))
    block = add("relax.expr.BindingBlock", {"bindings": add("ffi.Array", bindings)})
    body = add("relax.expr.SeqExpr", {"ty": ty, "blocks": add("ffi.Array", [block]), "body": last})
    root = add("relax.expr.Function", {"ty": 0, "params": add("ffi.Array", [x]), "body": body})
    return {"root_index": root, "nodes": nodes, "metadata": {"tvm_version": "0.27.0"}}


def executor_chain(n):
    nodes = [{"op": "null", "name": "x", "inputs": []}]
    for i in range(n):
        name = f"tvmgen_default_fused_nn_relu_{i}"
        attrs = {"func_name": name}
        nodes.append({"op": "tvm_op", "name": name, "attrs": attrs, "inputs": [[i, 0, 0]]})
    return {
        "nodes": nodes,
        "arg_nodes": [0],
        "heads": [[n, 0, 0]],
        "node_row_ptr": list(range(n + 2)),
        "attrs": {
            "dltype": ["list_str", ["float32"] * (n + 1)],
            "shape": ["list_shape", [[4] for _ in nodes]],
        },
    }
