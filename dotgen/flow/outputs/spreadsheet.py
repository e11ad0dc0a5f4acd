"""A row of CSV for each op, with what it costs."""

from __future__ import annotations

import csv
import io

from ...common.words import printable
from ..costs.owners import Owners
from ..costs.table import METRICS
from ..ir.spelling import type_text
from ..model import GraphError, Op
from ..scene.view import View

_COLUMNS = ("function", "id", "type", "scope", "output")
_FORMULA_STARTS = ("=", "+", "-", "@")


def as_csv(view: View) -> str:
    if view.diff is not None:
        raise GraphError("a diff has no CSV; use -T json for its ids, or write each side's CSV")
    file = io.StringIO()
    writer = csv.writer(file, lineterminator="\n")
    metrics = [name for name, m in METRICS.items() if m.measure or name in view.costs.totals]
    writer.writerow([*_COLUMNS, *(METRICS[name].column or name for name in metrics)])
    owners = Owners(view.program, view.costs)
    for function in view.program.functions:
        for op in function.ops:
            if op.role != "cut":
                scope = owners.paths.get((function.name, op.id), op.scope)
                texts = (function.name, op.id, op.type, ".".join(scope), _results(op))
                amounts = (owners.cost(metric, function.name, op).amount for metric in metrics)
                writer.writerow([*map(_text, texts), *map(_number, amounts)])
    # These rows make each column sum to its total.
    for metric, measured in view.costs.measured.items() if not view.options.selects else ():
        heading = METRICS[metric].heading
        rest = [(f"({heading} of the module)", m.path, m.amount) for m in measured.modules]
        for about, path, amount in [
            *rest,
            (f"({heading} that matched no op)", (), measured.unplaced),
        ]:
            if amount:
                cells = (_number(amount if other == metric else 0) for other in metrics)
                writer.writerow(["", "", about, _text(".".join(path)), "", *cells])
    return file.getvalue()


def _results(op: Op) -> str:
    types = [type_text(value) for value in op.outputs if not value.scratch]
    return " ".join(text or "?" for text in types) if any(types) else ""


def _text(text: str) -> str:
    """Return a cell's text. An apostrophe tells a spreadsheet that what follows is no formula."""
    text = printable(text)
    return "'" + text if text.lstrip().startswith(_FORMULA_STARTS) else text


def _number(amount: float | None) -> str:
    if amount is None:
        return ""
    return str(amount) if isinstance(amount, int) else f"{amount:.9g}"
