"""Text in columns, for a terminal."""

from __future__ import annotations

import unicodedata
from collections.abc import Sequence

from ..ir.spelling import printable

COLUMNS = 100  # of a screen
_GAP = "  "
_WIDEST_COLUMN = 60  # longer cells stick out, so that one long name does not pad every line


def width(text: str) -> int:
    if text.isascii():
        return len(text)
    wide = sum(unicodedata.east_asian_width(char) in "WF" for char in text)
    return len(text) + wide - sum(unicodedata.combining(char) > 0 for char in text)


def aligned(rows: list[list[str]]) -> list[str]:
    """Rows of one cell are headings, and stay out of the columns."""
    rows = [[printable(cell) for cell in row] for row in rows]
    widths = [
        max((w for w in map(width, column) if w <= _WIDEST_COLUMN), default=0)
        for column in zip(*(row for row in rows if len(row) > 1))
    ]
    return [
        "  ".join(c + " " * (w - width(c)) for c, w in zip(row, widths) if c or w)
        if len(row) > 1
        else row[0]
        for row in rows
    ]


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
