"""Write out a `Plan` as DOT, piece by piece.

Each scope has its attributes and defaults first, so that they cover all of it, and its ranks and
edges last.
"""

from __future__ import annotations

from itertools import chain, groupby, islice, repeat

from .attributes import unpack
from .escape import HTML_END, SHORT_LABEL, are_ordinary, label_text
from .links import node_tooltip, plain_links
from .markup import are_plain_fields, label_token, record_as_table, record_token
from .shapes import fitted, may_be_record
from .store import EDGE_SLOTS, ROOT
from .values import is_link, remember

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence
    from typing import Any

    from .attributes import Attrs, Packed
    from .plan import Plan
    from .store import EdgePorts, Node

    Column = str | list[str]  # the same text on all lines, or one for each

_BATCH = 256  # statements in one piece
_MAX_INDENT = 40  # levels; without a limit, the text would grow with the square of the depth


class Document:
    """The text of a plan. `has_plain_links` is for a format that does not decode `&amp;`."""

    def __init__(self, plan: Plan, header: str, arrow: str, has_plain_links: bool) -> None:
        self._plan = plan
        self._header = header
        self._arrow = arrow
        self._has_plain_links = has_plain_links
        self._has_compass = any(ports[1] or ports[3] for ports in plan.store.edge_ports)
        self._looks: dict[tuple[int, str, Packed, bool], tuple[str, str]] = {}
        self._templates: dict[tuple[str, ...], str] = {}

    def pieces(self) -> Iterator[str]:
        """The text, in pieces of bounded size."""
        plan = self._plan
        yield self._header + self._settings(ROOT, "  ")
        stack = [(ROOT, "  ", _batches(plan.members[ROOT]))]
        while stack:
            scope, indent, batches = stack[-1]
            for batch in batches:
                if isinstance(batch, list):
                    yield self._nodes(batch, scope, indent)
                    continue
                border = plan.store.scopes[batch].border
                opening = f"subgraph {border.name} {{" if border else "subgraph {"
                yield f"{indent}{opening}\n{self._settings(batch, indent + '  ')}"
                inner = indent + "  " if len(stack) < _MAX_INDENT else indent
                stack.append((batch, inner, _batches(plan.members[batch])))
                break
            else:
                stack.pop()
                for kind, nodes in plan.ranks.get(scope, ()):
                    yield f"{indent}{{rank={kind}; {'; '.join(node.name for node in nodes)}}}\n"
                if edges := plan.edges_in.get(scope):
                    for start in range(0, len(edges), EDGE_SLOTS * _BATCH):
                        yield self._edges(edges, start, indent)
                yield stack[-1][1] + "}\n" if stack else "}\n"

    def _settings(self, index: int, indent: str) -> str:
        scope, attrs = self._plan.store.scopes[index], self._plan.attrs[index]
        text = f"{indent}graph [{self._list(attrs)}]\n" if attrs else ""
        if scope.node_defaults:
            text += f"{indent}node [{self._list(scope.node_defaults)}]\n"
        if scope.edge_defaults and index == ROOT:  # the edges of other scopes carry their defaults
            text += f"{indent}edge [{self._list(scope.edge_defaults)}]\n"
        return text

    def _list(self, attrs: Attrs) -> str:
        if self._has_plain_links:
            attrs = {name: plain_links(name, value) for name, value in attrs.items()}
        return ", ".join(map("=".join, attrs.items()))

    def _nodes(self, nodes: list[Node], scope: int, indent: str) -> str:
        """Most batches are all of one kind, and testing a whole one is much faster than each."""
        defaults = self._plan.node_defaults[scope]
        lists = [node.attrs for node in nodes]
        distinct = set(lists)
        used = chain(defaults, *{packed[0] for packed in distinct if packed})
        has_links = self._has_plain_links or any(map(is_link, used))
        kinds = set() if has_links else {node.form.kind for node in nodes}
        names, labels = [node.name for node in nodes], [node.label for node in nodes]
        if kinds == {"text"} and not may_be_record(distinct, defaults) and _are_short(labels):
            rests = self._packed_lists(lists, distinct)
            return _lines(len(nodes), indent, names, *_text_columns(labels, rests))
        if kinds == {"table"}:
            opening, closing = " [label=<", HTML_END
        elif kinds == {"record"} and (labels := self._plain_records(nodes)):
            opening, closing = ' [label="', '"'
        else:
            return "".join([self._node(node, defaults, indent) for node in nodes])
        (kind,) = kinds
        looks = {packed: self._look(defaults, kind, packed, False)[1] for packed in distinct}
        rests = _column(looks, lists)
        return _lines(len(nodes), indent, names, opening, labels, closing, rests, "]\n")

    def _plain_records(self, nodes: list[Node]) -> list[str]:
        """The labels of all these records if they need only quotes, or else none."""
        if not self._plan.flat.isdisjoint(nodes) or not are_plain_fields([n.label for n in nodes]):
            return []
        labels = [node.form.template % node.label for node in nodes]
        return labels if _are_short(labels) else []

    def _node(self, node: Node, defaults: Attrs, indent: str) -> str:
        """The line of any node."""
        form, label = node.form, node.label
        spelling, rest = self._look(defaults, form.kind, node.attrs, node in self._plan.flat)
        if label is None:
            return f"{indent}{node.name}{_brackets(rest)}\n"
        if spelling == "ruled":
            dot = record_as_table(form, label, self._plan.fields_run_across, check=False)
        else:
            dot = record_token(form, label) if spelling == "record" else label_token(form, label)
        rest += node_tooltip(node, dot, defaults)
        dot = plain_links("label", dot) if self._has_plain_links else dot
        return f"{indent}{node.name} [label={dot}{rest}]\n"

    def _look(self, defaults: Attrs, kind: str, packed: Packed, is_flat: bool) -> tuple[str, str]:
        """How to spell a node's label, and the attributes that follow it."""
        case = (id(defaults), kind, packed, is_flat)
        if case in self._looks:
            return self._looks[case]
        spelling, attrs = fitted(kind, unpack(packed), defaults, is_flat)
        return remember(self._looks, case, (spelling, ", " + self._list(attrs) if attrs else ""))

    def _edges(self, slots: list[Any], start: int, indent: str) -> str:
        stop = start + EDGE_SLOTS * _BATCH
        tails, heads, labels, lists, ports = (
            slots[start + i : stop : EDGE_SLOTS] for i in range(5)
        )
        ports = ports if self._plan.store.edge_ports else []
        starts, ends = self._ends(tails, ports, 0), self._ends(heads, ports, 2)
        rests = self._packed_lists(lists, set(lists)) if any(lists) else ""
        arrow = f" {self._arrow} "
        return _lines(len(tails), indent, *starts, arrow, *ends, *_text_columns(labels, rests))

    def _ends(self, nodes: list[Node], ports: list[EdgePorts], at: int) -> tuple[Column, ...]:
        """The tails or the heads of edges, whose port and compass point are `at` that index."""
        sides = [p[at + 1] for p in ports] if self._has_compass else ()
        return (
            [node.name for node in nodes],
            [node.form.ports[p[at]] for node, p in zip(nodes, ports)] or "",
            [f":{side}" if side else "" for side in sides] or "",
        )

    def _packed_lists(self, lists: list[Packed], distinct: set[Packed]) -> Column:
        if len(distinct) == len(lists):
            return [self._packed_list(packed) for packed in lists]
        return _column({packed: self._packed_list(packed) for packed in distinct}, lists)

    def _packed_list(self, packed: Packed) -> str:
        """The attributes with a comma before each."""
        if not packed:
            return ""
        if self._has_plain_links:
            return ", " + self._list(unpack(packed))
        template = self._templates.get(packed[0])
        if template is None:
            template = "".join(f", {name.replace('%', '%%')}=%s" for name in packed[0])
            remember(self._templates, packed[0], template)
        return template % packed[1:]


