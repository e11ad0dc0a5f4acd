"""Pair the ops of two versions of a function by structure, as passes rename and reorder.

Ops that are unique in both graphs are anchors. Pairs then grow from them along edges, the surest
rule first. A rule pairs two ops only if no other fits as well; twins are paired last, one by one.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Hashable, Iterable, Sequence

from ..ir.graph import positions
from ..model import Op

_WIDE = 16  # neighbours that a rule looks at, so that a huge fan-out stays linear
_NEAR_PERFECT = 4  # edges lost
_FARTHEST = 4  # steps over added or removed ops

Feature = Callable[["Side", int], Hashable]  # None where the op does not qualify
Edges = list[list[tuple[int, int, int]]]  # of each op: (the op at the other end, slot, output)


class Side:
    """One graph by position, with hashes of each op's surroundings."""

    def __init__(self, ops: list[Op], keys: list[int], kinds: list[int]) -> None:
        self.ops = ops
        self.key = keys  # equal for ops that compute the same
        self.kind = kinds  # equal for ops of one type
        position = positions(ops)
        self.inputs = [
            [(position[ref[0]], slot, ref[1]) for slot, ref in enumerate(op.inputs) if ref]
            for op in ops
        ]
        self.users: Edges = [[] for _ in ops]
        for at, edges in enumerate(self.inputs):
            for producer, slot, index in edges:
                self.users[producer].append((at, slot, index))
        self.pair: list[int] = []  # on both sides: the position of the op in the first graph

        self.above = self._sweep(keys, self.inputs, range(len(ops)))
        self.below = self._sweep(keys, self.users, reversed(range(len(ops))))
        both = [hash(pair) for pair in zip(self.above, self.below)]
        both = self._sweep(both, self.users, reversed(range(len(ops))))
        self.whole = self._sweep(both, self.inputs, range(len(ops)))
        self.near = self._step(self._step(keys, self.inputs), self.users)
        self.ahead = self._step(self._step(self._step(keys, self.users), self.users), self.users)

    @staticmethod
    def _sweep(start: list[int], edges: Edges, order: Iterable[int]) -> list[int]:
        """Mix in everything that lies that way."""
        hashes = list(start)
        for at in order:
            hashes[at] = hash((start[at], *sorted([(hashes[n], s, i) for n, s, i in edges[at]])))
        return hashes

    @staticmethod
    def _step(start: list[int], edges: Edges) -> list[int]:
        """Mix in what lies one step that way."""
        return [
            hash((own, *sorted([(start[n], s, i) for n, s, i in near])))
            for own, near in zip(start, edges)
        ]

    def paired_edges(self, at: int, upwards: bool) -> Hashable:
        """Return the op's inputs or users as pairs, if all are paired or are mere leaves."""
        edges = (self.inputs if upwards else self.users)[at]
        if len(edges) > _WIDE:
            return len(edges)
        found = []
        for other, slot, index in edges:
            is_leaf = not (self.inputs if upwards else self.users)[other] or self.is_constant(other)
            if self.pair[other] < 0 and not is_leaf:
                return None
            found.append((self.pair[other], slot, index))
        return tuple(sorted(found))

    def is_constant(self, at: int) -> bool:
        return self.ops[at].role == "constant"

    def unpaired_near(self, at: int, upwards: bool, steps: int) -> dict[int, Hashable]:
        """Return the unpaired ops up to `steps` away, each with the edge to it if adjacent."""
        edges = self.inputs if upwards else self.users
        found: dict[int, Hashable] = {}
        for other, slot, index in edges[at]:
            if self.pair[other] < 0:
                found.setdefault(other, (slot, index))
        frontier = list(found)
        for _ in range(steps - 1):
            reached = (n for at in frontier[:_WIDE] for n, _, _ in edges[at][:_WIDE])
            frontier = [n for n in dict.fromkeys(reached) if self.pair[n] < 0 and n not in found]
            found.update(dict.fromkeys(frontier))
        return found


def _scope(side: Side, at: int) -> Hashable:
    return tuple(side.ops[at].scope) or None


def _within(first: Feature, hashes: str) -> Feature:
    def feature(side: Side, at: int) -> Hashable:
        found = first(side, at)
        return None if found is None else (found, getattr(side, hashes)[at])

    return feature


def _own(hashes: str, constants: bool = True) -> Feature:
    return lambda side, at: (
        getattr(side, hashes)[at] if constants or not side.is_constant(at) else None
    )


def _position(
    upwards: bool, strict: bool, steps: int, edges: dict[Side, dict[int, Hashable]]
) -> Feature:
    """Return the feature of where an op is, seen from the pair that reached it."""
    if strict:
        return lambda side, at: side.paired_edges(at, not upwards)
    return lambda side, at: edges[side][at] if steps == 1 else ()


