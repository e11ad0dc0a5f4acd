"""Read what `print(graph)` gives: a line for each node, with no shapes and no quotes on strings."""

from __future__ import annotations

import re
from typing import Any

from ..stand_ins import FakeNode
from .nodes import Nodes, callee, expression, items, torch_word, unreadable

_NODE = re.compile(r"%(\w+) : [^=]*\[(?:num_|#)users=\d+\] = (\w+)\[target=([^]]*)\](.*)")
_CALLS = ("call_function", "call_method", "call_module")
_PYTHON = re.compile(r"-?(\d[\d.]*(e[+-]\d+)?j?|inf)|nan|None|True|False|Ellipsis|slice\(.*\)")


class ListingReader:
    """Takes the lines of a graph, one at a time."""

    def __init__(self) -> None:
        self.nodes = Nodes()

    def read(self, line: str, is_last: bool) -> None:
        if line.startswith("return "):  # here alone, nodes have no `%` and strings have quotes
            self.nodes.add_output(self.nodes.value(expression(line.removeprefix("return "))))
            return
        found = _NODE.fullmatch(line)
        if found is None:
            raise unreadable(line)
        name, kind, target, rest = found.groups()
        node = FakeNode(name, kind, callee(target) if kind == "call_function" else target)
        node.meta["val"] = None  # so that it lists no results, of which it may have several
        args, separator, kwargs = rest.removeprefix("(args = ").rpartition(", kwargs = ")
        if kind in _CALLS and separator and args.startswith("(") and kwargs.endswith("})"):
            node.args, node.kwargs = tuple(self.listed(args)), self.keyed(kwargs[:-1])
        elif kind == "placeholder" and rest.startswith("(default="):
            node.args = (self.value(rest[len("(default=") : -1]),)
        elif kind not in ("placeholder", "get_attr") or rest:
            raise unreadable(line)
        self.nodes.add(node)

    def value(self, text: str) -> Any:
        if text.startswith("%") and text[1:].isidentifier():
            return self.nodes.named(text[1:])
        if _PYTHON.fullmatch(text):
            return self.nodes.value(expression(text))
        brackets = text[:1] + text[-1:]
        if brackets == "{}":
            return self.keyed(text)
        # A string may be in brackets too, as `(b h) n -> b (h n)` is.
        if brackets in ("()", "[]") and not re.search(r"\) \w", text):
            return self.listed(text) if brackets == "[]" else tuple(self.listed(text))
        return torch_word(text)

    def listed(self, text: str) -> list[Any]:
        return [self.value(item) for item in items(text[1:-1].removesuffix(","))]

    def keyed(self, text: str) -> dict[str, Any]:
        pairs = (item.partition(": ") for item in items(text[1:-1]))
        return {key: self.value(value) for key, _, value in pairs}
