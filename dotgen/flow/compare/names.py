"""Where names overrule structure.

To structure, two weights of one shape are alike, so exchanging them changes nothing. Their names
tell them apart, as a module's path does for the weights inside it. But passes and exporters also
renumber, so the names of each series have to show that they kept their meaning.
"""

from __future__ import annotations

import re
from collections import Counter

from ..ir.equality import DIGEST, compared
from ..ir.graph import output, producers
from ..ir.operators import family
from ..ir.weights import is_scalar, looks_like_weight
from ..model import Op

_SMALL_EXCHANGE = 3  # names of a series. More than this, and most of it, is a renumbering

Identity = tuple[str, str]  # what sort of thing it is, and its name
Pair = tuple[Op, Op]


def identity(op: Op) -> Identity | None:
    """Return the name by which a weight, or an op that may hold one, is known."""
    if op.role == "constant":
        value = output(op, 0)
        is_weight = looks_like_weight(value) or (value.data is None and not is_scalar(value))
        return ("", op.name or value.name or op.id) if is_weight or op.type == "Parameter" else None
    if op.scope and op.role == "op" and (op.kind == "call_module" or family(op) == "linear"):
        return op.type, ".".join(op.scope)
    return None


def namesakes(old: list[Op], new: list[Op], pairs: list[Pair]) -> list[Pair]:
    """Pair ops by name. The result is empty if the `pairs` by structure already agree."""
    olds, news = _by_identity(old), _by_identity(new)
    shared = {name: None for name in olds if name in news}
    kept: Counter[Identity] = Counter()
    crossed: Counter[Identity] = Counter()
    renumbered: set[Identity] = set()
    settled: set[Identity] = set()
    for a, b in pairs:
        was, now = identity(a), identity(b)
        if was is None or now is None or (was not in shared and now not in shared):
            continue
        if was == now:
            kept[_series(was)] += 1
            settled.add(was)
        elif _have_equal_elements(a, b):
            settled.add(was)
        elif was in shared and now in shared:
            crossed[_series(was)] += 1
        elif _series(was) == _series(now):  # the end of a row that has moved along
            renumbered.add(_series(was))

    unequal = {_series(name) for name in olds.keys() ^ news.keys()}  # in the names that they have

    def is_trusted(name: Identity) -> bool:
        series = _series(name)
        if series in renumbered:
            return False
        is_small = crossed[series] <= _SMALL_EXCHANGE and series not in unequal
        return not _is_serial(name) or crossed[series] <= kept[series] or is_small

    trusted = [n for n in shared if is_trusted(n) and (not _is_serial(n) or _fit(olds[n], news[n]))]
    return [] if settled.issuperset(trusted) else [(olds[name], news[name]) for name in trusted]


def leftovers(old: list[Op], new: list[Op], pairs: list[Pair]) -> list[Pair]:
    """Pair the constants with one name and type on both sides, which nothing has paired."""
    kept, made = {a.id for a, _ in pairs}, {b.id for _, b in pairs}
    free = {_name(op): op for op in new if op.role == "constant" and op.id not in made}
    found = []
    for op in old:
        other = free.pop(_name(op), None) if op.role == "constant" and op.id not in kept else None
        if other and _fit(op, other) and output(op, 0).data == output(other, 0).data:
            found.append((op, other))
    return found


def users_of_weights(old: list[Op], new: list[Op], pairs: list[Pair]) -> list[Pair]:
    """Pair unpaired ops of one type that have a paired weight to themselves, in the same slot."""
    olds = _sole_users(old, {a.id for a, _ in pairs})
    news = _sole_users(new, {b.id for _, b in pairs})
    found: dict[str, Pair] = {}
    taken: set[str] = set()
    for a, b in pairs:
        if a.id in olds and b.id in news and a.role == "constant" and identity(a):
            (was, old_slot), (now, new_slot) = olds[a.id], news[b.id]
            is_free = was.id not in found and now.id not in taken
            if is_free and (was.type, old_slot) == (now.type, new_slot):
                found[was.id] = was, now
                taken.add(now.id)
    return list(found.values())


def _sole_users(ops: list[Op], paired: set[str]) -> dict[str, tuple[Op, int]]:
    uses = Counter(producer for op in ops for producer in producers(op))
    free = (op for op in ops if op.id not in paired)
    refs = ((ref[0], (op, slot)) for op in free for slot, ref in enumerate(op.inputs) if ref)
    return {producer: use for producer, use in refs if uses[producer] == 1}


def _name(op: Op) -> str:
    return op.name or output(op, 0).name or op.id


def _by_identity(ops: list[Op]) -> dict[Identity, Op]:
    named = [(name, op) for op in ops if (name := identity(op))]
    counts = Counter(name for name, _ in named)
    return {name: op for name, op in named if counts[name] == 1}


def _series(name: Identity) -> Identity:
    return name[0], re.sub(r"\d+", "#", name[1])


def _is_serial(name: Identity) -> bool:
    """Return whether a tool numbered the name, as in `MatMul_881` but not `layers.3.weight`."""
    return any(map(str.isdecimal, name[1].rpartition(".")[2]))


def _fit(a: Op, b: Op) -> bool:
    return a.role != "constant" or output(a, 0).shape == output(b, 0).shape


def _have_equal_elements(a: Op, b: Op) -> bool:
    old, new = ((value.data, compared(value).get(DIGEST)) for value in (output(a, 0), output(b, 0)))
    return a.role == "constant" and old == new != (None, None)
