"""What a metric is."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from ..model import Program
from ..options import Options

Amounts = dict[str, dict[str, float]]  # by function and op. What is absent is unknown


class Measurement(NamedTuple):
    amounts: Amounts
    unplaced: float = 0  # what belongs to no op, and still counts in the total


class Metric(NamedTuple):
    measure: Callable[[Program, Options], Measurement | None]  # None where it does not apply
    paints: Callable[[Options], bool]  # whether the options ask to colour boxes by it
    line: Callable[[float], str]  # an amount on a box: "time: 1.250ms"
    tick: Callable[[float], str]  # an amount in the legend: "1.25ms"
    unknown: str  # what an op without an amount is: "not timed"
