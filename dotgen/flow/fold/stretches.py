"""Group a long row of nodes that has neither scopes nor exact repeats to offer."""

from __future__ import annotations

import bisect
import itertools
from collections.abc import Callable, Collection

from ..ir.graph import components, producers
from ..ir.operators import family
from ..model import Op
from .repeats import Wiring, free_units, node_keys, periodic, replace_spans
from .tree import Node

_LONG = 24  # nodes in a row
_SHORT = 4
_STRETCHES = 12
_MOST_OF_THE_COST = 0.5
_LOOSE, _MOST_LOOSE = ("op", "plumbing", "stretch"), 8
_FEWEST_LIGHT = 3  # elementwise ops in a row
_MOST_RIDERS = 4  # to a box. Not all glue finds a neighbour to ride with


def shorten_rows(root: Node, wiring: Wiring, budget: int, glue: Collection[Node]) -> None:
    """Leave no node with more children than the budget has room for, not counting glue."""
    keys = node_keys(root, [op.type for op in wiring.ops])
    for node in root.groups():
        most = budget if node is root else max(budget * 2 // 3, _SHORT)
        long = min(_LONG, most)
        if node.kind == "similar":
            continue
        if sum(child.kind == "module" and child.size > 1 for child in node.children) > 1:
            node.children = _group_loose(node, glue)
        if _length(node, glue) > long:
            node.children = _group_similar(node, keys, wiring)
        if _length(node, glue) > long:
            node.children = _group_between(node)
        if _length(node, glue) > most:
            node.children = _group_evenly(node, wiring, min(most, _STRETCHES))


def make_room(
    root: Node, cost: Callable[[Node], float], budget: int, glue: Collection[Node]
) -> None:
    """Where one child has most of the cost and could not be opened, gather those round it."""
    node = root
    while node.children and node.kind not in ("repeat", "similar"):
        at = max(range(len(node.children)), key=lambda at: cost(node.children[at]))
        main = node.children[at]
        if cost(main) < _MOST_OF_THE_COST * cost(root) or main.kind == "op":
            return
        if _length(node, glue) + _length(main, glue) > budget:
            before, after = node.children[:at], node.children[at + 1 :]
            sides = [[_stretch(s, node)] if len(s) > _SHORT else s for s in (before, after)]
            node.children = [*sides[0], main, *sides[1]]
        budget -= _length(node, glue) - 1
        node = main


def _length(node: Node, glue: Collection[Node]) -> int:
    return max(
        sum(child not in glue for child in node.children), len(node.children) // _MOST_RIDERS
    )


def gather_arithmetic(root: Node, order: list[Op], glue: Collection[Node]) -> None:
    """Make one stretch of each run of elementwise ops that stands among heavier things."""

    def is_light(node: Node) -> bool:
        kinds = ("arithmetic", "activation")
        return node.kind == "op" and (node in glue or family(order[node.start]) in kinds)

    for node in list(root.groups()):
        if all(map(is_light, node.children)) or node.kind in ("repeat", "plumbing"):
            continue
        children: list[Node] = []
        for light, run in itertools.groupby(node.children, is_light):
            items = list(run)
            ops = [order[item.start] for item in items]
            edges = ((producer, op.id) for op in ops for producer in producers(op))
            is_joined = light and len(set(components([op.id for op in ops], edges).values())) == 1
            is_long = sum(item not in glue for item in items) >= _FEWEST_LIGHT
            children += [_stretch(items, node)] if is_joined and is_long else items
        node.children = children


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


def _group_loose(node: Node, glue: Collection[Node]) -> list[Node]:
    """Many ops of no module would take the boxes that the modules round them need."""
    result: list[Node] = []
    for loose, run in itertools.groupby(node.children, lambda n: n.kind in _LOOSE):
        items = list(run)
        is_many = loose and sum(item not in glue for item in items) > _MOST_LOOSE
        result += [_stretch(items, node)] if is_many else items
    return result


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
