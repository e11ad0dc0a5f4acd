"""Turn a diff into a program to show: each place that changed, with one step of context."""

from __future__ import annotations

import heapq
from collections import Counter
from collections.abc import Hashable
from dataclasses import replace

from .. import facts
from ..model import Frame, Function, Op, Program
from ..readers.common import UniqueNames
from .common import common_prefix, components, counted, producers, users_of
from .constants import INLINED
from .diff import Comparison, Diff, op_key
from .repeats import name_range
from .scopes import scope_name

_LARGEST_HUNK = 60  # changed ops
_MOST_DRAWN = 200  # boxes
_MOST_USERS = 4  # of one op, as context
NOT_DRAWN = "changes not drawn (see -T list or --fold none)"


def merged(diff: Diff) -> Program:
    """Both programs laid over each other, with marks on the ops and edges that differ."""
    names = UniqueNames()
    return Program([Function(names.claim(c.new.name), _merged(c)) for c in diff._comparisons])


def summary(diff: Diff, shown: Program) -> str:
    same = sum(len(c.pairs) - len(c.changes) for c in diff._comparisons)
    if not diff:
        return f"no changes in {counted(same, 'op')}"
    parts = [
        f"+ {len(diff.added):,} added",
        f"− {len(diff.removed):,} removed",
        f"~ {len(diff.changed):,} changed",
        f"{same:,} unchanged",
    ]
    if shown.omitted.keys() - {NOT_DRAWN, INLINED}:
        parts.append("the options leave some ops out")
    if NOT_DRAWN in shown.omitted:
        parts.append(f"{shown.omitted[NOT_DRAWN]:,} {NOT_DRAWN}")
    return " · ".join(parts)


def _merged(comparison: Comparison) -> list[Op]:
    old_ops, new_ops = ({op.id: op for op in f.ops} for f in (comparison.old, comparison.new))
    names = UniqueNames()
    ranks = {names.claim(op_id): (at, 0) for at, op_id in enumerate(new_ops)}
    ids = {a.id: b.id for a, b in comparison.pairs}
    result = []
    for at, op in enumerate(comparison.old.ops):
        if op.id not in ids:
            ids[op.id] = names.claim(f"{op.id} (old)" if op.id in new_ops else op.id)
            inputs = [ref and (ids[ref[0]], ref[1]) for ref in op.inputs]
            gone = replace(op, id=ids[op.id], inputs=inputs, change="removed")
            gone.links = dict.fromkeys(range(len(inputs)), "removed")
            # A removed op is listed right after the last op that it used.
            ranks[gone.id] = (max((ranks[p][0] for p in producers(gone)), default=-1), at + 1)
            result.append(gone)

    partners = {b.id: a for a, b in comparison.pairs}
    for op in comparison.new.ops:
        old = partners.get(op.id)
        was = [ref and (ids[ref[0]], ref[1]) for ref in old.inputs] if old else []
        padded = [*was, *[None] * len(op.inputs)]
        links = {slot: "added" for slot, ref in enumerate(op.inputs) if ref and ref != padded[slot]}
        inputs = list(op.inputs)
        input_names = [*op.input_names, *[""] * len(inputs)][: len(inputs)]
        for slot, ref in enumerate(was):
            if ref and ref != (op.inputs[slot] if slot < len(op.inputs) else None):
                links[len(inputs)] = "removed"
                inputs.append(ref)
                input_names.append(str(slot))
        both = replace(op, inputs=inputs, input_names=input_names, links=links)
        if old and not op.scope:
            both.scope, both.scope_types = old.scope, old.scope_types
        if old is None:
            both.change = "added"
        elif op.id in comparison.changes:
            lines = {"was": _line(old, old_ops), "now": _line(op, new_ops)}
            both.change = "changed"
            both.notes = {**op.notes, **lines, "changes": comparison.changes[op.id]}
        result.append(both)
    return _in_order(sorted(result, key=lambda op: ranks[op.id]))


