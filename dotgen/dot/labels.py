"""The label types and `Port`: plain values that say what is meant, and hold no DOT."""

from __future__ import annotations

from .errors import GraphError
from .escape import MAX_RUN, brief, clean, text_of

TYPE_CHECKING = False  # importing `typing` would take longer than importing the whole writer
if TYPE_CHECKING:
    from collections.abc import Hashable, Iterable

COMPASS = ("n", "ne", "e", "se", "s", "sw", "w", "nw", "c", "_")
LINE_ENDS = {None: "\\n", "center": "\\n", "left": "\\l", "right": "\\r"}
MAX_NESTING = 100  # bounds the recursion over one label, and catches a list that holds itself


class _Value:
    """Gives a label type a repr that shows what it holds."""

    __slots__: tuple[str, ...] = ()

    def __repr__(self) -> str:
        first, *rest = ((name, getattr(self, name)) for name in self.__slots__)
        named = (f", {n}={v!r}" for n, v in rest if v is not None and v is not False and v != {})
        return f"{type(self).__name__}({first[1]!r}{''.join(named)})"


class Port(_Value):
    """An edge end: a named field or cell of the node `key`, a compass point of it, or both."""

    __slots__ = ("key", "name", "compass")

    def __init__(
        self, key: Hashable, name: Hashable = None, /, *, compass: str | None = None
    ) -> None:
        if compass is not None and compass not in COMPASS:
            raise GraphError(f"compass must be one of {', '.join(COMPASS)}, not {brief(compass)}")
        self.key = key
        self.name = name
        self.compass = compass and text_of(compass)


class Text(_Value):
    """Text with a style. `align` is "left", "center" or "right", and `size` is in points."""

    __slots__ = ("text", "align", "bold", "italic", "color", "size")

    def __init__(
        self,
        text: object,
        /,
        *,
        align: str | None = None,
        bold: bool = False,
        italic: bool = False,
        color: str | None = None,
        size: float | None = None,
    ) -> None:
        if align not in LINE_ENDS:
            raise GraphError(f"align must be left, center or right, not {brief(align)}")
        self.text = text if type(text) is str else _plain(text, "Text")
        self.align = align and text_of(align)
        self.bold = bold
        self.italic = italic
        self.color = color
        self.size = size


class Field(_Value):
    """A field of a `Record`, with a name by which a `Port` can reach it."""

    __slots__ = ("text", "port")

    def __init__(self, text: object, /, *, port: Hashable = None) -> None:
        self.text = text if type(text) is str or isinstance(text, Text) else _plain(text, "Field")
        self.port = port


class Record(_Value):
    """A node label of boxes in a row. A list among the fields runs the other way."""

    __slots__ = ("fields",)

    def __init__(self, *fields: object) -> None:
        self.fields = _fields(fields, 0)


class Cell(_Value):
    """A cell of a `Table`, with `port` and Graphviz's attributes for `<TD>`.

    The content is text, a `Text`, a list of str and `Text` runs, a `Table` or `Html`.
    """

    __slots__ = ("content", "attrs")

    def __init__(self, content: object, /, **attrs: object) -> None:
        self.content = content
        self.attrs = attrs


class Table(_Value):
    """A label of rows of cells, with Graphviz's attributes for `<TABLE>`.

    An entry of a row is a `Cell`, or just the content of one.
    """

    __slots__ = ("rows", "attrs")

    def __init__(self, rows: Iterable[Iterable[object]], /, **attrs: object) -> None:
        self.rows = [_entries(row, "row") for row in _entries(rows, "rows")]
        self.attrs = attrs


class Html(_Value):
    """An HTML-like label, written verbatim. Leave out the outer angle brackets."""

    __slots__ = ("markup",)

    def __init__(self, markup: str, /) -> None:
        self.markup = _verbatim(markup, "Html")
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


class Raw(_Value):
    r"""A value written verbatim between quotes, so that `\N`, `\l` and record syntax are live."""

    __slots__ = ("text",)

    def __init__(self, text: str, /) -> None:
        self.text = _verbatim(text, "Raw")
        unescaped = self.text.replace("\\\\", "").replace('\\"', "")
        if '"' in unescaped or unescaped.endswith("\\"):
            raise GraphError(f"Raw {brief(text)} has a bare quote or ends in a lone backslash")


def _plain(value: object, holder: str) -> str:
    if isinstance(value, _Value):
        raise GraphError(f"a {holder} holds text, not a {type(value).__name__}")
    return text_of(value)


def _fields(fields: Iterable[object], depth: int) -> list[object]:
    """A copy in which each entry is a str, a Field or such a list."""
    if depth > MAX_NESTING:
        raise GraphError(f"a Record is nested more than {MAX_NESTING} deep")
    copy: list[object] = []
    for field in fields:
        if type(field) is str or isinstance(field, Field):
            copy.append(field)
        elif isinstance(field, list):
            copy.append(_fields(field, depth + 1))
        else:
            copy.append(Field(field))
    return copy


def _entries(value: object, what: str) -> list[object]:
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