# How pairs grow, the surest first: (what must be equal, whether every neighbour on the side that
# it is reached from must agree, how many steps to look).
_RULES = (
    ("key", True, 1),
    ("near", False, 1),
    ("kind", True, 1),
    ("ahead", False, _FARTHEST),
    ("key", False, 1),
    ("key", False, _FARTHEST),
    ("kind", False, 1),
    ("kind", False, _FARTHEST),
)
_TIE_BREAKERS = (_own("whole"), _scope, _own("key"), _own("below"), _own("ahead"), _own("above"))


class _Matcher:
    def __init__(self, old: Side, new: Side) -> None:
        self.old, self.new = old, new
        old.pair, new.pair = [-1] * len(old.ops), [-1] * len(new.ops)
        self.queues: list[deque[tuple[int, int]]] = [deque() for _ in _RULES]
        self.ties: deque[tuple[list[int], list[int]]] = deque()
        self.partner = [-1] * len(old.ops)
        self.scopes = {_scope(old, at) for at in range(len(old.ops))}
        self.scopes &= {_scope(new, at) for at in range(len(new.ops))}

    def join(self, a: int, b: int) -> None:
        self.old.pair[a] = self.new.pair[b] = a
        self.partner[a] = b
        for queue in self.queues:
            queue.append((a, b))

    def buckets(
        self, olds: Iterable[int], news: Iterable[int], feature: Feature
    ) -> list[tuple[list[int], list[int]]]:
        """Group the unpaired ops of both sides that share a value of the feature."""
        found: dict[Hashable, tuple[list[int], list[int]]] = {}
        for which, side, candidates in ((0, self.old, olds), (1, self.new, news)):
            for at in candidates:
                if side.pair[at] < 0 and (value := feature(side, at)) is not None:
                    found.setdefault(value, ([], []))[which].append(at)
        return [bucket for bucket in found.values() if bucket[0] and bucket[1]]

    def everywhere(self, feature: Feature) -> list[tuple[list[int], list[int]]]:
        return self.buckets(range(len(self.old.ops)), range(len(self.new.ops)), feature)

    def anchor(self, feature: Feature, rules: int = 1) -> None:
        for olds, news in self.everywhere(feature):
            if len(olds) == len(news) == 1:
                self.join(olds[0], news[0])
        self.grow(rules)

    def grow(self, rules: int) -> None:
        level = 0
        while level < rules:
            if self.queues[level]:
                a, b = self.queues[level].popleft()
                self.spread(a, b, *_RULES[level])
                level = 0
            else:
                level += 1

    def spread(self, a: int, b: int, hashes: str, strict: bool, steps: int) -> None:
        if not strict and self.old.is_constant(a):
            return  # a shared constant is next to everything, so says nothing of place
        for upwards in (False, True):
            olds = self.old.unpaired_near(a, upwards, steps)
            news = self.new.unpaired_near(b, upwards, steps) if olds else {}
            if not news:
                continue
            position = _position(upwards, strict, steps, {self.old: olds, self.new: news})
            for bucket in self.buckets(olds, news, _within(position, hashes)):
                self.settle(*bucket, strict)

    def settle(self, olds: list[int], news: list[int], strict: bool) -> None:
        """Pair what can be told apart, and keep the rest for the end if the place is sure."""
        if len(olds) == len(news) == 1:
            if strict or self.plausible(olds[0], news[0]):
                self.join(olds[0], news[0])
            return
        for feature in _TIE_BREAKERS:
            for left, right in self.buckets(olds, news, feature):
                if len(left) == len(right) == 1 and (strict or self.plausible(left[0], right[0])):
                    self.join(left[0], right[0])
        if strict:
            self.ties.append((olds, news))

    def plausible(self, a: int, b: int) -> bool:
        """Return whether a pair with only partial evidence has more for it than against it."""
        scopes = {_scope(self.old, a), _scope(self.new, b)}
        if len(scopes) == 2 and None not in scopes and scopes <= self.scopes:
            return False
        balance = 0
        for mine, theirs in ((self.old.inputs, self.new.inputs), (self.old.users, self.new.users)):
            left = {self.old.pair[n] for n, _, _ in mine[a][:_WIDE]} - {-1}
            right = {self.new.pair[n] for n, _, _ in theirs[b][:_WIDE]} - {-1}
            balance += len(left & right) - min(len(left - right), len(right - left))
        return balance >= 0

    def break_ties(self) -> None:
        """Pair one twin at a time and grow from it, so that the later choices agree with it."""
        while self.ties:
            olds, news = self.ties.popleft()
            same_id = _within(lambda side, at: side.ops[at].id, "whole")
            for feature in (same_id, _own("whole"), _own("ahead"), _own("key"), _own("kind")):
                for left, right in self.buckets(olds, news, feature):
                    free = (b for b in right if self.new.pair[b] < 0)
                    for a in left:
                        if self.old.pair[a] < 0 and (b := next(free, None)) is not None:
                            self.join(a, b)
                            self.grow(1)
            self.grow(len(_RULES))

    def pair_left_constants(self) -> None:
        """Pair the weights of ops that were replaced or deleted, to which no pair leads."""
        for upwards in (True, False):
            for olds, news in self.everywhere(_within(_beside_pair(upwards), "key")):
                self.settle(olds, news, strict=True)
        self.break_ties()
        constant = _within(lambda side, at: side.is_constant(at) or None, "key")
        for olds, news in self.everywhere(constant):
            is_unique = len(olds) == len(news) == 1
            self.ties.append((olds, [b for b in news if is_unique or not self.new.users[b]]))
            self.ties.append(([a for a in olds if not self.old.users[a]], news))
        self.break_ties()


