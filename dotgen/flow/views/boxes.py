"""Turn a tree of groups, some of them open, back into ops: boxes, frames and their edges."""

from __future__ import annotations

import shlex
from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Any

from .. import facts
from ..families import operator, type_family
from ..model import CARRIED, Frame, Op, Ref, Value
from ..readers.common import UniqueNames
from .common import counted, members, output, producers
from .repeats import name_range, setting
from .scopes import Node, scope_name

_MOST_WEIGHTS = 2  # that a folded box lists
_MOST_SLOTS = 8  # past this, an op gets one edge from a fold, not one for each slot


@dataclass
class _Edge:
    link: str = ""  # as an earlier view marked it
    units: dict[Node, set[int]] = field(
        default_factory=dict
    )  # of the repeats whose border it crosses
    enters: bool = False  # other than as the first unit's input

    def add(self, other: _Edge) -> None:
        self.enters |= other.enters
        for repeat, units in other.units.items():
            self.units.setdefault(repeat, set()).update(units)

    def mark(self) -> str:
        """An edge into the first unit or out of the last is an ordinary one."""
        special = {r: units for r, units in self.units.items() if units != {r.count - 1}}
        if not special and not self.enters:
            return self.link
        is_full = all(len(units) == repeat.count for repeat, units in special.items())
        return "each" if special and is_full else "some"


@dataclass(eq=False)
class _Box:
    op: Op  # as it is drawn; gets its inputs last
    first: list[Op]  # what it holds, in the first repeat
    plain: bool  # whether it is one op, with that op's own slots and outputs
    outputs: dict[tuple[int, int], int] = field(default_factory=dict)
    edges: dict[tuple[int, Ref], _Edge] = field(default_factory=dict)  # by slot and source


@dataclass
class _Place:
    """Where an op of the source ended up."""

    box: _Box
    offset: int  # in the box
    position: int  # in the order, of its twin in the first repeat
    repeats: tuple[tuple[Node, int], ...]  # those round it, each with the number of its unit


def to_boxes(
    order: list[Op],
    root: Node,
    opened: set[Node],
    sources: list[list[Op]],
    sinks: list[list[Op]],
) -> list[Op]:
    """Draw the children of the nodes in `opened`, and each group of terminals as one box."""
    ops = [op for group in sources for op in group] + order + [op for g in sinks for op in g]
    names = UniqueNames()
    for op in ops:
        names.claim(op.id)
    is_part = any(op.role == "cut" for op in ops)  # then even the outermost frame is news
    places: dict[str, _Place] = {}
    boxes = [_terminal(group, names, places) for group in sources]
    repeat_frames: dict[Node, tuple[Frame, ...]] = {}

    stack: list[tuple[Node, tuple[Frame, ...], list[tuple[int, tuple[tuple[Node, int], ...]]]]]
    stack = [(root, (), [(0, ())])] if order else []
    while stack:
        node, frames, copies = stack.pop()
        if node.kind == "repeat":
            size = node.children[0].size
            copies = [
                (shift + unit * size, (*outer, (node, unit)))
                for shift, outer in copies
                for unit in range(node.count)
            ]
            frames = (*frames, _repeat_frame(node))
            if node.children[0] in opened and size > 1:
                repeat_frames[node] = frames  # a repeat that is one box needs no dots
        elif node.kind == "op" or node not in opened or node.size == 1:
            units = [order[node.start + shift : node.stop + shift] for shift, _ in copies]
            box = _Box(_box(node, units, frames, names), units[0], node.size == 1)
            boxes.append(box)
            for unit_ops, (_, repeats) in zip(units, copies):
                for offset, op in enumerate(unit_ops):
                    places[op.id] = _Place(box, offset, node.start + offset, repeats)
            continue
        elif node.kind == "similar":
            frames = (*frames, Frame(f"{node.start}~{node.size}", f"{node.count} similar blocks"))
        elif _deserves_frame(node, root, frames, is_part):
            frames = (*frames, _module_frame(node, frames))
        stack += [(child, frames, copies) for child in reversed(node.children)]

    boxes += [_terminal(group, names, places) for group in sinks]
    dots = _connect(ops, order, places, repeat_frames, names)
    return _finish(boxes, dots)


def _deserves_frame(node: Node, root: Node, frames: tuple[Frame, ...], is_part: bool) -> bool:
    if node.kind != "module" or node is root or node.count > 1 or len(node.children) < 2:
        return False
    if frames and frames[-1].path == ".".join(node.scope):
        return False  # the repeat's frame already names it
    wraps_all = node.size > 0.8 * root.size and any(child.size > 1 for child in node.children)
    # A title such as `layer3.1–5` already says whose the repeat is.
    named = any(c.title.startswith(scope_name(node.scope) + ".") for c in node.children)
    return (is_part or not wraps_all) and not named


