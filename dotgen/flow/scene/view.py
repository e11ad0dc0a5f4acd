"""What every output is given, and what its words need to know about the function round an op."""

from __future__ import annotations

from dataclasses import dataclass

from ..compare.diff import Diff
from ..costs.table import Cost, Costs
from ..ir.findings import home
from ..ir.graph import by_ids, used_refs
from ..model import Function, Op, Program
from ..options import Options


@dataclass
class View:
    """A program after its views. Of a diff, each function is one place that changed."""

    program: Program
    costs: Costs
    options: Options
    diff: Diff | None = None


class Context:
    """One function of a view."""

    def __init__(self, view: View, function: Function) -> None:
        self.options, self.costs = view.options, view.costs
        self.function, self.home = function, home(function)
        self.by_id = by_ids(function.ops)
        self.used = used_refs(function.ops)

    def cost(self, metric: str, op: Op) -> Cost:
        return self.costs.of(metric, self.home, op)
