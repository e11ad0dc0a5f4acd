"""What a graph holds between the calls that build it and the output.

Scopes refer to one another by index, so that neither a copy nor a pickle recurses.
"""

from __future__ import annotations

from .attributes import Speller
from .errors import GraphError
from .escape import KEYWORDS, brief, drawable, is_ordinary, text_of, token, unquoted
from .labels import Port
from .markup import TEXT, LabelSpeller
from .names import MAX_NAME, readable_name, unhashable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Hashable, Iterator
    from typing import Any

    from .attributes import Attrs, Packed
    from .markup import Form, Label

    EdgePorts = tuple[Hashable, str | None, Hashable, str | None]  # each end's port and compass
    # The tail, the head, the label as short text, the attributes, the ports and the scope.
    Edge = tuple["Node", "Node", str | None, Packed, EdgePorts, int]
    Rank = tuple[str, list["Node"], int]  # its kind, its nodes and its scope

EDGE_SLOTS = 6
NO_PORTS: EdgePorts = (None, None, None, None)
ROOT = 0  # the scope that is the graph itself
AWAITED = -1  # as the scope of a node that an edge or a rank names, but that is yet to be added
REMOVED = -2


class Caption(str):
    """`str(key)` as the label of a node whose name is other text. It yields to a default label."""

    __slots__ = ()


class Node:
    """A node. Its name is the DOT token that stands for its key, and its label may be None."""

    __slots__ = ("name", "form", "label", "attrs", "scope")

    def __init__(self, name: str, form: Form, label: Any, attrs: Packed, scope: int) -> None:
        self.name = name
        self.form = form
        self.label = label
        self.attrs = attrs
        self.scope = scope


class Border(Node):
    """A cluster as an edge's end, with the cluster's name and scope. It never changes."""

    __slots__ = ()


class Scope:
    """The graph itself, a cluster, which has a border, or a group."""

    def __init__(self, parent: int, depth: int, frame: int, attrs: Attrs) -> None:
        self.parent = parent
        self.depth = depth
        self.frame = frame  # the nearest cluster: itself, one round it, or else the graph
        self.border: Border | None = None
        self.attrs = attrs
        self.node_defaults: Attrs = {}
        self.node_label: Label | None = None  # a default too, but its spelling varies
        self.edge_defaults: Attrs = {}
        self.members: list[Node | int] = []  # nodes and inner scopes, in the order of adding


