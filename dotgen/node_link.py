"""Draw node-link JSON, as networkx and D3 write it."""

from __future__ import annotations

import math
import numbers
import re
import reprlib
from collections.abc import Hashable, Mapping, Sequence
from typing import Any, cast

from .dot import Cell, Cluster, Field, Graph, GraphError, Port, Record, Table
from .dot.errors import warn
from .dot.values import SEPARATORS

__all__ = ["to_graph"]

_MAX_DEPTH = 100
_FILE_ATTRS = {"image", "imagepath", "shapefile", "fontpath", "stylesheet"}
_COMPASS = {"n", "ne", "e", "se", "s", "sw", "w", "nw", "c", "_"}
# Graphviz would take these as instructions, where networkx and D3 mean them as data.
_NOT_ATTRS = {"id", "source", "target", "key", "cluster", "label", "tailport", "headport"}


def to_graph(data: Mapping[str, Any], /) -> Graph:
    """Turn `networkx.node_link_data(g)`, or D3's nodes and links, into a `Graph`.

    Scalars, and lists where Graphviz takes one, become attributes, and other data is left out. So
    are attributes that name local files, with a warning. Data that is not a graph raises
    `GraphError`.
    """
    if not isinstance(data, Mapping) or "nodes" not in data:
        raise GraphError('node-link data must be an object with "nodes"')
    if data.get("edges") and data.get("links"):
        raise GraphError('there are both "edges" and "links"; keep one')
    directed = data.get("directed", True)
    if directed not in (True, False):
        raise GraphError('"directed" must be true or false')
    about = data["graph"] if isinstance(data.get("graph"), Mapping) else {}
    name = about.get("name")
    reader = _Reader(Graph(name if name and isinstance(name, str) else None, directed=directed))
    reader.graph.attrs(**reader.attrs(about, skip="name"), label=_label(about.get("label"), set()))

    edges = "links" if data.get("links") else "edges"
    for section, add in (("nodes", reader.node), (edges, reader.edge)):
        items = data.get(section, ())
        if not isinstance(items, (list, tuple)):
            raise GraphError(f'"{section}" must be a list')
        for index, item in enumerate(items):
            try:
                if not isinstance(item, Mapping):
                    raise GraphError(f"it must be an object, not {reprlib.repr(item)}")
                add(item)
            except GraphError as error:
                raise GraphError(f"{section}[{index}]: {error}") from None
    if reader.refused:
        names = ", ".join(sorted(reader.refused))
        warn(f"left out {names}, which could read local files or run a script")
    if reader.unusable:
        names = ", ".join(sorted(reader.unusable))
        warn(f'left out lists that are no value of {names}; write a colour as "#rrggbb"')
    return reader.graph


class _Reader:
    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.keys: list[Hashable] = []
        self.ports: dict[Hashable, set[str]] = {}
        self.names: dict[str, Hashable] = {}
        self.numbered = False  # whether any id is an integer, so that ends cannot be positions
        self.clusters: dict[tuple[int, str], Cluster] = {}
        self.refused: set[str] = set()
        self.unusable: set[str] = set()

    def node(self, node: Mapping[str, Any]) -> None:
        key = _key(node["id"], 0) if "id" in node else len(self.keys)
        if key in self.ports:
            raise GraphError(f"the id {reprlib.repr(key)} is a duplicate")
        self.numbered |= "id" in node and isinstance(key, int)
        self.keys.append(key)
        self.ports[key] = set()
        label = node.get("label")
        if "id" not in node and isinstance(node.get("name"), str):
            self.names.setdefault(node["name"], key)
            label = node["name"] if label is None else label
        parent = self.parent(node.get("cluster"))
        parent.node(key, _label(label, self.ports[key]), **self.attrs(node))

    def parent(self, path: object) -> Graph | Cluster:
        titles = () if path is None else path if isinstance(path, (list, tuple)) else (path,)
        if len(titles) > _MAX_DEPTH:
            raise GraphError(f"clusters are nested deeper than the limit of {_MAX_DEPTH}")
        parent: Graph | Cluster = self.graph
        for title in titles:
            if not isinstance(title, (str, numbers.Real)):
                raise GraphError('"cluster" must be a name or a list of names')
            place = (id(parent), str(title))
            if place not in self.clusters:
                self.clusters[place] = parent.cluster(str(title))
            parent = self.clusters[place]
        return parent

    def edge(self, edge: Mapping[str, Any]) -> None:
        tail, head = self.end(edge, "source", "tailport"), self.end(edge, "target", "headport")
        self.graph.edge(tail, head, _label(edge.get("label"), set()), **self.attrs(edge))

    def end(self, edge: Mapping[str, Any], side: str, port_key: str) -> Hashable:
        if side not in edge:
            raise GraphError(f'it has no "{side}"')
        end = edge[side]
        # A running D3 simulation replaces each end with the node itself.
        key = _key(end.get("id", end.get("index")) if isinstance(end, Mapping) else end, 0)
        if key not in self.ports:
            if type(key) is int and 0 <= key < len(self.keys) and not self.numbered:
                key = self.keys[key]
            elif isinstance(key, str) and key in self.names:
                key = self.names[key]
            else:
                raise GraphError(f"its {side} {reprlib.repr(key)} is not a node")
        if edge.get(port_key) is None:
            return key
        port = str(edge[port_key])
        if port in self.ports[key]:
            return Port(key, port)
        name, _, compass = port.rpartition(":")
        if compass in _COMPASS and (not name or name in self.ports[key]):
            return Port(key, name or None, compass=cast(Any, compass))
        raise GraphError(f"node {reprlib.repr(key)} has no port {reprlib.repr(port)}")

    def attrs(self, item: Mapping[str, Any], skip: str = "") -> dict[str, Any]:
        attrs = {}
        for key, value in item.items():
            name = str(key).rstrip("_")  # the writer would read `image_` as `image`
            if _is_unsafe(name, value):
                self.refused.add(name)
            elif not name or name == skip or name in _NOT_ATTRS:
                continue
            elif _is_scalar(value) or _is_attribute_list(name, value):
                attrs[name] = value
            elif name in SEPARATORS and isinstance(value, (list, tuple)):
                self.unusable.add(name)
        return attrs


