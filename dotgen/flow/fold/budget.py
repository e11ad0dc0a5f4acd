"""Spend a budget of boxes where the cost is: decide which groups of the tree to open."""

from __future__ import annotations

import heapq
from collections.abc import Callable, Collection
from dataclasses import dataclass, field

from ..ir.operators import family
from ..model import Op
from .repeats import node_keys
from .tree import Node

_ENOUGH_BOXES = 30  # past this, only a repeated block or a large share is worth opening
_FEW_BOXES = 10  # below this, anything is
_SMALL_SHARE, _LARGE_SHARE, _MOST = 0.03, 0.2, 0.5  # of the cost
_DETAIL = 0.4  # how much less urgent a module is for each one round it
_DIGITS = 12  # so that equal costs tie


@dataclass(order=True)
class _Candidate:
    """A closed node. The most urgent sorts first."""

    minus_gain: float  # its urgency, for the boxes that it takes
    start: int
    level: int
    urgency: float = field(compare=False)
    share: float = field(compare=False)  # of the cost, counting every repeat of it
    node: Node = field(compare=False)
    parent: Node = field(compare=False)


class Picture:
    """What has been spent so far, and on what."""

    def __init__(
        self,
        root: Node,
        order: list[Op],
        cost: Callable[[Node], float],
        glue: Collection[Node],
        is_search: bool,
    ) -> None:
        self.root, self.order, self.cost = root, order, cost
        self.glue, self.is_search = glue, is_search
        self.boxes, self.budget = 1, 0
        # Equal for blocks that differ only in sizes.
        self.patterns = node_keys(root, [op.type for op in order])
        self.open_patterns: set[int] = set()
        self.mostly_repeats = _mostly_repeats(root)

    def opened(self, budget: int) -> set[Node]:
        """Open the costliest nodes first, for as long as that tells enough."""
        self.budget = budget
        opened: set[Node] = set()
        queue = [_Candidate(-1, 0, 0, 1, 1, self.root, self.root)]
        while queue:
            candidate = heapq.heappop(queue)
            if self.try_to_open(candidate):
                opened.add(candidate.node)
                for child in self.children(candidate):
                    heapq.heappush(queue, child)
        return opened

    def children(self, candidate: _Candidate) -> list[_Candidate]:
        node, found = candidate.node, []
        has_sample = node.kind == "repeat" or (node.kind == "similar" and not self.is_search)
        for child in node.children:
            is_sample = has_sample and child is node.children[0]
            part = 1 if is_sample else self.cost(child) / self.cost(node)
            share = candidate.share * part
            is_detail = child.kind == "module" and not (
                is_sample or self.is_search or share > _MOST
            )
            urgency = candidate.urgency * part * (_DETAIL if is_detail else 1)
            if child.kind != "op":
                gain = urgency / max(1, self.extra_boxes(child, node))
                place = round(-gain, _DIGITS), child.start, candidate.level + 1
                found.append(_Candidate(*place, urgency, share, child, node))
        return found

    def extra_boxes(self, node: Node, parent: Node) -> int:
        """Glue rides with a neighbour. In a repeat, each value that is handed on may need a dot."""
        boxes = max(1, sum(child not in self.glue for child in node.children))
        return boxes - 1 + len(set(parent.carried.values()))

    def try_to_open(self, candidate: _Candidate) -> bool:
        node, extra = candidate.node, self.extra_boxes(candidate.node, candidate.parent)
        if len(node.children) > 1 and node is not self.root:
            if self.boxes + extra > min(self.budget, self.worth(candidate)):
                return False
            self.open_patterns.add(self.patterns[node])
        self.boxes += extra
        return True

    def worth(self, candidate: _Candidate) -> int:
        """The number of boxes that the picture may reach by opening this node."""
        node, parent = candidate.node, candidate.parent
        share = candidate.share
        if_nearly_empty = self.budget if self.boxes < _FEW_BOXES else 0
        is_flat = all(child.kind == "op" for child in node.children)
        if self.is_search and share >= _LARGE_SHARE:
            return self.budget
        if node.kind == "similar":
            sample = node.children[0]
            is_news = parent.kind != "similar" and not self.shows_the_like_of(sample)
            return self.budget if is_news and sample.kind != "op" else 0
        if self.shows_the_like_of(node) and node not in self.mostly_repeats and share < _MOST:
            return if_nearly_empty
        if parent.kind in ("repeat", "similar") or node in self.mostly_repeats:
            return self.budget if share > _SMALL_SHARE else if_nearly_empty
        ops = self.order[node.start : node.stop]
        is_one_layer = is_flat and sum(family(op) == "linear" for op in ops) <= 1
        if node in self.glue or is_one_layer:
            return if_nearly_empty if node.size > _MOST * self.root.size else 0
        if share >= _LARGE_SHARE:
            return self.budget
        if share < _SMALL_SHARE or any(child.kind == "stretch" for child in node.children):
            return if_nearly_empty  # its name tells more than arbitrary cuts through it
        return if_nearly_empty or _ENOUGH_BOXES

    def shows_the_like_of(self, node: Node) -> bool:
        return self.patterns[node] in self.open_patterns


def _mostly_repeats(root: Node) -> set[Node]:
    """The nodes with at least half of their ops in repeats."""
    repeated: dict[Node, int] = {}
    for node in reversed(list(root.groups())):
        inside = sum(repeated.get(child, 0) for child in node.children)
        repeated[node] = node.size if node.kind == "repeat" else inside
    return {node for node, count in repeated.items() if 2 * count >= node.size}
