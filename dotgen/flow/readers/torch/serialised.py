"""Turn the JSON in a .pt2 back into what the live `ExportedProgram` looked like."""

from __future__ import annotations

import json
import operator
import re
from collections.abc import Mapping
from types import SimpleNamespace
from typing import Any

from ...ir.graph import UniqueNames
from ...ir.spelling import quoted
from ...model import MAX_DEPTH, GraphError
from . import stand_ins, sympy_text
from .stand_ins import FakeTensor, GraphModule, Node, word

Json = Any

# fmt: off
_DTYPES = {
    1: "uint8", 2: "int8", 3: "int16", 4: "int32", 5: "int64", 6: "float16", 7: "float32",
    8: "float64", 9: "complex32", 10: "complex64", 11: "complex128", 12: "bool", 13: "bfloat16",
    28: "uint16", 29: "float8_e4m3fn", 30: "float8_e5m2", 31: "float8_e4m3fnuz",
    32: "float8_e5m2fnuz", 33: "float8_e8m0fnu", 34: "uint32", 35: "uint64",
}
_LAYOUTS = {
    1: "sparse_coo", 2: "sparse_csr", 3: "sparse_csc", 4: "sparse_bsr", 5: "sparse_bsc",
    6: "_mkldnn", 7: "strided",
}
_FORMATS = {1: "contiguous_format", 2: "channels_last", 3: "channels_last_3d", 4: "preserve_format"}
# fmt: on
_ENUMS = {
    "as_scalar_type": ("dtype", _DTYPES),
    "as_layout": ("layout", _LAYOUTS),
    "as_memory_format": ("memory_format", _FORMATS),
}
_SYMBOLS = {
    "sym_int_values": "SymInt",
    "sym_float_values": "SymFloat",
    "sym_bool_values": "SymBool",
}
_WRAPPERS = ("as_sym_int", "as_sym_float", "as_sym_bool", "as_optional_tensor")
_LISTS_OF_UNIONS = ("as_sym_ints", "as_sym_floats", "as_sym_bools", "as_optional_tensors")
_INPUT_KINDS = {"tensor_constant": "CONSTANT_TENSOR", "constant_input": "USER_INPUT"}
_KEYWORD = 2  # the kind of an argument that was passed by name
_UNUSED = re.compile(r"(_unused_\d+)+(_\d+)?$")  # ends the name of a result that nothing took out
_OUTER_COMMA = re.compile(r",(?![^()]{0,100}\))")  # a path may hold `slice(None, 2, None)`


def exported_program(document: Json, storages: Mapping[str, object]) -> SimpleNamespace:
    """`storages` has the same object for the names of tied weights."""
    stored = document["graph_module"]
    inputs = [_input_spec(spec) for spec in stored["signature"]["input_specs"]]
    outputs = [_output_spec(spec) for spec in stored["signature"]["output_specs"]]
    root = GraphModule()
    builders = [_Builder(stored["graph"], root, 0)]
    for builder in builders:  # grows as it goes
        builder.build([spec.arg.name for spec in inputs] if builder.module is root else [])
        builders += builder.bodies
    signature = SimpleNamespace(input_specs=inputs, output_specs=outputs)
    return SimpleNamespace(
        graph=root.graph,
        graph_module=root,
        graph_signature=signature,
        state_dict=storages,
        constants={},
    )


def _case(union: Json) -> tuple[str, Json]:
    """Earlier versions of torch also write the cases that do not apply, as null."""
    ((kind, content),) = [item for item in union.items() if item[1] is not None]
    return kind, content


def _name_in(argument: Json) -> str | None:
    """Of the value that an argument refers to."""
    while isinstance(argument, dict):
        if name := argument.get("name") or argument.get("as_name"):
            return str(name)
        argument = _case(argument)[1]
    return None


def _target_of(spec: Json) -> str | None:
    return next((str(name) for key, name in spec.items() if key.endswith("_name")), None)


