"""The label types and `Port`: plain values that say what is meant, and hold no DOT."""

from __future__ import annotations

import os

from .errors import GraphError
from .escape import MAX_RUN, brief, clean, text_of

TYPE_CHECKING = False  # importing `typing` would take longer than importing the whole writer
if TYPE_CHECKING:
    from collections.abc import Hashable, Iterable
    from typing import Any, Literal

    Align = Literal["left", "center", "right"]
    Compass = Literal["n", "ne", "e", "se", "s", "sw", "w", "nw", "c", "_"]

COMPASS = ("n", "ne", "e", "se", "s", "sw", "w", "nw", "c", "_")
LINE_ENDS = {None: "\\n", "center": "\\n", "left": "\\l", "right": "\\r"}
MAX_NESTING = 100  # bounds the recursion over one label, and catches a list that holds itself
_IMAGE_SCALES = (None, False, True, "width", "height", "both")


class Described:
    """The base of the types here. It gives each a repr that shows what it holds."""

    __slots__: tuple[str, ...] = ()

    def __repr__(self) -> str:
        shown = [repr(getattr(self, name)) for name in self.__slots__[:1]]
        for name in self.__slots__[1:]:
            value = getattr(self, name)
            if value is not None and value is not False and value != {}:
                shown.append(f"{name}={value!r}")
        return f"{type(self).__name__}({', '.join(shown)})"


class Port(Described):
    """An edge end: a named field or cell of the node `key`, a compass point of it, or both."""

    __slots__ = ("key", "name", "compass")

    def __init__(
        self, key: Hashable, name: Hashable = None, /, *, compass: Compass | None = None
    ) -> None:
        self.key = key
        self.name = name
        self.compass = None if compass is None else one_of(COMPASS, "compass", compass)


class Text(Described):
    """Text with a style. `align` is "left", "center" or "right", and `size` is in points."""

    __slots__ = (
        *("text", "align", "bold", "italic", "color", "size"),
        *("underline", "strike", "sub", "sup", "font"),
    )

    def __init__(
        self,
        text: object,
        /,
        *,
        align: Align | None = None,
        bold: bool = False,
        italic: bool = False,
        color: str | None = None,
        size: float | None = None,
        underline: bool = False,
        strike: bool = False,
        sub: bool = False,
        sup: bool = False,
        font: str | None = None,
    ) -> None:
        self.text = text if type(text) is str else plain_text(text, "a Text")
        self.align = None if align is None else one_of(("left", "center", "right"), "align", align)
        self.bold = bold
        self.italic = italic
        self.color = color
        self.size = size
        self.underline = underline
        self.strike = strike
        self.sub = sub
        self.sup = sup
        self.font = font


class Field(Described):
    """A field of a `Record`, with a name by which a `Port` can reach it."""

    __slots__ = ("text", "port")

    def __init__(self, text: object, /, *, port: Hashable = None) -> None:
        if type(text) is not str and not isinstance(text, Text):
            text = plain_text(text, "a Field")
        self.text: Any = text
        self.port = port


class ListStart:
    """Marks, among a record's fields, where a nested list starts."""


class ListEnd:
    """Marks where it ends. Classes serve as marks because a pickle keeps their identity."""


class Record(Described):
    """A node label of boxes in a row. A list among the fields runs the other way."""

    # One list with marks is quicker to make and to spell than nested ones. It gives way to those
    # once they are asked for, as they may then be changed.
    __slots__ = ("_flat", "_fields")

    def __init__(self, *fields: object) -> None:
        self._flat: list[Any] | None = flattened(fields, [], 0)

    @property
    def fields(self) -> list[Any]:
        """Each is a str, a `Field` or such a list."""
        if self._flat is not None:
            self._fields, self._flat = nested(self._flat), None
        return self._fields

    @fields.setter
    def fields(self, fields: list[Any]) -> None:
        self._fields, self._flat = fields, None

    def __repr__(self) -> str:
        return f"Record({', '.join(map(repr, self.fields))})"


class Cell(Described):
    """A cell of a `Table`, with `port` and Graphviz's attributes for `<TD>`.

    The content is text, a `Text`, `Html`, a list of runs of those, a `Table` or an `Image`.
    """

    __slots__ = ("content", "attrs")

    def __init__(self, content: object, /, **attrs: object) -> None:
        self.content = content
        self.attrs = attrs


class Rule(Described):
    """A line across a `Table`: horizontal in place of a row, vertical between two cells."""

    __slots__ = ()


class Table(Described):
    """A label of rows of cells, with Graphviz's attributes for `<TABLE>`.

    A row is a list or a `Rule`. An entry of a row is a `Cell`, or just the content of one.
    """

    __slots__ = ("rows", "attrs")

    def __init__(self, rows: Iterable[object], /, **attrs: object) -> None:
        self.rows: list[list[Any]] = []
        for row in rows if type(rows) is list else _entries(rows, "rows"):
            self.rows.append(row.copy() if type(row) is list else _entries(row, "row"))
        self.attrs = attrs


