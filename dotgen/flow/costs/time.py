"""The times that a source records itself, as MegEngine's profiler does."""

from __future__ import annotations

from ..model import Program
from .metric import Measurement


def measure(program: Program) -> Measurement | None:
    times = {
        function.name: {op.id: op.time for op in function.ops if op.time is not None}
        for function in program.functions
    }
    return Measurement(times) if any(times.values()) else None
