import json

import pytest

from dotgen import flow
from dotgen.flow.model import CAPTURED, GraphError
from dotgen.flow.readers.tvm import ir as reader
from dotgen.flow.readers.tvm.literals import RELAX_LITERALS
from support import framework

tvm = framework("tvm")
ffi = framework("tvm_ffi")
relax = framework("tvm.relax")
op, nn = relax.op, relax.op.nn


def tensor(name, shape):
    return relax.Var(name, relax.TensorType(shape, "float32"))


def module(params, emit):
    builder = relax.BlockBuilder()
    with builder.function("main", params):
        builder.emit_func_output(emit(builder))
    return builder.get()


def ops_of(source, function=0):
    return {op.id: op for op in reader.read(source).functions[function].ops}


def test_modules_functions_and_expressions():
    x = tensor("x", [2, 4])
    mod = module([x], lambda builder: builder.emit(op.multiply(x, x), "square"))
    assert {flow.load(source).source for source in (mod, mod["main"], op.exp(x))} == {"tvm"}
    for other in (tvm, tvm.IRModule, x.ty):
        with pytest.raises(GraphError, match="cannot read a"):
            flow.load(other)
    assert reader.read(mod) == reader.read(mod["main"])
    assert ops_of(mod)["square"].inputs == (("x", 0), ("x", 0))
    assert list(ops_of(op.exp(x))) == ["x", "relax.exp", "output"]


def test_the_table_of_literal_fields_matches_tvm():
    found = {}
    for key in map(str, ffi.registry.get_registered_type_keys()):
        if key.startswith("relax.") and key.endswith("Attrs"):
            fields = ffi.core._lookup_or_register_type_info_from_type_key(key).fields
            kinds = {f.name: json.loads(f.metadata["type_schema"])["type"] for f in fields}
            found[key.split(".")[-1][:-5]] = sorted(n for n in kinds if kinds[n] == "int")
    assert found == RELAX_LITERALS


X = tensor("x", [2, 4, 8, 8])
CALLS = [
    (nn.conv2d, [X, X], {"strides": [2, 3], "groups": 2, "data_layout": "NHWC"}),
    (nn.conv2d_transpose, [X, X], {"output_padding": [1, 0], "groups": 4}),
    (nn.avg_pool2d, [X], {"pool_size": [3, 2], "ceil_mode": True}),
    (nn.softmax, [X], {"axis": 2}),
    (nn.leakyrelu, [X], {"alpha": 0.2}),
    (nn.layer_norm, [X, X, X], {"axes": [2, -1], "epsilon": 1e-5}),
    (nn.group_norm, [X, X, X], {"num_groups": 2, "channel_axis": 1, "axes": [2, 3]}),
    (nn.pad, [X], {"pad_width": [0, 1] * 4, "pad_value": 1.5}),
    (nn.nll_loss, [X, X], {"reduction": "sum", "ignore_index": 3}),
    (op.sum, [X], {"axis": [1, 3], "keepdims": True}),
    (op.argmax, [X], {"axis": 3}),
    (op.take, [X, X], {"axis": 2}),
    (op.concat, [[X, X]], {"axis": 3}),
    (op.cumsum, [X], {"axis": 2}),
    (op.flip, [X], {"axis": 2}),
    (op.repeat, [X], {"repeats": 3, "axis": 2}),
    (op.tile, [X], {"repeats": [3, 2]}),
    (op.split, [X], {"indices_or_sections": [1, 3], "axis": 2}),
    (op.topk, [X], {"k": 3, "axis": 2, "largest": False}),
    (op.permute_dims, [X], {"axes": [0, 2, 3, 1]}),
    (op.einsum, [[X]], {"subscripts": "abcd->a"}),
    (op.image.resize2d, [X, [4, 4]], {"cubic_exclude": 1, "roi": [0.0, 0.5, 1.0, 1.0]}),
]


