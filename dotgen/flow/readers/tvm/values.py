"""TVM's types, tensors and operator attributes as values of the model."""

from __future__ import annotations

import math
import re
import struct
from collections.abc import Iterator
from typing import Any

from ...model import MAX_DEPTH, SMALL_CONSTANT, Dim, Value
from .. import tensors
from ..common import json_number, short_dtype
from ..digests import Unread, digest, note_digest, text_digest
from .literals import RELAX_LITERALS, RELAY_LITERALS
from .opaque import VARIABLES, node_digest
from .table import TYPE_FIELDS, NodeTable

UNKNOWN = "?"  # an attribute that cannot be read with certainty

_TUPLE_TYPES = ("TupleType", "TupleStructInfo")
_WORDS = {"Shape": "shape", "Func": "function", "Object": "object", "String": "string"}
_INFIX = {"Add": "+", "Sub": "-", "Mul": "*", "Div": "/", "FloorDiv": "//", "FloorMod": "%"}
_DIM_DEPTH = 12  # a deeper formula is of no use as a label
_SHOWN_FIELDS = 4  # of a tuple's type

_TENSOR_HEADER = struct.Struct("<Q16xiBBH")  # magic, reserved and device, rank, then a DLDataType
_TENSOR_MAGIC = 0xDD5E40F096B4A13F
_BASE64_PIECE = 1 << 16
_LOSSY = re.compile(r"'\?'|'<\w+>'")
_DEVICES = {1: "cpu", 2: "cuda", 4: "opencl", 7: "vulkan", 8: "metal", 10: "rocm"}
_DTYPE_CODES = {0: "i", 1: "u", 2: "f", 4: "bf", 5: "c"}


def type_node(table: NodeTable, index: int) -> int | None:
    return table.optional(index, *TYPE_FIELDS, "type_annotation", "struct_info")


def tuple_fields(table: NodeTable, index: int | None) -> list[int]:
    """Return the types in a tuple type; none for any other."""
    if index is None or table.kind(index) not in _TUPLE_TYPES:
        return []
    return table.children(index, "fields")


def typed_value(table: NodeTable, index: int | None, nested: bool = False) -> Value:
    """Return the value that a type describes."""
    if index is None:
        return Value()
    kind = table.kind(index).removesuffix("StructInfo").removesuffix("Type")
    if kind == "Tensor":
        return Value(_dtype(table, index), _shape(table, index))
    if kind == "Prim":
        return Value(_dtype(table, index), ())
    if kind == "DTensor" and not nested:
        return typed_value(table, table.optional(index, "tensor_ty", "tensor_sinfo"), True)
    if kind == "Tuple":
        fields = tuple_fields(table, index)
        if nested or len(fields) > _SHOWN_FIELDS:
            return Value(f"tuple of {len(fields)}")
        parts = (tensors.describe(typed_value(table, field, True)) for field in fields)
        return Value(f"tuple<{', '.join(parts)}>")
    return Value(_WORDS.get(kind))


def _dtype(table: NodeTable, index: int) -> str | None:
    name = table.fields(index).get("dtype")
    if type(name) is int:  # from 0.26, a PrimType
        name = table.fields(table.checked(index, name, "'dtype'")).get("dtype")
    return short_dtype(name[:100]) if isinstance(name, str) and name not in ("", "void") else None


def _shape(table: NodeTable, index: int) -> tuple[Dim, ...] | None:
    shape = table.optional(index, "shape")
    if shape is not None and table.is_sequence(shape):
        return tuple(_dim(table, size) for size in table.items(shape))
    if shape is not None and table.kind(shape) == "ShapeExpr":
        return tuple(_dim(table, size) for size in table.children(shape, "values"))
    rank = table.integer(table.fields(index).get("ndim"))
    return (None,) * rank if rank is not None and 0 <= rank <= MAX_DEPTH else None


def _dim(table: NodeTable, index: int) -> Dim:
    size = _formula(table, index, 0)
    return None if isinstance(size, int) and size < 0 else size


def _formula(table: NodeTable, index: int, depth: int) -> Dim:
    """Return an integer, or arithmetic on symbolic sizes as text; None for anything else."""
    kind = table.kind(index)
    if kind == "IntImm":
        return _int_imm(table, index)
    if kind in VARIABLES:
        return table.name(index) or None
    if depth < _DIM_DEPTH and kind == "Cast":
        return _formula(table, table.child(index, "value"), depth + 1)
    if depth >= _DIM_DEPTH or (kind not in _INFIX and kind not in ("Min", "Max")):
        return None
    parts = []
    for side in ("a", "b"):
        child = table.child(index, side)
        part = _formula(table, child, depth + 1)
        if part is None:
            return None
        parts.append(f"({part})" if kind in _INFIX and table.kind(child) in _INFIX else str(part))
    if kind in _INFIX:
        return f" {_INFIX[kind]} ".join(parts)
    return f"{kind.lower()}({', '.join(parts)})"


