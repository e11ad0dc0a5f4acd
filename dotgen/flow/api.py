"""`draw`, `text` and `diff`: a source and options in, a result out."""

from __future__ import annotations

import json
import warnings
from collections.abc import Sequence
from typing import Literal

from ..dot import Graph
from . import collector
from .check import quoted
from .model import GraphError, Program
from .options import (
    ColorBy,
    Constants,
    Describe,
    Detail,
    Fold,
    Heat,
    Labels,
    Names,
    Options,
    Style,
    view,
)
from .picture import to_graph
from .program_json import to_json
from .sources import load
from .terminal import to_text
from .views import changes
from .views.diff import Diff, compare

TEXT_FORMATS = ("tree", "list", "json")


def draw(
    source: object,
    *,
    labels: Labels = "card",
    detail: Detail = "normal",
    show_ids: bool = False,
    color_by: ColorBy = "family",
    constants: Constants | None = None,
    hide: Names = (),
    focus: Names = (),
    depth: int = 0,
    down: int | None = None,
    scope: str | None = None,
    function: str | None = None,
    fold: Fold | None = None,
    profile: bool = False,
    heat: Heat | None = None,
    dest_nodes: str | Sequence[int | str] = (),
    end_vars_from: object = None,
    prune_dangling_vars: bool = False,
    opr_attr: Names = (),
    describe: Describe | None = None,
    style: Style | None = None,
) -> Graph:
    """Draw anything that `load` reads, or a `Diff`. A large model becomes an overview.

    The options are the command line's flags. `heat` may also be a mapping. `describe(op)` may
    return the text of an op's box, and `style(op)` its Graphviz attributes; None changes nothing.
    """
    options = Options(**{name: value for name, value in locals().items() if name != "source"})
    return present(_read(source), options)[0]


def text(
    source: object,
    format: Literal["tree", "list", "json"] = "tree",
    *,
    detail: Detail = "normal",
    show_ids: bool = False,
    constants: Constants | None = None,
    hide: Names = (),
    focus: Names = (),
    depth: int = 0,
    down: int | None = None,
    scope: str | None = None,
    function: str | None = None,
    fold: Fold | None = None,
    profile: bool = False,
    heat: Heat | None = None,
    dest_nodes: str | Sequence[int | str] = (),
    end_vars_from: object = None,
    prune_dangling_vars: bool = False,
    opr_attr: Names = (),
    describe: Describe | None = None,
) -> str:
    """Describe anything that `load` reads, or a `Diff`, with the options of `draw`.

    "tree" goes from the results down, and "list" has a line for each op. "json" is the stored
    format that `load` reads back; it gets only the views that are asked for.
    """
    given = {name: value for name, value in locals().items() if name not in ("source", "format")}
    if format not in TEXT_FORMATS:
        raise GraphError(f"format must be one of {', '.join(TEXT_FORMATS)}, not {quoted(format)}")
    return present_text(_read(source), format, Options(**given))[0]


@collector.paused()
def diff(before: object, after: object) -> Diff:
    """Compare two sources by structure. Renaming and reordering are no change."""
    return compare(load(before), load(after))


def _read(source: object) -> Program | Diff:
    return source if isinstance(source, Diff) else load(source)


def present(subject: Program | Diff, options: Options) -> tuple[Graph, Program]:
    """The picture of a checked program, and what is in it."""
    shown, summary = _view(subject, options, "picture")
    return to_graph(shown, options, summary), shown


def present_text(subject: Program | Diff, format: str, options: Options) -> tuple[str, Program]:
    """The text of a checked program, and what is in it."""
    if format != "json":
        shown, summary = _view(subject, options, "text")
        return to_text(shown, format, options, summary), shown
    if isinstance(subject, Diff):
        if options.selects:
            warnings.warn("a diff's JSON always lists every change", stacklevel=3)
        lists = {"added": subject.added, "removed": subject.removed, "changed": subject.changed}
        return json.dumps(lists) + "\n", Program()
    shown = view(subject, options, "json")
    return to_json(shown), shown


def _view(subject: Program | Diff, options: Options, output: str) -> tuple[Program, str | None]:
    if not isinstance(subject, Diff):
        return view(subject, options, output), None
    shown = view(changes.merged(subject), options, output, is_diff=True)
    return shown, changes.summary(subject, shown)