def _in_order(ops: list[Op]) -> list[Op]:
    """Put each op after its old inputs too. An old edge that would close a ring is left out."""
    position = {op.id: at for at, op in enumerate(ops)}
    users = users_of(ops)
    waiting = [len(list(producers(op))) for op in ops]
    ready = [at for at, count in enumerate(waiting) if not count]
    unplaced = iter(ops)
    placed: dict[str, Op] = {}
    while len(placed) < len(ops):
        op = ops[heapq.heappop(ready)] if ready else next(unplaced)
        if op.id not in placed:
            op.inputs = [ref if ref and ref[0] in placed else None for ref in op.inputs]
            placed[op.id] = op
            for user in users[op.id]:
                waiting[position[user]] -= 1
                if not waiting[position[user]]:
                    heapq.heappush(ready, position[user])
    return list(placed.values())


def _line(op: Op, by_id: dict[str, Op]) -> list[str]:
    data = [facts.literal(value.data) for value in op.outputs[:1] if value.data is not None]
    call = facts.call_text(op, by_id, facts.key_attrs(op) + data)
    return [facts.clip(op.id, 200), facts.types_text(facts.results(op, ())), "= " + call]


def own_constants(program: Program, output: str) -> set[str]:
    """The changed ops that must not be inlined. In a picture, one may share its user's fate."""
    keep = set()
    for function in program.functions:
        by_id = {op.id: op for op in function.ops}
        for op_id, users in users_of(function.ops).items():
            change = by_id[op_id].change
            follows = {by_id[user].change for user in users} == {change} and change != "changed"
            if change and not (follows and output == "picture"):
                keep.add(op_id)
    return keep


def hunks(program: Program, fold: bool, bounded: bool) -> Program:
    """One function for each place that changed. If `fold`, equal changes appear once."""
    groups: dict[Hashable, list[tuple[Function, list[Op]]]] = {}
    for function in program.functions:
        for core in _cores(function.ops):
            groups.setdefault(_pattern(core) if fold else len(groups), []).append((function, core))

    places = {
        f.name: ({op.id: (at, op) for at, op in enumerate(f.ops)}, users_of(f.ops))
        for f in program.functions
    }
    drawn: dict[int, Function] = {}
    omitted = Counter(program.omitted)
    boxes = 0
    numbered = list(enumerate(groups.values()))
    for number, group in sorted(numbered, key=lambda item: -len(item[1])):
        function, core = group[0]
        if fold and bounded and boxes > _MOST_DRAWN:
            omitted[NOT_DRAWN] += len(core) * len(group)
            continue
        title = _title(group, function is program.functions[0])
        frames = (Frame("hunk", title, count=len(group)),)
        ops = _with_context(core, *places[function.name])
        drawn[number] = Function(f"hunk {number}", [replace(op, frames=frames) for op in ops])
        boxes += len(ops)
    return Program([drawn[number] for number in sorted(drawn)], omitted=dict(omitted))


def _layer(op: Op) -> tuple[str, ...]:
    """The op's outermost numbered scope, such as `model.layers.5`."""
    path = _path(op)
    return path[: next((at + 1 for at, part in enumerate(path) if part.isdecimal()), 0)]


def _path(op: Op) -> tuple[str, ...]:
    """A pass may keep a module's path, but not which of its parents were called."""
    return tuple(part for name in op.scope for part in name.split("."))


def _cores(ops: list[Op]) -> list[list[Op]]:
    """Sets of changed ops that touch, or that replace each other, within one layer."""
    changed = {op.id: op for op in ops if op.change}
    users = users_of(ops)
    layers = {op_id: _layer(op) for op_id, op in changed.items()}
    for op in reversed(changed.values()):
        if not op.scope and len(set(users[op.id])) == 1:
            layers[op.id] = layers.get(users[op.id][0], ())  # a weight goes with its op
    joins = []
    for op in ops:
        near = [p for p in producers(op) if p in changed and len(users[p]) <= 2 * _MOST_USERS]
        if op.change:
            joins += [(p, op.id) for p in near if layers[p] == layers[op.id]]
        else:
            weights = [p for p in near if changed[p].role == "constant"]
            joins += zip(weights, weights[1:])
            # What fed a slot before and what feeds it now are one change.
            fed = {
                (op.input_names[slot] if link == "removed" else str(slot), link): ref[0]
                for slot, link in op.links.items()
                if (ref := op.inputs[slot]) and ref[0] in changed
            }
            joins += [
                (old, fed[slot, "added"])
                for (slot, link), old in fed.items()
                if link == "removed" and (slot, "added") in fed
            ]
    cores: dict[int, list[Op]] = {}
    numbers = components(changed, joins)
    for op in changed.values():
        cores.setdefault(numbers[op.id], []).append(op)
    step = _LARGEST_HUNK
    return [core[at : at + step] for core in cores.values() for at in range(0, len(core), step)]


