"""A view as program JSON, or a diff as its lists of ids."""

from __future__ import annotations

import json
from dataclasses import replace

from ..ir.stored import to_json
from ..model import Function
from ..scene.notes import storable
from ..scene.view import Context, View


def as_json(view: View) -> str:
    if view.diff is not None:
        diff = view.diff
        lists = {"added": diff.added, "removed": diff.removed, "changed": diff.changed}
        return json.dumps(lists) + "\n"
    functions = []
    for function in view.program.functions:
        context = Context(view, function)
        functions.append(Function(function.name, [storable(op, context) for op in function.ops]))
    notes = {**view.program.notes, **view.costs.as_notes(view.program, view.size)}
    return to_json(replace(view.program, functions=functions, notes=notes))
