"""Spell the label types as record syntax or as HTML, and name their ports."""

from __future__ import annotations

from .errors import GraphError
from .escape import (
    KEYWORDS,
    MAX_COLUMNS,
    MAX_RUN,
    brief,
    check_lines,
    clean,
    drawable,
    field_text,
    html_string,
    html_text,
    label_text,
    quote,
    stored_text,
    text_of,
    token,
)
from .labels import COMPASS, LINE_ENDS, MAX_NESTING, Cell, Field, Html, Raw, Record, Table, Text
from .values import check_tag, html_attribute, remember

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Hashable, Sequence

    Ports = dict[Hashable, str]  # the caller's name for a port -> its name in the DOT
    TagCache = dict[tuple[str, object], str]

_RESERVED = KEYWORDS.union(COMPASS)  # a port called `n` would hide that compass point
_PORT_NAMES = ("port", "port_", "PORT")
_HTML_PORT = r"""(?i)\sport\s*=\s*["']([^"']*)"""
_BREAKS = {align: f'<BR ALIGN="{align.upper()}"/>' if align else "<BR/>" for align in LINE_ENDS}


class Markup:
    """A label that is more than a str, spelled for DOT.

    `kind` is "record", "ruled" (a record that only HTML can draw), "table", "styled" (HTML text),
    "aligned" (plain text), or the caller's own "html" or "raw".
    `source` is kept for the kinds that a node's shape or edges can force into another spelling.
    """

    __slots__ = ("kind", "dot", "ports", "source")

    def __init__(self, kind: str, dot: str, ports: Ports, source: Record | None = None) -> None:
        self.kind = kind
        self.dot = dot
        self.ports = ports
        self.source = source


class _Draft:
    """What the spelling of one label collects and shares."""

    __slots__ = ("ports", "taken", "cache", "styled")

    def __init__(self, cache: TagCache) -> None:
        self.ports: Ports = {}
        self.taken: set[str] = set()  # in lower case, as HTML labels ignore case in ports
        self.cache = cache
        self.styled = False  # whether a record holds text that only HTML can draw


def prepare_label(label: object, cache: TagCache) -> str | Markup:
    """Check a label, and spell it unless it is plain text, whose spelling the shape decides."""
    draft = _Draft(cache)
    if isinstance(label, Record):
        dot = quote(_record(label.fields, draft))
        if draft.styled:
            record_as_table(label, True)  # refuses a bad style now, not halfway through the output
        return Markup("ruled" if draft.styled else "record", dot, draft.ports, label)
    if isinstance(label, Cell) and (label.attrs or isinstance(label.content, Table)):
        label = Table([[label]], border=0, cellspacing=0, cellpadding=0)
    if isinstance(label, Table):
        return Markup("table", html_string(_table(label, draft, 0)), draft.ports)
    if isinstance(label, Html):
        ports = _verbatim_ports(_HTML_PORT, label.markup)
        return Markup("html", html_string(label.markup), ports)
    if isinstance(label, Raw):
        return Markup("raw", quote(label.text), _verbatim_ports("<([^<>]*)>", label.text))
    if isinstance(label, Text) and not _is_styled(label):
        dot = quote(label_text(label.text, LINE_ENDS[label.align]))
        return Markup("aligned", dot, {}, Record(label))
    if isinstance(label, (Text, Cell)) or _has_text(label):
        return Markup("styled", html_string(_content(_as_cell(label).content, draft, 0)), {})
    if isinstance(label, Field):
        raise GraphError(f"{brief(label)} belongs in a Record")
    text = text_of(label)
    drawable(text)  # refuses too many lines now
    return text


def record_label(record: Record) -> str:
    """The fields in record syntax."""
    return quote(_record(record.fields, _Draft({})))


def record_as_table(record: Record, across: bool) -> str:
    """The same fields and ports as an HTML label, for a box to be drawn round."""
    return html_string(_ruled(record.fields, across, _Draft({})))


def _port(port: Hashable, draft: _Draft) -> str:
    if port in draft.ports:
        raise GraphError(f"port {brief(port)} is used twice in one label")
    name = port if type(port) is str else text_of(port) if isinstance(port, (str, int)) else ""
    lower = name.lower()
    # Serial names start with an underscore, so no name that is kept may.
    ordinary = (name.isidentifier() and name[0] != "_" or name.isdigit()) and name.isascii()
    if ordinary and len(name) <= 100 and lower not in _RESERVED and lower not in draft.taken:
        draft.taken.add(lower)
    else:
        name = f"_{len(draft.ports) + 1}"
    draft.ports[port] = name
    return name


def _verbatim_ports(pattern: str, text: str) -> Ports:
    """The ports in the caller's own markup. Graphviz cannot reach one that has a colon."""
    import re

    names = (name.strip() for name in re.findall(pattern, text))
    return {name: token(stored_text(name)) for name in names if ":" not in name}


def _record(fields: list[object], draft: _Draft) -> str:
    parts = []
    for field in fields:
        if isinstance(field, Field):
            text = field.text
            if isinstance(text, Text):
                draft.styled = draft.styled or _is_styled(text)
                text = field_text(text.text, LINE_ENDS[text.align])
            else:
                text = field_text(text)
            # A space after the port would make Graphviz drop the first space in non-ASCII text.
            parts.append(text if field.port is None else f"<{_port(field.port, draft)}>{text}")
        elif isinstance(field, list):
            parts.append(f"{{{_record(field, draft)}}}")
        else:
            parts.append(field_text(text_of(field)))
    return "|".join(parts)


