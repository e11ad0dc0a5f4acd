"""Everything that takes the whole graph to decide: its checks, and the ways round Graphviz."""

from __future__ import annotations

from collections.abc import Collection

from .attributes import without
from .edges import edges_by_cluster, names_used, standalone_edges, with_cluster_names
from .escape import unquoted
from .hover import drawn_text, tooltip_for
from .links import is_shown_as_drawn
from .markup import Label, label_ports
from .names import Ports
from .ranks import (
    RANK_ENDS,
    RANK_KINDS,
    is_true,
    may_be_flat,
    merged_ranks,
    ranks_by_cluster,
)
from .shapes import RECORD_SHAPES
from .store import ROOT, Attrs, ClusterEnd, KeyText, Node, Rank, Store
from .values import is_link
from .verify import check_edges, report_lost_ranks, report_unknown_clusters
from .vocabulary import CLUSTER_ATTRIBUTES

_INVISIBLE = {"shape": "point", "style": "invis"}


class Plan:
    """A graph as it is to be written for one engine and format. Making it refuses a bad graph.

    It is worked out afresh for each output, and changes nothing in the store. The lists `members`,
    `attrs` and `node_defaults` have an entry for each scope.
    """

    def __init__(self, store: Store, engine: str, format: str) -> None:
        self.store = store
        self.node_defaults, self._default_labels = self._inherited_defaults()
        check_edges(store, self.ports_of)
        self.members = self._members()
        self.attrs = self._scope_attrs()
        root = self.attrs[ROOT]
        engine = unquoted(root.get("layout", engine))
        self.fields_run_across = root.get("rankdir") not in ("LR", "RL")

        self.ranks = ranks_by_cluster(store)
        self._all_ranks = [rank for ranks in self.ranks.values() for rank in ranks]
        self._end_ranks = {
            node: r.kind for r in self._all_ranks if r.kind in RANK_ENDS for node in r.nodes
        }

        self.edge_defaults = with_cluster_names(store, store.scopes[ROOT].edge_defaults)
        self._edges = edges = standalone_edges(store, self.members, self._end_ranks, engine)
        self.edges_in = edges_by_cluster(store, edges) if engine == "fdp" else {ROOT: edges}
        self._edge_names = names_used(edges, self.edge_defaults)

        if self._edge_names & CLUSTER_ATTRIBUTES:
            report_unknown_clusters(store, [self.edge_defaults, *(edge.attrs for edge in edges)])
            root.setdefault("compound", "true")
        if "newrank" not in root and self._needs_new_ranking():
            root["newrank"] = "true"
            if engine == "dot":
                report_lost_ranks(store, self.ranks.get(ROOT, []), edges)
        self.flat_nodes = self._flat_nodes()
        if format == "svg":
            # Graphviz scales an SVG drawing by dpi but not its viewBox, which then cuts it off.
            self.attrs[ROOT] = root = without(root, "dpi", "resolution")
            if "size" in root and root.get("bgcolor") == "transparent":
                root["bgcolor"] = '"#ffffff00"'  # as clear, but drawn, for `rescaled` to measure

    def label_of(self, node: Node) -> str | Label | None:
        """Return the label that a node was given, else its scope's default, else its key's."""
        default = self._default_labels[node.scope]
        if default is not None and (node.label is None or isinstance(node.label, KeyText)):
            return default
        return node.label

    def ports_of(self, node: Node) -> Ports:
        """Return the ports that an edge can reach on a node."""
        return {} if isinstance(node, ClusterEnd) else label_ports(self.label_of(node))

    def _inherited_defaults(self) -> tuple[list[Attrs], list[str | Label | None]]:
        """Return each scope's default attributes and label for nodes, with those it inherits."""
        root, *inner = self.store.scopes
        attrs, labels = [root.node_defaults], [root.node_label]
        for scope in inner:
            attrs.append({**attrs[scope.parent], **scope.node_defaults})
            labels.append(labels[scope.parent] if scope.node_label is None else scope.node_label)
        return attrs, labels

    def _members(self) -> list[Collection[Node | int]]:
        """Return each scope's members. An empty cluster gets an invisible node, to be drawn."""
        scopes = self.store.scopes
        members: list[Collection[Node | int]] = [scope.members for scope in scopes]
        filled = set()
        for index in reversed(range(len(scopes))):  # inner scopes first
            if any(isinstance(member, Node) or member in filled for member in members[index]):
                filled.add(index)
            elif cluster := scopes[index].name:
                name = f'"{unquoted(cluster)}  empty"'  # no key gives a name with two spaces
                members[index] = [*members[index], Node(None, name, "", _INVISIBLE, index)]
                filled.add(index)
        return members

    def _scope_attrs(self) -> list[Attrs]:
        """Return each scope's attributes, with the titles and tooltips that it must be given."""
        scopes = self.store.scopes
        root = dict(scopes[ROOT].attrs)
        if any(map(is_link, root)) and not is_shown_as_drawn(root.get("label", "")):
            root.setdefault("tooltip", tooltip_for(drawn_text(root["label"])))
        result = [root]
        # What a subgraph would inherit from those round it.
        inherited = [{"label", "tooltip"}.intersection(scopes[ROOT].attrs)]
        for scope in scopes[1:]:
            attrs, outer = dict(scope.attrs), inherited[scope.parent]
            inherited.append(outer | {"label", "tooltip"}.intersection(attrs))
            if not scope.name:
                attrs.pop("rank", None)  # written with the other ranks
            else:
                if "label" in outer:  # or it would repeat the title of what is round it
                    attrs.setdefault("label", '""')
                if "tooltip" not in outer and "tooltip" not in attrs:  # or its name is shown
                    attrs["tooltip"] = tooltip_for(drawn_text(attrs.get("label", "")))
            result.append(attrs)
        return result

    def _has_records(self) -> bool:
        """Whether any node may have a record shape."""
        for node in self.store.nodes.values():
            label = self.label_of(node)
            if isinstance(label, Label) and label.kind == "record":
                return True
            if node.attrs.get("shape") in RECORD_SHAPES:
                return True
        return any(attrs.get("shape") in RECORD_SHAPES for attrs in self.node_defaults)

    def _needs_new_ranking(self) -> bool:
        """Whether dot's default ranking would spoil the picture."""
        # It can leave an edge between clusters flat, and then loses it. But the new ranking does
        # not hold a node to the first or last rank, so with one of those, records become tables.
        if self.store.clusters and not self._end_ranks and self._has_records():
            return True
        for cluster, ranks in self.ranks.items():
            for rank in ranks:
                if any(self.store.scopes[node.scope].cluster != cluster for node in rank.nodes):
                    return True  # it takes a ranked node out of its cluster
        return False

    def _flat_nodes(self) -> set[Node]:
        """Return the ends of each edge that may be flat, which is to lie within one rank."""
        store, root = self.store, self.attrs[ROOT]
        if store.clusters and not is_true(root.get("newrank", "0" if self._end_ranks else "1")):
            return set(store.nodes.values())
        flat: set[Node] = set()
        on_one_rank: list[bool] = []
        for index, scope in enumerate(store.scopes):
            is_inherited = index != ROOT and on_one_rank[scope.parent]
            on_one_rank.append(is_inherited or self.attrs[index].get("rank") in RANK_KINDS)
            if on_one_rank[index]:
                flat.update(member for member in scope.members if isinstance(member, Node))
        if not self.ranks and self._edge_names.isdisjoint(("constraint", "minlen")):
            return flat
        if not self._has_records():  # only they need to know
            return flat

        rows = merged_ranks(
            [Rank("same", r.nodes, ROOT) for r in self._all_ranks]
        )  # in any cluster
        row_of = {node: row for row in rows for node in row.nodes}
        side_of = {node: RANK_ENDS[kind] for node, kind in self._end_ranks.items()}
        for edge in self._edges:
            tail, head = edge.tail, edge.head
            if tail is head:
                continue
            if side_of.get(head) == "first" or side_of.get(tail) == "last":
                return set(store.nodes.values())  # dot turns it round, which can flatten any other
            is_in_one_row = tail in row_of and row_of[tail] is row_of.get(head)
            if is_in_one_row or may_be_flat({**self.edge_defaults, **edge.attrs}):
                flat.update((tail, head))
        return flat
