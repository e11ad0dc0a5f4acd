"""Which nodes share a rank, and so which edges are flat."""

from __future__ import annotations

from .attributes import lookup
from .errors import GraphError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .attributes import Pairs
    from .store import Store

    Ranks = list[tuple[str, list[str]]]  # a kind, and the names of its nodes

RANK_KINDS = ("same", "min", "max", "source", "sink")  # a later one implies more
_EXTREMES = {"min": "%first", "source": "%first", "max": "%last", "sink": "%last"}  # no node names


def merge_ranks(ranks: Ranks) -> Ranks:
    """Join the ranks that share a node or an end of the graph. Graphviz can crash on overlaps."""
    leaders: dict[str, str] = {}

    def leader(name: str) -> str:
        while leaders.setdefault(name, name) != name:
            leaders[name] = leaders[leaders[name]]
            name = leaders[name]
        return name

    for kind, names in ranks:
        for name in names:
            leaders[leader(name)] = leader(_EXTREMES.get(kind, names[0]))
            if leader("%first") == leader("%last"):
                raise GraphError(f"node {name} cannot be on both the first and the last rank")
    kinds: dict[str, str] = {}
    members: dict[str, dict[str, None]] = {}
    for kind, names in ranks:
        group = leader(names[0])
        kinds[group] = max(kind, kinds.get(group, kind), key=RANK_KINDS.index)
        members.setdefault(group, {}).update(dict.fromkeys(names))
    return [(kinds[group], list(names)) for group, names in members.items()]


def flat_ends(store: Store, ranks: Ranks) -> set[str]:
    """The ends of each edge that may lie within one rank."""
    rank_of = {name: index for index, (_, names) in enumerate(ranks) for name in names}
    lists = {edge[3] for edge in store.each_edge()}
    loose = {pairs for pairs in lists if _is_loose(store.edge_defaults + pairs)}
    first = {name for kind, names in ranks if kind in ("min", "source") for name in names}
    last = {name for kind, names in ranks if kind in ("max", "sink") for name in names}
    flat: set[str] = set()
    if loose or ranks:
        for tail, head, _, pairs, _ in store.each_edge():
            same = rank_of.get(tail, -1) == rank_of.get(head)
            if tail != head and (same or pairs in loose or head in first or tail in last):
                flat.update((tail, head))
    return flat


def is_true(value: str | None) -> bool:
    """Read a boolean as Graphviz does."""
    return value is not None and (value.lower() in ("true", "yes") or _is_positive(value))


def _is_loose(pairs: Pairs) -> bool:
    """Whether an edge lets its ends share a rank."""
    constraint, minlen = lookup(pairs, "constraint"), lookup(pairs, "minlen")
    return not (is_true(constraint or "true") and _is_positive(minlen or "1"))


def _is_positive(number: str) -> bool:
    return "1" <= number.lstrip("0")[:1] <= "9"  # Graphviz reads up to the first non-digit
