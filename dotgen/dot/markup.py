"""Check a label and spell it, as far as that can be done before the whole graph is known."""

from __future__ import annotations

from itertools import chain

from .errors import GraphError
from .escape import (
    SHORT_LABEL,
    are_ordinary,
    brief,
    drawable,
    field_text,
    html_string,
    label_text,
    quote,
    text_of,
)
from .labels import (
    LINE_ENDS,
    Cell,
    Field,
    Html,
    Image,
    ListEnd,
    ListStart,
    Raw,
    Record,
    Rule,
    Table,
    Text,
    flattened,
    holds_label,
    nested,
)
from .names import PortNames
from .tables import HTML_PORT, HtmlSpeller, as_cell, is_styled
from .values import remember

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Hashable, Iterable
    from typing import Any

    from .names import Ports

    # A form and its content: plain text, markup, a token, or the texts of fields. Those wait to
    # be spelled, as the node's shape and edges can force one spelling or another.
    Label = tuple["Form", Any]

_RAW_PORT = "<([^<>]*)>"


class Form:
    """What labels that differ only in their text have in common.

    `kind` is "text", "record", "ruled" (a record that only HTML can draw), "aligned" (plain text),
    "table", "styled" (HTML text), or the caller's own "html" or "raw". A label that has or can
    become fields has an outline, and a template in record syntax with `%s` for each text.
    """

    __slots__ = ("kind", "ports", "outline", "template")

    def __init__(
        self, kind: str, ports: Ports, outline: tuple[Hashable, ...] = (), template: str = ""
    ) -> None:
        self.kind = kind
        self.ports = ports
        self.outline = outline
        self.template = template


TEXT = Form("text", PortNames().suffixes)
_ALIGNED = Form("aligned", TEXT.ports, (None,), "%s")
_TABLE = Form("table", TEXT.ports)


class LabelSpeller:
    """Prepares the labels of one graph."""

    def __init__(self, check: bool | None) -> None:
        self._html = HtmlSpeller(check)
        self._record_forms: dict[tuple[Hashable, ...], Form] = {}
        self._other_forms: dict[tuple[Hashable, ...], Form] = {}

    def prepare(self, label: object) -> Label:
        """Refuse a bad label now, and spell what can be spelled."""
        if type(label) is not Table and isinstance(label, Record):  # a failing isinstance is slow
            return self._record(label)
        html = self._html
        html.ports = None
        if isinstance(label, Table):
            markup = html.table(label, 0)
            return self._form("table", html.ports) if html.ports else _TABLE, markup
        if isinstance(label, Image) or (isinstance(label, Cell) and _needs_table(label)):
            return self.prepare(Table([[label]], border=0, cellspacing=0, cellpadding=0))
        if isinstance(label, Html):
            ports = PortNames().add_verbatim(HTML_PORT, label.markup)
            return self._form("html", ports), label.markup
        if isinstance(label, Raw):
            ports = PortNames().add_verbatim(_RAW_PORT, label.text)
            return self._form("raw", ports), quote(label.text)
        if isinstance(label, Text) and not is_styled(label):
            drawable(label.text)
            return _ALIGNED, (label,)
        if isinstance(label, (Text, Cell)) or holds_label(label):
            markup = html.content(as_cell(label).content, 0)
            return self._form("styled", html.ports or PortNames()), markup
        if isinstance(label, (Field, Rule)):
            holder = "Record" if isinstance(label, Field) else "Table"
            raise GraphError(f"{brief(label)} belongs in a {holder}")
        text = text_of(label)
        drawable(text)  # refuses too many lines
        return TEXT, text

    def token(self, label: object) -> str:
        """Spell a label that belongs to no node, and so to no shape."""
        form, content = (TEXT, label) if type(label) is str else self.prepare(label)
        if form.kind in ("record", "ruled"):
            raise GraphError("only a node's label can be a Record; use a Table")
        return label_token(form, content)

    def _form(self, kind: str, ports: PortNames) -> Form:
        key = (kind, *ports.suffixes.items())
        return self._other_forms.get(key) or remember(
            self._other_forms, key, Form(kind, ports.suffixes)
        )

    def _record(self, record: Record) -> Label:
        marks: list[Hashable] = []
        contents: list[Any] = []
        flat = type(record) is Record and record._flat  # a subclass may have its own `fields`
        for entry in flat or flattened(record.fields, [], 0):
            if entry is ListStart or entry is ListEnd:
                marks.append(entry)
            elif type(entry) is str:
                marks.append(None)
                contents.append(entry)
            else:
                marks.append(entry.port)
                contents.append(entry.text)
        outline, texts = tuple(marks), tuple(contents)
        try:
            form = self._record_forms.get(outline)
        except TypeError:  # a port is unhashable, which making the form reports
            form = None
        if form is None:
            form = remember(self._record_forms, outline, _record_form(outline))
        try:
            if len("".join(texts)) <= SHORT_LABEL:
                return form, texts
        except TypeError:  # there is a Text among them
            if any(isinstance(text, Text) and is_styled(text) for text in texts):
                form = Form("ruled", form.ports, outline, form.template)
                record_as_table(form, texts, across=True, check=self._html.check)
        record_token(form, texts)  # refuses a bad one now, and not halfway through the output
        return form, texts


