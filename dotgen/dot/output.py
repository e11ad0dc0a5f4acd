"""Write out a `Plan` as DOT, line by line.

Each scope has its attributes and defaults first, so that they cover all of it, and its ranks and
edges last.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator

from .links import node_tooltip, plain_links
from .plan import Plan
from .shapes import label_and_shape
from .store import ROOT, Attrs, Edge, Node

_MAX_INDENT = 40  # levels; without a limit, the text would grow with the square of the depth


class Document:
    """The text of a plan. `has_plain_links` is for a format that does not decode `&amp;`."""

    def __init__(self, plan: Plan, header: str, arrow: str, has_plain_links: bool) -> None:
        self._plan = plan
        self._header = header
        self._arrow = arrow
        self._has_plain_links = has_plain_links

    def lines(self) -> Iterator[str]:
        """Yield the lines of the DOT, each with its line break."""
        plan = self._plan
        yield self._header
        yield from self._settings(ROOT, "  ")
        stack = [(ROOT, "  ", iter(plan.members[ROOT]))]  # the scopes that are open
        while stack:
            scope, indent, members = stack[-1]
            for member in members:
                if isinstance(member, Node):
                    yield self._node(member, indent)
                    continue
                name = plan.store.scopes[member].name
                yield f"{indent}subgraph {name} {{\n" if name else f"{indent}subgraph {{\n"
                yield from self._settings(member, indent + "  ")
                inner = indent + "  " if len(stack) < _MAX_INDENT else indent
                stack.append((member, inner, iter(plan.members[member])))
                break  # go into that scope, and come back to the rest of `members` later
            else:
                for rank in plan.ranks.get(scope, ()):
                    names = "; ".join(node.name for node in rank.nodes)
                    yield f"{indent}{{rank={rank.kind}; {names}}}\n"
                for edge in plan.edges_in.get(scope, ()):
                    yield self._edge(edge, indent)
                stack.pop()
                yield stack[-1][1] + "}\n" if stack else "}\n"

    def _settings(self, index: int, indent: str) -> Iterator[str]:
        """Yield the lines that set a scope's attributes and defaults."""
        settings = {
            "graph": self._plan.attrs[index],
            "node": self._plan.store.scopes[index].node_defaults,
            "edge": self._plan.edge_defaults if index == ROOT else {},  # edges carry the others
        }
        for keyword, attrs in settings.items():
            if attrs:
                yield f"{indent}{keyword}{self._list(None, attrs)}\n"

    def _node(self, node: Node, indent: str) -> str:
        plan = self._plan
        label, defaults = plan.label_of(node), plan.node_defaults[node.scope]
        is_flat = node in plan.flat_nodes
        text, attrs = label_and_shape(label, node.attrs, defaults, is_flat, plan.fields_run_across)
        if text and (tooltip := node_tooltip(label, text, attrs, defaults)):
            attrs = {**attrs, "tooltip": tooltip}
        return f"{indent}{node.name}{self._list(text, attrs)}\n"

    def _edge(self, edge: Edge, indent: str) -> str:
        tail, head = edge.tail.name, edge.head.name
        if edge.tail_port is not None or edge.tail_compass:
            tail += self._port(edge.tail, edge.tail_port, edge.tail_compass)
        if edge.head_port is not None or edge.head_compass:
            head += self._port(edge.head, edge.head_port, edge.head_compass)
        return f"{indent}{tail} {self._arrow} {head}{self._list(edge.label, edge.attrs)}\n"

    def _port(self, node: Node, port: Hashable, compass: str | None) -> str:
        text = "" if port is None else f":{self._plan.ports_of(node)[port]}"
        return f"{text}:{compass}" if compass else text

    def _list(self, label: str | None, attrs: Attrs) -> str:
        """Spell a label and other attributes as ` [label=..., ...]`, or as "" if there are none."""
        if self._has_plain_links:
            label = label and plain_links("label", label)
            attrs = {name: plain_links(name, value) for name, value in attrs.items()}
        if not attrs:
            return "" if label is None else f" [label={label}]"
        text = "" if label is None else f"label={label}"
        for name, value in attrs.items():
            text += f", {name}={value}"
        return f" [{text.removeprefix(', ')}]"
