"""Put costs into words: in columns, on folded boxes and repeats, and in the caption."""

from __future__ import annotations

import math
from collections import Counter

from ...common.words import percent
from ..costs.measure import Cost, Costs
from ..costs.table import METRICS
from ..model import Op
from .view import Context, first_instance


def cost_text(metric: str, cost: Cost, on_box: bool = False) -> str:
    """Return `22.6M params`, or `≥ 22.6M params` if some of the ops have no count."""
    if cost.amount is None:
        return METRICS[metric].unknown
    return "≥ " * _is_partial(metric, cost) + METRICS[metric].text(cost.amount, on_box)


def cell_text(metric: str, cost: Cost, zero: str = "-") -> str:
    """Return an amount for a column that has the metric's heading."""
    if cost.amount:
        return "≥" * _is_partial(metric, cost) + METRICS[metric].spell(cost.amount)
    return "?" if cost.amount is None or _is_partial(metric, cost) else zero


def _is_partial(metric: str, cost: Cost) -> bool:
    return bool(cost.unknown) and METRICS[metric].is_count


def is_worth_saying(metric: str, cost: Cost) -> bool:
    """Whether to show an amount. Most ops have a count of 0, but a time of 0 is news."""
    return bool(cost.amount) or (cost.amount is not None and not METRICS[metric].is_count)


def cost_lines(spent: dict[str, Cost], costs: Costs) -> tuple[str, ...]:
    """Return each cost in words, with its share of the whole model where that is known."""
    lines = []
    for metric, cost in spent.items():
        share = costs.share(metric, cost.amount)
        if is_worth_saying(metric, cost):
            lines.append(
                cost_text(metric, cost) + ("" if share is None else f" ({percent(share)})")
            )
        elif cost.amount is None and cost.unknown and costs.gaps(metric):
            lines.append(f"{METRICS[metric].heading} {METRICS[metric].unknown}")
    return tuple(lines)


def box_params(op: Op, context: Context) -> str:
    """Return the params of a folded box or a repeat. Inside a repeat that is `6 × 1.77M params`."""
    if op.role != "op" or op.members is None or context.costs.painted == "params":
        return ""
    cost = context.cost("params", op)
    if not cost.amount:
        return ""
    repeats = math.prod(frame.count for frame in op.frames)
    if repeats == 1:
        return cost_text("params", cost)
    first = context.costs.of_ids("params", context.home, first_instance(op))
    if (first.amount or 0) * repeats == cost.amount and not cost.unknown:
        return f"{repeats} × {cost_text('params', first)}"
    return f"{cost_text('params', cost)} in all"  # the repeats share weights


def repeat_params(context: Context) -> dict[str, str]:
    """Return the params of all instances of each repeat, by the id of its frame."""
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
    """Return a metric's total, or nothing if it is simply 0."""
    total = costs.total(metric)
    if formula := costs.formula(metric):
        return "≥ " * (total.unknown > 1) + METRICS[metric].phrase.format(formula)
    if total.amount:
        return cost_text(metric, total)
    return f"{METRICS[metric].heading} unknown" if total.unknown else ""


def gap_remarks(metric: str, costs: Costs) -> list[str]:
    """Return a sentence for each kind of op that has no number."""
    heading = METRICS[metric].heading
    remarks = [f"Not counted in {heading}: {gap}" for gap in costs.gaps(metric)]
    if costs.formula(metric):
        remarks[:1] = [f"Rows lack the {heading} of {gap}" for gap in costs.gaps(metric)[:1]]
    return remarks
