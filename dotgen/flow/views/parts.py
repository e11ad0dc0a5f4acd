"""Cut many parts out of one function, each in time that grows only with the part."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from ..ir.graph import by_ids, constant_ids, positions, producers
from ..ir.operators import short_type
from ..ir.spelling import clip
from ..model import Function, Op, Program, Ref


class Part(NamedTuple):
    program: Program
    beyond: dict[str, list[str]]  # the ops that each cut stands for, by its id and by its name


class Cutter:
    def __init__(self, function: Function, source: str | None) -> None:
        self.function, self.source = function, source
        self.by_id, self.positions = by_ids(function.ops), positions(function.ops)
        self.constants = constant_ids(function.ops)
        self.uses: dict[str, list[tuple[str, Ref]]] = {}  # of each op: by whom, and of which result
        for op in function.ops:
            for ref in filter(None, op.inputs):
                self.uses.setdefault(ref[0], []).append((op.id, ref))

    def part(self, ids: Sequence[str]) -> Part:
        """These ops with their constants, and a cut wherever an edge crosses the border."""
        kept, queue, above = set(ids), list(ids), set()
        for op_id in queue:  # grows as it goes
            for producer in producers(self.by_id[op_id]):
                if producer not in self.constants:
                    above.add(producer)
                elif producer not in kept:
                    kept.add(producer)
                    queue.append(producer)

        ops, beyond = [], []
        for op_id in sorted(kept | above, key=self.positions.__getitem__):
            op = self.by_id[op_id]
            if op_id not in kept:
                ops.append(_cut(op_id, op.type, op.name or op_id))
                ops[-1].outputs = op.outputs
                beyond.append((ops[-1], [op_id]))
                continue
            ops.append(op)
            if op_id not in self.constants:
                uses = [use for use in self.uses.get(op_id, ()) if use[0] not in kept]
                if lost := list(dict.fromkeys(user for user, _ in uses)):
                    ops.append(self._cut_below(op, lost, [ref for _, ref in uses]))
                    beyond.append((ops[-1], lost))

        targets: dict[str, list[str]] = {}
        for cut, outside in beyond:
            for key in {cut.id, cut.name or cut.id}:
                targets.setdefault(key, []).extend(outside)
        return Part(Program([Function(self.function.name, ops)], self.source), targets)

    def _cut_below(self, op: Op, lost: list[str], refs: list[Ref]) -> Op:
        first = self.by_id[lost[0]]
        cut_id, name = f"{op.id} users", first.name or first.id
        while cut_id in self.by_id:
            cut_id += "'"
        if len(lost) > 1:
            name = f"{clip(name)} and {len(lost) - 1:,} more"
        cut = _cut(cut_id, first.type if len(lost) == 1 else name, name)
        cut.inputs = tuple(dict.fromkeys(refs))
        if op.change in ("added", "removed"):  # and so are its edges
            cut.links = dict.fromkeys(range(len(cut.inputs)), op.change)
        return cut


def _cut(cut_id: str, type_: str, name: str) -> Op:
    type_ = name if short_type(type_) == name else type_  # which a box then says only once
    return Op(cut_id, type_, role="cut", name=name, members=())
