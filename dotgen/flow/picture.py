"""Draw a program that the views have prepared."""

from __future__ import annotations

import math
from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Any

from ..dot import Cell, Cluster, Graph, Port, Table, Text
from . import facts, labels, theme
from .families import family
from .model import CAPTURED, CARRIED, Frame, Function, Op, Program
from .options import Options
from .readers.common import UniqueNames
from .views.common import output, producers
from .views.fold import MOST_UNFOLDED
from .views.scopes import scope_sizes
from .views.stubs import STUB, stub_long_edges

_MOST_CALLERS = 4  # that get an edge to a function; the others only name it
_HUNKS_IN_A_ROW = 5
_LARGE = 2000  # nodes


@dataclass
class _Canvas:
    graph: Graph
    options: Options
    hottest: float
    total_time: float
    is_diff: bool
    is_small: bool
    keys: dict[tuple[str, str], str] = field(default_factory=dict)  # (function, op) -> node
    legend: dict[str, None] = field(default_factory=dict)


def to_graph(program: Program, options: Options, summary: str | None = None) -> Graph:
    """`summary` is a diff's; it replaces the caption's tally of ops."""
    caption = [facts.tally(program) if summary is None else summary]
    program = stub_long_edges(program)
    ops = [op for function in program.functions for op in function.ops]
    times = [op.time for op in ops if op.time is not None]
    # The places of a diff are laid out one by one.
    graph, is_small = Graph(), summary is not None or len(ops) <= MOST_UNFOLDED
    canvas = _Canvas(
        graph, options, max(times, default=0), sum(times), summary is not None, is_small
    )
    graph.attrs(**theme.GRAPH, tooltip=" ")
    graph.node_defaults(**theme.NODE)
    graph.edge_defaults(**theme.EDGE)
    if options.labels == "record":
        graph.node_defaults(style="filled", fontsize=10, margin="0.08,0.05")
    elif options.labels == "table":
        graph.node_defaults(style="filled", penwidth=2, margin="0.08,0.04")
    if len(ops) > _LARGE:
        graph.attrs(nslimit=0.2)  # ends the search for x positions early; still readable

    if canvas.is_diff and len(program.functions) > _HUNKS_IN_A_ROW:
        graph.attrs(pack=16, packmode=f"array_it{_HUNKS_IN_A_ROW}")

    unique = UniqueNames()
    clusters: dict[str, Cluster] = {}
    for index, function in enumerate(program.functions):
        prefix = f"{function.name}/" if index else ""
        for op in function.ops:
            canvas.keys[function.name, op.id] = unique.claim(prefix + op.id)
        parent: Graph | Cluster = graph
        if index and function.ops and not canvas.is_diff:
            title = Text(facts.clip(function.name, 200), bold=True)
            style = {**theme.FRAME, "style": "rounded,dashed", "color": theme.RULE}
            parent = clusters[function.name] = graph.cluster(title, **style)
        _draw_function(canvas, function, parent)
    _link_bodies(canvas, program, clusters)

    legend = list(canvas.legend)
    caption += [" · ".join(legend[at : at + 2]) for at in range(0, len(legend), 2)]
    lines = [part for line in caption if line for part in _caption_lines(line)]
    rows: list[list[object]] = [[Text(line, size=10)] for line in lines]
    if options.timed and times:
        rows.append([_heat_legend(canvas)])
    if rows:
        graph.attrs(label=Table([[Cell("", height=8)], *rows], border=0, cellspacing=0))
    return graph


def _caption_lines(text: str) -> list[str]:
    lines: list[str] = []
    for part in text.split(" · "):
        if lines and len(lines[-1]) + len(part) < 72:
            lines[-1] += " · " + part
        else:
            lines.append(part)
    return lines


def _draw_function(canvas: _Canvas, function: Function, parent: Graph | Cluster) -> None:
    context = _context(canvas, function.ops)
    clusters: dict[str, Cluster] = {}
    for op in function.ops:
        inner = parent
        for frame in op.frames[:-1] if op.id in context.frameless else op.frames:
            if frame.id not in clusters:
                clusters[frame.id] = _cluster(inner, frame)
            inner = clusters[frame.id]
        if op.id in context.frameless and op.contents and op.frames[-1].title:
            title = op.frames[-1].title
            op = replace(op, name=title, type=title if op.type == op.name else op.type)
        _draw_op(canvas, inner, canvas.keys[function.name, op.id], op, context)
    spine = _spine(function.ops)
    for op in function.ops:
        for slot in range(len(op.inputs)):
            _draw_edge(canvas, function.name, op, slot, context, spine)


