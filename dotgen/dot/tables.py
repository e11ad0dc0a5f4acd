"""Spell tables, cells and styled text in Graphviz's HTML-like markup."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import accumulate

from .errors import GraphError
from .escape import brief, check_lines, clean, drawable, html_text, is_one_line, wrap
from .hover import markup_text
from .labels import (
    LINE_ENDS,
    Cell,
    Html,
    Image,
    Rule,
    Table,
    Text,
    check_nesting,
    is_label,
    plain_text,
)
from .names import PortNames
from .slips import attribute_slip, report
from .values import CACHE_SIZE, CACHEABLE, attribute_name, check_tag, html_attribute

HTML_PORT = r"""(?i)\sport\s*=\s*["']([^"']*)"""
_BREAKS = {align: f'<BR ALIGN="{align.upper()}"/>' if align else "<BR/>" for align in LINE_ENDS}
_SWITCHES = ("sub", "sup", "strike", "underline", "italic", "bold")
_STYLE_TAGS = dict(zip(_SWITCHES, ("SUB", "SUP", "S", "U", "I", "B")))  # from the innermost out
_MAX_HOVER = 200  # characters of a linked cell's text that become its tooltip


class _Line:
    """A line of a cell's text, while runs are added to it."""

    def __init__(self) -> None:
        self.parts: list[str] = []
        self.width = 0  # in characters
        self.align: str | None = None  # that of its last aligned run


class HtmlSpeller:
    """Spells one label as markup, and collects its ports on the way."""

    def __init__(self, check: bool | None) -> None:
        self.check = check
        self.ports = PortNames()

    def table(self, table: Table, depth: int = 0) -> str:
        """Spell a `<TABLE>` that lies within `depth` others."""
        check_nesting(depth, "a Table")
        rows = [self._row(row, depth) for row in _without_empty_rows(table.rows)]
        body = _joined(rows, "<HR/>") or "<TR><TD></TD></TR>"  # Graphviz insists on a cell
        return f"<TABLE{self._attributes('table', table.attrs, body)}>{body}</TABLE>"

    def _row(self, row: Sequence[object], depth: int) -> str:
        """Spell a `<TR>`. A row of nothing but rules is a horizontal rule."""
        cells = []
        for entry in row:
            if type(entry) is str:
                cells.append(_text_cell(entry))
            elif isinstance(entry, Rule):
                cells.append("<VR/>")
            else:
                cells.append(self.cell(as_cell(entry), depth))
        body = _joined(cells, "<VR/>")
        return f"<TR>{body}</TR>" if body else "<HR/>"

    def cell(self, cell: Cell, depth: int = 0) -> str:
        """Spell a `<TD>`."""
        body = self.content(cell.content, depth)
        return f"<TD{self._attributes('cell', _aligned_attrs(cell), body)}>{body}</TD>"

    def content(self, content: object, depth: int = 0) -> str:
        """Spell what a cell holds."""
        if isinstance(content, Text) and not content.align and is_one_line(content.text):
            return self._styled(content.text, content)
        if isinstance(content, (Text, Html)):
            return self._runs([content])
        if isinstance(content, (list, tuple)) and (is_label(content) or _is_prose(content)):
            return self._runs(content)
        if not is_label(content):
            return html_lines(plain_text(content, "a cell"))
        if isinstance(content, Table):
            return self.table(content, depth + 1)
        if isinstance(content, Image):
            attrs = {"src": content.path, "scale": content.scale}
            return f"<IMG{self._attributes('image', attrs)}/>"
        raise GraphError(f"a cell cannot hold a {type(content).__name__}")

    def _runs(self, runs: Sequence[object]) -> str:
        """Spell runs of text, `Text` and `Html` that follow one another."""
        lines = [_Line()]
        for run in runs:
            if isinstance(run, Text):
                self._add_text(lines, run)
            elif isinstance(run, Html):
                self.ports.add_verbatim(HTML_PORT, run.markup)
                lines[-1].parts.append(run.markup)
            elif is_label(run):
                raise GraphError(f"a run is text, Text or Html; give {brief(run)} its own cell")
            else:
                self._add_text(lines, Text(run))
        blank = " " if len(lines) > 1 else ""  # an empty line would have no height
        markup = "".join("".join(line.parts or blank) + _BREAKS[line.align] for line in lines)
        return markup if lines[-1].align else markup.removesuffix("<BR/>")

    def _add_text(self, lines: list[_Line], run: Text) -> None:
        """Continue the last line with a run, and start a new line at each of the run's breaks."""
        line = lines[-1]
        # The padding stands for what the line holds already, so that it wraps at the right place.
        padded = " " * line.width + clean(run.text).replace("\t", "    ")
        pieces = wrap(padded)[line.width :].split("\n")
        check_lines(len(lines) + len(pieces) - 1, run.text)
        for index, piece in enumerate(pieces):
            if index > 0:
                line.align = run.align or line.align
                line = _Line()
                lines.append(line)
            if piece:  # Graphviz refuses <B></B>
                line.parts.append(self._styled(piece, run))
                line.width += len(piece)
                line.align = run.align or line.align

    def _styled(self, piece: str, style: Text) -> str:
        """Put a piece of one line within the tags of a style."""
        if style.sub and style.sup:  # Graphviz would write an SVG that is not well-formed
            raise GraphError(f"{brief(style.text)} cannot be both sub and sup; use two Texts")
        markup = html_text(piece)
        for switch, tag in _STYLE_TAGS.items():
            if getattr(style, switch):
                markup = f"<{tag}>{markup}</{tag}>"
        if _has_font(style):
            font = {"color": style.color, "point-size": style.size, "face": style.font}
            markup = f"<FONT{self._attributes('font', font)}>{markup}</FONT>"
        return markup

    def _attributes(self, element: str, attrs: Mapping[str, object], body: str = "") -> str:
        """Spell the attributes in the tag of a table, cell, font or image that holds `body`."""
        text = ""
        for given, value in attrs.items():
            if value is None:
                continue
            if given.lower() in ("port", "port_"):
                text += f' PORT="{self.ports.add(value)}"'
                continue
            spell = _cached_tag_attribute if type(value) in CACHEABLE else _tag_attribute
            spelled, slip = spell(element, given, value, self.check)
            if slip:
                report(slip, self.check)
            text += spelled
        has_link, has_tooltip = ' HREF="' in text, ' TOOLTIP="' in text or ' TITLE="' in text
        if has_link and not has_tooltip:  # or the tooltip is the word <TABLE>
            text += html_attribute("tooltip", markup_text(body)[:_MAX_HOVER] or " ")
        elif has_tooltip and not has_link:  # or the tooltip is left out
            text += ' HREF=""'
        check_tag(text)
        return text


def _tag_attribute(
    element: str, given: str, value: object, check: bool | None
) -> tuple[str, str | None]:
    """Return an attribute as it is written in a tag, and the slip in it, if any."""
    name = attribute_name(given).lower()
    return html_attribute(name, value), attribute_slip(element, name, value, check)


_cached_tag_attribute = lru_cache(CACHE_SIZE)(_tag_attribute)


def is_styled(text: Text) -> bool:
    """Whether a `Text` has a style that only HTML can draw."""
    return any(getattr(text, switch) for switch in _STYLE_TAGS) or _has_font(text)


def _has_font(text: Text) -> bool:
    return text.color is not None or text.size is not None or text.font is not None


def as_cell(entry: object) -> Cell:
    """Put a row's entry in a `Cell`. A bare list is data to print, unless it holds a label type."""
    if isinstance(entry, Cell):
        return entry
    return Cell(str(entry) if isinstance(entry, list) and not is_label(entry) else entry)


def _is_prose(items: Sequence[object]) -> bool:
    """Whether plain values are runs, as ["n = ", 5] is, and not a shape such as ["batch", 768]."""
    texts = [item for item in items if isinstance(item, str)]
    is_shape = len(texts) < len(items) and all(t.isidentifier() or t == "?" for t in texts)
    return isinstance(items, list) and not is_shape


def _aligned_attrs(cell: Cell) -> dict[str, object]:
    """Give a cell the alignment of its first run, as <BR> aligns lines only with one another."""
    content = cell.content
    first = content[0] if isinstance(content, (list, tuple)) and content else content
    if isinstance(first, Text) and first.align and cell.attrs.get("align") is None:
        return {**cell.attrs, "align": first.align}
    return cell.attrs


def html_lines(text: str) -> str:
    """Spell text that has no style."""
    lines = html_text(drawable(text.replace("\t", "    ")))
    if "\n" not in lines:
        return lines
    return "<BR/>".join(line or " " for line in lines.split("\n"))  # an empty one has no height


@lru_cache(CACHE_SIZE)  # tables often have headings in common
def _text_cell(text: str) -> str:
    return f"<TD>{html_lines(text)}</TD>"


def _joined(parts: list[str], rule: str) -> str:
    """Join rows or cells, without any rule that has nothing on one side: Graphviz refuses it."""
    if rule in parts:
        parts = [part for before, part in zip([rule, *parts], parts) if not before == part == rule]
    return "".join(parts).removesuffix(rule)


def _without_empty_rows(rows: list[list[object]]) -> list[list[object]]:
    """Drop the empty rows, which Graphviz refuses. A cell that spanned one then spans one less."""
    if all(rows):
        return rows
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
    """Take the empty rows out of the `rowspan` of a cell that starts in row `top`."""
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
