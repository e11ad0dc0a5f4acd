"""Cut parts out of one function, each in time that grows only with the part."""

from __future__ import annotations

from collections.abc import Collection
from typing import NamedTuple

from ...common.reach import reach
from ...common.words import clip, counted
from ..ir.findings import annotated, findings
from ..ir.graph import by_ids, constant_ids, positions, producers
from ..ir.operators import short_type
from ..model import Function, Op, Program, Ref


class Part(NamedTuple):
    program: Program
    beyond: dict[str, list[str]]  # the ops that each cut stands for, by its id and by its name


class Cutter:
    def __init__(self, function: Function, source: str | None = None) -> None:
        self.function, self.source, ops = function, source, function.ops
        self.by_id, self.positions, self.constants = by_ids(ops), positions(ops), constant_ids(ops)
        self.own_constants = {op.id: self.constants.intersection(producers(op)) for op in ops}
        self.uses: dict[str, list[tuple[str, Ref]]] = {}  # of each op: by whom, and of which result
        for op in ops:
            for ref in filter(None, op.inputs):
                self.uses.setdefault(ref[0], []).append((op.id, ref))

    def cut(self, ids: Collection[str], ends: Collection[str]) -> list[Op]:
        """Return these ops with their constants, and cuts for their inputs from outside.

        Each of the `ends` also gets a cut for its users outside.
        """
        kept = reach(ids, self.own_constants)
        above = {producer for op_id in kept for producer in producers(self.by_id[op_id])}
        result = []
        for op_id in sorted(kept | above, key=self.positions.__getitem__):
            op = self.by_id[op_id]
            if op_id not in kept:
                cut = Op(op.id, op.type, outputs=op.outputs, role="cut", name=op.name, members=())
                result.append(annotated(cut, scope=op.scope))
                continue
            result.append(op)
            uses = self.uses.get(op_id, ()) if op_id in ends else ()
            if lost := [use for use in uses if use[0] not in kept]:
                result.append(self._cut_below(op, lost))
        return result

    def _cut_below(self, op: Op, lost: list[tuple[str, Ref]]) -> Op:
        users, refs = (tuple(dict.fromkeys(column)) for column in zip(*lost))
        first = self.by_id[users[0]]
        cut_id, type_, name = f"{op.id} users", first.type, first.name or first.id
        while cut_id in self.by_id:
            cut_id += "#2"
        if len(users) > 1:
            type_ = name = counted(len(users), "op")
        return annotated(Op(cut_id, type_, refs, role="cut", name=name, members=()), users=[*users])

    def part(self, ids: Collection[str]) -> Part:
        """Return what a box of the page opens to. Its cuts are links, named for where they lead."""
        ops = self.cut(ids, set(ids) - self.constants)
        beyond: dict[str, list[str]] = {}
        for at, cut in enumerate(ops):
            if cut is self.by_id.get(cut.id):
                continue
            targets = findings(cut).users or [cut.id]
            first = self.by_id[targets[0]]
            type_, name = first.type, first.name or first.id
            if len(targets) > 1:
                type_ = name = f"{clip(name)} and {len(targets) - 1:,} more"
            type_ = name if short_type(type_) == name else type_  # which a box then says only once
            ops[at] = Op(cut.id, type_, cut.inputs, cut.outputs, "cut", name, members=())
            change = self.by_id[producers(cut)[0]].change if cut.inputs else None
            if change in ("added", "removed"):  # and so are its edges
                ops[at].links = dict.fromkeys(range(len(cut.inputs)), change)
            for key in {cut.id, name}:
                beyond.setdefault(key, []).extend(targets)
        return Part(Program([Function(self.function.name, ops)], self.source), beyond)
