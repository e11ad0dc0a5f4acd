"""Check a label and spell it, as far as that can be done before the whole graph is known."""

from __future__ import annotations

from .errors import GraphError
from .escape import (
    SHORT_LABEL,
    brief,
    drawable,
    field_text,
    html_string,
    is_ordinary_field,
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
    holds_label,
    nested_fields,
)
from .names import PortNames
from .tables import HTML_PORT, HtmlSpeller, as_cell, is_styled, new_tag_cache
from .values import remember

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Hashable, Iterable
    from typing import Any

    from .names import Ports

_RAW_PORT = "<([^<>]*)>"


class Form:
    """What labels that differ only in their text have in common.

    `kind` is "record", "ruled" (a record that only HTML can draw), "aligned" (plain text),
    "table", "styled" (HTML text), or the caller's own "html" or "raw". The first three have
    fields, and so an outline, and a template in record syntax with `%s` for each text.
    """

    __slots__ = ("kind", "ports", "outline", "template")

    def __init__(
        self, kind: str, ports: Ports, outline: tuple[Hashable, ...] = (), template: str = ""
    ) -> None:
        self.kind = kind
        self.ports = ports
        self.outline = outline
        self.template = template


class Markup:
    """A label that is more than a str.

    `content` is its token, or else the texts of its fields, which the node's shape and edges can
    force into one spelling or another.
    """

    __slots__ = ("form", "content")

    def __init__(self, form: Form, content: Any) -> None:
        self.form = form
        self.content = content


_ALIGNED = Form("aligned", {}, (None,), "%s")
_PORTLESS = {kind: Form(kind, {}) for kind in ("table", "styled", "html", "raw")}


class LabelSpeller:
    """Prepares the labels of one graph."""

    def __init__(self, check: bool | None) -> None:
        self._check = check
        self._tags = new_tag_cache()
        self._record_forms: dict[tuple[Hashable, ...], Form] = {}
        self._other_forms: dict[tuple[Hashable, ...], Form] = {}

    def prepare(self, label: object) -> str | Markup:
        """Refuse a bad label now. Plain text stays as it is, as the shape decides its spelling."""
        if isinstance(label, Record):
            return self._record(label)
        html = HtmlSpeller(self._tags, self._check)
        if isinstance(label, Table):
            return self._markup("table", html_string(html.table(label, 0)), html.ports)
        if isinstance(label, Image) or (isinstance(label, Cell) and _needs_table(label)):
            return self.prepare(Table([[label]], border=0, cellspacing=0, cellpadding=0))
        if isinstance(label, Html):
            ports = PortNames()
            ports.add_verbatim(HTML_PORT, label.markup)
            return self._markup("html", html_string(label.markup), ports)
        if isinstance(label, Raw):
            ports = PortNames()
            ports.add_verbatim(_RAW_PORT, label.text)
            return self._markup("raw", quote(label.text), ports)
        if isinstance(label, Text) and not is_styled(label):
            drawable(label.text)
            return Markup(_ALIGNED, (label,))
        if isinstance(label, (Text, Cell)) or holds_label(label):
            markup = html.content(as_cell(label).content, 0)
            return self._markup("styled", html_string(markup), html.ports)
        if isinstance(label, (Field, Rule)):
            holder = "Record" if isinstance(label, Field) else "Table"
            raise GraphError(f"{brief(label)} belongs in a {holder}")
        text = text_of(label)
        drawable(text)  # refuses too many lines
        return text

    def token(self, label: object) -> str:
        """Spell a label that belongs to no node, and so to no shape."""
        prepared = label if type(label) is str else self.prepare(label)
        if isinstance(prepared, Markup) and prepared.form.kind in ("record", "ruled"):
            raise GraphError("only a node's label can be a Record; use a Table")
        return label_token(prepared)

    def _markup(self, kind: str, dot: str, ports: PortNames | None) -> Markup:
        if ports is None:
            return Markup(_PORTLESS[kind], dot)
        key = (kind, *ports.tokens.items())
        form = self._other_forms.get(key)
        return Markup(form or remember(self._other_forms, key, Form(kind, ports.tokens)), dot)

    def _record(self, record: Record) -> Markup:
        outline, texts = tuple(record.outline), tuple(record.texts)
        form = self._record_forms.get(outline)
        label = Markup(form or remember(self._record_forms, outline, _record_form(outline)), texts)
        try:
            if len("".join(texts)) <= SHORT_LABEL:
                return label
        except TypeError:  # there is a Text among them
            if any(isinstance(text, Text) and is_styled(text) for text in texts):
                label.form = Form("ruled", label.form.ports, outline, label.form.template)
        # Spell it once now, so that nothing is refused halfway through the output.
        if label.form.kind == "ruled":
            record_as_table(label, across=True)
        else:
            record_token(label)
        return label


def label_token(label: str | Markup) -> str:
    """A label that is not a record, on a shape that is not one."""
    if isinstance(label, str):
        return quote(label_text(label))
    if label.form.kind == "aligned":
        (text,) = label.content
        return quote(label_text(text.text, LINE_ENDS[text.align]))
    dot: str = label.content
    return dot


def record_token(label: str | Markup) -> str:
    """Text or fields in record syntax."""
    if isinstance(label, str):
        return quote(field_text(label))
    texts = label.content
    try:
        spaced = f" {' '.join(texts)} "  # a space at the end of a field shows as two
    except TypeError:  # there is a Text among them
        spaced = "  "
    if "  " in spaced or len(spaced) > SHORT_LABEL or not is_ordinary_field(spaced):
        texts = tuple(map(_field, texts))
    return quote(label.form.template % texts)


def record_as_table(label: Markup, across: bool) -> str:
    """The same fields and ports as an HTML label, for a box to be drawn round."""
    fields = nested_fields(label.form.outline, label.content)
    return html_string(_ruled(fields, across, HtmlSpeller(new_tag_cache(), check=False)))


def record_text(texts: Iterable[str | Text]) -> str:
    """The text that a record draws, with a space between fields."""
    return " ".join(filter(None, (t.text if isinstance(t, Text) else t for t in texts)))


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
    return Form("record", ports.tokens, outline, "".join(parts))


def _ruled(fields: list[Any], across: bool, html: HtmlSpeller) -> str:
    cells = []
    for field in fields or [Field("")]:
        if isinstance(field, list):
            cells.append(f'<TD CELLPADDING="0">{_ruled(field, not across, html)}</TD>')
        else:
            cells.append(html.cell(Cell(field.text or " ", port=field.port), 0))
    body = ("<VR/>" if across else "</TR><HR/><TR>").join(cells)
    return f'<TABLE BORDER="0" CELLSPACING="0" CELLPADDING="5"><TR>{body}</TR></TABLE>'
