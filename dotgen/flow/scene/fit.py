"""Choose how much to show, so that a default picture fits about two screens."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from ...picture.extent import fullness
from ..fold.overview import MOST_BOXES, MOST_UNFOLDED, Overview, fold_scopes
from ..model import Program
from ..options import Medium, Options
from ..views.derived import inline_derived
from ..views.idle import hide_idle
from .build import scene_of
from .view import View

if TYPE_CHECKING:
    from ..compare.places import Kinds

_FIRST_BUDGET, _LAST_BUDGET = 48, 5  # boxes
_MOST_DIFF_BOXES = 80
_FULL_ENOUGH, _AIM = 0.85, 0.95


def places_of(view: View, kinds: Kinds) -> Program:
    """Return as many kinds of change as fit, and at least one."""
    program = kinds.within(_MOST_DIFF_BOXES)
    while len(program.functions) > 1 and _fullness(view, program) > 1:
        program = kinds.within(_size(program) - 1)
    return program


def overview_of(view: View, medium: Medium, focused: set[str]) -> Program:
    """Return all of a program that fits two screens, and else an overview that does."""
    program = view.program
    if medium is Medium.TEXT and _size(program) <= MOST_UNFOLDED:
        return fold_scopes(program, None)  # a terminal scrolls
    if _size(program) <= MOST_BOXES and fits(view, whole := fold_scopes(program, None)):
        return whole
    size, program = _size(program), hide_idle(program, focused)
    if view.options.constants != "show":
        program = inline_derived(program, focused)
    is_small = _size(program) <= min(size - 1, MOST_BOXES)
    if is_small and fits(view, whole := fold_scopes(program, None)):
        return whole
    return _fullest(view, Overview(program, view.costs.shares, view.costs.painted is not None))


def _fullest(view: View, overview: Overview) -> Program:
    """Search for the largest budget whose picture fits, by how full each try turns out."""
    enough, too_many = _LAST_BUDGET - 1, _FIRST_BUDGET + 1
    budget, best = _FIRST_BUDGET, None
    while True:
        folded = overview.within(budget)
        full = max(_fullness(view, folded), _size(folded) / MOST_BOXES)
        if full <= 1:
            enough, best = budget, folded
            budget = (enough + too_many) // 2
        else:
            too_many = min(budget, max(_size(folded), enough + 1))
            budget = max(int(too_many * _AIM / full), (enough + too_many) // 2)
        if _FULL_ENOUGH <= full <= 1 or not enough < budget < too_many:
            return best or overview.within(_LAST_BUDGET)


def _size(program: Program) -> int:
    return sum(len(function.ops) for function in program.functions)


def fits(view: View, program: Program) -> bool:
    return _size(program) <= MOST_BOXES and _fullness(view, program) <= 1


def _fullness(view: View, program: Program) -> float:
    """Measure the picture in the default look, so that every style and format folds alike."""
    return fullness(scene_of(replace(view, program=program, options=Options())))
