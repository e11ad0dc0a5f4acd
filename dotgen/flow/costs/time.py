"""Where the time goes: as the source records it, or by the user's own numbers."""

from __future__ import annotations

import itertools
import os
from collections.abc import Mapping

from ...dot.errors import warn
from ..ir import files
from ..ir.check import duration, expect
from ..ir.spelling import counted, quoted
from ..model import GraphError, Program
from ..options import Heat, Options
from .metric import Amounts, Measurement, Metric

_MOST_REPORTED = 10  # names in a warning

Places = dict[str, list[tuple[str, str]]]  # by a name: the function and id of each op that has it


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


def _heat(program: Program, options: Options) -> Measurement | None:
    """A name is an id, else an op's name, else the scope of one op."""
    if options.heat is None:
        return None
    indexes = _indexes(program)
    amounts: Amounts = {}
    unmatched: list[str] = []
    ambiguous: list[str] = []
    numbers = _numbers(options.heat)
    for name, amount in numbers.items():
        places = next((index[name] for index in indexes if name in index), [])
        # Bodies reuse the ids of the entry function, which is what gets timed.
        places = [place for place in places if place[0] == places[0][0]]
        if len(places) == 1:
            function, op_id = places[0]
            table = amounts.setdefault(function, {})
            table[op_id] = table.get(op_id, 0.0) + amount
        else:
            (ambiguous if places else unmatched).append(name)
    _report(unmatched, "no op")
    _report(ambiguous, "several ops, so went unused")
    return Measurement(amounts, sum(numbers[name] for name in unmatched + ambiguous))


def _numbers(heat: Heat) -> dict[str, float]:
    if isinstance(heat, Mapping):
        return {
            name: duration(value, f"the heat of {quoted(name)}") for name, value in heat.items()
        }
    with files.opened(os.fsdecode(heat)) as content:
        if not content.is_json():
            raise GraphError("a heat file must be an object in JSON")
        return _numbers(expect(content.json(), dict, "a heat file"))


def _indexes(program: Program) -> tuple[Places, Places, Places]:
    """The ops by id, by name and by the path of each module round them."""
    indexes: tuple[Places, Places, Places] = ({}, {}, {})
    for function in program.functions:
        for op in function.ops:
            paths = [*itertools.accumulate(op.scope, lambda outer, inner: f"{outer}.{inner}")]
            for index, names in zip(indexes, ([op.id], [op.name or ""], paths)):
                for name in filter(None, names):
                    index.setdefault(name, []).append((function.name, op.id))
    return indexes


def _report(names: list[str], fault: str) -> None:
    if names:
        listed = ", ".join(map(quoted, names[:_MOST_REPORTED]))
        more = ", ..." if len(names) > _MOST_REPORTED else ""
        warn(f"heat: {counted(len(names), 'name')} matched {fault}: {listed}{more}")


SECONDS = Metric(
    measure=_recorded,
    paints=lambda options: options.profile,
    line=lambda seconds: f"time: {seconds * 1000:.3f}ms",
    tick=lambda seconds: f"{seconds * 1000:.3g}ms",
    unknown="not timed",
)
# The user's own numbers have no unit.
HEAT = Metric(
    measure=_heat,
    paints=lambda options: True,
    line=lambda heat: f"heat: {heat:.4g}",
    tick=lambda heat: f"{heat:.3g}",
    unknown="not timed",
)
