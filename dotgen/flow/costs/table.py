"""The table of metrics, and the costs that they measure."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

from ..ir.graph import members
from ..model import Op, Program
from ..options import Options
from . import time
from .metric import Amounts

# The first one that the options ask for colours the boxes.
METRICS = {"heat": time.HEAT, "seconds": time.SECONDS}


class Cost(NamedTuple):
    amount: float | None  # None if it is known for none of the ops
    unknown: int  # how many ops it lacks


@dataclass
class Costs:
    """A side table by the source's ids, so that no view can change what an op costs."""

    amounts: dict[str, Amounts] = field(default_factory=dict)  # by metric
    unplaced: dict[str, float] = field(default_factory=dict)  # what belongs to no op
    totals: dict[str, float] = field(default_factory=dict)  # of the whole source, that included
    painted: str | None = None  # the metric that colours the boxes

    def of(self, metric: str, function: str, op: Op) -> Cost:
        """The sum over all that an op stands for."""
        amounts = self.amounts.get(metric, {}).get(function, {})
        ids = members(op)
        known = [amounts[op_id] for op_id in ids if op_id in amounts]
        return Cost(sum(known) if known else None, len(ids) - len(known))


def measure(program: Program, options: Options) -> Costs:
    costs = Costs()
    for name, metric in METRICS.items():
        measured = metric.measure(program, options)
        if measured is not None:
            amounts = costs.amounts[name] = _by_member(program, measured.amounts)
            costs.unplaced[name] = measured.unplaced
            costs.totals[name] = sum(sum(own.values()) for own in amounts.values())
            costs.totals[name] += measured.unplaced
            if costs.painted is None and metric.paints(options):
                costs.painted = name
    return costs


def _by_member(program: Program, amounts: Amounts) -> Amounts:
    """A box that was stored folded has one amount, which its first member takes."""
    result: Amounts = {}
    for function in program.functions:
        own = amounts.get(function.name, {})
        table = result[function.name] = {}
        for op in function.ops if own else ():
            if op.id in own and (ids := members(op)):
                table.update(dict.fromkeys(ids, 0.0))
                table[ids[0]] = own[op.id]
    return result
