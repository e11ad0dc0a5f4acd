"""Everything that takes the whole graph to decide: its checks, and the ways round Graphviz."""

from __future__ import annotations

from .attributes import unpack, without
from .edges import edge_attribute_names, edges_by_frame, standalone_edges
from .escape import unquoted
from .hover import drawn_text, tooltip_for
from .links import is_shown_as_drawn
from .markup import TEXT
from .ranks import EXTREMES, RANK_KINDS, is_loose, is_true, merged_ranks, ranks_by_frame
from .shapes import may_be_record
from .store import ROOT, Caption, Node, each_edge
from .values import is_link
from .verify import check_ends, check_ports, report_lost_ranks

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .attributes import Attrs
    from .store import Store

_INVISIBLE = (("shape", "style"), "point", "invis")


class Plan:
    """A graph as it is to be written for one engine and format. Making it refuses a bad graph.

    It is worked out afresh for each output, so it follows every update and removal. The lists
    `members`, `attrs` and `node_defaults` have an entry for each scope.
    """

    def __init__(self, store: Store, engine: str, format: str) -> None:
        store.sweep()
        check_ends(store)
        self.store = store = _with_default_labels(store)
        if store.edge_ports:
            check_ports(store)
        self.members = self._members()
        self.attrs = self._scope_attrs()
        self.node_defaults = [store.scopes[ROOT].node_defaults]  # with those of outer scopes
        for scope in store.scopes[1:]:
            outer = self.node_defaults[scope.parent]
            self.node_defaults.append(outer | scope.node_defaults if scope.node_defaults else outer)

        root = self.attrs[ROOT]
        self.ranks = ranks_by_frame(store)
        self._all_ranks = [rank for ranks in self.ranks.values() for rank in ranks]
        self._extremes = {n: k for k, nodes in self._all_ranks if k in EXTREMES for n in nodes}
        engine = unquoted(root.get("layout", engine))
        self.edges = standalone_edges(store, self.members, self._extremes, engine)
        self.edges_in = edges_by_frame(store, self.edges) if engine == "fdp" else {ROOT: self.edges}
        self._edge_names = edge_attribute_names(self.edges, [store.scopes[ROOT].edge_defaults])
        self.fields_run_across = root.get("rankdir") not in ("LR", "RL")
        if not self._edge_names.isdisjoint(("lhead", "ltail")):
            root.setdefault("compound", "true")
        if "newrank" not in root and self._needs_new_ranking():
            root["newrank"] = "true"
            if engine == "dot":
                report_lost_ranks(store, self.ranks.get(ROOT, []), self.edges)
        self.flat = self._flat_nodes()
        if format == "svg":
            # Graphviz scales an SVG drawing by dpi but not its viewBox, which then cuts it off.
            self.attrs[ROOT] = root = without(root, "dpi", "resolution")
            if "size" in root and root.get("bgcolor") == "transparent":
                root["bgcolor"] = '"#ffffff00"'  # as clear, but drawn, for `rescaled` to measure

    def _members(self) -> list[list[Node | int]]:
        """Graphviz draws no empty cluster, so each of those gets an invisible node."""
        scopes = self.store.scopes
        members = [scope.members for scope in scopes]
        filled = set()
        for index in reversed(range(len(scopes))):  # inner scopes first
            border = scopes[index].border
            if any(not isinstance(member, int) or member in filled for member in members[index]):
                filled.add(index)
            elif border:
                name = f'"{unquoted(border.name)}  empty"'  # no key gives a name with two spaces
                members[index] = [*members[index], Node(name, TEXT, "", _INVISIBLE, index)]
                filled.add(index)
        return members

    def _scope_attrs(self) -> list[Attrs]:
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
            if not scope.border:
                attrs.pop("rank", None)  # written with the other ranks
            else:
                if "label" in outer:  # or it would repeat the title of what is round it
                    attrs.setdefault("label", '""')
                if "tooltip" not in outer and "tooltip" not in attrs:  # or its name is shown
                    attrs["tooltip"] = tooltip_for(drawn_text(attrs.get("label", "")))
            result.append(attrs)
        return result

    def _has_records(self) -> bool:
        """Whether any node may be a record shape."""
        nodes = self.store.nodes.values()
        lists = [node.attrs for node in nodes if node.attrs]
        if may_be_record(lists, *self.node_defaults):
            return True
        return any(form.kind == "record" for form in {node.form for node in nodes})

    def _needs_new_ranking(self) -> bool:
        """Whether dot's default ranking would spoil the picture."""
        # It can leave an edge between clusters flat, and then loses it. But the new ranking does
        # not hold a node to the first or last rank, so with one of those, records become tables.
        if self.store.clusters and not self._extremes and self._has_records():
            return True
        for frame, ranks in self.ranks.items():
            for _, nodes in ranks:
                if any(self.store.scopes[node.scope].frame != frame for node in nodes):
                    return True  # it takes a ranked node out of its cluster
        return False

    def _flat_nodes(self) -> set[Node]:
        """The ends of each edge that may lie within one rank."""
        store, root = self.store, self.attrs[ROOT]
        if store.clusters and not is_true(root.get("newrank", "0" if self._extremes else "1")):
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

        rows = merged_ranks(store, [("same", nodes) for _, nodes in self._all_ranks])  # all frames
        ranked = {node: index for index, (_, nodes) in enumerate(rows) for node in nodes}
        extreme = {node: EXTREMES[kind] for node, kind in self._extremes.items()}
        common = store.scopes[ROOT].edge_defaults
        for tail, head, _, packed, _, _ in each_edge(self.edges):
            if tail is head:
                continue
            if extreme.get(head) == "first" or extreme.get(tail) == "last":
                return set(store.nodes.values())  # dot turns it round, which can flatten any other
            if ranked.get(tail, -1) == ranked.get(head) or is_loose({**common, **unpack(packed)}):
                flat.update((tail, head))
        return flat


def _with_default_labels(store: Store) -> Store:
    """The store, or a copy in which nodes have their default label, as its spelling varies."""
    if all(scope.node_label is None for scope in store.scopes):
        return store
    store = store.copy()
    for scope in store.scopes:
        if scope.node_label is None:
            scope.node_label = store.scopes[scope.parent].node_label
    for node in store.nodes.values():
        default = store.scopes[node.scope].node_label
        if default is not None and (node.label is None or type(node.label) is Caption):
            node.form, node.label = default
    return store
