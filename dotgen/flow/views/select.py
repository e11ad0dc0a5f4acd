"""Keep a part of a program, and mark each place where it was cut."""

from __future__ import annotations

import fnmatch
import itertools
import re
from collections.abc import Collection, Mapping, Sequence

from ..ir.findings import annotated, findings
from ..ir.graph import (
    UniqueNames,
    all_ops,
    by_ids,
    called_from,
    constant_ids,
    producers,
    users_of,
    with_functions,
)
from ..ir.operators import operator
from ..ir.scopes import infer_scopes
from ..ir.spelling import counted, quoted
from ..ir.suggestions import SUGGESTED, no_match
from ..model import MAX_DEPTH, Function, GraphError, Op, Program

_OUTSIDE = "outside the selection"


def select_function(program: Program, name: str) -> Program:
    by_name = {function.name: function for function in program.functions}
    function = by_name.get(name) or by_name.get(name.removeprefix("@"))
    if function is None:
        raise no_match("function", name, by_name)
    return _with_bodies(program, [function])


def select_scope(program: Program, path: str) -> Program:
    """Pictures show only the end of a path, so that is enough where it has one meaning."""
    functions = [Function(f.name, infer_scopes(f.ops)) for f in program.functions]
    scopes = dict.fromkeys(tuple(op.scope) for function in functions for op in function.ops)
    parts = {scope: _parts(".".join(scope)) for scope in scopes}
    known = dict.fromkeys(p[: n + 1] for p in parts.values() for n in range(min(len(p), MAX_DEPTH)))
    wanted = _parts(path)
    found = [wanted] if wanted in known else [p for p in known if p[-len(wanted) :] == wanted]
    if len(found) > 1:
        choices = " or ".join(quoted(".".join(p)) for p in found[:SUGGESTED])
        raise GraphError(f"several scopes end in {quoted(path)}; did you mean {choices}?")
    if not found:
        # A misspelt end of a path is nearer to other ends than to any whole path.
        ends = [p[-len(wanted) :] for p in known if len(p) >= len(wanted)] or list(known)
        raise no_match("scope", path, map(".".join, ends))
    inside = {scope for scope, p in parts.items() if p[: len(found[0])] == found[0]}
    kept = []
    for function in functions:
        if ids := {op.id for op in function.ops if tuple(op.scope) in inside}:
            kept.append(Function(function.name, _cut_to(function.ops, ids)))
    return _with_bodies(program, kept)


def _parts(path: str) -> tuple[str, ...]:
    return tuple(filter(None, re.split(r"[./]", path)))


def find(program: Program, patterns: Sequence[str]) -> dict[str, set[str]]:
    """By function, the ops that the patterns name. An id beats a name, a glob or a type."""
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
            ids = _reach(start, above, up, excluded)
            ids |= _reach(start, users_of(function.ops), down, excluded)
        else:
            continue
        kept.append(Function(function.name, _cut_to(function.ops, ids)))
    return _with_bodies(program, kept)


def _reach(
    start: set[str], edges: Mapping[str, list[str]], steps: int | None, excluded: Collection[str]
) -> set[str]:
    reached, frontier = set(start), start
    for _ in itertools.count() if steps is None else range(steps):
        frontier = {b for a in frontier for b in edges[a] if b not in reached and b not in excluded}
        if not frontier:
            break
        reached |= frontier
    return reached


def _with_bodies(program: Program, kept: list[Function]) -> Program:
    names = {function.name for function in kept}
    bodies = called_from(program, (op for function in kept for op in function.ops))
    return with_functions(program, kept + [f for f in bodies if f.name not in names], _OUTSIDE)


def _cut_to(ops: list[Op], ids: set[str]) -> list[Op]:
    """Keep these ops with their constants, and put a cut wherever an edge crosses the border."""
    constants = constant_ids(ops)
    # In a diff, what replaced an op goes with it, wherever it lies.
    rewrites = {findings(op).rewrite for op in ops if op.id in ids} - {None}
    ids = ids | {op.id for op in ops if rewrites and findings(op).rewrite in rewrites}
    kept = set(ids)
    needed: set[str] = set()
    for op in reversed(ops):
        if op.id in kept:
            for producer in producers(op):
                (kept if producer in constants else needed).add(producer)

    by_id, users = by_ids(ops), users_of(ops)
    unique = UniqueNames(by_id)
    result = []
    for op in ops:
        if op.id in kept:
            result.append(op)
            lost = [by_id[user] for user in dict.fromkeys(users[op.id]) if user not in kept]
            if lost and op.id in ids and op.role != "cut":
                result.append(_cut_below(unique.claim(f"{op.id} users"), op, lost))
        elif op.id in needed:
            cut = Op(op.id, op.type, outputs=op.outputs, role="cut", name=op.name, members=())
            result.append(annotated(cut, scope=op.scope))
    return result


def _cut_below(cut_id: str, op: Op, lost: list[Op]) -> Op:
    refs = dict.fromkeys(ref for user in lost for ref in user.inputs if ref and ref[0] == op.id)
    if len(lost) == 1:
        type_, name = lost[0].type, lost[0].name or lost[0].id
    else:
        type_ = name = counted(len(lost), "op")
    cut = Op(cut_id, type_, tuple(refs), role="cut", name=name, members=())
    return annotated(cut, users=[user.id for user in lost])
