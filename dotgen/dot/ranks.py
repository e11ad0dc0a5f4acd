"""Which nodes share a rank, and so which edges may be flat."""

from __future__ import annotations

from .errors import GraphError
from .escape import brief, unquoted
from .store import ROOT, Attrs, ClusterEnd, Node, Rank, Store

RANK_KINDS = ("same", "min", "max", "source", "sink")  # a later one implies more
RANK_ENDS = {"min": "first", "source": "first", "max": "last", "sink": "last"}


def ranks_by_cluster(store: Store) -> dict[int, list[Rank]]:
    """Return the ranks of the graph and of each cluster, whose first and last rank are its own."""
    found: dict[int, list[Rank]] = {}
    for rank in [*_group_ranks(store), *store.ranks]:
        cluster = store.scopes[rank.scope].cluster
        outsider = next((n for n in rank.nodes if not store.is_within(n.scope, cluster)), None)
        if outsider and rank.kind != "same":
            problem = f"cannot be on the {RANK_ENDS[rank.kind]} rank of a cluster that it is not in"
            raise GraphError(f"node {brief(outsider.key)} {problem}")
        if rank.nodes:  # naming an outsider within the cluster would move it there
            found.setdefault(ROOT if outsider else cluster, []).append(rank)
    return {cluster: merged_ranks(ranks) for cluster, ranks in found.items()}


def _group_ranks(store: Store) -> list[Rank]:
    """Make a rank for each group that asks for one, of all the nodes that are named within it."""
    rank_of: dict[int, Rank] = {}  # a scope -> the rank of the outermost such group round it
    for index, scope in enumerate(store.scopes[1:], 1):
        kind = scope.attrs.get("rank", "")
        if scope.parent in rank_of:
            rank_of[index] = rank_of[scope.parent]
        elif kind in RANK_KINDS and not scope.name:
            rank_of[index] = Rank(kind, (), index)
    if not rank_of:
        return []
    named = [(m, i) for i in rank_of for m in store.scopes[i].members if isinstance(m, Node)]
    named += store.also_in.items()
    named += [(end, e.scope) for e in store.edges if e.scope in rank_of for end in (e.tail, e.head)]
    for node, index in named:
        if index in rank_of and not isinstance(node, ClusterEnd):
            rank_of[index].nodes[node] = None
    return [rank for index, rank in rank_of.items() if rank.scope == index]


def merged_ranks(ranks: list[Rank]) -> list[Rank]:
    """Join the ranks that share a node or an end of the graph. Graphviz can crash on overlaps."""
    leaders: dict[object, object] = {}  # a union-find of nodes, "first" and "last"

    def leader(item: object) -> object:
        while leaders.setdefault(item, item) != item:
            leaders[item] = leaders[leaders[item]]
            item = leaders[item]
        return item

    for rank in ranks:
        anchor = RANK_ENDS.get(rank.kind) or next(iter(rank.nodes))
        for node in rank.nodes:
            leaders[leader(node)] = leader(anchor)
            if leader("first") == leader("last"):
                key = brief(node.key)
                raise GraphError(f"node {key} cannot be on both the first and the last rank")
    merged: dict[object, Rank] = {}
    for rank in ranks:
        joined = merged.setdefault(leader(next(iter(rank.nodes))), Rank(rank.kind, (), rank.scope))
        joined.kind = max(rank.kind, joined.kind, key=RANK_KINDS.index)
        joined.nodes.update(rank.nodes)
    return list(merged.values())


def is_true(value: str) -> bool:
    """Read a boolean's token as Graphviz does."""
    return unquoted(value).lower() in ("true", "yes", "") or _is_positive(value)


def may_be_flat(edge_attrs: Attrs) -> bool:
    """Whether an edge's attributes let its ends share a rank."""
    constraint, minlen = edge_attrs.get("constraint", "true"), edge_attrs.get("minlen", "1")
    return not (is_true(constraint) and (minlen == '""' or _is_positive(minlen)))


def _is_positive(number: str) -> bool:
    return "1" <= unquoted(number).lstrip("0")[:1] <= "9"  # Graphviz reads up to a non-digit
