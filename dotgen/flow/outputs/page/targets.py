"""Where each box and frame of a view leads, and which box shows each op best."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from ....picture.cards import lines_of
from ....picture.page.data import ALONE, AS_CONTEXT, IN_REPEAT, INSIDE, Home, Targets
from ....picture.scene import Box, Scene
from ...ir.findings import findings
from ...ir.graph import by_ids
from ...model import Op
from ...scene import captions
from ...scene.build import card_scene
from ...scene.view import View
from .index import Index
from .tree import Instances, ViewTree

_COUNT = re.compile(r"\s*× \d+$")


def fill(tree: ViewTree, number: int, picture: View, beyond: dict[str, list[str]]) -> None:
    """Give a view its picture, and make the views that it leads to."""
    index, view, scene = tree.index, tree.views[number], card_scene(picture)
    in_summary = captions.lines(picture)[0] if tree.view.diff is None else ""
    view.scene, scene.caption = scene, [line for line in scene.caption if line != in_summary]
    tree.drawn += 1
    held = [index.of(box.graph, box.members) for box in scene.boxes]
    inlined = _inlined_ops(index, index.without_constants(view.entries), held)
    counts: dict[int | None, int] = {None: 1}  # of each frame, with those of the frames round it
    for at, group in enumerate(scene.groups):
        counts[at] = counts[group.parent] * (group.count if tree.has_instances else 1)

    own: list[Instances] = []
    for box, ops in zip(scene.boxes, held):
        count = counts[box.group] * box.count if tree.has_instances else 1
        own.append([index.without_constants(unit) for unit in _split(ops, count)])
    whole = [[u + [i for n in u for i in inlined.get(n, ())] for u in some] for some in own]
    shown = by_ids(picture.program.functions[0].ops) if picture.program.functions else {}
    parents = _open_frames(tree, number, scene, counts, whole, _frame_paths(scene, shown))

    for at, box in enumerate(scene.boxes):
        targets, made = Targets(), shown.get(box.key)
        view.targets.append(targets)
        if not held[at]:
            names = (made and findings(made).gathered) or [box.key]
            ids = [i for name in names for i in beyond.get(name, [name])]
            targets.beyond = index.of(box.graph, ids) if box.look.form != "dot" else []
            for op in targets.beyond:
                if index.ops[op].role == "cut":  # where the user's selection ends
                    tree.homes.setdefault(op, Home(AS_CONTEXT, number, at))
            continue
        targets.entries = _main_ops(index, box, own[at])
        targets.beyond = [index.captures[op][0] for op in targets.entries if op in index.captures]
        if any(len(unit) > 1 for unit in whole[at]):
            depth = len(made.scope) if made and made.kind == "module" else None
            heading = _COUNT.sub("", "".join(line.text for line in lines_of(box) if line.bold))
            targets.opens = tree.instances(parents[box.group], whole[at], heading, depth)
        _note_homes(tree, number, at, box, [n for unit in whole[at] for n in unit] + held[at])
    _join_stubs(scene, view.targets)
    _gather_the_rest(tree, number)


def _split(numbers: list[int], count: int) -> Instances:
    count, size = min(count, len(numbers)), len(numbers)
    return [numbers[at * size // count : (at + 1) * size // count] for at in range(count)]


def _inlined_ops(index: Index, ops: Sequence[int], held: list[list[int]]) -> dict[int, list[int]]:
    """Return the ops that are in no box, by the op that they go with."""
    hosts = {op: op for some in held for op in some}
    missing = [op for op in ops if op not in hosts]
    _adopt(hosts, reversed(missing), index.users)
    _adopt(hosts, missing, index.producers)
    inlined: dict[int, list[int]] = {}
    for op in filter(hosts.__contains__, missing):
        inlined.setdefault(hosts[op], []).append(op)
    return inlined


def _adopt(hosts: dict[int, int], numbers: Iterable[int], near: Sequence[list[int]]) -> None:
    """Give each op the host of its first neighbour that has one."""
    for number in numbers:
        host = next((hosts[other] for other in near[number] if other in hosts), None)
        if host is not None:
            hosts.setdefault(number, host)


def _main_ops(index: Index, box: Box, units: Instances) -> list[int]:
    """Return the op that a box is in each instance, if any. Glue may go with it."""
    if all(len(unit) == 1 for unit in units):
        return [unit[0] for unit in units]
    main = index.numbers.get((box.graph, box.key))
    if box.look.doubled or main is None or main not in units[0]:
        return []
    at = units[0].index(main)
    return [unit[at] for unit in units] if len(set(map(len, units))) == 1 else []


def _frame_paths(scene: Scene, shown: dict[str, Op]) -> dict[int, str]:
    """Return the path of the module that each frame is round, in its first instance."""
    paths: dict[int, str] = {}
    for box in (box for box in scene.boxes if box.key in shown):
        groups, at = [], box.group
        while at is not None:
            groups.append(at)
            at = scene.groups[at].parent
        paths.update(zip(reversed(groups), (frame.path for frame in shown[box.key].frames)))
    return paths


def _open_frames(
    tree: ViewTree,
    number: int,
    scene: Scene,
    counts: dict[int | None, int],
    held: list[Instances],
    paths: dict[int, str],
) -> dict[int | None, list[int]]:
    """Make a view of each instance of each frame, and return the repeats' that each lies in."""
    inside: list[Instances] = [[[] for _ in range(counts[at])] for at in range(len(scene.groups))]
    for box, units in zip(scene.boxes, held):
        at = box.group
        while at is not None:
            for instance, unit in enumerate(units):
                inside[at][instance * counts[at] // len(units)] += unit
            at = scene.groups[at].parent
    around: dict[int | None, list[int]] = {None: [number]}
    for at, group in enumerate(scene.groups):
        opens, around[at] = [], around[group.parent]
        if counts[at] > counts[group.parent] and all(inside[at]):
            title = next((line.text for line in group.lines[1:] if line.text), "repeat")
            opens = around[at] = tree.instances(around[group.parent], inside[at], title)
        elif paths.get(at) in tree.index.scopes and all(inside[at]):
            opens = _module_views(tree, number, inside[at], len(tree.index.scopes[paths[at]]))
        tree.views[number].frames.append(opens)
    return around


def _module_views(tree: ViewTree, number: int, units: Instances, depth: int) -> list[int]:
    """Return the view of the module that each instance of a frame is, if that is a step down."""
    views = []
    for unit in units:
        scopes = Counter(tuple(tree.index.ops[op].scope[:depth]) for op in unit)
        scope = max(scopes, key=lambda scope: (len(scope), scopes[scope]))
        if len(tree.index.modules.get(scope, ())) < len(tree.views[number].entries):
            views.append(tree.module_view(scope))
    return [view for view in views if view is not None]


def _note_homes(tree: ViewTree, number: int, at: int, box: Box, ops: list[int]) -> None:
    """Make this box the home of each of its ops that no other box shows better."""
    view = tree.views[number]
    alone = set(view.targets[at].entries)
    for op in ops:
        how = INSIDE if op not in alone else ALONE if len(alone) == 1 else IN_REPEAT
        if tree.view.diff is not None and (box.look.form == "dashed" or view.parent is None):
            how = max(how, AS_CONTEXT)
        old = tree.homes.get(op)
        # Of the boxes that hold an op among others, the last is the smallest.
        if old is None or how < old.how or how == old.how == INSIDE:
            tree.homes[op] = Home(how, number, at)


def house_the_rest(tree: ViewTree) -> None:
    """Show each constant where its first user is, and each assert with what it checks."""
    index, hosts = tree.index, {op: op for op in tree.homes}
    rest = [op for op in range(len(index.ops)) if op not in hosts]
    _adopt(hosts, [op for op in rest[::-1] if op in index.constants], index.users)
    if tree.view.diff is None:
        _adopt(hosts, rest, index.producers)
    for op in filter(hosts.__contains__, rest):
        tree.homes[op] = tree.homes[hosts[op]]._replace(how=INSIDE)


def _join_stubs(scene: Scene, targets: list[Targets]) -> None:
    """Let the stub at each end of a long edge lead to the boxes at its other end."""
    places = {box.key: at for at, box in enumerate(scene.boxes)}
    heads = {edge.tail: places[edge.head] for edge in scene.edges}
    users: dict[str, list[int]] = {}
    for at, box in enumerate(scene.boxes):
        if not box.members:
            targets[at].jumps = [places[key] for key in box.continues]
        for key in box.continues:
            users.setdefault(key, []).append(at if box.members else heads.get(box.key, at))
    for edge in scene.edges:
        head, end = scene.boxes[places[edge.head]], targets[places[edge.head]]
        if head.look.form == "dashed" and not (head.members or end.beyond):
            end.jumps = users.get(edge.tail, [])


def _gather_the_rest(tree: ViewTree, number: int) -> None:
    """Make one view of the ops that this one neither draws nor leads to."""
    view = tree.views[number]
    reached = {op for targets in view.targets for op in targets.entries}
    for opens in [*view.frames, *(targets.opens for targets in view.targets)]:
        reached.update(op for inner in opens for op in tree.views[inner].entries)
    rest = [op for op in tree.index.drawn(view.entries) if op not in reached]
    if 0 < len(rest) < len(view.entries) and tree.view.diff is None:
        tree.views[tree.view_of(number, rest, "small ops between the boxes")].is_apart = True
