"""Numbers that are known only by module are best drawn with a box for each such module."""

from __future__ import annotations

from dataclasses import replace

from ..ir.scopes import path_of
from ..model import Op, Program
from .measure import Costs


def scoped_by_heat(program: Program, costs: Costs) -> Program:
    """Give each op a scope of one step: the module that it was timed with, else its outermost."""
    timed = costs.measured["heat"].amounts

    def moved(function: str, op: Op) -> Op:
        module = costs.timed_with.get((function, op.id))
        if op.id in timed.get(function, {}):
            return replace(op, scope=(), scope_types=())
        if module is None or not module.path:
            return replace(op, scope=op.scope[:1], scope_types=op.scope_types[:1])
        depths = range(1, len(op.scope_types) + 1)
        types = [op.scope_types[d - 1] for d in depths if path_of(op.scope[:d]) == module.path]
        return replace(op, scope=(".".join(module.path),), scope_types=types[:1])

    functions = [replace(f, ops=[moved(f.name, op) for op in f.ops]) for f in program.functions]
    return replace(program, functions=functions)
