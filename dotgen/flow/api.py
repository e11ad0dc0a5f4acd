"""`draw` and `text`: a source and options in, a result out."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any, NamedTuple, cast

from ..common.words import quoted
from ..dot import Graph
from ..picture.scene import Rendering
from . import keywords, pipeline
from .model import GraphError, Program
from .options import DECLARATIONS, Medium, Options
from .outputs.table import FORMATS, PICTURE, Format
from .readers.table import load
from .scene.view import View

if TYPE_CHECKING:
    from .compare.diff import Diff


@keywords.for_pictures(Options)
def draw(source: object, **options: Any) -> Graph:
    """Draw anything that `load` reads, or a `Diff`. A large model becomes an overview.

    The options are the command line's flags. `heat` may also be a mapping. `describe(op)` may
    return the text of an op's box, and `style(op)` its Graphviz attributes; None changes nothing.
    """
    checked = Options(**options)
    return cast(Graph, produce(subject_of(source), PICTURE, checked).content)


@keywords.for_text(Options)
def text(source: object, format: str = "tree", **options: Any) -> str:
    """Describe anything that `load` reads, or a `Diff`, with the options of `draw`.

    "tree" goes from the results down, and "list" has a line for each op. "json" is the stored
    format that `load` reads back; it gets only the views that are asked for. "summary" is
    one screen on where the parameters, FLOPs and time are, and "csv" has those for each op.
    "mermaid" is the picture as a flowchart, and "html" a page to explore, which needs Graphviz.
    """
    if not isinstance(format, str) or format not in FORMATS:
        raise GraphError(f"format must be one of {', '.join(FORMATS)}, not {quoted(format)}")
    for name in options:
        if DECLARATIONS[name].picture_only and FORMATS[format].medium is not Medium.PICTURE:
            raise TypeError(f"{name!r} is for pictures, and the format {format!r} is text")
    checked = Options(**options)
    title = os.path.basename(source) if isinstance(source, (str, os.PathLike)) else ""
    rendering = Rendering(title=os.fsdecode(title))
    return cast(str, produce(subject_of(source), FORMATS[format], checked, rendering).content)


class Product(NamedTuple):
    """An output, and the view that it shows."""

    content: Graph | str  # a picture is yet to be rendered
    view: View


def subject_of(source: object) -> Program | Diff:
    """Return a `Diff` as it is, and load anything else."""
    if isinstance(source, (str, os.PathLike, Program)):
        return load(source)
    from .compare.diff import Diff

    return source if isinstance(source, Diff) else load(source)


def produce(
    subject: Program | Diff, format: Format, options: Options, rendering: Rendering | None = None
) -> Product:
    """Make an output. Python, `dump` and the command line all come this way."""
    view = pipeline.view(subject, options, format.medium)
    view.rendering = rendering
    return Product(format.write(view), view)
