"""The options of `draw` and `text`. Their keywords, checks and flags all come from here."""

from __future__ import annotations

import enum
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, Literal, NamedTuple, TypeVar, Union, get_args

from ..common.words import either, quoted
from .costs.table import MAIN_COUNTS
from .model import GraphError, Op

T = TypeVar("T")
Labels = Literal["card", "record", "table"]
Detail = Literal["simple", "normal", "full"]
Constants = Literal["inline", "show", "hide"]
Folding = Literal["auto", "none"]
Names = Union[str, Sequence[str]]
Heat = Union[Mapping[str, Any], list[Any], str, "os.PathLike[str]"]
Groups = Union[Mapping[str, Any], str, "os.PathLike[str]"]
Sizes = Mapping[str, Union[int, Sequence[int]]]
HeatAs = Literal["sum", "max"]
_COLORINGS = ("family", "kind", "dtype", *MAIN_COUNTS)
_LARGEST_SIZE = 2**63 - 1

# Headings in --help.
BOXES, OPS, MEGENGINE = "what a box shows", "which ops", "as in MegEngine's draw_graph.py"


class Medium(enum.Enum):
    """What a view is for, which decides what happens unasked."""

    PICTURE = enum.auto()
    TEXT = enum.auto()
    DATA = enum.auto()  # gets only the views that are asked for
    STORED = enum.auto()  # the same, and keeps the source's own scopes
    SUMMARY = enum.auto()  # gets only the selection, and chooses its own rows

    @property
    def is_data(self) -> bool:
        return self in (Medium.DATA, Medium.STORED)


class Declaration(NamedTuple):
    """How an option is given and checked."""

    heading: str | None  # None if only Python has the option
    help: str = ""
    metavar: str | None = None
    words: tuple[str, ...] = ()  # the strings that it may be, if those are fixed
    counts: bool = False  # whether it may be a number from 0 up
    repeats: bool = False  # whether it is a list of names, for which the flag is repeated
    short_flag: str | None = None
    picture_only: bool = False


def _option(default: T, *about: Any, **details: Any) -> T:
    return field(default=default, metadata={"declared": Declaration(*about, **details)})


@dataclass
class Options:
    labels: Labels = _option(
        "card", BOXES, "default: card", words=get_args(Labels), picture_only=True
    )
    detail: Detail = _option("normal", BOXES, "default: normal", words=get_args(Detail))
    show_ids: bool = _option(False, BOXES, "add each op's id")
    color_by: str = _option("family", BOXES, "default: family", words=_COLORINGS, picture_only=True)
    constants: Constants | None = _option(None, OPS, "default: inline", words=get_args(Constants))
    hide: Names = _option((), OPS, "bridge ops of this type or glob", "TYPE", repeats=True)
    focus: Names = _option((), OPS, "ops, by id, name, glob or type", "NAME", repeats=True)
    depth: int | Literal["none"] = _option(
        0, OPS, "steps up from the focus (0 or absent: all)", "N|none", ("none",), True
    )
    down: int | None = _option(
        None, OPS, "steps down from it (0: all; absent: none)", "N", counts=True
    )
    scope: str | None = _option(None, OPS, "one module, such as model.layers.0", "PATH")
    function: str | None = _option(None, OPS, "one function", "NAME")
    fold: Folding | int | None = _option(
        None, OPS, "N is a scope depth (default: auto)", "auto|none|N", get_args(Folding), True
    )
    profile: bool = _option(False, BOXES, "show the times that the input records")
    heat: Heat | None = _option(
        None, BOXES, "show a profile, or JSON numbers by op or module", "FILE"
    )
    dest_nodes: str | Sequence[int | str] = _option(
        (), MEGENGINE, "only what these vars depend on, such as 5,7", "IDS", short_flag="-d"
    )
    end_vars_from: object = _option(
        None, MEGENGINE, "leave out the operators of another dump", "FILE"
    )
    prune_dangling_vars: bool = _option(False, MEGENGINE, "leave out unused outputs")
    opr_attr: Names = _option(
        (), MEGENGINE, "show this attribute on every op", "NAME", repeats=True
    )
    sizes: Sizes | None = _option(
        None, BOXES, "fix a symbolic size or an input's shape", "NAME=N[,N...]"
    )
    groups: Groups | None = _option(
        None, OPS, "frame these in place of modules: JSON, or Inductor's mappings", "FILE"
    )
    heat_as: HeatAs = _option(
        "sum", BOXES, "how your numbers fold; max is for errors", words=get_args(HeatAs)
    )
    describe: Callable[[Op], str | None] | None = _option(None, None)
    style: Callable[[Op], Mapping[str, Any] | None] | None = _option(None, None, picture_only=True)

    def __post_init__(self) -> None:
        for name, declared in DECLARATIONS.items():
            value = getattr(self, name)
            if declared.repeats:
                setattr(self, name, _names(value))
            elif declared.words or declared.counts:
                _check(name, value, declared)
        if isinstance(self.dest_nodes, str):
            self.dest_nodes = [part.strip() for part in self.dest_nodes.split(",")]
        self.focus = [*self.focus, *_names(self.dest_nodes)]

    @property
    def selects(self) -> bool:
        return bool(self.focus or self.scope or self.function or self.hide)


DECLARATIONS: dict[str, Declaration] = {f.name: f.metadata["declared"] for f in fields(Options)}


def _names(given: str | Sequence[object] | None) -> list[str]:
    return [str(name) for name in ([given] if isinstance(given, (str, int)) else given or ())]


def _check(name: str, value: object, declared: Declaration) -> None:
    is_unset = value is None and (declared.counts or getattr(Options, name) is None)
    is_count = declared.counts and type(value) is int and value >= 0
    if not (is_unset or is_count or value in declared.words):
        raise GraphError(f"{name} must be {allowed(declared)}, not {quoted(value)}")


def checked_sizes(sizes: object) -> dict[str, tuple[int, ...]]:
    """Return the shape that each name is given. A single number is a shape of one size."""
    if not isinstance(sizes, Mapping):
        raise GraphError(f"sizes must map names to numbers or shapes, not {quoted(sizes)}")
    result = {}
    for name, given in sizes.items():
        shape = tuple(given) if isinstance(given, (list, tuple)) else (given,)
        for size in shape:
            is_whole = hasattr(size, "__index__") and not isinstance(size, bool)  # also numpy's
            if not is_whole or not 0 <= size <= _LARGEST_SIZE:
                wanted = "whole numbers from 0 to 2**63-1"
                raise GraphError(f"--size: {quoted(name)} must be given {wanted}")
        result[str(name)] = tuple(map(int, shape))
    return result


def allowed(declared: Declaration) -> str:
    if declared.counts:
        return either([*declared.words, "a whole number from 0 up"])
    return "one of " + ", ".join(declared.words)
