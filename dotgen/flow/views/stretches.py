"""Group a long row of nodes that has neither scopes nor exact repeats to offer."""

from __future__ import annotations

import bisect

from .repeats import Wiring, free_units, node_keys, periodic, replace_spans
from .scopes import Node

_LONG = 24  # nodes in a row
_STRETCHES = 12


def shorten_rows(root: Node, wiring: Wiring, most: int) -> None:
    """Leave no node with more than `most` children."""
    keys = node_keys(root, [op.type for op in wiring.ops])
    for node in root.walk():
        if len(node.children) > _LONG and node.kind != "similar":
            known = all(child in keys for child in node.children)
            node.children = _group_similar(node, keys, wiring) if known else node.children
        if len(node.children) > most:
            node.children = _group_evenly(node, wiring, min(most, _STRETCHES))


def _group_similar(node: Node, keys: dict[Node, int], wiring: Wiring) -> list[Node]:
    """Blocks with the same types of op but other sizes, such as the layers of a DenseNet."""
    items = node.children
    taken = [False] * len(items)
    spans = {}
    for stretch in periodic(items, keys):
        for bounds in free_units(items, stretch, taken, wiring):
            begin, end = bounds[0], bounds[-1]
            if len(bounds) > 3 and end - begin < len(items):
                units = [_stretch(items[a:b], node) for a, b in zip(bounds, bounds[1:])]
                group = Node("similar", units[0].start, units[-1].stop, units, node.scope)
                group.count = len(units)
                spans[begin] = (end, group)
                taken[begin:end] = [True] * (end - begin)
    return replace_spans(items, spans)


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
