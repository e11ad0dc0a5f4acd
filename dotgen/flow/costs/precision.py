"""The element type that each op computes in, which in a quantised model is not its result's."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from ..ir.graph import by_ids, output, users_of
from ..ir.operators import Trait, family, has, is_glue, look_up, operator
from ..ir.weights import is_float, is_quantised, is_scale
from ..model import Op, Program, Value
from .metric import OpKey

_SIZES = ("i64", "bool")  # the types of shapes and masks
_MOST_COPIES = 8  # views between a dequantisation and its user


class Precision(NamedTuple):
    """What one op computes in."""

    dtype: str  # a product of floats with quantised weights has both: `f32 × u4`
    rank: int  # how much it says of a box that holds it: products most, and glue least


def precisions(program: Program) -> dict[OpKey, Precision]:
    """Return the precision of each op whose types are known."""
    found = {}
    for function in program.functions:
        by_id, users = by_ids(function.ops), users_of(function.ops)
        for op in (op for op in function.ops if op.role == "op" and not op.contents):
            operands = [
                _stored(op, at, by_id) for at in range(len(op.inputs)) if not is_scale(op, at)
            ]
            # A runtime fuses an op with the dequantisation before it and the quantisation after.
            is_fused = users[op.id] and all(has(by_id[u], Trait.QUANTISES) for u in users[op.id])
            if family(op) == "linear":
                dtype = _of_product(op, operands)
            else:
                dtype = (operands[0] if is_fused and operands else output(op, 0)).dtype
            if dtype:
                rank = (
                    2
                    if family(op) == "linear"
                    else int(not is_glue(operator(op)) and dtype not in _SIZES)
                )
                found[function.name, op.id] = Precision(dtype, rank)
    return found


def _stored(op: Op, slot: int, by_id: Mapping[str, Op]) -> Value:
    """Return an operand as it was before any dequantisation."""
    ref = op.inputs[slot]
    value = output(by_id[ref[0]], ref[1]) if ref else op.constants.get(slot, Value())
    for _ in range(_MOST_COPIES):
        if ref is None or not (source := by_id[ref[0]]).inputs:
            break
        ref = source.inputs[0]
        if has(source, Trait.DEQUANTISES):
            return output(by_id[ref[0]], ref[1]) if ref else source.constants.get(0, value)
        if family(source) != "view":
            break
    return value


def _of_product(op: Op, operands: list[Value]) -> str | None:
    first = next((value for value in operands if value.dtype), output(op, 0))
    if (
        is_quantised(first)
        and operands[1:]
        and is_float(operands[1])
        and not is_quantised(operands[1])
    ):
        return operands[1].dtype  # the first is dequantised to meet it
    packed = [v.dtype for v in operands[1:3] if len(v.shape or "??") > 1 and is_quantised(v)]
    if not packed and first.dtype == "f32" and output(op, 0).dtype in ("bf16", "f16"):
        return output(op, 0).dtype  # under autocast, a product casts its own operands
    if not packed or is_quantised(first):
        return first.dtype
    bits = op.attrs.get("bits") if look_up(op.type).packed else None
    return f"{first.dtype} × {f'u{bits}' if bits else packed[0]}"
