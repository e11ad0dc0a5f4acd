"""Cut many parts out of one function, each in time that grows only with the part."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from ..ir.graph import by_ids, constant_ids, positions, producers, users_of
from ..ir.operators import short_type
from ..ir.spelling import clip
from ..model import Function, Op, Program


class Part(NamedTuple):
    program: Program
    beyond: dict[str, list[str]]  # the ops that each cut stands for, by its id and by its name


class Cutter:
    def __init__(self, function: Function, source: str | None) -> None:
        self.function, self.source = function, source
        self.by_id, self.positions = by_ids(function.ops), positions(function.ops)
        self.users, self.constants = users_of(function.ops), constant_ids(function.ops)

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
                lost = [user for user in dict.fromkeys(self.users[op_id]) if user not in kept]
                if lost:
                    ops.append(self._cut_below(op, lost))
                    beyond.append((ops[-1], lost))

        targets: dict[str, list[str]] = {}
        for cut, outside in beyond:
            for key in {cut.id, cut.name or cut.id}:
                targets.setdefault(key, []).extend(outside)
        return Part(Program([Function(self.function.name, ops)], self.source), targets)

    def _cut_below(self, op: Op, lost: list[str]) -> Op:
        users = [self.by_id[user] for user in lost]
        cut_id, name = f"{op.id} users", users[0].name or users[0].id
        while cut_id in self.by_id:
            cut_id += "'"
        if len(lost) > 1:
            name = f"{clip(name)} and {len(lost) - 1:,} more"
        cut = _cut(cut_id, users[0].type if len(lost) == 1 else name, name)
        refs = (ref for user in users for ref in user.inputs if ref and ref[0] == op.id)
        cut.inputs = tuple(dict.fromkeys(refs))
        if op.change in ("added", "removed"):  # and so are its edges
            cut.links = dict.fromkeys(range(len(cut.inputs)), op.change)
        return cut


def _cut(cut_id: str, type_: str, name: str) -> Op:
    type_ = name if short_type(type_) == name else type_  # which a box then says only once
    return Op(cut_id, type_, role="cut", name=name, members=())
