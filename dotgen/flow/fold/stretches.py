"""Group a long row of nodes that has neither scopes nor exact repeats to offer."""

from __future__ import annotations

import bisect
import itertools

from .repeats import Wiring, free_units, node_keys, periodic, replace_spans
from .tree import Node

_LONG = 24  # nodes in a row
_SHORT = 4
_STRETCHES = 12


def shorten_rows(root: Node, wiring: Wiring, most: int) -> None:
    """Leave no node with more than `most` children."""
    keys = node_keys(root, [op.type for op in wiring.ops])
    for node in root.walk():
        if node.kind == "similar":
            continue
        if len(node.children) > _LONG:
            node.children = _group_similar(node, keys, wiring)
        if len(node.children) > _LONG:
            node.children = _group_between(node)
        if len(node.children) > most:
            node.children = _group_evenly(node, wiring, min(most, _STRETCHES))


def _group_similar(node: Node, keys: dict[Node, int], wiring: Wiring) -> list[Node]:
    """Blocks with the same types of op but other sizes, such as the layers of a DenseNet."""
    items = node.children
    for item in items:
        if item.kind == "repeat" or item not in keys:
            keys[item] = -1 - item.start  # like no other, so that exact repeats stay in sight
    taken = [False] * len(items)
    spans = {}
    for stretch in periodic(items, keys):
        for bounds in free_units(items, stretch, taken, wiring):
            begin, end = bounds[0], bounds[-1]
            if len(bounds) > 3 and end - begin < len(items):
                units = [_stretch(items[a:b], node) for a, b in zip(bounds, bounds[1:])]
                # Opened, the group shows its first block and one box for the rest.
                rest = Node("similar", units[1].start, units[-1].stop, units[1:], node.scope)
                group = Node("similar", units[0].start, rest.stop, [units[0], rest], node.scope)
                group.count, rest.count = len(units), len(units) - 1
                spans[begin] = (end, group)
                taken[begin:end] = [True] * (end - begin)
    return replace_spans(items, spans)


def _group_between(node: Node) -> list[Node]:
    """The plain ops between repeated blocks, such as a network's stem and transitions."""
    if not any(child.kind in ("repeat", "similar") for child in node.children):
        return node.children
    result: list[Node] = []
    for plain, run in itertools.groupby(node.children, lambda n: n.kind in ("op", "plumbing")):
        items = list(run)
        result += [_stretch(items, node)] if plain and len(items) > _SHORT else items
    return result


def _group_evenly(node: Node, wiring: Wiring, count: int) -> list[Node]:
    """Cut a row into at most `count` stretches: round its largest nodes, then where it is thin."""
    items = node.children
    cuts = {0, len(items)}
    for at in sorted(range(len(items)), key=lambda at: -items[at].size)[: (count - 1) // 4]:
        if items[at].size * count >= node.size:
            cuts |= {at, at + 1}
    starts = [item.start for item in items]
    more = count + 1 - len(cuts)
    step = node.size / (more + 1)
    for number in range(1, more + 1):
        ideal = node.start + number * step
        low = min(max(1, bisect.bisect_left(starts, ideal - step / 3)), len(items) - 1)
        high = max(low + 1, bisect.bisect_right(starts, ideal + step / 3))
        near = range(low, high)
        cuts.add(min(near, key=lambda at: (wiring.width[starts[at]], abs(starts[at] - ideal))))
    bounds = sorted(cuts)
    return [_stretch(items[a:b], node) for a, b in zip(bounds, bounds[1:])]


def _stretch(items: list[Node], parent: Node) -> Node:
    if len(items) == 1:
        return items[0]
    return Node("stretch", items[0].start, items[-1].stop, items, parent.scope)
