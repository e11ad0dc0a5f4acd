"""A digest of any object in the table, which is the same wherever the table has it."""

from __future__ import annotations

from typing import Any

from ....common.words import word_set
from ..digests import text_digest
from .table import NodeTable

VARIABLES = ("Var", "DataflowVar", "SizeVar")

# Names, places in the source and what type inference adds do not change a result.
_IGNORED = ("span", "name_hint", "name", "vid", "_checked_type_", "ret_ty", "struct_info_")
_NAMED = ("GlobalVar", "ExternFunc", "TargetKind", "Constructor", "GlobalTypeVar")
# An integer may be a number or the index of a node. In these fields it is a number.
_NUMBERS = word_set(
    "device_type_int virtual_device_id vdevice_id default_device_type index ndim tag iter_type "
    "data_alignment offset_factor buffer_type"
)
_ENUMS = {"For": "kind", "TypeVar": "kind", "GlobalTypeVar": "kind"}
# Elsewhere it is followed. If it is really a number it is most likely small, and as the first
# nodes of a table seldom move, keeping it too costs little.
_SMALL = 16


def node_digest(table: NodeTable, root: int, may_be_number: bool = False) -> str:
    """Return a digest of a node. Variables count by their order, so their names do not."""
    done: dict[int, str] = {}
    parts: dict[int, list[Any]] = {}
    variables = 0
    stack = [root]
    while stack:
        index = stack[-1]
        if index not in parts:
            parts[index] = _parts(table, index)
            if table.kind(index) in VARIABLES:
                variables += 1
                parts[index].append(str(variables))
            stack += [n for n in reversed(parts[index]) if type(n) is int and n not in parts]
        elif stack.pop() not in done:
            # A part that is not done yet leads back here.
            texts = [done.get(p, "cycle") if type(p) is int else p for p in parts[index]]
            done[index] = text_digest(repr(texts))
    return text_digest(f"{done[root]} {root}") if may_be_number and root < _SMALL else done[root]


def _parts(table: NodeTable, index: int) -> list[Any]:
    """Return what a node consists of: text, and the indexes of other nodes."""
    kind, fields = table.kind(index), table.fields(index)
    if table.is_sequence(index):
        return [kind, *table.items(index)]
    if kind in ("Map", "Dict"):
        return [kind, *_entries(table, index)]
    if not fields:
        return [kind, repr(table.payload(index))]
    parts: list[Any] = [kind]
    for name, raw in sorted(fields.items()):
        if name in _IGNORED and not (kind in _NAMED and name.startswith("name")):
            continue
        number = table.integer(raw)
        is_number = name in _NUMBERS or _ENUMS.get(kind) == name or _holds_number(table, kind, name)
        is_index = number is not None and not is_number and 0 <= number < len(table.nodes)
        parts += [name, number if is_index else repr(raw)]
    return parts


def _holds_number(table: NodeTable, kind: str, name: str) -> bool:
    is_immediate = kind == "FloatImm" or (kind == "IntImm" and not table.boxes_integers)
    return is_immediate and name == "value"


def _entries(table: NodeTable, index: int) -> list[Any]:
    """Return a map's keys and values, with string keys sorted, as a map has no order."""
    named, others = [], []
    for key, item in table.pairs(index):
        if isinstance(key, str) or table.kind(key) == "String":
            named.append((key if isinstance(key, str) else table.string(key), item))
        else:
            others.append((key, item))
    named = [entry for entry in sorted(named) if entry[0] != "global_symbol"]
    return [part for entry in [*named, *others] for part in entry]
