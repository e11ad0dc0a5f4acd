"""Give cards that say the same a line that tells them apart."""

from __future__ import annotations

from collections.abc import Sequence

from ...common.words import WORD, clip
from ...picture import theme
from ...picture.scene import Box, Card, Line
from ..ir.scopes import distinct_ends
from ..model import Op


def tell_apart(boxes: Sequence[Box], ops: Sequence[Op]) -> None:
    """Name the cards that say the same within one frame of an overview."""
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
    """Return the shortest ends of their scopes that differ, else the ends of their ids."""
    ends = distinct_ends({tuple(op.scope) for op in ops})
    if len(set(ends.values())) == len(ops):
        return [clip(ends[tuple(op.scope)][::-1], WORD)[::-1] for op in ops]
    names = [op.id.removesuffix(" …") for op in ops]
    short = [name.rpartition("/")[2] for name in names]
    return [
        clip(name[::-1], WORD)[::-1] for name in (short if len(set(short)) == len(short) else names)
    ]
