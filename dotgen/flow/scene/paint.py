"""Choose the colours and outline of each box, and the lines of the legend that explain them."""

from __future__ import annotations

import math

from ..costs.table import METRICS
from ..ir.operators import family
from ..model import CAPTURED, CARRIED, Op
from ..options import Options
from . import theme
from .data import Look
from .stubs import STUB
from .view import Context
from .wording import faults

DOT = Look(theme.EDGE_COLOR, theme.EDGE_COLOR, "dot")


def is_dot(op: Op) -> bool:
    return op.role == "cut" and op.type == CARRIED


def is_marker(op: Op) -> bool:
    """Whether it only stands where something is not drawn."""
    return op.role == "cut" or op.type == CAPTURED


def look_of(op: Op, context: Context, is_diff: bool, highest: float) -> Look:
    """`highest` is the painted cost of the costliest box."""
    options, painted = context.options, context.costs.painted
    if faults(op):
        look = Look(*theme.FAULT, pen=theme.FOLDED)
    elif is_marker(op):
        look = Look(*theme.CHANGES.get(op.change or "", theme.BLANK), "dashed", theme.THIN)
    elif is_diff:
        look = (
            Look(*theme.CHANGES[op.change], pen=theme.CHANGED) if op.change else Look(*theme.GRAY)
        )
    elif painted and (op.role == "op" or options.labels != "card"):
        amount, unknown = context.cost(painted, op)
        is_uncounted = unknown and METRICS[painted].is_count
        is_untold = not amount and (is_uncounted or context.costs.split_pools(context.home, op))
        look = _by_cost(None if is_untold else amount, highest, options)
    elif options.color_by == "kind":
        look = _by_kind(op)
    else:
        look = _by_family(op, options)
    if not op.contents:
        return look
    if options.labels == "record":
        return look._replace(pen=theme.FOLDED)  # a record has no second border
    return look._replace(doubled=True)


def _by_cost(amount: float | None, highest: float, options: Options) -> Look:
    if amount is None:
        return Look(*theme.BLANK)
    # The square root keeps all but the one costliest op from looking alike.
    level = math.sqrt(amount / highest) if highest else 0
    fill = theme.HEAT[min(int(level * len(theme.HEAT)), len(theme.HEAT) - 1)]
    return Look(fill, theme.HEAT_OUTLINE, growth=level if options.labels == "record" else None)


def scale_of(metric: str, highest: float) -> list[tuple[str | None, str]]:
    steps = len(theme.HEAT)
    scale: list[tuple[str | None, str]] = [
        (color, "≤ " + METRICS[metric].tick(highest * (step / steps) ** 2))
        for step, color in enumerate(theme.HEAT, 1)
    ]
    return [*scale, (None, METRICS[metric].unknown)]


def _by_kind(op: Op) -> Look:
    colors = theme.KINDS.get(op.kind or op.role, theme.GRAY)
    is_terminal = op.role in ("input", "output")
    return Look(*colors, "square", theme.TERMINAL) if is_terminal else Look(*colors)


def _by_family(op: Op, options: Options) -> Look:
    if options.labels == "table":
        return Look("white", theme.TABLE_FAMILIES.get(family(op), theme.GRAY)[1])
    if options.labels == "card" and op.role in ("input", "output"):
        return Look(theme.DARK, theme.DARK, ink="white")
    return Look(*theme.FAMILIES.get(family(op), theme.GRAY))


def legend_of(op: Op, options: Options) -> list[str]:
    if is_dot(op):
        return ["dot: the input, then the previous repeat's result"]
    lines = []
    if op.role == "cut":
        meaning = "an end of a long edge" if op.type == STUB else "the graph goes on"
        lines.append(f"dashed box: {meaning}")
    if op.contents:
        lines.append(f"{'thick' if options.labels == 'record' else 'double'} border: folded")
    return lines
