"""The view that each module leads to, and the summary with its links."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from ...costs import units
from ...costs.table import METRICS
from ...ir.spelling import counted, joined, percent
from ...scene.amounts import total_text
from ...scene.summary import Amounts, ModuleRow, Summary, summary_of
from ...scene.view import View
from .atlas import Atlas, Chart
from .facts import HEADINGS
from .index import Scope

_SPELLINGS = {"params": units.count, "flops": units.count, "seconds": units.duration}
_NEARLY_ALL = 0.8  # of a module's ops. An overview may move the others to their users


class Modules:
    def __init__(self, atlas: Atlas) -> None:
        self.atlas, self.index = atlas, atlas.index
        self.scopes = {".".join(scope): scope for scope in self.index.modules}
        self.holders: dict[int, list[tuple[Chart, frozenset[int]]]] = {}  # by op
        for ops, chart in atlas.by_ops.items():
            for number in ops:
                self.holders.setdefault(number, []).append((chart, ops))

    def smallest_view(self, scope: Scope) -> Chart:
        numbers = self.index.modules[scope]
        charts = [
            chart
            for chart, ops in self.holders.get(numbers[len(numbers) // 2], ())
            if sum(number in ops for number in numbers) >= _NEARLY_ALL * len(numbers)
        ]
        return min(charts, key=lambda chart: len(chart.ops), default=self.atlas.charts[0])

    def give_a_view(self, path: str) -> None:
        """Unless it has one or is a single op, or the program was stored folded."""
        scope = self.scopes.get(path)
        if scope is None or not self.atlas.has_instances:
            return
        numbers, around = self.index.modules[scope], self.smallest_view(scope)
        function = self.index.functions[numbers[0]]
        own = [number for number in numbers if self.index.functions[number] == function]
        if len(own) > 1 and (around.parent is None or not self.index.fills(around.ops, scope)):
            chart, ops = self.atlas.chart(around, own, path), frozenset(own)
            for number in own:
                self.holders.setdefault(number, []).append((chart, ops))

    def table(self) -> list[tuple[str, int, int]]:
        """The path, the view and the number of ops of each."""
        return [
            (path, self.smallest_view(scope).number, len(self.index.modules[scope]))
            for path, scope in self.scopes.items()
        ]


def summary_data(atlas: Atlas, modules: Modules) -> dict[str, Any]:
    costs = atlas.view.costs
    summary = summary_of(View(atlas.origin.program, costs, replace(atlas.view.options, fold=None)))
    opsets = [f"{domain or 'opset'} {version}" for domain, version in summary.opsets.items()]
    size = summary.size + ("" if summary.selected is None else " in the selection")
    totals = [total_text(metric, costs) for metric in summary.totals if metric != "bytes"]

    def row(name: str, note: str, amounts: Amounts, **rest: object) -> dict[str, Any]:
        cells = [_cell(metric, amounts, summary) for metric in summary.metrics]
        return {"name": name, "note": note, "cells": cells, **rest}

    tree = []
    stack: list[ModuleRow] = list(reversed(summary.modules))
    while stack:
        module = stack.pop()
        path = module.paths[0] if module.paths else None
        if path is not None:
            modules.give_a_view(path)
        name = module.name + (f" × {module.count}" if module.count > 1 else "")
        note = joined(" · ", [module.type, counted(module.ops, "op"), module.output])
        tree.append(row(name, note, module.amounts, depth=module.depth, module=path))
        stack += reversed(module.children)
    for metric in summary.metrics:
        if unplaced := costs.measured[metric].unplaced:
            totals.append(f"{percent(unplaced / costs.totals[metric])} matched no op")
    return {
        "about": joined(" · ", [summary.source, *opsets, size]),
        "totals": [part for text in totals for part in text.split(" · ") if part],
        "inputs": summary.inputs,
        "outputs": summary.outputs,
        "metrics": [HEADINGS.get(metric, metric) for metric in summary.metrics],
        "modules": tree,
        "types": [
            row(kind.type, counted(kind.ops, "op"), kind.amounts, type=kind.type)
            for kind in summary.types
        ],
        "costliest": [
            row(
                op.name,
                joined(" · ", [op.type, op.output, f"{op.alike:,} more alike" * bool(op.alike)]),
                op.amounts,
                op=atlas.index.numbers[op.function, op.id],
            )
            for op in summary.costliest
        ],
    }


def _cell(metric: str, amounts: Amounts, summary: Summary) -> tuple[str, float]:
    """An amount, and its share of the whole model. That of a partial total would mislead."""
    (amount, unknown), total = amounts[metric], summary.totals[metric]
    is_partial = unknown and METRICS[metric].is_count
    if not amount:
        return "?" if is_partial or amount is None else "", 0
    text = ("≥" if is_partial else "") + _SPELLINGS.get(metric, METRICS[metric].tick)(amount)
    return text, 0 if total.unknown or not total.amount else round(amount / total.amount, 3)
