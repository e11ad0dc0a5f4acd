"""Decide what to fold: an overview within a budget of boxes, or scopes to a fixed depth."""

from __future__ import annotations

import itertools
import re
from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import NamedTuple

from ..ir.equality import signature
from ..ir.graph import each_function, positions, producers, with_functions
from ..ir.operators import family, is_glue, operator
from ..ir.scopes import in_scope, infer_scopes
from ..ir.spelling import title
from ..ir.weights import is_lookup, weight_ids
from ..model import Function, Op, Program
from . import tidy
from .boxes import to_boxes
from .budget import Picture
from .fans import without_fans
from .repeats import Wiring, find_repeats
from .stretches import gather_arithmetic, make_room, shorten_rows
from .tree import UNUSED, Node, scope_tree, side_ids

MOST_UNFOLDED = 150  # ops
MOST_BOXES = 60
_TOO_FEW_TO_FOLD = 6  # ops
_SMALLEST_BUDGET = 4  # boxes
_COSTLY = 0.02  # of the cost. Glue with more keeps its box
_MOST_TERMINALS = 6  # boxes for inputs, and as many for outputs


class Priorities(NamedTuple):
    shares: Callable[[str, list[Op]], Mapping[str, float]]  # of the cost, for ops of a function
    is_search: bool  # whether to follow the cost down, rather than to show a little of everything


def fold_scopes(program: Program, depth: int | None) -> Program:
    """Make one box of each scope at `depth` (None: of none), and frame the scopes above them."""

    def fold(ops: list[Op]) -> list[Op]:
        ops = infer_scopes(ops)
        if depth is not None:
            ops = tidy.skip_idle_ops(ops)
        inner, sources, sinks = _split_terminals(ops)
        order, root = scope_tree(inner)
        opened = {node for node in root.walk() if depth is None or len(node.scope) < depth}
        terminals = [[op] for op in sources], [[op] for op in sinks]
        return to_boxes(order, root, opened, terminals)

    return each_function(program, fold)