def _ruled(fields: list[object], across: bool, draft: _Draft) -> str:
    cells = []
    for field in fields or [""]:
        if isinstance(field, list):
            cells.append(f'<TD CELLPADDING="0">{_ruled(field, not across, draft)}</TD>')
        elif isinstance(field, Field):
            cells.append(_cell(Cell(field.text or " ", port=field.port), draft, 0))
        else:
            cells.append(_cell(field or " ", draft, 0))
    body = ("<VR/>" if across else "</TR><HR/><TR>").join(cells)
    return f'<TABLE BORDER="0" CELLSPACING="0" CELLPADDING="5"><TR>{body}</TR></TABLE>'


def _table(table: Table, draft: _Draft, depth: int) -> str:
    if depth > MAX_NESTING:
        raise GraphError(f"a Table is nested more than {MAX_NESTING} deep")
    attributes = _tag_attributes(table.attrs, draft)
    # Graphviz refuses a row with no cells, and a table with no rows.
    rows = ["".join([_cell(entry, draft, depth) for entry in row]) for row in table.rows if row]
    return f"<TABLE{attributes}><TR>{'</TR><TR>'.join(rows) or '<TD></TD>'}</TR></TABLE>"


def _cell(entry: object, draft: _Draft, depth: int) -> str:
    if type(entry) is str:
        return f"<TD>{_html_lines(entry)}</TD>"
    cell = _as_cell(entry)
    attrs, content = cell.attrs, cell.content
    first = content[0] if isinstance(content, list) and content else content
    if isinstance(first, Text) and first.align and attrs.get("align") is None:
        attrs = {**attrs, "align": first.align}  # <BR> aligns lines only with one another
    return f"<TD{_tag_attributes(attrs, draft)}>{_content(content, draft, depth)}</TD>"


def _as_cell(entry: object) -> Cell:
    """Outside a Cell, a list is data such as a shape, unless it holds a Text."""
    if isinstance(entry, Cell):
        return entry
    return Cell(str(entry) if isinstance(entry, list) and not _has_text(entry) else entry)


def _tag_attributes(attrs: dict[str, object], draft: _Draft) -> str:
    text = ""
    for name, value in attrs.items():
        if value is None:
            continue
        if name in _PORT_NAMES:
            text += f' PORT="{_port(value, draft)}"'
        elif type(value) is str or type(value) is int:  # 1.0 and True would pass for 1
            cached = draft.cache.get((name, value))
            text += cached or remember(draft.cache, (name, value), html_attribute(name, value))
        else:
            text += html_attribute(name, value)
    if (' TOOLTIP="' in text or ' TITLE="' in text) and ' HREF="' not in text:
        text += ' HREF=""'  # or the tooltip is left out
    if len(text) > MAX_RUN // 4:
        check_tag(text)
    return text


def _content(content: object, draft: _Draft, depth: int) -> str:
    if type(content) is str:
        return _html_lines(content)
    if isinstance(content, Text):
        text = content.text
        if content.align or not (0 < len(text) <= MAX_COLUMNS and text.isprintable()):
            return _runs((content,), draft)
        opening, closing = _style_tags(content, draft)
        return opening + html_text(text) + closing
    if isinstance(content, Table):
        return _table(content, draft, depth + 1)
    if isinstance(content, Html):
        draft.ports.update(_verbatim_ports(_HTML_PORT, content.markup))
        return content.markup
    if isinstance(content, list) and (
        _has_text(content) or all(isinstance(run, str) for run in content)
    ):
        return _runs(content, draft)
    if isinstance(content, (Cell, Field, Record, Raw)):
        raise GraphError(f"a cell cannot hold a {type(content).__name__}")
    return _html_lines(text_of(content))


def _html_lines(text: str) -> str:
    if len(text) <= MAX_COLUMNS and text.isprintable():
        return text if text.isalnum() else html_text(text)
    lines = drawable(text.replace("\t", "    ")).split("\n")
    return "<BR/>".join([html_text(line) or " " for line in lines])  # an empty one has no height


def _runs(runs: Sequence[object], draft: _Draft) -> str:
    """Runs of text that follow one another. A line takes the alignment of its last aligned run."""
    parts = []
    column, lines, align = 0, 1, None
    for item in runs:
        run = item if isinstance(item, Text) else Text(item)
        opening, closing = _style_tags(run, draft)
        for index, line in enumerate(clean(run.text).replace("\t", "    ").split("\n")):
            start, must_break = 0, index > 0
            while must_break or start < len(line):
                if must_break or column == MAX_COLUMNS:
                    parts.append(("" if column else " ") + _BREAKS[run.align or align])
                    column, lines, align, must_break = 0, lines + 1, None, False
                    check_lines(lines, run.text)
                piece = line[start : start + MAX_COLUMNS - column]
                if piece:  # Graphviz refuses <B></B>
                    parts.append(opening + html_text(piece) + closing)
                    align = run.align or align
                start += len(piece)
                column += len(piece)
    if lines > 1:
        parts.append(("" if column else " ") + (_BREAKS[align] if align else ""))
    elif align:
        parts.append(_BREAKS[align])
    return "".join(parts)


def _style_tags(run: Text, draft: _Draft) -> tuple[str, str]:
    opening = closing = ""
    if run.color is not None or run.size is not None:
        font = _tag_attributes({"color": run.color, "point-size": run.size}, draft)
        opening, closing = f"<FONT{font}>", "</FONT>"
    if run.bold:
        opening, closing = opening + "<B>", "</B>" + closing
    if run.italic:
        opening, closing = opening + "<I>", "</I>" + closing
    return opening, closing


def _is_styled(text: Text) -> bool:
    return bool(text.bold or text.italic) or text.color is not None or text.size is not None


def _has_text(value: object) -> bool:
    return isinstance(value, list) and any(isinstance(run, Text) for run in value)
