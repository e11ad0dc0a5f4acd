"""The views of a diff: all of it, each kind of rewrite, and each further place where that is."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable
from dataclasses import replace
from typing import NamedTuple

from ...ir.findings import home
from ...ir.graph import members
from ...ir.operators import operator
from ...ir.spelling import joined
from ...model import Frame, Function, Program
from ...scene import theme
from ...scene.view import View
from .atlas import MOST_VIEWS, Atlas, Chart


class Rewrite(NamedTuple):
    title: str
    times: int
    about: str  # where it is, and how many ops one place has: "layer.0–5 · +1 −9"
    view: int


def explore_diff(atlas: Atlas, places: Callable[[bool], View]) -> list[Rewrite]:
    """The list has also those rewrites that the first picture has no room for."""
    root = atlas.new(None, [], "all changes")
    kinds = places(atlas.view.options.fold != "none")
    rewrites, charts = [], []
    alike: dict[Hashable, Chart] = {}
    for place in kinds.program.functions:
        frame, chart = _frame(place), _add(atlas, root, kinds, place)
        counts = Counter(atlas.index.ops[number].change for number in chart.ops)
        tally = joined(" ", [f"{s}{counts[c]}" for c, s in theme.SIGNS.items() if counts[c]])
        rewrites.append(
            Rewrite(chart.title, frame.count, joined(" · ", [frame.type, tally]), chart.number)
        )
        charts.append(chart)
        if frame.count > 1:
            alike.setdefault(frame.title, chart)
            alike.setdefault(_likeness(atlas, chart.ops), chart)

    atlas.fill(root, atlas.view, {})  # only now, so that a folded side lies under its rewrite
    kind_of = {number: chart.number for chart in charts for number in chart.ops}
    _link_frames(root, atlas, kind_of)
    if alike:
        each = places(False)
        for place in each.program.functions:
            changed = _changed(atlas, place)
            if not kind_of.keys() >= set(changed):
                kind = alike.get(_frame(place).title) or alike.get(_likeness(atlas, changed))
                chart = _add(atlas, root, each, place)
                if kind:
                    kind.instances = chart.instances = kind.instances or [kind.number]
                    kind.instances.append(chart.number)
    atlas.draw_waiting()
    return rewrites


def _frame(place: Function) -> Frame:
    return next((op.frames[0] for op in place.ops if op.frames), Frame("", ""))


def _changed(atlas: Atlas, place: Function) -> list[int]:
    ids = (i for op in place.ops if op.change and op.role != "cut" for i in members(op))
    return atlas.index.of(home(place), ids)


def _likeness(atlas: Atlas, numbers: list[int]) -> Hashable:
    ops = (atlas.index.ops[number] for number in numbers)
    return frozenset(Counter((op.change, operator(op)) for op in ops).items())


def _add(atlas: Atlas, root: Chart, view: View, place: Function) -> Chart:
    chart = atlas.new(root, _changed(atlas, place), _frame(place).title or "change")
    chart.scope = atlas.index.scope_of(chart.ops)
    if atlas.drawn < MOST_VIEWS:
        atlas.report(f"view {atlas.drawn + 1:,}")
        atlas.fill(chart, replace(view, program=Program([place])), {})
    return chart


def _link_frames(root: Chart, atlas: Atlas, kind_of: dict[int, int]) -> None:
    """Each outermost frame of the first picture opens the rewrite that has its changed ops."""
    assert root.scene is not None
    for box in root.scene.boxes:
        at = box.group
        while at is not None and root.scene.groups[at].parent is not None:
            at = root.scene.groups[at].parent
        if at is not None and box.look.form != "dashed":
            numbers = atlas.index.of(box.function, box.members)
            root.frames[at] = root.frames[at] or [kind_of[n] for n in numbers if n in kind_of][:1]
