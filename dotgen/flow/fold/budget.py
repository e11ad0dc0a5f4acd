"""Spend a budget of boxes: decide which groups of the tree to open."""

from __future__ import annotations

import heapq
from collections.abc import Sequence
from dataclasses import dataclass, field

from .repeats import node_keys
from .tree import Node

_ENOUGH_BOXES = 30  # past this, only a repeated block is worth opening
_FEW_BOXES = 10  # below this, anything is
_SMALL_SHARE = 0.03  # of all ops. A repeated block with less is treated like any other group
_LARGE_SHARE = 0.5  # a flat row of ops needs more than this to be opened


@dataclass(order=True)
class _Candidate:
    """A closed node. The one that stands for the most ops sorts first."""

    minus_ops: int  # which counts every repeat of it
    start: int
    level: int
    node: Node = field(compare=False)
    parent: Node = field(compare=False)

    def extra_boxes(self) -> int:
        """Inside an open repeat, each value that is handed on may need a dot."""
        return len(self.node.children) - 1 + len(set(self.parent.carried.values()))

    def children(self) -> list[_Candidate]:
        node, found = self.node, []
        for child in node.children:
            is_sample = node.kind in ("repeat", "similar") and child is node.children[0]
            minus_ops = self.minus_ops if is_sample else self.minus_ops * child.size // node.size
            if child.kind != "op":
                found.append(_Candidate(minus_ops, child.start, self.level + 1, child, node))
        return found


def nodes_to_open(root: Node, budget: int, types: Sequence[str]) -> set[Node]:
    """Open the nodes that stand for the most ops first, for as long as that tells enough."""
    picture = _Picture(root, budget, types)
    opened: set[Node] = set()
    queue = [_Candidate(-root.size, 0, 0, root, root)]
    while queue:
        candidate = heapq.heappop(queue)
        if picture.try_to_open(candidate):
            opened.add(candidate.node)
            for child in candidate.children():
                heapq.heappush(queue, child)
    return opened


class _Picture:
    """What has been spent so far, and on what."""

    def __init__(self, root: Node, budget: int, types: Sequence[str]) -> None:
        self.root, self.budget = root, budget
        self.boxes = 1
        self.patterns = node_keys(root, types)  # equal for blocks that differ only in sizes
        self.open_patterns: set[int] = set()
        self.mostly_repeats = _mostly_repeats(root)

    def try_to_open(self, candidate: _Candidate) -> bool:
        extra = candidate.extra_boxes()
        if extra > 0 and candidate.node is not self.root:
            if self.boxes + extra > min(self.budget, self.worth(candidate)):
                return False
            self.open_patterns.add(self.patterns[candidate.node])
        self.boxes += extra
        return True

    def worth(self, candidate: _Candidate) -> int:
        """The number of boxes that the picture may reach by opening this node."""
        node, parent = candidate.node, candidate.parent
        share = -candidate.minus_ops / self.root.size
        if_nearly_empty = self.budget if self.boxes < _FEW_BOXES else 0
        if node.kind == "similar":
            sample = node.children[0]
            is_news = parent.kind != "similar" and not self.shows_the_like_of(sample)
            return self.budget if is_news and sample.kind != "op" else 0
        if self.shows_the_like_of(node) and node not in self.mostly_repeats:
            return if_nearly_empty
        if parent.kind in ("repeat", "similar") or node in self.mostly_repeats:
            return self.budget if share > _SMALL_SHARE else _ENOUGH_BOXES
        kinds = {child.kind for child in node.children}
        if node.kind == "plumbing" or (node.kind == "module" and kinds == {"op"}):
            return if_nearly_empty if share > _LARGE_SHARE else 0
        if node.kind == "module" and "stretch" in kinds:
            return if_nearly_empty  # its name tells more than arbitrary cuts through it
        return if_nearly_empty or _ENOUGH_BOXES

    def shows_the_like_of(self, node: Node) -> bool:
        return self.patterns[node] in self.open_patterns


def _mostly_repeats(root: Node) -> set[Node]:
    """The nodes with at least half of their ops in repeats."""
    repeated: dict[Node, int] = {}
    for node in reversed(list(root.walk())):
        inside = sum(repeated[child] for child in node.children)
        repeated[node] = node.size if node.kind == "repeat" else inside
    return {node for node, count in repeated.items() if 2 * count >= node.size}
