"""Check a label and take a snapshot of it, which later changes to the caller's objects leave alone.

Most of the spelling is done here, at the call. What is left waits for the node's shape and edges,
which decide whether text is written as a record's field, and a record as a table.
"""

from __future__ import annotations

from .errors import GraphError
from .escape import brief, checked_text, html_string, quote, quoted_label
from .labels import (
    LINE_ENDS,
    Cell,
    Field,
    Html,
    Image,
    Raw,
    Record,
    Rule,
    Table,
    Text,
    is_label,
)
from .names import PortNames, Ports
from .records import Fields, RecordSpeller
from .tables import HTML_PORT, HtmlSpeller, as_cell, is_styled

_RAW_PORT = "<([^<>]*)>"


class Label:
    """A label that is more than a str. It never changes, and its `kind` says what it holds:

    "text"           `text` as typed and its `align`, from a `Text` with no style
    "raw"            `text` from a `Raw`
    "html"           `text`, the markup of an `Html`
    "styled"         `text`, the markup of styled text or of runs
    "table"          `text`, the markup of a table
    "record"         `fields`
    "styled record"  `fields`, some of which only a table can draw
    """

    __slots__ = ("align", "fields", "kind", "ports", "text")

    def __init__(
        self, kind: str, text: str, ports: Ports, fields: Fields = (), align: str | None = None
    ) -> None:
        self.kind = kind
        self.text = text
        self.ports = ports
        self.fields = fields
        self.align = align

    def token(self) -> str:
        """Spell a label that is not a record, for a shape that is not one either."""
        if self.kind == "text":
            return quoted_label(self.text, LINE_ENDS[self.align])
        return quote(self.text) if self.kind == "raw" else html_string(self.text)


def snapshot(label: object, check: bool | None) -> str | Label:
    """Turn what the caller gave as a label into plain text or a `Label`, or refuse it."""
    if type(label) is str or not is_label(label):
        return checked_text(label)
    if isinstance(label, Record):
        speller = RecordSpeller(check)
        fields = speller.fields(label.fields)
        kind = "styled record" if speller.is_styled else "record"
        return Label(kind, "", speller.html.ports.tokens, fields)
    if isinstance(label, Table):
        html = HtmlSpeller(check)
        return Label("table", html.table(label), html.ports.tokens)
    if isinstance(label, Image) or (isinstance(label, Cell) and _needs_table(label)):
        return snapshot(Table([[label]], border=0, cellspacing=0, cellpadding=0), check)
    if isinstance(label, Raw):
        return Label("raw", label.text, PortNames().add_verbatim(_RAW_PORT, label.text))
    if isinstance(label, Html):
        return Label("html", label.markup, PortNames().add_verbatim(HTML_PORT, label.markup))
    if isinstance(label, (Field, Rule)):
        holder = "Record" if isinstance(label, Field) else "Table"
        raise GraphError(f"{brief(label)} belongs in a {holder}")
    if isinstance(label, Text) and not is_styled(label):
        return Label("text", checked_text(label.text), {}, align=label.align)
    html = HtmlSpeller(check)
    return Label("styled", html.content(as_cell(label).content), html.ports.tokens)


def label_token(label: object, check: bool | None) -> str:
    """Spell a label that no node's shape can affect: that of an edge, a cluster or the graph."""
    if isinstance(label, Record):
        raise GraphError("only a node's label can be a Record; use a Table")
    kept = snapshot(label, check)
    return quoted_label(kept) if isinstance(kept, str) else kept.token()


def label_ports(label: str | Label | None) -> Ports:
    """Return the ports that an edge can reach in a label."""
    return label.ports if isinstance(label, Label) else {}


def _needs_table(cell: Cell) -> bool:
    return bool(cell.attrs) or isinstance(cell.content, (Table, Image))