def _input_spec(union: Json) -> SimpleNamespace:
    kind, spec = _case(union)
    return SimpleNamespace(
        kind=SimpleNamespace(name=_INPUT_KINDS.get(kind, kind.upper())),
        arg=SimpleNamespace(name=_name_in(spec.get("arg", spec))),
        target=_target_of(spec),
    )


def _output_spec(union: Json) -> SimpleNamespace:
    kind, spec = _case(union)
    return SimpleNamespace(kind=SimpleNamespace(name=kind.upper()), target=_target_of(spec))


def _size(union: Json) -> Any:
    kind, content = _case(union)
    return sympy_text.spelled(content["expr_str"]) if kind == "as_expr" else content


def _device(device: Json) -> str:
    index = device.get("index")
    return str(device["type"]) + ("" if index is None else f":{index}")


def _enum(names: Mapping[int, str], number: int) -> str:
    return f"torch.{names.get(number, f'unknown_{number}')}"


def _tensor(meta: Json) -> FakeTensor:
    return FakeTensor(
        shape=[_size(size) for size in meta["sizes"]],
        dtype=_enum(_DTYPES, meta["dtype"]),
        requires_grad=meta["requires_grad"],
        device=_device(meta["device"]),
        layout=_enum(_LAYOUTS, meta["layout"]),
        stride=[_size(stride) for stride in meta["strides"]],
    )


def _callee(path: str) -> Any:
    if path.startswith("torch.ops.") and not path.startswith("torch.ops.higher_order."):
        return stand_ins.OpOverload(path.removeprefix("torch.ops."))
    return stand_ins.Callee(path)


def _meta(metadata: Json) -> dict[str, Any]:
    entries = filter(None, metadata.get("nn_module_stack", "").split(";"))
    stack = {key: (path, cls) for key, path, cls in map(_OUTER_COMMA.split, entries)}
    sources = json.loads(metadata.get("from_node", "[]")) or []
    for source in sources:  # grows as it goes
        sources += source.get("from_node") or []
    return {
        "nn_module_stack": stack,
        "stack_trace": metadata.get("stack_trace"),
        "from_node": [(source["name"],) for source in sources],
    }


