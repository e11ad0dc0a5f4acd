"""The order of the steps between a checked program and what an output shows."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from ...dot.errors import warn
from ..costs.measure import Costs, measure
from ..costs.module_heat import scoped_by_heat
from ..costs.stored import SIZE_NOTE, is_view
from ..fold.overview import fold_scopes
from ..ir.graph import all_ops, constant_ids
from ..ir.scopes import common_scope
from ..ir.shared import shared_tensors
from ..model import Program
from ..options import Medium, Options, checked_sizes
from ..readers.table import load
from ..scene import fit
from ..scene.modules import Modules, op_count
from ..scene.view import Origin, View
from ..views import constants, hide, select
from ..views.modules import in_modules
from . import by_group


def view_of(subject: Program, options: Options, medium: Medium) -> View:
    (subject,) = sized([subject], options)
    subject = in_groups(subject, options)
    if options.groups is not None and options.fold is None and medium is Medium.SUMMARY:
        options = replace(options, fold="none")  # so that each group gets its row
    if medium is not Medium.STORED or options.scope:
        subject = in_modules(subject)
    costs = measure(subject, options.color_by, options.heat, options.heat_as, options.profile)
    if costs.gaps("flops"):
        _add_formula(costs, subject)
    program, focused = selected(subject, options)
    view = View(program, costs, options, Modules(program, costs), _size(subject))
    if medium is Medium.SUMMARY:
        return view
    origin = Origin(program, partial(view_of_part, view))
    boxes = _by_timed_module(view) if medium is Medium.PICTURE else None
    return replace(view, program=boxes or _shown(view, medium, focused), origin=origin)


def _size(source: Program) -> int | None:
    stored = source.notes.get(SIZE_NOTE)
    return op_count(source) if not is_view(source) else stored if type(stored) is int else None


def _shown(view: View, medium: Medium, focused: set[str]) -> Program:
    program, options = view.program, view.options
    if not medium.is_data and options.detail != "full" and not focused:
        program = hide.hide_asserts(program)
    apart = heated(view.costs)
    if options.constants is None:
        apart |= shared_tensors(program)
    program = without_constants(program, options, medium, focused, apart)
    return _folded(replace(view, program=program), medium, focused)


def view_of_part(whole: View, part: Program, is_flat: bool) -> View:
    """Return the picture of a part of the program. In a flat one, each op gets a box."""
    options = replace(whole.options, fold="none" if is_flat else "auto")
    view = replace(whole, program=part, options=options, size=op_count(part))
    ops = part.functions[0].ops
    focused = {op.id for op in ops} - constant_ids(ops) if is_flat else set()
    return replace(view, program=_shown(view, Medium.PICTURE, focused))


def _by_timed_module(view: View) -> Program | None:
    """Return a box for each module that has heat, unless a view was chosen or they do not fit."""
    costs, options = view.costs, view.options
    is_free = options.fold is None and options.constants is None and not options.focus
    if not (costs.timed_with and is_free) or costs.is_of_view:
        return None
    program = constants.inline_constants(hide.hide_asserts(view.program), heated(costs))
    boxes = fold_scopes(scoped_by_heat(program, costs), 1)
    return boxes if fit.fits(view, boxes) else None


def sized(programs: Sequence[Program], options: Options) -> Sequence[Program]:
    """Return the programs with the sizes that the options fix."""
    if not options.sizes:
        return programs
    from ..readers.sizes import with_sizes

    return with_sizes(programs, checked_sizes(options.sizes))


def _add_formula(costs: Costs, program: Program) -> None:
    """Give the FLOPs in terms of a size that has no name, as tf2onnx's batch has none."""
    from ..costs.flops import with_formula
    from ..readers.sizes import with_named_size

    if named := with_named_size(program):
        costs.measured["flops"] = with_formula(costs.measured["flops"], program, named)


def in_groups(program: Program, options: Options) -> Program:
    """Return the program with the groups that the options give, in place of its modules."""
    if options.groups is None:
        return program
    from ..views.groups import grouped

    return grouped(program, options.groups)


def selected(program: Program, options: Options) -> tuple[Program, set[str]]:
    """Return what the options keep of the program, and the ids of the ops in focus."""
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
        up = 0 if options.depth == "none" else options.depth or None
        program = select.select_around(program, seeds, up, down, excluded)
    if options.hide:
        program = hide.hide_types(program, options.hide)
    return program, {op_id for ids in (seeds or {}).values() for op_id in ids}


def heated(costs: Costs) -> set[str]:
    """Return the ids of the ops that the user gave a number, which inlining would hide."""
    by_function = costs.amounts.get(costs.heat or "", {})
    return {op_id for amounts in by_function.values() for op_id in amounts if amounts[op_id]}


def without_constants(
    program: Program, options: Options, medium: Medium, focused: set[str], apart: set[str]
) -> Program:
    """Inline or hide constants. Those in focus stay, and those to keep `apart` are not inlined."""
    wanted = options.constants or ("show" if medium.is_data else "inline")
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
        fold = "none" if medium.is_data or options.focus else "auto"
    if fold == "auto":
        usual = fit.overview_of(view, medium, focused)
        return usual if options.groups is None else by_group.with_groups_apart(view, usual)
    if isinstance(fold, int):
        return fold_scopes(program, fold + _chosen_depth(program, options))
    # Even when nothing is folded, a picture has frames round its modules.
    return fold_scopes(program, None) if medium is Medium.PICTURE else program


def _chosen_depth(program: Program, options: Options) -> int:
    """Return the depth of the chosen scope, from which that of `--fold N` counts."""
    if not options.scope:
        return 0
    return len(common_scope(op.scope for op in program.functions[0].ops if op.scope))
