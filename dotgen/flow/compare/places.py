"""Cut out one place for each kind of change, with one step of context."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable
from dataclasses import replace
from typing import NamedTuple

from ...common.words import counted, joined
from ..ir.equality import kind_of
from ..ir.findings import Difference, Place, findings
from ..ir.graph import UniqueNames, by_ids, members, output, positions, producers, users_of
from ..ir.operators import operator
from ..ir.scopes import common_scope, name_range, scope_name
from ..ir.spelling import work_text
from ..model import Frame, Function, Op, Program, Ref
from .rewrites import HELD_TENSORS, conversion, is_shape_arithmetic, side_types, title_of

NOT_DRAWN = "changes not drawn (see -T summary or --fold none)"
_LARGEST_SIDE = 6  # ops of a rewrite. More are folded into one box
_MOST_USERS = 4  # of one op, as context
_MOST_SOURCES = 6  # of one place, as context, besides those whose edges changed
_MOST_OPERANDS = 16  # of an op that is shown as context


def changes_to_keep_apart(program: Program, is_picture: bool) -> set[str]:
    """Return the changed ops not to inline. In a picture, one may go with a user like it."""
    keep = set()
    for function in program.functions:
        by_id = by_ids(function.ops)
        for op_id, users in users_of(function.ops).items():
            change = by_id[op_id].change
            follows = {by_id[user].change for user in users} == {change} and change != "changed"
            if change and not (follows and is_picture):
                keep.add(op_id)
    return keep


class _Edit(NamedTuple):
    """The ops of one rewrite, or one changed op."""

    function: Function
    ops: list[Op]


class Kinds:
    """The changes of a merged program. If `fold`, those of one kind go together."""

    def __init__(self, program: Program, fold: bool) -> None:
        self.program = program
        self.neighbours = {f.name: _Neighbours(f.ops) for f in program.functions}
        groups: dict[Hashable, list[_Edit]] = {}
        for function in program.functions:
            cores: dict[Hashable, list[Op]] = {}
            for op in function.ops:
                if op.change and op.role != "cut":
                    rewrite = findings(op).rewrite
                    cores.setdefault(op.id if rewrite is None else rewrite, []).append(op)
            for ops in cores.values():
                kind = _kind(ops) if fold else len(groups)
                groups.setdefault(kind, []).append(_Edit(function, ops))
        self.groups = sorted(groups.values(), key=lambda group: is_shape_arithmetic(group[0].ops))

    def all(self) -> Program:
        places = [self.place(number, False) for number in range(len(self.groups))]
        return Program(list(places), omitted=self.program.omitted)

    def within(self, budget: float) -> Program:
        """Return the kinds that cover the most ops, large sides folded, in this many boxes."""
        sizes = [sum(len(core.ops) for core in group) for group in self.groups]
        drawn: dict[int, Place] = {}
        omitted = Counter(self.program.omitted)
        last = [is_shape_arithmetic(group[0].ops) for group in self.groups]
        for number in sorted(range(len(sizes)), key=lambda number: (last[number], -sizes[number])):
            place = self.place(number, True) if budget > 0 else None
            if place and (len(place.ops) <= budget or not drawn):
                drawn[number] = place
            else:
                omitted[NOT_DRAWN] += sizes[number]
            budget -= len(place.ops) if place else 0
        return Program([drawn[number] for number in sorted(drawn)], omitted=dict(omitted))

    def place(self, number: int, folds_sides: bool) -> Place:
        group = self.groups[number]
        function, core = group[0]
        where = _where(group, function is self.program.functions[0])
        frames = (Frame("hunk", title_of(core), where, len(group)),)
        ops = self.neighbours[function.name].with_context(core)
        for side in ("removed", "added") if folds_sides else ():
            ops = _with_side_folded(ops, [op for op in core if op.change == side])
        if folds_sides:
            ops = _with_few_sources(ops)
        return Place(f"hunk {number}", [replace(op, frames=frames) for op in ops], function.name)


def _kind(core: list[Op]) -> Hashable:
    """Return a key that is equal for changes of equal operators, whatever their sizes."""
    change = findings(core[0]).change
    if change is None:
        return tuple(frozenset(side_types(core, side).items()) for side in ("removed", "added"))
    if dtypes := conversion(change):
        return dtypes
    (op,) = core
    sources: dict[str, int] = {}  # numbering them tells a swap from another change of those slots
    wiring = [ref and (ref[1], sources.setdefault(ref[0], len(sources))) for ref in op.inputs]
    return kind_of(op), repr([*map(_gist, change.differences)]), *wiring


def _gist(difference: Difference) -> object:
    """Return a difference without the names and sizes that it has in one place."""
    kind, where, old, new = difference
    if kind == "input" or (kind == "setting" and where in HELD_TENSORS):
        return kind, where
    if kind == "type":
        return kind, where, old.dtype, new.dtype
    return (kind, where, old.data, new.data) if kind == "data" else difference


def _layer(op: Op) -> tuple[str, ...]:
    """Return the op's outermost numbered scope, such as `model.layers.5`."""
    path = _path(op)
    return path[: next((at + 1 for at, part in enumerate(path) if part.isdecimal()), 0)]


def _path(op: Op) -> tuple[str, ...]:
    """Return the steps of the op's scope. A pass may keep those, but not how they were grouped."""
    return tuple(part for name in op.scope for part in name.split("."))