class Image(Described):
    """A picture file as a cell's content. `scale` is True, "width", "height" or "both"."""

    __slots__ = ("path", "scale")

    def __init__(
        self,
        path: str | os.PathLike[str],
        /,
        *,
        scale: bool | Literal["width", "height", "both"] | None = None,
    ) -> None:
        if not isinstance(path, (str, os.PathLike)):
            raise GraphError(f"Image takes the path of a file, not {brief(path)}")
        if scale not in _IMAGE_SCALES:
            raise GraphError(f"scale must be True, width, height or both, not {brief(scale)}")
        self.path = os.fsdecode(path)
        self.scale = scale


class Html(Described):
    """An HTML-like label, or a run in a cell, written verbatim. Leave out the outer `<` `>`."""

    __slots__ = ("markup",)

    def __init__(self, markup: str, /) -> None:
        self.markup = _verbatim(markup, "Html")
        start = self.markup.lstrip().partition(">")[0]
        if start.startswith("<") and "<" in start[1:] and not start.startswith("<!"):
            raise GraphError(f"Html {brief(markup)} has a '<' in a tag; leave out the outer < >")
        opened = closed = 0
        for piece in self.markup.split("<"):
            closed += piece.count(">")
            if closed > opened:
                raise GraphError(f"Html {brief(markup)} has a '>' too many; write &gt;")
            opened += 1
        if closed != opened - 1:
            raise GraphError(f"Html {brief(markup)} has an unclosed '<'; write &lt;")
        runs = self.markup.replace("<", "\n").replace(">", "\n").encode("utf-8").split(b"\n")
        if max(map(len, runs)) > MAX_RUN:
            raise GraphError(f"Html {brief(markup)} has a tag or text over {MAX_RUN:,} bytes")


class Raw(Described):
    r"""A value written verbatim between quotes, so that `\N`, `\l` and record syntax are live."""

    __slots__ = ("text",)

    def __init__(self, text: str, /) -> None:
        self.text = _verbatim(text, "Raw")
        unescaped = self.text.replace("\\\\", "").replace('\\"', "")
        if '"' in unescaped or unescaped.endswith("\\"):
            raise GraphError(f"Raw {brief(text)} has a bare quote or ends in a lone backslash")


def one_of(choices: tuple[str, ...], name: str, value: object) -> str:
    """Check an argument that has fixed choices."""
    if value not in choices:
        raise GraphError(f"{name} must be one of {', '.join(choices)}, not {brief(value)}")
    return text_of(value)


def holds_label(value: object) -> bool:
    """Whether this is a list or tuple with a label type in it, and so is not data to print."""
    return isinstance(value, (list, tuple)) and any(isinstance(item, Described) for item in value)


def plain_text(value: object, holder: str) -> str:
    """The text of a value that must not be a label type, whose repr would be drawn."""
    if isinstance(value, Described) or holds_label(value):
        advice = "; a Table's cell can hold runs and markup" if holder == "a Field" else ""
        raise GraphError(f"{holder} holds text, not {brief(value)}{advice}")
    return text_of(value)


def flattened(fields: Iterable[object], flat: list[Any], depth: int) -> list[Any]:
    """Add a record's fields to `flat`, each as a str or a Field, with marks round the lists."""
    if depth > MAX_NESTING:
        raise GraphError(f"a Record is nested more than {MAX_NESTING} deep")
    for field in fields:
        if type(field) is Field or type(field) is str:  # a failing isinstance is slow
            flat.append(field)
        elif isinstance(field, list):
            flat.append(ListStart)
            flattened(field, flat, depth + 1).append(ListEnd)
        else:
            flat.append(field if isinstance(field, Field) else Field(field))
    return flat


def nested(flat: Iterable[object]) -> list[Any]:
    """Undo `flattened`."""
    lists: list[list[Any]] = [[]]
    for entry in flat:
        if entry is ListStart:
            lists.append([])
        else:
            item = lists.pop() if entry is ListEnd else entry
            lists[-1].append(item)
    return lists[0]


def _entries(value: object, what: str) -> list[Any]:
    if isinstance(value, Rule):
        return [value]
    if isinstance(value, (str, bytes)) or not hasattr(value, "__iter__"):
        raise GraphError(f"a Table's {what} must be a list, not {brief(value)}")
    return list(value)


def _verbatim(text: object, holder: str) -> str:
    if not isinstance(text, str):
        raise GraphError(f"{holder} takes a str, not {brief(text)}")
    probe = text.replace("\r", "")
    if clean(probe) != probe:
        raise GraphError(f"{holder} {brief(text)} has a character that Graphviz cannot read")
    return text_of(text)
