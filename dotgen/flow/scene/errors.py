"""Where the user's numbers, such as errors after quantising, first go wrong and grow most."""

from __future__ import annotations

import heapq
import math
from collections.abc import Iterator
from typing import NamedTuple

from ..costs.table import METRICS
from ..ir.graph import producers
from .modules import Member
from .view import View

_MOST_JUMPS = 5


class Jump(NamedTuple):
    """An op's number, and the largest that comes into it."""

    member: Member
    before: float
    after: float


def jumps(view: View) -> tuple[Jump | None, list[Jump]]:
    """Return the first op with a NaN or an infinity, and the ops whose numbers rise most."""
    metric = view.costs.heat
    found = list(_steps(view, metric)) if metric and not METRICS[metric].adds_up else []
    first = next((jump for jump in found if not math.isfinite(jump.after)), None)
    rising = [jump for jump in found if 0 < jump.after - jump.before < math.inf]
    return first, heapq.nlargest(_MOST_JUMPS, rising, lambda jump: jump.after - jump.before)


def _steps(view: View, metric: str) -> Iterator[Jump]:
    """Yield each op that has a number. One that has none hands on those of its inputs."""
    shown = {(function.name, op.id) for function in view.program.functions for op in function.ops}
    for function in view.costs.source.functions:
        own = view.costs.measured[metric].amounts.get(function.name, {})
        handed_on: dict[str, float] = {}
        for op in function.ops:
            inputs = [handed_on[source] for source in producers(op) if source in handed_on]
            before = METRICS[metric].fold(inputs)
            if op.id in own or inputs:
                handed_on[op.id] = own.get(op.id, before)
            if op.id in own and (function.name, op.id) in shown:
                yield Jump(Member(function.name, op), before, own[op.id])
