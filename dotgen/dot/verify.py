"""The checks that take the whole graph, such as that each end and port of an edge is there."""

from __future__ import annotations

from .errors import GraphError
from .escape import brief
from .labels import COMPASS
from .ranks import EXTREMES
from .slips import report, suggestion
from .store import AWAITED, Border, each_edge

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Hashable
    from typing import Any

    from .ranks import Ranks
    from .store import Node, Store


def check_ends(store: Store) -> None:
    """Refuse an edge or a rank that names a node which was never added."""
    for node, key in store.undeclared.items():
        if node.scope != AWAITED:
            if type(key) is str and ":" in key and key not in store.reported:
                report_port(store, key)  # its node may have come after the edge
        else:
            users = (edge for edge in store.each_edge() if node in edge[:2])
            place = next((edge_title(store, *edge[:2]) for edge in users), "rank")
            meant = _port_meant(store, key, any_port=True)
            known = (k for k, other in store.nodes.items() if other.scope != AWAITED)
            advice = f"; did you mean {meant}?" if meant else suggestion(key, known)
            advice = advice or "; add it, or pass implicit_nodes=True"
            raise GraphError(f"{place}: there is no node {brief(key)}{advice}")


def check_ports(store: Store) -> None:
    """Refuse an edge that names a port which its node does not have."""
    for tail, head, _, _, ports, _ in store.each_edge():
        if ports[0] not in tail.form.ports:
            raise _no_port(store, edge_title(store, tail, head), tail, ports[0])
        if ports[2] not in head.form.ports:
            raise _no_port(store, edge_title(store, tail, head), head, ports[2])


def edge_title(store: Store, tail: Node, head: Node) -> str:
    """An edge, as an error message names it."""
    return f"edge {brief(store.key_of(tail))} -> {brief(store.key_of(head))}"


def report_lost_ranks(store: Store, ranks: Ranks, edges: list[Any]) -> None:
    """With `newrank`, only an edge keeps a node from passing the first or the last rank."""
    ranked = {node for _, nodes in ranks for node in nodes}
    for side, nodes in ((EXTREMES[kind], nodes) for kind, nodes in ranks if kind in EXTREMES):
        held = ranked.union(edge[1 if side == "first" else 0] for edge in each_edge(edges))
        key = next((key for key, node in store.nodes.items() if node not in held), None)
        if key is not None:
            anchor = store.key_of(nodes[0])
            ends = (anchor, key) if side == "first" else (key, anchor)
            report(
                f"node {brief(key)} may pass the {side} rank, as a rank crosses a cluster's "
                f"border; add edge({', '.join(map(brief, ends))}, style='invis')",
                store.check,
            )


def report_port(store: Store, key: Hashable) -> None:
    """Report an implicit node whose key looks like a port of another node."""
    if meant := _port_meant(store, key):
        report(f"{brief(key)} makes a new node; did you mean {meant}?", store.check)
        store.reported.add(key)


def _port_meant(store: Store, key: Hashable, any_port: bool = False) -> str | None:
    """The `Port` that a key stands for if it is in DOT's own spelling, "node:port:compass"."""
    if not isinstance(key, str) or ":" not in key:
        return None
    name, *rest = key.split(":")
    is_number = name not in store.nodes and name.isdecimal() and len(name) < 100
    host = int(name) if is_number else name
    if host not in store.nodes or len(rest) > 2:
        return None
    ports = {str(port): port for port in store.nodes[host].form.ports if port is not None}
    has_compass = rest[-1] in COMPASS and (len(rest) == 2 or rest[0] not in ports)
    compass = [f"compass={rest.pop()!r}"] if has_compass else []
    if len(rest) > 1 or (rest and rest[0] not in ports and not (any_port and ports)):
        return None
    arguments = [host, *(ports.get(port, port) for port in rest)]
    return f"Port({', '.join([*map(repr, arguments), *compass])})"


def _no_port(store: Store, edge: str, node: Node, port: Hashable) -> GraphError:
    if isinstance(node, Border):
        return GraphError(f"{edge}: a cluster has no ports")
    known = [name for name in node.form.ports if name is not None]
    advice = suggestion(port, known)
    if not advice and port in COMPASS:
        advice = f"; for that side of the node, pass compass={port!r}"
    advice = advice or (f"; it has {brief(known)}" if known else "; it has none")
    return GraphError(f"{edge}: node {brief(store.key_of(node))} has no port {brief(port)}{advice}")
