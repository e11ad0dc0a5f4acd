"""Note which parameters are one tensor, and which a called module holds, so each counts once."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from ...ir.graph import used_refs
from ...model import Function, Op
from . import values

TIED, HELD = "tied to", "parameters"  # the notes


def _parameters(module: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """As `named_parameters(remove_duplicate=False)`, without running any of the module's code."""
    queue, seen = [(prefix, module)], {id(module)}
    for path, current in queue:  # grows as it goes
        state = getattr(current, "__dict__", {})
        own = state.get("_parameters", {})
        yield from ((path + name, tensor) for name, tensor in own.items() if tensor is not None)
        for name, child in state.get("_modules", {}).items():
            if id(child) not in seen:
                seen.add(id(child))
                queue.append((f"{path}{name}.", child))


class Names:
    """Gives each tensor the first name that it is asked about under."""

    def __init__(self) -> None:
        self._by_identity: dict[int, str] = {}

    def note_tie(self, op: Op, tensor: Any) -> None:
        if tensor is not None and op.name:
            first = self._by_identity.setdefault(id(tensor), op.name)
            if first != op.name:
                op.notes[TIED] = first

    def note_held(self, op: Op, module: Any, path: str) -> None:
        held = {}
        for name, tensor in _parameters(module, f"{path}."):
            value = values.describe(tensor)
            shape = [None] if value.shape is None else value.shape
            held[self._by_identity.setdefault(id(tensor), name)] = [value.dtype, *shape]
        if held:
            op.notes[HELD] = held

    def note_exported(self, entry: Function, state_dict: Mapping[str, Any]) -> None:
        """Export keeps an input for each name of a tied weight, and uses only one of them."""
        used = used_refs(entry.ops)
        parameters = [op for op in entry.ops if op.role == "constant" and op.type == "Parameter"]
        for op in sorted(parameters, key=lambda op: (op.id, 0) not in used):
            self.note_tie(op, state_dict.get(op.name or ""))
