"""The parts of onnx.proto that dotgen reads, as plain dicts, from a file or a live ModelProto.

The fields that are left out cannot change what a model computes: producers, documentation,
metadata, denotations, quantisation annotations, training and the placement on devices.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, BinaryIO

from ...model import MAX_DEPTH, SMALL_CONSTANT, GraphError
from .protobuf import Field, Message, Schema, Skipped, decode, text

_DATA = 1024  # bytes; enough for every small constant, however it is encoded
_STRING = 1 << 16  # some runtimes keep a whole compiled model in a string attribute
_BATCH = 1 << 16  # bytes or numbers of a live tensor
_DEPTH = 3 * MAX_DEPTH + 20  # graph, node and attribute for each body, then a type

SCHEMA: Schema = {
    "Model": {
        7: Field("graph", "Graph"),
        8: Field("opset_import", "Opset", True),
        25: Field("functions", "Function", True),
    },
    "Opset": {1: Field("domain", "text"), 2: Field("version", "int")},
    "Graph": {
        1: Field("node", "Node", True),
        5: Field("initializer", "Tensor", True),
        11: Field("input", "ValueInfo", True),
        12: Field("output", "ValueInfo", True),
        13: Field("value_info", "ValueInfo", True),
        15: Field("sparse_initializer", "SparseTensor", True),
    },
    "Function": {
        1: Field("name", "text"),
        4: Field("input", "text", True),
        5: Field("output", "text", True),
        7: Field("node", "Node", True),
        9: Field("opset_import", "Opset", True),
        10: Field("domain", "text"),
        11: Field("attribute_proto", "Attribute", True),
        12: Field("value_info", "ValueInfo", True),
        13: Field("overload", "text"),
    },
    "Node": {
        1: Field("input", "text", True),
        2: Field("output", "text", True),
        3: Field("name", "text"),
        4: Field("op_type", "text"),
        5: Field("attribute", "Attribute", True),
        7: Field("domain", "text"),
        8: Field("overload", "text"),
        9: Field("metadata_props", "Entry", True),
    },
    "Entry": {1: Field("key", "text"), 2: Field("value", "text")},
    "Attribute": {
        1: Field("name", "text"),
        2: Field("f", "float"),
        3: Field("i", "int"),
        4: Field("s", "bytes", limit=_STRING),
        5: Field("t", "Tensor"),
        6: Field("g", "Graph"),
        7: Field("floats", "float", True),
        8: Field("ints", "int", True),
        9: Field("strings", "bytes", True),
        10: Field("tensors", "Tensor", True),
        11: Field("graphs", "Graph", True),
        14: Field("tp", "Type"),
        15: Field("type_protos", "Type", True),
        20: Field("type", "int"),
        21: Field("ref_attr_name", "text"),
        22: Field("sparse_tensor", "SparseTensor"),
        23: Field("sparse_tensors", "SparseTensor", True),
    },
    "Tensor": {
        1: Field("dims", "int", True),
        2: Field("data_type", "int"),
        4: Field("float_data", "float", True, _DATA),
        5: Field("int32_data", "int", True, _DATA),
        6: Field("string_data", "bytes", True, _DATA),
        7: Field("int64_data", "int", True, _DATA),
        8: Field("name", "text"),
        9: Field("raw_data", "bytes", False, _DATA),
        10: Field("double_data", "double", True, _DATA),
        11: Field("uint64_data", "int", True, _DATA),
        13: Field("external_data", "Entry", True),
    },
    "SparseTensor": {
        1: Field("values", "Tensor"),
        2: Field("indices", "Tensor"),
        3: Field("dims", "int", True),
    },
    "ValueInfo": {1: Field("name", "text"), 2: Field("type", "Type")},
    "Type": {
        1: Field("tensor_type", "TensorType"),
        4: Field("sequence_type", "Container"),
        5: Field("map_type", "Map"),
        7: Field("opaque_type", "Opaque"),
        8: Field("sparse_tensor_type", "TensorType"),
        9: Field("optional_type", "Container"),
    },
    "TensorType": {1: Field("elem_type", "int"), 2: Field("shape", "Shape")},
    "Opaque": {1: Field("domain", "text"), 2: Field("name", "text")},
    "Container": {1: Field("elem_type", "Type")},
    "Map": {1: Field("key_type", "int"), 2: Field("value_type", "Type")},
    "Shape": {1: Field("dim", "Dimension", True)},
    "Dimension": {1: Field("dim_value", "int"), 2: Field("dim_param", "text")},
}


def from_file(file: BinaryIO) -> Message:
    return decode(file, SCHEMA, "Model", _DEPTH)


def from_proto(model: Any) -> Message:
    return _copy(model, "Model", _DEPTH)


def is_small(dims: list[int]) -> bool:
    count = 1
    for size in dims:
        count = min(count * size, SMALL_CONSTANT + 1)  # never a huge product
        if count < 0:
            return False
    return count <= SMALL_CONSTANT


def _present(proto: Any, kind: str) -> list[tuple[Field, Any]]:
    fields = SCHEMA[kind]
    if kind == "Tensor" and not is_small(proto.dims):
        # ListFields would copy the weights, and so would a mere look at `raw_data`.
        return [
            (f, getattr(proto, f.name) if f.limit is None else _skipped(proto, f))
            for f in fields.values()
            if f.repeated or f.limit is None or proto.HasField(f.name)
        ]
    return [(fields[f.number], value) for f, value in proto.ListFields() if f.number in fields]


def _skipped(proto: Any, field: Field, size: int = 0) -> Skipped:
    def read() -> Iterator[Any]:
        items = getattr(proto, field.name)
        return (items[start : start + _BATCH] for start in range(0, len(items), _BATCH))

    return Skipped(size, read)


def _copy(proto: Any, kind: str, depth: int) -> Message:
    if depth == 0:
        raise GraphError("graphs or types are nested too deeply")
    result: Message = {}
    for field, value in _present(proto, kind):
        if isinstance(value, Skipped):
            result[field.name] = value
            continue
        items = []
        for item in value if field.repeated else [value]:
            if field.kind in SCHEMA:
                item = _copy(item, field.kind, depth - 1)
            elif isinstance(item, bytes) and field.kind == "text":  # it is not UTF-8
                item = text(item)
            items.append(item)
        longest = max((len(item) for item in items if isinstance(item, bytes)), default=0)
        if field.limit is not None and longest > field.limit:
            result[field.name] = _skipped(proto, field, longest)
        else:
            result[field.name] = items if field.repeated else items[0]
    return result
