"""What `--heat` gives: a runtime's profile, or the user's own numbers by op or by module."""

from __future__ import annotations

import os
from collections.abc import Collection, Mapping
from typing import Any

from ...dot.errors import warn
from ..ir import files
from ..ir.check import duration
from ..ir.operators import family
from ..ir.scopes import path_of
from ..ir.spelling import counted, quoted
from ..model import GraphError, Program
from ..options import Heat
from .metric import Amounts, Measurement, Pool

_MOST_REPORTED = 10  # names in a warning
_ROUNDING = 1.01  # how much the parts of a module may exceed its own number
_KINDS = "an object of names and numbers, an ONNX Runtime profile or a torch.profiler trace"

Place = tuple[str, str]  # a function, and the id of an op
Path = tuple[str, ...]


def measure(program: Program, heat: Heat) -> dict[str, Measurement]:
    """By metric: "seconds" for a profile, and "heat" for numbers, which have no unit."""
    if isinstance(heat, (Mapping, list)):
        return _of_document(program, heat)
    with files.opened(os.fsdecode(heat)) as content:
        return _of_document(program, content.json() if content.is_json() else None)


def _of_document(program: Program, document: Any) -> dict[str, Measurement]:
    records = document.get("traceEvents") if isinstance(document, Mapping) else document
    if isinstance(records, list) and program.functions:
        from .profiles import onnxruntime, torch_trace  # on use, as few runs need them

        if onnxruntime.recognises(records):
            return {"seconds": onnxruntime.measure(program, records)}
        if records is not document:
            return {"seconds": torch_trace.measure(program, records)}
    if not isinstance(document, Mapping):
        raise GraphError(f"a heat file must be {_KINDS}, in JSON")
    numbers = {name: duration(n, f"the heat of {quoted(name)}") for name, n in document.items()}
    return {"heat": _of_numbers(program, numbers)}


def _of_numbers(program: Program, numbers: Mapping[str, float]) -> Measurement:
    """A name is an id, else an op's name, else the path of a module or its unique end."""
    by_id: dict[str, list[Place]] = {}
    by_name: dict[str, list[Place]] = {}
    paths: dict[Place, Path] = {}
    modules: dict[Path, list[Place]] = {}
    products: set[Place] = set()
    for function in program.functions:
        for op in function.ops:
            place = function.name, op.id
            by_id.setdefault(op.id, []).append(place)
            if op.name:
                by_name.setdefault(op.name, []).append(place)
            if family(op) == "linear":
                products.add(place)
            if op.role == "op":
                path = paths[place] = path_of(op.scope)
                for length in range(len(path) + 1):
                    modules.setdefault(path[:length], []).append(place)

    amounts: Amounts = {}
    by_module: dict[Path, float] = {}
    unmatched: list[str] = []
    ambiguous: list[str] = []
    ends: dict[int, dict[Path, Path | None]] = {}  # by their length
    for name, amount in numbers.items():
        path = path_of([str(name)])
        places = by_id.get(name) or by_name.get(name) or []
        if not places and path not in modules:
            if len(path) not in ends:
                ends[len(path)] = _unique_ends(modules, len(path))
            path = ends[len(path)].get(path) or path
        # Bodies reuse the ids of the entry function, which is what gets timed.
        places = [place for place in places if place[0] == places[0][0]]
        if not places and len(modules.get(path, ())) == 1:
            places = modules[path]
        if len(places) == 1:
            function_name, op_id = places[0]
            table = amounts.setdefault(function_name, {})
            # A module of one op, and a module that holds only that one, tell the same time.
            is_module = name not in by_id and name not in by_name
            before = table.get(op_id, 0.0)
            table[op_id] = max(before, amount) if is_module else before + amount
        elif path in modules:
            by_module[path] = by_module.get(path, 0.0) + amount
        else:
            (ambiguous if places else unmatched).append(name)
    _report(unmatched, "matched no op")
    _report(ambiguous, "matched several ops, so went unused")
    unplaced = sum(numbers[name] for name in unmatched + ambiguous)
    return Measurement(
        amounts, unplaced, pools=_pools(by_module, modules, paths, products, amounts)
    )


def _unique_ends(paths: Collection[Path], length: int) -> dict[Path, Path | None]:
    found: dict[Path, Path | None] = {}
    for path in paths:
        if len(path) > length:
            found[path[-length:]] = None if path[-length:] in found else path
    return found


def _pools(
    by_module: Mapping[Path, float],
    modules: Mapping[Path, list[Place]],
    paths: Mapping[Place, Path],
    products: Collection[Place],
    amounts: Amounts,
) -> list[Pool]:
    """A module's number includes those inside it, so what it adds is only the rest."""
    told = dict.fromkeys(by_module, 0.0)  # by the numbers inside each module

    def innermost(path: Path) -> Path | None:
        return next((path[:n] for n in range(len(path), -1, -1) if path[:n] in by_module), None)

    untimed: dict[Path, list[Place]] = {path: [] for path in by_module}
    for (function, op_id), path in paths.items():
        if (module := innermost(path)) is not None:
            if op_id in amounts.get(function, {}):
                told[module] += amounts[function][op_id]
            else:
                untimed[module].append((function, op_id))
    pools = []
    too_small = []
    for path in sorted(by_module, key=len, reverse=True):
        if path and (outer := innermost(path[:-1])) is not None:
            told[outer] += max(by_module[path], told[path])
        if told[path] > by_module[path] * _ROUNDING:
            too_small.append(".".join(path))
        rest = max(0.0, by_module[path] - told[path])
        ops = untimed[path] or modules[path]
        # Folding may move a module's glue out of its box, but not its products.
        host = next((place for place in reversed(ops) if place in products), ops[-1])
        if rest or untimed[path]:
            pools.append(Pool(path, rest, untimed[path] or [host], host))
    _report(too_small, "had less than the sum of the numbers inside, so went unused")
    return pools


def _report(names: list[str], fault: str) -> None:
    if names:
        listed = ", ".join(map(quoted, names[:_MOST_REPORTED]))
        more = ", ..." if len(names) > _MOST_REPORTED else ""
        warn(f"heat: {counted(len(names), 'name')} {fault}: {listed}{more}")
