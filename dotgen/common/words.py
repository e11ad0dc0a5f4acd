"""Small pieces of prose: counts, lists, and names that are safe to show."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

# The most characters that are shown of:
WORD = 40  # an attribute's or operand's name
LITERAL = 60  # a value on a box
SHORT_NAME = 80  # a name that shares its line with others
NAME = 200  # an id, a name or a type
DETAIL = 400  # a value or path in a tooltip, or at full detail


def clip(text: str, most: int = NAME) -> str:
    return (
        text if len(text) <= most else text[: most - 1].removesuffix("… ").removesuffix("…") + "…"
    )


def first_of(items: Sequence[str], most: int) -> list[str]:
    """Return the first items, and an ellipsis if there are more."""
    return list(items) if len(items) <= most else [*items[:most], "…"]


def joined(separator: str, parts: Iterable[str | None]) -> str:
    """Join the parts that are not empty."""
    return separator.join(filter(None, parts))


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


def either(words: Sequence[str]) -> str:
    """Return `a, b or c`."""
    return joined(" or ", [", ".join(words[:-1]), words[-1]])


def counted(count: int, noun: str) -> str:
    if count == 1:
        return f"1 {noun}"
    return f"{count:,} {noun}{'es' if noun.endswith('x') else 's'}"


def percent(share: float) -> str:
    """Return a whole percentage, or `<1%` where rounding would make something look like nothing."""
    text = f"{share:.0%}"
    return "<1%" if share and text == "0%" else text


def quoted(value: object) -> str:
    """Return a name for an error message: on one line, and of bounded length."""
    text = repr(value)
    return text if len(text) <= SHORT_NAME else text[: SHORT_NAME - 3] + "..."


def printable(text: str) -> str:
    """Spell out anything that a terminal would obey, hide or break the line at."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)
