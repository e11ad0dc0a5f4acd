"""Make the Scene of a view."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace

from ...common.words import DETAIL, clip, joined
from ...dot.errors import warn
from ...picture import theme
from ...picture.cards import as_cards
from ...picture.extent import columns_that_fit
from ...picture.scene import Box, BoxGroup, Edge, Line, Scene
from ..fold.overview import MOST_BOXES, MOST_UNFOLDED
from ..ir.findings import findings, home
from ..ir.graph import UniqueNames, all_ops, members
from ..ir.operators import operator
from ..ir.spelling import literal
from ..model import Frame, Function, Op
from . import amounts, captions, labels, paint
from .edges import LINKS, edges_of
from .labels import Neighbourhood
from .likeness import tell_apart
from .notes import carried_text, flags_of, published
from .stubs import stub_long_edges
from .view import View

_MOST_CALLERS = 4  # that get an edge to a function; the others only name it
_LONGEST_TITLE, _LONGEST_PLACE = 120, 60


def scene_of(view: View) -> Scene:
    builder = _Builder(replace(view, program=stub_long_edges(view.program)))
    for function in builder.view.program.functions:
        builder.add_function(function)
    builder.link_bodies()
    if view.diff is None and len(builder.scene.boxes) <= MOST_BOXES:
        _mark_entries(builder.scene)
    if builder.is_diff:
        builder.scene.columns = columns_that_fit(builder.scene)
    builder.scene.caption = list(filter(None, [*captions.lines(view), " · ".join(builder.legend)]))
    return builder.scene


def card_scene(view: View) -> Scene:
    """Return the Scene for an output that draws cards, whatever `labels` says."""
    return as_cards(scene_of(replace(view, options=replace(view.options, labels="card"))))


def warn_of_labels(view: View, output: str) -> None:
    if view.options.labels != "card":
        warn(f"{output} always has cards, so --labels {view.options.labels} does nothing")


class _Builder:
    def __init__(self, view: View) -> None:
        self.view, self.is_diff = view, view.diff is not None
        self.scene = Scene(view.options.labels, links=LINKS)
        # The places of a diff are laid out one by one.
        self.scene.is_small = self.is_diff or len(list(all_ops(view.program))) <= MOST_UNFOLDED

        self.palette = paint.Palette(view)
        self.scene.scale = self.palette.scale()
        self.names = UniqueNames()
        self.keys: dict[str, dict[str, str]] = {}  # of the boxes, by function and op
        self.function_groups: dict[str, int] = {}
        self.legend: dict[str, None] = {}

    def add_group(self, group: BoxGroup) -> int:
        self.scene.groups.append(group)
        return len(self.scene.groups) - 1

    def add_function(self, function: Function) -> None:
        is_entry = function is self.view.program.functions[0]
        prefix = "" if is_entry else f"{function.name}/"
        keys = {op.id: self.names.claim(prefix + op.id) for op in function.ops}
        self.keys[function.name] = keys
        outermost = None
        if function.ops and not is_entry and not self.is_diff:
            title = [Line(clip(function.name), bold=True)]
            outermost = self.add_group(BoxGroup(None, title, is_apart=True))
            self.function_groups[function.name] = outermost

        context = Neighbourhood(self.view, function)
        groups: dict[str, int] = {}
        params = amounts.repeat_params(context)
        for op in function.ops:
            group = outermost
            for frame in op.frames[:-1] if context.is_whole_repeat(op) else op.frames:
                if frame.id not in groups:
                    made = _frame_group(frame, group, params.get(frame.id))
                    made = _place_group(frame) if self.is_diff else made
                    groups[frame.id] = self.add_group(made)
                group = groups[frame.id]
            self.scene.boxes.append(self.box(op, group, context))
            self.legend.update(dict.fromkeys(paint.legend_of(op, context.options)))
        for edge in edges_of(context, keys):
            self.add_edge(edge)
        tell_apart(self.scene.boxes[-len(function.ops) :], function.ops)

    def add_edge(self, edge: Edge) -> None:
        self.scene.edges.append(edge)
        if edge.link:
            self.legend[LINKS[edge.link].legend] = None

    def box(self, op: Op, group: int | None, context: Neighbourhood) -> Box:
        keys, found = self.keys[context.function.name], findings(op)
        box = Box(
            key=keys[op.id],
            group=group,
            label="",
            look=paint.DOT,
            tooltip="",
            graph=home(context.function),
            members=members(op),
            contents=Counter(op.contents or [operator(op)])
            + Counter([*found.leading, *found.trailing]),
            absorbed=found.absorbed,
            opens=flags_of(found.opens) if found.opens else "",
            continues=[keys[op_id] for op_id in found.continues],
        )
        if paint.is_dot(op):
            box.tooltip = f"the input, then {literal(carried_text(op), DETAIL)}"
            return box
        if context.is_whole_repeat(op):
            box.count, op = op.frames[-1].count, _named_after_repeat(op)
        box.look = self.palette.look_of(op, context)
        box.label = labels.label_of(op, context, is_dark=box.look.fill == theme.DARK)
        box.tooltip = labels.tooltip(op, context)
        if context.options.style and op.role != "cut":
            box.overrides = context.options.style(published(op, context)) or {}
        return box

    def link_bodies(self) -> None:
        """Join each function that is drawn to the boxes that run it, folded ones included."""
        callers: Counter[str] = Counter()
        sources = self.view.modules.program.functions if self.function_groups else ()
        runs = {(f.name, op.id): op.bodies.values() for f in sources for op in f.ops if op.bodies}
        for function in self.view.program.functions:
            for op in function.ops:
                inside = (body for at in members(op) for body in runs.get((function.name, at), ()))
                for body in op.bodies.values() or dict.fromkeys(inside):
                    group = self.function_groups.get(body)
                    if group is None or body == function.name or callers[body] == _MOST_CALLERS:
                        continue
                    callers[body] += 1
                    first = next(iter(self.keys[body].values()))
                    self.add_edge(
                        Edge(self.keys[function.name][op.id], first, "runs", ends_at=group)
                    )


def _mark_entries(scene: Scene) -> None:
    """Tell each frame of an overview which of its boxes have edges only from outside it."""
    if not any(box.members[1:] for box in scene.boxes):
        return
    around: dict[int | None, set[int]] = {None: set()}
    for at, group in enumerate(scene.groups):
        around[at] = {at, *around[group.parent]}
    frames = {box.key: around[box.group] for box in scene.boxes}
    edges = [edge for edge in scene.edges if edge.link not in ("carried", "runs")]
    for at, group in enumerate(scene.groups):
        inner = {edge.head for edge in edges if at in frames[edge.tail]}
        entered = {edge.head for edge in edges} - inner
        group.entries = [n for n, b in enumerate(scene.boxes) if b.group == at and b.key in entered]


def _named_after_repeat(op: Op) -> Op:
    """Give a folded box that is a whole repeat the title of the frame that it lacks."""
    title = op.frames[-1].title
    if not op.contents or not title:
        return op
    return replace(
        op, name=title, type=op.type if op.kind == "module" and op.type != op.name else title
    )


def _frame_group(frame: Frame, parent: int | None, params: str | None) -> BoxGroup:
    title, type_ = clip(frame.title, _LONGEST_TITLE), clip(frame.type, _LONGEST_TITLE)
    about = joined(" · ", [clip(frame.path, DETAIL) or title, type_])
    if frame.count == 1:
        return BoxGroup(parent, [Line(title, bold=True), Line(type_, theme.TINY)], about)
    lines = [Line(f"× {frame.count}", theme.LARGE, bold=True), Line(title), Line(type_, theme.TINY)]
    lines += [Line(params, theme.TINY)] if params else []
    return BoxGroup(
        parent, lines, f"{frame.count} repeats; the first is drawn: {about}", frame.count
    )


def _place_group(frame: Frame) -> BoxGroup:
    """Return the frame of a place in a diff: what was rewritten, and where."""
    lines = [Line(f"× {frame.count}", theme.LARGE, bold=True)] if frame.count > 1 else []
    lines += [
        Line(part, bold=True) for part in clip(frame.title).replace(" → ", "\n→ ").split("\n")
    ]
    lines.append(Line(clip(frame.type[::-1], _LONGEST_PLACE)[::-1], theme.TINY))
    about = joined(" · ", [frame.title, frame.type])
    tooltip = about if frame.count == 1 else f"{frame.count} places; the first is drawn: {about}"
    return BoxGroup(None, lines, clip(tooltip, DETAIL), frame.count, is_crossed=False)
