"""Spell a model's summary for a terminal."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator, Sequence

from ..costs import units
from ..costs.table import METRICS, Cost
from ..ir.spelling import WORD, clip, counted, joined, percent, printable
from ..scene.amounts import cost_text
from ..scene.summary import Amounts, ModuleRow, Summary, Terminal, summary_of
from ..scene.view import View
from .columns import COLUMNS, as_text, fitted

_SOURCES = {"onnx": "ONNX", "torch.fx": "torch.fx", "tvm": "TVM", "megengine": "MegEngine"}
_HEADINGS = {"params": "params", "flops": "FLOPs", "seconds": "time", "heat": "heat"}
_SPELLINGS = {"params": units.count, "flops": units.count, "seconds": units.duration}
_MOST_TERMINALS = 3  # lines of inputs, and of outputs
_MOST_TYPES = 6  # that get a row; the others share a few lines
_MOST_LINES_OF_TYPES = 2
_NOTHING, _UNKNOWN = "-", "?"


def as_summary(view: View) -> str:
    summary = summary_of(view)
    parts = [
        [*_overall(summary), *_terminals(summary)],
        _modules(summary),
        _types(summary, view.options.detail == "full"),
        _costliest(summary),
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


def _overall(summary: Summary) -> list[str]:
    source = _SOURCES.get(summary.source or "", clip(summary.source or "program", WORD))
    opsets = [f"{domain or 'opset'} {version}" for domain, version in summary.opsets.items()]
    lines = [f"{', '.join([source, *opsets])} · {summary.size}"]
    if summary.selected is None:
        lines.append(_totals(summary.totals))
    else:
        lines[0] += " in the selection"
        lines += ["selection: " + _totals(summary.selected)]
        lines += ["whole model: " + _totals(summary.totals)]
    return [part for line in lines for part in _wrapped(line)]


def _totals(totals: Amounts) -> str:
    def text(metric: str) -> str:
        cost = totals.get(metric, Cost(None, 1))
        if metric == "params" and cost.amount:  # in full, to compare with the framework's count
            return f"{'≥ ' if cost.unknown else ''}{cost.amount:,} params"
        if metric == "seconds" and cost.amount:
            return f"{units.duration(cost.amount)} a run"
        if cost.amount or not cost.unknown:
            return cost_text(metric, cost)
        return f"{_HEADINGS[metric]} unknown" if metric in _HEADINGS else ""

    size = text("bytes") if totals.get("bytes", Cost(0, 0)).amount else ""
    times = [text(metric) for metric in ("seconds", "heat") if metric in totals]
    return joined(" · ", [text("params"), size, text("flops"), *times])


def _terminals(summary: Summary) -> list[str]:
    rows = [*_terminal_rows("input", summary.inputs), *_terminal_rows("output", summary.outputs)]
    return fitted(rows, "<<<", shrinking=(1, 2))


def _terminal_rows(heading: str, terminals: Sequence[Terminal]) -> Iterator[list[str]]:
    """Those of one type share a line."""
    by_type: dict[str, list[str]] = {}
    for name, type_ in terminals:
        by_type.setdefault(type_, []).append(name)
    groups = list(by_type.items())
    shown = groups if len(groups) <= _MOST_TERMINALS else groups[: _MOST_TERMINALS - 1]
    for at, (type_, names) in enumerate(shown):
        is_few = len(names) <= _MOST_TERMINALS
        listed = ", ".join(names) if is_few else f"{names[0]} and {len(names) - 1:,} more"
        yield ["" if at else heading, listed, type_ or _UNKNOWN]
    if rest := sum(len(names) for _, names in groups[len(shown) :]):
        yield ["", f"and {rest:,} more", ""]


def _amount_headings(summary: Summary) -> list[str]:
    return [cell for metric in summary.metrics for cell in (_HEADINGS[metric], "")]


def _amount_cells(amounts: Amounts, summary: Summary) -> Iterator[str]:
    """For each metric, the amount and its share of the whole model."""
    for metric in summary.metrics:
        (amount, unknown), total = amounts[metric], summary.totals[metric]
        is_partial = unknown and METRICS[metric].is_count
        if not amount:
            yield from (_UNKNOWN if is_partial or amount is None else _NOTHING, "")
        else:
            text = _SPELLINGS.get(metric, METRICS[metric].tick)(amount)
            yield ("≥" if is_partial else "") + text
            # A share of a partial total would mislead.
            yield "" if total.unknown or not total.amount else percent(amount / total.amount)


def _table(
    headings: Sequence[str], sides: str, rows: list[list[str]], summary: Summary
) -> list[str]:
    """Text to the left, then the amounts."""
    if not rows:
        return []
    rows = [[*headings, *_amount_headings(summary)], *rows]
    shrinking = [at for at, side in enumerate(sides) if side == "<"]
    return fitted(rows, sides + ">%" * len(summary.metrics), shrinking)


def _modules(summary: Summary) -> list[str]:
    rows = []
    stack: list[tuple[ModuleRow, str, str]] = [(row, "", "") for row in reversed(summary.modules)]
    while stack:
        row, branch, margin = stack.pop()
        name = branch + row.name + (f" × {row.count}" if row.count > 1 else "")
        amounts = _amount_cells(row.amounts, summary)
        rows.append([name, row.type, row.output, f"{row.ops:,}", *amounts])
        for at, child in enumerate(reversed(row.children)):
            stack.append((child, margin + ("├ " if at else "└ "), margin + ("│ " if at else "  ")))
    typed = "type" if any(row[1] for row in rows) else ""
    return _table(["module", typed, "output", "ops"], "<<<>", rows, summary)


def _types(summary: Summary, is_full: bool) -> list[str]:
    costly = [row for row in summary.types if any(cost.amount for cost in row.amounts.values())]
    shown = costly[:_MOST_TYPES]
    rows = [[row.type, f"{row.ops:,}", *_amount_cells(row.amounts, summary)] for row in shown]
    rest = sorted((row for row in summary.types if row not in shown), key=lambda row: -row.ops)
    counts = ", ".join(f"{clip(row.type, WORD)}×{row.ops:,}" for row in rest)
    text = counts and f"{counted(len(rest), 'other type' if shown else 'op type')}: {counts}"
    lines = _wrapped(text, None if is_full else _MOST_LINES_OF_TYPES)
    return _table(["op type", "ops"], "<>", rows, summary) + lines


def _costliest(summary: Summary) -> list[str]:
    rows = [
        [
            row.name + (f" (+{row.alike:,} alike)" if row.alike else ""),
            row.type,
            row.output,
            *_amount_cells(row.amounts, summary),
        ]
        for row in summary.costliest
    ]
    heading = f"costliest ops, by {_HEADINGS.get(summary.ranked_by or '')}"
    return _table([heading, "type", "output"], "<<<", rows, summary)


def _remarks(summary: Summary, view: View) -> Iterator[str]:
    if "params" not in summary.totals:
        is_stored = view.costs.is_of_view
        cause = "was stored without its weights" if is_stored else "does not mark its weights"
        yield f"Params are unknown: this graph {cause}."
    for metric in ("params", "flops"):
        for gap in view.costs.gaps(metric):
            yield from _wrapped(f"Not counted in {_HEADINGS[metric]}: {gap}")
    for metric in summary.metrics:
        if unplaced := view.costs.measured[metric].unplaced:
            share = percent(unplaced / view.costs.totals[metric])
            amount = _SPELLINGS.get(metric, METRICS[metric].tick)(unplaced)
            yield f"Of the {_HEADINGS[metric]}, {amount} ({share}) matched no op."
    if any(row.count > 1 for row in _all(summary.modules)):
        yield "Rows marked × N, and those inside them, are sums over all N."


def _all(rows: Sequence[ModuleRow]) -> list[ModuleRow]:
    found = list(rows)
    for row in found:  # grows as it goes
        found += row.children
    return found
