"""Draw a page's views from the top down, so that a limit leaves out the deepest."""

from __future__ import annotations

import math
import shlex
from collections.abc import Sequence
from dataclasses import replace

from ....picture.page import data
from ...ir.graph import all_ops
from ...model import Frame, Program
from ...scene.view import View
from ...views.hide import hide_asserts
from ...views.parts import Cutter
from .index import Index
from .targets import fill
from .tree import ViewTree

_ALWAYS_FLAT = 24  # ops, which are drawn one by one
_MAY_BE_FLAT = 150  # ops, which are too if a single box would hold nearly all of them
_NEARLY_ALL = 0.9
_DEEPEST = 16  # steps down; an overview that sheds only a few ops at each would never end
_MOST_FOCUSED = 20  # ops in the flags for a view that is left out


def cutters_of(tree: ViewTree) -> dict[str, Cutter]:
    """Return what cuts views out of each function."""
    whole = tree.origin.program
    program = whole if tree.view.options.detail == "full" else hide_asserts(whole)
    return {f.name: Cutter(f, program.source) for f in program.functions}


def explore(tree: ViewTree, cutters: dict[str, Cutter]) -> None:
    """Start from the overview, and go down to every op of every function."""

    def ops_of(function: str) -> list[int]:
        ids = (op.id for op in cutters[function].function.ops if op.role != "cut")
        return tree.index.without_constants(tree.index.of(function, ids))

    entry, *others = cutters
    root = tree.bodies[entry] = tree.add(None, ops_of(entry), "overview")
    fill(tree, root, tree.view, {})
    callers = {
        body: tree.index.functions[number]
        for number, op in reversed(list(enumerate(tree.index.ops)))
        for body in op.bodies.values()
    }
    for name in others:
        if ops := ops_of(name):
            caller = tree.bodies.get(callers.get(name, entry), root)
            body = tree.bodies[name] = tree.view_of(caller, ops, name)
            tree.views[body].title, tree.views[body].is_apart = name, True
    draw_waiting(tree, cutters)


def draw_waiting(tree: ViewTree, cutters: dict[str, Cutter]) -> None:
    while tree.waiting and tree.drawn < data.MOST_VIEWS:
        number = tree.waiting.popleft()
        tree.report(f"view {tree.drawn + 1:,} of {len(tree.views):,}")
        ops = tree.views[number].entries
        part = cutters[tree.index.functions[ops[0]]].part([tree.index.ops[op].id for op in ops])
        fill(tree, number, _picture(tree, number, part.program), part.beyond)


def _picture(tree: ViewTree, number: int, part: Program) -> View:
    ops = tree.views[number].entries
    if tree.view.diff is not None:
        # An overview's boxes would not show what changed in them. A diff's place has one frame.
        view = tree.origin.part(part, True)
        (function,), frames = view.program.functions, (Frame("part", tree.views[number].title),)
        function = replace(function, ops=[replace(op, frames=frames) for op in function.ops])
        return replace(view, program=replace(view.program, functions=[function]))
    work = sum(tree.index.ops[op].role == "op" for op in ops)
    if work > _ALWAYS_FLAT and tree.depths[number] <= _DEEPEST:
        view = tree.origin.part(part, False)
        if _gets_smaller(tree.index, ops, view):
            return view
    return tree.origin.part(part, True)


def _gets_smaller(index: Index, ops: Sequence[int], view: View) -> bool:
    """Whether each box of this picture holds clearly fewer ops than the whole."""
    function, size = index.functions[ops[0]], len(ops)
    boxes = [op for op in all_ops(view.program) if op.role != "cut"]
    largest = max(
        (
            len(index.without_constants(index.of(function, op.members or ())))
            // math.prod(frame.count for frame in op.frames)
            for op in boxes
        ),
        default=size,
    )
    is_one_box = len(boxes) == 1 and not any(frame.count > 1 for frame in boxes[0].frames)
    return not is_one_box and largest < (_NEARLY_ALL * size if size <= _MAY_BE_FLAT else size)


def flags_for(view: data.PageView, index: Index) -> str:
    """Return the flags for a page that starts at a view which this one leaves out."""
    if view.is_group:
        return f"--scope {shlex.quote(view.group)}"
    steps: dict[int, int] = {}  # from each op down to the nearest end
    for op in sorted(view.entries, reverse=True):
        steps[op] = min((steps[user] + 1 for user in index.users[op] if user in steps), default=0)
    ends = [index.ops[op].id for op in view.entries if not steps[op]]
    focus = [f"--focus={shlex.quote(op_id)}" for op_id in ends[:_MOST_FOCUSED]]
    return " ".join([*focus, f"--depth {max([1, *steps.values()])} --fold auto"])
