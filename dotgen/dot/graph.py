"""`Graph` and `Cluster`: the calls that build a graph and get it out."""

from __future__ import annotations

import os
from itertools import islice

from .errors import GraphError, GraphvizNotFound, warn
from .escape import SHORT_LABEL, brief, clean, name_text, text_of, token, wrap
from .files import format_of, write_file
from .markup import Markup, prepare_label
from .output import Document
from .ranks import RANK_KINDS
from .run import run_graphviz
from .store import Scope, Store, caption

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Hashable, Iterator

    from _typeshed import SupportsWrite

MAX_DEPTH = 3_300  # Graphviz's parser runs out of stack a few levels further down
_SOURCE_FORMATS = ("dot", "gv")


class _Container:
    """What a graph and a cluster have in common."""

    _store: Store
    _scope: Scope

    def node(self, key: Hashable, /, label: object = None, **attrs: object) -> None:
        """Add a node. The key is any hashable but None and Port; the label defaults to its str."""
        store = self._store
        if "label_" in attrs:
            label = attrs.pop("label_")
        if (type(label) is not str or len(label) > SHORT_LABEL) and label is not None:
            label = self._prepare(label)
        pairs = store.speller.pairs(attrs) if attrs else ()
        name = store.names.get(key)
        if name is None:
            name = store.new_name(key)
        elif name not in store.undeclared:
            raise GraphError(f"node {brief(key)} already exists; use update_node to change it")
        store.nodes[name] = (caption(key, name) if label is None else label, pairs)
        store.names[key] = name
        if store.undeclared:
            store.undeclared.pop(name, None)
        self._scope.members.append(name)

    def cluster(self, label: object = None, **attrs: object) -> Cluster:
        """Add a box with a title, and return it so that nodes and clusters can be put inside."""
        speller = self._store.speller
        depth = self._scope.depth + 1
        if depth > MAX_DEPTH:
            raise GraphError(f"Graphviz cannot read clusters nested more than {MAX_DEPTH:,} deep")
        name = f"cluster_{len(speller.clusters) + 1}"
        scope = Scope(name, depth, speller.pairs({"label": label, **attrs}))
        cluster = Cluster(self._store, scope)
        speller.clusters[cluster] = name
        self._scope.members.append(scope)
        return cluster

    def attrs(self, /, **attrs: object) -> None:
        """Set attributes of this graph or cluster. A later call overrides; None removes."""
        self._scope.attrs = self._store.speller.merged(self._scope.attrs, attrs)

    def node_defaults(self, /, **attrs: object) -> None:
        """Set attributes for all nodes in here, added before or after this call."""
        scope = self._scope
        label = self._take_label(attrs, scope.node_label)
        scope.node_defaults = self._store.speller.merged(scope.node_defaults, attrs)
        scope.node_label = label

    def _take_label(
        self, attrs: dict[str, object], old: str | Markup | None
    ) -> str | Markup | None:
        """Take a node's label out of its attributes, as it is not spelled with them."""
        given = [attrs.pop(name) for name in ("label", "label_") if name in attrs]
        if not given:
            return old
        return None if given[-1] is None else self._prepare(given[-1])

    def _prepare(self, label: object) -> str | Markup:
        prepared = prepare_label(label, self._store.speller.tags)
        if isinstance(prepared, Markup) and prepared.kind == "record":
            self._store.speller.has_records = True
        return prepared


class Cluster(_Container):
    """A box round some nodes, made by `Graph.cluster`. Edges take it as `lhead` or `ltail`."""

    def __init__(self, store: Store, scope: Scope, /) -> None:
        self._store = store
        self._scope = scope

    def __repr__(self) -> str:
        return f"<Cluster {self._scope.name}>"