def _are_short(labels: Sequence[str | None]) -> bool:
    return max(map(len, filter(None, labels)), default=0) <= SHORT_LABEL


def _brackets(rest: str) -> str:
    return f" [{rest.removeprefix(', ')}]" if rest else ""


def _column(spelled: dict[Packed, str], lists: list[Packed]) -> Column:
    return spelled[lists[0]] if len(spelled) == 1 else [spelled[packed] for packed in lists]


def _lines(count: int, indent: str, *columns: Column) -> str:
    """Lines made of columns, which is quicker than formatting each."""
    line: list[Any] = [indent]
    for column in (*columns, indent):  # so that a line's end and the next indent are one piece
        if type(column) is not str:
            line += (column, "")
        elif column:
            line[-1] += column
    pieces, step = line[1:] * count, len(line) - 1
    for index in range(1, step, 2):
        pieces[index - 1 :: step] = line[index]
    pieces[0], pieces[-1] = line[0] + pieces[0], pieces[-1].removesuffix(indent)
    return "".join(pieces)


def _text_columns(labels: list[Any], rests: Column) -> tuple[Column, ...]:
    """The attribute lists of lines whose labels are None, or short text yet to be spelled."""
    if not are_ordinary(labels):
        labels = [label and label_text(label) for label in labels]
    if all(labels):
        return ' [label="', labels, '"', rests, "]\n"
    lists = [
        _brackets(rest) if label is None else f' [label="{label}"{rest}]'
        for label, rest in zip(labels, repeat(rests) if isinstance(rests, str) else rests)
    ]
    return lists, "\n"


def _batches(members: list[Any]) -> Iterator[list[Node] | int]:
    """Each inner scope by itself, and the nodes between them in lists."""
    for kind, run in groupby(members, type):
        if kind is int:
            yield from run
        while nodes := [*islice(run, _BATCH)]:
            yield nodes