def _context(canvas: _Canvas, ops: list[Op]) -> labels.Context:
    inputs = [op.id for op in ops if op.role == "input" and op.type != CAPTURED]
    results = [ref for op in ops if op.role == "output" for ref in op.inputs]
    output_numbers: dict[str, list[int]] = {}
    for number, ref in enumerate(results):
        if ref:
            output_numbers.setdefault(ref[0], []).append(number)
    sizes = Counter(frame for op in ops for frame in op.frames)
    called = {tuple(op.scope) for op in ops if op.kind == "call_module"}
    # Once a view has cut or gathered any, positions no longer count as in the source.
    whole = not canvas.is_diff and not any(op.role == "cut" or op.contents for op in ops)
    return labels.Context(
        canvas.options,
        {op.id: op for op in ops},
        {ref for op in ops for ref in op.inputs if ref},
        {op.id for op in ops if "joined" in op.links.values()},
        {op.id for op in ops if op.frames and sizes[op.frames[-1]] == 1 < op.frames[-1].count},
        {scope for scope, size in scope_sizes(ops).items() if size > 1 and scope not in called},
        {op_id: number for number, op_id in enumerate(inputs) if whole},
        output_numbers if whole else {},
        canvas.total_time,
    )


def _cluster(parent: Graph | Cluster, frame: Frame) -> Cluster:
    title, type_ = facts.clip(frame.title, 120), facts.clip(frame.type, 120)
    about = " · ".join(filter(None, [facts.clip(frame.path, 400) or title, type_]))
    if frame.count == 1:
        lines = [Text(title, bold=True), Text(type_, size=9)]
    else:
        lines = [Text(f"× {frame.count}", bold=True, size=16), Text(title), Text(type_, size=9)]
        about = f"{frame.count} repeats; the first is drawn: {about}"
    # Edges enter near the middle and run through a title. So it is stacked in a corner, and the
    # frame is made about twice as wide as it.
    room = min(round(1.2 * max(len(line.text) * (line.size or 11) for line in lines)) + 8, 300)
    rows = [[Cell(line, align="left", width=room)] for line in lines if line.text] or [[Cell("")]]
    label = Table(rows, border=0, cellspacing=0, cellpadding=0)
    width = 2 if frame.count > 1 else 1
    return parent.cluster(label, **theme.FRAME, penwidth=width, tooltip=about or " ")


def _draw_op(
    canvas: _Canvas, parent: Graph | Cluster, key: str, op: Op, context: labels.Context
) -> None:
    options = canvas.options
    if _is_dot(op):
        canvas.legend["dot: the input, then the previous repeat's result"] = None
        color = theme.EDGE["color"]
        about = f"the input, then {facts.literal(op.notes.get('then', 'the previous result'), 400)}"
        parent.node(key, "", shape="point", width=0.08, color=color, fillcolor=color, tooltip=about)
        return
    attrs = _paint(canvas, op)
    text = options.describe(op) if options.describe and op.role != "cut" else None
    text = None if text is None else str(text)
    label: object
    if options.labels == "card" or op.role == "cut":
        dark = attrs["fillcolor"] == theme.DARK
        label = labels.card(op, context, dark) if text is None else labels.custom_card(text)
    elif options.labels == "record":
        label = labels.record(op, context, text)
    else:
        label = labels.table(op, context, text)
    attrs["tooltip"] = labels.tooltip(op, context)
    if options.style and op.role != "cut":
        attrs.update(options.style(op) or {})
    parent.node(key, attrs.pop("label", label), **attrs)


def _is_dot(op: Op) -> bool:
    return op.role == "cut" and op.type == CARRIED


def _paint(canvas: _Canvas, op: Op) -> dict[str, Any]:
    options = canvas.options
    attrs: dict[str, Any] = {}
    terminal = op.role in ("input", "output")
    if op.role == "cut" or op.type == CAPTURED:
        if op.type == STUB:
            canvas.legend["dashed box: an end of a long edge"] = None
        elif op.role == "cut":
            canvas.legend["dashed box: the graph goes on"] = None
        colors = theme.CHANGES.get(op.change or "", ("white", theme.RULE))
        attrs.update(style="rounded,dashed,filled", width=0.4, height=0.2, penwidth=1)
    elif canvas.is_diff:
        colors = theme.CHANGES.get(op.change or "", theme.GRAY)
        attrs["penwidth"] = 1.8 if op.change else None
    elif options.timed and (op.role == "op" or options.labels != "card"):
        colors = ("white", theme.RULE)
        if op.time is not None:
            # The square root keeps all but the one slowest op from looking alike.
            level = math.sqrt(op.time / canvas.hottest) if canvas.hottest else 0
            colors = (theme.HEAT[min(int(level * len(theme.HEAT)), len(theme.HEAT) - 1)], "#A8643C")
            if options.labels == "record":
                attrs.update(width=round(1 + 2 * level, 2), fontsize=round(10 + 10 * level, 1))
    elif options.color_by == "kind":
        colors = theme.KINDS.get(op.kind or op.role, theme.GRAY)
        attrs.update({"style": "filled", "penwidth": 2.2} if terminal else {})
    elif options.labels == "table":
        colors = ("white", theme.TABLE_FAMILIES.get(family(op), theme.GRAY)[1])
    elif terminal and options.labels == "card":
        colors = (theme.DARK, theme.DARK)
        attrs["fontcolor"] = "white"
    else:
        colors = theme.FAMILIES.get(family(op), theme.GRAY)
    if op.contents and options.labels == "record":
        attrs["penwidth"] = 2.5  # a record has no second border
        canvas.legend["thick border: folded"] = None
    elif op.contents:
        attrs["peripheries"] = 2
        canvas.legend["double border: folded"] = None
    return {"fillcolor": colors[0], "color": colors[1], **attrs}