class Graph(_Container):
    """A graph to draw. `str(graph)` is its DOT.

    `strict` merges parallel edges. `implicit_nodes` lets an edge create its ends, which otherwise
    must be added by the time of output. `comment` goes at the top of the DOT.
    """

    def __init__(
        self,
        name: object = None,
        *,
        directed: bool = True,
        strict: bool = False,
        implicit_nodes: bool = False,
        comment: str | None = None,
    ) -> None:
        lines = [] if comment is None else wrap(clean(text_of(comment))).split("\n")
        header = "".join(f"// {line}".rstrip() + "\n" for line in lines)
        header += ("strict " if strict else "") + ("digraph " if directed else "graph ")
        if name is not None:
            header += token(name_text(text_of(name))) + " "
        self._store = Store(header + "{\n", "->" if directed else "--", implicit_nodes)
        self._scope = self._store.root

    def __contains__(self, key: Hashable) -> bool:
        """Whether there is such a node. An edge's end counts only with `implicit_nodes`."""
        name = self._store.names.get(key)
        return name is not None and (self._store.implicit_nodes or name in self._store.nodes)

    def update_node(self, key: Hashable, /, **attrs: object) -> None:
        """Change attributes of a node, `label` among them. None removes one."""
        store = self._store
        if key not in self:
            raise GraphError(f"there is no node {brief(key)} to update")
        name = store.names[key]
        label, pairs = store.nodes.get(name, (None, ()))
        label = self._take_label(attrs, label)
        pairs = store.speller.merged(pairs, attrs)
        store.nodes[name] = (caption(key, name) if label is None else label, pairs)
        if name in store.undeclared:
            del store.undeclared[name]
            store.root.members.append(name)

    def edge(
        self, tail: Hashable, head: Hashable, /, label: object = None, **attrs: object
    ) -> None:
        """Add an edge. Each end is a node's key or a `Port`, and may be added later."""
        store = self._store
        if (type(label) is not str or len(label) > SHORT_LABEL) and label is not None:
            label, attrs = None, {"label": label, **attrs}
        pairs = store.speller.pairs(attrs) if attrs else ()
        start, end = store.names.get(tail), store.names.get(head)
        if start and end:
            store.edges.extend((start, end, label, pairs, None))
        else:
            store.add_edge(tail, head, label, pairs)

    def edge_defaults(self, /, **attrs: object) -> None:
        """Set attributes for all edges, added before or after this call."""
        self._store.edge_defaults = self._store.speller.merged(self._store.edge_defaults, attrs)

    def rank(self, *keys: Hashable, kind: str = "same") -> None:
        """Put nodes on one rank: "same", or the first or last ("min", "source", "max", "sink")."""
        if kind not in RANK_KINDS:
            raise GraphError(f"kind must be one of {', '.join(RANK_KINDS)}, not {brief(kind)}")
        if keys:
            self._store.ranks.append((text_of(kind), self._store.mention(keys)))

    def __str__(self) -> str:
        # CPython grows `text` in place, so the document is not held twice as it is by one join.
        # The steps grow with it, which keeps the time linear even where each step copies.
        text, pieces, done = "", Document(self._store).pieces(), 0
        while step := [*islice(pieces, done // 8 + 1)]:
            text += "".join(step)
            done += len(step)
        return text

    def write(self, text_file: SupportsWrite[str], /) -> None:
        """Write the DOT piece by piece. If the graph is refused, nothing is written."""
        for piece in Document(self._store).pieces():
            text_file.write(piece)

    def render(
        self,
        format: str = "svg",
        *,
        engine: str = "dot",
        executable: str | os.PathLike[str] | None = None,
        timeout: float | None = None,
    ) -> bytes:
        """Draw with Graphviz, whose warnings become Python's. "dot" gives the source without it.

        The program is `executable`, else $GRAPHVIZ_DOT, else `dot`. `timeout` is in seconds.
        """
        return b"".join(self._chunks(format, engine, executable, timeout))

    def save(
        self,
        path: str | os.PathLike[str],
        /,
        *,
        format: str | None = None,
        engine: str = "dot",
        executable: str | os.PathLike[str] | None = None,
        timeout: float | None = None,
    ) -> None:
        """Write what `render` gives, by default in the format of the suffix.

        `.dot` and `.gv` need no Graphviz. On any failure, an existing file is left intact.
        """
        format = format_of(path) if format is None else format
        write_file(path, self._chunks(format, engine, executable, timeout))

    def _chunks(
        self,
        format: str,
        engine: str,
        executable: str | os.PathLike[str] | None,
        timeout: float | None,
    ) -> Iterator[bytes]:
        if format in _SOURCE_FORMATS:
            return map(str.encode, Document(self._store).pieces())
        # Graphviz scales an SVG drawing by dpi but not its viewBox, which then cuts it off.
        omit = ("dpi", "resolution") if text_of(format).lower().startswith("svg") else ()
        source = b"".join(map(str.encode, Document(self._store, omit).pieces()))
        picture, said = run_graphviz(source, format, engine, executable, timeout)
        if said:
            warn(f"Graphviz: {said}")
        return iter((picture,))

    def _repr_mimebundle_(self, include: object = None, exclude: object = None) -> dict[str, str]:
        """What a notebook shows: the picture, or the DOT where there is no Graphviz."""
        try:
            return {"image/svg+xml": self.render().decode("utf-8")}
        except GraphvizNotFound:
            return {"text/plain": str(self)}
