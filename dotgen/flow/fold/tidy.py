"""Prepare ops for folding, so that bookkeeping does not hide the architecture."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace

from ...common.reach import reach
from ..ir.graph import by_ids, components, output, producers, users_of
from ..ir.operators import Trait, family, has
from ..ir.scopes import (
    common_prefix,
    common_scope,
    in_scope,
    is_inside,
    scope_name,
    scope_sizes,
)
from ..ir.weights import is_lookup, weight_slots
from ..model import Op, Ref


def without_tokens(ops: list[Op]) -> list[Op]:
    """Drop the edges that carry no data, which chain all of a trace's inputs and outputs."""
    tokens = {(op.id, at) for op in ops for at, value in enumerate(op.outputs) if value.scratch}
    return [
        op
        if tokens.isdisjoint(op.inputs)
        else replace(op, inputs=[None if ref in tokens else ref for ref in op.inputs])
        for op in ops
    ]


def bypass_no_ops(ops: list[Op]) -> list[Op]:
    """Let the users of a no-op that lie outside its module read the no-op's input.

    torch.export takes a residual from a cast inside the norm that changes nothing. Folded as it is,
    that would draw the residual leaving the norm, which is another architecture.
    """
    by_id = by_ids(ops)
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
        result.append(op)
    return result


def auxiliary_ids(ops: list[Op], shared: Collection[str]) -> set[str]:
    """Return the ops that no product, embedding or `shared` tensor feeds data to.

    They are mostly mask and shape arithmetic. A graph with no such layer has none.
    """
    main: set[str] = set()
    for op in ops:
        is_fed = not has(op, Trait.READS_ONLY_SHAPE) and not main.isdisjoint(producers(op))
        if family(op) == "linear" or is_lookup(op) or op.id in shared or is_fed:
            main.add(op.id)
    return {op.id for op in ops if op.id not in main} if main else set()


def forked_ids(ops: list[Op], auxiliary: set[str]) -> set[str]:
    """Return the fixed ops that serve both the model and an input's mask, and their sources.

    In one box with the mask, the positions that it is made from would seem to come from that input.
    """
    users, fixed = users_of(ops), _fixed_ids(ops)
    numbers = components([op for op in ops if op.id in auxiliary])
    fed = {numbers[op_id] for op_id in auxiliary - fixed}
    forks = [i for i in fixed & auxiliary if numbers[i] in fed and set(users[i]) - auxiliary]
    return reach(forks, {op.id: producers(op) for op in ops if op.id in fixed})


def view_chains(ops: list[Op], auxiliary: set[str]) -> dict[str, int]:
    """Number the unbranched runs of reshapes, transposes and casts on the main path."""
    users = users_of(ops)
    chains: dict[str, int] = {}
    for at, op in enumerate(ops):
        sources = producers(op)
        if len(sources) == 1 and op.id not in auxiliary and family(op) == "view":
            goes_on = sources[0] in chains and len(users[sources[0]]) == 1
            chains[op.id] = chains[sources[0]] if goes_on else -1 - at
    return chains


def move_auxiliary(ops: list[Op], auxiliary: set[str]) -> list[Op]:
    """Put arithmetic on sizes that lies in no module into the only module that uses it."""
    users = users_of(ops)
    moved: dict[str, Op] = {}
    fixed = _fixed_ids(ops)
    for op in reversed(ops):
        near = [moved[user] for user in users[op.id]]
        if near and not op.scope and op.id in auxiliary and op.id in fixed and op.role != "cut":
            op = in_scope(op, common_scope(user.scope for user in near), near[0])
        moved[op.id] = op
    return [moved[op.id] for op in ops]


def _fixed_ids(ops: list[Op]) -> set[str]:
    """Return the ops that depend on no data from an input."""
    fixed: set[str] = set()
    for op in ops:
        reads_no_data = has(op, Trait.READS_ONLY_SHAPE) or fixed.issuperset(producers(op))
        if op.role in ("op", "constant") and reads_no_data:
            fixed.add(op.id)
    return fixed


def lift_shared(ops: list[Op]) -> list[Op]:
    """Take out of a module what it only prepares, from its inputs, for itself and for others.

    Exporters compute a mask, a position bias or a dequantised value once, in its first user. Left
    there, it would look like a skip connection from that module, and set it apart from its equals.
    """
    by_id, users, fixed = by_ids(ops), users_of(ops), _fixed_ids(ops)
    # For each op, the depth of the innermost of its scopes that has done work on what it takes.
    worked: dict[str, int] = {}
    working: list[Op] = []
    for op in ops:
        is_work = family(op) in ("linear", "norm", "control") or bool(weight_slots(op))
        depths = [
            min(worked[p], len(common_prefix(op.scope, by_id[p].scope))) for p in producers(op)
        ]
        is_own = is_work and op.id not in fixed
        worked[op.id] = len(op.scope) if is_own else max(depths, default=0)
        working += [op] * is_own
    layers = scope_sizes(working)  # a module that does no such work is there to prepare values
    lifted: set[str] = set()
    for op in reversed(ops):
        near = [by_id[user] for user in users[op.id]]
        depths = [len(common_prefix(op.scope, user.scope)) for user in near]
        depth = max(min(depths, default=len(op.scope)), worked[op.id])
        is_shared = depth < max(depths, default=0) or not lifted.isdisjoint(users[op.id])
        if is_shared and depth < len(op.scope) and tuple(op.scope[: depth + 1]) in layers:
            name = scope_name(op.scope) if weight_slots(op) else op.name
            by_id[op.id] = in_scope(replace(op, name=name), tuple(op.scope[:depth]), op)
            lifted.add(op.id)
    return list(by_id.values())
