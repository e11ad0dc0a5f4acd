"""Decide what to fold: an overview within a budget of boxes, or scopes to a fixed depth."""

from __future__ import annotations

import heapq
import re
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace

from ..facts import title
from ..families import bare_name, family, reads_only_shape
from ..model import Function, Op, Program, Ref
from .boxes import to_boxes
from .common import (
    common_prefix,
    components,
    each_function,
    output,
    producers,
    users_of,
    with_functions,
)
from .repeats import Wiring, find_repeats, node_keys, signature
from .scopes import UNUSED, Node, in_scope, infer_scopes, is_inside, scope_tree, side_ids
from .stretches import shorten_rows

MOST_UNFOLDED = 150  # ops
MOST_BOXES = 60
_ENOUGH_BOXES = 30  # past this, only a repeated block is worth opening
_FEW_BOXES = 10  # below this, anything is
_NO_OPS = ("to", "alias", "contiguous", "identity", "cast", "float", "typeas")


def fold_scopes(program: Program, depth: int | None) -> Program:
    """Make one box of each scope at `depth` (None: of none), and frame the scopes above them."""

    def fold(ops: list[Op]) -> list[Op]:
        ops = infer_scopes(ops)
        if depth is not None:
            ops = _skip_no_ops(ops)
        inner, sources, sinks = _split_terminals(ops)
        order, root = scope_tree(inner)
        opened = {node for node in root.walk() if depth is None or len(node.scope) < depth}
        terminals = [[op] for op in sources], [[op] for op in sinks]
        return to_boxes(order, root, opened, *terminals)

    return each_function(program, fold, "")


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
    ops = _skip_no_ops(infer_scopes(_without_tokens(ops)))
    side = side_ids(ops)
    strays = _strays(ops, side)
    ops = [in_scope(op, (), op) if op.id in strays else op for op in _move_helpers(ops, side)]
    inner, sources, sinks = _split_terminals(ops)
    order, root = scope_tree(inner, side, _view_chains(ops, side) | dict.fromkeys(strays, UNUSED))
    source_groups = _gather(sources, budget // 10, _heights(ops))
    sink_groups = _gather(sinks, budget // 10, {})
    budget -= len(source_groups) + len(sink_groups)

    wiring = Wiring(order + sources + sinks, fingerprints)
    find_repeats(root, wiring)
    shorten_rows(root, wiring, budget)
    opened = _choose(root, budget, [op.type for op in order])
    return to_boxes(order, root, opened, source_groups, sink_groups)


def _choose(root: Node, budget: int, types: Sequence[str]) -> set[Node]:
    """Open the nodes that stand for the most ops first, for as long as that tells enough."""
    shapes = node_keys(root, types)
    repeated: dict[Node, int] = {}  # the ops that lie in repeats
    for node in reversed(list(root.walk())):
        inside = sum(repeated[child] for child in node.children)
        repeated[node] = node.size if node.kind == "repeat" else inside
    holders = {node for node, count in repeated.items() if 2 * count >= node.size}

    def room(node: Node, parent: Node, share: float) -> int:
        """The size that the picture may reach by opening this node."""
        spare = budget if boxes < _FEW_BOXES else 0
        if node.kind == "similar" and node.children[0].kind == "op":
            return 0
        if node.kind == "similar":
            return (
                budget if parent.kind != "similar" and shapes[node.children[0]] not in seen else 0
            )
        if shapes[node] in seen and node not in holders:
            return spare  # the same block in another size is already open
        if parent.kind in ("repeat", "similar") or node in holders:
            return budget if share > 0.03 else _ENOUGH_BOXES
        kinds = {child.kind for child in node.children}
        if node.kind == "plumbing" or (node.kind == "module" and kinds == {"op"}):
            return spare if share > 0.5 else 0
        # A module's name tells more than arbitrary cuts through it.
        return spare or (0 if node.kind == "module" and "stretch" in kinds else _ENOUGH_BOXES)

    opened: set[Node] = set()
    seen: set[int] = set()
    boxes = 1
    queue = [(-root.size, 0, 0, root, root)]
    while queue:
        weight, _, level, node, parent = heapq.heappop(queue)
        # Inside an open repeat, each value that is handed on may need a dot.
        cost = len(node.children) - 1 + len(set(parent.carried.values()))
        if node.kind == "op":
            continue
        if cost > 0 and node is not root:
            if boxes + cost > min(budget, room(node, parent, -weight / root.size)):
                continue
            seen.add(shapes[node])
        opened.add(node)
        boxes += cost
        for child in node.children:
            is_sample = node.kind in ("repeat", "similar") and child is node.children[0]
            scaled = weight if is_sample else weight * child.size // node.size
            heapq.heappush(queue, (scaled, child.start, level + 1, child, node))
    return opened


def _fingerprints(program: Program) -> dict[str, Hashable]:
    """Equal for functions with equal ops and wiring, so that layers with bodies can repeat."""
    numbers: dict[Hashable, int] = {}
    prints: dict[str, Hashable] = {}
    for function in reversed(program.functions[1:]):
        position = {op.id: at for at, op in enumerate(function.ops)}
        content = tuple(
            (signature(op, prints), tuple(ref and (position[ref[0]], ref[1]) for ref in op.inputs))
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


def _without_tokens(ops: list[Op]) -> list[Op]:
    """Drop the edges that carry no data, which chain all of a trace's inputs and outputs."""
    tokens = {(op.id, at) for op in ops for at, value in enumerate(op.outputs) if value.scratch}
    return [
        op
        if tokens.isdisjoint(op.inputs)
        else replace(op, inputs=[None if ref in tokens else ref for ref in op.inputs])
        for op in ops
    ]


def _skip_no_ops(ops: list[Op]) -> list[Op]:
    """Where a module hands back its input untouched, let outsiders read the original.

    torch.export takes a residual from the idle cast inside the norm. Folded as it is, that would
    draw the residual leaving the norm, which is another architecture. Where the types are not
    known, the cast may do something, so it is taken out of the module instead.
    """
    by_id = {op.id: op for op in ops}
    users = users_of(ops)
    originals: dict[str, Ref] = {}
    result = []
    for op in ops:
        if not originals.keys().isdisjoint(producers(op)):
            inputs = list(op.inputs)
            for slot, ref in enumerate(inputs):
                if ref and ref[0] in originals and not is_inside(op, by_id[ref[0]].scope):
                    inputs[slot] = originals[ref[0]]
            op = replace(op, inputs=inputs)
        first = op.inputs[0] if op.inputs else None
        if first and len(op.outputs) <= 1 and bare_name(op.type) in _NO_OPS:
            before, after = output(by_id[first[0]], first[1]), output(op, 0)
            facts = [(v.dtype, v.shape, v.notes.get("device")) for v in (before, after)]
            if after.dtype and after.shape is not None and facts[0] == facts[1]:
                originals[op.id] = originals.get(first[0], first)
            elif not is_inside(by_id[first[0]], op.scope):
                outside = [by_id[u] for u in users[op.id] if not is_inside(by_id[u], op.scope)]
                if 0 < len(outside) < len(users[op.id]):
                    op = in_scope(op, common_prefix(op.scope, outside[0].scope), op)
        result.append(op)
    return result


def _strays(ops: list[Op], side: set[str]) -> set[str]:
    """Dead arithmetic that is joined to no input, output or real work."""
    edges = ((producer, op.id) for op in ops for producer in producers(op))
    numbers = components([op.id for op in ops], edges)
    live = {numbers[op.id] for op in ops if op.id not in side or op.role != "op"}
    return {op.id for op in ops if numbers[op.id] not in live}


def _view_chains(ops: list[Op], side: set[str]) -> dict[str, int]:
    """Number the unbranched runs of reshapes, transposes and casts on the main path."""
    users = users_of(ops)
    chains: dict[str, int] = {}
    for at, op in enumerate(ops):
        sources = list(producers(op))
        if len(sources) == 1 and op.id not in side and family(op) == "view":
            goes_on = sources[0] in chains and len(users[sources[0]]) == 1
            chains[op.id] = chains[sources[0]] if goes_on else UNUSED - 1 - at
    return chains


def _move_helpers(ops: list[Op], side: set[str]) -> list[Op]:
    """Put shape and mask arithmetic where it is used.

    What only one module uses joins that module. What the first layer computes for all the others
    leaves it, as that layer would otherwise differ from them.
    """
    users = users_of(ops)
    moved: dict[str, Op] = {}
    fixed: set[str] = set()  # what depends on no data from an input
    for op in ops:
        if op.role != "input" and (reads_only_shape(op) or fixed.issuperset(producers(op))):
            fixed.add(op.id)
    for op in reversed(ops):
        near = [moved[user] for user in dict.fromkeys(users[op.id])]
        if near and op.id in side and op.role in ("op", "constant"):
            scope = tuple(near[0].scope)
            for user in near[1:]:
                scope = common_prefix(scope, user.scope)
            outer = common_prefix(scope, op.scope)
            if outer == tuple(op.scope) and op.id in fixed and not op.scope:
                op = in_scope(op, scope, near[0])
            elif len(outer) < len(op.scope) and _is_layer(op.scope[len(outer) :], near, len(outer)):
                op = in_scope(op, outer, op)
        moved[op.id] = op
    return [moved[op.id] for op in ops]


def _is_layer(scope: Sequence[str], users: list[Op], depth: int) -> bool:
    """Whether the scope is a numbered layer whose value reaches beyond the next one."""
    outside = {user.scope[depth] if user.scope[depth:] else "" for user in users} - {scope[0]}
    return scope[0][-1:].isdecimal() and (len(outside) > 1 or "" in outside)
