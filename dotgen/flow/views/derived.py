"""Inline what is computed from constants and shapes alone, once the constants are inlined.

Shape arithmetic whose value is known becomes that value. A weight's dequantisation, cast or
transpose becomes the weight, as its user gets it.
"""

from __future__ import annotations

from collections.abc import Collection, Hashable
from dataclasses import replace

from ..ir.equality import signature
from ..ir.findings import annotated
from ..ir.graph import by_ids, each_function, output, producers, users_of, without_loose_cuts
from ..ir.operators import Trait, family, has
from ..ir.weights import is_float, is_lookup
from ..model import FAULT, Op, Program, Value

DERIVED = "inlined as shapes or with weights"
_CHEAP = ("view", "gather", "arithmetic")


def inline_derived(program: Program, keep: Collection[str] = ()) -> Program:
    numbers: dict[Hashable, int] = {}  # equal for values that are computed alike
    return each_function(program, lambda ops: _inlined(ops, _owners(ops, keep), numbers), DERIVED)


def _known(op: Op) -> object:
    """The result of shape arithmetic: a size or a list of them. None unless all are known."""
    value = op.outputs[0].notes.get("value") if len(op.outputs) == 1 else None
    return None if isinstance(value, list) and None in value else value


def _is_shape(op: Op) -> bool:
    return has(op, Trait.READS_ONLY_SHAPE) or "value" in output(op, 0).notes


def _owners(ops: list[Op], keep: Collection[str]) -> dict[str, str]:
    """For each op to inline, the first op that stays and uses it."""
    by_id, users = by_ids(ops), users_of(ops)

    def may_go(op: Op) -> bool:
        # A known size is no more news where it leaves a selection than inside it.
        takers = ("op", "cut") if _is_shape(op) else ("op",)
        is_taken = bool(users[op.id]) and all(by_id[user].role in takers for user in users[op.id])
        is_plain = op.role == "op" and not op.bodies and op.members is None and not op.change
        return is_plain and is_taken and op.id not in keep and FAULT not in op.notes

    gone: set[str] = set()
    for op in ops:
        is_fixed = bool(op.inputs) and gone.issuperset(producers(op)) and family(op) in _CHEAP
        if is_lookup(op) and is_float(op.constants[0]) and producers(op):
            continue  # the rows that an input's size picks are not a stored weight
        if (is_fixed or _known(op) is not None) and may_go(op):
            gone.add(op.id)
    owners: dict[str, str] = {}
    for op in reversed(ops):
        # A shape with unknown sizes still goes if only its known ones are used.
        is_spent = _is_shape(op) and all(user in owners for user in users[op.id]) and may_go(op)
        if op.id in gone or is_spent:
            owners[op.id] = owners.get(users[op.id][0], users[op.id][0])
    return owners


def _inlined(ops: list[Op], owners: dict[str, str], numbers: dict[Hashable, int]) -> list[Op]:
    absorbed: dict[str, list[str]] = {}
    for op_id in reversed(owners):
        absorbed.setdefault(owners[op_id], []).append(op_id)
    inlined: dict[str, Op] = {}
    keys: dict[str, int] = {}
    result = []
    for op in ops:
        refs = {slot: ref for slot, ref in enumerate(op.inputs) if ref and ref[0] in inlined}
        if refs and (op.id not in owners or _known(op) is None):
            values = {slot: _value(inlined[ref[0]], ref[1]) for slot, ref in refs.items()}
            inputs = [None if slot in refs else ref for slot, ref in enumerate(op.inputs)]
            op = annotated(
                op,
                {"inputs": inputs, "constants": dict(sorted({**op.constants, **values}.items()))},
                hidden_keys=[(keys.get(ref[0]), ref[1]) for ref in refs.values()],
                absorbed=absorbed.get(op.id, ()),
            )
        if op.id not in owners:
            result.append(op)
            continue
        inlined[op.id] = op
        if _known(op) is None:
            keys[op.id] = numbers.setdefault(signature(op, {}), len(numbers))
    return without_loose_cuts(result)


def _value(op: Op, index: int) -> Value:
    value = output(op, index)
    if _known(op) is not None:
        return Value(value.dtype, value.shape, value.name or op.id, data=_known(op))
    source = op.constants.get(0, value)
    return replace(value, name=source.name or op.id, notes={})
