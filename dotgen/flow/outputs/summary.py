"""Spell a model's summary for a terminal."""

from __future__ import annotations

import textwrap
from collections.abc import Iterable, Iterator, Sequence

from ...common.columns import COLUMNS, as_text, fitted
from ...common.words import WORD, clip, counted, joined, percent, printable
from ..costs.measure import Cost, Costs
from ..costs.table import MAIN_COUNTS, METRICS
from ..ir.graph import all_ops
from ..ir.operators import family, operator
from ..scene.amounts import cell_text, cost_text, gap_remarks, total_text
from ..scene.errors import jumps
from ..scene.rows import ModuleRow, RowCosts
from ..scene.summary import OpRow, Summary, Terminal, op_name, summary_of
from ..scene.view import View

_SOURCES = {
    "onnx": "ONNX",
    "torch.fx": "torch.fx",
    "tvm": "TVM",
    "megengine": "MegEngine",
    "mlir": "MLIR",
}
_MOST_TERMINALS = 3  # lines of inputs, and of outputs
_MOST_TYPES = 6  # that get a row; the others share a few lines
_MOST_LINES_OF_TYPES = 2
_LONGEST_FORMULA = 3 * COLUMNS


def as_summary(view: View) -> str:
    if view.diff is not None:
        from .rewrites import summary_of_diff

        return summary_of_diff(view)
    summary, costs = summary_of(view), view.costs
    ranking = summary.ranked_by and METRICS[summary.ranked_by].heading
    parts = [
        [*_overall(summary, costs), *_terminals(summary)],
        _modules(summary, costs, "module" if view.options.groups is None else "group"),
        _types(summary, costs, view.options.detail == "full"),
        _dtypes(summary, costs),
        _ops("products still in float", summary.still_float, summary, costs),
        _ops(f"costliest ops, by {ranking}", summary.costliest, summary, costs),
        _jumps(view),
        list(_remarks(summary, view)),
    ]
    return "\n".join(as_text(lines) for lines in parts if lines)


def _wrapped(text: str, most: int | None = None) -> list[str]:
    return textwrap.wrap(
        printable(text),
        COLUMNS,
        max_lines=most,
        subsequent_indent="  ",
        placeholder=" …",
        break_on_hyphens=False,
    )


def _overall(summary: Summary, costs: Costs) -> list[str]:
    source = _SOURCES.get(summary.source or "", clip(summary.source or "program", WORD))
    lines = [f"{', '.join([source, *summary.opsets])} · {summary.size}"]
    numeric = [name for name in METRICS if not costs.formula(name)]
    whole = _totals(summary.totals, numeric)
    if summary.selected is None:
        lines.append(whole)
    else:
        lines[0] += " in the selection"
        lines += ["selection: " + _totals(summary.selected, numeric), "whole model: " + whole]
    for name in filter(costs.formula, METRICS):
        text = total_text(name, costs)
        too_long = f"The formula of the {METRICS[name].heading} is too long to show."
        text = text if len(text) <= _LONGEST_FORMULA else too_long
        fits = len(f"{lines[-1]} · {text}") <= COLUMNS
        lines.append(f"{lines.pop()} · {text}" if fits else text)
    return [part for line in lines for part in _wrapped(line)]


def _totals(totals: RowCosts, metrics: Iterable[str]) -> str:
    return joined(" · ", [_total(metric, totals.get(metric)) for metric in metrics])


def _total(name: str, cost: Cost | None) -> str:
    metric = METRICS[name]
    if cost and cost.amount and metric.spell_total:
        return "≥ " * bool(cost.unknown and metric.is_count) + metric.spell_total(cost.amount)
    if cost and (cost.amount or (metric.has_column and not cost.unknown)):
        return cost_text(name, cost)
    return f"{metric.heading} unknown" if metric.has_column and (cost or metric.is_count) else ""


def _terminals(summary: Summary) -> list[str]:
    rows = [*_terminal_rows("input", summary.inputs), *_terminal_rows("output", summary.outputs)]
    return fitted(rows, "<<<", shrinking=(1, 2))


def _terminal_rows(heading: str, terminals: Sequence[Terminal]) -> Iterator[list[str]]:
    """Yield a line for the inputs or outputs of each type."""
    by_type: dict[str, list[str]] = {}
    for _, name, type_ in terminals:
        by_type.setdefault(type_, []).append(name)
    groups = list(by_type.items())
    shown = groups if len(groups) <= _MOST_TERMINALS else groups[: _MOST_TERMINALS - 1]
    for at, (type_, names) in enumerate(shown):
        is_few = len(names) <= _MOST_TERMINALS
        listed = ", ".join(names) if is_few else f"{names[0]} and {len(names) - 1:,} more"
        yield ["" if at else heading, listed, type_ or "?"]
    if rest := sum(len(names) for _, names in groups[len(shown) :]):
        yield ["", f"and {rest:,} more", ""]


def _amount_headings(summary: Summary) -> list[str]:
    return [cell for metric in summary.metrics for cell in (METRICS[metric].heading, "")]


def _amount_cells(amounts: RowCosts, costs: Costs) -> Iterator[str]:
    """Yield each metric's amount, and its share of the whole model."""
    for metric, cost in amounts.items():
        share = costs.share(metric, cost.amount)
        yield from (cell_text(metric, cost), percent(share) if share else "")