class _Builder:
    """Makes the nodes of one graph, and lists the builders of its bodies."""

    def __init__(self, graph: Json, module: GraphModule, depth: int) -> None:
        if depth > MAX_DEPTH:
            raise GraphError(f"graphs are nested more than {MAX_DEPTH} deep")
        self.graph, self.module, self.depth = graph, module, depth
        self.bodies: list[_Builder] = []
        self.nodes: list[Node] = []
        self.by_name: dict[str, Node] = {}
        self.examples: dict[str, Any] = {k: _tensor(v) for k, v in graph["tensor_values"].items()}
        for table, class_name in _SYMBOLS.items():
            for name, union in graph.get(table, {}).items():
                size = _size(union)
                self.examples[name] = word(class_name, size) if isinstance(size, str) else size
        self.examples.update(
            (k, stand_ins.ScriptObject()) for k in graph.get("custom_obj_values", ())
        )
        # For the nodes whose names the file does not keep.
        self.names = UniqueNames([*self.examples, *(n.get("name") or "" for n in graph["nodes"])])

    def build(self, input_names: list[str | None]) -> None:
        for at, argument in enumerate(self.graph["inputs"]):
            name = _name_in(argument)
            example = self.examples.get(name) if name else self.argument(argument)
            name = (
                name or next(iter(input_names[at : at + 1]), None) or self.names.claim(f"arg{at}")
            )
            self.add(Node(name, "placeholder", name, meta={"val": example}))
        for stored in self.graph["nodes"]:
            self.call(stored)
        results = tuple(map(self.argument, self.graph["outputs"]))
        is_single = self.graph.get("is_single_tensor_return")
        name = self.names.claim("output")
        self.add(Node(name, "output", "output", results if is_single else (results,)))
        self.module.graph.nodes = self.nodes

    def add(self, node: Node) -> Node:
        self.nodes.append(node)
        self.by_name[node.name] = node
        return node

    def node(self, name: str) -> Node:
        if name not in self.by_name:
            raise GraphError(f"the value {quoted(name)} is used, but nothing defines it")
        return self.by_name[name]

    def call(self, stored: Json) -> None:
        node = Node("", "call_function", _callee(stored["target"]), meta=_meta(stored["metadata"]))
        names, args = [], []
        for argument in stored["inputs"]:
            if argument.get("kind") == _KEYWORD:
                node.kwargs[argument["name"]] = self.argument(argument["arg"])
            else:
                names.append(argument["name"])
                args.append(self.argument(argument["arg"]))
        node.args = tuple(args)
        if isinstance(node.target, stand_ins.OpOverload):
            node.meta["argument_names"] = names

        results = [self.result(output) for output in stored["outputs"]]
        is_higher_order = ".higher_order." in stored["target"]
        is_tuple = is_higher_order and stored.get("is_hop_single_tensor_return") is False
        whole = results[0] if len(results) == 1 and not is_tuple else results or None
        own_name = whole if isinstance(whole, str) else stored.get("name")
        node.name = own_name or self.names.claim(stored["target"].split(".")[3])
        node.meta["val"] = self.example(whole)
        self.add(node)
        if isinstance(whole, list):
            self.take_apart(node, whole)

    def result(self, argument: Json) -> Any:
        """A name, a list of names, or None."""
        kind, content = _case(argument)
        return [_name_in(item) for item in content] if kind == "as_tensors" else _name_in(argument)

    def example(self, result: Any) -> Any:
        if isinstance(result, list):
            return [self.example(item) for item in result]
        return self.examples.get(result)

    def take_apart(self, node: Node, results: list[Any]) -> None:
        """The file leaves out the nodes that pick one of several results, but has their names."""
        for index, result in enumerate(results):
            names = result if isinstance(result, list) else [result]
            if any(name and not _UNUSED.search(name) for name in names):
                name = self.names.claim("getitem") if names is result else result
                meta = {**node.meta, "val": self.example(result), "argument_names": ()}
                item = self.add(
                    Node(name, "call_function", operator.getitem, (node, index), {}, meta)
                )
                if names is result:
                    self.take_apart(item, names)

    def argument(self, union: Json) -> Any:
        kind, content = _case(union)
        if kind in ("as_tensor", "as_custom_obj", "as_name"):
            return self.node(content if kind == "as_name" else content["name"])
        if kind == "as_tensors":
            return [self.node(item["name"]) for item in content]
        if kind == "as_nested_tensors":
            return [[self.node(item["name"]) for item in inner] for inner in content]
        if kind in _WRAPPERS:
            return self.argument(content)
        if kind in _LISTS_OF_UNIONS:
            return [self.argument(item) for item in content]
        if kind == "as_string_to_argument":
            return {key: self.argument(item) for key, item in content.items()}
        if kind == "as_graph":
            return self.body(content["name"], content["graph"])
        return _literal(kind, content)

    def body(self, name: str, graph: Json) -> Node:
        if name not in self.module._modules:
            self.module._modules[name] = GraphModule()
            self.bodies.append(_Builder(graph, self.module._modules[name], self.depth + 1))
        return self.add(Node(self.names.claim(name), "get_attr", name))


def _literal(kind: str, content: Json) -> Any:
    if kind in _ENUMS:
        class_name, names = _ENUMS[kind]
        return word(class_name, _enum(names, content))
    if kind == "as_device":
        return word("device", _device(content))
    if kind == "as_float":
        return float(content)  # JSON has no infinity, so that is a string
    if kind == "as_floats":
        return [float(number) for number in content]
    if kind == "as_complex":
        return complex(float(content["real"]), float(content["imag"]))
    if kind == "as_operator":
        return content.removeprefix("torch.ops.")
    return None if kind == "as_none" else content
