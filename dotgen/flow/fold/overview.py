"""Decide what to fold: an overview within a budget of boxes, or scopes to a fixed depth."""

from __future__ import annotations

import re
from collections.abc import Hashable, Mapping

from ..ir.equality import signature
from ..ir.graph import each_function, positions, producers, with_functions
from ..ir.scopes import in_scope, infer_scopes
from ..ir.spelling import title
from ..ir.weights import weight_ids
from ..model import Function, Op, Program
from . import tidy
from .boxes import to_boxes
from .budget import nodes_to_open
from .repeats import Wiring, find_repeats
from .stretches import shorten_rows
from .tree import UNUSED, scope_tree, side_ids

MOST_UNFOLDED = 150  # ops
MOST_BOXES = 60
_BOXES_PER_TERMINAL = 10  # inputs get one box in this many, and so do outputs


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
        return to_boxes(order, root, opened, *terminals)

    return each_function(program, fold)


def overview(program: Program) -> Program:
    """Draw a small program in full, and a large one in at most MOST_BOXES boxes."""
    if sum(len(function.ops) for function in program.functions) <= MOST_UNFOLDED:
        return fold_scopes(program, None)
    entry, *others = program.functions
    fingerprints = _fingerprints(program)
    # A loop's body may hold the whole model. Small bodies are drawn only if all of them fit.
    largest = max(others, key=lambda function: len(function.ops), default=entry)
    shares = len(largest.ops) > len(entry.ops)
    budget = MOST_BOXES // 2 if shares else MOST_BOXES
    functions = [Function(entry.name, _overview(entry.ops, budget, fingerprints))]
    left = MOST_BOXES - len(functions[0].ops)
    if shares:
        others.remove(largest)
        functions.append(Function(largest.name, _overview(largest.ops, left, fingerprints)))
        left -= len(functions[1].ops)
    if sum(len(function.ops) for function in others) <= left:
        functions += others
    return with_functions(program, functions, "in other functions (see --function)")


def _overview(ops: list[Op], budget: int, fingerprints: Mapping[str, Hashable]) -> list[Op]:
    if len(ops) <= budget // 2:
        return fold_scopes(Program([Function("", ops)]), None).functions[0].ops
    ops = tidy.skip_idle_ops(infer_scopes(tidy.without_tokens(ops)))
    side = side_ids(ops)
    strays = tidy.stray_ids(ops, side)
    ops = [in_scope(op, (), op) if op.id in strays else op for op in tidy.move_helpers(ops, side)]
    inner, sources, sinks = _split_terminals(ops)
    order, root = scope_tree(
        inner, side, tidy.view_chains(ops, side) | dict.fromkeys(strays, UNUSED)
    )
    source_groups = _gather(sources, budget // _BOXES_PER_TERMINAL, _heights(ops))
    sink_groups = _gather(sinks, budget // _BOXES_PER_TERMINAL, {})
    budget -= len(source_groups) + len(sink_groups)

    wiring = Wiring(order + sources + sinks, fingerprints, weight_ids(ops))
    find_repeats(root, wiring)
    shorten_rows(root, wiring, budget)
    opened = nodes_to_open(root, budget, [op.type for op in order])
    return to_boxes(order, root, opened, source_groups, sink_groups)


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
