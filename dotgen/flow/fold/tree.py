"""Arrange ops in a tree of groups by scope.

Every group is an unbroken stretch of one dependency order. That is why no way of folding the tree
can draw a cycle. A scope that the data leaves and enters again becomes several groups.
"""

from __future__ import annotations

import heapq
from collections import Counter
from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from ..ir.graph import components, positions, producers
from ..ir.operators import Trait, family, has
from ..ir.weights import is_lookup
from ..model import Op

_SMALLEST_PLUMBING = 3
UNUSED = -1  # the bundle of dead code


@dataclass(eq=False)
class Node:
    """The ops from `start` to `stop` in the order: one op, or a group of nodes."""

    kind: str  # op, module, plumbing, stretch, similar or repeat
    start: int
    stop: int
    children: list[Node] = field(default_factory=list)  # a repeat has only its first unit
    scope: tuple[str, ...] = ()
    type: str = ""
    count: int = 1  # of a repeat or of similar blocks; for a module, the parts that it is split in
    title: str = ""
    # Of a repeat: (offset in a unit, slot) -> (offset in the unit before, output) that feeds it.
    carried: dict[tuple[int, int], tuple[int, int]] = field(default_factory=dict)

    @property
    def size(self) -> int:
        return self.stop - self.start

    def walk(self) -> Iterator[Node]:
        """Each node before its children, whose list may be replaced on the way."""
        stack = [self]
        while stack:
            node = stack.pop()
            yield node
            stack.extend(reversed(node.children))

    def groups(self) -> Iterator[Node]:
        """As `walk`, without the ops, which are most nodes."""
        stack = [self]
        while stack:
            node = stack.pop()
            yield node
            stack += [child for child in reversed(node.children) if child.children]


def side_ids(ops: list[Op]) -> set[str]:
    """The ops beside the main path: those that no convolution or matrix product feeds data to."""
    main: set[str] = set()
    for op in ops:
        is_fed = not has(op, Trait.READS_ONLY_SHAPE) and not main.isdisjoint(producers(op))
        if family(op) == "linear" or is_lookup(op) or is_fed:
            main.add(op.id)
    return {op.id for op in ops if op.id not in main} if main else set()


def scope_tree(
    ops: list[Op], side: Collection[str] = (), bundles: Mapping[str, int] | None = None
) -> tuple[list[Op], Node]:
    """Return the ops in their new order, and the root.

    Beside other modules, connected `side` ops become plumbing, as do ops with one number in
    `bundles`. Those numbers are negative.
    """
    order = list(ops)
    root = Node("module", 0, len(order))
    for node in root.walk():
        if node.kind == "op":
            continue
        inside, depth = order[node.start : node.stop], len(node.scope)
        gather = node.kind == "module" and (node is root or any(op.scope[depth:] for op in inside))
        loose = [op for op in inside if gather and op.id in side and len(op.scope) == depth]
        edges = ((producer, op.id) for op in loose for producer in producers(op))
        plumbing = components([op.id for op in loose], edges)
        if gather and bundles:
            plumbing.update((op.id, bundles[op.id]) for op in inside if op.id in bundles)
        keys = [op.scope[depth] if op.scope[depth:] else plumbing.get(op.id) for op in inside]
        parts = _schedule(inside, keys)
        splits = Counter(keys[part[0]] for part in parts)
        at = node.start
        for part in parts:
            first, key = inside[part[0]], keys[part[0]]
            if isinstance(key, str):
                type_ = first.scope_types[depth] if depth < len(first.scope_types) else ""
                child = Node("module", at, at + len(part), [], (*node.scope, key), type_)
                child.count = splits[key]
                node.children.append(child)
            elif _SMALLEST_PLUMBING <= len(part) < node.size:
                child = Node("plumbing", at, at + len(part), [], node.scope)
                child.title = "unused" if key == UNUSED else ""
                node.children.append(child)
            else:
                node.children += [Node("op", n, n + 1) for n in range(at, at + len(part))]
            order[at : at + len(part)] = [inside[index] for index in part]
            at += len(part)
    return order, root


def _schedule(ops: list[Op], keys: Sequence[Hashable]) -> list[list[int]]:
    """Order the ops so that those with one key stay together wherever dependencies allow.

    An op whose key is None stands alone. Returns the stretches, as indices into `ops`.
    """
    if all(key is None for key in keys):
        return [[index] for index in range(len(ops))]
    first: dict[Hashable, int] = {}
    # A group is known by the index of its first op.
    group = [at if key is None else first.setdefault(key, at) for at, key in enumerate(keys)]
    index_of = positions(ops)
    users: list[list[int]] = [[] for _ in ops]
    waiting = [0] * len(ops)  # for each op, its inputs that are not placed yet
    blocked = [0] * len(ops)  # for each group, its inputs from other groups that are not
    for at, op in enumerate(ops):
        for producer in producers(op):
            source = index_of.get(producer, at)
            if source < at:
                users[source].append(at)
                waiting[at] += 1
                blocked[group[at]] += group[source] != group[at]
    ready: dict[int, list[int]] = {number: [] for number in group}
    for at, count in enumerate(waiting):
        if not count:
            ready[group[at]].append(at)
    whole = [number for number in ready if not blocked[number]]

    placed = [False] * len(ops)
    earliest = 0
    parts = []
    while earliest < len(ops):
        # With no group ready as a whole, one has to be split: the one that the source starts with.
        number = heapq.heappop(whole) if whole else group[earliest]
        part = []
        while ready[number]:
            at = heapq.heappop(ready[number])
            placed[at] = True
            part.append(at)
            for user in users[at]:
                waiting[user] -= 1
                if not waiting[user]:
                    heapq.heappush(ready[group[user]], user)
                if group[user] != number:
                    blocked[group[user]] -= 1
                    if not blocked[group[user]]:
                        heapq.heappush(whole, group[user])
        parts.append(part)
        while earliest < len(ops) and placed[earliest]:
            earliest += 1
    return parts