def label_token(form: Form, content: Any) -> str:
    """A label that is not a record, on a shape that is not one."""
    if form.kind == "text":
        return quote(label_text(content))
    if form.kind == "aligned":
        return quote(label_text(content[0].text, LINE_ENDS[content[0].align]))
    return str(content) if form.kind == "raw" else html_string(content)


def record_token(form: Form, content: Any) -> str:
    """Text or fields in record syntax."""
    if form.kind == "text":
        return quote(field_text(content))
    return quote(form.template % tuple(map(_field, content)))


def are_plain_fields(records: Iterable[tuple[Any, ...]]) -> bool:
    """Whether the texts of all these records need no escaping."""
    try:  # a space at the end of a field then shows as two
        spaced = f" {' '.join(filter(None, chain.from_iterable(records)))} "
    except TypeError:  # there is a Text among them
        return False
    return are_ordinary([spaced]) and not any(odd in spaced for odd in ("  ", *"{|}<>"))


def record_as_table(form: Form, texts: Iterable[object], across: bool, check: bool | None) -> str:
    """The same fields and ports as an HTML label, for a box to be drawn round."""
    rest = iter(texts)
    flat = (m if m in (ListStart, ListEnd) else Field(next(rest), port=m) for m in form.outline)
    return html_string(HtmlSpeller(check).table(_ruled(nested(flat), across), 0))


def _needs_table(cell: Cell) -> bool:
    return bool(cell.attrs) or isinstance(cell.content, (Table, Image))


def _field(text: str | Text) -> str:
    return (
        field_text(text) if isinstance(text, str) else field_text(text.text, LINE_ENDS[text.align])
    )


def _record_form(outline: tuple[Hashable, ...]) -> Form:
    ports = PortNames()
    parts = []
    for previous, mark in zip((ListStart, *outline), outline):
        if previous is not ListStart and mark is not ListEnd:
            parts.append("|")
        if mark is ListStart:
            parts.append("{")
        elif mark is ListEnd:
            parts.append("}")
        else:
            # A space after the port would make Graphviz drop the first space in non-ASCII text.
            parts.append("%s" if mark is None else f"<{ports.add(mark)}>%s")
    return Form("record", ports.suffixes, outline, "".join(parts))


def _ruled(fields: list[Any], across: bool) -> Table:
    entries: list[Any] = []
    for field in fields or [Field("")]:
        if isinstance(field, list):
            entries += Cell(_ruled(field, not across), cellpadding=0), Rule()
        else:
            entries += Cell(field.text or " ", port=field.port), Rule()
    rows = [entries] if across else [[entry] for entry in entries]  # the last rule is dropped
    return Table(rows, border=0, cellspacing=0, cellpadding=5)
