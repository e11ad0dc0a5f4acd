"""The tree of a page's views: what each shows, and where each of its boxes and frames leads."""

from __future__ import annotations

import math
import re
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from ...ir.findings import findings
from ...ir.graph import all_ops, by_ids
from ...ir.spelling import joined
from ...model import Frame, Program
from ...scene.data import Box, Scene
from ...scene.view import Origin, View
from ...views.hide import hide_asserts
from ...views.parts import Cutter
from ..cards import card_scene, lines_of
from .index import Index, Scope

MOST_VIEWS = 3000
_ALWAYS_FLAT = 24  # ops, which are drawn one by one
_MAY_BE_FLAT = 150  # ops, which are too if a single box would hold nearly all of them
_NEARLY_ALL = 0.9
_DEEPEST = 16  # steps down; an overview that sheds only a few ops at each would never end
_COUNT = re.compile(r"\s*× \d+$")

# How well a box shows an op, the best first.
ALONE, IN_REPEAT, AS_CONTEXT, INSIDE = range(4)


class Home(NamedTuple):
    """The box that shows an op best."""

    how: int
    view: int
    box: int


@dataclass
class Lead:
    """Where a box leads. `ops` and `opens` have an item for each instance of its repeats."""

    ops: list[int] = field(default_factory=list)  # if it is one op
    opens: list[int] = field(default_factory=list)  # views
    beyond: list[int] = field(default_factory=list)  # of a cut: the ops outside
    jumps: list[int] = field(default_factory=list)  # of a stub: the boxes at its other end


@dataclass(eq=False)
class Chart:
    """One view of the page."""

    number: int
    parent: Chart | None
    ops: list[int]
    title: str
    scope: Scope = ()
    depth: int = 0
    instances: list[int] = field(default_factory=list)  # the views of its repeat, itself included
    is_apart: bool = False  # whether no box opens it, so that its parent's panel must
    scene: Scene | None = None  # None if it is left out
    leads: list[Lead] = field(default_factory=list)  # by box
    frames: list[list[int]] = field(default_factory=list)  # the views that each group opens