def _module_frame(node: Node, outer: tuple[Frame, ...]) -> Frame:
    path = ".".join(node.scope)
    title = path.removeprefix(outer[-1].path + ".") if outer else path
    return Frame(f"{node.start}+{node.size}", title, node.type, path=path)


def _repeat_frame(node: Node) -> Frame:
    unit = node.children[0]
    modules = [child for child in unit.children if child.kind == "module"]
    if unit.kind == "stretch" and len(modules) == 1:
        unit = modules[0]  # a layer, with a few ops that have lost their scope
    title = node.title if node.carried else f"{node.title} in parallel".strip()
    return Frame(f"{node.start}x{node.size}", title, unit.type, node.count, ".".join(unit.scope))


def _box(node: Node, units: list[list[Op]], frames: tuple[Frame, ...], names: UniqueNames) -> Op:
    first = units[0]
    if len(units) == 1 and len(first) == 1:
        return replace(first[0], frames=frames)
    everything = [op for unit in units for op in unit]
    if len(first) == 1:
        # The weights' values are those of one repeat, so they would be wrong for the others.
        constants = {slot: replace(v, data=setting(v)) for slot, v in first[0].constants.items()}
        box = replace(first[0], constants=constants, notes=dict(first[0].notes))
    else:
        box = _folded(node, first, names)
    return _summed(replace(box, frames=frames), everything)


def _summed(box: Op, ops: list[Op]) -> Op:
    times = [op.time for op in ops if op.time is not None]
    if times and len(times) < len(ops):
        box.notes["untimed"] = counted(len(ops) - len(times), "op")
    box.members = [member for op in ops for member in members(op)]
    box.time = sum(times) if times else None
    return box


def _folded(node: Node, ops: list[Op], names: UniqueNames) -> Op:
    contents = dict(Counter(map(operator, ops)).most_common())
    notes: dict[str, Any] = {}
    if node.kind == "module" and node.scope:
        path = ".".join(node.scope)
        notes["open with"] = f"--scope {shlex.quote(path)}"
        name = scope_name(node.scope)
        type_ = node.type or name
        if node.count > 1:
            notes["part"] = f"one of {node.count} parts"
    else:
        notes["open with"] = _focus_flags(ops)
        modules = [scope_name(child.scope) for child in node.children if child.kind == "module"]
        name = name_range(modules[0], modules[-1]) if modules else node.title
        path = ops[0].id + " …"
        type_ = _stretch_title(node, ops)
        if node.kind == "similar":
            notes["part"] = f"{node.count} similar blocks"
    box = Op(names.claim(path), type_, name=name, scope=node.scope, kind=node.kind, notes=notes)
    box.contents = contents
    weights = [
        (op.input_names[slot] if slot < len(op.input_names) else "", value)
        for op in ops
        for slot, value in op.constants.items()
        if value.data is None and value.shape
    ]
    if node.kind == "module" and len(weights) <= _MOST_WEIGHTS:
        box.constants = {slot: value for slot, (_, value) in enumerate(weights)}
        box.input_names = [name if name in ("weight", "bias") else "" for name, _ in weights]
        box.inputs = [None] * len(weights)
    return box


def _stretch_title(node: Node, ops: list[Op]) -> str:
    """Name a nameless group by its ends, or by the ops that do its real work."""
    types = [operator(op) for op in ops]
    if node.kind != "plumbing":
        types = [t for t in types if type_family(t) not in ("view", "gather")] or types
    kinds = list(dict.fromkeys(types))
    if len(kinds) <= (2 if node.kind == "plumbing" else 3):
        return ", ".join(kinds)
    return f"{types[0]} … {types[-1]}"


def _focus_flags(ops: list[Op]) -> str:
    """Flags that select these ops: from the last ones, as far up as the farthest."""
    steps: dict[str, int] = {}
    ends = []
    for op in reversed(ops):
        if op.id not in steps:
            ends.append(op.id)
        distance = steps.setdefault(op.id, 0)
        for producer in producers(op):
            steps[producer] = min(steps.get(producer, distance + 1), distance + 1)
    depth = max(1, *(steps[op.id] for op in ops))
    return " ".join([*(f"--focus {shlex.quote(end)}" for end in ends[:40]), f"--depth {depth}"])


def _terminal(group: list[Op], names: UniqueNames, places: dict[str, _Place]) -> _Box:
    op = replace(group[0])
    if len(group) > 1:
        noun = "output" if any(op.inputs) or op.role == "output" else "input"
        title = counted(len(group), noun)
        listed = [member.name or member.id for member in group]
        ends = dict.fromkeys([facts.title(group[0]), facts.title(group[-1])])
        op = Op(names.claim(title), title, role=op.role, name=" … ".join(ends))
        op.notes = {"names": listed[:100]}
        op.contents = dict(Counter(map(operator, group)))
        op = _summed(op, group)
    box = _Box(op, group, len(group) == 1)
    for offset, member in enumerate(group):
        places[member.id] = _Place(box, offset, -1, ())
    return box


