"""Attach the user's own costs to ops."""

from __future__ import annotations

import itertools
import warnings
from collections.abc import Mapping
from dataclasses import replace

from ..check import duration, quoted
from ..model import Function, GraphError, Program
from .common import counted


def cost(name: str, value: object) -> float:
    return duration(value, f"the heat of {quoted(name)}")


def with_heat(program: Program, heat: Mapping[str, object]) -> Program:
    """Replace every op's time. A name is an id, else an op's name, else the scope of one op."""
    tables: tuple[dict[str, list[tuple[str, str]]], ...] = ({}, {}, {})
    for function in program.functions:
        for op in function.ops:
            paths = itertools.accumulate(op.scope, lambda outer, inner: f"{outer}.{inner}")
            for table, names in zip(tables, ([op.id], [op.name], paths)):
                for name in filter(None, names):
                    table.setdefault(name, []).append((function.name, op.id))

    times: dict[tuple[str, str], float] = {}
    unmatched: list[str] = []
    ambiguous: list[str] = []
    for name, value in heat.items():
        amount = cost(name, value)
        places = next((table[name] for table in tables if name in table), [])
        # Bodies reuse the ids of the entry function, which is what gets timed.
        places = [place for place in places if place[0] == places[0][0]]
        if len(places) == 1:
            times[places[0]] = times.get(places[0], 0.0) + amount
        else:
            (ambiguous if places else unmatched).append(name)
    for names, fault in ((unmatched, "no op"), (ambiguous, "several ops, so went unused")):
        if names:
            listed = ", ".join(map(quoted, names[:10])) + (", ..." if len(names) > 10 else "")
            message = f"heat: {counted(len(names), 'name')} matched {fault}: {listed}"
            warnings.warn(message, stacklevel=2)

    functions = [
        Function(f.name, [replace(op, time=times.get((f.name, op.id))) for op in f.ops])
        for f in program.functions
    ]
    return replace(program, functions=functions)


def require_times(program: Program) -> None:
    if all(op.time is None for function in program.functions for op in function.ops):
        raise GraphError("there are no times to show; use a profiler's dump, or give --heat")