class Atlas:
    """Views are drawn from the top down, so that a limit leaves out the deepest."""

    def __init__(self, view: View, origin: Origin, report: Callable[[str], None]) -> None:
        self.view, self.origin, self.report = view, origin, report
        self.index = Index(origin.program)
        program = origin.program if view.options.detail == "full" else hide_asserts(origin.program)
        self.cutters = {f.name: Cutter(f, program.source) for f in program.functions}
        # The boxes of a diff, or of a program that was stored folded, do not list their repeats.
        self.has_instances = view.diff is None and not any(op.frames for op in all_ops(program))
        self.charts: list[Chart] = []
        self.by_ops: dict[frozenset[int], Chart] = {}
        self.waiting: deque[Chart] = deque()
        self.drawn = 0
        self.homes: dict[int, Home] = {}
        self.bodies: dict[str, int] = {}  # the view of each function

    def explore(self) -> None:
        """Start from the overview, and go down to every op of every function."""
        entry, *others = self.cutters
        root = self.new(None, self.ops_of(entry), "overview")
        self.bodies[entry] = root.number
        self.fill(root, self.view, {})
        callers = {
            body: number
            for number, op in reversed(list(enumerate(self.index.ops)))
            for body in op.bodies.values()
        }
        for name in others:
            if ops := self.ops_of(name):
                caller = self.index.functions[callers[name]] if name in callers else entry
                chart = self.chart(self.charts[self.bodies.get(caller, 0)], ops, name)
                self.bodies[name], chart.title, chart.is_apart = chart.number, name, True
        self.draw_waiting()

    def ops_of(self, function: str) -> list[int]:
        ids = (op.id for op in self.cutters[function].function.ops if op.role != "cut")
        return self.index.without_constants(self.index.of(function, ids))

    def new(self, parent: Chart | None, ops: list[int], title: str) -> Chart:
        chart = Chart(len(self.charts), parent, ops, title, depth=parent.depth + 1 if parent else 0)
        self.charts.append(chart)
        return chart

    def chart(self, parent: Chart, ops: list[int], heading: str) -> Chart:
        """The view of these ops. Two ways to the same ops meet in one."""
        key = frozenset(ops)
        if key not in self.by_ops:
            scope = self.index.scope_of(ops)
            is_below = scope[: len(parent.scope)] == parent.scope
            path = ".".join(scope[len(parent.scope) :] if is_below else scope)
            title = path if path and self.index.fills(ops, scope) else joined(": ", [path, heading])
            chart = self.by_ops[key] = self.new(parent, sorted(ops), title)
            chart.scope = scope
            self.waiting.append(chart)
        return self.by_ops[key]

    def draw_waiting(self) -> None:
        while self.waiting and self.drawn < MOST_VIEWS:
            chart = self.waiting.popleft()
            self.report(f"view {self.drawn + 1:,} of {len(self.charts):,}")
            cutter = self.cutters[self.index.functions[chart.ops[0]]]
            part = cutter.part([self.index.ops[number].id for number in chart.ops])
            self.fill(chart, self.picture_of(chart, part.program), part.beyond)

    def picture_of(self, chart: Chart, part: Program) -> View:
        if self.view.diff is not None:
            # An overview's boxes would not show what changed in them. A diff's place has one frame.
            view = self.origin.part(part, True)
            (function,), frames = view.program.functions, (Frame("part", chart.title),)
            function = replace(function, ops=[replace(op, frames=frames) for op in function.ops])
            return replace(view, program=replace(view.program, functions=[function]))
        work = sum(self.index.ops[number].role == "op" for number in chart.ops)
        if work > _ALWAYS_FLAT and chart.depth <= _DEEPEST:
            view = self.origin.part(part, False)
            if self.gets_smaller(chart, view):
                return view
        return self.origin.part(part, True)

    def gets_smaller(self, chart: Chart, view: View) -> bool:
        function, size = self.index.functions[chart.ops[0]], len(chart.ops)
        boxes = [op for op in all_ops(view.program) if op.role != "cut"]
        largest = max(
            (
                len(self.index.without_constants(self.index.of(function, op.members or ())))
                // math.prod(frame.count for frame in op.frames)
                for op in boxes
            ),
            default=size,
        )
        is_one_box = len(boxes) == 1 and not any(frame.count > 1 for frame in boxes[0].frames)
        return not is_one_box and largest < (_NEARLY_ALL * size if size <= _MAY_BE_FLAT else size)

    def fill(self, chart: Chart, view: View, beyond: dict[str, list[str]]) -> None:
        """Give a chart its picture, and make the charts that it leads to."""
        scene = chart.scene = card_scene(view)
        self.drawn += 1
        held = [self.index.of(box.function, box.members) for box in scene.boxes]
        guests = self.guests(chart, held)
        counts = self.counts(scene)

        # What each box holds in each instance of the repeats round it.
        units = []
        for box, numbers in zip(scene.boxes, held):
            count = counts[box.group] * box.count if self.has_instances else 1
            units.append([self.index.without_constants(unit) for unit in _split(numbers, count)])
        whole = [[u + [g for n in u for g in guests.get(n, ())] for u in some] for some in units]
        parents = self.open_frames(chart, scene, counts, whole)

        shown = by_ids(view.program.functions[0].ops) if view.program.functions else {}
        for at, box in enumerate(scene.boxes):
            lead = Lead()
            chart.leads.append(lead)
            if not held[at]:
                names = findings(shown[box.key]).gathered if box.key in shown else ()
                ids = [i for name in names or [box.key] for i in beyond.get(name, [name])]
                lead.beyond = self.index.of(box.function, ids) if box.look.form != "dot" else []
                for number in lead.beyond:
                    if self.index.ops[number].role == "cut":  # where the user's selection ends
                        self.homes.setdefault(number, Home(AS_CONTEXT, chart.number, at))
                continue
            lead.ops = self.main_ops(box, units[at])
            if any(len(unit) > 1 for unit in whole[at]):
                lead.opens = self.instances(parents[box.group], whole[at], _heading(box))
            self.note_homes(chart, at, box, [n for unit in whole[at] for n in unit] + held[at])
        _join_stubs(scene, chart.leads)

    def main_ops(self, box: Box, units: list[list[int]]) -> list[int]:
        """The op that a box is in each instance, though small ones may go with it. Or none."""
        if all(len(unit) == 1 for unit in units):
            return [unit[0] for unit in units]
        main = self.index.numbers.get((box.function, box.key))
        if box.look.doubled or main is None or main not in units[0]:
            return []
        at = units[0].index(main)
        return [unit[at] for unit in units] if len(set(map(len, units))) == 1 else []

    def counts(self, scene: Scene) -> dict[int | None, int]:
        """How many instances each group has, with those of the groups round it."""
        counts: dict[int | None, int] = {None: 1}
        for at, group in enumerate(scene.groups):
            counts[at] = counts[group.parent] * (group.count if self.has_instances else 1)
        return counts

    def guests(self, chart: Chart, held: list[list[int]]) -> dict[int, list[int]]:
        """The ops that are in no box, as they were inlined, by the op that they go with."""
        hosts = {number: number for numbers in held for number in numbers}
        missing = [number for number in chart.ops if number not in hosts]
        for order, near in ((missing[::-1], self.index.users), (missing, self.index.producers)):
            _adopt(hosts, order, near)
        guests: dict[int, list[int]] = {}
        for number in missing:
            if number in hosts:
                guests.setdefault(hosts[number], []).append(number)
        strays = [number for number in missing if number not in hosts]
        if 0 < len(strays) < len(chart.ops):
            self.chart(chart, strays, "ops that the picture leaves out").is_apart = True
        return guests

    def open_frames(
        self, chart: Chart, scene: Scene, counts: dict[int | None, int], held: list[list[list[int]]]
    ) -> dict[int | None, list[int]]:
        """Make a view of each instance of each repeat. Give those that each group lies in."""
        inside: list[list[list[int]]] = [
            [[] for _ in range(counts[at])] for at in range(len(scene.groups))
        ]
        for box, units in zip(scene.boxes, held):
            at = box.group
            while at is not None:
                for number, unit in enumerate(units):
                    inside[at][number * counts[at] // len(units)] += unit
                at = scene.groups[at].parent
        around: dict[int | None, list[int]] = {None: [chart.number]}
        for at, group in enumerate(scene.groups):
            opens = []
            if counts[at] > counts[group.parent] and all(inside[at]):
                title = next((line.text for line in group.lines[1:] if line.text), "repeat")
                opens = self.instances(around[group.parent], inside[at], title)
            chart.frames.append(opens)
            around[at] = opens or around[group.parent]
        return around

    def instances(self, parents: list[int], units: list[list[int]], heading: str) -> list[int]:
        charts = []
        for at, unit in enumerate(units):
            parent = self.charts[parents[at * len(parents) // len(units)]]
            is_numbered = len(units) > len(parents)
            charts.append(self.chart(parent, unit, heading + f" #{at + 1}" * is_numbered))
        numbers = [chart.number for chart in charts]
        for chart in charts:
            if len(numbers) > max(1, len(chart.instances)):
                chart.instances = numbers
        return numbers

    def note_homes(self, chart: Chart, at: int, box: Box, numbers: list[int]) -> None:
        alone = set(chart.leads[at].ops)
        for number in numbers:
            how = INSIDE if number not in alone else ALONE if len(alone) == 1 else IN_REPEAT
            if self.view.diff is not None and (box.look.form == "dashed" or not chart.parent):
                how = max(how, AS_CONTEXT)
            old = self.homes.get(number)
            # Of the boxes that hold an op among others, the last is the smallest.
            if old is None or how < old.how or how == old.how == INSIDE:
                self.homes[number] = Home(how, chart.number, at)

    def settle_the_rest(self) -> None:
        """A constant is shown where its first user is, and an assert with what it checks."""
        hosts = {number: number for number in self.homes}
        rest = [number for number in range(len(self.index.ops)) if number not in hosts]
        _adopt(hosts, [n for n in rest[::-1] if n in self.index.constants], self.index.users)
        if self.view.diff is None:
            _adopt(hosts, rest, self.index.producers)
        for number in rest:
            if number in hosts:
                self.homes[number] = self.homes[hosts[number]]._replace(how=INSIDE)


def _adopt(hosts: dict[int, int], numbers: Iterable[int], near: Sequence[list[int]]) -> None:
    """Give each op the host of its first neighbour that has one."""
    for number in numbers:
        host = next((hosts[other] for other in near[number] if other in hosts), None)
        if host is not None:
            hosts.setdefault(number, host)


def _split(numbers: list[int], count: int) -> list[list[int]]:
    count, size = min(count, len(numbers)), len(numbers)
    return [numbers[at * size // count : (at + 1) * size // count] for at in range(count)]


def _heading(box: Box) -> str:
    return _COUNT.sub("", "".join(line.text for line in lines_of(box) if line.bold))


def _join_stubs(scene: Scene, leads: list[Lead]) -> None:
    """Each end of a long edge leads to the other."""
    places = {box.key: at for at, box in enumerate(scene.boxes)}
    starts: dict[str, list[int]] = {}
    for at, box in enumerate(scene.boxes):
        if not box.members:
            leads[at].jumps = [places[key] for key in box.continues]
        for key in box.continues:
            starts.setdefault(key, []).append(at)
    for edge in scene.edges:
        head, lead = scene.boxes[places[edge.head]], leads[places[edge.head]]
        if head.look.form == "dashed" and not (head.members or lead.beyond):
            lead.jumps = starts.get(edge.tail, [])
