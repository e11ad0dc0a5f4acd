"""Spell tables, cells and styled text in Graphviz's HTML-like markup."""

from __future__ import annotations

from itertools import accumulate

from .errors import GraphError
from .escape import MAX_COLUMNS, MAX_RUN, brief, check_lines, clean, drawable, html_text
from .hover import markup_text
from .labels import (
    LINE_ENDS,
    MAX_NESTING,
    Cell,
    Described,
    Html,
    Image,
    Rule,
    Table,
    Text,
    holds_label,
    plain_text,
)
from .names import PortNames
from .slips import name_slip, report, value_slip
from .values import attribute_name, check_tag, html_attribute, remember, value_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Hashable, Sequence
    from typing import Any

    # By element, name and value: an attribute as it is written in a tag.
    TagCache = dict[str, dict[tuple[str, object], str]]

HTML_PORT = r"""(?i)\sport\s*=\s*["']([^"']*)"""
_PORT_NAMES = ("port", "port_", "PORT")
_BREAKS = {align: f'<BR ALIGN="{align.upper()}"/>' if align else "<BR/>" for align in LINE_ENDS}
_MAX_HOVER = 200  # characters of a linked cell's text that become its tooltip


class HtmlSpeller:
    """Spells one label, and collects its ports."""

    __slots__ = ("cache", "check", "ports")

    def __init__(self, cache: TagCache, check: bool | None) -> None:
        self.cache = cache
        self.check = check
        self.ports: PortNames | None = None  # most labels have none

    def table(self, table: Table, depth: int) -> str:
        """A `<TABLE>`."""
        if depth > MAX_NESTING:
            raise GraphError(f"a Table is nested more than {MAX_NESTING} deep")
        rows = []
        for row in table.rows if all(table.rows) else _without_empty_rows(table.rows):
            cells = ""
            for entry in row:
                if type(entry) is str:
                    cells += f"<TD>{entry if _is_word(entry) else _html_lines(entry)}</TD>"
                else:
                    cells += self.cell(entry, depth)
            if "<VR/>" in cells:
                cells = _inner_rules(cells, "<VR/>")
                rows.append(f"<TR>{cells}</TR>" if cells else "<HR/>")
            else:
                rows.append(f"<TR>{cells}</TR>")
        body = "".join(rows)
        if "<HR/>" in rows:
            body = _inner_rules(body, "<HR/>")
        # Graphviz refuses a table with no rows.
        body = body or "<TR><TD></TD></TR>"
        return f"<TABLE{self.attributes('table', table.attrs, body)}>{body}</TABLE>"

    def cell(self, entry: object, depth: int) -> str:
        """An entry of a row: a `<TD>`, or a rule."""
        if not isinstance(entry, Cell):
            if isinstance(entry, Rule):
                return "<VR/>"
            entry = as_cell(entry)
        attrs, content = entry.attrs, entry.content
        first = content[0] if isinstance(content, (list, tuple)) and content else content
        if isinstance(first, Text) and first.align and attrs.get("align") is None:
            attrs = {**attrs, "align": first.align}  # <BR> aligns lines only with one another
        body = self.content(content, depth)
        return f"<TD{self.attributes('cell', attrs, body) if attrs else ''}>{body}</TD>"

    def content(self, content: object, depth: int) -> str:
        """What a cell holds."""
        if type(content) is str:
            return _html_lines(content)
        if isinstance(content, Text):
            text = content.text
            if content.align or not (0 < len(text) <= MAX_COLUMNS and text.isprintable()):
                return self._runs((content,))
            return self._styled(html_text(text), content)
        if isinstance(content, Table):
            return self.table(content, depth + 1)
        if isinstance(content, Html):
            return self._runs((content,))
        if isinstance(content, Image):
            attrs = {"src": content.path, "scale": content.scale}
            return f"<IMG{self.attributes('image', attrs, '')}/>"
        if isinstance(content, Described):
            raise GraphError(f"a cell cannot hold a {type(content).__name__}")
        has_text = isinstance(content, list) and any(isinstance(run, str) for run in content)
        if isinstance(content, (list, tuple)) and (
            has_text or holds_label(content) or content == []
        ):
            return self._runs(content)
        return _html_lines(plain_text(content, "a cell"))

    def attributes(self, element: str, attrs: dict[str, Any], body: str) -> str:
        """The attributes in the tag of a table, cell, font or image that holds `body`."""
        text, cache = "", self.cache[element]
        for item in attrs.items():
            name, value = item
            if name in _PORT_NAMES and value is not None:
                text += f' PORT="{self._port_names().add(value)}"'
            elif type(value) is str or type(value) is int:  # 1.0 and True would pass for 1
                text += cache.get(item) or self._attribute(element, name, value)
            elif value is not None:
                text += self._attribute(element, name, value)
        has_tooltip = ' TOOLTIP="' in text or ' TITLE="' in text
        if ' HREF="' in text:
            if not has_tooltip:  # or the tooltip is the word <TABLE>
                text += html_attribute("tooltip", markup_text(body)[:_MAX_HOVER] or " ")
        elif has_tooltip:
            text += ' HREF=""'  # or the tooltip is left out
        if len(text) > MAX_RUN // 4:
            check_tag(text)
        return text

    def _attribute(self, element: str, given_name: str, value: Hashable) -> str:
        name, slip = attribute_name(given_name).lower(), None
        if self.check is not False and element in ("table", "cell"):
            slip = name_slip(element, name, self.check)
            slip = slip or value_slip(element, name, value_text(name, value))
        if slip:
            report(slip, self.check)
        text = html_attribute(name, value)
        if not slip and type(value) in (str, int):
            remember(self.cache[element], (given_name, value), text)
        return text

    def _port_names(self) -> PortNames:
        if self.ports is None:
            self.ports = PortNames()
        return self.ports

    def _runs(self, runs: Sequence[object]) -> str:
        """Runs that follow one another. A line takes the alignment of its last aligned run."""
        parts = []
        column, lines, align = 0, 1, None
        for item in runs:
            if isinstance(item, Html):
                self._port_names().add_verbatim(HTML_PORT, item.markup)
                parts.append(item.markup)
                column = max(column, 1)  # its width is unknown, but the line is not empty
                continue
            if isinstance(item, Described) and not isinstance(item, Text):
                raise GraphError(f"a run is text, Text or Html; give {brief(item)} its own cell")
            run = item if isinstance(item, Text) else Text(item)
            for index, line in enumerate(clean(run.text).replace("\t", "    ").split("\n")):
                start, must_break = 0, index > 0
                while must_break or start < len(line):
                    if must_break or column == MAX_COLUMNS:
                        parts.append(("" if column else " ") + _BREAKS[run.align or align])
                        column, lines, align, must_break = 0, lines + 1, None, False
                        check_lines(lines, run.text)
                    piece = line[start : start + MAX_COLUMNS - column]
                    if piece:  # Graphviz refuses <B></B>
                        parts.append(self._styled(html_text(piece), run))
                        align = run.align or align
                    start += len(piece)
                    column += len(piece)
        if lines > 1:
            parts.append(("" if column else " ") + (_BREAKS[align] if align else ""))
        elif align:
            parts.append(_BREAKS[align])
        return "".join(parts)

    def _styled(self, text: str, style: Text) -> str:
        if style.sub:
            text = f"<SUB>{text}</SUB>"
        if style.sup:
            text = f"<SUP>{text}</SUP>"
        if style.strike:
            text = f"<S>{text}</S>"
        if style.underline:
            text = f"<U>{text}</U>"
        if style.italic:
            text = f"<I>{text}</I>"
        if style.bold:
            text = f"<B>{text}</B>"
        if style.color is not None or style.size is not None or style.font is not None:
            font = {"color": style.color, "point-size": style.size, "face": style.font}
            text = f"<FONT{self.attributes('font', font, '')}>{text}</FONT>"
        return text


