"""Write out a `Plan` as DOT, piece by piece.

Each scope has its attributes and defaults first, so that they cover all of it, and its ranks and
edges last.
"""

from __future__ import annotations

from itertools import groupby, islice

from .attributes import unpack
from .escape import SHORT_LABEL, is_ordinary, label_text
from .hover import drawn_text, is_shown_as_drawn, tooltip_for
from .markup import label_token, record_as_table, record_text, record_token
from .shapes import fitted
from .store import EDGE_SLOTS, ROOT, each_edge
from .values import is_link

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Hashable, Iterator
    from typing import Any

    from .attributes import Attrs, Packed
    from .markup import Markup
    from .plan import Plan
    from .store import Node

_BATCH = 256  # statements in one piece
_MAX_INDENT = 40  # levels; without a limit, the text would grow with the square of the depth
_EDGE_LABEL = 2  # the slot of an Edge


class Document:
    """The text of a plan. `has_plain_links` is for a format that does not decode `&amp;`."""

    def __init__(self, plan: Plan, header: str, arrow: str, has_plain_links: bool) -> None:
        self._plan = plan
        self._header = header
        self._arrow = arrow
        self._has_plain_links = has_plain_links

    def pieces(self) -> Iterator[str]:
        """The text, in pieces of bounded size."""
        plan = self._plan
        yield self._header + self._settings(ROOT, "  ")
        stack = [(ROOT, _batches(plan.members[ROOT]))]
        while stack:
            scope, batches = stack[-1]
            indent = _indent(len(stack))
            batch = next(batches, None)
            if isinstance(batch, list):
                yield self._nodes(batch, scope, indent)
            elif batch is not None:
                border = plan.store.scopes[batch].border
                yield f"{indent}subgraph {border.name} {{\n" if border else f"{indent}subgraph {{\n"
                yield self._settings(batch, indent + "  ")
                stack.append((batch, _batches(plan.members[batch])))
            else:
                stack.pop()
                for kind, nodes in plan.ranks.get(scope, ()):
                    yield f"{indent}{{rank={kind}; {'; '.join(node.name for node in nodes)}}}\n"
                edges = plan.edges_in.get(scope, [])
                for start in range(0, len(edges), EDGE_SLOTS * _BATCH):
                    yield self._edges(edges[start : start + EDGE_SLOTS * _BATCH], indent)
                yield _indent(len(stack)) + "}\n"

    def _settings(self, index: int, indent: str) -> str:
        scope = self._plan.store.scopes[index]
        lists = {"graph": self._plan.attrs[index], "node": scope.node_defaults}
        if index == ROOT:  # the edges of other scopes carry their defaults
            lists["edge"] = scope.edge_defaults
        return "".join(f"{indent}{word} [{self._list(a)}]\n" for word, a in lists.items() if a)

    def _list(self, attrs: Attrs) -> str:
        if self._has_plain_links:
            attrs = {name: _with_plain_links(name, value) for name, value in attrs.items()}
        return ", ".join(map("=".join, attrs.items()))

    def _nodes(self, nodes: list[Node], scope: int, indent: str) -> str:
        plan, flat = self._plan, self._plan.flat
        labels: list[Any] = [node.label for node in nodes]
        if plan.node_labels[scope] is not None:
            labels = [plan.label_of(node) for node in nodes]
        # One test of the whole batch is several times faster than one for each label.
        texts = [label for label in labels if isinstance(label, str)]
        is_plain = is_ordinary("".join(texts)) and max(map(len, texts), default=0) <= SHORT_LABEL
        looks: dict[tuple[str, Packed, bool], tuple[str, str, bool]] = {}
        lines = []
        for node, label in zip(nodes, labels):
            kind = "text" if label is None or isinstance(label, str) else label.form.kind
            case = (kind, node.attrs, node in flat)
            look = looks.get(case)
            if look is None:
                look = looks[case] = self._look(scope, *case)
            spelling, rest, lacks_tooltip = look
            if label is None:
                lines.append(
                    f"{indent}{node.name} [{rest[2:]}]\n" if rest else f"{indent}{node.name}\n"
                )
                continue
            if spelling == "plain":
                dot = f'"{label}"' if is_plain and kind == "text" else label_token(label)
            elif spelling == "record":
                dot = record_token(label)
            else:
                dot = record_as_table(label, plan.fields_run_across)
            if lacks_tooltip:
                rest += _tooltip(label, dot)
            if self._has_plain_links:
                dot = _with_plain_links("label", dot)
            lines.append(f"{indent}{node.name} [label={dot}{rest}]\n")
        return "".join(lines)

    def _look(self, scope: int, kind: str, packed: Packed, is_flat: bool) -> tuple[str, str, bool]:
        """How to spell a label, what follows it, and whether it is linked with no tooltip."""
        defaults = self._plan.node_defaults[scope]
        spelling, attrs = fitted(kind, unpack(packed), defaults, is_flat)
        names = {*defaults, *attrs}
        lacks_tooltip = "tooltip" not in names and ("href" in names or "URL" in names)
        return spelling, ", " + self._list(attrs) if attrs else "", lacks_tooltip and kind != "raw"

    def _edges(self, slots: list[Any], indent: str) -> str:
        labels = slots[_EDGE_LABEL::EDGE_SLOTS]
        if not is_ordinary("".join(filter(None, labels))):
            slots[_EDGE_LABEL::EDGE_SLOTS] = [label and label_text(label) for label in labels]
        arrow = self._arrow
        lists: dict[Packed, str] = {}
        lines = []
        for tail, head, label, packed, ports, _ in each_edge(slots):
            start, end = tail.name, head.name
            if ports:
                start = self._end(tail, ports[0], ports[1])
                end = self._end(head, ports[2], ports[3])
            if packed:
                rest = lists.get(packed) or lists.setdefault(packed, self._list(unpack(packed)))
                first = "" if label is None else f'label="{label}", '
                lines.append(f"{indent}{start} {arrow} {end} [{first}{rest}]\n")
            elif label is None:
                lines.append(f"{indent}{start} {arrow} {end}\n")
            else:
                lines.append(f'{indent}{start} {arrow} {end} [label="{label}"]\n')
        return "".join(lines)

    def _end(self, node: Node, port: Hashable, compass: str | None) -> str:
        text = node.name if port is None else f"{node.name}:{self._plan.ports_of(node)[port]}"
        return text if compass is None else f"{text}:{compass}"


def _indent(depth: int) -> str:
    return "  " * min(depth, _MAX_INDENT)


def _batches(members: list[Any]) -> Iterator[list[Node] | int]:
    """Each inner scope by itself, and the nodes between them in lists."""
    for kind, run in groupby(members, type):
        if kind is int:
            yield from run
        while nodes := [*islice(run, _BATCH)]:
            yield nodes


def _tooltip(label: str | Markup, dot: str) -> str:
    """A linked node with no tooltip would show the source of its label."""
    if not isinstance(label, str) and label.form.template:
        return f", tooltip={tooltip_for(record_text(label.content))}"
    return "" if is_shown_as_drawn(dot) else f", tooltip={tooltip_for(drawn_text(dot))}"


def _with_plain_links(name: str, value: str) -> str:
    """Undo the escaping of `&` that SVG needs, in a URL or in those of an HTML label."""
    if is_link(name):
        return value.replace("&amp;", "&")
    if not value.startswith("<"):
        return value
    import re

    link = r'<(?:TD|TABLE)[^>]* HREF="[^"]*'
    return re.sub(link, lambda found: found[0].replace("&amp;amp;", "&amp;"), value)
