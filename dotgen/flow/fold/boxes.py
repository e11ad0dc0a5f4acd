"""Turn a tree of groups, some of them open, back into ops: boxes, and the frames round them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection
from dataclasses import replace

from ...common.words import counted
from ..ir.equality import shared_attrs, shared_constants
from ..ir.findings import Selection, annotated, findings
from ..ir.graph import UniqueNames, members, output, padded_names, producers
from ..ir.operators import family, operator
from ..ir.scopes import distinct_ends, name_range, scope_name
from ..ir.spelling import title, work_text
from ..model import FAULT, Frame, Op, Value
from .edges import Draft, Instance, Location, Router, wired
from .glue import ClosedSpan, join_glue
from .tree import Span

_MOST_WEIGHTS = 2  # that a folded box lists
_LONGEST_PATH = 24  # characters in a frame's title. A longer one is only the module's own name
_NEARLY_ALL = 0.8  # of the ops. A frame round more than this tells nothing


def to_boxes(
    order: list[Op],
    root: Span,
    opened: set[Span],
    terminals: tuple[list[list[Op]], list[list[Op]]],
    glue: Collection[Span] = (),
) -> list[Op]:
    """Draw the children of the spans in `opened`, and each group of sources or sinks as one box."""
    sources, sinks = ([op for group in groups for op in group] for groups in terminals)
    ops = sources + order + sinks
    is_selection = any(op.role == "cut" for op in ops)
    parts, open_repeats = _parts(root, opened, glue, is_selection) if order else ([], {})
    drafts = _Drafts(order, UniqueNames(op.id for op in ops))
    for group in terminals[0]:
        drafts.add_terminals(group)
    for part in join_glue(parts, order, sinks, glue) if glue else parts:
        drafts.add_part(part)
    for group in terminals[1]:
        drafts.add_terminals(group)

    _tell_modules_apart([box.op for box in drafts.boxes])

    router = Router(order, drafts.locations, open_repeats, drafts.names)
    for op in ops:
        for slot, ref in enumerate(op.inputs):
            if ref:
                router.route(op, slot, ref)
    return wired(drafts.boxes, list(router.dots.values()), drafts.locations)


def _parts(
    root: Span, opened: set[Span], glue: Collection[Span], is_selection: bool
) -> tuple[list[ClosedSpan], dict[Span, tuple[Frame, ...]]]:
    """Return the closed spans, and the open repeats with the frames inside each.

    In a selection from a model, even a module that holds nearly all of it gets a frame.
    """
    parts, open_repeats = [], {}
    stack = [ClosedSpan(root, (), [0], [()])]
    while stack:
        part = stack.pop()
        span, frames, shifts, instances = part.span, part.frames, part.shifts, part.instances
        if span.kind == "repeat":
            instance, numbers = span.children[0], range(span.count)
            shifts = [shift + number * instance.size for shift in shifts for number in numbers]
            instances = [(*outer, Instance(span, n)) for outer in instances for n in numbers]
            frames = (*frames, _repeat_frame(span))
            if instance in opened and instance.size > 1:
                open_repeats[span] = frames
        elif span not in opened or span.size == 1:
            parts.append(part)
            continue
        elif span.kind == "similar" and not (frames and frames[-1].id.endswith(f"~{span.stop}")):
            frames = (*frames, Frame(f"{span.start}~{span.stop}", f"{span.count} similar blocks"))
        elif _has_several_boxes(span, glue) and _deserves_frame(span, root, frames, is_selection):
            frames = (*frames, _module_frame(span, frames, is_selection))
        stack += [ClosedSpan(child, frames, shifts, instances) for child in reversed(span.children)]
    return parts, open_repeats


class _Drafts:
    """The boxes so far, and the one that holds each op."""

    def __init__(self, order: list[Op], names: UniqueNames) -> None:
        self.order, self.names = order, names
        self.boxes: list[Draft] = []
        self.locations: dict[str, Location] = {}

    def add_terminals(self, group: list[Op]) -> None:
        op = replace(group[0]) if len(group) == 1 else _gathered(group, self.names)
        self.boxes.append(Draft(op, group, plain=len(group) == 1))
        for offset, member in enumerate(group):
            self.locations[member.id] = Location(self.boxes[-1], offset, -1, ())

    def add_part(self, part: ClosedSpan) -> None:
        span = part.span
        places = [at for held in part.spans() for at in range(held.start, held.stop)]
        copies = [[self.order[at + shift] for at in places] for shift in part.shifts]
        own = [self.order[span.start + shift : span.stop + shift] for shift in part.shifts]
        box = Draft(_box(span, own, part.frames, self.names), copies[0], plain=span.size == 1)
        if len(copies) > 1 or len(places) > 1:
            box.op = _standing_for(box.op, copies)
        if part.before or part.after:
            self.note_glue(box, part)
        self.boxes.append(box)
        for ops, instances in zip(copies, part.instances):
            for offset, op in enumerate(ops):
                self.locations[op.id] = Location(box, offset, places[offset], instances)

    def note_glue(self, box: Draft, part: ClosedSpan) -> None:
        def operators(glue: list[ClosedSpan]) -> list[str]:
            bounds = sorted((other.span.start, other.span.stop) for other in glue)
            return [operator(op) for start, stop in bounds for op in self.order[start:stop]]

        leading, trailing = operators(part.before), operators(part.after)
        opens = findings(box.op).opens
        if opens is None or opens.scope is None:  # a module's glue shows at its border
            opens = _selection_of(box.first)
        box.op = annotated(box.op, leading=leading, trailing=trailing, opens=opens)
        if box.plain:  # an edge into the glue is drawn into the slot that the glue feeds
            main = self.order[part.span.start]
            slots = {ref[0]: slot for slot, ref in enumerate(main.inputs) if ref}
            for offset, op in reversed(list(enumerate(box.first))):
                if op is not main:
                    box.feeds[offset] = slots.get(op.id, 0)
                    slots = {**dict.fromkeys(producers(op), box.feeds[offset]), **slots}


def _tell_modules_apart(boxes: list[Op]) -> None:
    """Lengthen the titles of modules that have no class and share a name, such as `block`."""
    by_name: dict[str, list[Op]] = {}
    for box in boxes:
        if box.contents and box.kind == "module" and box.type == box.name:
            by_name.setdefault(box.type, []).append(box)
    for twins in by_name.values():
        scopes = {tuple(box.scope) for box in twins}
        if len(scopes) > 1:
            ends = distinct_ends(scopes)
            for box in twins:
                box.type = box.name = ends[tuple(box.scope)]


def _has_several_boxes(span: Span, glue: Collection[Span]) -> bool:
    kept = [child for child in span.children if child not in glue] or span.children
    return len(kept) > 1 or (len(span.children) > 1 and kept[0].size > 1)


def _deserves_frame(span: Span, root: Span, frames: tuple[Frame, ...], is_selection: bool) -> bool:
    if span.kind != "module" or span is root or span.count > 1:
        return False
    if frames and frames[-1].path == ".".join(span.scope):
        return False  # the repeat's frame already names it
    wraps_all = span.size > _NEARLY_ALL * root.size and any(c.size > 1 for c in span.children)
    # A title such as `layer3.1–5` already says whose the repeat is.
    named = any(c.title.startswith(scope_name(span.scope) + ".") for c in span.children)
    return (is_selection or not wraps_all) and not named


def _module_frame(span: Span, outer: tuple[Frame, ...], is_selection: bool) -> Frame:
    path = ".".join(span.scope)
    name = path.removeprefix(outer[-1].path + ".") if outer else path
    is_long = len(name) > _LONGEST_PATH and not is_selection
    name = scope_name(span.scope) if name.isdecimal() or is_long else name
    return Frame(f"{span.start}+{span.size}", name, span.type, path=path)


def _repeat_frame(span: Span) -> Frame:
    instance = span.children[0]
    modules = [child for child in instance.children if child.kind == "module"]
    if instance.kind == "stretch" and len(modules) == 1:
        instance = modules[0]  # a layer, with a few ops that have lost their scope
    name = span.title if span.carried else f"{span.title} in parallel".strip()
    path = ".".join(instance.scope)
    return Frame(f"{span.start}x{span.size}", name, instance.type, span.count, path)


def _box(span: Span, copies: list[list[Op]], frames: tuple[Frame, ...], names: UniqueNames) -> Op:
    first = copies[0]
    if len(copies) == 1 and len(first) == 1:
        return replace(first[0], frames=frames)
    if len(first) == 1:
        # The weights' values are those of one instance, so they would be wrong for the others.
        op = first[0]
        box = replace(op, constants=shared_constants(op), attrs=shared_attrs(op))
        if op.role == "constant" and len({repr(output(copy[0], 0).data) for copy in copies}) > 1:
            box.outputs = [replace(value, data=None) for value in op.outputs]
    else:
        is_module = span.kind == "module" and span.scope
        box = (_module_box if is_module else _stretch_box)(span, first, names)
        box.contents = dict(Counter(map(operator, first)))
    box.frames = frames
    return box


def _standing_for(box: Op, copies: list[list[Op]]) -> Op:
    ops = [op for copy in copies for op in copy]
    box.members = [member for op in ops for member in members(op)]
    box = annotated(box, absorbed=[op_id for op in ops for op_id in findings(op).absorbed])
    return _with_faults(box, copies[0]) if len(copies[0]) > 1 else box


def _with_faults(box: Op, ops: list[Op]) -> Op:
    faults = [op.notes[FAULT] for op in ops if FAULT in op.notes]
    return annotated(box, faults=faults) if faults else box


def _module_box(span: Span, ops: list[Op], names: UniqueNames) -> Op:
    path, name = ".".join(span.scope), scope_name(span.scope)
    box = Op(names.claim(path), span.type or name, name=name, scope=span.scope, kind=span.kind)
    _list_weights(box, ops)
    return annotated(box, opens=Selection(scope=path), parts=span.count)


def _stretch_box(span: Span, ops: list[Op], names: UniqueNames) -> Op:
    modules = [scope_name(child.scope) for child in span.children if child.kind == "module"]
    name = name_range(modules[0], modules[-1]) if modules else span.title
    work = work_text(Counter(map(operator, ops)))
    box = Op(names.claim(ops[0].id + " …"), work, name=name, scope=span.scope, kind=span.kind)
    similar = span.count if span.kind == "similar" else 0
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
    """Return what selects these ops: from the last ones, as far up as the farthest."""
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
    """Make one box of several inputs or outputs."""
    first = group[0]
    is_output = any(first.inputs) or first.role == "output"
    type_ = counted(len(group), "output" if is_output else "input")
    ends = dict.fromkeys([title(first), title(group[-1])])
    box = Op(names.claim(type_), type_, role=first.role, name=" … ".join(ends))
    box.contents = dict(Counter(map(operator, group)))
    box.members = [member for op in group for member in members(op)]
    return annotated(_with_faults(box, group), gathered=[op.name or op.id for op in group])