def _spine(ops: list[Op]) -> set[tuple[str, str]]:
    """The edges of the path with the most work on it, which layout is asked to keep straight."""
    best: dict[str, tuple[float, str | None]] = {}
    for op in ops:
        above = max((p for p in producers(op) if p in best), key=lambda p: best[p][0], default=None)
        weight = {"linear": 3, "other": 0.5, "view": 0.5, "cut": 0.1}.get(family(op), 1)
        best[op.id] = (weight + (best[above][0] if above is not None else 0), above)
    edges = set()
    head = max(best, key=lambda op_id: best[op_id][0], default=None)
    while head is not None and (tail := best[head][1]) is not None:
        edges.add((tail, head))
        head = tail
    return edges


def _draw_edge(
    canvas: _Canvas,
    function: str,
    op: Op,
    slot: int,
    context: labels.Context,
    spine: set[tuple[str, str]],
) -> None:
    ref = op.inputs[slot]
    if ref is None:
        return
    producer = context.by_id[ref[0]]
    tail: object = canvas.keys[function, producer.id]
    head: object = canvas.keys[function, op.id]
    attrs: dict[str, Any] = {"weight": 20} if (producer.id, op.id) in spine else {}
    link = op.links.get(slot) or ("token" if output(producer, ref[1]).scratch else "")
    if link in theme.LINKS:
        attrs.update(theme.LINKS[link][0])
        canvas.legend[theme.LINKS[link][1]] = None
    if _is_dot(op):
        attrs["arrowhead"] = "none"

    records = canvas.options.labels == "record"
    result = operand = None
    if records and op.role != "cut" and slot < facts.MOST_LISTED:
        head = Port(head, f"i{slot}", compass="n")
    elif link != "token" and not (op.id in context.joined and producer.members):
        operand = _operand_label(op, slot, canvas.options.detail != "simple")
    if records and producer.role != "cut" and ref[1] < len(producer.outputs[: facts.MOST_LISTED]):
        tail = Port(tail, f"o{ref[1]}", compass="s")
    elif not producer.contents and link != "token" and _has_several_results(producer, ref, context):
        result = f"[{ref[1]}]"
    if (result or operand) and canvas.is_small:
        attrs["label"] = "\n".join(f" {part}" for part in (result, operand) if part)
    elif result or operand:
        # Layout makes room for a label, which is several times slower, but not for these.
        attrs.update(taillabel=result, headlabel=operand, labeldistance=1.4, labelangle=-40)
    canvas.graph.edge(tail, head, **attrs)


def _operand_label(op: Op, slot: int, told: bool) -> str | None:
    """A lone edge needs no number if the box has `told` which slots its constants fill."""
    name = facts.slot_name(op, slot)
    if not facts.order_matters(op) or name == "captured" or op.type.endswith("Callback"):
        return None
    is_alone = len(op.inputs) <= 16 and sum(ref is not None for ref in op.inputs) == 1
    if is_alone and all(earlier in op.constants for earlier in range(slot)) and (told or not slot):
        return None
    return name if 0 < len(name) <= 9 else str(slot)


def _has_several_results(producer: Op, ref: tuple[str, int], context: labels.Context) -> bool:
    others = (index for index in range(min(len(producer.outputs), 16)) if index != ref[1])
    used = [
        i for i in others if (producer.id, i) in context.used and not producer.outputs[i].scratch
    ]
    # MegEngine's BatchNorm has its result sixth, among scratch space; that number would puzzle.
    return bool(used) or (ref[1] > 0 and not any(v.scratch for v in producer.outputs[:16]))


def _link_bodies(canvas: _Canvas, program: Program, clusters: dict[str, Cluster]) -> None:
    first = {function.name: function.ops[0].id for function in program.functions if function.ops}
    callers = dict.fromkeys(clusters, 0)
    for function in program.functions:
        for op in function.ops:
            for name in op.bodies.values():
                if name in clusters and name != function.name and callers[name] < _MOST_CALLERS:
                    callers[name] += 1
                    tail, head = canvas.keys[function.name, op.id], canvas.keys[name, first[name]]
                    style = {"style": "dotted", "arrowhead": "odot", "minlen": 2}
                    canvas.graph.edge(tail, head, lhead=clusters[name], **style)
                    canvas.legend["dotted line: runs that function"] = None


def _heat_legend(canvas: _Canvas) -> Table:
    steps = len(theme.HEAT)
    scale, unit = (1000, "ms") if canvas.options.heat is None else (1, "")
    cells = [
        Cell(
            Text(
                f"≤ {canvas.hottest * scale * (step / steps) ** 2:.3g}{unit}",
                size=9,
                color=theme.INK,
            ),
            bgcolor=color,
        )
        for step, color in enumerate(theme.HEAT, 1)
    ]
    cells.append(Cell(Text("not timed", size=9), bgcolor="white", border=1))
    return Table([cells], border=0, cellspacing=2, cellpadding=3, color=theme.RULE)