def _is_unsafe(name: str, value: object) -> bool:
    """With these, a stranger's file could make Graphviz open others, or put a script in the SVG."""
    text = re.sub(r"[\0- ]", "", value).lower() if isinstance(value, str) else ""
    if name.endswith(("href", "URL")):
        return text.startswith(("javascript:", "data:"))
    if name.endswith("fontname"):
        return "/" in text or "\\" in text
    return name in _FILE_ATTRS or (name == "shape" and text in ("epsf", "custom"))


def _is_scalar(value: object) -> bool:
    if isinstance(value, (str, numbers.Integral)):
        return True
    return isinstance(value, numbers.Real) and math.isfinite(value)


def _is_attribute_list(name: str, value: Any) -> bool:
    """Whether this is a list that the attribute takes, such as a point or some styles."""
    is_list = isinstance(value, (list, tuple)) or getattr(value, "ndim", 0) == 1
    if name not in SEPARATORS or not is_list or len(value) == 0:
        return False
    if name.endswith("color"):
        return all(isinstance(item, str) for item in value)
    return all(map(_is_scalar, value))


def _key(value: object, depth: int) -> Hashable:
    """JSON has no tuples, so networkx writes a tuple id as a list."""
    if depth > _MAX_DEPTH:
        raise GraphError(f"an id is nested deeper than the limit of {_MAX_DEPTH}")
    if isinstance(value, (list, tuple)):
        return tuple(_key(part, depth + 1) for part in value)
    if (value is None and not depth) or not isinstance(value, Hashable):
        raise GraphError(f"{reprlib.repr(value)} cannot be an id")
    return value


def _label(label: object, ports: set[str]) -> Any:
    """Build a label, adding the names of its ports to `ports`."""
    if isinstance(label, Mapping) and "record" in label:
        return Record(*_fields(_list(label["record"], "a record"), ports, 0))
    if isinstance(label, Mapping) and "table" in label:
        rows = [_list(row, "a table's row") for row in _list(label["table"], "a table")]
        return Table([[_cell(cell, ports) for cell in row] for row in rows])
    return str(label) if _is_scalar(label) else None


def _list(value: object, noun: str) -> Sequence[Any]:
    if not isinstance(value, (list, tuple)):
        raise GraphError(f"{noun} must be a list")
    return value


def _fields(fields: Sequence[Any], ports: set[str], depth: int) -> list[Any]:
    if depth > _MAX_DEPTH:
        raise GraphError(f"a record is nested deeper than the limit of {_MAX_DEPTH}")
    built: list[Any] = []
    for field in fields:
        if isinstance(field, (list, tuple)):
            built.append(_fields(field, ports, depth + 1))
        else:
            text, port = _text_and_port(field, ports)
            built.append(Field(text, port=port))
    return built


def _cell(cell: object, ports: set[str]) -> Cell:
    text, port = _text_and_port(cell, ports)
    given = cell if isinstance(cell, Mapping) else {}
    names = ("colspan", "rowspan", "align", "bgcolor")
    attrs = {name: given[name] for name in names if _is_scalar(given.get(name))}
    return Cell(text, port=port, **attrs)


def _text_and_port(item: object, ports: set[str]) -> tuple[str, str | None]:
    text, port = (item.get("text"), item.get("port")) if isinstance(item, Mapping) else (item, None)
    if any(isinstance(part, (Mapping, list, tuple)) for part in (text, port)):
        raise GraphError('a field or cell must be text, or an object with "text" and "port"')
    if port is not None:
        ports.add(str(port))
    return "" if text is None else str(text), None if port is None else str(port)
