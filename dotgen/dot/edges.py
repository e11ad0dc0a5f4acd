"""Make each edge stand by itself, so that it can be written at the top level.

There, naming a node neither creates nor moves it. So an edge takes along the defaults of its
scope, and one that ends at a cluster is given a node to end at. The graph's own edges never
change: each step here returns a copy of an edge that it alters.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable

from .attributes import without
from .escape import unquoted
from .hover import drawn_text, tooltip_for
from .links import edge_tooltips
from .ranks import may_be_flat
from .store import ROOT, Attrs, ClusterEnd, Edge, Node, Store
from .values import is_link
from .vocabulary import CLUSTER_ATTRIBUTES


def standalone_edges(
    store: Store, members: list[Collection[Node | int]], end_ranks: dict[Node, str], engine: str
) -> list[Edge]:
    """Return the edges as they are written.

    `members` has those of each scope, and `end_ranks` the kind of rank of each node that is on a
    first or a last one.
    """
    common = store.scopes[ROOT].edge_defaults  # these are written once, for all edges
    edges = _with_scope_defaults(store)
    names = names_used(edges, common)
    if any(map(is_link, names)):
        edges = [_with_link_tooltips(edge, common) for edge in edges]
    if names & CLUSTER_ATTRIBUTES:
        edges = [_with_attrs(edge, with_cluster_names(store, edge.attrs)) for edge in edges]
    if store.cluster_ends:
        edges = [_with_cluster_tooltip(store, edge, common) for edge in edges]
        if engine != "fdp":  # which alone takes a cluster's name as an end
            firsts, lasts = _outermost_nodes(members)
            edges = [_ending_at_nodes(edge, firsts, lasts) for edge in edges]
    if end_ranks and engine == "dot":
        edges = [_with_safe_label(edge, common, end_ranks) for edge in edges]
    return edges


def names_used(edges: Iterable[Edge], common: Attrs) -> set[str]:
    """Return the names of the attributes that any edge has."""
    return {name for edge in edges if edge.attrs for name in edge.attrs}.union(common)


def edges_by_cluster(store: Store, edges: list[Edge]) -> dict[int, list[Edge]]:
    """Sort edges into the scopes where fdp needs them: it lays out a cluster by its own edges."""
    found: dict[int, list[Edge]] = {}
    for edge in edges:
        cluster = store.scopes[edge.scope].cluster
        is_inside = all(
            not isinstance(end, ClusterEnd) and store.is_within(end.scope, cluster)
            for end in (edge.tail, edge.head)
        )
        found.setdefault(cluster if is_inside else ROOT, []).append(edge)
    return found


def with_cluster_names(store: Store, attrs: Attrs) -> Attrs:
    """Replace an `lhead` or `ltail` such as "cluster_1" by the name of the cluster meant."""
    aliases = store.cluster_aliases
    return {
        name: aliases.get(unquoted(value), value) if name in CLUSTER_ATTRIBUTES else value
        for name, value in attrs.items()
    }


def _with_attrs(edge: Edge, attrs: Attrs) -> Edge:
    edge = edge.copy()
    edge.attrs = attrs
    return edge


def _with_scope_defaults(store: Store) -> list[Edge]:
    """Give each edge the defaults of the clusters and groups that it was added in."""
    defaults: list[Attrs] = [{}]
    for scope in store.scopes[1:]:
        defaults.append({**defaults[scope.parent], **scope.edge_defaults})
    if not any(defaults):
        return list(store.edges)
    edges = [edge.copy() for edge in store.edges]
    for edge in edges:
        inherited = defaults[edge.scope]
        kept = inherited if edge.label is None else without(inherited, "label")
        edge.attrs = {**kept, **edge.attrs}
    return edges


def _with_link_tooltips(edge: Edge, common: Attrs) -> Edge:
    attrs = {**common, **edge.all_attrs()}
    if not any(map(is_link, attrs)):
        return edge
    return _with_attrs(edge, {**edge.attrs, **edge_tooltips(attrs)})


def _with_cluster_tooltip(store: Store, edge: Edge, common: Attrs) -> Edge:
    """Give an edge to a cluster a tooltip, or hovering would name the node that stands in."""
    if not isinstance(edge.tail, ClusterEnd) and not isinstance(edge.head, ClusterEnd):
        return edge
    if "tooltip" in common or "tooltip" in edge.attrs:
        return edge
    tooltip = tooltip_for(f"{_title(store, edge.tail)} → {_title(store, edge.head)}")
    return _with_attrs(edge, {**edge.attrs, "tooltip": tooltip})


def _title(store: Store, end: Node) -> str:
    if isinstance(end, ClusterEnd):
        return drawn_text(store.scopes[end.scope].attrs.get("label", ""))
    return unquoted(end.name)


def _ending_at_nodes(edge: Edge, firsts: dict[int, Node], lasts: dict[int, Node]) -> Edge:
    """Replace each end that is a cluster by a node in it, and cut the edge off at its border."""
    if isinstance(edge.tail, ClusterEnd):
        edge = _with_attrs(edge, {**edge.attrs, "ltail": edge.tail.name})
        edge.tail = lasts[edge.tail.scope]
    if isinstance(edge.head, ClusterEnd):
        edge = _with_attrs(edge, {**edge.attrs, "lhead": edge.head.name})
        edge.head = firsts[edge.head.scope]
    return edge


def _outermost_nodes(
    members: list[Collection[Node | int]],
) -> tuple[dict[int, Node], dict[int, Node]]:
    """Return the first and the last node in each scope, which tend to be at its top and bottom."""
    firsts: dict[int, Node] = {}
    lasts: dict[int, Node] = {}
    for index in reversed(range(len(members))):  # inner scopes first
        filled = [m for m in members[index] if not isinstance(m, int) or m in firsts]
        if filled:
            first, last = filled[0], filled[-1]
            firsts[index] = firsts[first] if isinstance(first, int) else first
            lasts[index] = lasts[last] if isinstance(last, int) else last
    return firsts, lasts


def _with_safe_label(edge: Edge, common: Attrs, end_ranks: dict[Node, str]) -> Edge:
    """Turn an edge's label into an `xlabel`, if dot may drop it or crash on it.

    dot keeps every second rank free for labels, but a first or last rank puts that out of step.
    """
    attrs = {**common, **edge.all_attrs()}
    if "label" not in attrs or "xlabel" in attrs or edge.tail is edge.head:
        return edge
    if end_ranks.get(edge.head) == "source" or end_ranks.get(edge.tail) == "sink":
        blank = '""'
    elif may_be_flat(attrs):
        blank = '" "'  # here dot can crash on an edge with no label at all
    else:
        return edge
    edge = _with_attrs(edge, {**edge.attrs, "label": blank, "xlabel": attrs["label"]})
    edge.label = None
    return edge
