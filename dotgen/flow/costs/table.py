"""The table of metrics, and the costs that they measure."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ..ir.findings import findings
from ..ir.graph import all_ops, members
from ..ir.operators import family
from ..ir.scopes import path_of
from ..model import GraphError, Op, Program
from ..options import Options
from . import flops, heat, stored, time, weights
from .metric import Amounts, Measurement, Pool

# The first one that the options ask for colours the boxes.
METRICS = {
    "heat": time.HEAT,
    "seconds": time.SECONDS,
    "params": weights.PARAMS,
    "bytes": weights.BYTES,
    "flops": flops.FLOPS,
}
# How much each counts in an overview. The number of products stands in for FLOPs that are unknown.
_PAINTED, _COUNT, _PRODUCTS, _OPS = 60, 15, 6, 1


class Cost(NamedTuple):
    amount: float | None  # None if it is known for none of the ops
    unknown: int  # how many ops it lacks


@dataclass
class Costs:
    """A side table by the source's ids, so that no view can change what an op costs."""

    # By metric. An op's amount includes the bodies that it runs; `measured` keeps them apart.
    amounts: dict[str, Amounts] = field(default_factory=dict)
    measured: dict[str, Measurement] = field(default_factory=dict)
    totals: dict[str, float] = field(default_factory=dict)  # of the whole source
    painted: str | None = None  # the metric that colours the boxes
    pools: dict[tuple[str, str], Pool] = field(default_factory=dict)  # of the heat, by each op
    is_of_view: bool = False  # whether the source is itself a stored view

    def of(self, metric: str, function: str, op: Op) -> Cost:
        """The sum over all that an op stands for."""
        return self.of_ids(metric, function, [*members(op), *findings(op).absorbed])

    def of_ids(self, metric: str, function: str, ids: Sequence[str]) -> Cost:
        return _sum(self.amounts.get(metric, {}).get(function, {}), ids)

    def own(self, metric: str, function: str, op: Op) -> Cost:
        """Without its bodies, so that the sum over all ops of all functions is the total."""
        measured = self.measured.get(metric)
        return _sum(measured.amounts.get(function, {}) if measured else {}, members(op))

    def shares(self, function: str, ops: list[Op]) -> dict[str, float]:
        """How much each op matters: mostly by the painted cost, or else by weights and work."""
        metrics = {self.painted: _PAINTED} if self.painted else {"params": _COUNT, "flops": _COUNT}
        parts = [(_OPS, [1.0] * len(ops))]
        for metric, importance in metrics.items():
            amounts = [self.of(metric, function, op).amount or 0 for op in ops]
            if metric == "flops" and self.gaps(metric) and not self.painted:
                importance, amounts = _PRODUCTS, [family(op) == "linear" for op in ops]
            if any(amounts):
                parts.append((importance, amounts))
        shares = dict.fromkeys((op.id for op in ops), 0.0)
        whole = sum(importance for importance, _ in parts)
        for importance, amounts in parts:
            scale = importance / whole / (sum(amounts) or 1)
            for op, amount in zip(ops, amounts):
                shares[op.id] += amount * scale
        return shares

    def gaps(self, metric: str) -> Sequence[str]:
        return self.measured[metric].gaps if metric in self.measured else ()

    def add(self, metric: str, measured: Measurement) -> None:
        total = measured.sum() if measured.total is None else measured.total
        self.measured[metric], self.totals[metric] = measured._replace(total=total), total
        amounts = self.amounts[metric] = dict(measured.amounts)
        for function, inside in (measured.in_bodies or {}).items():
            own = amounts.get(function, {})
            amounts[function] = {op_id: own[op_id] + inside.get(op_id, 0) for op_id in own}
        if measured.pools:
            amounts.update({function: dict(own) for function, own in amounts.items()})
        for pool in measured.pools:
            for function, op_id in pool.ops:
                self.pools.setdefault((function, op_id), pool)
                own = amounts.setdefault(function, {})
                own[op_id] = own.get(op_id, 0) + pool.amount * ((function, op_id) == pool.host)

    def split_pools(self, function: str, op: Op) -> list[Pool]:
        """The modules that have one number for all their ops, of which this box has only some."""
        if not self.pools:
            return []
        held = Counter(self.pools.get((function, op_id)) for op_id in members(op))
        # A module's own box may lack some glue, which folding has moved to its users.
        is_whole = op.contents and op.kind == "module" and findings(op).parts == 1
        depth = len(path_of(op.scope)) if is_whole else math.inf
        return [
            p for p, n in held.items() if p and len(p.path) < depth and (n < len(p.ops) or n == 1)
        ]

    def as_notes(self, view: Program) -> dict[str, Any]:
        """What a stored view must keep, to have the same counts when it is opened."""
        if self.is_of_view or not stored.is_view(view):
            return {}
        counts = {name: m for name, m in self.measured.items() if METRICS[name].is_count}
        return {stored.NOTE: {name: stored.as_note(view, m) for name, m in counts.items()}}


def _sum(amounts: Mapping[str, float], ids: Sequence[str]) -> Cost:
    known = [amounts[op_id] for op_id in ids if op_id in amounts]
    return Cost(sum(known) if known else None, len(ids) - len(known))


def measure(program: Program, options: Options) -> Costs:
    if options.color_by in METRICS and any(op.change for op in all_ops(program)):
        raise GraphError(f"a diff is coloured by what changed, not by {options.color_by}")
    costs = Costs(is_of_view=stored.is_view(program))
    given = {} if costs.is_of_view else weights.measure(program)  # a view may have lost some
    if options.heat is not None:
        given.update(heat.measure(program, options.heat))
    for name, metric in METRICS.items():
        if metric.is_count and (kept := stored.from_note(program, name)):
            costs.add(name, kept)
        elif measured := given.get(name) or (metric.measure and metric.measure(program, options)):
            costs.add(name, measured._replace(amounts=_by_member(program, measured.amounts)))
        if name in costs.totals and costs.painted is None and metric.paints(options):
            costs.painted = name
    if options.color_by in METRICS and not costs.totals.get(options.color_by):
        gaps = costs.gaps(options.color_by)
        cause = f"the count lacks {' and '.join(gaps)}" if gaps else "none were found"
        raise GraphError(f"there are no {options.color_by} to colour by: {cause}")
    return costs


def _by_member(program: Program, amounts: Amounts) -> Amounts:
    """A box that was stored folded has one amount, which its first member takes."""
    result: Amounts = {}
    for function in program.functions:
        own = amounts.get(function.name, {})
        table = result[function.name] = dict(own)
        boxes = [op for op in function.ops if op.members is not None and op.id in own]
        for box in boxes:
            del table[box.id]
        for box in boxes:
            table.update(dict.fromkeys(members(box), 0))
            table.update(dict.fromkeys(members(box)[:1], own[box.id]))
    return result
