"""The views of a diff: all of it, each kind of rewrite, and each further place where that is."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace

from ....common.words import counted, joined
from ....picture import theme
from ....picture.page import data
from ....picture.page.data import PageSummary, SummaryPart, SummaryRow
from ...compare.places import NOT_DRAWN
from ...costs.table import MAIN_COUNTS
from ...ir.findings import home
from ...ir.graph import members
from ...ir.operators import operator
from ...model import Frame, Function, Program
from ...scene.view import View
from .sides import DiffSide, totals_by_side
from .targets import fill
from .tree import ViewTree


def explore_diff(
    tree: ViewTree, places: Callable[[bool], View], sides: list[DiffSide]
) -> PageSummary:
    """Draw a diff's views. Return all its rewrites, even those that the first view lacks."""
    root = tree.add(None, [], "all changes")
    kinds = places(tree.view.options.fold != "none")
    rows, kind_of = [], {}
    alike: dict[Hashable, int] = {}
    for place in kinds.program.functions:
        frame, number = _frame(place), _add(tree, root, kinds, place)
        counts = Counter(tree.index.ops[op].change for op in tree.views[number].entries)
        tally = joined(" ", [f"{s}{counts[c]}" for c, s in theme.SIGNS.items() if counts[c]])
        note = joined(" · ", [frame.type, tally])
        rows.append(SummaryRow(tree.views[number].title, note, ("view", number), times=frame.count))
        kind_of.update(dict.fromkeys(tree.views[number].entries, number))
        if frame.count > 1:
            alike.setdefault(frame.title, number)
            alike.setdefault(_likeness(tree, tree.views[number].entries), number)

    _draw_first(tree, root)  # only now, so that a folded side lies under its rewrite
    _link_frames(tree, root, kind_of)
    if alike:
        each = places(False)
        for place in each.program.functions:
            changed = _changed(tree, place)
            if not kind_of.keys() >= set(changed):
                kind = alike.get(_frame(place).title) or alike.get(_likeness(tree, changed))
                number = _add(tree, root, each, place)
                if kind:
                    first, other = tree.views[kind], tree.views[number]
                    first.instances = other.instances = first.instances or [kind]
                    first.instances.append(number)
    gaps = [(side.name, side.modules.costs.gaps(m)) for side in sides for m in MAIN_COUNTS]
    remarks = [f"not counted {name}: {gap}" for name, some in gaps for gap in some]
    parts = [
        totals_by_side(sides)._replace(note=" · ".join(remarks)),
        SummaryPart("Rewrites", rows),
    ]
    return PageSummary("Summary" if rows else "No changes", parts)


def _draw_first(tree: ViewTree, root: int) -> None:
    """Draw the picture. The changes for which it has no room are elsewhere on the page."""
    omitted = dict(tree.view.program.omitted)
    rest = omitted.pop(NOT_DRAWN, 0)
    fill(tree, root, replace(tree.view, program=replace(tree.view.program, omitted=omitted)), {})
    if rest and (scene := tree.views[root].scene):
        scene.caption.append(
            f"The list of rewrites also has {counted(rest, 'change')} not shown here."
        )


def _frame(place: Function) -> Frame:
    return next((op.frames[0] for op in place.ops if op.frames), Frame("", ""))


def _changed(tree: ViewTree, place: Function) -> list[int]:
    ids = (i for op in place.ops if op.change and op.role != "cut" for i in members(op))
    return tree.index.of(home(place), ids)


def _likeness(tree: ViewTree, numbers: Sequence[int]) -> Hashable:
    ops = (tree.index.ops[number] for number in numbers)
    return frozenset(Counter((op.change, operator(op)) for op in ops).items())


def _add(tree: ViewTree, root: int, view: View, place: Function) -> int:
    number = tree.add(root, _changed(tree, place), _frame(place).title or "change")
    if tree.drawn < data.MOST_VIEWS:
        tree.report(f"view {tree.drawn + 1:,}")
        fill(tree, number, replace(view, program=Program([place])), {})
    return number


def _link_frames(tree: ViewTree, root: int, kind_of: dict[int, int]) -> None:
    """Let each outermost frame of the first picture open the rewrite that has its changed ops."""
    scene, frames = tree.views[root].scene, tree.views[root].frames
    assert scene is not None
    for box in scene.boxes:
        at = box.group
        while at is not None and scene.groups[at].parent is not None:
            at = scene.groups[at].parent
        if at is not None and box.look.form != "dashed":
            ops = tree.index.of(box.graph, box.members)
            frames[at] = frames[at] or [kind_of[op] for op in ops if op in kind_of][:1]
