"""Parameters and their bytes. Each weight counts once, at the first op that uses it."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from typing import NamedTuple

from ..ir.graph import all_ops, by_ids, constant_ids
from ..ir.operators import Trait, has
from ..ir.operators_flops import is_parameter, packed_weights, takes_quantised_bias
from ..ir.operators_products import UnknownSize, fixed
from ..ir.spelling import counted
from ..model import Function, Op, Program, Value
from . import units
from .metric import Amounts, Measurement, Metric

_BITS = re.compile(r"(?:b?f|[iuc]|qu?int|Quantized[A-Za-z]*)([0-9]{1,3})")
_FLOAT_OR_QUANTISED = re.compile(r"b?f[0-9]|c[0-9]|[iu](2|4|8|16)$|qu?int|Quantized")
_MOST_ELEMENTS = 10**30  # of one tensor. More is nonsense, and could overflow a float


class Weight(NamedTuple):
    """None where the source does not tell."""

    user: tuple[str, str]  # the function and id of the op that it counts at
    params: int | None
    bytes: int | None


def _weights(program: Program) -> list[Weight] | None:
    """None if the source does not tell its weights from its inputs."""
    is_marked = (program.source or "").startswith("torch") or (
        program.source is None and any(map(is_parameter, all_ops(program)))
    )
    found: dict[object, Weight] = {}
    for function in program.functions:
        for constant, user, slot in _first_uses(function):
            place = function.name, user.id
            for index, value in enumerate(constant.outputs):
                if is_marked and is_parameter(constant):
                    name = str(constant.notes.get("tied to") or constant.name or constant.id)
                    found.setdefault(name, _weight(value, place))
                elif not is_marked and _is_weight(value, user, program.source):
                    weight = _weight(value, place, packed_weights(user, slot))
                    found[function.name, constant.id, index] = weight
        for op in (op for op in function.ops if op.kind == "call_module"):
            for name, value in _held_by_module(op):
                found.setdefault(name, _weight(value, (function.name, op.id)))
    return list(found.values()) if found or not is_marked else None


def _first_uses(function: Function) -> Iterator[tuple[Op, Op, int]]:
    """Each constant, with its user and slot. One that nothing uses is its own user.

    An op that only copies a constant is drawn inside its user, so it is looked through.
    """
    by_id, waiting = by_ids(function.ops), constant_ids(function.ops)
    for user in [op for op in function.ops if op.id not in waiting]:
        for slot, ref in enumerate(user.inputs):
            if ref and ref[0] in waiting and not _only_inspects(user):
                stack = [ref[0]]
                while stack:
                    op = by_id[stack.pop()]
                    if op.id in waiting:
                        waiting.remove(op.id)
                        stack += [source[0] for source in op.inputs if source]
                        if op.role == "constant":
                            yield op, user, slot
    yield from ((op, op, 0) for op in function.ops if op.id in waiting and op.role == "constant")


def _only_inspects(op: Op) -> bool:
    return has(op, Trait.READS_ONLY_SHAPE) or has(op, Trait.ASSERTS_METADATA)


def _held_by_module(op: Op) -> Iterator[tuple[str, Value]]:
    """A torch module that is called as a whole notes its parameters as `name: [dtype, *shape]`."""
    held = op.notes.get("parameters")
    for name, facts in held.items() if isinstance(held, dict) else ():
        yield name, Value(str(facts[0]), facts[1:]) if facts and type(facts) is list else Value()


def _is_weight(value: Value, user: Op, source: str | None) -> bool:
    scalar = (1,) if source == "megengine" else ()
    if value.shape == scalar or value.scratch:
        return False
    if value.dtype is None:  # as in a MegEngine graph that has not run
        return value.data is None or (value.shape is not None and not _are_integers(value.data))
    is_bias = value.dtype == "i32" and takes_quantised_bias(user)
    return is_bias or bool(_FLOAT_OR_QUANTISED.match(value.dtype))


def _are_integers(data: object) -> bool:
    return isinstance(data, list) and any(data) and all(type(item) is int for item in data)


def _weight(value: Value, user: tuple[str, str], packed: int | None = None) -> Weight:
    try:
        elements = math.prod(fixed(value.shape))
    except UnknownSize:
        return Weight(user, None, None)
    if max(elements, packed or 0) > _MOST_ELEMENTS:
        return Weight(user, None, None)
    bits = _BITS.match(value.dtype or "")
    is_dense = bits and not value.notes.get("sparse")
    storage = (elements * int(bits[1]) + 7) // 8 if bits and is_dense else None
    return Weight(user, packed if packed and packed > 0 else elements, storage)


def measure(program: Program) -> dict[str, Measurement]:
    """Both metrics, from one search for the weights."""
    weights = _weights(program)
    if weights is None:
        return {}
    return {
        "params": _summed(program, [(weight.user, weight.params) for weight in weights]),
        "bytes": _summed(program, [(weight.user, weight.bytes) for weight in weights]),
    }


def _summed(program: Program, parts: list[tuple[tuple[str, str], int | None]]) -> Measurement:
    amounts: Amounts = {f.name: {op.id: 0 for op in f.ops} for f in program.functions}
    for (function, op_id), amount in parts:
        amounts[function][op_id] += amount or 0
    lacking = [user for user, amount in parts if amount is None]
    for function, op_id in lacking:
        amounts[function].pop(op_id, None)
    gaps = [f"{counted(len(lacking), 'weight')} of unknown size"] if lacking else []
    return Measurement(amounts, gaps=gaps)


PARAMS = Metric(
    measure=None,
    paints=lambda options: options.color_by == "params",
    line=lambda params: f"{units.count(params)} params",
    tick=units.count,
    unknown="not counted",
    is_count=True,
)
BYTES = Metric(
    measure=None,
    paints=lambda options: False,
    line=lambda size: f"{units.size(size)} of weights",
    tick=units.size,
    unknown="not counted",
    is_count=True,
)