@pytest.mark.parametrize(("make", "args", "attrs"), CALLS, ids=[c[0].__name__ for c in CALLS])
def test_attributes_come_back_as_given(make, args, attrs):
    call = make(*args, **attrs)
    found = ops_of(call)[call.op.name].attrs
    assert {name: found[name] for name in attrs} == attrs


@pytest.mark.parametrize(
    ("data", "dtype", "short"),
    [(0.1, "float16", "f16"), (True, "bool", "bool"), ([-1, 2], "int8", "i8")],
)
def test_constants(data, dtype, short):
    (value,) = ops_of(relax.const(data, dtype))["Constant"].outputs
    assert (value.dtype, value.data) == (short, data)


def test_match_cast_and_symbolic_sizes():
    n = tvm.ir.Var("n", "int64")
    x = relax.Var("x", relax.TensorType(ndim=2, dtype="float32"))

    def emit(builder):
        y = builder.match_cast(x, relax.TensorType([n, 4], "float32"), "y")
        return builder.emit(op.reshape(y, [n * 2, 2]), "z")

    ops = ops_of(module([x], emit))
    assert (ops["y"].type, ops["y"].inputs) == ("MatchCast", (("x", 0),))
    assert [ops[name].outputs[0].shape for name in "xyz"] == [(None, None), ("n", 4), ("n * 2", 2)]
    assert ops["ShapeExpr"].outputs[0].data == ["n * 2", 2]


def test_external_calls_and_primitive_values():
    args = [relax.prim_value(3), relax.prim_value(float("inf")), tvm.ir.StringImm("a")]
    ops = ops_of(op.call_dps_packed("my.kernel", args, X.ty))
    assert ops["relax.call_dps_packed"].attrs == {"func": "my.kernel"}
    assert [ops[name].outputs[0].data for name, _ in ops["Tuple"].inputs] == [3, "inf", "a"]


def test_a_closure_captures():
    inner = relax.Function([], op.exp(X), X.ty)
    mod = module([X], lambda builder: builder.emit(relax.Call(builder.emit(inner, "f"), []), "y"))
    ops = ops_of(mod)
    assert (ops["f"].inputs, ops["y"].inputs) == ((("x", 0),), (("f", 0),))
    assert ops_of(mod, 1)["x"].type == CAPTURED


def test_a_lowered_module():
    mod = module([X], lambda builder: builder.emit(nn.relu(X), "y"))
    lowered = relax.transform.LegalizeOps()(mod)
    assert [function.name for function in reader.read(lowered).functions] == ["main"]
    assert ops_of(lowered)["y"].attrs == {"func": "relu"}
    with pytest.raises(GraphError, match="no Relay or Relax function"):
        reader.read(lowered["relu"])


def test_parameters_after_num_input_are_weights():
    tensor = relax.TensorType((4,), "float32")
    x, w = relax.Var("x", tensor), relax.Var("w", tensor)
    builder = relax.BlockBuilder()
    with builder.function("main", [x, w], attrs={"num_input": 1}):
        builder.emit_func_output(builder.emit(relax.op.add(x, w)))
    ops = reader.read(builder.get()).functions[0].ops
    assert [(op.id, op.role) for op in ops[:2]] == [("x", "input"), ("w", "constant")]


def test_what_a_kernel_does_is_compared():
    def lowered(slope, name="x", padding=0):
        extra = [tensor(f"unused{at}", [at + 1]) for at in range(padding)]
        x = tensor(name, [2, 4])
        mod = module([*extra, x], lambda builder: builder.emit(nn.leakyrelu(x, slope)))
        return relax.transform.LegalizeOps()(mod)

    assert not flow.diff(lowered(0.1), lowered(0.1, "renamed"))
    assert flow.diff(lowered(0.1), lowered(0.1, padding=3)).changed == []
    assert "kernel: #" in flow.text(flow.diff(lowered(0.1), lowered(0.2)), "list")
