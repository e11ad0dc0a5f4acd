"""dotgen's own stored format. Its keys are the fields of the model; defaults are left out."""

from __future__ import annotations

import dataclasses
import json
from typing import Any

from ..model import Frame, Function, Op, Program, Value

VERSION = 1


def _defaults(kind: type[Any]) -> dict[str, Any]:
    return {
        field.name: field.default_factory() if callable(field.default_factory) else field.default
        for field in dataclasses.fields(kind)
        if field.name != "change"  # it lives only while a diff is shown
    }


_KINDS: tuple[type[Any], ...] = (Program, Function, Op, Value, Frame)
DEFAULTS = {kind: _defaults(kind) for kind in _KINDS}


def to_json(program: Program) -> str:
    """Write one op on each line, so that files can be searched and compared."""
    functions = []
    for function in program.functions:
        ops = ",".join("\n  " + json.dumps(op, default=_fields) for op in function.ops)
        functions.append(f'{{"name": {json.dumps(function.name)}, "ops": [{ops}\n]}}')
    head = json.dumps({"dotgen": VERSION, **_fields(dataclasses.replace(program, functions=[]))})
    return f'{head[:-1]}, "functions": [{", ".join(functions)}]}}\n'


def _fields(item: Any) -> dict[str, Any]:
    defaults = DEFAULTS[type(item)]
    return {key: value for key, value in vars(item).items() if value != defaults.get(key)}
