"""Spell tables, cells and styled text in Graphviz's HTML-like markup."""

from __future__ import annotations

from itertools import accumulate

from .errors import GraphError
from .escape import MAX_COLUMNS, brief, check_lines, clean, drawable, html_text, is_inert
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
from .values import TAG_NUMBERS, attribute_name, check_tag, html_attribute, remember
from .vocabulary import ATTRIBUTES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Hashable, Sequence
    from typing import Any

HTML_PORT = r"""(?i)\sport\s*=\s*["']([^"']*)"""
_BREAKS = {align: f'<BR ALIGN="{align.upper()}"/>' if align else "<BR/>" for align in LINE_ENDS}
# The attributes that need no second look. Each is kept only while short, so they fit in a tag.
_CACHED = {*ATTRIBUTES["table"], *ATTRIBUTES["cell"], *ATTRIBUTES["font"]}
_CACHED -= {"href", "tooltip", "title"}
_LONGEST_CACHED = 100
_ANY_TEXT = {"bgcolor", "color", "href", "id", "target", "title", "tooltip"}  # have no choices
_TEXT_CELLS = 512  # the first to come are kept, as they include the headings that tables share
_MAX_HOVER = 200  # characters of a linked cell's text that become its tooltip


class HtmlSpeller:
    """Spells the labels of one graph. `ports` collects those of the current one, if it has any."""

    def __init__(self, check: bool | None) -> None:
        self.check = check
        self.ports: PortNames | None = None
        self._text_cells: dict[str, str] = {}
        # By element, name and value: an attribute as it is written in a tag.
        self._spelled: dict[str, dict[str, dict[object, str]]] = {
            element: {} for element in ("table", "cell", "font", "image")
        }

    def table(self, table: Table, depth: int) -> str:
        """A `<TABLE>`. Its cells are spelled in the loop, which spares a call for each."""
        rows = table.rows if all(table.rows) else _without_empty_rows(table.rows)
        parts, has_rules = ["<TABLE", "", "><TR>"], False
        for row in rows:
            for entry in row:
                if type(entry) is str:
                    parts.append(self._text_cells.get(entry) or self._text_cell(entry))
                    continue
                if type(entry) is not Cell:
                    if isinstance(entry, Rule):
                        parts.append("<VR/>")
                        has_rules = True
                        continue
                    entry = as_cell(entry)
                attrs, content = entry.attrs, entry.content
                if type(content) is str:
                    body = _html_lines(content)
                elif type(content) is Text and not content.align:
                    body = self._text(content)
                else:
                    attrs, body = _aligned(attrs, content), self.content(content, depth)
                tag = self._attributes("cell", attrs, body) if attrs else ""
                parts += "<TD", tag, ">", body, "</TD>"
            parts.append("</TR><TR>")
        if has_rules or not rows:  # Graphviz refuses a table with no cell
            parts[3:] = _with_sound_rules("".join(parts[3:-1])) or "<TD></TD>", ""
        parts[-1] = "</TR></TABLE>"
        parts[1] = self._attributes("table", table.attrs, parts)  # a link's tooltip shows the cells
        return "".join(parts)

    def content(self, content: object, depth: int) -> str:
        """What a cell holds."""
        if isinstance(content, Text):
            return self._text(content)
        if isinstance(content, Table):
            if depth == MAX_NESTING:
                raise GraphError(f"a Table is nested more than {MAX_NESTING} deep")
            return self.table(content, depth + 1)
        if isinstance(content, Html):
            return self._runs((content,))
        if isinstance(content, Image):
            attrs = {"src": content.path, "scale": content.scale}
            return f"<IMG{self._attributes('image', attrs, '')}/>"
        if isinstance(content, Described):
            raise GraphError(f"a cell cannot hold a {type(content).__name__}")
        if isinstance(content, (list, tuple)) and (holds_label(content) or _is_prose(content)):
            return self._runs(content)
        return _html_lines(plain_text(content, "a cell"))

    def _text_cell(self, text: str) -> str:
        is_word = text.isalnum() and len(text) <= MAX_COLUMNS
        cell = f"<TD>{text if is_word else _html_lines(text)}</TD>"
        if len(self._text_cells) < _TEXT_CELLS:
            self._text_cells[text] = cell
        return cell

    def _attributes(self, element: str, attrs: dict[str, Any], body: Sequence[str]) -> str:
        """The attributes in the tag of a table, cell, font or image that holds `body`."""
        text, spelled, is_familiar = "", self._spelled[element], True
        for name in attrs:
            if name == "port":  # never cached, and a failed lookup is slow
                text += self._port(attrs[name])
                continue
            try:
                text += spelled[name][attrs[name]]
                continue
            except (KeyError, TypeError):  # the value is new, or is a list
                is_familiar = False
            text += self._attribute(element, name, attrs[name])
        if is_familiar:
            return text
        has_tooltip = ' TOOLTIP="' in text or ' TITLE="' in text
        if ' HREF="' in text and not has_tooltip:  # or the tooltip is the word <TABLE>
            text += html_attribute("tooltip", markup_text("".join(body))[:_MAX_HOVER] or " ")
        elif has_tooltip and ' HREF="' not in text:  # or the tooltip is left out
            text += ' HREF=""'
        check_tag(text)
        return text

    def _attribute(self, element: str, given_name: str, value: Hashable) -> str:
        if given_name in _ANY_TEXT and type(value) is str and is_inert(value):
            text = f' {given_name.upper()}="{value}"'  # as below, in a fifth of the time
        else:
            name = attribute_name(given_name).lower()
            if name == "port":
                return self._port(value)
            text = "" if value is None else html_attribute(name, value)
            if text and self.check is not False and element != "image":
                slip = name_slip(element, name, self.check) or value_slip(element, name, value)
                if slip:
                    report(slip, self.check)
                    return text
            # A lookup takes 1, 1.0 and True for one value, which they are only as numbers.
            if text and type(value) not in ((str, int, float) if name in TAG_NUMBERS else (str,)):
                return text
        if given_name in _CACHED and len(text) <= _LONGEST_CACHED:
            remember(self._spelled[element].setdefault(given_name, {}), value, text)
        return text

    def _port(self, port: Hashable) -> str:
        if port is None:
            return ""
        self.ports = self.ports or PortNames()
        return f' PORT="{self.ports.add(port)}"'

    def _runs(self, runs: Sequence[object]) -> str:
        """Runs that follow one another. A line takes the alignment of its last aligned run."""
        parts = []
        column, lines, align = 0, 1, None
        filler = " "  # while the line is empty, as it would have no height
        for item in runs:
            if isinstance(item, Html):
                self.ports = (self.ports or PortNames()).add_verbatim(HTML_PORT, item.markup)
                parts.append(item.markup)
                filler = ""
                continue
            if isinstance(item, Described) and not isinstance(item, Text):
                raise GraphError(f"a run is text, Text or Html; give {brief(item)} its own cell")
            run = item if isinstance(item, Text) else Text(item)
            for index, line in enumerate(clean(run.text).replace("\t", "    ").split("\n")):
                start, must_break = 0, index > 0
                while must_break or start < len(line):
                    if must_break or column == MAX_COLUMNS:
                        parts.append(filler + _BREAKS[run.align or align])
                        column, lines, align, must_break, filler = 0, lines + 1, None, False, " "
                        check_lines(lines, run.text)
                    piece = line[start : start + MAX_COLUMNS - column]
                    if piece:  # Graphviz refuses <B></B>
                        parts.append(self._text(run, piece))
                        align, filler = run.align or align, ""
                    start += len(piece)
                    column += len(piece)
        if lines > 1:
            parts.append(filler + (_BREAKS[align] if align else ""))
        elif align:
            parts.append(_BREAKS[align])
        return "".join(parts)

    def _text(self, style: Text, line: str = "") -> str:
        """A `Text`, or only one drawable line of it."""
        text = line or style.text
        if not line and (style.align or not (0 < len(text) <= MAX_COLUMNS and text.isprintable())):
            return self._runs((style,))
        text = html_text(text)
        if style.sub:
            if style.sup:  # Graphviz would write an SVG that is not well-formed
                raise GraphError(f"{brief(style.text)} cannot be both sub and sup; use two Texts")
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
            text = f"<FONT{self._attributes('font', font, '')}>{text}</FONT>"
        return text