def new_tag_cache() -> TagCache:
    """What the labels of one graph share."""
    return {"table": {}, "cell": {}, "font": {}, "image": {}}


def is_styled(text: Text) -> bool:
    """Whether only HTML can draw it."""
    switches = (text.bold, text.italic, text.underline, text.strike, text.sub, text.sup)
    return any(switches) or any(value is not None for value in (text.color, text.size, text.font))


def as_cell(entry: object) -> Cell:
    """Outside a Cell, a list is data such as a shape, unless it holds a label type."""
    if isinstance(entry, Cell):
        return entry
    return Cell(str(entry) if isinstance(entry, list) and not holds_label(entry) else entry)


def _is_word(text: str) -> bool:
    return text.isalnum() and len(text) <= MAX_COLUMNS


def _html_lines(text: str) -> str:
    if len(text) <= MAX_COLUMNS and text.isprintable():
        return html_text(text)
    lines = drawable(text.replace("\t", "    ")).split("\n")
    return "<BR/>".join([html_text(line) or " " for line in lines])  # an empty one has no height


def _inner_rules(markup: str, rule: str) -> str:
    """Graphviz refuses a rule that does not have a row or a cell on each side."""
    return rule.join(filter(None, markup.split(rule)))


def _without_empty_rows(rows: list[list[Any]]) -> list[list[Any]]:
    """Graphviz refuses an empty row. A cell that spanned one must then span one less."""
    grid = [row for row in rows if not row or not all(isinstance(e, Rule) for e in row)]
    empty_above = [0, *accumulate(0 if row else 1 for row in grid)]
    kept, top = [], 0
    for row in rows:
        if row:
            kept.append([_shortened(entry, top, empty_above) for entry in row])
        if top < len(grid) and row is grid[top]:
            top += 1
    return kept


def _shortened(entry: object, top: int, empty_above: list[int]) -> object:
    if not isinstance(entry, Cell):
        return entry
    attrs = dict(entry.attrs)
    for name, value in entry.attrs.items():
        if attribute_name(name).lower() == "rowspan" and str(value).isdecimal():
            span = int(str(value))
            bottom = min(top + span, len(empty_above) - 1)
            attrs[name] = span - (empty_above[bottom] - empty_above[top])
    return Cell(entry.content, **attrs)
