"""Put what the views found into words, as notes. Tooltips, callbacks and stored JSON have these."""

from __future__ import annotations

import math
import shlex
from typing import Any

from ...common.words import counted
from ..costs.measure import Cost
from ..costs.table import METRICS
from ..ir.findings import HIDDEN_NOTE, Selection, findings, without_findings
from ..ir.graph import members
from ..ir.spelling import constant_text
from ..model import Op
from .view import Context

_MOST_FOCUSED = 40  # ops in the flags that open a box
_DEEPEST_UNFOLDED = 8  # steps. Many more also reach far beyond the box
_MOST_NAMES = 100
_MOST_USERS = 20


def notes_of(op: Op, context: Context) -> dict[str, Any]:
    """Return the op's own notes, and then what the views found."""
    found = findings(op)
    notes = dict(op.notes)
    if found.hidden:
        notes[HIDDEN_NOTE] = [constant_text(value) for value in found.hidden]
    if found.opens:
        notes["open with"] = flags_of(found.opens)
    if part := part_text(op):
        notes["part"] = part
    if found.gathered:
        notes["names"] = list(found.gathered[:_MOST_NAMES])
    if found.carries is not None:
        notes["then"] = carried_text(op)
    if found.scope:
        notes["scope"] = ".".join(found.scope)
    if found.users:
        notes["used by"] = list(found.users[:_MOST_USERS])
    untimed = context.costs.of_ids(_time_metric(context), context.home, members(op)).unknown
    if untimed and _time(op, context).amount is not None and METRICS[_time_metric(context)].adds_up:
        notes["untimed"] = counted(untimed, "op")
    return notes


def published(op: Op, context: Context) -> Op:
    """Return a plain `Op` for a callback, whose `time` is the heat if there is any."""
    plain = without_findings(op)
    plain.notes, plain.time = notes_of(op, context), _time(op, context).amount
    return plain


def storable(op: Op, context: Context) -> Op:
    """Return an op to store. Its `time` is in seconds, so the user's numbers go in a note."""
    plain = published(op, context)
    if context.costs.heat:
        if plain.time is not None:
            plain.notes["heat"] = plain.time if math.isfinite(plain.time) else str(plain.time)
        plain.time = context.cost("seconds", op).amount
    return plain


def _time(op: Op, context: Context) -> Cost:
    return context.cost(_time_metric(context), op)


def _time_metric(context: Context) -> str:
    return context.costs.heat or "seconds"


def flags_of(selection: Selection) -> str:
    if selection.scope is not None:
        return f"--scope {shlex.quote(selection.scope)}"
    focus = [f"--focus {shlex.quote(op_id)}" for op_id in selection.focus[:_MOST_FOCUSED]]
    fold = ["--fold auto"] if selection.depth > _DEEPEST_UNFOLDED else []
    return " ".join([*focus, f"--depth {selection.depth}", *fold])


def part_text(op: Op) -> Any:
    """Whether a folded box is only a part of its module, or is several blocks."""
    found = findings(op)
    if found.parts > 1:
        return f"one of {found.parts} parts"
    return f"{found.similar} similar blocks" if found.similar else op.notes.get("part")


def carried_text(dot: Op) -> Any:
    carries = findings(dot).carries
    if carries is None:
        return dot.notes.get("then", "the previous result")
    return f"the previous repeat's {carries}"
