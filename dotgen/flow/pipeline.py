"""The order of the steps between a checked program and what an output shows."""

from __future__ import annotations

import math
from dataclasses import replace
from functools import partial

from ..dot.errors import warn
from .compare import places
from .compare.diff import Diff, compare
from .compare.merge import merged
from .costs.pools import scoped_by_pools
from .costs.table import Costs, measure
from .fold.overview import fold_scopes
from .ir.graph import all_ops, constant_ids
from .ir.scopes import common_scope
from .model import Program
from .options import Medium, Options, checked_sizes
from .readers.table import load
from .scene import fit
from .scene.view import Origin, View
from .views import constants, hide, select


def view(subject: Program | Diff, options: Options, medium: Medium) -> View:
    subject = _sized(subject, options)
    if isinstance(subject, Diff):
        return _view_of_diff(subject, options, medium)
    costs = measure(subject, options)
    program, focused = _selected(subject, options)
    if medium is Medium.SUMMARY:
        return View(program, costs, options)
    origin = Origin(program, partial(_view_of_part, costs, options, None))
    if medium is Medium.PICTURE and (boxes := _by_timed_module(program, costs, options)):
        return View(boxes, costs, options, origin=origin)
    return View(_shown(program, costs, options, medium, focused), costs, options, origin=origin)


def _shown(
    program: Program, costs: Costs, options: Options, medium: Medium, focused: set[str]
) -> Program:
    if medium is not Medium.DATA and options.detail != "full" and not focused:
        program = hide.hide_asserts(program)
    program = _without_constants(program, options, medium, focused, _heated(costs))
    return _folded(View(program, costs, options), medium, focused)


def _view_of_part(
    costs: Costs, options: Options, diff: Diff | None, part: Program, is_flat: bool
) -> View:
    """A flat one has all its ops in focus, so that each gets a box."""
    options = replace(options, fold="none" if is_flat else "auto")
    ops = part.functions[0].ops
    focused = {op.id for op in ops} - constant_ids(ops) if is_flat else set()
    return View(_shown(part, costs, options, Medium.PICTURE, focused), costs, options, diff)


def _by_timed_module(program: Program, costs: Costs, options: Options) -> Program | None:
    """If that is what the heat tells apart, nothing else was asked for, and they are few enough."""
    is_free = options.fold is None and options.constants is None and not options.focus
    if not (costs.pools and is_free) or costs.is_of_view:
        return None
    program = constants.inline_constants(hide.hide_asserts(program), _heated(costs))
    boxes = fold_scopes(scoped_by_pools(program, costs), 1)
    return boxes if fit.fits(View(boxes, costs, options), boxes) else None


def _sized(subject: Program | Diff, options: Options) -> Program | Diff:
    if not options.sizes:
        return subject
    from .readers.sizes import with_sizes  # few runs need it

    sizes = checked_sizes(options.sizes)
    if isinstance(subject, Program):
        return with_sizes([subject], sizes)[0]
    if not subject._programs:
        return subject
    before, after = with_sizes(subject._programs, sizes)
    return compare(before, after, subject._gaps.weights_were_asked_for)


def _view_of_diff(diff: Diff, options: Options, medium: Medium) -> View:
    if medium is Medium.DATA:
        if options.selects:
            warn("a diff's JSON always lists every change")
        return View(Program(), Costs(), options, diff)
    program = merged(diff)
    costs = measure(program, options)
    program, focused = _selected(program, options)
    apart = _heated(costs) | places.changes_to_keep_apart(program, medium is Medium.PICTURE)
    shown = _without_constants(program, options, medium, focused, apart)
    kinds = places.Kinds(shown, fold=options.fold != "none")

    def of_places(fold: bool) -> View:
        return View(places.Kinds(shown, fold).within(math.inf), costs, options, diff)

    origin = Origin(program, partial(_view_of_part, costs, options, diff), of_places)
    view = View(shown, costs, options, diff, origin)
    if medium is Medium.SUMMARY:
        view.sides = [measure(side, Options()) for side in diff._programs]
    is_bounded = medium is Medium.PICTURE and options.fold != "none"
    return replace(view, program=fit.places_of(view, kinds) if is_bounded else kinds.all())


def _selected(program: Program, options: Options) -> tuple[Program, set[str]]:
    """What the options keep of the program, and the ids of the ops in focus."""
    if options.prune_dangling_vars:
        program = hide.prune_dangling(program)
    if options.function is not None:
        program = select.select_function(program, str(options.function))
    if options.scope is not None:
        program = select.select_scope(program, str(options.scope))
    seeds = select.find(program, options.focus) if options.focus else None
    if not seeds and (options.depth or options.down):
        warn("--depth and --down do nothing without --focus or -d")
    excluded: set[str] = set()
    if options.end_vars_from is not None:
        excluded = {op.id for op in load(options.end_vars_from).functions[0].ops}
    if seeds or excluded:
        down = 0 if options.down is None else options.down or None
        program = select.select_around(program, seeds, options.depth or None, down, excluded)
    if options.hide:
        program = hide.hide_types(program, options.hide)
    return program, {op_id for ids in (seeds or {}).values() for op_id in ids}


def _heated(costs: Costs) -> set[str]:
    """The ops that the user gave a number, who would miss it if they were inlined."""
    by_function = costs.amounts.get("heat", {})
    return {op_id for amounts in by_function.values() for op_id in amounts if amounts[op_id]}


def _without_constants(
    program: Program, options: Options, medium: Medium, focused: set[str], apart: set[str]
) -> Program:
    """Ops in focus always stay. Those to keep `apart` may be hidden, but are not inlined."""
    wanted = options.constants or ("show" if medium is Medium.DATA else "inline")
    if wanted == "hide":
        return constants.hide_constants(program, focused)
    if wanted == "inline":
        return constants.inline_constants(program, focused | apart)
    return program


def _folded(view: View, medium: Medium, focused: set[str]) -> Program:
    program, options = view.program, view.options
    if any(op.frames for op in all_ops(program)):
        if options.fold is not None:
            warn("this program was stored folded, so --fold does nothing")
        return program  # folding again would lose its repeats
    fold = options.fold
    if fold is None:
        fold = "none" if medium is Medium.DATA or options.focus else "auto"
    if fold == "auto":
        return fit.overview_of(view, medium, focused)
    if isinstance(fold, int):
        return fold_scopes(program, fold + _chosen_depth(program, options))
    # Even when nothing is folded, a picture has frames round its modules.
    return fold_scopes(program, None) if medium is Medium.PICTURE else program


def _chosen_depth(program: Program, options: Options) -> int:
    """Inside a chosen scope, a fold's depth counts from that scope."""
    if not options.scope:
        return 0
    return len(common_scope(op.scope for op in program.functions[0].ops if op.scope))