def is_styled(text: Text) -> bool:
    """Whether only HTML can draw it."""
    switches = (text.bold, text.italic, text.underline, text.strike, text.sub, text.sup)
    return any(switches) or any(value is not None for value in (text.color, text.size, text.font))


def as_cell(entry: object) -> Cell:
    """Outside a Cell, a list is data such as a shape, unless it holds a label type."""
    if isinstance(entry, Cell):
        return entry
    return Cell(str(entry) if isinstance(entry, list) and not holds_label(entry) else entry)


def _is_prose(items: Sequence[object]) -> bool:
    """Whether plain values are runs, as ["n = ", 5] is, and not a shape such as ["batch", 768]."""
    texts = [item for item in items if isinstance(item, str)]
    is_shape = len(texts) < len(items) and all(t.isidentifier() or t == "?" for t in texts)
    return isinstance(items, list) and not is_shape


def _aligned(attrs: dict[str, object], content: object) -> dict[str, object]:
    """A cell takes the alignment of its first run, as <BR> aligns lines only with one another."""
    first = content[0] if isinstance(content, (list, tuple)) and content else content
    if isinstance(first, Text) and first.align and attrs.get("align") is None:
        return {**attrs, "align": first.align}
    return attrs


def _html_lines(text: str) -> str:
    if len(text) <= MAX_COLUMNS and text.isprintable():
        return html_text(text)
    lines = drawable(text.replace("\t", "    ")).split("\n")
    return "<BR/>".join([html_text(line) or " " for line in lines])  # an empty one has no height


def _with_sound_rules(cells: str) -> str:
    """A row of rules is a horizontal one. Graphviz refuses a rule with nothing on one side."""
    import re

    rows = re.sub("(?:<TR>(?:<VR/>)+</TR>)+", "<HR/>", f"<TR>{cells}</TR>")
    rows = re.sub("(?<=<TR>)(?:<VR/>)+|<VR/>(?=<VR/>|</TR>)", "", rows)
    rows = rows.removeprefix("<HR/>").removesuffix("<HR/>")
    return rows.removeprefix("<TR>").removesuffix("</TR>")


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
        digits = str(value).removesuffix(".0")
        if attribute_name(name).lower() == "rowspan" and digits.isdecimal():
            span = int(digits)
            bottom = min(top + span, len(empty_above) - 1)
            attrs[name] = span - (empty_above[bottom] - empty_above[top])
    return Cell(entry.content, **attrs)
