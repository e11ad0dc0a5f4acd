"""Cut out each place that changed, with one step of context."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable
from dataclasses import replace

from ..ir.findings import Difference, Place, findings, without_findings
from ..ir.graph import by_ids, components, producers, users_of
from ..ir.scopes import common_scope, name_range, scope_name
from ..ir.spelling import constant_text, counted, joined, type_text
from ..model import Frame, Function, Op, Program
from .terms import Terms, key_of

_LARGEST_HUNK = 60  # changed ops
_MOST_DRAWN = 200  # boxes
_MOST_USERS = 4  # of one op, as context
_MOST_OPERANDS = 64  # of a user that is shown as context
NOT_DRAWN = "changes not drawn (see -T list or --fold none)"


def changes_to_keep_apart(program: Program, is_picture: bool) -> set[str]:
    """The changed ops that must not be inlined. In a picture, one may share its user's fate."""
    keep = set()
    for function in program.functions:
        by_id = by_ids(function.ops)
        for op_id, users in users_of(function.ops).items():
            change = by_id[op_id].change
            follows = {by_id[user].change for user in users} == {change} and change != "changed"
            if change and not (follows and is_picture):
                keep.add(op_id)
    return keep


def cut_out(program: Program, fold: bool, bounded: bool) -> Program:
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
        framed = [replace(op, frames=frames) for op in ops]
        drawn[number] = Place(f"hunk {number}", framed, function.name)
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
        change = findings(op).change
        what = [_gist(difference) for difference in change.differences] if change else []
        constants = [(slot, constant_text(value)) for slot, value in op.constants.items()]
        labels[op.id] = repr((op.change, key_of(op, Terms()), what, constants))
    for op in core:
        # Numbering its sources tells a swap from any other change of the same slots.
        sources: dict[str, int] = {}
        wiring = [
            ref and (labels.get(ref[0]), ref[1], sources.setdefault(ref[0], len(sources)))
            for ref in op.inputs
        ]
        numbers[op.id] = (labels[op.id], *wiring)
    return frozenset(Counter(numbers.values()).items())


def _gist(difference: Difference) -> object:
    """A difference without the names that its operands and values have in one place."""
    kind, where, old, new = difference
    if kind == "input":
        return kind, where
    if kind == "type":
        return kind, where, type_text(old), type_text(new)
    return (kind, where, old.data, new.data) if kind == "data" else difference


def _title(group: list[tuple[Function, list[Op]]], in_entry: bool) -> str:
    def scope(core: list[Op]) -> tuple[str, ...]:
        return common_scope(_path(op) for op in core if op.scope)

    (function, first), (_, last) = group[0], group[-1]
    layers = [_layer(max(core, key=lambda op: len(op.scope))) for core in (first, last)]
    where = ".".join(scope(first))
    if len(group) > 1 and all(layers) and layers[0] != layers[1]:
        where = name_range(*map(scope_name, layers))
        inner = {scope(core)[len(layers[0]) :] for _, core in group}
        where += "".join(f" {'.'.join(path)}" for path in inner if len(inner) == 1 and path)
    elif len(group) > 1 and where:
        where += " and others"
    return joined(" ", ["" if in_entry and where else f"@{function.name}", where])


def _with_context(
    core: list[Op], places: dict[str, tuple[int, Op]], users: dict[str, list[str]]
) -> list[Op]:
    inside = {op.id for op in core}
    shown = inside | {producer for op in core for producer in producers(op)}
    cuts = []
    for op in core:
        outside = [user for user in dict.fromkeys(users[op.id]) if user not in inside]
        is_wide = any(len(places[user][1].inputs) > _MOST_OPERANDS for user in outside)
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
    cut = replace(op, inputs=inputs, links=links, role="cut", name=op.name or op.id, notes={})
    return without_findings(cut)
