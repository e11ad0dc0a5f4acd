"""Turn a tree of groups, some of them open, back into ops: boxes, and the frames round them."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace
from typing import NamedTuple

from ..ir.equality import shared_attrs, shared_constants
from ..ir.findings import Selection, annotated
from ..ir.graph import UniqueNames, members, output, padded_names, producers
from ..ir.operators import operator, type_family
from ..ir.scopes import name_range, scope_name
from ..ir.spelling import counted, title
from ..model import FAULT, Frame, Op
from .edges import Box, Home, Instance, Router, wired
from .tree import Node

_MOST_WEIGHTS = 2  # that a folded box lists
_NEARLY_ALL = 0.8  # of the ops. A frame round more than this tells nothing
_MOST_TYPES, _MOST_PLUMBING_TYPES = 3, 2  # in the title of a box


class _Copy(NamedTuple):
    """One of the places where a node of the first repeat occurs."""

    shift: int  # in the order
    instances: tuple[Instance, ...]


def to_boxes(
    order: list[Op],
    root: Node,
    opened: set[Node],
    sources: list[list[Op]],
    sinks: list[list[Op]],
) -> list[Op]:
    """Draw the children of the nodes in `opened`, and each group of terminals as one box."""
    ops = [op for group in sources for op in group] + order + [op for g in sinks for op in g]
    layout = _Layout(order, UniqueNames(op.id for op in ops))
    for group in sources:
        layout.add_terminals(group)
    if order:
        layout.add_tree(root, opened, is_part=any(op.role == "cut" for op in ops))
    for group in sinks:
        layout.add_terminals(group)

    router = Router(order, layout.homes, layout.open_repeats, layout.names)
    for op in ops:
        for slot, ref in enumerate(op.inputs):
            if ref:
                router.route(op, slot, ref)
    return wired(layout.boxes, list(router.dots.values()), layout.homes)


class _Layout:
    """The boxes so far, and the one that holds each op."""

    def __init__(self, order: list[Op], names: UniqueNames) -> None:
        self.order, self.names = order, names
        self.boxes: list[Box] = []
        self.homes: dict[str, Home] = {}
        self.open_repeats: dict[Node, tuple[Frame, ...]] = {}  # each with the frames inside it

    def add_terminals(self, group: list[Op]) -> None:
        op = replace(group[0]) if len(group) == 1 else _gathered(group, self.names)
        self.boxes.append(Box(op, group, plain=len(group) == 1))
        for offset, member in enumerate(group):
            self.homes[member.id] = Home(self.boxes[-1], offset, -1, ())

    def add_tree(self, root: Node, opened: set[Node], is_part: bool) -> None:
        """If this `is_part` of a model, even the outermost frame is news."""
        stack: list[tuple[Node, tuple[Frame, ...], list[_Copy]]] = [(root, (), [_Copy(0, ())])]
        while stack:
            node, frames, copies = stack.pop()
            if node.kind == "repeat":
                unit = node.children[0]
                copies = [
                    _Copy(shift + number * unit.size, (*outer, Instance(node, number)))
                    for shift, outer in copies
                    for number in range(node.count)
                ]
                frames = (*frames, _repeat_frame(node))
                if unit in opened and unit.size > 1:
                    self.open_repeats[node] = frames
            elif node not in opened or node.size == 1:
                self.add_box(node, frames, copies)
                continue
            elif node.kind == "similar":
                frame = Frame(f"{node.start}~{node.size}", f"{node.count} similar blocks")
                frames = (*frames, frame)
            elif _deserves_frame(node, root, frames, is_part):
                frames = (*frames, _module_frame(node, frames))
            stack += [(child, frames, copies) for child in reversed(node.children)]

    def add_box(self, node: Node, frames: tuple[Frame, ...], copies: list[_Copy]) -> None:
        units = [self.order[node.start + shift : node.stop + shift] for shift, _ in copies]
        box = Box(_box(node, units, frames, self.names), units[0], plain=node.size == 1)
        self.boxes.append(box)
        for ops, copy in zip(units, copies):
            for offset, op in enumerate(ops):
                self.homes[op.id] = Home(box, offset, node.start + offset, copy.instances)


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
        box.contents = dict(Counter(map(operator, first)).most_common())
    box.frames = frames
    box.members = [member for unit in units for op in unit for member in members(op)]
    return _with_faults(box, first) if len(first) > 1 else box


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
    box = Op(names.claim(ops[0].id + " …"), _stretch_title(node, ops), scope=node.scope)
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
    if len(weights) <= _MOST_WEIGHTS:
        box.constants = {slot: value for slot, (_, value) in enumerate(weights)}
        box.input_names = [name if name in ("weight", "bias") else "" for name, _ in weights]
        box.inputs = [None] * len(weights)


def _stretch_title(node: Node, ops: list[Op]) -> str:
    """Name a nameless group by its ends, or by the ops that do its real work."""
    types = [operator(op) for op in ops]
    if node.kind != "plumbing":
        types = [t for t in types if type_family(t) not in ("view", "gather")] or types
    kinds = list(dict.fromkeys(types))
    if len(kinds) <= (_MOST_PLUMBING_TYPES if node.kind == "plumbing" else _MOST_TYPES):
        return ", ".join(kinds)
    return f"{types[0]} … {types[-1]}"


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
