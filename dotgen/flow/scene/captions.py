"""The lines under a picture or a text, which account for every op and all of the cost."""

from __future__ import annotations

from ..compare.diff import Diff, unchanged_count
from ..compare.places import NOT_DRAWN
from ..costs.table import METRICS
from ..ir.findings import home
from ..ir.graph import all_ops, source_count
from ..ir.spelling import SHORT_NAME, clip, counted, percent
from ..model import Program
from ..views.constants import INLINED
from .view import View

_MOST_PARTS = 12
_NO_ATTRIBUTES = "operators' parameters are not in the file, so were not compared"
_ROUNDING = 1e-9  # of a sum of floats


def lines(view: View) -> list[str]:
    """None if all ops are simply there."""
    ops = _tally(view.program) if view.diff is None else _changes(view.diff, view.program)
    return list(filter(None, [ops, _missing_cost(view), _faults(view.program), _unverified(view)]))


def _missing_cost(view: View) -> str:
    """The share of the painted cost that no box has, so that the percentages add up."""
    costs, metric = view.costs, view.costs.painted
    if metric is None or not costs.totals[metric]:
        return ""
    total, unplaced = costs.totals[metric], costs.measured[metric].unplaced
    # The op that runs a body already has the body's FLOPs.
    bodies = {body for op in all_ops(view.program) for body in op.bodies.values()}
    shown = {
        (home(f), op.id): costs.of(metric, home(f), op)
        for f in view.program.functions
        if home(f) not in bodies or not costs.measured[metric].in_bodies
        for op in f.ops
    }
    left_out = total - unplaced - sum(cost.amount or 0 for cost in shown.values())
    shares = [(left_out / total, "in ops that are not shown"), (unplaced / total, "matched no op")]
    parts = [f"{percent(share)} {where}" for share, where in shares if share > _ROUNDING]
    return f"{METRICS[metric].line(total)} in all · {' · '.join(parts)}" if parts else ""


def _faults(program: Program) -> str:
    count = program.notes.get("faults")
    return f"BROKEN: the model has {counted(count, 'fault')}" if type(count) is int else ""


def _unverified(view: View) -> str:
    repeats = any(frame.count > 1 for op in all_ops(view.program) for frame in op.frames)
    return _NO_ATTRIBUTES if repeats and view.program.notes.get("has_attributes") is False else ""


def _gaps(diff: Diff) -> list[str]:
    gaps, found = diff._gaps, []
    if gaps.weights and gaps.weights_were_asked_for:
        found.append(f"the values of {counted(gaps.weights, 'weight')} could not be compared")
    elif gaps.weights:
        found.append("weight values were not compared (see --weights)")
    return [*found, _NO_ATTRIBUTES] if gaps.attributes else found


def _tally(program: Program) -> str:
    """Say where the source's ops went, in numbers that add up."""
    folds = [op for op in all_ops(program) if op.members is not None and len(op.members) > 1]
    if not folds and not program.omitted:
        return ""
    present, folded = source_count(all_ops(program)), source_count(folds)
    parts = []
    if present > folded or not folds:
        parts.append(f"{present - folded:,} shown")
    if folds:
        parts.append(f"{folded:,} folded into {counted(len(folds), 'box')}")
    parts += [f"{count:,} {clip(reason, SHORT_NAME)}" for reason, count in program.omitted.items()]
    total = present + sum(program.omitted.values())
    return f"{counted(total, 'op')}: {' · '.join(parts[:_MOST_PARTS])}"


def _changes(diff: Diff, shown: Program) -> str:
    if not diff:
        return " · ".join([f"no changes in {counted(unchanged_count(diff), 'op')}", *_gaps(diff)])
    parts = [
        f"+ {len(diff.added):,} added",
        f"− {len(diff.removed):,} removed",
        f"~ {len(diff.changed):,} changed",
        f"{unchanged_count(diff):,} unchanged",
    ]
    if shown.omitted.keys() - {NOT_DRAWN, INLINED}:
        parts.append("the options leave some ops out")
    if NOT_DRAWN in shown.omitted:
        parts.append(f"{shown.omitted[NOT_DRAWN]:,} {NOT_DRAWN}")
    return " · ".join(parts)


def drawn_counts(program: Program) -> str:
    """What MegEngine's users are used to being told."""
    ops = [op for op in all_ops(program) if op.role != "cut"]
    values = sum(not value.scratch for op in ops for value in op.outputs)
    if any(op.members is not None for op in ops):
        return f"drew {counted(source_count(ops), 'operator')} as {len(ops)} boxes"
    return f"drew {counted(len(ops), 'operator')} and {counted(values, 'var')}"
