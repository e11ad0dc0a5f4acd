"""Where the time goes: as the source records it, or as `--heat` gives it."""

from __future__ import annotations

from ..model import GraphError, Program
from ..options import Options
from .metric import Measurement, Metric


def _recorded(program: Program, options: Options) -> Measurement | None:
    times = {
        function.name: {op.id: op.time for op in function.ops if op.time is not None}
        for function in program.functions
    }
    if any(times.values()):
        return Measurement(times)
    if options.profile and options.heat is None:
        raise GraphError("there are no times to show; use a profiler's dump, or give --heat")
    return None


SECONDS = Metric(
    measure=_recorded,
    paints=lambda options: options.profile or options.heat is not None,
    line=lambda seconds: f"time: {seconds * 1000:.3f}ms",
    tick=lambda seconds: f"{seconds * 1000:.3g}ms",
    unknown="not timed",
)
# The user's own numbers, which are never in the source and have no unit.
HEAT = Metric(
    measure=None,
    paints=lambda options: True,
    line=lambda heat: f"heat: {heat:.4g}",
    tick=lambda heat: f"{heat:.3g}",
    unknown="not timed",
)
