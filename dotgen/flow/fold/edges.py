"""Turn the edges between ops into edges between the boxes that hold them."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from ..ir.findings import annotated, findings
from ..ir.graph import UniqueNames, output, padded_names, producers
from ..model import CARRIED, Frame, Op, Ref
from .tree import Span

_MOST_SLOTS = 8  # past this, an op gets one edge from a fold, not one for each slot


class Instance(NamedTuple):
    """One of the N occurrences of a repeat's block."""

    repeat: Span
    number: int


@dataclass
class _Crossings:
    """The borders of repeats that an edge between two boxes crosses."""

    link: str = ""  # as an earlier view marked it
    instances: dict[Span, set[int]] = field(default_factory=dict)  # that have it, by repeat
    enters: bool = False  # other than as the first instance's input

    def absorb(self, other: _Crossings) -> None:
        self.enters |= other.enters
        for repeat, numbers in other.instances.items():
            self.instances.setdefault(repeat, set()).update(numbers)

    def mark(self) -> str:
        """Return the edge's link. One into the first instance or out of the last is ordinary."""
        special = {r: numbers for r, numbers in self.instances.items() if numbers != {r.count - 1}}
        if not special and not self.enters:
            return self.link
        is_full = all(len(numbers) == repeat.count for repeat, numbers in special.items())
        return "each" if special and is_full else "some"


@dataclass(eq=False)
class Draft:
    """A box whose edges are still being collected."""

    op: Op  # as it is drawn; gets its inputs last
    first: list[Op]  # what it holds, in the first instance
    plain: bool  # whether it is one op, with that op's own slots
    feeds: dict[int, int] = field(default_factory=dict)  # glue before it: offset -> its slot there
    outputs: dict[tuple[int, int], int] = field(default_factory=dict)  # by offset and index
    edges: dict[tuple[int, Ref], _Crossings] = field(default_factory=dict)  # by slot and source

    def result(self, offset: int, index: int) -> Ref:
        """Return the output of the box that stands for this output of an op in it."""
        if len(self.first) > 1:
            index = self.outputs.setdefault((offset, index), len(self.outputs))
        return self.op.id, index

    def add_edge(self, slot: int, source: Ref, edge: _Crossings) -> None:
        key = (slot if self.plain else 0, source)
        self.edges.setdefault(key, _Crossings(edge.link)).absorb(edge)


class Location(NamedTuple):
    """Where an op of the source ended up."""

    box: Draft
    offset: int  # in the box
    position: int  # in the order, of its twin in the first instance
    instances: tuple[Instance, ...]  # that it lies in, outermost first


class Router:
    """Records each edge of the source on the box at its head, and makes the dots that it needs."""

    def __init__(
        self,
        order: list[Op],
        locations: dict[str, Location],
        open_repeats: dict[Span, tuple[Frame, ...]],
        names: UniqueNames,
    ) -> None:
        self.order, self.locations, self.open_repeats, self.names = (
            order,
            locations,
            open_repeats,
            names,
        )
        self.dots: dict[tuple[Span, tuple[int, int]], Draft] = {}  # by repeat and carried value

    def route(self, op: Op, slot: int, ref: Ref) -> None:
        tail, head = self.locations[ref[0]], self.locations[op.id]
        if tail.box is head.box:
            return
        left, entered = _borders_crossed(tail, head)
        if left and entered and left[0].repeat is entered[0].repeat:
            return  # from one instance to the next, which the first instance's edge stands for
        source = tail.box.result(tail.offset, ref[1])
        edge = _Crossings(op.links.get(slot, ""), {repeat: {number} for repeat, number in left})
        for repeat, number in entered:
            carried = repeat.carried.get((head.position - repeat.start, slot))
            if carried is None:
                edge.absorb(_Crossings(instances={repeat: {number}}, enters=True))
            elif repeat in self.open_repeats:
                dot = self.dot(repeat, carried, tail, ref[1])
                dot.add_edge(0, source, edge)
                source, edge = (dot.op.id, 0), _Crossings()
        head.box.add_edge(head.box.feeds.get(head.offset, slot), source, edge)

    def dot(self, repeat: Span, carried: tuple[int, int], tail: Location, index: int) -> Draft:
        """Return the dot where a repeat takes its input, and then each instance's result."""
        if (repeat, carried) not in self.dots:
            dot = Op(self.names.claim("previous"), CARRIED, role="cut", members=())
            dot.outputs = [output(tail.box.first[tail.offset], index)]
            dot.frames = self.open_repeats[repeat]
            dot = annotated(dot, carries=self.order[repeat.start + carried[0]].id)
            self.dots[repeat, carried] = Draft(dot, [], plain=False)
        return self.dots[repeat, carried]


