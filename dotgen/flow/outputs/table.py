"""The table of output formats."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from ...dot import Graph
from ..options import Medium
from ..scene.view import View
from . import graphviz, stored, terminal


def _as_summary(view: View) -> str:
    if view.diff is not None:
        from . import rewrites

        return rewrites.as_summary(view)
    from .summary import as_summary  # on use, as every picture would wait for it

    return as_summary(view)


def _as_csv(view: View) -> str:
    from .spreadsheet import as_csv

    return as_csv(view)


def _as_mermaid(view: View) -> str:
    from .mermaid import as_mermaid

    return as_mermaid(view)


def _as_markdown(view: View) -> str:
    return f"```mermaid\n{_as_mermaid(view)}```\n"


def _as_html(view: View) -> str:
    from .page.document import as_html

    return as_html(view)


class Format(NamedTuple):
    write: Callable[[View], Graph | str]
    medium: Medium
    suffix: str  # of its files


# These are text, and only the page needs Graphviz. A suffix asks for the first that has it.
FORMATS = {
    "tree": Format(terminal.as_tree, Medium.TEXT, "txt"),
    "list": Format(terminal.as_list, Medium.TEXT, "txt"),
    "json": Format(stored.as_json, Medium.DATA, "json"),
    "summary": Format(_as_summary, Medium.SUMMARY, "txt"),
    "csv": Format(_as_csv, Medium.DATA, "csv"),
    "mermaid": Format(_as_mermaid, Medium.PICTURE, "mmd"),
    "html": Format(_as_html, Medium.PICTURE, "html"),
}
_FENCED = Format(_as_markdown, Medium.PICTURE, "md")  # has only a suffix, and no name
PICTURE = Format(graphviz.picture, Medium.PICTURE, "dot")


def format_named(name: str) -> Format:
    """By its name or its suffix. Any other name is for Graphviz to judge."""
    by_suffix = (format for format in (*FORMATS.values(), _FENCED) if format.suffix == name)
    return FORMATS.get(name) or next(by_suffix, PICTURE)
