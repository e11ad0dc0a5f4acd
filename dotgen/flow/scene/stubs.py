"""Cut the edges that make layout slow, and label both ends.

`dot` gives an edge a hidden node on every rank that it crosses, and its time grows much faster
than their number. A mask that feeds every layer can cost more than all the layers.
"""

from __future__ import annotations

from collections import Counter
from dataclasses import replace

from ...common.words import counted
from ..fold.overview import MOST_BOXES
from ..ir.findings import annotated
from ..ir.graph import UniqueNames, by_ids, each_function, output, producers, users_of
from ..model import Op, Program, Ref

STUB = "Stub"
_FREE_CROSSINGS = 1000  # about half a second
_ALWAYS_FRAMED = 500  # ops
_CROWD = 8  # frames on the average rank
_FAR = 8  # ranks
_MANY_USERS = 8
_MOST_STUBS = 4  # on one op


def stub_long_edges(program: Program) -> Program:
    return each_function(program, lambda ops: _without_crowded_frames(_with_stubs(ops)))


def _without_crowded_frames(ops: list[Op]) -> list[Op]:
    """Drop modules' frames if many lie side by side, which slows layout tenfold."""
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
    """Return the slots whose edges to cut: those of widely shared values, then the longest."""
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


def _with_stubs(ops: list[Op]) -> list[Op]:
    """Replace each costly edge by a stub below its producer and a stub above its user."""
    cut = _costly(ops)
    if not cut:
        return ops
    stubs = _Stubs(ops)
    cut_inputs: dict[str, dict[int, Ref]] = {}  # by user, then slot
    cut_uses: dict[str, dict[Ref, list[str]]] = {}  # by producer, then value: its users' names
    for op in ops:
        for slot, ref in enumerate(op.inputs):
            if ref and (op.id, slot) in cut:
                cut_inputs.setdefault(op.id, {})[slot] = ref
                user = f"{op.id}[{slot}]" if op.role == "output" else op.id
                cut_uses.setdefault(ref[0], {}).setdefault(ref, []).append(user)
    result = []
    for op in ops:
        result += stubs.above(op, cut_inputs[op.id]) if op.id in cut_inputs else [op]
        result += [stubs.below(op, ref, users) for ref, users in cut_uses.get(op.id, {}).items()]
    return result


class _Stubs:
    """Makes the stubs of one function."""

    def __init__(self, ops: list[Op]) -> None:
        self.by_id = by_ids(ops)
        self.names = UniqueNames(self.by_id)

    def above(self, op: Op, cut: dict[int, Ref]) -> list[Op]:
        """Return the stubs for an op's cut inputs, followed by the op as it reads from them."""
        stubs: dict[int, Op] = {}
        if len(cut) > _MOST_STUBS:  # one stands for all, in the first of their slots
            stub = self.stub(f"from {counted(len(cut), 'stub')}", op)
            stub.notes["from"] = [f"{slot}: {self.label(ref)}" for slot, ref in cut.items()]
            stubs[min(cut)] = annotated(stub, continues=[ref[0] for ref in cut.values()])
        else:
            for slot, ref in cut.items():
                stub = self.stub(f"from {self.label(ref)}", op)
                stub.outputs = [output(self.by_id[ref[0]], ref[1])]
                stubs[slot] = annotated(stub, continues=[ref[0]])
        inputs = list(op.inputs)
        for slot in cut:
            inputs[slot] = (stubs[slot].id, 0) if slot in stubs else None
        return [*stubs.values(), replace(op, inputs=inputs)]

    def below(self, op: Op, ref: Ref, users: list[str]) -> Op:
        """Return the stub that takes a result of the op, and says where it goes."""
        where = users[0] if len(users) == 1 else counted(len(users), "op")
        stub = self.stub(f"{self.label(ref)} to {where}", op)
        return replace(stub, inputs=[ref], notes={"to": users})

    def stub(self, name: str, op: Op) -> Op:
        return Op(self.names.claim(name), STUB, role="cut", name=name, members=(), frames=op.frames)

    def label(self, ref: Ref) -> str:
        return f"{ref[0]}[{ref[1]}]" if len(self.by_id[ref[0]].outputs) > 1 or ref[1] else ref[0]