def _where(group: list[_Edit], in_entry: bool) -> str:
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
    return joined(" ", ["" if in_entry else f"@{function.name}", where])


class _Neighbours:
    def __init__(self, ops: list[Op]) -> None:
        self.by_id, self.position, self.users = by_ids(ops), positions(ops), users_of(ops)

    def with_context(self, core: list[Op]) -> list[Op]:
        inside = {op.id for op in core}
        shown = inside | {producer for op in core for producer in producers(op)}
        cuts = []
        for op in core:
            outside = [user for user in dict.fromkeys(self.users[op.id]) if user not in inside]
            is_wide = any(len(self.by_id[user].inputs) > _MOST_OPERANDS for user in outside)
            if len(outside) > _MOST_USERS or is_wide:
                name = counted(len(outside), "user") if len(outside) > 1 else outside[0]
                cut = Op(f"{op.id} users", name, [(op.id, 0)], role="cut", name=name, members=())
                cuts.append(cut)
            else:
                shown.update(outside)
        ops = [self.by_id[op_id] for op_id in sorted(shown, key=self.position.__getitem__)]
        ops = [op if op.id in inside else _as_context(op, inside, shown) for op in ops]
        return ops + [cut for cut in cuts if cut.id not in shown]


def _as_context(op: Op, inside: set[str], shown: set[str]) -> Op:
    """Leave an op only its edges to the change, and those that the change made or broke."""
    if len(op.inputs) > _MOST_OPERANDS:  # then it is only a source
        op = replace(op, inputs=[None], input_names=(), constants={}, links={0: "cut"})
    inputs, links = list(op.inputs), dict(op.links)
    for slot, ref in enumerate(op.inputs):
        if ref and ref[0] not in inside and (ref[0] not in shown or slot not in op.links):
            inputs[slot] = None
            links.setdefault(slot, "cut")
    if not op.change:
        return replace(op, inputs=inputs, links=links)
    # Its own change is shown in another place, so here it only marks where that begins.
    cut = Op(op.id, operator(op), inputs, op.outputs, "cut", op.name or op.id, op.scope)
    cut.input_names, cut.links, cut.change = op.input_names, links, op.change
    return cut


def _with_side_folded(ops: list[Op], side: list[Op]) -> list[Op]:
    if len(side) <= _LARGEST_SIDE:
        return ops
    inside, change = by_ids(side), side[0].change or ""
    contents = Counter(map(operator, [op for op in side if op.role == "op"] or side))
    box = Op(UniqueNames(op.id for op in ops).claim(side[0].id + " …"), work_text(contents))
    box.contents, box.change, box.kind = dict(contents), change, "stretch"
    box.members = [member for op in side for member in members(op)]
    sources = {ref[0]: ref for op in side for ref in op.inputs if ref and ref[0] not in inside}
    box.inputs, box.links = list(sources.values()), dict.fromkeys(range(len(sources)), change)
    results: dict[Ref, int] = {}

    def rewired(ref: Ref | None) -> Ref | None:
        return (box.id, results.setdefault(ref, len(results))) if ref and ref[0] in inside else ref

    others = [replace(op, inputs=[*map(rewired, op.inputs)]) for op in ops if op.id not in inside]
    box.outputs = [output(inside[op_id], index) for op_id, index in results]
    last = max((at + 1 for at, op in enumerate(others) if op.id in sources), default=0)
    return [*others[:last], box, *others[last:]]


def _with_few_sources(ops: list[Op]) -> list[Op]:
    """Replace the context past the limit by one box that counts it, above and below."""
    core = {op.id for op in ops if op.change and op.role != "cut"}
    rewired = {ref[0] for op in ops if op.change == "changed" for ref in _linked(op)}
    read = {producer for op in ops if op.id in core for producer in producers(op)} - core
    sources = sorted((op.id for op in ops if op.id in read), key=lambda op_id: op_id not in rewired)
    users = [op.id for op in ops if op.id not in core and op.id not in read]
    gone = {*sources[_MOST_SOURCES:], *users[_MOST_SOURCES:]}
    if not gone:
        return ops
    names, by_id = UniqueNames(op.id for op in ops), by_ids(ops)
    above = _counting_cut(names, len(sources) - _MOST_SOURCES, "more source")
    below = _counting_cut(names, len(users) - _MOST_SOURCES, "more user")
    last = {p: None for user in users[_MOST_SOURCES:] for p in producers(by_id[user]) if p in core}
    result = []
    for op in (op for op in ops if op.id not in gone):
        slots = [slot for slot, ref in enumerate(op.inputs) if ref and ref[0] in gone]
        inputs = [None if ref and ref[0] in gone else ref for ref in op.inputs]
        if slots and above and op.id in core:
            inputs[slots[0]] = (above[0].id, 0)
        result.append(
            replace(op, inputs=inputs, links={**op.links, **dict.fromkeys(slots, "joined")})
        )
    return above + result + [replace(cut, inputs=[(p, 0) for p in last]) for cut in below]


def _linked(op: Op) -> list[Ref]:
    return [ref for slot in op.links if (ref := op.inputs[slot])]


def _counting_cut(names: UniqueNames, count: int, noun: str) -> list[Op]:
    name = counted(count, noun)
    return [Op(names.claim(name), name, role="cut", name=name, members=())] if count > 0 else []
