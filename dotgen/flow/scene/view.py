"""What every output is given, and what its words need to know about the function round an op."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from ...picture.scene import Rendering
from ..costs.measure import Cost, Costs
from ..ir.findings import findings, home
from ..ir.graph import by_ids, members, used_refs
from ..model import Function, Op, Program
from ..options import Options
from .modules import Module, Modules

if TYPE_CHECKING:
    from ..compare.diff import Diff


class Origin(NamedTuple):
    """What a picture was made from, for an output that goes on to open its boxes."""

    program: Program  # after the selection, with every op by itself. Of a diff, both sides in one
    part: Callable[[Program, bool], View]  # the picture of a cut of it; if True, op by op
    places: Callable[[bool], View] | None = None  # all of a diff's; if True, equal ones once


@dataclass
class View:
    """A program after its views. Of a diff, each function is one place that changed."""

    program: Program
    costs: Costs
    options: Options
    modules: Modules
    size: int | None = None  # the source's number of ops, which an old stored view has lost
    diff: Diff | None = None
    origin: Origin | None = None
    rendering: Rendering | None = None
    sides: Sequence[Costs] = ()  # for the summary of a diff: the costs before and after


class Context:
    """One function of a view, with what words for its ops need to know."""

    def __init__(self, view: View, function: Function) -> None:
        self.options, self.costs, self.modules = view.options, view.costs, view.modules
        self.function, self.home = function, home(function)
        self.by_id = by_ids(function.ops)
        self.used = used_refs(function.ops)

    def cost(self, metric: str, op: Op) -> Cost:
        return self.costs.of(metric, self.home, op)

    def module_of(self, box: Op) -> Module | None:
        """Return the module that a folded box is, in the first instance of its repeats."""
        is_named = box.kind == "module" and box.scope and findings(box).parts == 1
        module = self.modules.by_scope.get(tuple(box.scope)) if is_named else None
        is_held = module and self.modules.is_held(module, self.home, set(first_instance(box)))
        return module if is_held else None


def first_instance(box: Op) -> list[str]:
    """Return the ids of all that a box stands for in the first instance of its repeats."""
    repeats = math.prod(frame.count for frame in box.frames)
    held = (members(box), findings(box).absorbed)
    return [op_id for ids in held for op_id in ids[: len(ids) // repeats]]
