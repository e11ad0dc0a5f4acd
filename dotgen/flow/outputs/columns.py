"""Text in columns, for a terminal."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence

from ..ir.spelling import printable

COLUMNS = 100  # of a screen
_GAP = "  "
_WIDEST_COLUMN = 60  # longer cells stick out, so that one long name does not pad every line
_WHEN_TIGHT = (24, 18)  # the same for the first columns of a table that is too wide
_MARGIN = re.compile(r"[+-]|[ |]*")  # a diff's sign, or the bars of repeats
_CONTINUED = "    "
_BETWEEN_ITEMS = re.compile(r"(?<=[,;·]) | (?=\{)")


def width(text: str) -> int:
    if text.isascii():
        return len(text)
    wide = sum(unicodedata.east_asian_width(char) in "WF" for char in text)
    return len(text) + wide - sum(unicodedata.combining(char) > 0 for char in text)


def aligned(rows: list[list[str]]) -> list[str]:
    """Rows of one cell are headings, and stay out of the columns. Nothing is cut short.

    A row that is too long gives up its padding, and if that is not enough goes on in more lines.
    """
    rows = [[printable(cell) for cell in row] for row in rows]
    table = [row for row in rows if len(row) > 1]
    widths = [_column_width(column, _WIDEST_COLUMN) for column in zip(*table)]
    if any(width(_padded(row, widths)) > COLUMNS for row in table):
        widths = [_column_width(column, most) for column, most in zip(zip(*table), _WHEN_TIGHT)]
    return [line for row in rows for line in (_lines(row, widths) if len(row) > 1 else row)]


def _column_width(cells: Sequence[str], most: int) -> int:
    return max((w for w in map(width, cells) if w <= most), default=0)


def _padded(row: Sequence[str], widths: Sequence[int]) -> str:
    cells = zip(row, [*widths, *[0] * len(row)])
    return _GAP.join(f"{c}{' ' * (w - width(c))}" for c, w in cells if c or w).rstrip(" ")


def _lines(row: Sequence[str], widths: Sequence[int]) -> list[str]:
    for line in (_padded(row, widths), _padded(row, widths[:1]), _padded(row, ())):
        if width(line) <= COLUMNS:
            return [line]
    margin = _MARGIN.match(row[0])
    indent = (margin[0] if margin else "") + _CONTINUED
    lines = [_padded(row[:2], widths)]
    for cell in filter(None, row[2:]):
        if width(lines[-1] + _GAP + cell) <= COLUMNS:
            lines[-1] += _GAP + cell
        else:
            lines += broken(indent + cell, indent + _GAP)
    return lines


def broken(text: str, indent: str) -> list[str]:
    """Lines within COLUMNS, as far as breaking between the items of a list can make them."""
    first, *items = _BETWEEN_ITEMS.split(text)
    lines = [first]
    for item in items:
        if width(lines[-1]) + 1 + width(item) <= COLUMNS:
            lines[-1] += " " + item
        else:
            lines.append(indent + item)
    return lines


def fitted(rows: Sequence[Sequence[str]], sides: str, shrinking: Sequence[int]) -> list[str]:
    """A table within COLUMNS, for which the widest of the `shrinking` columns are shortened.

    `sides` has "<" or ">" for each column, or "%" for one that goes closely with the one before.
    """
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [min(COLUMNS, max(map(width, column))) for column in zip(*cells)]
    gaps = [
        "" if not at or not w else " " if sides[at] == "%" else _GAP for at, w in enumerate(widths)
    ]
    for _ in range(sum(widths) + sum(map(len, gaps)) - COLUMNS):
        widths[max(shrinking, key=widths.__getitem__)] -= 1
    lines = []
    for row in cells:
        line = ""
        for cell, side, room, gap in zip(row, sides, widths, gaps):
            text = _shortened(cell, room)
            padding = " " * (room - width(text))
            line += gap + (text + padding if side == "<" else padding + text)
        lines.append(line)
    return lines


def _shortened(text: str, room: int) -> str:
    """Without its middle, since paths and shapes differ most at their ends."""
    kept = min(len(text), room)
    short = text
    while width(short) > room and kept:
        kept -= 1
        short = text[: kept // 3] + "…" + text[len(text) - (kept - kept // 3) :]
    return short


def as_text(lines: list[str]) -> str:
    return "".join(printable(line).rstrip(" ") + "\n" for line in lines)
