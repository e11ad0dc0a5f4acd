"""Turn a tree of groups, some of them open, back into ops: boxes, and the frames round them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection
from dataclasses import replace

from ..ir.equality import shared_attrs, shared_constants
from ..ir.findings import Selection, annotated, findings
from ..ir.graph import UniqueNames, members, output, padded_names, producers
from ..ir.operators import family, operator
from ..ir.scopes import name_range, scope_name
from ..ir.spelling import counted, title, work_text
from ..model import FAULT, Frame, Op, Value
from .edges import Box, Home, Instance, Router, wired
from .glue import Part, with_riders
from .tree import Node

_MOST_WEIGHTS = 2  # that a folded box lists
_NEARLY_ALL = 0.8  # of the ops. A frame round more than this tells nothing


def to_boxes(
    order: list[Op],
    root: Node,
    opened: set[Node],
    terminals: tuple[list[list[Op]], list[list[Op]]],
    glue: Collection[Node] = (),
) -> list[Op]:
    """Draw the children of the nodes in `opened`, and each group of sources or sinks as one box."""
    sources, sinks = ([op for group in groups for op in group] for groups in terminals)
    ops = sources + order + sinks
    is_part = any(op.role == "cut" for op in ops)
    parts, open_repeats = _parts(root, opened, is_part) if order else ([], {})
    layout = _Layout(order, UniqueNames(op.id for op in ops))
    for group in terminals[0]:
        layout.add_terminals(group)
    for part in with_riders(parts, order, sinks, glue) if glue else parts:
        layout.add_part(part)
    for group in terminals[1]:
        layout.add_terminals(group)

    router = Router(order, layout.homes, open_repeats, layout.names)
    for op in ops:
        for slot, ref in enumerate(op.inputs):
            if ref:
                router.route(op, slot, ref)
    return wired(layout.boxes, list(router.dots.values()), layout.homes)


def _parts(
    root: Node, opened: set[Node], is_part: bool
) -> tuple[list[Part], dict[Node, tuple[Frame, ...]]]:
    """The closed nodes, and the open repeats with the frames inside each.

    If this `is_part` of a model, even the outermost frame is news.
    """
    parts, open_repeats = [], {}
    stack = [Part(root, (), [0], [()])]
    while stack:
        part = stack.pop()
        node, frames, shifts, instances = part.node, part.frames, part.shifts, part.instances
        if node.kind == "repeat":
            unit, numbers = node.children[0], range(node.count)
            shifts = [shift + number * unit.size for shift in shifts for number in numbers]
            instances = [(*outer, Instance(node, n)) for outer in instances for n in numbers]
            frames = (*frames, _repeat_frame(node))
            if unit in opened and unit.size > 1:
                open_repeats[node] = frames
        elif node not in opened or node.size == 1:
            parts.append(part)
            continue
        elif node.kind == "similar" and not (frames and frames[-1].id.endswith(f"~{node.stop}")):
            frames = (*frames, Frame(f"{node.start}~{node.stop}", f"{node.count} similar blocks"))
        elif _deserves_frame(node, root, frames, is_part):
            frames = (*frames, _module_frame(node, frames))
        stack += [Part(child, frames, shifts, instances) for child in reversed(node.children)]
    return parts, open_repeats


class _Layout:
    """The boxes so far, and the one that holds each op."""

    def __init__(self, order: list[Op], names: UniqueNames) -> None:
        self.order, self.names = order, names
        self.boxes: list[Box] = []
        self.homes: dict[str, Home] = {}

    def add_terminals(self, group: list[Op]) -> None:
        op = replace(group[0]) if len(group) == 1 else _gathered(group, self.names)
        self.boxes.append(Box(op, group, plain=len(group) == 1))
        for offset, member in enumerate(group):
            self.homes[member.id] = Home(self.boxes[-1], offset, -1, ())

    def add_part(self, part: Part) -> None:
        node = part.node
        places = [at for held in part.nodes() for at in range(held.start, held.stop)]
        units = [[self.order[at + shift] for at in places] for shift in part.shifts]
        own = [self.order[node.start + shift : node.stop + shift] for shift in part.shifts]
        box = Box(_box(node, own, part.frames, self.names), units[0], plain=node.size == 1)
        if len(units) > 1 or len(places) > 1:
            box.op = _standing_for(box.op, units)
        if part.before or part.after:
            self.note_riders(box, part)
        self.boxes.append(box)
        for ops, instances in zip(units, part.instances):
            for offset, op in enumerate(ops):
                self.homes[op.id] = Home(box, offset, places[offset], instances)

    def note_riders(self, box: Box, part: Part) -> None:
        leading, trailing = (
            [
                operator(op)
                for n in sorted(nodes, key=lambda n: n.start)
                for op in self.order[n.start : n.stop]
            ]
            for nodes in ([p.node for p in part.before], [p.node for p in part.after])
        )
        opens = findings(box.op).opens
        if opens is None or opens.scope is None:  # a module's glue shows at its border
            opens = _selection_of(box.first)
        box.op = annotated(box.op, leading=leading, trailing=trailing, opens=opens)
        if box.plain:  # an edge into the glue is drawn into the slot that the glue feeds
            host = self.order[part.node.start]
            slots = {ref[0]: slot for slot, ref in enumerate(host.inputs) if ref}
            for offset, op in reversed(list(enumerate(box.first))):
                if op is not host:
                    box.feeds[offset] = slots.get(op.id, 0)
                    slots = {**dict.fromkeys(producers(op), box.feeds[offset]), **slots}


def _deserves_frame(node: Node, root: Node, frames: tuple[Frame, ...], is_part: bool) -> bool:
    if node.kind != "module" or node is root or node.count > 1 or len(node.children) < 2:
        return False
    if frames and frames[-1].path == ".".join(node.scope):
        return False  # the repeat's frame already names it
    wraps_all = node.size > _NEARLY_ALL * root.size and any(c.size > 1 for c in node.children)
    # A title such as `layer3.1–5` already says whose the repeat is.
    named = any(c.title.startswith(scope_name(node.scope) + ".") for c in node.children)
    return (is_part or not wraps_all) and not named


def _module_frame(node: Node, outer: tuple[Frame, ...]) -> Frame:
    path = ".".join(node.scope)
    name = path.removeprefix(outer[-1].path + ".") if outer else path
    name = scope_name(node.scope) if name.isdecimal() else name
    return Frame(f"{node.start}+{node.size}", name, node.type, path=path)


def _repeat_frame(node: Node) -> Frame:
    unit = node.children[0]
    modules = [child for child in unit.children if child.kind == "module"]
    if unit.kind == "stretch" and len(modules) == 1:
        unit = modules[0]  # a layer, with a few ops that have lost their scope
    name = node.title if node.carried else f"{node.title} in parallel".strip()
    return Frame(f"{node.start}x{node.size}", name, unit.type, node.count, ".".join(unit.scope))


def _box(node: Node, units: list[list[Op]], frames: tuple[Frame, ...], names: UniqueNames) -> Op:
    first = units[0]
    if len(units) == 1 and len(first) == 1:
        return replace(first[0], frames=frames)
    if len(first) == 1:
        # The weights' values are those of one repeat, so they would be wrong for the others.
        op = first[0]
        box = replace(op, constants=shared_constants(op), attrs=shared_attrs(op))
        if op.role == "constant" and len({repr(output(unit[0], 0).data) for unit in units}) > 1:
            box.outputs = [replace(value, data=None) for value in op.outputs]
    else:
        is_module = node.kind == "module" and node.scope
        box = (_module_box if is_module else _stretch_box)(node, first, names)
        box.contents = dict(Counter(map(operator, first)))
    box.frames = frames
    return box


def _standing_for(box: Op, units: list[list[Op]]) -> Op:
    ops = [op for unit in units for op in unit]
    box.members = [member for op in ops for member in members(op)]
    box = annotated(box, absorbed=[op_id for op in ops for op_id in findings(op).absorbed])
    return _with_faults(box, units[0]) if len(units[0]) > 1 else box


def _with_faults(box: Op, ops: list[Op]) -> Op:
    faults = [op.notes[FAULT] for op in ops if FAULT in op.notes]
    return annotated(box, faults=faults) if faults else box


def _module_box(node: Node, ops: list[Op], names: UniqueNames) -> Op:
    path, name = ".".join(node.scope), scope_name(node.scope)
    box = Op(names.claim(path), node.type or name, name=name, scope=node.scope, kind=node.kind)
    _list_weights(box, ops)
    return annotated(box, opens=Selection(scope=path), parts=node.count)


def _stretch_box(node: Node, ops: list[Op], names: UniqueNames) -> Op:
    modules = [scope_name(child.scope) for child in node.children if child.kind == "module"]
    box = Op(
        names.claim(ops[0].id + " …"), work_text(Counter(map(operator, ops))), scope=node.scope
    )
    box.name = name_range(modules[0], modules[-1]) if modules else node.title
    box.kind = node.kind
    if node.kind == "module":  # the root
        _list_weights(box, ops)
    similar = node.count if node.kind == "similar" else 0
    return annotated(box, opens=_selection_of(ops), similar=similar)


def _list_weights(box: Op, ops: list[Op]) -> None:
    """Give a module's box its weights as inlined constants, if they are few."""
    weights = [
        (padded_names(op)[slot], value)
        for op in ops
        for slot, value in op.constants.items()
        if value.data is None and value.shape
    ]
    if len(weights) <= _MOST_WEIGHTS and sum(family(op) == "linear" for op in ops) <= 1:
        box.constants = {slot: value for slot, (_, value) in enumerate(weights)}
        box.input_names = [_weight_name(name, value) for name, value in weights]
        box.inputs = [None] * len(weights)


def _weight_name(name: str, value: Value) -> str:
    if name in ("weight", "bias"):
        return name
    return "weight" if len(value.shape or ()) > 1 else ""


def _selection_of(ops: list[Op]) -> Selection:
    """What selects these ops: from the last ones, as far up as the farthest."""
    steps: dict[str, int] = {}
    ends = []
    for op in reversed(ops):
        if op.id not in steps:
            ends.append(op.id)
        distance = steps.setdefault(op.id, 0)
        for producer in producers(op):
            steps[producer] = min(steps.get(producer, distance + 1), distance + 1)
    return Selection(focus=ends, depth=max(1, *(steps[op.id] for op in ops)))


def _gathered(group: list[Op], names: UniqueNames) -> Op:
    """One box for several inputs or outputs."""
    first = group[0]
    type_ = counted(
        len(group), "output" if any(first.inputs) or first.role == "output" else "input"
    )
    ends = dict.fromkeys([title(first), title(group[-1])])
    box = Op(names.claim(type_), type_, role=first.role, name=" … ".join(ends))
    box.contents = dict(Counter(map(operator, group)))
    box.members = [member for op in group for member in members(op)]
    return annotated(_with_faults(box, group), gathered=[op.name or op.id for op in group])