def _borders_crossed(
    tail: Location, head: Location
) -> tuple[tuple[Instance, ...], tuple[Instance, ...]]:
    """Return the instances that an edge leaves, and those that it enters."""
    shared = 0
    for theirs, ours in zip(tail.instances, head.instances):
        if theirs != ours:
            break
        shared += 1
    return tail.instances[shared:], head.instances[shared:]


def wired(boxes: list[Draft], dots: list[Draft], locations: dict[str, Location]) -> list[Op]:
    """Return the ops of the boxes with their inputs, each dot just before its first user."""
    _note_feeders(boxes, dots, locations)
    needless = _needless_dots(boxes, dots)
    pending = {dot.op.id: dot for dot in dots if dot.op.id not in needless}
    folds = {box.op.id for box in boxes if box.op.members}
    terminals = {box.op.id for box in boxes if findings(box.op).gathered}
    result = []
    for box in boxes:
        found = [box]
        for current in found:  # grows as it goes
            operands = _past_dots(current, needless)
            _set_inputs(current, _one_per_source(current, operands, folds, terminals))
            if current.outputs:
                current.op.outputs = [output(current.first[at], n) for at, n in current.outputs]
            found += [pending.pop(p) for p in producers(current.op) if p in pending]
        result += [current.op for current in reversed(found)]
    return result


def _note_feeders(boxes: list[Draft], dots: list[Draft], locations: dict[str, Location]) -> None:
    """Say which box feeds each dot, unless it is the only one that its repeat ends in."""
    ends: dict[Frame, set[str]] = {dot.op.frames[-1]: set() for dot in dots}
    for box in boxes:
        for frame in ends.keys() & box.op.frames:
            ends[frame].add(box.op.id)
    for box in boxes + dots:
        for frame in ends.keys() & box.op.frames:
            ends[frame] -= {source[0] for _, source in box.edges}
    for dot in dots:
        feeder = locations[findings(dot.op).carries or ""].box.op.id
        if ends[dot.op.frames[-1]] != {feeder}:
            dot.op = annotated(dot.op, fed_by=feeder)


def _needless_dots(boxes: list[Draft], dots: list[Draft]) -> dict[str, Draft]:
    """Return the dots on a plain chain. One is only of use where a value forks."""
    uses = Counter(source[0] for box in boxes + dots for _, source in box.edges)
    per_repeat = Counter(dot.op.frames[-1] for dot in dots)
    return {
        dot.op.id: dot
        for dot in dots
        if uses[dot.op.id] == len(dot.edges) == per_repeat[dot.op.frames[-1]] == 1
        and findings(dot.op).fed_by is None
    }


class _Operand(NamedTuple):
    slot: int
    source: Ref
    edge: _Crossings


def _past_dots(box: Draft, needless: dict[str, Draft]) -> list[_Operand]:
    inputs = []
    for (slot, source), edge in box.edges.items():
        while source[0] in needless:
            (((_, source), outer),) = needless[source[0]].edges.items()
            edge.absorb(outer)
        inputs.append(_Operand(slot, source, edge))
    return inputs


def _one_per_source(
    box: Draft, inputs: list[_Operand], folds: set[str], terminals: set[str]
) -> list[_Operand]:
    """Keep one edge between two boxes, however many values it carries.

    A plain op keeps one for each slot, unless they come from a fold and are many, or are one from
    each of its repeats, or are gathered inputs.
    """
    gathered = {source[0] for _, source, edge in inputs if edge.mark() == "some"} | terminals
    kept: dict[object, _Operand] = {}
    for slot, source, edge in inputs:
        is_many = len(box.op.inputs) > _MOST_SLOTS or source[0] in gathered
        across_slots = box.plain and is_many and source[0] in folds
        key = (
            source[0] if across_slots or source[0] in terminals else (source[0], slot, edge.enters)
        )
        first = kept.setdefault(key, _Operand(slot, source, _Crossings(edge.link)))
        first.edge.absorb(edge)
        kept[key] = first._replace(source=min(first.source, source))  # the main result, if any
    return list(kept.values())


def _set_inputs(box: Draft, wanted: list[_Operand]) -> None:
    """Put a plain op's edge in its own slot if that is free, and any other at the end."""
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
