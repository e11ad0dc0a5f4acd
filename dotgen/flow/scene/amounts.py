"""Words for parameters and FLOPs: on folded boxes, on repeats, and in the caption."""

from __future__ import annotations

import math
from collections import Counter

from ..costs.table import METRICS, Cost, Costs
from ..ir.findings import findings
from ..ir.graph import members
from ..ir.spelling import joined
from ..model import Op
from .view import Context, View


def cost_text(metric: str, cost: Cost) -> str:
    """`22.6M params`, or `≥ 22.6M params` if some of its ops have no count."""
    if cost.amount is None:
        return METRICS[metric].unknown
    is_partial = cost.unknown and METRICS[metric].is_count
    return ("≥ " if is_partial else "") + METRICS[metric].line(cost.amount)


def box_params(op: Op, context: Context) -> str:
    """Of a folded box or a whole repeat. Inside a repeat that is `6 × 1.77M params`."""
    if op.role != "op" or op.members is None or context.costs.painted == "params":
        return ""
    cost = context.cost("params", op)
    if not cost.amount:
        return ""
    repeats = math.prod(frame.count for frame in op.frames)
    if repeats == 1:
        return cost_text("params", cost)
    ids = [i for held in (members(op), findings(op).absorbed) for i in held[: len(held) // repeats]]
    first = context.costs.of_ids("params", context.home, ids)
    if (first.amount or 0) * repeats == cost.amount and not cost.unknown:
        return f"{repeats} × {cost_text('params', first)}"
    return f"{cost_text('params', cost)} in all"  # the repeats share weights


def repeat_params(context: Context) -> dict[str, str]:
    """By the id of each repeat's frame, the parameters of all its repeats."""
    amounts: Counter[str] = Counter()
    unknown: Counter[str] = Counter()
    for op in context.function.ops:
        for frame in op.frames:
            if frame.count > 1:
                cost = context.cost("params", op)
                amounts[frame.id] += int(cost.amount or 0)
                unknown[frame.id] += cost.unknown
    return {
        frame: cost_text("params", Cost(amount, unknown[frame])) + " in all"
        for frame, amount in amounts.items()
        if amount
    }


def total_text(metric: str, costs: Costs) -> str:
    """A total, and what it lacks. Empty if there is nothing to say."""
    total, gaps = costs.totals.get(metric, 0), costs.gaps(metric)
    text = cost_text(metric, Cost(total, bool(gaps)))
    if not gaps:
        return text if total else ""
    if not total:
        text = f"{text.rpartition(' ')[2]} unknown"
    return joined(" · ", [text, *(f"not counted: {gap}" for gap in gaps)])


def totals(view: View) -> str:
    """The caption's line. Like percentages, it is of the whole model, whatever is shown."""
    if view.diff is not None:
        return ""
    text = joined(" · ", [total_text(metric, view.costs) for metric in ("params", "flops")])
    return text and f"whole model: {text}"
