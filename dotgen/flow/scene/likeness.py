"""Give cards that say the same a line that tells them apart."""

from __future__ import annotations

from collections.abc import Sequence

from ..ir.spelling import WORD, clip
from ..model import Op
from . import theme
from .data import Box, Card, Line


def tell_apart(boxes: Sequence[Box], ops: Sequence[Op]) -> None:
    """Within one frame of an overview, where no row of ops leads the eye to each."""
    if not any(op.contents for op in ops):
        return
    alike: dict[object, list[tuple[Box, Op]]] = {}
    for box, op in zip(boxes, ops):
        if isinstance(box.label, Card) and op.role == "op":
            alike.setdefault((box.group, *box.label.lines), []).append((box, op))
    for twins in (twins for twins in alike.values() if len(twins) > 1):
        for (box, _), name in zip(twins, _distinct_names([op for _, op in twins])):
            if isinstance(box.label, Card) and name != box.label.lines[0].text:
                heading, *facts = box.label.lines
                own, dot, rest = facts[0].text.partition(" · ") if facts else ("", "", "")
                if own and name.endswith(own):  # a longer form of the name that it has
                    name, facts = name + dot + rest, facts[1:]
                box.label = Card([heading, Line(name, theme.SMALL, theme.MUTED), *facts])


def _distinct_names(ops: list[Op]) -> list[str]:
    """The shortest ends of their scopes that differ, else the ends of their ids."""
    paths = [".".join(op.scope).split(".") for op in ops]
    for length in range(1, max(map(len, paths)) + 1):
        ends = [".".join(path[-length:]) for path in paths]
        if len(set(ends)) == len(ends) and not any(end[:1].isdecimal() for end in ends):
            return [clip(end[::-1], WORD)[::-1] for end in ends]
    names = [op.id.removesuffix(" …") for op in ops]
    short = [name.rpartition("/")[2] for name in names]
    return [
        clip(name[::-1], WORD)[::-1] for name in (short if len(set(short)) == len(short) else names)
    ]
