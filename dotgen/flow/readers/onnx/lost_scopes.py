"""Quantisers and optimisers write nodes without modules, but keep the names of the weights."""

from __future__ import annotations

import re

from ...ir.graph import constant_ids, producers, users_of
from ...ir.operators import family
from ...ir.scopes import common_scope, path_of
from ...ir.weights import scope_of_owner
from ...model import Op

_WEIGHT = re.compile(r"(?:\w+\.)+(weight|bias)(_\w+)?")
_BEFORE_A_BIAS = ("Cast", "Mul", "QuantizeLinear", "DequantizeLinear")  # and after its product
_ADDS = ("Add", "QLinearAdd")


def recover_scopes(ops: list[Op]) -> None:
    """Put each op that has no module into the one whose weight it takes, or whose bias follows."""
    paths = _paths_by_weights(ops)
    agree = [path_of(op.scope) == paths[op.id] for op in ops if op.scope and op.id in paths]
    if 2 * sum(agree) < len(agree):
        return  # the weights were named from another root than the nodes
    depths = ((op, n) for op in ops for n in range(len(op.scope) + 1))
    types = {tuple(op.scope[:n]): op.scope_types[:n] for op, n in depths}
    known = {path_of(scope): scope for scope in types}
    for op in ops:
        # A convolution in blocks is named after the activation that was fused into it.
        if op.id in paths and (not op.scope or op.id.endswith("_nchwc")):
            op.scope = scope = scope_of_owner(paths[op.id], known)
            outer = next(types[scope[:n]] for n in range(len(scope), -1, -1) if scope[:n] in types)
            op.scope_types = (*outer, *[""] * (len(scope) - len(outer))) if outer else ()


def _paths_by_weights(ops: list[Op]) -> dict[str, tuple[str, ...]]:
    users, fixed = users_of(ops), constant_ids(ops)
    # A weight with several users may have been merged with an equal one, so tells nothing.
    weights = {i: m for i in fixed if len(users[i]) == 1 and (m := _WEIGHT.fullmatch(i))}
    paths, biased = {}, set()
    for op in ops:
        named = [weights[source] for source in producers(op) if source in weights]
        if named and family(op) == "view" and fixed.issuperset(producers(op)):
            weights[op.id] = named[0]
            fixed.add(op.id)
        elif named := [name for name in named if name[2] not in ("_scale", "_zero_point")]:
            # A fused op may have the weights of several modules.
            paths[op.id] = common_scope(path_of([name[0]])[:-1] for name in named)
            if named[0][1] == "bias" and op.type in _ADDS:
                biased.add(op.id)
    for op in reversed(ops):
        user = users[op.id][0] if len(users[op.id]) == 1 else ""
        if user in biased and op.id not in paths and op.role == "op" and op.id not in fixed:
            if op.type in _BEFORE_A_BIAS:
                biased.add(op.id)
            if op.type in _BEFORE_A_BIAS or family(op) == "linear":
                paths[op.id] = paths[user]
    return paths
