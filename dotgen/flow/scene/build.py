"""Make the Scene of a view."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace

from ..fold.overview import MOST_UNFOLDED
from ..ir.findings import findings, home
from ..ir.graph import UniqueNames, all_ops, members
from ..ir.operators import operator
from ..ir.spelling import DETAIL, clip, joined, literal
from ..model import Frame, Function, Op
from . import amounts, captions, labels, paint, theme
from .data import Box, Edge, Group, Line, Scene
from .edges import edges_of
from .extent import columns_that_fit
from .labels import Neighbourhood
from .likeness import tell_apart
from .notes import carried_text, published
from .stubs import stub_long_edges
from .view import View

_MOST_CALLERS = 4  # that get an edge to a function; the others only name it
_CAPTION_COLUMNS = 72
_LONGEST_TITLE, _LONGEST_PLACE = 120, 60


def scene_of(view: View) -> Scene:
    builder = _Builder(replace(view, program=stub_long_edges(view.program)))
    for function in builder.view.program.functions:
        builder.add_function(function)
    builder.link_bodies()
    if builder.is_diff:
        builder.scene.columns = columns_that_fit(builder.scene)
    legend = list(builder.legend)
    pairs = [" · ".join(legend[at : at + 2]) for at in range(0, len(legend), 2)]
    for text in filter(None, [amounts.totals(view), *captions.lines(view), *pairs]):
        builder.scene.caption += _caption_lines(text)
    return builder.scene


class _Builder:
    def __init__(self, view: View) -> None:
        self.view, self.is_diff = view, view.diff is not None
        functions, painted = view.program.functions, view.costs.painted
        self.scene = Scene(view.options.labels)
        # The places of a diff are laid out one by one.
        self.scene.is_small = self.is_diff or len(list(all_ops(view.program))) <= MOST_UNFOLDED

        costs = [view.costs.of(painted, home(f), op) for f in functions if painted for op in f.ops]
        known = [cost.amount for cost in costs if cost.amount is not None]
        self.highest = max(known, default=0)
        if painted and known:
            self.scene.scale = paint.scale_of(painted, self.highest)

        self.names = UniqueNames()
        self.keys: dict[str, dict[str, str]] = {}  # of the boxes, by function and op
        self.function_groups: dict[str, int] = {}
        self.legend: dict[str, None] = {}

    def add_group(self, group: Group) -> int:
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
            outermost = self.add_group(Group(None, title, is_function=True))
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
            self.legend[theme.LINKS[edge.link].legend] = None

    def box(self, op: Op, group: int | None, context: Neighbourhood) -> Box:
        keys, found = self.keys[context.function.name], findings(op)
        box = Box(
            key=keys[op.id],
            group=group,
            label="",
            look=paint.DOT,
            tooltip="",
            overrides={},
            function=home(context.function),
            members=members(op),
            contents=Counter(op.contents or [operator(op)])
            + Counter([*found.leading, *found.trailing]),
            absorbed=found.absorbed,
            opens=found.opens,
            continues=[keys[op_id] for op_id in found.continues],
        )
        if paint.is_dot(op):
            box.tooltip = f"the input, then {literal(carried_text(op), DETAIL)}"
            return box
        if context.is_whole_repeat(op):
            box.count, op = op.frames[-1].count, _named_after_repeat(op)
        box.look = paint.look_of(op, context, self.is_diff, self.highest)
        box.label = labels.label_of(op, context, is_dark=box.look.fill == theme.DARK)
        box.tooltip = labels.tooltip(op, context)
        if context.options.style and op.role != "cut":
            box.overrides = context.options.style(published(op, context)) or {}
        return box

    def link_bodies(self) -> None:
        callers: Counter[str] = Counter()
        for function in self.view.program.functions:
            for op in function.ops:
                for body in op.bodies.values():
                    group = self.function_groups.get(body)
                    if group is None or body == function.name or callers[body] == _MOST_CALLERS:
                        continue
                    callers[body] += 1
                    first = next(iter(self.keys[body].values()))
                    self.add_edge(
                        Edge(self.keys[function.name][op.id], first, "runs", ends_at=group)
                    )


def _named_after_repeat(op: Op) -> Op:
    """A folded box that is a whole repeat has no frame, so it takes the frame's title."""
    title = op.frames[-1].title
    if not op.contents or not title:
        return op
    return replace(
        op, name=title, type=op.type if op.kind == "module" and op.type != op.name else title
    )


def _frame_group(frame: Frame, parent: int | None, params: str | None) -> Group:
    title, type_ = clip(frame.title, _LONGEST_TITLE), clip(frame.type, _LONGEST_TITLE)
    about = joined(" · ", [clip(frame.path, DETAIL) or title, type_])
    if frame.count == 1:
        return Group(parent, [Line(title, bold=True), Line(type_, theme.TINY)], about)
    lines = [Line(f"× {frame.count}", theme.LARGE, bold=True), Line(title), Line(type_, theme.TINY)]
    lines += [Line(params, theme.TINY)] if params else []
    return Group(parent, lines, f"{frame.count} repeats; the first is drawn: {about}", frame.count)


def _place_group(frame: Frame) -> Group:
    """Its title says what was rewritten, and its type where."""
    lines = [Line(f"× {frame.count}", theme.LARGE, bold=True)] if frame.count > 1 else []
    lines += [
        Line(part, bold=True) for part in clip(frame.title).replace(" → ", "\n→ ").split("\n")
    ]
    lines.append(Line(clip(frame.type[::-1], _LONGEST_PLACE)[::-1], theme.TINY))
    about = joined(" · ", [frame.title, frame.type])
    tooltip = about if frame.count == 1 else f"{frame.count} places; the first is drawn: {about}"
    return Group(None, lines, clip(tooltip, DETAIL), frame.count, is_crossed=False)


def _caption_lines(text: str) -> list[str]:
    lines: list[str] = []
    for part in text.split(" · "):
        if lines and len(lines[-1]) + len(part) < _CAPTION_COLUMNS:
            lines[-1] += " · " + part
        else:
            lines.append(part)
    return lines
