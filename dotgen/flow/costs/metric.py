"""What a metric is."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ..model import Program
from ..options import Options

Amounts = dict[str, dict[str, float]]  # by function and op. What is absent is unknown


@dataclass(eq=False)
class Pool:
    """A number that is known for a module, and not for the ops in it."""

    path: tuple[str, ...]
    amount: float  # without the numbers that things inside it have of their own
    ops: Sequence[tuple[str, str]]  # those that have none, by function and id
    host: tuple[str, str]  # the op whose box shows it


class Measurement(NamedTuple):
    amounts: Amounts
    unplaced: float = 0  # what belongs to no op, and still counts in the total
    gaps: Sequence[str] = ()  # what the total lacks, in words: "3 ops have unknown sizes"
    in_bodies: Amounts | None = None  # what each op's bodies cost, which their ops already have
    total: float | None = None  # if there is more to it than the sum of the amounts
    pools: Sequence[Pool] = ()

    def sum(self) -> float:
        parts = [sum(own.values()) for own in self.amounts.values()]
        return sum(parts) + sum(pool.amount for pool in self.pools) + self.unplaced


class Metric(NamedTuple):
    # Gives None where it does not apply. One that is measured along with another has none.
    measure: Callable[[Program, Options], Measurement | None] | None
    paints: Callable[[Options], bool]  # whether the options ask to colour boxes by it
    line: Callable[[float], str]  # an amount on a box: "time: 1.250ms"
    tick: Callable[[float], str]  # an amount in the legend: "1.25ms"
    unknown: str  # what an op without an amount is: "not timed"
    is_count: bool = False  # whether it follows from the graph, and is 0 for most ops
