"""The checks that take the whole graph, such as that each end and port of an edge is there."""

from __future__ import annotations

from collections.abc import Callable, Hashable

from .errors import GraphError
from .escape import brief, unquoted
from .labels import COMPASS
from .markup import label_ports
from .names import Ports
from .ranks import RANK_ENDS
from .slips import report, suggestion
from .store import MISSING, Attrs, ClusterEnd, Edge, Node, Rank, Store
from .vocabulary import CLUSTER_ATTRIBUTES

_THE_CLUSTER = "the Cluster that cluster() returned"


def check_edges(store: Store, ports_of: Callable[[Node], Ports]) -> None:
    """Refuse a graph in which an edge has an end or a port that it cannot reach."""
    _check_mentioned_nodes(store)
    for edge in store.edges:
        if edge.tail_port is not None and edge.tail_port not in ports_of(edge.tail):
            raise _no_port(edge, edge.tail, edge.tail_port, ports_of(edge.tail))
        if edge.head_port is not None and edge.head_port not in ports_of(edge.head):
            raise _no_port(edge, edge.head, edge.head_port, ports_of(edge.head))
        if store.cluster_ends:
            _check_apart(store, edge)


def _check_mentioned_nodes(store: Store) -> None:
    """Refuse an edge or a rank that names a node which was never added."""
    for node in store.undeclared:
        if node.scope == MISSING:
            users = (edge for edge in store.edges if node in (edge.tail, edge.head))
            place = next(map(_edge_title, users), "rank")
            advice = _missing_node_advice(store, node.key)
            raise GraphError(f"{place}: there is no node {brief(node.key)}{advice}")
        # The port or the cluster that the key seems to mean may have come after the edge.
        if node.key not in store.reported and (slip := key_slip(store, node.key)):
            report(slip, store.check)


def _check_apart(store: Store, edge: Edge) -> None:
    for outer, inner in (edge.tail, edge.head), (edge.head, edge.tail):
        if isinstance(outer, ClusterEnd) and store.is_within(inner.scope, outer.scope):
            problem = "Graphviz cannot join a cluster to itself or to what is inside it"
            raise GraphError(f"{_edge_title(edge)}: {problem}")


def report_unknown_clusters(store: Store, lists: list[Attrs]) -> None:
    """Report each `lhead` or `ltail` in these attributes that names no cluster."""
    used = (item for attrs in lists for item in attrs.items() if item[0] in CLUSTER_ATTRIBUTES)
    for name, value in dict.fromkeys(used):
        if (text := unquoted(value)) and text not in store.cluster_aliases:
            report(f"{name}={brief(text)} names no cluster; pass {_THE_CLUSTER}", store.check)


def report_lost_ranks(store: Store, ranks: list[Rank], edges: list[Edge]) -> None:
    """Report a node that may pass the first or last rank: with `newrank`, only an edge holds it."""
    ranked = {node for rank in ranks for node in rank.nodes}
    for rank in ranks:
        side = RANK_ENDS.get(rank.kind)
        if side is None:
            continue
        held = ranked.union(edge.head if side == "first" else edge.tail for edge in edges)
        free = next((node for node in store.nodes.values() if node not in held), None)
        if free:
            anchor = next(iter(rank.nodes))
            tail, head = (anchor, free) if side == "first" else (free, anchor)
            report(
                f"node {brief(free.key)} may pass the {side} rank, as a rank crosses a cluster's "
                f"border; add edge({brief(tail.key)}, {brief(head.key)}, style='invis')",
                store.check,
            )


def key_slip(store: Store, key: Hashable) -> str | None:
    """Say what an implicit node's key may mean, if it is how DOT names a port or a cluster."""
    meant = _THE_CLUSTER if key in store.cluster_aliases else _port_meant(store, key)
    return meant and f"{brief(key)} makes a new node; did you mean {meant}?"


def _missing_node_advice(store: Store, key: Hashable) -> str:
    meant = _THE_CLUSTER if key in store.cluster_aliases else _port_meant(store, key, any_port=True)
    if meant:
        return f"; did you mean {meant}?"
    known = (node.key for node in store.nodes.values() if node.scope != MISSING)
    return suggestion(key, known) or "; add it, or pass implicit_nodes=True"


def _edge_title(edge: Edge) -> str:
    return f"edge {brief(edge.tail.key)} -> {brief(edge.head.key)}"


def _port_meant(store: Store, key: Hashable, any_port: bool = False) -> str | None:
    """Return the `Port(...)` that a key stands for if it is DOT's "node:port:compass"."""
    if not isinstance(key, str) or ":" not in key:
        return None
    name, *rest = key.split(":")
    is_number = name not in store.nodes and name.isdecimal() and len(name) < 100
    host = int(name) if is_number else name
    if host not in store.nodes or len(rest) > 2:
        return None
    ports = {str(port): port for port in label_ports(store.nodes[host].label)}
    has_compass = rest[-1] in COMPASS and (len(rest) == 2 or rest[0] not in ports)
    compass = [f"compass={rest.pop()!r}"] if has_compass else []
    if len(rest) > 1 or (rest and rest[0] not in ports and not (any_port and ports)):
        return None
    arguments = [host, *(ports.get(port, port) for port in rest)]
    return f"Port({', '.join([*map(repr, arguments), *compass])})"


def _no_port(edge: Edge, node: Node, port: Hashable, known: Ports) -> GraphError:
    if isinstance(node, ClusterEnd):
        return GraphError(f"{_edge_title(edge)}: a cluster has no ports")
    advice = suggestion(port, known)
    if not advice and port in COMPASS:
        advice = f"; for that side of the node, pass compass={port!r}"
    advice = advice or (f"; it has {brief(list(known))}" if known else "; it has none")
    problem = f"node {brief(node.key)} has no port {brief(port)}"
    return GraphError(f"{_edge_title(edge)}: {problem}{advice}")
