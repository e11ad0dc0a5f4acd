"""Turn a graph's content into DOT, piece by piece.

Each scope has its attributes and defaults first, so that they cover all of it. Ranks and edges
come last and at the top level, where mentioning a node neither creates nor moves it.
"""

from __future__ import annotations

from itertools import groupby, islice

from .attributes import lookup, without
from .errors import GraphError
from .escape import SHORT_LABEL, brief, is_ordinary, label_text
from .labels import COMPASS
from .markup import Markup
from .ranks import RANK_KINDS, flat_ends, is_true, merge_ranks
from .shapes import settle
from .store import EDGE_SLOTS, Caption, Scope, caption

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Hashable, Iterable, Iterator, Sequence
    from typing import Any

    from .attributes import Pairs
    from .markup import Ports
    from .store import Store

_BATCH = 256  # statements in one piece
_MAX_INDENT = 40  # levels; without a limit, the text would grow with the square of the depth


class Document:
    """The DOT of a graph as it is now. Whatever can be refused is refused on construction.

    `omit` names graph attributes to leave out.
    """

    def __init__(self, store: Store, omit: tuple[str, ...] = ()) -> None:
        self.store = store
        self.root_attrs = without(store.root.attrs, *omit)
        self.across = (lookup(self.root_attrs, "rankdir") or "") not in ("LR", "RL")
        self._check_ends()
        self.implicit = {name: (caption(key, name), ()) for name, key in store.undeclared.items()}
        self.default_labels: dict[str, str | Markup] = {}
        self.ranks = merge_ranks(store.ranks)
        self.flat = flat_ends(store, self.ranks) if store.speller.has_records else set()
        self._survey()
        self.ports: dict[str, Ports] = {}  # of the nodes whose ports are used
        if store.edge_ports:
            self._check_ports()

    def pieces(self) -> Iterator[str]:
        """The text, in pieces of bounded size."""
        yield self.store.header
        yield from self._scopes()
        for kind, names in self.ranks:
            yield f"  {{rank={kind}; {'; '.join(names)}}}\n"
        yield from self._edges()
        yield "}\n"

    def _survey(self) -> None:
        """Hand out what scopes give to their nodes, and add the settings that the content needs."""
        speller = self.store.speller
        # The default ranking takes a ranked node out of its cluster, and can leave an edge between
        # clusters flat, which loses it if an end is a record.
        new_rank = speller.has_records and bool(speller.clusters)
        if new_rank and not is_true(lookup(self.root_attrs, "newrank") or "true"):
            self.flat.update(self.store.nodes, self.implicit)
        ranked = {name for _, names in self.ranks for name in names}
        stack: list[tuple[Scope, str | Markup | None, bool]] = [(self.store.root, None, False)]
        while stack:
            scope, label, one_rank = stack.pop()
            label = label if scope.node_label is None else scope.node_label
            one_rank = one_rank or lookup(scope.attrs, "rank") in RANK_KINDS
            members = self._members(scope)
            if speller.clusters:
                stack += [(m, label, one_rank) for m in members if isinstance(m, Scope)]
            names = (member for member in members if isinstance(member, str))
            if label is not None or one_rank or ranked:
                for name in names:
                    new_rank = new_rank or (scope.depth > 0 and name in ranked)
                    if label is not None:
                        self.default_labels[name] = label
                    if one_rank:
                        self.flat.add(name)
        for setting, needed in ("compound", speller.is_compound), ("newrank", new_rank):
            if needed and lookup(self.root_attrs, setting) is None:
                self.root_attrs += (f"{setting}=true",)

    def _members(self, scope: Scope) -> list[str | Scope]:
        if scope.depth == 0 and self.implicit:
            return [*scope.members, *self.implicit]
        return scope.members

    def _label(self, name: str) -> str | Markup | None:
        label = (self.store.nodes.get(name) or self.implicit[name])[0]
        if label is None or type(label) is Caption:
            return self.default_labels.get(name, label)
        return label

    def _scopes(self) -> Iterator[str]:
        root = self.store.root
        yield _opening("  ", self.root_attrs, root.node_defaults, self.store.edge_defaults)
        titled = lookup(self.root_attrs, "label") is not None
        stack = [(_batches(self._members(root)), root.node_defaults, titled)]
        while stack:
            batches, defaults, titled = stack[-1]
            indent = "  " * min(len(stack), _MAX_INDENT)
            batch = next(batches, None)
            if isinstance(batch, list):
                yield self._nodes(batch, indent, defaults)
            elif batch:
                yield _cluster_opening(batch, indent, titled)
                defaults = _inherited(defaults + batch.node_defaults)
                titled = titled or lookup(batch.attrs, "label") is not None
                stack.append((_batches(batch.members), defaults, titled))
            else:
                stack.pop()
                yield "  " * min(len(stack), _MAX_INDENT) + "}\n" if stack else ""

    def _nodes(self, names: list[str], indent: str, defaults: Pairs) -> str:
        nodes = self.store.nodes
        labels, lists = zip(*[nodes.get(name) or self.implicit[name] for name in names])
        if self.store.speller.has_records or self.default_labels or not _are_short_text(labels):
            settled = (
                settle(self._label(name), pairs, defaults, name in self.flat, self.across)
                for name, pairs in zip(names, lists)
            )
            return _statements(indent, names, [None] * len(names), settled)
        return _statements(indent, names, labels, lists)

    def _edges(self) -> Iterator[str]:
        edges, arrow = self.store.edges, f" {self.store.arrow} "
        for start in range(0, len(edges), EDGE_SLOTS * _BATCH):
            batch = edges[start : start + EDGE_SLOTS * _BATCH]
            tails, heads, labels, lists, ports = (batch[i::EDGE_SLOTS] for i in range(EDGE_SLOTS))
            if any(ports):
                tails = [self._end(name, *p[:2]) if p else name for name, p in zip(tails, ports)]
                heads = [self._end(name, *p[2:]) if p else name for name, p in zip(heads, ports)]
            yield _statements("  ", map(arrow.join, zip(tails, heads)), labels, lists)

    def _end(self, name: str, port: Hashable, compass: str | None) -> str:
        text = name if port is None else f"{name}:{self.ports[name][port]}"
        return text if compass is None else f"{text}:{compass}"

    def _check_ends(self) -> None:
        store = self.store
        for name, key in store.undeclared.items():
            is_cluster = key in store.speller.clusters
            if store.implicit_nodes and not is_cluster:
                continue
            if is_cluster:
                advice = "; name a node inside it, and pass the cluster as lhead or ltail"
            else:
                known = (k for k, n in store.names.items() if n in store.nodes)
                advice = _near_misses(key, known) or "; add it, or pass implicit_nodes=True"
            raise GraphError(f"{self._first_use(name)}: there is no node {brief(key)}{advice}")

    def _check_ports(self) -> None:
        known = self.ports
        for tail, head, _, _, ports in self.store.each_edge():
            for name, port in ((tail, ports[0]), (head, ports[2])) if ports else ():
                if name not in known:
                    label = self._label(name)
                    known[name] = label.ports if isinstance(label, Markup) else {}
                if port is not None and port not in known[name]:
                    problem = f"node {self._key(name)} has no port {brief(port)}"
                    advice = _near_misses(port, known[name]) or _port_advice(port, known[name])
                    raise GraphError(f"{self._edge_name(tail, head)}: {problem}{advice}")

    def _first_use(self, name: str) -> str:
        users = (edge[:2] for edge in self.store.each_edge() if name in edge[:2])
        return next((self._edge_name(*ends) for ends in users), "rank")

    def _edge_name(self, tail: str, head: str) -> str:
        return f"edge {self._key(tail)} {self.store.arrow} {self._key(head)}"

    def _key(self, name: str) -> str:
        return next(brief(key) for key, other in self.store.names.items() if other == name)


