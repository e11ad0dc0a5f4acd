"""A row of CSV for each op, with what it costs."""

from __future__ import annotations

import csv
import io

from ..ir.spelling import printable, type_text
from ..model import GraphError, Op
from ..scene.view import View

_COSTS = ("params", "bytes", "flops", "seconds")
_COLUMNS = ("function", "id", "type", "scope", "output", *_COSTS)
_FORMULA_STARTS = ("=", "+", "-", "@")


def as_csv(view: View) -> str:
    if view.diff is not None:
        raise GraphError("a diff has no CSV; use -T json for its ids, or write each side's CSV")
    file = io.StringIO()
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(_COLUMNS)
    for function in view.program.functions:
        for op in function.ops:
            if op.role != "cut":
                texts = (function.name, op.id, op.type, ".".join(op.scope), _results(op))
                amounts = (view.costs.own(metric, function.name, op).amount for metric in _COSTS)
                writer.writerow([*map(_text, texts), *map(_number, amounts)])
    timed = view.costs.measured.get("seconds")
    if timed and timed.unplaced and not view.options.selects:  # so that the column sums to the run
        writer.writerow(
            ["", "", "(time that matched no op)", "", "", 0, 0, 0, _number(timed.unplaced)]
        )
    return file.getvalue()


def _results(op: Op) -> str:
    types = [type_text(value) for value in op.outputs if not value.scratch]
    return " ".join(text or "?" for text in types) if any(types) else ""


def _text(text: str) -> str:
    """An apostrophe tells a spreadsheet that what follows is no formula."""
    text = printable(text)
    return "'" + text if text.lstrip().startswith(_FORMULA_STARTS) else text


def _number(amount: float | None) -> str:
    if amount is None:
        return ""
    return str(amount) if isinstance(amount, int) else f"{amount:.9g}"
