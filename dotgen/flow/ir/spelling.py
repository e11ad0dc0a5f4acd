"""How names, numbers and types are written, wherever they are shown."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from ..model import Op, Value
from .operators import Trait, has, is_glue, operator, type_family

# The most characters that are shown of:
WORD = 40  # an attribute's or operand's name
LITERAL = 60  # a value on a box
SHORT_NAME = 80  # a name that shares its line with others
NAME = 200  # an id, a name or a type
DETAIL = 400  # a value or path in a tooltip, or at full detail
_LARGEST_INDEX, _LOWEST_INDEX = str(2**63 - 1), str(-(2**63))
_MOST_OPERATORS = 3  # in the name of a group
_SHORTEST_LIST = 8  # a list with less room than this is only "[…]"


def clip(text: str, most: int = NAME) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def first_of(items: Sequence[str], most: int) -> list[str]:
    """The first items, and an ellipsis if there are more."""
    return list(items) if len(items) <= most else [*items[:most], "…"]


def joined(separator: str, parts: Iterable[str | None]) -> str:
    """Join the parts that are not empty."""
    return separator.join(filter(None, parts))


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


def either(words: Sequence[str]) -> str:
    """`a, b or c`"""
    return joined(" or ", [", ".join(words[:-1]), words[-1]])


def counted(count: int, noun: str) -> str:
    if count == 1:
        return f"1 {noun}"
    return f"{count:,} {noun}{'es' if noun.endswith('x') else 's'}"


def percent(share: float) -> str:
    """Rounding never makes something look like nothing."""
    text = f"{share:.0%}"
    return "<1%" if share and text == "0%" else text


def quoted(value: object) -> str:
    """A name for an error message: on one line, and of bounded length."""
    text = repr(value)
    return text if len(text) <= SHORT_NAME else text[: SHORT_NAME - 3] + "..."


def printable(text: str) -> str:
    """Spell out anything that a terminal would obey, hide or break the line at."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def literal(value: Any, most: int = LITERAL) -> str:
    """A JSON value, as a person would write it. With little room, a float is rounded."""
    if isinstance(value, list):
        half = most // 2
        items = [literal(item, half) for item in value[:half]] if most > _SHORTEST_LIST else ["…"]
        return clip(f"[{','.join(items)}]", most)
    if isinstance(value, float) and most <= LITERAL:
        short = f"{value:.6g}"
        return short if "." in short or "e" in short else short + ".0"
    text = str(value)
    if _LARGEST_INDEX[:-1] in text:  # how frameworks say "to the end"
        text = text.replace(_LOWEST_INDEX, "int64.min").replace(_LARGEST_INDEX, "int64.max")
    return clip(text, most)


def dims(shape: Sequence[object]) -> str:
    return clip(",".join("?" if dim is None else str(dim) for dim in shape))


def type_text(value: Value) -> str:
    """`f32[1,8]`, as much of it as is known."""
    return clip(value.dtype or "") + ("" if value.shape is None else f"[{dims(value.shape)}]")


def constant_text(value: Value) -> str:
    """A constant's value if it is short and not a weight, else its type."""
    data = setting(value)
    return (type_text(value) or "const") if data is None else literal(data)


def setting(value: Value) -> Any:
    """The data of a constant that configures an op. Weights differ by layer, so have none."""
    is_list = isinstance(value.data, list) and len(value.data) > 1
    return None if is_list and any(isinstance(n, float) for n in value.data) else value.data


def work_text(types: Mapping[str, int], most: int = _MOST_OPERATORS) -> str:
    """`Conv ×3, Add`: the operators that tell most, in their order. An ellipsis stands for more."""
    counts = {type_: count for type_, count in types.items() if not is_glue(type_)} or types
    rank = {"linear": 0, "control": 0, "norm": 1, "activation": 2}
    ranked = sorted(counts, key=lambda t: (rank.get(type_family(t), len(rank)), -counts[t]))
    return counts_text({t: n for t, n in counts.items() if t in ranked[:most]}, len(counts) > most)


def counts_text(counts: Mapping[str, int], has_more: bool = False) -> str:
    parts = [clip(type_, WORD) + (f" ×{n}" if n > 1 else "") for type_, n in counts.items()]
    return ", ".join(parts) + (" …" if has_more else "")


def title(op: Op) -> str:
    """Inputs, outputs and constants go by their names, and everything else by its operator."""
    if op.role == "op" or op.contents or has(op, Trait.CALLBACK):
        return clip(operator(op))
    return clip(op.name or op.id)
