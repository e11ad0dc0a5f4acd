"""Reads the JSON of TVM's graph executor, whose nodes are compiled kernels."""

from __future__ import annotations

import re
from typing import Any

from ...ir.equality import note_fact
from ...ir.graph import UniqueNames
from ...model import Function, GraphError, Op, Program, Ref, Value
from ..common import short_dtype

# tvmgen_MODULE_fused_OPERATORS, then a hash if that was too long, and a number if it repeats.
_KERNEL = re.compile(r"(?:tvmgen_\w{1,99}?_(?=fused_))?(.+?)(?:_[0-9a-f]{12,16}_)?(?:_[0-9]{1,9})?")
_WEIGHT = re.compile(r"p[0-9]+")  # relay.build's names for the constants that it lifts out


def read_json(document: dict[str, Any]) -> Program:
    nodes = _list(document.get("nodes"), '"nodes"', dict)
    rows = _list(document.get("node_row_ptr"), '"node_row_ptr"', int)
    columns = document.get("attrs")
    dtypes, shapes = _column(columns, "dltype", str), _column(columns, "shape", list)
    if len(dtypes) != len(shapes):
        raise GraphError('"attrs": "dltype" and "shape" differ in length')
    if len(rows) != len(nodes) + 1 or rows != sorted(rows) or rows[0] or rows[-1] != len(shapes):
        raise GraphError('"node_row_ptr": it does not match the nodes and their shapes')

    ids = UniqueNames()
    ops = [_op(node, f"node {index}", ids) for index, node in enumerate(nodes)]
    for index, op in enumerate(ops):
        op.outputs = tuple(
            Value(short_dtype(dtypes[row]), _shape(shapes[row], f"the shape of node {index}"))
            for row in range(rows[index], rows[index + 1])
        )
    for index, (op, node) in enumerate(zip(ops, nodes)):
        op.inputs = _refs(node.get("inputs"), ops, f'"inputs" of node {index}')
    if isinstance(columns, dict) and "device_index" in columns:
        devices = _column(columns, "device_index", int)
        for op, row in zip(ops, rows):
            note_fact(op, "device", ", ".join(map(str, devices[row : row + len(op.outputs)])))
    heads = _refs(document.get("heads"), ops, '"heads"')
    ops.append(Op(ids.claim("output"), "Output", heads, role="output"))
    return Program([Function("main", ops)])


def _list(items: Any, place: str, kind: type) -> list[Any]:
    if not isinstance(items, list) or any(type(item) is not kind for item in items):
        words = {dict: "objects", int: "integers", str: "strings", list: "lists"}[kind]
        raise GraphError(f"{place}: expected a list of {words}")
    return items


def _column(columns: Any, key: str, kind: type) -> list[Any]:
    """Return one fact for each value of the graph, stored as `[its type, [...]]`."""
    pair = columns.get(key) if isinstance(columns, dict) else None
    items = pair[1] if isinstance(pair, list) and len(pair) == 2 else None
    return _list(items, f'"{key}" of "attrs"', kind)


def _shape(sizes: Any, place: str) -> tuple[int | None, ...]:
    return tuple(size if size >= 0 else None for size in _list(sizes, place, int))


def _op(node: dict[str, Any], place: str, ids: UniqueNames) -> Op:
    kind, name, attrs = node.get("op"), node.get("name"), node.get("attrs", {})
    if not (kind and isinstance(kind, str) and isinstance(name, str) and isinstance(attrs, dict)):
        raise GraphError(f'{place}: expected strings as "op" and "name", and an object as "attrs"')
    op = Op(ids.claim(name or kind), kind)
    op.name = name if name and name != op.id else None
    op.notes = {key: value for key, value in attrs.items() if isinstance(value, str)}
    # A kernel's name is numbered anew in each build. Its hash is all that tells of its attributes.
    for key in [key for key in op.notes if key == "hash" or key.endswith("layout")]:
        note_fact(op, key, op.notes[key])
    if kind == "null":
        op.role, op.type = (
            ("constant", "Constant") if _WEIGHT.fullmatch(name) else ("input", "Input")
        )
    elif match := _KERNEL.fullmatch(op.notes.get("func_name", "")):
        op.type = match[1]
    return op


def _refs(entries: Any, ops: list[Op], place: str) -> tuple[Ref, ...]:
    refs = []
    for entry in _list(entries, place, list):
        if len(_list(entry, place, int)) < 2:
            raise GraphError(f"{place}: expected [node, output, version]")
        node, output = entry[:2]
        if not (0 <= node < len(ops) and 0 <= output < len(ops[node].outputs)):
            raise GraphError(f"{place}: output {output} of node {node} does not exist")
        refs.append((ops[node].id, output))
    return tuple(refs)
