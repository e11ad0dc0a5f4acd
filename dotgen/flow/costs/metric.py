"""What a metric is."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from ..model import Program
from ..options import Options

Amounts = dict[str, dict[str, float]]  # by function and op. What is absent is unknown


class Measurement(NamedTuple):
    amounts: Amounts
    unplaced: float = 0  # what belongs to no op, and still counts in the total
    gaps: Sequence[str] = ()  # what the total lacks, in words: "3 ops have unknown sizes"
    in_bodies: Amounts | None = None  # what each op's bodies cost, which their ops already have
    total: float | None = None  # if there is more to it than the sum of the amounts


class Metric(NamedTuple):
    measure: Callable[[Program, Options], Measurement | None]  # None where it does not apply
    paints: Callable[[Options], bool]  # whether the options ask to colour boxes by it
    line: Callable[[float], str]  # an amount on a box: "time: 1.250ms"
    tick: Callable[[float], str]  # an amount in the legend: "1.25ms"
    unknown: str  # what an op without an amount is: "not timed"
    is_count: bool = False  # whether it follows from the graph, and is 0 for most ops
