"""Turn the edges between ops into edges between the boxes that hold them."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from ..ir.findings import annotated, findings
from ..ir.graph import UniqueNames, output, padded_names, producers
from ..model import CARRIED, Frame, Op, Ref
from .tree import Node

_MOST_SLOTS = 8  # past this, an op gets one edge from a fold, not one for each slot


class Instance(NamedTuple):
    """One of the units of a repeat."""

    repeat: Node
    number: int


@dataclass
class _Edge:
    link: str = ""  # as an earlier view marked it
    # For each repeat whose border it crosses, the numbers of the units that have it.
    units: dict[Node, set[int]] = field(default_factory=dict)
    enters: bool = False  # other than as the first unit's input

    def absorb(self, other: _Edge) -> None:
        self.enters |= other.enters
        for repeat, units in other.units.items():
            self.units.setdefault(repeat, set()).update(units)

    def mark(self) -> str:
        """An edge into the first unit or out of the last is an ordinary one."""
        special = {r: units for r, units in self.units.items() if units != {r.count - 1}}
        if not special and not self.enters:
            return self.link
        is_full = all(len(units) == repeat.count for repeat, units in special.items())
        return "each" if special and is_full else "some"


@dataclass(eq=False)
class Box:
    op: Op  # as it is drawn; gets its inputs last
    first: list[Op]  # what it holds, in the first repeat
    plain: bool  # whether it is one op, with that op's own slots
    feeds: dict[int, int] = field(default_factory=dict)  # glue before it: offset -> its slot there
    outputs: dict[tuple[int, int], int] = field(default_factory=dict)  # by offset and index
    edges: dict[tuple[int, Ref], _Edge] = field(default_factory=dict)  # by slot and source

    def result(self, offset: int, index: int) -> Ref:
        """The output of the box that stands for this output of an op in it."""
        if len(self.first) > 1:
            index = self.outputs.setdefault((offset, index), len(self.outputs))
        return self.op.id, index

    def add_edge(self, slot: int, source: Ref, edge: _Edge) -> None:
        key = (slot if self.plain else 0, source)
        self.edges.setdefault(key, _Edge(edge.link)).absorb(edge)


class Home(NamedTuple):
    """Where an op of the source ended up."""

    box: Box
    offset: int  # in the box
    position: int  # in the order, of its twin in the first repeat
    instances: tuple[Instance, ...]  # that it lies in, outermost first


class Router:
    """Records each edge of the source on the box at its head, and makes the dots that it needs."""

    def __init__(
        self,
        order: list[Op],
        homes: dict[str, Home],
        open_repeats: dict[Node, tuple[Frame, ...]],
        names: UniqueNames,
    ) -> None:
        self.order, self.homes, self.open_repeats, self.names = order, homes, open_repeats, names
        self.dots: dict[tuple[Node, tuple[int, int]], Box] = {}  # by repeat and carried value

    def route(self, op: Op, slot: int, ref: Ref) -> None:
        tail, head = self.homes[ref[0]], self.homes[op.id]
        if tail.box is head.box:
            return
        left, entered = _borders_crossed(tail, head)
        if left and entered and left[0].repeat is entered[0].repeat:
            return  # from one unit to the next, which the first unit's edge stands for
        source = tail.box.result(tail.offset, ref[1])
        edge = _Edge(op.links.get(slot, ""), {repeat: {number} for repeat, number in left})
        for repeat, number in entered:
            carried = repeat.carried.get((head.position - repeat.start, slot))
            if carried is None:
                edge.absorb(_Edge(units={repeat: {number}}, enters=True))
            elif repeat in self.open_repeats:
                dot = self.dot(repeat, carried, tail, ref[1])
                dot.add_edge(0, source, edge)
                source, edge = (dot.op.id, 0), _Edge()
        head.box.add_edge(head.box.feeds.get(head.offset, slot), source, edge)

    def dot(self, repeat: Node, carried: tuple[int, int], tail: Home, index: int) -> Box:
        """Where the repeat takes its input, and after that the previous unit's result."""
        if (repeat, carried) not in self.dots:
            dot = Op(self.names.claim("previous"), CARRIED, role="cut", members=())
            dot.outputs = [output(tail.box.first[tail.offset], index)]
            dot.frames = self.open_repeats[repeat]
            dot = annotated(dot, carries=self.order[repeat.start + carried[0]].id)
            self.dots[repeat, carried] = Box(dot, [], plain=False)
        return self.dots[repeat, carried]