def match(old: Side, new: Side, known: list[tuple[int, int]]) -> list[tuple[Op, Op]]:
    """Grow pairs from the positions that are `known` to belong together.

    An edit that skips one of several equal blocks can put the pairs out of step from there on.
    So unless the first try is near perfect, others start from the far end or trust less, and the
    one that keeps the most edges wins.
    """
    best, most = [-1] * len(old.ops), -1
    edges = min(sum(map(len, side.inputs)) for side in (old, new))
    for anchors in (("above", "below"), ("below",), ("above",)):
        partner = _attempt(old, new, known, anchors)
        kept = sum(
            len({(partner[n], s, i) for n, s, i in old.inputs[a]}.intersection(new.inputs[b]))
            for a, b in enumerate(partner)
            if b >= 0
        )
        if kept > most:
            best, most = partner, kept
        if edges - most <= _NEAR_PERFECT:
            break
    return [(old.ops[a], new.ops[b]) for a, b in enumerate(best) if b >= 0]


def _attempt(
    old: Side, new: Side, known: list[tuple[int, int]], anchors: Sequence[str]
) -> list[int]:
    matcher = _Matcher(old, new)
    for a, b in known:
        matcher.join(a, b)
    matcher.anchor(_own("whole"))
    matcher.anchor(_within(_provenance(old, new), "kind"))
    matcher.anchor(_within(_scope, "key"))
    for hashes in anchors:
        matcher.anchor(_own(hashes, constants=False))
    matcher.grow(len(_RULES))
    for feature in (_own("near", constants=False), _within(_scope, "kind")):
        for olds, news in matcher.everywhere(feature):
            if len(olds) == len(news) == 1:
                matcher.settle(olds, news, strict=False)
        matcher.grow(len(_RULES))
    matcher.anchor(_within(_loose_end, "key"), len(_RULES))
    matcher.break_ties()
    for feature in (_own("whole"), _within(_loose_end, "key"), _within(_terminal, "kind")):
        matcher.ties.extend(matcher.everywhere(feature))
        matcher.break_ties()
    matcher.pair_left_constants()
    return matcher.partner


def _terminal(side: Side, at: int) -> Hashable:
    return side.ops[at].role if side.ops[at].role in ("input", "output") else None


def _loose_end(side: Side, at: int) -> Hashable:
    """Mark inputs, outputs and unconnected ops, which growth may have no way to reach."""
    return _terminal(side, at) or (None if side.inputs[at] or side.users[at] else "alone")


def _beside_pair(upwards: bool) -> Feature:
    """Return the feature of a constant with no paired user: its slot, and the pairs by its user."""

    def feature(side: Side, at: int) -> Hashable:
        users = side.users[at]
        if not (side.is_constant(at) and users) or any(side.pair[u] >= 0 for u, _, _ in users):
            return None
        user, slot, _ = users[0]
        edges = (side.inputs if upwards else side.users)[user][:_WIDE]
        pairs = frozenset(side.pair[other] for other, _, _ in edges) - {-1}
        return (slot, pairs) if pairs else None

    return feature


def _provenance(old: Side, new: Side) -> Feature:
    """Return the feature of which op of the first graph, or common ancestor, an op came from."""
    inherited: set[Sequence[str]] = {tuple(op.origin) for op in old.ops if op.origin}
    origins = [tuple(op.origin) for op in new.ops if op.origin]
    siblings = 2 * sum(origin in inherited for origin in origins) > len(origins)

    def feature(side: Side, at: int) -> Hashable:
        op = side.ops[at]
        if siblings:
            return (tuple(op.origin), side.key[at], tuple(op.scope)) if op.origin else None
        source = op.id if side is old else next(iter(op.origin), None)
        return source and (source, tuple(op.scope))

    return feature
