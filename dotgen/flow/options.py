"""The options of `draw` and `text`, and the order in which their views apply."""

from __future__ import annotations

import os
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Union

from . import collector, files
from .check import expect, quoted
from .model import GraphError, Op, Program
from .sources import load
from .views import changes, constants, fold, heat, hide, select
from .views.common import common_prefix

Labels = Literal["card", "record", "table"]
Detail = Literal["simple", "normal", "full"]
ColorBy = Literal["family", "kind"]
Constants = Literal["inline", "show", "hide"]
Fold = Union[Literal["auto", "none"], int]
Names = Union[str, Sequence[str]]
Heat = Union[Mapping[str, float], str, "os.PathLike[str]"]
Describe = Callable[[Op], Union[str, None]]
Style = Callable[[Op], Union[Mapping[str, Any], None]]

CHOICES = {
    "labels": ("card", "record", "table"),
    "detail": ("simple", "normal", "full"),
    "color_by": ("family", "kind"),
    "constants": ("inline", "show", "hide"),
}


@dataclass
class Options:
    labels: Labels = "card"
    detail: Detail = "normal"
    show_ids: bool = False
    color_by: ColorBy = "family"
    constants: Constants | None = None
    hide: Names = ()
    focus: Names = ()
    depth: int = 0
    down: int | None = None
    scope: str | None = None
    function: str | None = None
    fold: Fold | None = None
    profile: bool = False
    heat: Heat | None = None
    dest_nodes: str | Sequence[int | str] = ()
    end_vars_from: object = None
    prune_dangling_vars: bool = False
    opr_attr: Names = ()
    describe: Describe | None = None
    style: Style | None = None

    def __post_init__(self) -> None:
        for name, choices in CHOICES.items():
            value = getattr(self, name)
            if value not in choices and (name, value) != ("constants", None):
                raise GraphError(f"{name} must be one of {', '.join(choices)}, not {quoted(value)}")
        for name, words in (("depth", [None]), ("down", [None]), ("fold", [None, "auto", "none"])):
            value = getattr(self, name)
            if value not in words and (type(value) is not int or value < 0):
                wanted = " or ".join([*filter(None, words), "a number from 0 up"])
                raise GraphError(f"{name} must be {wanted}, not {quoted(value)}")
        if isinstance(self.dest_nodes, str):
            self.dest_nodes = [part.strip() for part in self.dest_nodes.split(",")]
        self.focus = [*_names(self.focus), *_names(self.dest_nodes)]
        self.hide, self.opr_attr = _names(self.hide), _names(self.opr_attr)

    @property
    def selects(self) -> bool:
        return bool(self.focus or self.scope or self.function or self.hide)

    @property
    def timed(self) -> bool:
        return self.profile or self.heat is not None


def _names(given: str | Sequence[object] | None) -> list[str]:
    return [str(name) for name in ([given] if isinstance(given, (str, int)) else given or ())]


@collector.paused()
def view(program: Program, options: Options, output: str, is_diff: bool = False) -> Program:
    """Prepare a checked program for a "picture" or "text", or for "json", which has no defaults."""
    defaults = output != "json"
    if options.heat is not None:
        program = heat.with_heat(program, _read_heat(options.heat))
    elif options.profile:
        heat.require_times(program)
    if options.prune_dangling_vars:
        program = hide.prune_dangling(program)
    program, focused = _select(program, options)
    if options.hide:
        program = hide.hide_types(program, options.hide)
    if defaults and options.detail != "full" and not is_diff and not focused:
        program = hide.hide_asserts(program)

    if options.constants == "hide":
        program = constants.hide_constants(program, focused)
    elif options.constants == "inline" or (options.constants is None and defaults):
        keep = focused | changes.own_constants(program, output) if is_diff else focused
        if options.heat is not None:
            keep = keep | {
                op.id for function in program.functions for op in function.ops if op.time
            }
        program = constants.inline_constants(program, keep)

    if is_diff:
        return changes.hunks(program, options.fold != "none", bounded=output == "picture")
    if any(op.frames for function in program.functions for op in function.ops):
        if options.fold is not None:
            warnings.warn("this program was stored folded, so --fold does nothing", stacklevel=2)
        return program  # folding again would lose its repeats
    if options.fold == "auto" or (options.fold is None and defaults and not options.focus):
        return fold.overview(program)
    if isinstance(options.fold, int):
        return fold.fold_scopes(program, options.fold + _shared_depth(program, options))
    return fold.fold_scopes(program, None) if output == "picture" else program


def _select(program: Program, options: Options) -> tuple[Program, set[str]]:
    if options.function is not None:
        program = select.select_function(program, str(options.function))
    if options.scope is not None:
        program = select.select_scope(program, str(options.scope))
    seeds = select.find(program, options.focus) if options.focus else None
    if not seeds and (options.depth or options.down):
        warnings.warn("--depth and --down do nothing without --focus or -d", stacklevel=2)
    excluded: set[str] = set()
    if options.end_vars_from is not None:
        excluded = {op.id for op in load(options.end_vars_from).functions[0].ops}
    if seeds or excluded:
        down = 0 if options.down is None else options.down or None
        program = select.select_around(program, seeds, options.depth or None, down, excluded)
    return program, {op_id for ids in (seeds or {}).values() for op_id in ids}


def _shared_depth(program: Program, options: Options) -> int:
    """Inside a chosen scope, a fold's depth counts from that scope."""
    scopes = [tuple(op.scope) for op in program.functions[0].ops if op.scope]
    return len(common_prefix(min(scopes), max(scopes))) if scopes and options.scope else 0


def _read_heat(given: Heat) -> Mapping[str, object]:
    if isinstance(given, Mapping):
        return given
    path = os.fsdecode(given)
    with files.naming(path):
        table = expect(files.parse_path(path), dict, "a heat file")
        return {name: heat.cost(name, value) for name, value in table.items()}
