"""ONNX Runtime's profile, whose events are named after the nodes of the graph that it ran."""

from __future__ import annotations

import bisect
from collections.abc import Sequence
from typing import Any

from ....dot.errors import warn
from ...ir.spelling import percent, quoted
from ...model import GraphError, Program
from .. import units
from ..metric import Measurement
from .events import Event, Place, events_of, nest, typical_run

_SUFFIX = "_kernel_time"
_MOST = 0.9  # of the time
_ADVICE = (
    "ONNX Runtime fuses and renames ops; set SessionOptions.optimized_model_filepath "
    "to save the optimised model that it ran, and draw that"
)


def recognises(records: Sequence[Any]) -> bool:
    return any(type(r) is dict and r.get("cat") in ("Session", "Node") for r in records)


def measure(program: Program, records: Sequence[Any]) -> Measurement:
    kernels = [event for event in events_of(records, "Node") if event.name.endswith(_SUFFIX)]
    if not kernels:
        raise GraphError("this profile has no op in it; run the session before end_profiling()")
    nest(kernels)  # a loop's event spans those of its body
    places = _places(program, kernels)
    starts = [event.start for event in events_of(records, "Session") if event.name == "model_run"]
    runs: dict[int, dict[Place, float]] = {}
    for event in kernels:
        run = runs.setdefault(bisect.bisect_right(starts, event.start), {})
        place = places.get(event.name)
        run[place] = run.get(place, 0.0) + event.own_length
    measured = typical_run(list(runs.values()))
    if not measured.amounts:
        first = quoted(kernels[0].name.removesuffix(_SUFFIX))
        cause = f"none of this profile's ops, such as {first}, is in the model"
        raise GraphError(f"{cause}. If it is of this model: {_ADVICE}")
    if measured.unplaced:
        share = measured.unplaced / measured.sum()
        amount = f"{units.duration(measured.unplaced)} ({percent(share)})"
        doubt = "The profile may be of another model. If not: " if share > _MOST else ""
        warn(f"heat: {amount} matched no op. {doubt}{_ADVICE}")
    return measured


def _places(program: Program, kernels: Sequence[Event]) -> dict[str, Place]:
    """By the name of an event. A name that several functions have tells nothing."""
    named: dict[str, Place] = {}
    for function in program.functions:
        for op in function.ops:
            name = (op.name or op.id) + _SUFFIX
            if op.role == "op":
                named[name] = None if name in named else (function.name, op.id)

    # A node without a name goes by its type and its position, which an optimiser may have changed.
    entry = program.functions[0]
    ops = [op for op in entry.ops if op.role == "op"]
    numbered = {f"{op.type}_{at}{_SUFFIX}": (entry.name, op.id) for at, op in enumerate(ops)}
    nameless = {
        event.name
        for event in kernels
        if event.name == f"{event.args.get('op_name')}_{event.args.get('node_index')}{_SUFFIX}"
    }
    return {**numbered, **named} if nameless - named.keys() <= numbered.keys() else named
