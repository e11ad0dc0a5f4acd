"""What every output is given, and what its words need to know about the function round an op."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ..compare.diff import Diff
from ..costs.table import Cost, Costs
from ..ir.findings import home
from ..ir.graph import by_ids, used_refs
from ..model import Function, Op, Program
from ..options import Options


class Origin(NamedTuple):
    """What a picture was made from, for an output that goes on to open its boxes."""

    program: Program  # after the selection, with every op by itself. Of a diff, both sides in one
    part: Callable[[Program, bool], View]  # the picture of a cut of it; if True, op by op
    places: Callable[[bool], View] | None = None  # all of a diff's; if True, equal ones once


class Rendering(NamedTuple):
    """For an output that runs Graphviz itself."""

    engine: str = "dot"
    timeout: float | None = None
    attrs: Sequence[tuple[str, str]] = ()  # of each graph
    report: Callable[[str], None] = lambda step: None  # is told what is being done


@dataclass
class View:
    """A program after its views. Of a diff, each function is one place that changed."""

    program: Program
    costs: Costs
    options: Options
    diff: Diff | None = None
    origin: Origin | None = None
    rendering: Rendering | None = None
    sides: Sequence[Costs] = ()  # for the summary of a diff: the costs before and after


class Context:
    """One function of a view."""

    def __init__(self, view: View, function: Function) -> None:
        self.options, self.costs = view.options, view.costs
        self.function, self.home = function, home(function)
        self.by_id = by_ids(function.ops)
        self.used = used_refs(function.ops)

    def cost(self, metric: str, op: Op) -> Cost:
        return self.costs.of(metric, self.home, op)
