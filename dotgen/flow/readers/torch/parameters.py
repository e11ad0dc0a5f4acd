"""Note which parameters are one tensor, and which a called module holds, so each counts once."""

from __future__ import annotations

import contextlib
from collections.abc import Collection
from typing import Any

from ...ir.graph import used_refs
from ...ir.spelling import type_text
from ...ir.weights import HELD, MAYBE_TIED, TIED
from ...model import Function, Op
from . import values
from .graphs import named_modules


class TensorNames:
    """Gives each tensor the first name that it is asked about under."""

    def __init__(self) -> None:
        self._by_identity: dict[int, str] = {}
        self._parameters: list[tuple[Op, Any]] = []

    def add(self, op: Op, tensor: Any) -> None:
        if tensor is not None and op.name:
            self._parameters.append((op, tensor))

    def note_held(self, op: Op, module: Any, path: str) -> None:
        held = {}
        for prefix, _, state in named_modules(module, f"{path}."):
            for name, tensor in state.get("_parameters", {}).items():
                if tensor is not None:
                    value = values.describe(tensor)
                    first = self._by_identity.setdefault(id(tensor), prefix + name)
                    held[first] = [value.dtype, *([None] if value.shape is None else value.shape)]
        if held:
            op.notes[HELD] = held

    def note_ties(self, entry: Function) -> None:
        """Note tied weights. Export keeps an input for each name, and uses only one.

        Saving keeps no identities, so an unused name for another's memory is taken for a tie too.
        """
        used = {op_id for op_id, _ in used_refs(entry.ops)}
        unused = {id(op) for op in entry.ops if op.id not in used}
        by_memory: dict[object, str] = {}
        for op, tensor in sorted(self._parameters, key=lambda pair: id(pair[0]) in unused):
            name = op.name or op.id
            first = self._by_identity.setdefault(id(tensor), name)
            sharer = by_memory.setdefault(_memory(tensor), first)
            first = sharer if id(op) in unused else first
            if first != name:
                op.notes[TIED] = first


def _memory(tensor: Any) -> object:
    """Return a key that is equal for the same view of the same storage."""
    if type(tensor).__name__ == "ArchivedTensor":
        return tensor.memory
    if type(tensor).__name__ in values.REAL:
        value = values.describe(tensor)
        with contextlib.suppress(RuntimeError):  # some devices have no addresses
            if "strides" in value.notes and (address := tensor.data_ptr()):
                return address, value.dtype, value.shape, *value.notes["strides"]
    return id(tensor)


def note_possible_ties(entry: Function, known: Collection[str]) -> None:
    """Mark each unused parameter that has another's type, unless its memory is `known`."""
    used = used_refs(entry.ops)
    unknown = [op for op in entry.ops if op.type == "Parameter" and op.name not in known]
    by_type: dict[str, Op] = {}
    for op in sorted(unknown, key=lambda op: (op.id, 0) not in used):
        first = by_type.setdefault(type_text(op.outputs[0]), op)
        if first is not op and (op.id, 0) not in used:
            op.notes[MAYBE_TIED] = first.name
