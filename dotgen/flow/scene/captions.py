"""The line under a picture or a text, which accounts for every op."""

from __future__ import annotations

from ..compare.diff import Diff, unchanged_count
from ..compare.places import NOT_DRAWN
from ..ir.graph import all_ops, source_count
from ..ir.spelling import SHORT_NAME, clip, counted
from ..model import Program
from ..views.constants import INLINED
from .view import View

_MOST_PARTS = 12


def account(view: View) -> str:
    """Empty if all ops are simply there."""
    return _tally(view.program) if view.diff is None else _changes(view.diff, view.program)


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
        return f"no changes in {counted(unchanged_count(diff), 'op')}"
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
