"""Text in columns, for a terminal."""

from __future__ import annotations

import unicodedata

from ..ir.spelling import printable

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


def as_text(lines: list[str]) -> str:
    return "".join(printable(line).rstrip(" ") + "\n" for line in lines)
