"""Prepare ops for folding, so that bookkeeping does not hide the architecture."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from ..ir.graph import by_ids, components, output, producers, users_of
from ..ir.operators import Trait, family, has
from ..ir.scopes import (
    beside_their_users,
    common_prefix,
    common_scope,
    in_scope,
    infer_scopes,
    is_inside,
)
from ..model import Op, Ref
from .tree import UNUSED

_ROW = 3  # ops of one type


def without_tokens(ops: list[Op]) -> list[Op]:
    """Drop the edges that carry no data, which chain all of a trace's inputs and outputs."""
    tokens = {(op.id, at) for op in ops for at, value in enumerate(op.outputs) if value.scratch}
    return [
        op
        if tokens.isdisjoint(op.inputs)
        else replace(op, inputs=[None if ref in tokens else ref for ref in op.inputs])
        for op in ops
    ]


def skip_idle_ops(ops: list[Op]) -> list[Op]:
    """Where a module hands back its input untouched, let outsiders read the original.

    torch.export takes a residual from the idle cast inside the norm. Folded as it is, that would
    draw the residual leaving the norm, which is another architecture. Where the types are not
    known, the cast may do something, so it is taken out of the module instead.
    """
    by_id = by_ids(ops)
    users = users_of(ops)
    originals: dict[str, Ref] = {}
    result = []
    for op in ops:
        if not originals.keys().isdisjoint(producers(op)):
            inputs = list(op.inputs)
            for slot, ref in enumerate(inputs):
                if ref and ref[0] in originals and not is_inside(op, by_id[ref[0]].scope):
                    inputs[slot] = originals[ref[0]]
            op = replace(op, inputs=inputs)
        first = op.inputs[0] if op.inputs else None
        if first and len(op.outputs) <= 1 and has(op, Trait.MAY_BE_IDLE):
            before, after = output(by_id[first[0]], first[1]), output(op, 0)
            facts = [(v.dtype, v.shape, v.notes.get("device")) for v in (before, after)]
            if after.dtype and after.shape is not None and facts[0] == facts[1]:
                originals[op.id] = originals.get(first[0], first)
            elif not is_inside(by_id[first[0]], op.scope):
                outside = [by_id[u] for u in users[op.id] if not is_inside(by_id[u], op.scope)]
                if 0 < len(outside) < len(users[op.id]):
                    op = in_scope(op, common_prefix(op.scope, outside[0].scope), op)
        result.append(op)
    return result


def with_likely_scopes(ops: list[Op]) -> list[Op]:
    """Infer scopes, and let the first and last of a row of fused ops follow the others.

    Those in the middle lie between ops of a module, but the ends have that on only one side.
    """
    inferred = beside_their_users(infer_scopes(ops))
    placed = Counter(
        (new.type, new.scope) for old, new in zip(ops, inferred) if new.scope and not old.scope
    )
    usual = {
        type_: scope for (type_, scope), count in reversed(placed.most_common()) if count >= _ROW
    }
    if not usual:
        return inferred
    by_id, users = by_ids(inferred), users_of(inferred)
    result = []
    for op in inferred:
        if not op.scope and op.type in usual:
            near = (by_id[other] for other in [*producers(op), *users[op.id]])
            if host := next((other for other in near if is_inside(other, usual[op.type])), None):
                op = in_scope(op, tuple(usual[op.type]), host)
        result.append(op)
    return result


def stray_ids(ops: list[Op], side: set[str]) -> set[str]:
    """Dead arithmetic that is joined to no input, output or real work."""
    edges = ((producer, op.id) for op in ops for producer in producers(op))
    numbers = components([op.id for op in ops], edges)
    live = {numbers[op.id] for op in ops if op.id not in side or op.role != "op"}
    return {op.id for op in ops if numbers[op.id] not in live}


def view_chains(ops: list[Op], side: set[str]) -> dict[str, int]:
    """Number the unbranched runs of reshapes, transposes and casts on the main path."""
    users = users_of(ops)
    chains: dict[str, int] = {}
    for at, op in enumerate(ops):
        sources = producers(op)
        if len(sources) == 1 and op.id not in side and family(op) == "view":
            goes_on = sources[0] in chains and len(users[sources[0]]) == 1
            chains[op.id] = chains[sources[0]] if goes_on else UNUSED - 1 - at
    return chains


def move_helpers(ops: list[Op], side: set[str]) -> list[Op]:
    """Put shape and mask arithmetic where it is used.

    What only one module uses joins that module. What the first layer computes for all the others
    leaves it, as that layer would otherwise differ from them.
    """
    users = users_of(ops)
    moved: dict[str, Op] = {}
    fixed: set[str] = set()  # what depends on no data from an input
    for op in ops:
        reads_no_data = has(op, Trait.READS_ONLY_SHAPE) or fixed.issuperset(producers(op))
        if op.role != "input" and reads_no_data:
            fixed.add(op.id)
    for op in reversed(ops):
        near = [moved[user] for user in dict.fromkeys(users[op.id])]
        if near and op.id in side and op.role in ("op", "constant"):
            scope = common_scope(user.scope for user in near)
            outer = common_prefix(scope, op.scope)
            if outer == tuple(op.scope) and op.id in fixed and not op.scope:
                op = in_scope(op, scope, near[0])
            elif len(outer) < len(op.scope) and _is_layer(op.scope[len(outer) :], near, len(outer)):
                op = in_scope(op, outer, op)
        moved[op.id] = op
    return [moved[op.id] for op in ops]


def _is_layer(scope: Sequence[str], users: list[Op], depth: int) -> bool:
    """Whether the scope is a numbered layer whose value reaches beyond the next one."""
    outside = {user.scope[depth] if user.scope[depth:] else "" for user in users} - {scope[0]}
    return scope[0][-1:].isdecimal() and (len(outside) > 1 or "" in outside)
