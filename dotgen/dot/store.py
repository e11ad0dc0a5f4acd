"""What a graph holds between the calls that build it and the output."""

from __future__ import annotations

from .attributes import Speller
from .errors import GraphError
from .escape import KEYWORDS, brief, drawable, is_ordinary, text_of, token
from .labels import Port

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Hashable, Iterator
    from typing import Any

    from .attributes import Pairs
    from .markup import Markup

    EdgePorts = tuple[Hashable, str | None, Hashable, str | None]  # each end's port and compass

EDGE_SLOTS = 5
_MAX_NAME = 200  # a longer key would be repeated on each of its edges


class Caption(str):
    """`str(key)` as the label of a node with a serial name. It yields to a default label."""

    __slots__ = ()


class Scope:
    """The top level of a graph, or a cluster."""

    def __init__(self, name: str, depth: int, attrs: Pairs) -> None:
        self.name = name
        self.depth = depth
        self.attrs = attrs
        self.node_defaults: Pairs = ()
        self.node_label: str | Markup | None = None  # a default too, but its spelling varies
        self.members: list[str | Scope] = []  # node names and clusters, in insertion order


class Store:
    """One graph's content. A node's name is the DOT token that stands for its key."""

    def __init__(self, header: str, arrow: str, implicit_nodes: bool) -> None:
        self.header = header
        self.arrow = arrow
        self.implicit_nodes = implicit_nodes
        self.speller = Speller()
        self.root = Scope("", 0, ())
        self.names: dict[Hashable, str] = {}
        self.nodes: dict[str, tuple[str | Markup | None, Pairs]] = {}  # name -> label, attributes
        self.undeclared: dict[str, Hashable] = {}  # name -> key, if only edges or ranks know it
        self.serials = 0
        # Of each edge in turn: the tail's name, the head's, its label (a str or None), attributes,
        # and EdgePorts or None. A tuple for each edge would take more memory than its text.
        self.edges: list[Any] = []
        self.edge_ports: dict[EdgePorts, EdgePorts] = {}  # lets edges share equal ones
        self.edge_defaults: Pairs = ()
        self.ranks: list[tuple[str, list[str]]] = []

    def each_edge(self) -> Iterator[tuple[str, str, str | None, Pairs, EdgePorts | None]]:
        """The edges, one tuple each."""
        items = iter(self.edges)
        return zip(items, items, items, items, items)

    def add_edge(self, tail: Hashable, head: Hashable, label: object, pairs: Pairs) -> None:
        """Add an edge whose ends may be ports, or nodes that are not there yet."""
        ports = None
        if isinstance(tail, Port) or isinstance(head, Port):
            start = tail if isinstance(tail, Port) else Port(tail)
            end = head if isinstance(head, Port) else Port(head)
            tail, head = start.key, end.key
            ports = (start.name, start.compass, end.name, end.compass)
            ports = self.edge_ports.setdefault(ports, ports)
        if tail not in self.names or head not in self.names:
            self.mention((tail, head))
        self.edges.extend((self.names[tail], self.names[head], label, pairs, ports))

    def new_name(self, key: Hashable) -> str:
        """An unused name: the key's own text if that is ordinary, and otherwise a serial."""
        text = key if type(key) is str else _key_text(key)
        if text is not None and len(text) <= _MAX_NAME:
            if text.isidentifier() and text.isascii() and text.lower() not in KEYWORDS:
                name = text
            else:  # Graphviz renames a node whose name starts with a percent sign
                name = token(text) if is_ordinary(text) and text[:1] != "%" else ""
            if name and name not in self.nodes and name not in self.undeclared:
                return name
        while True:
            self.serials += 1
            name = f"_{self.serials}"
            if name not in self.nodes and name not in self.undeclared:
                return name

    def mention(self, keys: tuple[Hashable, ...]) -> list[str]:
        """The names of nodes that may be declared later."""
        for key in keys:  # first, so that a bad key leaves nothing behind
            if key not in self.names:
                _key_text(key)
        for key in keys:
            if key not in self.names:
                name = self.names[key] = self.new_name(key)
                self.undeclared[name] = key
        return [self.names[key] for key in keys]


def caption(key: Hashable, name: str) -> Caption | None:
    """The label that a node needs to show its key, or None if its name does that."""
    if key is name:
        return None
    text = text_of(key)
    if is_ordinary(text) and name in (text, f'"{text}"'):
        return None
    drawable(text)  # refuses too many lines
    return Caption(text)


def _key_text(key: Hashable) -> str | None:
    if key is None or isinstance(key, Port):
        raise GraphError(f"{brief(key)} cannot be the key of a node")
    return text_of(key) if isinstance(key, str) or hasattr(key, "__index__") else None