def _connect(
    ops: list[Op],
    order: list[Op],
    places: dict[str, _Place],
    repeat_frames: dict[Node, tuple[Frame, ...]],
    names: UniqueNames,
) -> list[_Box]:
    """Record every edge of the source on the box at its head. Returns the dots that it needs."""
    dots: dict[tuple[Node, tuple[int, int]], _Box] = {}
    for op in ops:
        head = places[op.id]
        for slot, ref in enumerate(op.inputs):
            if ref is None:
                continue
            tail = places[ref[0]]
            shared = 0
            for theirs, ours in zip(tail.repeats, head.repeats):
                if theirs != ours:
                    break
                shared += 1
            left, entered = tail.repeats[shared:], head.repeats[shared:]
            if left and entered and left[0][0] is entered[0][0]:
                continue  # from one repeat to the next, which the first one's edge stands for
            if tail.box is head.box:
                continue
            index = ref[1]
            if not tail.box.plain:
                index = tail.box.outputs.setdefault((tail.offset, index), len(tail.box.outputs))
            source = (tail.box.op.id, index)
            edge = _Edge(op.links.get(slot, ""), {repeat: {unit} for repeat, unit in left})
            for repeat, unit in entered:
                carried = repeat.carried.get((head.position - repeat.start, slot))
                if carried is None:
                    edge.add(_Edge("", {repeat: {unit}}, enters=True))
                elif repeat in repeat_frames:
                    if (repeat, carried) not in dots:
                        dot = Op(names.claim("previous"), CARRIED, role="cut", members=())
                        dot.outputs = [output(tail.box.first[tail.offset], ref[1])]
                        dot.notes = {
                            "then": f"the previous repeat's {order[repeat.start + carried[0]].id}"
                        }
                        dot.frames = repeat_frames[repeat]
                        dots[repeat, carried] = _Box(dot, [], False)
                    _add_edge(dots[repeat, carried], 0, source, edge)
                    source, edge = (dots[repeat, carried].op.id, 0), _Edge()
            _add_edge(head.box, slot, source, edge)
    return list(dots.values())


def _add_edge(box: _Box, slot: int, source: Ref, edge: _Edge) -> None:
    box.edges.setdefault((slot if box.plain else 0, source), _Edge(edge.link)).add(edge)


def _finish(boxes: list[_Box], dots: list[_Box]) -> list[Op]:
    # A dot shows where a value forks on entering a repeat; on a plain chain it says nothing.
    uses = Counter(source[0] for box in boxes + dots for _, source in box.edges)
    per_repeat = Counter(dot.op.frames[-1] for dot in dots)
    idle = {
        dot.op.id: dot
        for dot in dots
        if uses[dot.op.id] == len(dot.edges) == per_repeat[dot.op.frames[-1]] == 1
    }
    pending = {dot.op.id: dot for dot in dots if dot.op.id not in idle}
    folds = {box.op.id for box in boxes if box.op.members}
    result = []
    for box in boxes:
        found = [box]
        for current in found:
            _wire(current, idle, folds)
            found += [pending.pop(p) for p in producers(current.op) if p in pending]
        result += [current.op for current in reversed(found)]
    return result


def _wire(box: _Box, idle: dict[str, _Box], folds: set[str]) -> None:
    op = box.op
    inputs: list[Ref | None] = [None] * len(op.inputs)
    names = [*op.input_names, *[""] * len(inputs)][: len(inputs)]
    links = {}
    edges = []
    for (slot, source), edge in box.edges.items():
        while source[0] in idle:
            ((_, source), outer), *_ = idle[source[0]].edges.items()
            edge.add(outer)
        edges.append((slot, source, edge))
    # One edge is enough between two boxes, however many values it carries. An op keeps one for
    # each slot, unless they come from a fold and are many, or one from each repeat.
    gathered = {source[0] for _, source, edge in edges if edge.mark() == "some"}
    joined: dict[tuple[int, str, bool], tuple[int, Ref, _Edge]] = {}
    for slot, source, edge in edges:
        is_many = len(inputs) > _MOST_SLOTS or source[0] in gathered
        is_wide = is_many and box.plain and source[0] in folds
        key = (-1 if is_wide else slot, source[0], not is_wide and edge.enters)
        joined.setdefault(key, (slot, source, _Edge(edge.link)))[2].add(edge)
    for slot, source, edge in joined.values():
        link = edge.mark()
        if not box.plain or inputs[slot] is not None:
            names.append(names[slot] or str(slot) if box.plain else "")
            slot = len(inputs)
            inputs.append(None)
        inputs[slot] = source
        if link:
            links[slot] = link
    if box.plain:
        links.update({slot: "joined" for slot, _ in box.edges if inputs[slot] is None})
    op.inputs, op.links = inputs, links
    op.input_names = names if any(names) else ()
    if box.outputs:
        values: list[Value] = [output(box.first[offset], index) for offset, index in box.outputs]
        op.outputs = values
