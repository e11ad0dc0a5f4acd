"""Everything that takes the whole graph to decide: its checks, and the ways round Graphviz."""

from __future__ import annotations

from .attributes import unpack, without
from .edges import edge_attribute_names, edges_by_frame, standalone_edges
from .escape import unquoted
from .hover import drawn_text, is_shown_as_drawn, tooltip_for
from .markup import Markup
from .ranks import EXTREMES, RANK_KINDS, frames_of, is_loose, is_true, ranks_by_frame
from .shapes import RECORD_SHAPES
from .store import ROOT, Caption, Node, each_edge
from .values import is_link
from .verify import check_ends, check_ports

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .attributes import Attrs
    from .names import Ports
    from .store import Store

_NO_PORTS: Ports = {}
_INVISIBLE = (("shape", "style"), "point", "invis")


class Plan:
    """A graph as it is to be written for one engine and format. Making it refuses a bad graph.

    It is worked out afresh for each output, so it follows every update and removal. The lists
    `members`, `attrs`, `node_defaults` and `node_labels` have an entry for each scope.
    """

    def __init__(self, store: Store, engine: str, format: str) -> None:
        store.sweep()
        check_ends(store)
        self.store = store
        self.frames = frames_of(store)
        self.members = self._members()
        self.attrs = self._scope_attrs()
        self.node_defaults: list[Attrs] = []  # with those of the scopes round it
        self.node_labels: list[str | Markup | None] = []
        self._inherit_node_defaults()
        if store.edge_ports:
            check_ports(store, self.ports_of)

        root = self.attrs[ROOT]
        self.ranks = ranks_by_frame(store, self.frames)
        self._all_ranks = [rank for ranks in self.ranks.values() for rank in ranks]
        self._extremes = {n: k for k, nodes in self._all_ranks if k in EXTREMES for n in nodes}
        engine = unquoted(root.get("layout", engine))
        self.edges = standalone_edges(store, self.members, self._extremes, engine)
        is_fdp = engine == "fdp"
        self.edges_in = (
            edges_by_frame(store, self.edges, self.frames) if is_fdp else {ROOT: self.edges}
        )
        self._edge_names = edge_attribute_names(self.edges, [store.scopes[ROOT].edge_defaults])
        self.fields_run_across = root.get("rankdir") not in ("LR", "RL")
        has_records = self._has_records()
        if not self._edge_names.isdisjoint(("lhead", "ltail")):
            root.setdefault("compound", "true")
        if self._needs_new_ranking(has_records):
            root.setdefault("newrank", "true")
        self.flat = self._flat_nodes() if has_records else set()
        if format == "svg":
            # Graphviz scales an SVG drawing by dpi but not its viewBox, which then cuts it off.
            self.attrs[ROOT] = root = without(root, "dpi", "resolution")
            if "size" in root and root.get("bgcolor") == "transparent":
                root["bgcolor"] = '"#ffffff00"'  # as clear, but drawn, for `rescaled` to measure

    def label_of(self, node: Node) -> str | Markup | None:
        """A node's own label, or else the default one."""
        label = node.label
        if label is None or type(label) is Caption:
            default = self.node_labels[node.scope]
            return label if default is None else default
        return label

    def ports_of(self, node: Node) -> Ports:
        """The ports of the label that a node ends up with."""
        if type(node.label) is Markup:
            return node.label.form.ports
        label = self.label_of(node)
        return label.form.ports if isinstance(label, Markup) else _NO_PORTS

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
                members[index] = [*members[index], Node(name, "", _INVISIBLE, index)]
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

    def _inherit_node_defaults(self) -> None:
        for index, scope in enumerate(self.store.scopes):
            outer = self.node_defaults[scope.parent] if index else {}
            label = self.node_labels[scope.parent] if index else None
            self.node_defaults.append(
                {**outer, **scope.node_defaults} if scope.node_defaults else outer
            )
            self.node_labels.append(label if scope.node_label is None else scope.node_label)

    def _has_records(self) -> bool:
        """Whether any node may be a record shape."""
        for defaults, label in zip(self.node_defaults, self.node_labels):
            is_record = isinstance(label, Markup) and label.form.kind == "record"
            if is_record or defaults.get("shape") in RECORD_SHAPES:
                return True
        for node in self.store.nodes.values():
            if type(node.label) is Markup and node.label.form.kind == "record":
                return True
            may_be = "record" in node.attrs or "Mrecord" in node.attrs
            if may_be and unpack(node.attrs).get("shape") in RECORD_SHAPES:
                return True
        return False

    def _needs_new_ranking(self, has_records: bool) -> bool:
        """Whether dot's default ranking would spoil the picture."""
        if has_records and self.store.clusters:
            return True  # it can leave an edge between clusters flat, and then loses it
        for frame, ranks in self.ranks.items():
            for _, nodes in ranks:
                if any(self.frames[node.scope] != frame for node in nodes):
                    return True  # it takes a ranked node out of its cluster
        return False

    def _flat_nodes(self) -> set[Node]:
        """The ends of each edge that may lie within one rank."""
        store, root = self.store, self.attrs[ROOT]
        if store.clusters and not is_true(root["newrank"]):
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

        ranked = {node: index for index, (_, nodes) in enumerate(self._all_ranks) for node in nodes}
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
