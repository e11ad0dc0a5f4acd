"""In-place writes as dataflow: who reads a tensor, or a view of it, depends on the last write."""

from __future__ import annotations

from collections.abc import Collection
from typing import NamedTuple

from ..ir.graph import padded_names
from ..ir.operators import Trait, has
from ..model import AFTER, Op


class Effects(NamedTuple):
    """What an op does to the memory of its operands, by their slots."""

    writes: Collection[int] = ()
    views: Collection[int] = ()  # its result may share memory with these


class Memory:
    """The writes to each piece of a function's memory, which is known by the op that made it."""

    def __init__(self) -> None:
        self.base: dict[str, str] = {}  # of each op's result
        self.last_write: dict[str, str] = {}  # to each piece
        self.seen: dict[str, str | None] = {}  # the last write that each op's result depends on

    def add(self, op: Op, effects: Effects) -> None:
        """Give the next op an input for each write that its operands do not yet depend on."""
        sources = [ref[0] if ref else op.id for ref in op.inputs]
        bases = [self.base.get(source, source) for source in sources]
        missed = {
            self.last_write[base]: None
            for source, base in zip(sources, bases)
            if base in self.last_write and self.seen.get(source) != self.last_write[base]
        }
        missed = {write: None for write in missed if write not in sources}
        if missed and not has(op, Trait.READS_ONLY_SHAPE):
            op.input_names = [*padded_names(op), *[AFTER] * len(missed)]
            op.inputs = [*op.inputs, *[(write, 0) for write in missed]]
        for slot in effects.writes:
            self.last_write[bases[slot]] = op.id
        if effects.writes:
            op.notes["mutates"] = True
        shared = next(iter(effects.views), None)
        if shared is not None:
            self.base[op.id] = bases[shared]
            self.seen[op.id] = self.last_write.get(bases[shared])
