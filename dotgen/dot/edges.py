"""Make each edge stand by itself, so that it can be written at the top level.

There, naming a node neither creates nor moves it. So an edge takes along the defaults of its
scope, and one that ends at a cluster is given a node to end at.
"""

from __future__ import annotations

from .attributes import unpack, without
from .errors import GraphError
from .escape import label_text, quote, unquoted
from .hover import drawn_text, tooltip_for
from .links import edge_tooltips
from .ranks import is_loose
from .store import EDGE_SLOTS, ROOT, Border, Node, each_edge
from .values import is_link
from .verify import edge_title

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

    from .attributes import Attrs
    from .store import Store

_ATTRS = 3  # the slot of an Edge


def edge_attribute_names(edges: list[Any], defaults: Iterable[Attrs]) -> set[str]:
    """The names of the attributes that any edge has."""
    lists = {packed[0] for packed in filter(None, edges[_ATTRS::EDGE_SLOTS])}
    return set().union(*lists, *defaults)


def standalone_edges(
    store: Store, members: list[list[Node | int]], extremes: dict[Node, str], engine: str
) -> list[Any]:
    """The slots of the edges as they are written: the store's own, if none needs a change.

    `extremes` has the kind of rank of each node that is on a first or last one.
    """
    names = edge_attribute_names(store.edges, (scope.edge_defaults for scope in store.scopes))
    has_links = any(map(is_link, names))
    has_defaults = any(scope.edge_defaults for scope in store.scopes[1:])
    clipped = [name for name in ("lhead", "ltail") if name in names]
    if not (has_links or has_defaults or clipped or store.joined or extremes or engine == "fdp"):
        return store.edges

    common = store.scopes[ROOT].edge_defaults  # written once, for all
    defaults: list[Attrs] = [{}]
    for scope in store.scopes[1:]:
        defaults.append({**defaults[scope.parent], **scope.edge_defaults})
    firsts, lasts = _outermost_nodes(members) if store.joined else ({}, {})
    slots: list[Any] = []
    for tail, head, label, packed, ports, index in store.each_edge():
        inherited = defaults[index] if label is None else without(defaults[index], "label")
        attrs = {**inherited, **unpack(packed)}
        shown = {} if label is None else {"label": quote(label_text(label))}
        if has_links and any(map(is_link, (*common, *attrs))):
            attrs.update(edge_tooltips({**common, **shown, **attrs}))
        for name in clipped:  # "cluster_1" may have been given before there was a first cluster
            given = attrs.get(name) or common.get(name)
            if given in store.clusters and given not in store.made_names:
                attrs[name] = store.clusters[given]
        if isinstance(tail, Border) or isinstance(head, Border):
            _check_apart(store, tail, head)
            if "tooltip" not in common:  # or hovering would name the nodes that stand in
                attrs.setdefault(
                    "tooltip", tooltip_for(f"{_title(store, tail)} → {_title(store, head)}")
                )
            if engine != "fdp":  # which alone takes a cluster's name as an end
                if isinstance(tail, Border):
                    attrs["ltail"], tail = tail.name, lasts[tail.scope]
                if isinstance(head, Border):
                    attrs["lhead"], head = head.name, firsts[head.scope]
        if extremes and engine == "dot":
            moved = _label_as_xlabel(tail, head, {**common, **shown, **attrs}, extremes)
            label, attrs = (None, {**attrs, **moved}) if moved else (label, attrs)
        slots += (tail, head, label, store.spellers["edge"].pack(attrs), ports, index)
    return slots


def edges_by_frame(store: Store, edges: list[Any]) -> dict[int, list[Any]]:
    """Where fdp needs the edges written: it lays out a cluster by those in its own subgraph."""
    found: dict[int, list[Any]] = {}
    for edge in each_edge(edges):
        frame, ends = store.scopes[edge[-1]].frame, edge[:2]
        is_inside = all(type(end) is Node and store.is_within(end.scope, frame) for end in ends)
        found.setdefault(frame if is_inside else ROOT, []).extend(edge)
    return found


def _label_as_xlabel(tail: Node, head: Node, attrs: Attrs, extremes: dict[Node, str]) -> Attrs:
    """The attributes that move a label out of harm's way, if dot may drop it or crash on it.

    dot keeps every second rank free for labels, but a first or last rank puts that out of step.
    """
    if "label" not in attrs or "xlabel" in attrs or tail is head:
        return {}
    if extremes.get(head) == "source" or extremes.get(tail) == "sink":
        return {"label": '""', "xlabel": attrs["label"]}
    # Here dot can crash on an edge with no label at all, so it gets a blank one.
    return {"label": '" "', "xlabel": attrs["label"]} if is_loose(attrs) else {}


def _outermost_nodes(members: list[list[Node | int]]) -> tuple[dict[int, Node], dict[int, Node]]:
    """The first and the last node within each scope, which tend to be at its top and bottom."""
    firsts: dict[int, Node] = {}
    lasts: dict[int, Node] = {}
    for index in reversed(range(len(members))):  # inner scopes first
        filled = [m for m in members[index] if not isinstance(m, int) or m in firsts]
        if filled:
            first, last = filled[0], filled[-1]
            firsts[index] = firsts[first] if isinstance(first, int) else first
            lasts[index] = lasts[last] if isinstance(last, int) else last
    return firsts, lasts


def _check_apart(store: Store, tail: Node, head: Node) -> None:
    for outer, inner in (tail, head), (head, tail):
        if isinstance(outer, Border) and store.is_within(inner.scope, outer.scope):
            problem = "Graphviz cannot join a cluster to itself or to what is inside it"
            raise GraphError(f"{edge_title(store, tail, head)}: {problem}")


def _title(store: Store, end: Node) -> str:
    if isinstance(end, Border):
        return drawn_text(store.scopes[end.scope].attrs.get("label", ""))
    return unquoted(end.name)
