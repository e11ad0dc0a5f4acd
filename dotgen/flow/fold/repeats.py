"""Find blocks that repeat. Names only suggest them; ops, attributes, shapes and wiring decide."""

from __future__ import annotations

import itertools
import re
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import replace

from ..ir.equality import signature, value_key
from ..ir.graph import output, positions, producers
from ..ir.scopes import name_range, scope_name
from ..model import Op, Value
from .tree import Node

_LEAST_SAVED = 8  # ops
_FEWEST_PARALLEL = 4  # q, k and v are alike, but a reader wants to see all three
_PERIODS_TRIED = 4  # for each item: the distances to this many later items like it
_EFFORT = 24  # comparisons for each op, after which a hostile graph gets no more repeats

Source = tuple[int, int]  # the producer's position, and which of its outputs


class Wiring:
    """The ops of a tree by position, followed by the inputs and outputs outside it."""

    def __init__(
        self, ops: list[Op], fingerprints: Mapping[str, Hashable], weights: set[str]
    ) -> None:
        self.ops, self.weights = ops, weights
        position = positions(ops)
        self.sources: list[list[Source | None]] = [
            [ref and (position[ref[0]], ref[1]) for ref in op.inputs] for op in ops
        ]
        self.first_use: dict[Source, int] = {}
        self.last_use: dict[Source, int] = {}
        self.last_inner_use: dict[Source, int] = {}  # a forward graph also returns its weights
        for at, sources in enumerate(self.sources):
            for source in filter(None, sources):
                self.first_use.setdefault(source, at)
                self.last_use[source] = at
                if ops[at].role != "output":
                    self.last_inner_use[source] = at
        self.used_outputs: list[list[int]] = [[] for _ in ops]
        changes = [0] * (len(ops) + 1)
        for (at, index), last in self.last_use.items():
            self.used_outputs[at].append(index)
            if at < last:
                changes[at + 1] += 1
                changes[last + 1] -= 1
        self.width = list(itertools.accumulate(changes))  # the values alive just before each op
        numbers: dict[Hashable, int] = {}
        signatures = (signature(op, fingerprints, weights) for op in _without_stated_types(ops))
        self.keys = [numbers.setdefault(key, len(numbers)) for key in signatures]


def _without_stated_types(ops: list[Op]) -> list[Op]:
    """A file may state only the types of its outputs, which would set the last layer apart."""
    results = {producer for op in ops if op.role == "output" for producer in producers(op)}
    untyped = {op.id: op for op in ops if op.role == "op" and output(op, 0).shape is None}

    def unstated(op: Op) -> Op:
        like = output(untyped[next(p for p in producers(op) if p in untyped)], 0)
        return replace(op, outputs=[Value(like.dtype and value.dtype) for value in op.outputs])

    return [
        unstated(op)
        if op.id in results and op.role == "op" and not untyped.keys().isdisjoint(producers(op))
        else op
        for op in ops
    ]


def node_keys(root: Node, op_keys: Sequence[Hashable]) -> dict[Node, int]:
    """Number the nodes, so that those with the same ops in the same modules are equal."""
    numbers: dict[Hashable, int] = {}
    keys: dict[Node, int] = {}
    for node in reversed(list(root.groups())):
        for child in node.children:
            if child.kind == "op":
                keys[child] = numbers.setdefault((op_keys[child.start],), len(numbers))
        name = re.sub(r"\d+", "", node.scope[-1]) if node.kind == "module" and node.scope else ""
        inside = tuple([keys[child] for child in node.children])
        keys[node] = numbers.setdefault((name, node.type, inside), len(numbers))
    return keys


