"""Keep a part of a program, and mark each place where it was cut."""

from __future__ import annotations

import fnmatch
import itertools
import re
from collections.abc import Collection, Mapping, Sequence

from ...common.reach import reach
from ...common.suggestions import SUGGESTED, no_match
from ...common.words import quoted
from ..ir.findings import findings
from ..ir.graph import all_ops, called_from, producers, users_of, with_functions
from ..ir.operators import operator
from ..ir.scopes import path_of
from ..model import Function, GraphError, Program
from .parts import Cutter

_OUTSIDE = "outside the selection"


def select_function(program: Program, name: str) -> Program:
    by_name = {function.name: function for function in program.functions}
    function = by_name.get(name) or by_name.get(name.removeprefix("@"))
    if function is None:
        raise no_match("function", name, by_name)
    return _with_bodies(program, [function])


def select_scope(program: Program, path: str) -> Program:
    """Keep one module. The end of its path, which pictures show, is enough if it is unique."""
    functions = program.functions
    scopes = dict.fromkeys(tuple(op.scope) for function in functions for op in function.ops)
    steps = {scope: path_of(scope) for scope in scopes}
    known = dict.fromkeys(p[: n + 1] for p in steps.values() for n in range(len(p)))
    wanted = path_of([path])
    found = [wanted] if wanted in known else [p for p in known if p[-len(wanted) :] == wanted]
    if len(found) > 1:
        choices = " or ".join(quoted(".".join(p)) for p in found[:SUGGESTED])
        raise GraphError(f"several scopes end in {quoted(path)}; did you mean {choices}?")
    if not found:
        # A misspelt end of a path is nearer to other ends than to any whole path.
        ends = [p[-len(wanted) :] for p in known if len(p) >= len(wanted)] or list(known)
        raise no_match("scope", path, map(".".join, ends))
    inside = {scope for scope, p in steps.items() if p[: len(found[0])] == found[0]}
    kept = []
    for function in functions:
        if ids := {op.id for op in function.ops if tuple(op.scope) in inside}:
            kept.append(_cut_to(function, ids))
    return _with_bodies(program, kept)


def find(program: Program, patterns: Sequence[str]) -> dict[str, set[str]]:
    """Return the ops that the patterns name, by function. An id beats a name, a glob or a type."""
    ids: dict[str, list[tuple[str, str]]] = {}
    names: dict[str, list[tuple[str, str]]] = {}
    for function in program.functions:
        for op in function.ops:
            place = (function.name, op.id)
            ids.setdefault(op.id, []).append(place)
            for name in (op.name, *(v.name for v in op.outputs), *(v.id for v in op.outputs)):
                if name:
                    names.setdefault(name, []).append(place)
    found: dict[str, set[str]] = {}
    for pattern in patterns:
        places = ids.get(pattern) or names.get(pattern)
        if not places:
            glob = re.compile(fnmatch.translate(pattern))
            everything = itertools.chain(ids.items(), names.items())
            places = [place for name, some in everything if glob.match(name) for place in some]
        places = places or _of_type(program, pattern)
        paths = (".".join(op.scope) + "." for op in all_ops(program))
        if not places and any(path.startswith(pattern + ".") for path in paths):
            raise GraphError(f"{quoted(pattern)} is a module, not an op; use --scope")
        if not places:
            raise no_match("op or value", pattern, [*ids, *names])
        for function_name, op_id in places:
            found.setdefault(function_name, set()).add(op_id)
    return found


def _of_type(program: Program, pattern: str) -> list[tuple[str, str]]:
    glob = re.compile(fnmatch.translate(pattern), re.IGNORECASE)
    return [
        (function.name, op.id)
        for function in program.functions
        for op in function.ops
        if pattern == op.type or glob.match(operator(op))
    ]


def select_around(
    program: Program,
    seeds: Mapping[str, set[str]] | None,
    up: int | None,
    down: int | None,
    excluded: Collection[str],
) -> Program:
    """Keep what is within `up` and `down` steps of the seeds (None: any number), or everything."""
    kept = []
    for function in program.functions:
        if seeds is None:
            ids = {op.id for op in function.ops if op.id not in excluded}
        elif function.name in seeds:
            above = {op.id: producers(op) for op in function.ops}
            start = seeds[function.name]
            ids = reach(start, above, up, excluded)
            ids |= reach(start, users_of(function.ops), down, excluded)
        else:
            continue
        kept.append(_cut_to(function, ids))
    return _with_bodies(program, kept)


def _with_bodies(program: Program, kept: list[Function]) -> Program:
    names = {function.name for function in kept}
    bodies = called_from(program, (op for function in kept for op in function.ops))
    return with_functions(program, kept + [f for f in bodies if f.name not in names], _OUTSIDE)


def _cut_to(function: Function, ids: set[str]) -> Function:
    ops = function.ops
    # In a diff, what replaced an op goes with it, wherever it lies.
    rewrites = {findings(op).rewrite for op in ops if op.id in ids} - {None}
    ids = ids | {op.id for op in ops if rewrites and findings(op).rewrite in rewrites}
    ends = ids - {op.id for op in ops if op.role == "cut"}
    return Function(function.name, Cutter(function).cut(ids, ends))