def _table(
    headings: Sequence[str], sides: str, rows: list[list[str]], summary: Summary
) -> list[str]:
    """Return a table with text to the left, and then the amounts."""
    if not rows:
        return []
    rows = [[*headings, *_amount_headings(summary)], *rows]
    shrinking = [at for at, side in enumerate(sides) if side == "<"]
    return fitted(rows, sides + ">%" * len(summary.metrics), shrinking)


def _modules(summary: Summary, costs: Costs, heading: str) -> list[str]:
    rows = []
    stack: list[tuple[ModuleRow, str, str]] = [(row, "", "") for row in reversed(summary.modules)]
    while stack:
        row, branch, margin = stack.pop()
        name = branch + row.name + (f" × {row.count}" if row.count > 1 else "")
        amounts = _amount_cells(row.amounts, costs)
        rows.append([name, row.type, row.output, f"{row.ops:,}", *amounts])
        for at, child in enumerate(reversed(row.children)):
            stack.append((child, margin + ("├ " if at else "└ "), margin + ("│ " if at else "  ")))
    typed = "type" if any(row[1] for row in rows) else ""
    return _table([heading, typed, "output", "ops"], "<<<>", rows, summary)


def _types(summary: Summary, costs: Costs, is_full: bool) -> list[str]:
    costly = [row for row in summary.types if any(cost.amount for cost in row.amounts.values())]
    shown = costly[:_MOST_TYPES]
    rows = [[row.type, f"{row.ops:,}", *_amount_cells(row.amounts, costs)] for row in shown]
    rest = sorted((row for row in summary.types if row not in shown), key=lambda row: -row.ops)
    counts = ", ".join(f"{clip(row.type, WORD)}×{row.ops:,}" for row in rest)
    text = counts and f"{counted(len(rest), 'other type' if shown else 'op type')}: {counts}"
    lines = _wrapped(text, None if is_full else _MOST_LINES_OF_TYPES)
    return _table(["op type", "ops"], "<>", rows, summary) + lines


def _dtypes(summary: Summary, costs: Costs) -> list[str]:
    rows = [
        [row.type, f"{row.ops:,}", *_amount_cells(row.amounts, costs)] for row in summary.dtypes
    ]
    return _table(["computed in", "ops"], "<>", rows, summary)


def _jumps(view: View) -> list[str]:
    first, rising = jumps(view)
    spell = METRICS[view.costs.heat or "heat"].spell
    rows = [[op_name(op), operator(op), spell(old), spell(new)] for (_, op), old, new in rising]
    lines = (
        fitted([["largest jumps in heat", "type", "inputs", "result"], *rows], "<<>>", (0, 1))
        if rows
        else []
    )
    if first:
        lines += _wrapped(f"The first op with {spell(first.after)} is {op_name(first.member.op)}.")
    return lines


def _ops(heading: str, ops: Sequence[OpRow], summary: Summary, costs: Costs) -> list[str]:
    rows = [
        [
            row.name + (f" (+{row.alike:,} alike)" if row.alike else ""),
            row.type,
            row.output,
            *_amount_cells(row.amounts, costs),
        ]
        for row in ops
    ]
    return _table([heading, "type", "output"], "<<<", rows, summary)


def _remarks(summary: Summary, view: View) -> Iterator[str]:
    if "params" not in summary.totals:
        is_stored = view.costs.is_of_view
        cause = "was stored without its weights" if is_stored else "does not mark its weights"
        yield f"Params are unknown: this graph {cause}."
    elif unused := sum(
        o.amount
        for o in view.costs.measured["params"].owned
        # Elsewhere it may be a global, to which ops refer by its name.
        if o.user == o.constant and o.user[0] == view.program.functions[0].name
    ):
        yield f"Of the params, {unused:,} are in weights that no op uses."
    loose = [m for m in view.modules.by_scope[()].own if family(m.op) == "linear"]
    params = view.modules.cost("params", loose).amount
    if params and summary.modules and summary.source == "onnx":
        yield f"Of the params, {params:,} are in products for which the file names no module."
    if any(op.attrs.get("domain") == "com.microsoft.nchwc" for op in all_ops(view.program)):
        yield "Params and FLOPs include the channels that ONNX Runtime added to fill its blocks."
    for metric in MAIN_COUNTS:
        for remark in gap_remarks(metric, view.costs):
            yield from _wrapped(remark)
    for metric in summary.metrics:
        if unplaced := view.costs.measured[metric].unplaced:
            share = percent(unplaced / view.costs.totals[metric])
            amount = METRICS[metric].spell(unplaced)
            yield f"Of the {METRICS[metric].heading}, {amount} ({share}) matched no op."
    if any(row.count > 1 for row in _all(summary.modules)):
        is_sum = all(METRICS[metric].adds_up for metric in summary.metrics)
        but = "" if is_sum else ", but their heat is the largest"
        yield f"Rows marked × N, and those inside them, are sums over all N{but}."


def _all(rows: Sequence[ModuleRow]) -> list[ModuleRow]:
    found = list(rows)
    for row in found:  # grows as it goes
        found += row.children
    return found
