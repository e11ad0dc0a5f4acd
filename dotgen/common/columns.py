"""Text in columns, for a terminal."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence

from .words import printable

COLUMNS = 100  # of a screen
_GAP, _CONTINUED = "  ", "    "
_WIDEST_COLUMN = 60  # longer cells stick out, so that one long name does not pad every line
_WHEN_TIGHT = (24, 18)  # the same for the first columns of a table that is too wide
_NAME_ROOM = 1.8  # how much wider than the others a table's names stay, as they tell rows apart
_BETWEEN_ITEMS = re.compile(r"(?<=,) ")


def width(text: str) -> int:
    if text.isascii():
        return len(text)
    wide = sum(unicodedata.east_asian_width(char) in "WF" for char in text)
    return len(text) + wide - sum(unicodedata.combining(char) > 0 for char in text)


def aligned(rows: list[list[str]]) -> list[str]:
    """Return aligned lines. Each row is a heading, or a name, result, call and remark.

    A row that is too long loses its padding. Then it is broken, if its parts would all fit.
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
    line = _one_line(row, widths)
    if width(line) <= COLUMNS:
        return [line]
    # The call moves down. The remark stays with the id if it can, so that a search finds both.
    name, result, call, remark = row
    margin = name[: len(name) - len(name.lstrip(" |"))]  # with the bars of repeats
    indent = margin + _CONTINUED
    head, rest = _one_line([name, result, remark], widths), broken(indent + call, indent + _GAP)
    if width(head) > COLUMNS:
        head = _one_line([name, result], widths)
        rest += [indent + remark] if remark else []
    return [head, *rest] if all(width(part) <= COLUMNS for part in (head, *rest)) else [line]


def _one_line(row: Sequence[str], widths: Sequence[int]) -> str:
    lines = (_padded(row, widths[:count]) for count in range(len(widths), 0, -1))
    return next((line for line in lines if width(line) <= COLUMNS), _padded(row, ()))


def overhang(row: Sequence[str]) -> int:
    """Return by how much a row is too long, even without padding."""
    return max(0, width(_padded(row, ())) - COLUMNS)


def broken(text: str, indent: str) -> list[str]:
    """Return lines within COLUMNS, as far as breaking between the items of a list can make them."""
    first, *items = _BETWEEN_ITEMS.split(text)
    lines = [first]
    for item in items:
        if width(f"{lines[-1]} {item}") <= COLUMNS:
            lines[-1] += " " + item
        else:
            lines.append(indent + item)
    return lines


def fitted(rows: Sequence[Sequence[str]], sides: str, shrinking: Sequence[int]) -> list[str]:
    """Return a table within COLUMNS, for which the widest of the `shrinking` columns are shortened.

    `sides` has "<" or ">" for each column, or "%" for one that goes closely with the one before.
    """
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [min(COLUMNS, max(map(width, column))) for column in zip(*cells)]
    gaps = [
        "" if not at or not w else " " if sides[at] == "%" else _GAP for at, w in enumerate(widths)
    ]
    for _ in range(sum(widths) + sum(map(len, gaps)) - COLUMNS):
        widths[max(shrinking, key=lambda at: widths[at] / (_NAME_ROOM if at == 0 else 1))] -= 1
    lines = []
    for row in cells:
        line = ""
        for cell, side, room, gap in zip(row, sides, widths, gaps):
            text = shortened(cell, room)
            padding = " " * (room - width(text))
            line += gap + (text + padding if side == "<" else padding + text)
        lines.append(line)
    return lines


def shortened(text: str, room: int) -> str:
    """Cut out a text's middle, since paths and shapes differ most at their ends."""
    kept = min(len(text), room)
    short = text
    while width(short) > room and kept:
        kept -= 1
        short = text[: kept // 3] + "…" + text[len(text) - (kept - kept // 3) :]
    return short


def as_text(lines: list[str]) -> str:
    return "".join(printable(line).rstrip(" ") + "\n" for line in lines)
