"""Cut out what is near some nodes, and mark where the graph goes on."""

from __future__ import annotations

import fnmatch
import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace

from ..flow.ir.suggestions import no_match
from .attributes import is_scalar
from .model import Data, Edge, PlainGraph

_GREY = "gray45"
_STUB_EDGE = {"style": "dashed", "color": _GREY}
_FOCUS = {"penwidth": 2.5}


@dataclass(frozen=True)
class _Stub:
    """The key of a mark, which no key from a file can equal."""

    node: Hashable
    is_incoming: bool

    def __str__(self) -> str:
        return f"more {'before' if self.is_incoming else 'after'} {self.node}"


def cut(graph: PlainGraph, focus: Sequence[str], depth: int, down: int | None) -> PlainGraph:
    """Keep `depth` steps against the arrows and `down` along them. 0 is all, and None is none."""
    centres = {key for name in focus for key in _matches(graph, name)}
    starts = _with_members(graph, centres)
    if graph.directed:
        kept = _reached(graph, starts, depth, up=True, down=False)
        if down is not None:
            kept |= _reached(graph, starts, down, up=False, down=True)
    else:  # both flags mean the same, so the one that was given counts
        steps = depth if down is None else down and max(depth, down)
        kept = _reached(graph, starts, steps, up=True, down=True)

    edges = []
    left_out: Counter[_Stub] = Counter()
    for edge in graph.edges:
        if edge.tail in kept and edge.head in kept:
            edges.append(edge)
        elif edge.tail in kept:
            left_out[_Stub(edge.tail, False)] += 1
        elif edge.head in kept:
            left_out[_Stub(edge.head, graph.directed)] += 1

    for key in reversed(graph.nodes):  # members come after the node that holds them
        if key in kept and key in graph.parents:
            kept.add(graph.parents[key])
    nodes: dict[Hashable, Data] = {
        key: {**_FOCUS, **data} if key in centres else data
        for key, data in graph.nodes.items()
        if key in kept
    }
    for stub, count in left_out.items():
        label = f"{count:,} more edge{'s' if count > 1 else ''}"
        nodes[stub] = {"label": label, "shape": "plain", "fontcolor": _GREY, "fontsize": 11}
        tail, head = (stub, stub.node) if stub.is_incoming else (stub.node, stub)
        edges.append(Edge(tail, head, _STUB_EDGE, 0))
    parents = {key: parent for key, parent in graph.parents.items() if key in kept}
    return replace(graph, nodes=nodes, edges=edges, parents=parents)


def _matches(graph: PlainGraph, name: str) -> list[Hashable]:
    """By key, else by label or name, else as a glob of any of those."""
    found = [key for key in graph.nodes if str(key) == name]
    found = found or [key for key, data in graph.nodes.items() if name in _names(key, data)]
    if not found:
        fits = re.compile(fnmatch.translate(name)).match
        found = [key for key, data in graph.nodes.items() if any(map(fits, _names(key, data)))]
    if not found:
        known = (text for key, data in graph.nodes.items() for text in _names(key, data))
        raise no_match("node", name, known)
    return found


def _names(key: Hashable, data: Data) -> list[str]:
    return [str(key), *(str(data[n]) for n in ("label", "name") if is_scalar(data.get(n)))]


def _with_members(graph: PlainGraph, keys: set[Hashable]) -> set[Hashable]:
    found = set(keys)
    for key, parent in graph.parents.items():
        if parent in found:
            found.add(key)
    return found


def _reached(
    graph: PlainGraph, starts: set[Hashable], steps: int, *, up: bool, down: bool
) -> set[Hashable]:
    neighbours = defaultdict(list)
    for tail, head, _, _ in graph.edges:
        if up:
            neighbours[head].append(tail)
        if down:
            neighbours[tail].append(head)
    reached, rim = set(starts), starts
    for _ in range(steps or len(graph.nodes)):
        rim = {other for key in rim for other in neighbours.get(key, ()) if other not in reached}
        if not rim:
            break
        reached |= rim
    return reached