def _int_imm(table: NodeTable, index: int) -> int:
    if not table.boxes_integers:
        return table.number(index, "value")
    boxed = table.child(index, "value")
    number = table.integer(table.payload(boxed))
    if table.kind(boxed) != "int" or number is None:
        raise table.error(index, "'value' is not an integer")
    return number


def constant_value(table: NodeTable, index: int, unread: Unread) -> Value:
    """Return the value of a tensor, shape, number or string that is written in the program."""
    kind = table.kind(index)
    if kind == "Constant" and table.is_relay:
        blob = table.number(index, "data")
        if not isinstance(table.blobs, list) or not 0 <= blob < len(table.blobs):
            raise table.error(index, f"it refers to tensor {blob}, which does not exist")
        return _tensor(table, index, table.blobs[blob], unread)
    if kind == "ShapeExpr":
        sizes = plain(table, table.child(index, "values"))
        small = isinstance(sizes, list) and len(sizes) <= SMALL_CONSTANT
        value = Value("shape", data=_flat(sizes) if small else None)
        if not small or UNKNOWN in value.data or _is_lossy(sizes):
            note_digest(value, node_digest(table, table.child(index, "values")))
        return value
    inner = index
    if kind in ("Constant", "GenericConst", "PrimValue"):
        inner = table.child(index, "data", "value")
    if table.kind(inner) == "Tensor":
        return _tensor(table, inner, table.payload(inner), unread)
    value = typed_value(table, type_node(table, index))
    value.data = _flat([plain(table, inner)])[0]
    if _is_lossy(value.data):
        note_digest(value, node_digest(table, inner))
    return value


def _flat(items: list[Any]) -> list[Any]:
    return [UNKNOWN if isinstance(item, (list, dict)) else item for item in items]


def _tensor(table: NodeTable, index: int, encoded: Any, unread: Unread) -> Value:
    raw = table.decode(index, encoded)
    start = _TENSOR_HEADER.size
    magic, rank, code, bits, lanes = _TENSOR_HEADER.unpack(raw[:start].ljust(start, b"\0"))
    data_start = start + 8 * rank + 8  # after the sizes comes a count of bytes
    if magic != _TENSOR_MAGIC or rank < 0 or len(raw) < data_start:
        raise table.error(index, "its tensor is damaged")
    shape = struct.unpack_from(f"<{rank}q", raw, start)
    if any(size < 0 for size in shape):
        raise table.error(index, "its tensor has a negative size")
    value = Value(None, shape)
    if code == 6 or (code, bits) == (1, 1):  # Relay's booleans are one-bit integers
        value.dtype = "bool"
    elif code in _DTYPE_CODES:
        value.dtype = f"{_DTYPE_CODES[code]}{bits}" + (f"x{lanes}" if lanes != 1 else "")

    def read() -> str:
        found = digest(_elements(table, index, encoded, data_start))
        return found if value.dtype else text_digest(f"{code} {bits} {lanes} {found}")

    if math.prod(shape) > SMALL_CONSTANT:
        unread.add(value, read)
        return value
    elements = tensors.unpack(value.dtype or "", raw[data_start:])
    if elements is not None and len(elements) == math.prod(shape):
        value.data = elements if shape else elements[0]
    else:
        note_digest(value, read())
    return value


