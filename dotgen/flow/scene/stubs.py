"""Cut the edges that make layout slow, and label both ends.

`dot` gives an edge a hidden node on every rank that it crosses, and its time grows much faster
than their number. A mask that feeds every layer can cost more than all the layers.
"""

from __future__ import annotations

from collections import Counter
from dataclasses import replace

from ..fold.overview import MOST_BOXES
from ..ir.findings import annotated
from ..ir.graph import UniqueNames, by_ids, each_function, output, producers, users_of
from ..ir.spelling import counted
from ..model import Op, Program, Ref

STUB = "Stub"
_FREE_CROSSINGS = 1000  # about half a second
_ALWAYS_FRAMED = 500  # ops
_CROWD = 8  # frames on the average rank
_FAR = 8  # ranks
_MANY_USERS = 8
_MOST_STUBS = 4  # on one op


def stub_long_edges(program: Program) -> Program:
    return each_function(program, lambda ops: _without_crowded_frames(_stub(ops)))


def _without_crowded_frames(ops: list[Op]) -> list[Op]:
    """Frames that follow each other speed layout up, but many side by side slow it tenfold."""
    if len(ops) <= _ALWAYS_FRAMED:
        return ops
    ranks = _ranks(ops)
    occupied = {(frame.id, ranks[op.id]) for op in ops for frame in op.frames}
    if len(occupied) <= _CROWD * max(ranks.values()):
        return ops
    return [replace(op, frames=[frame for frame in op.frames if frame.count > 1]) for op in ops]


def _ranks(ops: list[Op]) -> dict[str, int]:
    """Estimate dot's ranks: as early as possible, then down if that shortens more edges."""
    ranks: dict[str, int] = {}
    for op in ops:
        ranks[op.id] = 1 + max((ranks.get(p, 0) for p in producers(op)), default=0)
    users = users_of(ops)
    movable: set[str] = set()  # a tree of ops with one user each slides down as a whole
    for op in ops:
        if len(users[op.id]) == 1 and movable.issuperset(producers(op)):
            movable.add(op.id)
    for op in reversed(ops):
        pulls_up = sum(producer not in movable for producer in producers(op))
        if len(users[op.id]) > pulls_up:
            ranks[op.id] = max(ranks[op.id], min(ranks[user] for user in users[op.id]) - 1)
    return ranks


def _costly(ops: list[Op]) -> set[tuple[str, int]]:
    """The slots whose edges to cut: those of widely shared values, then the longest."""
    ranks = _ranks(ops)
    edges = [
        (abs(ranks[op.id] - ranks[ref[0]]) - 1, ref[0], op.id, slot)
        for op in ops
        for slot, ref in enumerate(op.inputs)
        if ref
    ]
    total = sum(edge[0] for edge in edges)
    if total <= _FREE_CROSSINGS or len(ops) <= MOST_BOXES:
        return set()
    far = [edge for edge in edges if edge[0] >= _FAR]
    fan_out = Counter(edge[1] for edge in far)
    fan_in = Counter(edge[2] for edge in far)
    allowed = _FREE_CROSSINGS + len(ops)
    cut, last = set(), 0

    def is_shared(edge: tuple[int, str, str, int]) -> bool:
        return max(fan_out[edge[1]], fan_in[edge[2]]) >= _MANY_USERS

    for edge in sorted(far, key=lambda edge: (is_shared(edge), edge[0]), reverse=True):
        if not is_shared(edge):
            # Edges of one length are the same edge in each layer: cut all or none.
            if total <= allowed and edge[0] != last:
                break
            last = edge[0]
        cut.add((edge[2], edge[3]))
        total -= edge[0]
    return cut


def _stub(ops: list[Op]) -> list[Op]:
    cut = _costly(ops)
    if not cut:
        return ops
    by_id = by_ids(ops)
    unique = UniqueNames(by_id)
    heads: dict[str, dict[Ref, list[str]]] = {}
    for op in ops:
        for slot, ref in enumerate(op.inputs):
            if ref and (op.id, slot) in cut:
                place = f"{op.id}[{slot}]" if op.role == "output" else op.id
                heads.setdefault(ref[0], {}).setdefault(ref, []).append(place)

    def label(ref: Ref) -> str:
        producer = by_id[ref[0]]
        return f"{ref[0]}[{ref[1]}]" if len(producer.outputs) > 1 or ref[1] else ref[0]

    def stub(name: str, beside: Op, notes: dict[str, list[str]]) -> Op:
        made = Op(unique.claim(name), STUB, role="cut", name=name, notes=notes, members=())
        return replace(made, frames=beside.frames)

    result = []
    for op in ops:
        slots = {slot: ref for slot, ref in enumerate(op.inputs) if ref and (op.id, slot) in cut}
        inputs = list(op.inputs)
        if len(slots) > _MOST_STUBS:
            listed = [f"{slot}: {label(ref)}" for slot, ref in slots.items()]
            start = stub(f"from {counted(len(slots), 'stub')}", op, {"from": listed})
            result.append(annotated(start, continues=[ref[0] for ref in slots.values()]))
            inputs = [None if slot in slots else ref for slot, ref in enumerate(inputs)]
            inputs[min(slots)] = (start.id, 0)
        else:
            for slot, ref in slots.items():
                start = stub(f"from {label(ref)}", op, {})
                start.outputs = [output(by_id[ref[0]], ref[1])]
                result.append(annotated(start, continues=[ref[0]]))
                inputs[slot] = (start.id, 0)
        result.append(replace(op, inputs=inputs) if slots else op)
        for ref, places in heads.get(op.id, {}).items():
            where = places[0] if len(places) == 1 else counted(len(places), "op")
            end = stub(f"{label(ref)} to {where}", op, {"to": places})
            result.append(replace(end, inputs=[ref]))
    return result