def _batches(members: list[Any]) -> Iterator[list[str] | Scope]:
    """Each cluster by itself, and the nodes between them in lists."""
    for kind, run in groupby(members, type):
        if kind is Scope:
            yield from run
        while names := [*islice(run, _BATCH)]:
            yield names


def _are_short_text(labels: Sequence[Any]) -> bool:
    if Markup in map(type, labels):
        return False
    return max(map(len, filter(None, labels)), default=0) <= SHORT_LABEL


def _statements(
    indent: str, subjects: Iterable[str], labels: Sequence[str | None], lists: Iterable[Pairs]
) -> str:
    """A line for each node or edge. The labels are short text that is yet to be spelled."""
    # One test of the whole batch is several times faster than one for each label.
    if not is_ordinary("".join(filter(None, labels))):
        labels = [label and label_text(label) for label in labels]
    lines = []
    for subject, label, pairs in zip(subjects, labels, lists):
        if label is None:
            rest = f" [{', '.join(pairs)}]" if pairs else ""
            lines.append(f"{indent}{subject}{rest}\n")
        elif pairs:
            lines.append(f'{indent}{subject} [label="{label}", {", ".join(pairs)}]\n')
        else:
            lines.append(f'{indent}{subject} [label="{label}"]\n')
    return "".join(lines)


def _inherited(pairs: Pairs) -> Pairs:
    """Only the defaults that `settle` reads, so that the list does not grow with the depth."""
    wanted = ("shape=", "style=", "width=", "height=")
    last = {pair.partition("=")[0]: pair for pair in pairs if pair.startswith(wanted)}
    return tuple(last.values())


def _opening(indent: str, attrs: Pairs, nodes: Pairs, edges: Pairs = ()) -> str:
    lists = (("graph", attrs), ("node", nodes), ("edge", edges))
    return "".join(f"{indent}{word} [{', '.join(pairs)}]\n" for word, pairs in lists if pairs)


def _cluster_opening(cluster: Scope, indent: str, titled: bool) -> str:
    attrs = cluster.attrs
    if titled and lookup(attrs, "label") is None:
        attrs += ('label=""',)  # or it would inherit the title of what is round it
    text = f"{indent}subgraph {cluster.name} {{\n"
    text += _opening(indent + "  ", attrs, cluster.node_defaults)
    if not cluster.members:  # Graphviz draws no empty cluster; no key gives a name with a `&`
        text += f'{indent}  "&{cluster.name}" [label="", shape=point, style=invis]\n'
    return text


def _port_advice(port: Hashable, known: Ports) -> str:
    if port in COMPASS:
        return f"; for that side of the node, pass compass={port!r}"
    return f"; it has {brief(list(known))}" if known else "; it has none"


def _near_misses(wanted: Hashable, known: Iterable[Hashable]) -> str:
    from difflib import get_close_matches

    by_text = {str(key)[:100].lower(): key for key in known}
    text = str(wanted)[:100].lower()
    close = [text] if text in by_text else get_close_matches(text, by_text)
    return f"; did you mean {' or '.join(brief(by_text[t]) for t in close)}?" if close else ""