def periodic(items: list[Node], keys: Mapping[Node, int]) -> list[tuple[int, int, int]]:
    """Stretches of items that repeat, as (start, stop, period), the most ops saved first."""
    sequence = [keys[item] for item in items]
    later = [len(items)] * (len(items) + 1)  # where each item's key next occurs
    seen: dict[int, int] = {}
    for at in reversed(range(len(items))):
        later[at], seen[sequence[at]] = seen.get(sequence[at], len(items)), at
    found = []
    scanned: dict[int, int] = {}
    effort = _EFFORT * len(items)
    for at in range(len(items)):
        twin = at
        for _ in range(_PERIODS_TRIED):
            twin = later[twin]
            period = twin - at
            if twin == len(items) or at < scanned.get(period, 0) or effort < 0:
                continue
            start, stop = at, twin
            while start and sequence[start - 1] == sequence[start - 1 + period]:
                start -= 1
            while stop < len(items) and sequence[stop] == sequence[stop - period]:
                stop += 1
            scanned[period] = stop - period
            effort -= stop - start - period
            if stop - start >= 2 * period:
                found.append((start, stop, period))

    def saved(stretch: tuple[int, int, int]) -> int:
        start, stop, period = stretch
        return ((stop - start) // period - 1) * (items[start + period].start - items[start].start)

    return sorted((s for s in found if saved(s) >= _LEAST_SAVED), key=saved, reverse=True)


def free_units(
    items: list[Node], stretch: tuple[int, int, int], taken: list[bool], wiring: Wiring
) -> Iterator[list[int]]:
    """Cut each untaken part of a stretch into units, where the fewest values cross."""
    start, stop, period = stretch
    for is_taken, run in itertools.groupby(range(start, stop), taken.__getitem__):
        free = list(run)
        count, slack = divmod(len(free), period)
        if not is_taken and count >= 2:
            # Of equal choices the last is best: a block ends with its activation, not starts.
            first = min(reversed(free[: slack + 1]), key=lambda at: wiring.width[items[at].start])
            yield list(range(first, first + count * period + 1, period))


def replace_spans(items: list[Node], spans: dict[int, tuple[int, Node]]) -> list[Node]:
    result, at = [], 0
    while at < len(items):
        at, node = spans.get(at, (at + 1, items[at]))
        result.append(node)
    return result


def find_repeats(root: Node, wiring: Wiring) -> None:
    """Put a repeat in place of each run of equal units, at every level of the tree."""
    keys = node_keys(root, wiring.keys)
    for node in root.walk():
        items = node.children
        taken = [False] * len(items)
        spans: dict[int, tuple[int, Node]] = {}
        effort = _EFFORT * node.size
        for stretch in periodic(items, keys) if len(items) > 1 else ():
            for bounds in free_units(items, stretch, taken, wiring) if effort > 0 else ():
                size = items[bounds[1]].start - items[bounds[0]].start
                at = 0
                while at < len(bounds) - 2 and effort > 0:
                    begin, end = bounds[at], bounds[at + 1]
                    count, carried = _verify(wiring, items[begin].start, size, len(bounds) - 1 - at)
                    effort -= (count + 1) * size
                    if (count - 1) * size < _LEAST_SAVED or (
                        not carried and count < _FEWEST_PARALLEL
                    ):
                        at += 1
                        continue
                    stop = bounds[at + count]
                    repeat = _repeat(items[begin:end], items[bounds[at + count - 1] : stop], node)
                    repeat.count, repeat.carried = count, carried
                    spans[begin] = (stop, repeat)
                    taken[begin:stop] = [True] * (stop - begin)
                    at += count
        node.children = replace_spans(items, spans)


def _repeat(first: list[Node], last: list[Node], parent: Node) -> Node:
    start = first[0].start
    unit = first[0]
    if len(first) > 1:
        unit = Node("stretch", start, first[-1].stop, first, parent.scope)
    firsts, lasts = ([scope_name(n.scope) for n in u if n.kind == "module"] for u in (first, last))
    title = name_range(firsts[0], lasts[-1]) if firsts else ""
    return Node("repeat", start, last[-1].stop, [unit], parent.scope, title=title)


def _verify(
    wiring: Wiring, start: int, size: int, most: int
) -> tuple[int, dict[tuple[int, int], Source]]:
    """Count the units from `start`, already known to hold equal ops, that are wired alike.

    Also returns the slots, as (offset, slot), that take a result of the previous unit, and which.
    """
    pattern = None
    count = 1
    while count < most:
        links = _links(wiring, start, start + count * size, size)
        if links is None or (pattern is not None and links != pattern):
            break
        pattern = links
        count += 1

    # What a unit hands to the world, every unit must. Only the last may hand on more.
    def exports(unit: int) -> set[Source]:
        first = start + unit * size
        return {
            (at - first, index)
            for at in range(first, first + size)
            for index in wiring.used_outputs[at]
            if wiring.last_use[at, index] >= start + count * size
        }

    expected = exports(0)
    for unit in range(1, count):
        found = exports(unit)
        if found != expected:
            count = unit + 1 if found > expected else unit
            break
    carried = {slot: link for slot, link in (pattern or {}).items() if isinstance(link, tuple)}
    return count, carried


def _links(
    wiring: Wiring, run: int, start: int, size: int
) -> dict[tuple[int, int], Hashable] | None:
    """Compare a unit with the one before, and say how each slot that leaves it is fed."""
    links: dict[tuple[int, int], Hashable] = {}
    replaced: dict[Source, Source] = {}
    for at in range(start, start + size):
        for slot, (old, new) in enumerate(zip(wiring.sources[at - size], wiring.sources[at])):
            if old is None or new is None:
                continue
            inside = start <= new[0] < start + size
            if inside or start - size <= old[0] < start:
                if not inside or (old[0] + size, old[1]) != new:
                    return None
            elif old == new:
                links[at - start, slot] = "shared"
            elif replaced.setdefault(new, old) != old:
                return None
            elif start - size <= new[0] < start:
                links[at - start, slot] = (new[0] - start + size, new[1])
            elif run <= new[0] < start or not _alike(wiring, old, new):
                return None
            elif _only_for(wiring, old, start - size, size) and _only_for(wiring, new, start, size):
                links[at - start, slot] = "own"
            else:
                return None
    return links


def _only_for(wiring: Wiring, source: Source, start: int, size: int) -> bool:
    """Each layer may have a cache of its own. Layers that take turns at two masks differ."""
    return start <= wiring.first_use[source] and wiring.last_inner_use[source] < start + size


def _alike(wiring: Wiring, old: Source, new: Source) -> bool:
    a, b = wiring.ops[old[0]], wiring.ops[new[0]]
    left = value_key(output(a, old[1]), a.id in wiring.weights)
    return a.type == b.type and left == value_key(output(b, new[1]), b.id in wiring.weights)