def _pattern(core: list[Op]) -> Hashable:
    """Equal for the same change in another place, whatever the names and the order."""
    labels: dict[str, str] = {}
    numbers: dict[str, Hashable] = {}
    for op in core:
        lines = op.notes["changes"] if op.change == "changed" else ()
        what = [line.partition(":")[0] if line.startswith("input ") else line for line in lines]
        constants = [(slot, facts.constant_text(value)) for slot, value in op.constants.items()]
        labels[op.id] = repr((op.change, op_key(op), what, constants))
    for op in core:
        # Numbering its sources tells a swap from any other change of the same slots.
        sources: dict[str, int] = {}
        wiring = [
            ref and (labels.get(ref[0]), ref[1], sources.setdefault(ref[0], len(sources)))
            for ref in op.inputs
        ]
        numbers[op.id] = (labels[op.id], *wiring)
    return frozenset(Counter(numbers.values()).items())


def _title(group: list[tuple[Function, list[Op]]], in_entry: bool) -> str:
    def scope(core: list[Op]) -> tuple[str, ...]:
        scopes = [_path(op) for op in core if op.scope]
        return common_prefix(min(scopes), max(scopes)) if scopes else ()

    (function, first), (_, last) = group[0], group[-1]
    layers = [_layer(max(core, key=lambda op: len(op.scope))) for core in (first, last)]
    where = ".".join(scope(first))
    if len(group) > 1 and all(layers) and layers[0] != layers[1]:
        where = name_range(*map(scope_name, layers))
        inner = {scope(core)[len(layers[0]) :] for _, core in group}
        where += "".join(f" {'.'.join(path)}" for path in inner if len(inner) == 1 and path)
    elif len(group) > 1 and where:
        where += " and others"
    return " ".join(filter(None, ["" if in_entry and where else f"@{function.name}", where]))


def _with_context(
    core: list[Op], places: dict[str, tuple[int, Op]], users: dict[str, list[str]]
) -> list[Op]:
    inside = {op.id for op in core}
    shown = inside | {producer for op in core for producer in producers(op)}
    cuts = []
    for op in core:
        outside = [user for user in dict.fromkeys(users[op.id]) if user not in inside]
        is_wide = any(len(places[user][1].inputs) > facts.MOST_LISTED for user in outside)
        if len(outside) > _MOST_USERS or is_wide:
            name = counted(len(outside), "user") if len(outside) > 1 else outside[0]
            cuts.append(Op(f"{op.id} users", name, [(op.id, 0)], role="cut", name=name, members=()))
        else:
            shown.update(outside)
    result = []
    for _, op in sorted(places[op_id] for op_id in shown):
        result.append(op if op.id in inside else _as_context(op, inside, shown))
    return result + [cut for cut in cuts if cut.id not in shown]


def _as_context(op: Op, inside: set[str], shown: set[str]) -> Op:
    """Context keeps its edges to the change, and those that the change made or broke."""
    inputs, links = list(op.inputs), dict(op.links)
    for slot, ref in enumerate(op.inputs):
        if ref and ref[0] not in inside and (ref[0] not in shown or slot not in op.links):
            inputs[slot] = None
            links.setdefault(slot, "cut")
    if not op.change:
        return replace(op, inputs=inputs, links=links)
    # Its own change is shown in another place, so here it only marks where that begins.
    return replace(op, inputs=inputs, links=links, role="cut", name=op.name or op.id, notes={})
