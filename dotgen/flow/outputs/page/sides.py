"""The two programs of a diff, each with its own numbers. Those of both together mean nothing."""

from __future__ import annotations

from typing import NamedTuple

from ....common.words import counted
from ....picture.page.data import SummaryPart, SummaryRow
from ...compare.diff import Diff
from ...costs.measure import measure
from ...costs.table import METRICS
from ...ir.graph import UniqueNames, by_ids
from ...scene.amounts import cell_text
from ...scene.modules import Member, Module, Modules, op_count, size_of
from ...views.modules import in_modules
from .amounts import amounts_of, op_amounts


class DiffSide(NamedTuple):
    name: str
    modules: Modules
    by_path: dict[str, Module]
    ops: dict[tuple[str, str], Member]  # by their function and id in the merged program


def sides_of(diff: Diff) -> list[DiffSide]:
    """Return the programs before and after."""
    olds, news, names = {}, {}, UniqueNames()
    for old, new, pairing in diff._comparisons:
        function, old_ops, ids = (
            names.claim(new.name),
            by_ids(old.ops),
            UniqueNames(by_ids(new.ops)),
        )
        news.update({(function, op.id): Member(new.name, op) for op in new.ops})
        olds.update({(function, b.id): Member(old.name, a) for a, b in pairing.pairs})
        for op_id in pairing.removed:
            merged_id = ids.claim(f"{op_id} (old)" if (function, op_id) in news else op_id)
            olds[function, merged_id] = Member(old.name, old_ops[op_id])
    sides = []
    for name, source, ops in zip(("before", "after"), diff._programs, (olds, news)):
        program = in_modules(source)
        modules = Modules(program, measure(program))
        sides.append(DiffSide(name, modules, {m.path: m for m in modules.by_scope.values()}, ops))
    return sides


def op_by_side(sides: list[DiffSide], key: tuple[str, str]) -> list[str]:
    """Return a line for each side on which an op costs something."""
    found = {s.name: op_amounts(s.ops[key], s.modules) for s in sides if key in s.ops}
    return [f"{name}: {' · '.join(lines)}" for name, lines in found.items() if lines]


def module_by_side(sides: list[DiffSide], path: str) -> list[str]:
    """Return a line for each side, with the size and the costs of its module at this path."""
    lines = []
    for side in sides:
        members = side.by_path[path].members if path in side.by_path else []
        parts = [counted(size_of(members), "op"), *amounts_of(members, side.modules)]
        lines.append(f"{side.name}: {' · '.join(parts)}")
    return lines


def totals_by_side(sides: list[DiffSide]) -> SummaryPart:
    """Return the table of both programs' totals."""
    rows = [SummaryRow("ops", cells=[(f"{op_count(s.modules.program):,}", 0) for s in sides])]
    for name, metric in METRICS.items():
        totals = [side.modules.costs.total(name) for side in sides]
        if any(cost.amount or cost.unknown for cost in totals):
            cells = [(cell_text(name, cost, zero="0"), 0) for cost in totals]
            rows.append(SummaryRow(metric.heading, cells=cells))
    return SummaryPart("Whole model", rows, [side.name for side in sides])
