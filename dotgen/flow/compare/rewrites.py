"""Group the removed and added ops of a merged function into rewrites.

A rewrite ends at a value that both graphs have: by its name, by the op that a pass made it from,
or by feeding the same slot of an unchanged op. It reaches up for as long as ops work only for it.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping

from ..ir.findings import annotated, findings
from ..ir.graph import components, output, users_of
from ..ir.operators import is_glue, operator, type_family
from ..ir.spelling import WORD, clip, counted, counts_text, literal
from ..ir.weights import is_scalar
from ..model import Op, Value

_SIDES = ("removed", "added")
HELD_TENSORS = ("weight", "bias")  # as settings of a called module, these are only sizes
_TELLING = ("linear", "norm", "activation")
_MOST_TYPES = 4  # that a side is named by


def with_rewrites(ops: list[Op], old_ids: Mapping[str, str]) -> list[Op]:
    """`old_ids` has, for the id of each op in the first graph, its id here."""
    changed = {op.id: op for op in ops if op.change in _SIDES}
    twins = [*_by_value_name(changed), *_by_slot(ops, changed), *_by_origin(changed, old_ids)]
    groups = components(changed, twins)
    ends = {op_id for pair in twins for op_id in pair}
    users = users_of(ops)
    for op in reversed(changed.values()):
        served = {groups.get(user) for user in users[op.id]}
        if op.id not in ends and len(served) == 1 and (group := served.pop()) is not None:
            groups[op.id] = group
    partners = dict(_by_weight(ops, changed, groups, users))
    groups = {op_id: partners.get(group, group) for op_id, group in groups.items()}
    return [annotated(op, rewrite=groups[op.id]) if op.id in changed else op for op in ops]


def _by_value_name(changed: Mapping[str, Op]) -> Iterator[tuple[str, str]]:
    made: dict[str, dict[str, tuple[Op, Value]]] = {side: {} for side in _SIDES}
    for op in changed.values():
        made[op.change or ""].update((v.name, (op, v)) for v in op.outputs if v.name)
    for name, (old, was) in made["removed"].items():
        if name in made["added"]:
            new, now = made["added"][name]
            is_alike = was.shape is None or now.shape is None or len(was.shape) == len(now.shape)
            if is_alike and (old.role == "constant") == (new.role == "constant"):
                yield old.id, new.id


def _by_slot(ops: list[Op], changed: Mapping[str, Op]) -> Iterator[tuple[str, str]]:
    """An op that stays has its lost edges after its own, each named for the slot that it fed."""
    for op in ops:
        if op.id not in changed:
            fed = {
                (op.input_names[slot] if link == "removed" else str(slot), link): ref[0]
                for slot, link in op.links.items()
                if (ref := op.inputs[slot]) and ref[0] in changed
            }
            for (slot, link), old in fed.items():
                if link == "removed" and (slot, "added") in fed:
                    yield old, fed[slot, "added"]


def _by_origin(changed: Mapping[str, Op], old_ids: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    """A pass that keeps provenance also keeps scopes, which shows up a name that was reused."""
    for op in changed.values():
        old = changed.get(old_ids.get(op.origin[0], "")) if op.origin else None
        if op.change == "added" and old and old.change == "removed" and old.scope == op.scope:
            yield old.id, op.id


def _by_weight(
    ops: list[Op],
    changed: Mapping[str, Op],
    groups: Mapping[str, int],
    users: Mapping[str, list[str]],
) -> Iterator[tuple[int, int]]:
    """A group that was only added replaces one that was only removed, if it has its weights."""
    sides: dict[int, set[str | None]] = {}
    for op in changed.values():
        sides.setdefault(groups[op.id], set()).add(op.change)
    for op in ops:
        served = [groups.get(user) for user in users[op.id]]
        if (
            op.role == "constant"
            and not op.change
            and len(served) == 2
            and not is_scalar(output(op, 0))
        ):
            alone = {
                next(iter(sides[g])): g for g in served if g is not None and len(sides[g]) == 1
            }
            if len(alone) == 2:
                yield alone["added"], alone["removed"]


def side_types(core: list[Op], side: str) -> Counter[str]:
    """Constants, inputs and outputs count only where a side has nothing else."""
    ops = [op for op in core if op.change == side]
    real = Counter(operator(op) for op in ops if op.role == "op")
    return real or Counter(op.role for op in ops[-1:])


def title_of(core: list[Op]) -> str:
    """`ReduceMean ×2, Sub, Pow … (9 ops) → LayerNormalization`"""
    if change := findings(core[0]).change:
        subjects = {_subject(d.kind, d.where): None for d in change.differences}
        name = "constant" if core[0].role == "constant" else operator(core[0])
        (kind, where, old, new), *others = change.differences
        if kind == "setting" and not others and where not in HELD_TENSORS:
            values = f"{literal(old, WORD)} to {literal(new, WORD)}"
            return f"{clip(name, WORD)}: {clip(where, WORD)} {values}"
        return f"{clip(name, WORD)}: {', '.join(list(subjects)[:_MOST_TYPES])} changed"
    return " → ".join(_side_text(side_types(core, side)) for side in _SIDES)


def _subject(kind: str, where: str) -> str:
    return {"type": "result type", "data": "value", "input": f"input {where}"}.get(
        kind, clip(where, WORD)
    )


def _side_text(types: Counter[str]) -> str:
    if len(types) <= _MOST_TYPES:
        return counts_text(types) or "nothing"
    named = sorted(types, key=lambda t: (is_glue(t), type_family(t) not in _TELLING))
    del named[_MOST_TYPES - 1 :]
    counts = {type_: count for type_, count in types.items() if type_ in named}
    return f"{counts_text(counts, has_more=True)} ({counted(sum(types.values()), 'op')})"
