"""The table of output formats."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from ...common.lazy import lazy
from ..options import Medium

if TYPE_CHECKING:
    from ...dot import Graph
    from ..scene.view import View


class Format(NamedTuple):
    """One kind of output."""

    write: Callable[[View], Graph | str]
    medium: Medium
    suffix: str  # of its files


# These are text, and only the page needs Graphviz. A suffix asks for the first that has it.
FORMATS = {
    "tree": Format(lazy(__name__, "terminal.as_tree"), Medium.TEXT, "txt"),
    "list": Format(lazy(__name__, "terminal.as_list"), Medium.TEXT, "txt"),
    "json": Format(lazy(__name__, "stored.as_json"), Medium.STORED, "json"),
    "summary": Format(lazy(__name__, "summary.as_summary"), Medium.SUMMARY, "txt"),
    "csv": Format(lazy(__name__, "spreadsheet.as_csv"), Medium.DATA, "csv"),
    "mermaid": Format(lazy(__name__, "pictures.as_mermaid"), Medium.PICTURE, "mmd"),
    "html": Format(lazy(__name__, "page.document.as_html"), Medium.PICTURE, "html"),
}
_FENCED = Format(
    lazy(__name__, "pictures.as_markdown"), Medium.PICTURE, "md"
)  # has only a suffix, and no name
PICTURE = Format(lazy(__name__, "pictures.as_graph"), Medium.PICTURE, "dot")


def format_named(name: str) -> Format:
    """Return the format with this name or suffix. Any other name is for Graphviz to judge."""
    by_suffix = (format for format in (*FORMATS.values(), _FENCED) if format.suffix == name)
    return FORMATS.get(name) or next(by_suffix, PICTURE)