class Overview:
    """A program's groups and repeats, from which an overview of any size can be drawn."""

    def __init__(self, program: Program, priorities: Priorities) -> None:
        self.program = program
        entry, *others = program.functions
        fingerprints = _fingerprints(program)
        # A loop's body may hold the whole model.
        largest = max(others, key=lambda function: len(function.ops), default=entry)
        main = [entry, largest] if len(largest.ops) > len(entry.ops) else [entry]
        self.outlines = {f.name: _Outline(f, fingerprints, priorities) for f in main}

    def within(self, budget: int) -> Program:
        """In about this many boxes. The other functions are drawn only if all of them fit."""
        functions = []
        for at, (name, outline) in enumerate(self.outlines.items()):
            functions.append(Function(name, outline.boxes(budget // (len(self.outlines) - at))))
            budget -= len(functions[-1].ops)
        others = [f for f in self.program.functions if f.name not in self.outlines]
        if sum(len(function.ops) for function in others) <= budget:
            functions += others
        return with_functions(self.program, functions, "in other functions (see --function)")


class _Outline:
    """One function as a tree of modules and repeats."""

    def __init__(
        self, function: Function, prints: Mapping[str, Hashable], priorities: Priorities
    ) -> None:
        self.whole = function.ops
        ops = tidy.skip_idle_ops(tidy.with_likely_scopes(tidy.without_tokens(function.ops)))
        side = side_ids(ops)
        strays = tidy.stray_ids(ops, side)
        ops = [in_scope(o, (), o) if o.id in strays else o for o in tidy.move_helpers(ops, side)]
        inner, self.sources, self.sinks = _split_terminals(ops)
        bundles = tidy.view_chains(ops, side) | dict.fromkeys(strays, UNUSED)
        self.order, self.root = scope_tree(inner, side, bundles)
        self.heights, self.side = _heights(ops), side
        self.shares = priorities.shares(function.name, self.order)
        self.sums = [0, *itertools.accumulate(self.shares[op.id] for op in self.order)]
        self.is_search = priorities.is_search
        self.wiring = Wiring(self.order + self.sources + self.sinks, prints, weight_ids(ops))
        find_repeats(self.root, self.wiring)
        self.least_share = min(self.shares.values(), default=0)
        self.work: dict[Node, float] = {}  # the share that a node has beyond its number of ops
        self.glue: set[Node] = set()
        self.note_glue(self.root.walk())
        gather_arithmetic(self.root, self.order, self.glue)
        self.note_glue(self.root.groups())

    def boxes(self, budget: int) -> list[Op]:
        if len(self.order) <= _TOO_FEW_TO_FOLD and len(self.whole) <= budget // 2:
            return fold_scopes(Program([Function("", self.whole)]), None).functions[0].ops
        most = min(budget // 2, _MOST_TERMINALS)
        terminals = _gather(self.sources, most, self.heights), _gather(self.sinks, most, {})
        budget = max(budget - sum(map(len, terminals)), _SMALLEST_BUDGET)
        if not self.order:
            return to_boxes([], self.root, set(), terminals)
        shorten_rows(self.root, self.wiring, budget, self.glue)
        self.note_glue(self.root.groups())
        make_room(self.root, self.cost, budget, self.glue)
        self.note_glue(self.root.groups())
        picture = Picture(self.root, self.order, self.cost, self.glue, self.is_search)
        boxes = to_boxes(self.order, self.root, picture.opened(budget), terminals, self.glue)
        return without_fans(boxes)

    def cost(self, node: Node) -> float:
        return self.sums[node.stop] - self.sums[node.start]

    def note_glue(self, nodes: Iterable[Node]) -> None:
        """Glue only moves data about or prepares masks, and costs next to nothing."""
        for node in reversed([node for node in nodes if node not in self.work]):
            if node.kind == "op":
                op = self.order[node.start]
                self.work[node] = self.shares[op.id] - self.least_share
                is_aside = op.id in self.side and family(op) in ("arithmetic", "other")
                is_light = is_aside or (is_glue(operator(op)) and not is_lookup(op))
                is_idle = op.role == "op" and is_light
            else:
                self.work[node] = sum(self.work[child] for child in node.children)
                is_idle = node.kind == "plumbing" or self.glue.issuperset(node.children)
            if is_idle and self.work[node] < _COSTLY and node.kind != "repeat":
                self.glue.add(node)


def _fingerprints(program: Program) -> dict[str, Hashable]:
    """Equal for functions with equal ops and wiring, so that layers with bodies can repeat."""
    numbers: dict[Hashable, int] = {}
    prints: dict[str, Hashable] = {}
    for function in reversed(program.functions[1:]):
        position = positions(function.ops)
        weights = weight_ids(function.ops)
        content = tuple(
            (
                signature(op, prints, weights),
                repr(op.notes.get("index")),  # which of its caller's operands an input is
                tuple(ref and (position[ref[0]], ref[1]) for ref in op.inputs),
            )
            for op in function.ops
        )
        prints[function.name] = numbers.setdefault(content, len(numbers))
    return prints


def _split_terminals(ops: list[Op]) -> tuple[list[Op], list[Op], list[Op]]:
    """Separate the inputs, outputs and cuts, which no fold may swallow."""
    used = {producer for op in ops for producer in producers(op)}
    inner: list[Op] = []
    sources: list[Op] = []
    sinks: list[Op] = []
    for op in ops:
        if op.role in ("input", "cut") and not any(op.inputs):
            sources.append(op)
        else:
            (sinks if op.role in ("output", "cut") and op.id not in used else inner).append(op)
    return inner, sources, sinks


def _gather(ops: list[Op], most: int, heights: Mapping[str, int]) -> list[list[Op]]:
    """Put too many inputs or outputs together: by name if that is enough, else all but the main."""
    if len(ops) <= most:
        return [[op] for op in ops]
    by_name: dict[tuple[str, str], list[Op]] = {}
    for op in ops:
        by_name.setdefault((op.role, re.sub(r"\d+", "", title(op))), []).append(op)
    groups = list(by_name.values())
    if len(groups) <= most:
        return groups
    alone = [group[0] for group in groups if len(group) == 1]
    main = sorted(alone, key=lambda op: -heights.get(op.id, 0))[:1]
    return [[op] for op in main] + [[op for op in ops if not main or op is not main[0]]]


def _heights(ops: list[Op]) -> dict[str, int]:
    """The length of the longest path down from each op."""
    heights = {op.id: 0 for op in ops}
    for op in reversed(ops):
        for producer in producers(op):
            heights[producer] = max(heights[producer], heights[op.id] + 1)
    return heights
