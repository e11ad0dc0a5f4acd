"""Let casts, reshapes, slices and the like ride in the box of a neighbour."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from ..ir.graph import producers
from ..model import Frame, Op
from .edges import Instance
from .tree import Node

_GLUE_SHARE = 0.2  # of the boxes. Within it, a join such as a concatenation is worth showing


@dataclass(eq=False)
class Part:
    """A closed node of the tree, with the glue that has joined it."""

    node: Node
    frames: tuple[Frame, ...]
    shifts: list[int]  # in the order, to each of the places where it occurs
    instances: list[tuple[Instance, ...]]  # of those places
    before: list[Part] = field(default_factory=list)
    after: list[Part] = field(default_factory=list)
    # The parts on the other end of its edges. None is a terminal, or a part in another repeat.
    sources: set[Part | None] = field(default_factory=set)
    users: set[Part | None] = field(default_factory=set)

    def nodes(self) -> list[Node]:
        return sorted((p.node for p in (*self.before, self, *self.after)), key=lambda n: n.start)


def with_riders(
    parts: list[Part], order: list[Op], others: Iterable[Op], glue: Collection[Node]
) -> list[Part]:
    """The parts that keep a box. `others` are the terminals.

    A part only moves to the place of its last source or its first user, which makes no cycle.
    """
    _link(parts, order, others)
    kept = dict.fromkeys(parts)

    def is_crowded() -> bool:
        return sum(part.node in glue for part in kept) > _GLUE_SHARE * len(kept)

    def join(part: Part, host: Part | None, is_after: bool) -> bool:
        if host is None or host.frames != part.frames:
            return False
        _join(part, host, is_after)
        del kept[part]
        return True

    for part in [part for part in kept if part.node in glue]:
        if len(part.sources) == 1:
            join(part, next(iter(part.sources)), is_after=True)
    for part in [part for part in reversed(kept) if part.node in glue]:
        if len(part.users) == 1 and (len(part.sources) <= 1 or is_crowded()):
            join(part, next(iter(part.users)), is_after=False)
    places = {part: at for at, part in enumerate(parts)}
    for part in sorted((part for part in kept if part.node in glue), key=lambda p: p.node.size):
        # One op would seem to have operands and users that are not its own, so these join folds.
        for neighbours, pick, is_after in ((part.users, min, False), (part.sources, max, True)):
            inner = [other for other in neighbours if other is not None]
            host = pick(inner, key=places.__getitem__, default=None)
            is_safe = host is not None and (
                host.node.size > 1 or (host.node in glue and not is_after)
            )
            if is_safe and None not in neighbours and is_crowded() and join(part, host, is_after):
                break
    return list(kept)


def _link(parts: list[Part], order: list[Op], others: Iterable[Op]) -> None:
    homes = {
        op.id: (part, instances)
        for part in parts
        for shift, instances in zip(part.shifts, part.instances)
        for op in order[part.node.start + shift : part.node.stop + shift]
    }
    for op in [*order, *others]:
        head, inside = homes.get(op.id, (None, ()))
        for producer in producers(op):
            tail, within = homes.get(producer, (None, ()))
            is_near = inside == within
            if tail is head and is_near:
                continue
            if head:
                head.sources.add(tail if is_near else None)
            if tail:
                tail.users.add(head if is_near else None)


def _join(part: Part, host: Part, is_after: bool) -> None:
    (host.after if is_after else host.before).extend([*part.before, part, *part.after])
    host.sources = (host.sources | part.sources) - {host, part}
    host.users = (host.users | part.users) - {host, part}
    for source in filter(None, part.sources - {host}):
        source.users = source.users - {part} | {host}
    for user in filter(None, part.users - {host}):
        user.sources = user.sources - {part} | {host}
