"""How the two versions of each paired op differ."""

from __future__ import annotations

import json
import re

from ..ir.equality import comparable_shape
from ..ir.findings import Difference
from ..ir.graph import by_ids, output
from ..ir.interface import position, terminals
from ..model import Function, Op, Ref, Value

_MOST_ROOTS = 32
_SYMBOL = re.compile(r"\bs\d+\b")


def differences(
    old: Function, new: Function, pairs: list[tuple[Op, Op]], renamed: dict[str, str]
) -> dict[str, list[Difference]]:
    """By the new id of each op that has any. `renamed` has the new names of functions."""
    old_side = _Side(old, {a.id: b.id for a, b in pairs})
    new_side = _Side(new, {b.id: b.id for _, b in pairs})
    same_count = {
        role: len(terminals(old.ops, role)) == len(terminals(new.ops, role))
        for role in ("input", "output")
    }
    result = {}
    for a, b in pairs:
        found = _in_attrs(a, b) + _in_outputs(a, b)
        if _differ(position(a), position(b)) and same_count[a.role]:
            found.append(Difference("setting", "position", position(a), position(b)))
        found += _in_inputs(a, b, old_side, new_side) + _in_bodies(a, b, renamed)
        if found:
            result[b.id] = found
    return result


class _Side:
    """One version of a function."""

    def __init__(self, function: Function, new_ids: dict[str, str]) -> None:
        self.by_id = by_ids(function.ops)
        self.new_ids = new_ids  # of its paired ops
        # For each op, the nearest paired ops at or above it, by their new ids.
        self.roots: dict[str, frozenset[str]] = {}
        for op in function.ops:
            if op.id in new_ids:
                self.roots[op.id] = frozenset([new_ids[op.id]])
            else:
                above = {root for ref in op.inputs if ref for root in self.roots[ref[0]]}
                self.roots[op.id] = frozenset(sorted(above)[:_MOST_ROOTS])

    def slots(self, op: Op, by_name: bool) -> dict[str, int]:
        """Label the slots for comparing. The order of captured values means nothing."""
        captured = {
            slot: (self.new_ids.get(ref[0], ref[0]), ref[1])
            for slot, (name, ref) in enumerate(zip(op.input_names, op.inputs))
            if name == "captured" and ref
        }
        slots = [slot for slot in range(len(op.inputs)) if slot not in captured]
        slots += sorted(captured, key=captured.__getitem__)
        return {op.input_names[slot] if by_name else str(at): slot for at, slot in enumerate(slots)}


def _in_inputs(a: Op, b: Op, old: _Side, new: _Side) -> list[Difference]:
    by_name = _has_keywords(a) and _has_keywords(b)
    old_slots, new_slots = old.slots(a, by_name), new.slots(b, by_name)
    found = []
    for label in {**old_slots, **new_slots}:
        i, j = old_slots.get(label, -1), new_slots.get(label, -1)
        was, now = a.inputs[i] if i >= 0 else None, b.inputs[j] if j >= 0 else None
        was_inlined, now_inlined = a.constants.get(i), b.constants.get(j)  # before it was stored
        if was_inlined and now_inlined:
            found += _in_value(was_inlined, now_inlined, f"of input {label}")
        elif was_inlined or now_inlined or not _is_same_source(was, now, old, new):
            slots = i if was or was_inlined else None, j if now or now_inlined else None
            found.append(Difference("input", label, *slots))
    return found


def _is_same_source(was: Ref | None, now: Ref | None, old: _Side, new: _Side) -> bool:
    if was is None or now is None:
        return was is now
    if was[0] in old.new_ids and now[0] in new.new_ids:
        return (old.new_ids[was[0]], was[1]) == now
    values = output(old.by_id[was[0]], was[1]), output(new.by_id[now[0]], now[1])
    if all(value.data is not None for value in values) and not _in_value(*values, ""):
        return True  # equal constants were merged
    # An op that was put into an edge, or taken out of it, is the change; its user is not.
    left, right = old.roots[was[0]], new.roots[now[0]]
    return not left.isdisjoint(right) or not (left or right)


def _has_keywords(op: Op) -> bool:
    """In torch, `clamp(x, min=y)` and `clamp(x, max=y)` differ only in the name of a slot."""
    return len(set(filter(None, op.input_names))) == len(op.inputs) == len(op.input_names)


def _in_bodies(a: Op, b: Op, renamed: dict[str, str]) -> list[Difference]:
    found = []
    for purpose in {**a.bodies, **b.bodies}:
        was, now = a.bodies.get(purpose, "none"), b.bodies.get(purpose, "none")
        if renamed.get(was, was) != now:
            found.append(Difference("body", purpose, was, now))
    return found


def _in_attrs(a: Op, b: Op) -> list[Difference]:
    return [
        Difference("setting", name, a.attrs.get(name, "unset"), b.attrs.get(name, "unset"))
        for name in {**a.attrs, **b.attrs}
        if not _same(a.attrs.get(name), b.attrs.get(name))
    ]


def _in_outputs(a: Op, b: Op) -> list[Difference]:
    """A fact that only one side knows, as after shape inference, is no change."""
    found = []
    if a.outputs and b.outputs and len(a.outputs) != len(b.outputs):
        found.append(Difference("setting", "outputs", len(a.outputs), len(b.outputs)))
    for index, (old, new) in enumerate(zip(a.outputs, b.outputs)):
        found += _in_value(old, new, str(index) if len(b.outputs) > 1 else "")
    return found


def _in_value(old: Value, new: Value, where: str) -> list[Difference]:
    found = []
    left, right = plain_shape(old), plain_shape(new)
    reshaped = (
        left is not None
        and right is not None
        and (len(left) != len(right) or any(map(_differ, left, right)))
    )
    if reshaped or _differ(old.dtype, new.dtype):
        found.append(Difference("type", where, old, new))
    if _differ(old.data, new.data):
        found.append(Difference("data", where, old, new))
    return found


def plain_shape(value: Value) -> tuple[object, ...] | None:
    """torch derives a symbol such as `s77` from an input's name, which may change."""
    shape = comparable_shape(value)
    return shape and tuple([_SYMBOL.sub("s", d) if isinstance(d, str) else d for d in shape])


def _differ(old: object, new: object) -> bool:
    return old is not None and new is not None and not _same(old, new)


def _same(old: object, new: object) -> bool:
    """To Python `1`, `1.0` and `True` are equal, but multiplying by them is not the same."""
    if old != new or repr(old) == repr(new):
        return old == new
    return json.dumps(old, sort_keys=True) == json.dumps(new, sort_keys=True)