def _elements(table: NodeTable, index: int, encoded: str, start: int) -> Iterator[bytes]:
    """Yield a tensor's bytes after its header, which ends at `start` in the first piece."""
    table.spend(index, len(encoded) // _BASE64_PIECE)
    for at in range(0, len(encoded), _BASE64_PIECE):
        piece = table.decode(index, encoded[at : at + _BASE64_PIECE], _BASE64_PIECE)
        yield piece if at else piece[start:]


def _is_lossy(value: Any) -> bool:
    """Return whether some of the value is only `?`, or the name of a class."""
    return _LOSSY.search(repr(value)) is not None


def attribute_facts(table: NodeTable, index: int | None, attrs: dict[str, Any]) -> dict[str, str]:
    """Return a digest of each attribute that could not be decoded."""
    lossy = [name for name, value in attrs.items() if _is_lossy(value)]
    if index is None or not lossy:
        return {}
    if table.kind(index) == "DictAttrs":
        return {"attributes": node_digest(table, index)}
    facts = {}
    for name in lossy:
        raw = table.fields(index)[name]
        node = table.integer(raw)
        if node is None or not 0 <= node < len(table.nodes):
            facts[name] = text_digest(repr(raw))
        else:
            facts[name] = device(table, node) or node_digest(table, node, attrs[name] == UNKNOWN)
    return facts


def device(table: NodeTable, index: int | None) -> str | None:
    """Return the kind, number and digest of Relay's VirtualDevice, or None if it is unset."""
    if index is None or table.kind(index) != "VirtualDevice":
        return None
    kind, number = (table.number(index, name) for name in ("device_type_int", "virtual_device_id"))
    if kind < 0 and number < 0 and table.optional(index, "target") is None:
        return None
    return f"{_DEVICES.get(kind, kind)}:{number} {node_digest(table, index)}"


def attributes(table: NodeTable, index: int | None) -> dict[str, Any]:
    """Return the attributes of a call or a function, without those that are unset."""
    if index is None:
        return {}
    if table.kind(index) == "DictAttrs":
        entries = table.optional(index, "__dict__")
        found = None if entries is None else plain(table, entries)
        return found if isinstance(found, dict) else {}
    known = RELAY_LITERALS if table.is_relay else RELAX_LITERALS
    literals = known.get(table.kind(index).removesuffix("Attrs"))
    attrs = {}
    for name, raw in table.fields(index).items():
        table.spend(index, 1 + (len(name) + len(raw if isinstance(raw, str) else "")) // 16)
        number = table.integer(raw)
        if number is None:
            value = _literal(table, raw)
        elif literals is None:
            # Relax writes a node after those it refers to, and no index is negative.
            limit = len(table.nodes) if table.is_relay else index
            value = UNKNOWN if 0 <= number < limit else number
        elif name in literals:
            value = number
        else:
            value = plain(table, table.checked(index, raw, repr(name)), 1)
        if value is not None and value != "":
            attrs[name] = short_dtype(value) if "dtype" in name and type(value) is str else value
    return attrs


def _literal(table: NodeTable, raw: Any) -> Any:
    if table.is_relay and isinstance(raw, str):  # where every number is written as a string
        if table.integer(raw) is not None:
            return table.integer(raw)
        try:
            raw = float(raw)
        except ValueError:
            return raw
    if isinstance(raw, float):
        # A C++ float is widened on its way out, so 0.1f would read 0.10000000149011612.
        single = abs(raw) < 1e38 and struct.unpack("f", struct.pack("f", raw))[0] == raw
        short = tensors.number("f32", raw) if single else json_number(raw)
        return short if len(repr(short)) + 4 < len(repr(raw)) else json_number(raw)
    return UNKNOWN if isinstance(raw, (list, dict)) else raw


def plain(table: NodeTable, index: int, depth: int = 0) -> Any:
    """Return a node as JSON. An object with no such form is named by its class: `<IndexMap>`."""
    kind = table.kind(index)
    if depth >= MAX_DEPTH:
        raise table.error(index, f"attributes are nested more than {MAX_DEPTH} deep, or in a cycle")
    if kind == "None":
        return None
    if kind == "String":
        return table.string(index)
    if kind in ("int", "float", "bool", "DataType", "BoxInt", "BoxFloat", "BoxBool"):
        value = _literal(table, table.payload(index))
        return {"true": True, "false": False}.get(value, value)
    if table.is_sequence(index):
        return [plain(table, item, depth + 1) for item in table.items(index)]
    if kind in ("Map", "Dict"):
        entries = {
            str(key if isinstance(key, str) else plain(table, key, depth + 1)): item
            for key, item in table.pairs(index)
        }
        return {key: plain(table, entries[key], depth + 1) for key in sorted(entries)}
    if kind in ("FloatImm", "DataTypeImm"):
        return _literal(table, table.fields(index).get("value"))
    if kind in ("StringImm", "PrimValue"):
        return plain(table, table.child(index, "value"), depth + 1)
    if kind in ("GlobalVar", "ExternFunc", "Op"):
        return table.name(index)
    formula = _formula(table, index, 0)
    return f"<{kind}>" if formula is None else formula


def source_name(table: NodeTable, index: int) -> str | None:
    """Return what the importer called the layer that an expression came from."""
    span = table.optional(index, "span")
    if span is not None and table.kind(span) == "SequentialSpan":
        span = next(iter(table.children(span, "spans")), None)
    name = None if span is None else table.optional(span, "source_name")
    return table.string(name) if name is not None and table.kind(name) == "SourceName" else None