class Store:
    """One graph's content."""

    def __init__(self, check: bool | None) -> None:
        self.check = check
        self.scopes = [Scope(ROOT, 0, ROOT, {})]
        self.nodes: dict[Hashable, Node] = {}  # by key, in order of first mention
        self.undeclared: dict[Node, Hashable] = {}  # the keys that only edges or ranks have named
        self.reported: set[Hashable] = set()  # those of them that were said to look like ports
        # The slots of each Edge in turn. A tuple for each would take more memory than its text.
        self.edges: list[Any] = []
        self.edge_ports: dict[EdgePorts, EdgePorts] = {}  # lets edges share equal ones
        self.joined: set[Border] = set()  # the clusters that have been an edge's end
        self.ranks: list[Rank] = []
        self.guests: list[tuple[Node, int]] = []  # declared in a group, but left in a cluster
        self.needs_sweep = False
        # The names in use that are not simply a node's key, and the last serial added to each.
        self.made_names: set[str] = set()
        self.serials: dict[str, int] = {}
        self.clusters: dict[object, str] = {}  # what lhead and ltail may be -> a cluster's token
        self.labels = LabelSpeller(check)
        self.spellers = {
            element: Speller(element, check, self.labels, self.clusters)
            for element in ("graph", "cluster", "group", "node", "edge")
        }

    def each_edge(self) -> Iterator[Edge]:
        """The edges, one tuple each."""
        return each_edge(self.edges)

    def is_within(self, inner: int, outer: int) -> bool:
        """Whether a scope is `outer`, or lies inside it."""
        while inner > outer > ROOT:  # a scope is made after the one round it
            inner = self.scopes[inner].parent
        return outer in (inner, ROOT)

    def find(self, key: Hashable) -> Node | None:
        """The node with this key, even one that is AWAITED."""
        try:
            return self.nodes.get(key)
        except TypeError:
            raise unhashable(key) from None

    def key_of(self, node: Node) -> Hashable:
        """For an error message, as it takes a search."""
        return next((key for key, other in self.nodes.items() if other is node), node.name)

    def name_for(self, key: Hashable) -> str:
        """The token of a new node: the key's own text, or as near to that as can be."""
        if type(key) is str and len(key) <= MAX_NAME and key not in self.made_names:
            if key.isidentifier() and key.isascii() and key not in KEYWORDS:
                return key
            if readable_name(key) == key:
                return token(key)
        return self.unique_name(str(key) if type(key) is int else readable_name(key_text(key)))

    def unique_name(self, text: str) -> str:
        """A token that no node or cluster has: fdp takes a node for the cluster of its name."""
        name = text
        while name in self.made_names or self._is_kept_key(name):
            self.serials[text] = self.serials.get(text, 1) + 1
            name = f"{text.rstrip()} ({self.serials[text]})"
        self.made_names.add(name)
        return token(name)

    def _is_kept_key(self, name: str) -> bool:
        return name in self.nodes and unquoted(self.nodes[name].name) == name

    def mention(self, key: Hashable, scope: int) -> Node:
        """The node with this key, which is made in `scope`, or AWAITED, if it is new."""
        node = self.nodes.get(key)
        if node is None:
            name = self.name_for(key)
            node = self.nodes[key] = Node(name, TEXT, caption(key, name), (), scope)
            self.undeclared[node] = key
            if scope != AWAITED:
                self.scopes[scope].members.append(node)
        return node

    def declare(self, node: Node, scope: int) -> None:
        """Add a node that was only mentioned. It moves to `scope`, unless that takes it outward."""
        del self.undeclared[node]
        old, frame = self.scopes[node.scope], self.scopes[scope].frame
        if node.scope != AWAITED and old.frame != frame and self.is_within(old.frame, frame):
            self.guests.append((node, scope))
        elif node.scope == AWAITED or not self.is_within(node.scope, scope):
            self.needs_sweep = self.needs_sweep or node.scope != AWAITED
            node.scope = scope
            self.scopes[scope].members.append(node)

    def remove(self, key: Hashable) -> None:
        """Remove a node. What refers to it waits for `sweep`, so that many removals stay linear."""
        node = self.nodes.pop(key)
        self.undeclared.pop(node, None)
        self.made_names.discard(unquoted(node.name))
        node.scope = REMOVED
        self.needs_sweep = True

    def sweep(self) -> None:
        """Drop what refers to a removed node, and the old place of a node that moved."""
        if not self.needs_sweep:
            return
        for index, scope in enumerate(self.scopes):
            scope.members = [m for m in scope.members if isinstance(m, int) or m.scope == index]
        edges = (e for e in self.each_edge() if REMOVED not in (e[0].scope, e[1].scope))
        self.edges = [slot for edge in edges for slot in edge]
        ranks = ((k, [n for n in nodes if n.scope != REMOVED], s) for k, nodes, s in self.ranks)
        self.ranks = [rank for rank in ranks if rank[1]]
        named = {end for edge in self.each_edge() for end in edge[:2]}
        named.update(node for _, nodes, _ in self.ranks for node in nodes)
        for node, key in [*self.undeclared.items()]:
            if node.scope == AWAITED and node not in named:  # nothing waits for it any more
                self.remove(key)
        self.guests = [guest for guest in self.guests if guest[0].scope != REMOVED]
        self.needs_sweep = False

    def copy(self) -> Store:
        """The same content. What never changes is shared: keys, labels, borders and attributes."""
        self.sweep()
        twin = Store(self.check)
        twins: dict[Any, Node] = {
            node: Node(node.name, node.form, node.label, node.attrs, node.scope)
            for node in self.nodes.values()
        }
        twin.nodes = {key: twins[node] for key, node in self.nodes.items()}
        twin.undeclared = {twins[node]: key for node, key in self.undeclared.items()}
        twin.edges = [twins[slot] if type(slot) is Node else slot for slot in self.edges]
        twin.ranks = [(kind, [twins[n] for n in nodes], s) for kind, nodes, s in self.ranks]
        twin.guests = [(twins[node], scope) for node, scope in self.guests]
        twin.scopes = []
        for scope in self.scopes:
            other = Scope(scope.parent, scope.depth, scope.frame, scope.attrs)
            vars(other).update(vars(scope), members=[twins.get(m, m) for m in scope.members])
            twin.scopes.append(other)
        twin.edge_ports.update(self.edge_ports)
        twin.joined.update(self.joined)
        twin.reported.update(self.reported)
        twin.made_names.update(self.made_names)
        twin.serials.update(self.serials)
        twin.clusters.update(self.clusters)
        return twin


def each_edge(slots: list[Any]) -> Iterator[Edge]:
    """Read a flat list of edges."""
    items = iter(slots)
    return zip(items, items, items, items, items, items)


def key_text(key: Hashable) -> str:
    """The text of a new node's key. Refuse what cannot be one."""
    if key is None or isinstance(key, Port):
        raise GraphError(f"{brief(key)} cannot be the key of a node")
    text = text_of(key)
    if len(text) > MAX_NAME:
        drawable(text)  # refuses too many lines
    return text


def caption(key: Hashable, name: str) -> Caption | None:
    """The label that a node needs to show its key, or None if its name does that."""
    if key is name or (type(key) is int and name.isdigit()):
        return None
    text = text_of(key)
    return None if text == unquoted(name) and is_ordinary(text) else Caption(text)
