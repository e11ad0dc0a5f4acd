"""Which nodes share a rank, and so which edges may be flat."""

from __future__ import annotations

from itertools import chain

from .errors import GraphError
from .escape import brief, unquoted
from .store import ROOT, Border

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .attributes import Attrs
    from .store import Node, Rank, Store

    Ranks = list[tuple[str, list[Node]]]  # a kind, and its nodes

RANK_KINDS = ("same", "min", "max", "source", "sink")  # a later one implies more
EXTREMES = {"min": "first", "source": "first", "max": "last", "sink": "last"}


def ranks_by_frame(store: Store) -> dict[int, Ranks]:
    """The ranks of the graph and of each cluster, whose first and last rank are its own."""
    found: dict[int, Ranks] = {}
    for kind, nodes, scope in [*_group_ranks(store), *store.ranks]:
        frame = store.scopes[scope].frame
        outsider = next((node for node in nodes if not store.is_within(node.scope, frame)), None)
        if outsider and kind != "same":
            problem = f"cannot be on the {EXTREMES[kind]} rank of a cluster that it is not in"
            raise GraphError(f"node {brief(store.key_of(outsider))} {problem}")
        # Naming an outsider within the cluster would move it there.
        found.setdefault(ROOT if outsider else frame, []).append((kind, nodes))
    return {frame: merged_ranks(store, ranks) for frame, ranks in found.items()}


def _group_ranks(store: Store) -> list[Rank]:
    """A rank for each group that asks for one, with all nodes that are named within it."""
    ranks: dict[int, Rank] = {}
    owners: dict[int, int] = {}  # a scope -> the outermost such group round it
    for index, scope in enumerate(store.scopes[1:], 1):
        kind = scope.attrs.get("rank", "")
        if scope.parent in owners:
            owners[index] = owners[scope.parent]
        elif kind in RANK_KINDS and not scope.border:
            owners[index], ranks[index] = index, (kind, [], index)
        if index in owners:
            ranks[owners[index]][1].extend(m for m in scope.members if not isinstance(m, int))
    ends = ((end, edge[-1]) for edge in store.each_edge() for end in edge[:2])
    for node, index in chain(store.guests, ends) if owners else ():
        if index in owners and not isinstance(node, Border):
            ranks[owners[index]][1].append(node)
    return [rank for rank in ranks.values() if rank[1]]


def merged_ranks(store: Store, ranks: Ranks) -> Ranks:
    """Join the ranks that share a node or an end of the graph. Graphviz can crash on overlaps."""
    leaders: dict[object, object] = {}

    def leader(item: object) -> object:
        while leaders.setdefault(item, item) != item:
            leaders[item] = leaders[leaders[item]]
            item = leaders[item]
        return item

    for kind, nodes in ranks:
        for node in nodes:
            leaders[leader(node)] = leader(EXTREMES.get(kind, nodes[0]))
            if leader("first") == leader("last"):
                key = brief(store.key_of(node))
                raise GraphError(f"node {key} cannot be on both the first and the last rank")
    kinds: dict[object, str] = {}
    members: dict[object, dict[Node, None]] = {}
    for kind, nodes in ranks:
        group = leader(nodes[0])
        kinds[group] = max(kind, kinds.get(group, kind), key=RANK_KINDS.index)
        members.setdefault(group, {}).update(dict.fromkeys(nodes))
    return [(kinds[group], list(nodes)) for group, nodes in members.items()]


def is_true(value: str) -> bool:
    """Read a boolean's token as Graphviz does."""
    return unquoted(value).lower() in ("true", "yes", "") or _is_positive(value)


def is_loose(edge_attrs: Attrs) -> bool:
    """Whether an edge lets its ends share a rank."""
    constraint, minlen = edge_attrs.get("constraint", "true"), edge_attrs.get("minlen", "1")
    return not (is_true(constraint) and (minlen == '""' or _is_positive(minlen)))


def _is_positive(number: str) -> bool:
    return "1" <= unquoted(number).lstrip("0")[:1] <= "9"  # Graphviz reads up to a non-digit
