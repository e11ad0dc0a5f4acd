"""Spell a record in record syntax, or as a table of the same look where that cannot draw it."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from functools import lru_cache

from .escape import field_text, unquoted
from .hover import markup_text
from .labels import LINE_ENDS, Cell, Field, Text, check_nesting
from .tables import HtmlSpeller, html_lines, is_styled
from .values import CACHE_SIZE


class SpelledField:
    """A field's bare `text`, the name of its `port`, and the field in record `syntax`.

    One that was given as a `Text` or a `Cell` also has its `cell`, for a table.
    """

    __slots__ = ("cell", "port", "syntax", "text")

    def __init__(self, text: str, port: str | None, align: str | None = None, cell: str = ""):
        self.text = text
        self.port = port
        self.cell = cell
        self.syntax = field_syntax(text, port, align)


Fields = tuple["SpelledField | Fields", ...]
_plain_field = lru_cache(CACHE_SIZE)(SpelledField)  # records often have fields in common


class RecordSpeller:
    """Spells one record. It `is_styled` once it has a field that only a table can draw."""

    def __init__(self, check: bool | None) -> None:
        self.html = HtmlSpeller(check)
        self.is_styled = False

    def fields(self, fields: Iterable[object], depth: int = 0) -> Fields:
        """Spell a list of fields that lies within `depth` others."""
        check_nesting(depth, "a Record")
        spelled: list[SpelledField | Fields] = []
        for item in fields:
            if isinstance(item, Field):
                spelled.append(self._field(item.text, item.port))
            elif isinstance(item, list):
                spelled.append(self.fields(item, depth + 1))
            else:
                spelled.append(self._field(Field(item).text, None))
        return tuple(spelled)

    def _field(self, content: str | Text | Cell, port: Hashable) -> SpelledField:
        if isinstance(content, str):
            return _plain_field(content, None if port is None else self.html.ports.add(port))
        if isinstance(content, Cell):
            self.is_styled = True
            attrs = content.attrs if port is None else {**content.attrs, "port": port}
            cell = self.html.cell(Cell(content.content, **attrs))
            return SpelledField(markup_text(cell), None, cell=cell)
        self.is_styled |= is_styled(content)
        cell = self.html.cell(Cell(content, port=port))
        name = None if port is None else unquoted(self.html.ports.tokens[port])
        return SpelledField(content.text, name, content.align, cell)


def field_syntax(text: str, port: str | None, align: str | None) -> str:
    """Spell a field. A space after its port would lose the first space in non-ASCII text."""
    return ("" if port is None else f"<{port}>") + field_text(text, LINE_ENDS[align])


def record_text(fields: Fields) -> str:
    """Join the bare texts of fields by spaces."""
    texts = (record_text(f) if isinstance(f, tuple) else f.text for f in fields)
    return " ".join(filter(None, texts))


def record_syntax(fields: Fields) -> str:
    """Join fields that have no style, as in `a|{<p>b|c}`."""
    parts = [f"{{{record_syntax(f)}}}" if isinstance(f, tuple) else f.syntax for f in fields]
    return "|".join(parts)


def record_table(fields: Fields, across: bool) -> str:
    """Join fields into a table with a line between each two, in a row or else in a column."""
    rule = "<VR/>" if across else "</TR><HR/><TR>"
    body = rule.join(_cell(field, across) for field in fields) or "<TD> </TD>"
    return f'<TABLE BORDER="0" CELLSPACING="0" CELLPADDING="5"><TR>{body}</TR></TABLE>'


def _cell(field: SpelledField | Fields, across: bool) -> str:
    if isinstance(field, tuple):
        return f'<TD CELLPADDING="0">{record_table(field, not across)}</TD>'
    port = "" if field.port is None else f' PORT="{field.port}"'
    return field.cell or f"<TD{port}>{html_lines(field.text or ' ')}</TD>"
