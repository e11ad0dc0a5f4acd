"""The plain data that every reader gives, and what the readers have in common."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from types import MappingProxyType
from typing import Any, NamedTuple

Data = Mapping[str, Any]  # as the file has it; `attributes` decides what Graphviz gets
Ends = tuple[str, str]  # the names of the columns or keys that hold an edge's tail and head

NO_DATA: Data = MappingProxyType({})  # shared, as a million empty dicts would take 64 MB
MAX_DEPTH = 100
END_NAMES = (
    ("source", "target"),
    ("from", "to"),
    ("src", "dst"),
    ("tail", "head"),
    ("parent", "child"),
)


class Edge(NamedTuple):
    tail: Hashable
    head: Hashable
    data: Data
    place: int  # its line or index in the file


@dataclass
class PlainGraph:
    directed: bool = True
    data: Data = field(default_factory=dict)
    nodes: dict[Hashable, Data] = field(default_factory=dict)  # has the ends of all edges
    edges: list[Edge] = field(default_factory=list)
    # The node that holds each nested one, and comes before it in `nodes`. It is drawn as a cluster.
    parents: dict[Hashable, Hashable] = field(default_factory=dict)
    edge_place: str = "line {}"  # spells an edge's `place` for a message

    def connect(self, tail: Hashable, head: Hashable, data: Data, place: int) -> None:
        """Add an edge, and those of its ends that are new."""
        self.nodes.setdefault(tail, NO_DATA)
        self.nodes.setdefault(head, NO_DATA)
        self.edges.append(Edge(tail, head, data or NO_DATA, place))

    def undirect(self, indexes: Collection[int]) -> None:
        """If these are all the edges, the graph is undirected. Else they lose their arrows."""
        if self.edges:
            self.directed = len(indexes) < len(self.edges)
        for at in indexes if self.directed else ():
            edge = self.edges[at]
            self.edges[at] = edge._replace(data={**edge.data, "dir": "none"})


def ends_among(names: Iterable[object], wanted: Ends | None) -> Ends | None:
    """The two of these names that are the wanted ends, or else a usual pair, in any case."""
    texts = [name for name in names if isinstance(name, str)]
    if wanted and wanted[0] in texts and wanted[1] in texts:
        return wanted
    spellings = {name.casefold(): name for name in reversed(texts)}
    for tail, head in [wanted] if wanted else END_NAMES:
        if tail.casefold() in spellings and head.casefold() in spellings:
            return spellings[tail.casefold()], spellings[head.casefold()]
    return None


def without(data: Data, *names: str | None) -> Data:
    return {name: value for name, value in data.items() if name not in names} or NO_DATA
