"""The modules that ops lie in."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

from ..model import MAX_DEPTH, Op
from .graph import by_ids, producers, users_of
from .operators import Trait, has

# A smaller module is one that is called twice, like a shared ReLU, not one that holds the ops
# between its own.
_SMALLEST_HOST = 8
_NEIGHBOURS = 4  # scoped ops on each side that an unscoped one looks at


def common_prefix(a: Iterable[str], b: Iterable[str]) -> tuple[str, ...]:
    prefix = []
    for left, right in zip(a, b):
        if left != right:
            break
        prefix.append(left)
    return tuple(prefix)


def common_scope(scopes: Iterable[Sequence[str]]) -> tuple[str, ...]:
    """The innermost scope that holds all of these."""
    paths = [tuple(scope) for scope in scopes]
    return common_prefix(min(paths), max(paths)) if paths else ()


def path_of(scope: Iterable[str]) -> tuple[str, ...]:
    """The steps of a path, whether it is spelt `encoder.layer.0` or `/encoder/layer.0`."""
    return tuple(filter(None, ".".join(scope).replace("/", ".").split(".")))[:MAX_DEPTH]


def name_range(first: str, last: str) -> str:
    """`layers.0` and `layers.31` make `layers.0–31`."""
    stem, other = first.rstrip("0123456789"), last.rstrip("0123456789")
    if first == last:
        return first
    if stem != other or stem in (first, last):
        return f"{first} … {last}"
    low, high = sorted((first[len(stem) :], last[len(stem) :]), key=lambda n: (len(n), n))
    return f"{stem}{low}–{high}"


def scope_name(scope: Sequence[str]) -> str:
    """The last part of a path, with its parent where it is only an index: `layer1.0`."""
    named = max((at for at, part in enumerate(scope) if not part.isdecimal()), default=0)
    return ".".join(scope[named:])


def scope_sizes(ops: list[Op]) -> Counter[tuple[str, ...]]:
    """How many ops each scope holds, at any depth."""
    sizes: Counter[tuple[str, ...]] = Counter()
    for scope, count in Counter(tuple(op.scope) for op in ops).items():
        for depth in range(len(scope)):
            sizes[scope[: depth + 1]] += count
    return sizes


def infer_scopes(ops: list[Op]) -> list[Op]:
    """Give an unscoped op the module that it both comes from and goes to.

    Backward graphs need this: the additions that gather gradients have no scope.
    """
    if all(op.scope or op.role != "op" for op in ops):
        return ops
    sizes = scope_sizes(ops)
    if not sizes:
        return ops

    users = users_of(ops)
    below: dict[str, list[Op]] = {}
    for op in reversed(ops):
        first_users = users[op.id][:_NEIGHBOURS]
        nearest = [op] if op.scope else [o for user in first_users for o in below.get(user, ())]
        below[op.id] = nearest[:_NEIGHBOURS]
    above: dict[str, list[Op]] = {}
    result = []
    for op in ops:
        nearest = [op] if op.scope else [o for p in producers(op) for o in above.get(p, ())]
        above[op.id] = nearest = nearest[-_NEIGHBOURS:]
        if not op.scope and op.role == "op":
            pairs = ((common_prefix(a.scope, b.scope), a) for a in nearest for b in below[op.id])
            scope, host = max(pairs, key=lambda pair: len(pair[0]), default=((), op))
            while scope and sizes[scope] < _SMALLEST_HOST:
                scope = scope[:-1]
            op = in_scope(op, scope, host)
        result.append(op)
    return result


def beside_their_users(ops: list[Op]) -> list[Op]:
    """Move the ops that only prepare an operand into the module that takes it."""
    if not any(has(op, Trait.PREPARES_OPERAND) for op in ops):
        return ops
    by_id, users = by_ids(ops), users_of(ops)
    result = []
    for op in ops:
        near = [by_id[user] for user in users[op.id]] if has(op, Trait.PREPARES_OPERAND) else []
        result.append(in_scope(op, common_scope(u.scope for u in near), near[0]) if near else op)
    return result


def is_inside(op: Op, scope: Sequence[str]) -> bool:
    return tuple(op.scope[: len(scope)]) == tuple(scope)


def in_scope(op: Op, scope: tuple[str, ...], host: Op) -> Op:
    """Move an op to one of the scopes round `host`."""
    if scope == tuple(op.scope):
        return op
    return replace(op, scope=scope, scope_types=host.scope_types[: len(scope)])
