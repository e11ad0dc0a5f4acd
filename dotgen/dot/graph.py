"""`Graph`: the top scope, and the calls that look at a whole graph, change it and get it out."""

from __future__ import annotations

import os
from itertools import islice

from .attributes import unpack
from .errors import GraphError, GraphvizNotFound, RenderError, warn
from .escape import brief, clean, name_text, text_of, token, unquoted, wrap
from .files import format_of, write_file
from .markup import TEXT
from .output import Document
from .plan import Plan
from .run import run_graphviz
from .scopes import Builder
from .store import AWAITED, ROOT, Store, caption
from .svg import rescaled, with_image_paths, with_own_gradients

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Hashable, Iterator
    from typing import Any, TypeVar

    from _typeshed import SupportsWrite

    from .store import Node

    AnyGraph = TypeVar("AnyGraph", bound="Graph")

_SOURCE_FORMATS = ("dot", "gv")
_PLAIN_LINK_FORMATS = ("imap", "imap_np", "ismap", "pdf", "ps", "ps2", "eps")  # not XML


class Graph(Builder):
    """A graph to draw. `str(graph)` is its DOT.

    `strict` merges parallel edges. `implicit_nodes` lets an edge create its ends, which otherwise
    must be added by the time of output. `comment` goes at the top of the DOT. By default a likely
    slip in an attribute gives a warning; `check=True` refuses all that Graphviz would not use,
    and `check=False` says nothing.
    """

    _dot_element = "graph"

    def __init__(
        self,
        name: object = None,
        *,
        directed: bool = True,
        strict: bool = False,
        implicit_nodes: bool = False,
        comment: str | None = None,
        check: bool | None = None,
    ) -> None:
        super().__init__(Store(None if check is None else bool(check)), ROOT, implicit_nodes)
        lines = [] if comment is None else wrap(clean(text_of(comment))).split("\n")
        self.__opening = "".join(f"// {line}".rstrip() + "\n" for line in lines)
        self.__opening += ("strict " if strict else "") + ("digraph" if directed else "graph")
        self.__name = None if name is None else token(name_text(text_of(name)))
        self.__arrow = "->" if directed else "--"

    def __contains__(self, key: Hashable) -> bool:
        """Whether there is such a node. An edge's end counts only with `implicit_nodes`."""
        node = self._store.find(key)
        return node is not None and node.scope != AWAITED

    def __iter__(self) -> Iterator[Hashable]:
        """The keys, in order of first mention. The graph may be changed meanwhile."""
        return iter([key for key, node in self._store.nodes.items() if node.scope != AWAITED])

    def update_node(self, key: Hashable, /, **attrs: object) -> None:
        """Change attributes of a node, `label` among them. None removes one."""
        node = self.__existing(key, " to update")
        label = self._take_label(attrs, (node.form, node.label))
        speller = self._node_speller
        node.attrs = speller.pack(speller.merged(unpack(node.attrs), attrs))
        node.form, node.label = label or (TEXT, caption(key, node.name))
        self._store.undeclared.pop(node, None)  # or a later `node` would undo this in silence

    def remove_node(self, key: Hashable, /) -> None:
        """Remove a node, with its edges and its place in ranks."""
        if not self._store.find(key):
            raise GraphError(f"there is no node {brief(key)} to remove")
        self._store.remove(key)

    def name_of(self, key: Hashable, /) -> str:
        """The node's name in SVG titles, -Tplain and -Tjson."""
        return unquoted(self.__existing(key, "").name)

    def copy(self: AnyGraph) -> AnyGraph:
        """An independent graph with the same keys. Its edges can end at this one's clusters."""
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        Builder.__init__(twin, self._store.copy(), ROOT, self._implicit_nodes)
        return twin

    __copy__ = copy

    def __existing(self, key: Hashable, purpose: str) -> Node:
        if key not in self:
            raise GraphError(f"there is no node {brief(key)}{purpose}")
        return self._store.nodes[key]

    def __str__(self) -> str:
        # CPython grows `text` in place (3.11 only in a `for` loop), so it is not held twice as by
        # one join. The steps grow with it, which keeps the time linear where each step copies.
        text, pieces, done = "", self.__pieces(), 0
        for piece in pieces:
            text += "".join([piece, *islice(pieces, done // 64)])
            done += done // 64 + 1
        return text

    def write(self, text_file: SupportsWrite[str], /) -> None:
        """Write the DOT piece by piece. If the graph is refused, nothing is written."""
        for piece in self.__pieces():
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

    def positions(
        self,
        *,
        engine: str = "dot",
        executable: str | os.PathLike[str] | None = None,
        timeout: float | None = None,
    ) -> dict[Hashable, tuple[float, float]]:
        """Lay out the graph, and give each node's centre by its key: in points, with y up."""
        import json

        text = self.render("json0", engine=engine, executable=executable, timeout=timeout)
        source = text.decode("utf-8", "replace")  # Graphviz leaves control characters raw in it
        layout = json.loads(source, strict=False, object_pairs_hook=_json_object)
        places = {item["name"]: item.get("pos") for item in layout.get("objects", ())}
        centres = {}
        for key in self:
            place = places.get(self.name_of(key))
            if not place:
                raise RenderError(f"Graphviz gave node {brief(key)} no position")
            x, y = place.rstrip("!").split(",")[:2]
            centres[key] = (float(x), float(y))
        return centres

    def view(
        self,
        *,
        engine: str = "dot",
        executable: str | os.PathLike[str] | None = None,
        timeout: float | None = None,
    ) -> None:
        """Open the picture in a web browser. The SVG stays in the folder for temporary files."""
        import pathlib
        import tempfile
        import webbrowser

        svg = self.__picture("svg", engine, executable, timeout, is_moved=True)
        with tempfile.NamedTemporaryFile(prefix="graph-", suffix=".svg", delete=False) as file:
            file.write(svg)
        if not webbrowser.open(pathlib.Path(file.name).as_uri()):
            warn(f"found no web browser; the picture is in {file.name}")

    def _repr_mimebundle_(self, include: object = None, exclude: object = None) -> dict[str, str]:
        """What a notebook shows: the picture, or the DOT where there is no Graphviz."""
        try:
            return {"image/svg+xml": with_own_gradients(self.render()).decode("utf-8")}
        except GraphvizNotFound:
            return {"text/plain": str(self)}

    def __pieces(self, engine: str = "dot", format: str = "dot") -> Iterator[str]:
        # With no name at all, Graphviz 2.43 shows its own, such as %3, on hover.
        name = self.__name or ('""' if format == "svg" else None)
        header = f"{self.__opening} {name} {{\n" if name else f"{self.__opening} {{\n"
        plan = Plan(self._store, engine, format)
        return Document(plan, header, self.__arrow, format in _PLAIN_LINK_FORMATS).pieces()

    def _chunks(
        self,
        format: str,
        engine: str,
        executable: str | os.PathLike[str] | None,
        timeout: float | None,
    ) -> Iterator[bytes]:
        if format in _SOURCE_FORMATS:
            return map(str.encode, self.__pieces(text_of(engine)))
        return iter((self.__picture(format, engine, executable, timeout),))

    def __picture(
        self,
        format: str,
        engine: str,
        executable: str | os.PathLike[str] | None,
        timeout: float | None,
        is_moved: bool = False,
    ) -> bytes:
        """What Graphviz draws. An SVG that `is_moved` elsewhere gets absolute paths of images."""
        family = text_of(format).lower().partition(":")[0]
        family = "svg" if family.startswith("svg") else family
        source = b"".join(map(str.encode, self.__pieces(text_of(engine), family)))
        picture, said = run_graphviz(source, format, engine, executable, timeout)
        if said:
            warn(f"Graphviz: {' '.join(said.splitlines())}")
        if family != "svg" or not picture.startswith(b"<"):  # svgz is compressed
            return picture
        attrs = self._scope.attrs
        folders = unquoted(attrs["imagepath"]).split(os.pathsep) if "imagepath" in attrs else []
        if is_moved:
            folders = [os.path.abspath(folder) for folder in folders or [os.curdir]]
        picture = with_image_paths(picture, folders or [""])
        return rescaled(picture) if "size" in attrs else picture


def _json_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Graphviz repeats a key, such as "name" or "objects", if an attribute is called so."""
    return dict([*reversed(pairs), *(pair for pair in pairs if isinstance(pair[1], list))])
