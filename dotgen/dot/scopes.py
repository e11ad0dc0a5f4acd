"""The calls that build a graph, which `Graph`, `Cluster` and `Group` have in common."""

from __future__ import annotations

from .errors import GraphError
from .escape import SHORT_LABEL, brief
from .hover import drawn_text
from .labels import Port, one_of
from .markup import TEXT
from .names import cluster_name, unhashable
from .ranks import RANK_KINDS
from .store import AWAITED, NO_PORTS, Border, Node, Scope, caption, key_text
from .verify import report_port

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Hashable, Iterable
    from typing import Literal

    from .attributes import Attrs
    from .markup import Label
    from .store import Store

    RankKind = Literal["same", "min", "max", "source", "sink"]

MAX_DEPTH = 3_300  # Graphviz's parser runs out of stack a few levels further down
_blank = object.__new__  # in half the time of a call of __init__


class Builder:
    """Adds to one scope of a graph. Everyday names are mangled, to leave them to subclasses."""

    _dot_element: str  # "graph", "cluster" or "group"

    def __init__(self, store: Store, index: int, implicit_nodes: bool, /) -> None:
        self._store = store
        self.__index = index
        self._scope = store.scopes[index]
        self._implicit_nodes = implicit_nodes
        self._node_speller = store.spellers["node"]
        self._edge_speller = store.spellers["edge"]

    def node(self, key: Hashable, /, label: object = None, **attrs: object) -> None:
        """Add a node. The key is any hashable but None and Port; the label defaults to its str."""
        store = self._store
        form = TEXT
        if attrs and "label_" in attrs:
            label = attrs.pop("label_")
        if label is not None and (type(label) is not str or len(label) > SHORT_LABEL):
            form, label = store.labels.prepare(label)
        packed = self._node_speller.packed(attrs) if attrs else ()
        try:
            is_new = key not in store.nodes
        except TypeError:
            raise unhashable(key) from None
        if is_new:
            node = _blank(Node)
            node.name, node.scope = store.name_for(key), self.__index
            store.nodes[key] = node
            self._scope.members.append(node)
        elif (node := store.nodes[key]) in store.undeclared:
            store.declare(node, self.__index)
        else:
            advice = "; use update_node to change it"
            if node.scope != self.__index:
                advice += ". To put it in another scope, add it only there"
            raise GraphError(f"node {brief(key)} already exists{advice}")
        node.form, node.attrs = form, packed
        node.label = caption(key, node.name) if label is None else label

    def edge(
        self, tail: Hashable, head: Hashable, /, label: object = None, **attrs: object
    ) -> None:
        """Add an edge. Each end is a node's key, a `Port` or a `Cluster`, and may come later."""
        if label is not None and (type(label) is not str or len(label) > SHORT_LABEL):
            label, attrs = None, {"label": label, **attrs}
        packed = self._edge_speller.packed(attrs) if attrs else ()
        store, ports = self._store, NO_PORTS
        try:
            # Most ends are a str, and that test is quicker than isinstance.
            if (type(tail) is not str or type(head) is not str) and (
                isinstance(tail, Port) or isinstance(head, Port)
            ):
                start = tail if isinstance(tail, Port) else Port(tail)
                end = head if isinstance(head, Port) else Port(head)
                tail, head = start.key, end.key
                ports = (start.name, start.compass, end.name, end.compass)
                ports = store.edge_ports.setdefault(ports, ports)
            store.edges.extend(
                (store.nodes[tail], store.nodes[head], label, packed, ports, self.__index)
            )
            return
        except TypeError:
            raise unhashable((tail, head)) from None
        except KeyError:  # an end is new, or is a cluster
            pass
        self.__check_end(tail)
        self.__check_end(head)
        store.edges.extend((self.__end(tail), self.__end(head), label, packed, ports, self.__index))

    def edges(self, pairs: Iterable[Iterable[Hashable]], /, **attrs: object) -> None:
        """Add an edge for each (tail, head), all with the same attributes, or else add none."""
        checked = []
        for pair in pairs:
            ends = tuple(pair) if hasattr(pair, "__iter__") else ()
            if len(ends) != 2:
                raise GraphError(f"edges takes pairs of (tail, head), not {brief(pair)}")
            for end in ends:
                self.__check_end(end.key if isinstance(end, Port) else end, is_slip_reported=False)
            checked.append(ends)
        for tail, head in checked:
            self.edge(tail, head, **attrs)

    def rank(self, *keys: Hashable, kind: RankKind = "same") -> None:
        """Put nodes on one rank: "same", or the first or last ("min", "source", "max", "sink")."""
        word = one_of(RANK_KINDS, "kind", kind)
        for key in keys:
            if _is_many(key) and not any(key is known for known in self._store.nodes):
                raise GraphError(f"rank takes one key for each argument: write rank(*{brief(key)})")
            if isinstance(key, (Cluster, Group)) and key not in self._store.nodes:
                raise GraphError(f"{brief(key)} cannot be the key of a node")
            self.__check_end(key)
        if keys:
            self._store.ranks.append((word, [self.__end(key) for key in keys], self.__index))

    def cluster(self, label: object = None, **attrs: object) -> Cluster:
        """Add a box with a title, and return it so that anything can be put inside."""
        store = self._store
        scope = self.__inner_scope(store.spellers["cluster"].merged({}, {"label": label, **attrs}))
        index, serial = len(store.scopes) - 1, len(store.clusters) // 2 + 1  # two entries each
        scope.frame, title = index, drawn_text(scope.attrs.get("label", ""))
        scope.border = Border(store.unique_name(cluster_name(title, serial)), TEXT, None, (), index)
        # Besides the Cluster itself, lhead and ltail take "cluster_1" for the first, and so on.
        store.clusters[scope.border] = store.clusters[f"cluster_{serial}"] = scope.border.name
        return Cluster(store, index, self._implicit_nodes)

    def group(self, **attrs: object) -> Group:
        """Add a subgraph with no frame, as a scope for defaults or for `rank="same"`."""
        self.__inner_scope(self._store.spellers["group"].merged({}, attrs))
        return Group(self._store, len(self._store.scopes) - 1, self._implicit_nodes)

    def attrs(self, /, **attrs: object) -> None:
        """Set attributes of this graph, cluster or group. A later call overrides; None removes."""
        self._scope.attrs = self._store.spellers[self._dot_element].merged(self._scope.attrs, attrs)

    def node_defaults(self, /, **attrs: object) -> None:
        """Set attributes for all nodes in here, added before or after this call."""
        scope = self._scope
        label = self._take_label(attrs, scope.node_label)
        scope.node_defaults = self._node_speller.merged(scope.node_defaults, attrs)
        scope.node_label = label

    def edge_defaults(self, /, **attrs: object) -> None:
        """Set attributes for all edges added in here, before or after this call."""
        self._scope.edge_defaults = self._edge_speller.merged(self._scope.edge_defaults, attrs)

    def _take_label(self, attrs: dict[str, object], old: Label | None) -> Label | None:
        """Take a node's label out of its attributes, as it is not spelled with them."""
        given = [attrs.pop(name) for name in ("label", "label_") if name in attrs]
        if not given:
            return old
        return None if given[-1] is None else self._store.labels.prepare(given[-1])

    def __inner_scope(self, attrs: Attrs) -> Scope:
        if self._scope.depth == MAX_DEPTH:
            raise GraphError(f"Graphviz cannot read subgraphs nested more than {MAX_DEPTH:,} deep")
        scope = Scope(self.__index, self._scope.depth + 1, self._scope.frame, attrs)
        self._scope.members.append(len(self._store.scopes))
        self._store.scopes.append(scope)
        return scope

    def __check_end(self, key: Hashable, is_slip_reported: bool = True) -> None:
        """Called for all ends before any is created, so that a bad one leaves nothing behind."""
        store = self._store
        if store.find(key):
            return
        if isinstance(key, (Cluster, Group)):
            if not isinstance(key, Cluster) or key._border not in store.clusters:
                raise GraphError(f"{brief(key)} is not a node or a Cluster of this graph")
            return
        key_text(key)
        if self._implicit_nodes and (is_slip_reported or store.check):
            report_port(store, key)

    def __end(self, key: Hashable) -> Node:
        if isinstance(key, Cluster) and key._border and key not in self._store.nodes:
            self._store.joined.add(key._border)
            return key._border
        return self._store.mention(key, self.__index if self._implicit_nodes else AWAITED)


class Cluster(Builder):
    """A box round some nodes, made by `cluster`. It can be an edge's end, `lhead` or `ltail`."""

    _dot_element = "cluster"

    @property
    def _border(self) -> Border | None:
        return self._scope.border

    def __enter__(self) -> Cluster:
        return self

    def __exit__(self, *error: object) -> None:
        pass

    def __repr__(self) -> str:
        return f"<Cluster {self._border and self._border.name}>"


class Group(Builder):
    """A subgraph with no frame, made by `group`: a scope for defaults, and for `rank="same"`."""

    _dot_element = "group"

    def __enter__(self) -> Group:
        return self

    def __exit__(self, *error: object) -> None:
        pass

    def __repr__(self) -> str:
        return "<Group>"


def _is_many(key: object) -> bool:
    """Whether this is a list, set, generator or view of keys, passed in place of one key."""
    is_view = type(key) is type({}.values())  # which, unlike the other views, is hashable
    is_unhashable = type(key).__hash__ is None
    return is_view or hasattr(key, "__next__") or (is_unhashable and hasattr(key, "__iter__"))