def _borders_crossed(tail: Home, head: Home) -> tuple[tuple[Instance, ...], tuple[Instance, ...]]:
    """The instances that an edge leaves, and those that it enters."""
    shared = 0
    for theirs, ours in zip(tail.instances, head.instances):
        if theirs != ours:
            break
        shared += 1
    return tail.instances[shared:], head.instances[shared:]


def wired(boxes: list[Box], dots: list[Box], homes: dict[str, Home]) -> list[Op]:
    """The ops of the boxes with their inputs, each dot just before its first user."""
    _note_feeders(boxes, dots, homes)
    idle = _idle_dots(boxes, dots)
    pending = {dot.op.id: dot for dot in dots if dot.op.id not in idle}
    folds = {box.op.id for box in boxes if box.op.members}
    bundles = {box.op.id for box in boxes if findings(box.op).gathered}
    result = []
    for box in boxes:
        found = [box]
        for current in found:  # grows as it goes
            _set_inputs(
                current, _one_per_source(current, _past_idle_dots(current, idle), folds, bundles)
            )
            if current.outputs:
                current.op.outputs = [output(current.first[at], n) for at, n in current.outputs]
            found += [pending.pop(p) for p in producers(current.op) if p in pending]
        result += [current.op for current in reversed(found)]
    return result


def _note_feeders(boxes: list[Box], dots: list[Box], homes: dict[str, Home]) -> None:
    """Say which box feeds each dot, unless it is the only one that its repeat ends in."""
    ends: dict[Frame, set[str]] = {dot.op.frames[-1]: set() for dot in dots}
    for box in boxes:
        for frame in ends.keys() & box.op.frames:
            ends[frame].add(box.op.id)
    for box in boxes + dots:
        for frame in ends.keys() & box.op.frames:
            ends[frame] -= {source[0] for _, source in box.edges}
    for dot in dots:
        feeder = homes[findings(dot.op).carries or ""].box.op.id
        if ends[dot.op.frames[-1]] != {feeder}:
            dot.op = annotated(dot.op, fed_by=feeder)


def _idle_dots(boxes: list[Box], dots: list[Box]) -> dict[str, Box]:
    """A dot shows where a value forks on entering a repeat; on a plain chain it says nothing."""
    uses = Counter(source[0] for box in boxes + dots for _, source in box.edges)
    per_repeat = Counter(dot.op.frames[-1] for dot in dots)
    return {
        dot.op.id: dot
        for dot in dots
        if uses[dot.op.id] == len(dot.edges) == per_repeat[dot.op.frames[-1]] == 1
        and findings(dot.op).fed_by is None
    }


class _Input(NamedTuple):
    slot: int
    source: Ref
    edge: _Edge


def _past_idle_dots(box: Box, idle: dict[str, Box]) -> list[_Input]:
    inputs = []
    for (slot, source), edge in box.edges.items():
        while source[0] in idle:
            (((_, source), outer),) = idle[source[0]].edges.items()
            edge.absorb(outer)
        inputs.append(_Input(slot, source, edge))
    return inputs


def _one_per_source(
    box: Box, inputs: list[_Input], folds: set[str], bundles: set[str]
) -> list[_Input]:
    """One edge is enough between two boxes, however many values it carries.

    A plain op keeps one for each slot, unless they come from a fold and are many, or are one from
    each of its repeats, or are gathered inputs.
    """
    gathered = {source[0] for _, source, edge in inputs if edge.mark() == "some"} | bundles
    kept: dict[object, _Input] = {}
    for slot, source, edge in inputs:
        is_many = len(box.op.inputs) > _MOST_SLOTS or source[0] in gathered
        across_slots = box.plain and is_many and source[0] in folds
        key = source[0] if across_slots or source[0] in bundles else (source[0], slot, edge.enters)
        first = kept.setdefault(key, _Input(slot, source, _Edge(edge.link)))
        first.edge.absorb(edge)
        kept[key] = first._replace(source=min(first.source, source))  # the main result, if any
    return list(kept.values())


def _set_inputs(box: Box, wanted: list[_Input]) -> None:
    """A plain op's edge goes in its own slot if that is free. Any other gets a slot at the end."""
    op = box.op
    inputs: list[Ref | None] = [None] * len(op.inputs)
    names = padded_names(op)
    links = {}
    for slot, source, edge in wanted:
        if not box.plain or inputs[slot] is not None:
            names.append((names[slot] or str(slot)) if box.plain else "")
            slot = len(inputs)
            inputs.append(None)
        inputs[slot] = source
        if link := edge.mark():
            links[slot] = link
    if box.plain:
        links.update({slot: "joined" for slot, _ in box.edges if inputs[slot] is None})
    op.inputs, op.links = inputs, links
    op.input_names = names if any(names) else ()
