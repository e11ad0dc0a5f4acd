"""What a node says: as a card, a record with ports, or a table of keys and values."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass

from ..dot import Cell, Field, Record, Table, Text
from . import facts, theme
from .families import operator
from .model import CAPTURED, Op, Ref, Value
from .options import Options
from .views.common import output
from .views.stubs import STUB

_COLUMNS = 34
_BREAK = re.compile(r".*[ ,./_(]", re.DOTALL)


@dataclass
class Context:
    """What labels need to know about the function round an op."""

    options: Options
    by_id: dict[str, Op]
    used: set[Ref]
    joined: set[str]  # the ops with one edge for several slots
    frameless: set[str]  # the ops that are alone in a repeat, so need no frame round them
    shared_scopes: set[tuple[str, ...]]  # those with several boxes in them
    input_numbers: dict[str, int]
    output_numbers: dict[str, list[int]]  # for each op, the results of the function that it makes
    total_time: float


def wrap(text: str, columns: int = _COLUMNS) -> str:
    """Break long lines after a space or punctuation, keeping every character."""
    lines = []
    for line in text.split("\n")[:40]:
        while len(line) > columns + 6:
            match = _BREAK.match(line, 0, columns)
            cut = match.end() if match and match.end() > columns // 3 else columns
            lines.append(line[:cut])
            line = line[cut:]
        lines.append(line)
    return "\n".join(lines) + ("\n…" if text.count("\n") >= 40 else "")


def _packed(items: Iterable[str]) -> list[str]:
    """Join items into lines, breaking only between them."""
    lines: list[str] = []
    for item in items:
        if lines and len(lines[-1]) + len(item) + 2 <= _COLUMNS:
            lines[-1] += ", " + item
        else:
            lines.append(item)
    return lines


def heading(op: Op, context: Context, text: str) -> str:
    """Add a diff's sign, and the count of a repeat that has no frame."""
    sign = theme.SIGNS[op.change] + " " if op.change else ""
    return sign + text + (f" × {op.frames[-1].count}" if op.id in context.frameless else "")


def extra_rows(op: Op, context: Context) -> list[tuple[str, str]]:
    """What the flags and views add, in any style. An empty key means that the text stands alone."""
    options = context.options
    rows = [(purpose, facts.clip(name, 80)) for purpose, name in list(op.bodies.items())[:8]]
    if op.role == "cut":
        return rows
    if options.color_by == "kind":
        rows.append(("", facts.clip(op.kind or op.role, 80)))
        if options.detail != "full":
            targets = {k: facts.literal(v) for k, v in op.notes.items() if k.endswith("target")}
            rows += [(key, text) for key, text in targets.items() if text != facts.title(op)]
    rows += facts.asked_attrs(op, options.opr_attr)
    if options.timed and (op.role == "op" or op.time is not None):
        text = facts.time_text(op.time, options.heat is None)
        if op.time is not None and context.total_time and options.labels != "record":
            text += f" ({op.time / context.total_time:.0%})"
        rows.append(("", text))
        if "untimed" in op.notes and options.detail != "full":
            rows.append(("", f"{facts.literal(op.notes['untimed'])} not timed"))
    return rows


def _lines(rows: Iterable[tuple[str, str]]) -> list[str]:
    return [f"{key}: {text}" if key else text for key, text in rows]


def _result_line(op: Op, context: Context) -> str:
    """An op's result type, where it is news. An output shows the types that it returns."""
    inputs = facts.input_values(op, context.by_id)
    if op.contents and op.role != "op":
        return ""
    if op.role == "output":
        many = len(op.inputs) > 8
        return (
            f"{len(op.inputs):,} values"
            if many
            else facts.types_text(facts.results(op, ()) or inputs)
        )
    results = facts.results(op, context.used)
    text = facts.types_text(results)
    if op.role != "op":
        data = results[0].data if len(results) == 1 else None
        return text if data is None else f"{text} = {facts.literal(data)}".strip()
    return "" if not text or text == facts.types_text(inputs[:1]) else "→ " + text


def card(op: Op, context: Context, dark: bool) -> Table:
    options = context.options
    name = facts.local_name(op, tuple(op.scope) not in context.shared_scopes)
    if op.role == "cut" and op.type != STUB and not op.contents and op.name:
        name = "" if op.name == op.type else operator(op)
    elif options.detail == "simple" and op.role == "op" and not op.contents:
        name = op.name or op.id
    first = " · ".join(filter(None, [facts.clip(name, 200), *facts.fold_facts(op)]))
    lines = [first]
    if options.detail == "normal":
        attrs = _packed(facts.key_attrs(op))
        if first and attrs and len(first) + len(attrs[0]) < _COLUMNS:
            lines = [f"{first} · {attrs.pop(0)}"]
        lines += attrs
        if op.kind in ("stretch", "similar"):
            lines += _packed(facts.contents_facts(op, 3))
    if options.detail != "simple":
        lines += _packed(facts.constant_facts(op))
    if options.detail == "full":
        lines += [*_packed(facts.contents_facts(op, 8)), *_lines(facts.details(op))]
    if options.show_ids:
        lines.append("id: " + facts.clip(op.id, 200))
    lines += _lines(extra_rows(op, context))

    strong = [_result_line(op, context)] if options.detail == "normal" else []
    quiet, loud = (theme.PALE, theme.PALE) if dark else (theme.MUTED, theme.INK)
    quiet = loud if options.timed else quiet  # gray is hard to read on the hot colours
    small = op.role == "cut" or op.type == CAPTURED
    texts = [
        Text(
            wrap(heading(op, context, facts.title(op))), bold=not small, size=10 if small else None
        )
    ]
    texts += [Text(wrap(line), size=10, color=quiet) for line in lines if line]
    texts += [Text(wrap(line), size=10, color=loud) for line in strong if line]
    texts += [
        Text(wrap(line, 44), size=10, color=loud, bold=True) for line in facts.change_lines(op)
    ]
    return Table([[text] for text in texts], border=0, cellspacing=0, cellpadding=1)


def custom_card(text: str) -> Table:
    first, _, rest = facts.clip(text, 10_000).partition("\n")
    rows = [[Text(first, bold=True)]] + ([[Text(rest, size=10)]] if rest else [])
    return Table(rows, border=0, cellspacing=0, cellpadding=1)


def shown_outputs(op: Op, context: Context) -> list[int]:
    options = context.options
    everything = options.detail == "full" and not options.prune_dangling_vars
    return [
        index
        for index, value in enumerate(op.outputs[: facts.MOST_LISTED])
        if everything or not value.scratch or (op.id, index) in context.used
    ]


def record(op: Op, context: Context, text: str | None) -> Record:
    """Inputs above, outputs below, and a port for each: `i0`, `i1`, `o0` and so on."""
    full = context.options.detail == "full"
    name = facts.clip(op.name or op.id, 200)

    def shape(value: Value) -> str:
        dtype = facts.clip(value.dtype, 80) if full and value.dtype else ""
        return dtype + ("<?>" if value.shape is None else f"{{{facts.dims(value.shape)}}}")

    inputs: list[object] = []
    for slot, ref in enumerate(op.inputs[: facts.MOST_LISTED]):
        absent = "<const>" if slot in op.constants else "-"
        caption = shape(output(context.by_id[ref[0]], ref[1])) if ref else absent
        inputs.append(Field(caption, port=f"i{slot}"))
    outputs: list[object] = []
    for index in shown_outputs(op, context):
        value = op.outputs[index]
        own = [wrap(facts.clip(value.name, 200))] if value.name and value.name != name else []
        outputs.append(Field("\n".join([*own, shape(value)]), port=f"o{index}"))
    for ports, count in ((inputs, len(op.inputs)), (outputs, len(op.outputs))):
        ports += [f"{count - facts.MOST_LISTED} more"] * (count > facts.MOST_LISTED)

    lines = [heading(op, context, name), facts.clip(op.type, 200), *facts.fold_facts(op)]
    rows = [("id", facts.clip(op.id, 200))] * context.options.show_ids
    rows += facts.details(op) if full else []
    lines += _lines(rows + extra_rows(op, context)) + facts.change_lines(op)
    body = "\n".join(wrap(line, 48) for line in lines) if text is None else text
    return Record([part for part in (inputs, facts.clip(body, 10_000), outputs) if part != []])


def table(op: Op, context: Context, text: str | None) -> Table:
    options = context.options
    if text is not None:
        return Table([[facts.clip(text, 10_000)]], border=0)
    results = facts.results(op, context.used) or facts.input_values(op, context.by_id)[:8]
    rows = [("shape", facts.types_text(results))] if op.outputs or op.role == "output" else []
    rows.append(("output", ", ".join(map(str, context.output_numbers.get(op.id, ())[:8]))))
    rows.append(("index", str(context.input_numbers.get(op.id, ""))))
    if options.show_ids:
        names = [op.name or op.id, *(value.name for value in op.outputs[:4] if value.name)]
        rows.append(("debug_id", facts.clip(", ".join(dict.fromkeys(names)), 200)))
    rows += [("folded", line) for line in facts.fold_facts(op)]
    if options.detail == "normal":
        rows += [(name, facts.literal(value)) for name, value in facts.telling_attrs(op)[:8]]
        if op.role == "constant" and results and results[0].data is not None:
            rows.append(("value", facts.literal(results[0].data)))
    if options.detail != "simple":
        for slot, value in list(op.constants.items())[:12]:
            rows.append((facts.constant_name(op, slot), facts.constant_text(value)))
    rows += (
        [row for row in facts.details(op) if row not in rows] if options.detail == "full" else []
    )
    rows += extra_rows(op, context) + [("", line) for line in facts.change_lines(op)]

    top = (facts.clip(op.id, 200), heading(op, context, facts.clip(operator(op), 200)))
    left, right = (Text(wrap(part, 28), bold=True) for part in top)
    repeats_type = top[0] == operator(op) or (op.contents and op.kind != "module")
    cells = [[Cell(right, colspan=3)] if repeats_type else _pair(left, right)]
    cells += [_pair(Text(k, size=10), Text(wrap(v), size=10)) for k, v in rows if v]
    return Table(cells, border=0, cellspacing=0, cellpadding=2)


def _pair(key: Text, value: Text) -> list[Cell]:
    return [
        Cell(key, align="right", balign="right"),
        Cell("", width=2),
        Cell(value, align="left", balign="left"),
    ]


def tooltip(op: Op, context: Context) -> str:
    """Everything that is known, and for a folded box the flags that open it."""
    lines = list(dict.fromkeys(facts.clip(line, 400) for line in (op.id, op.name, op.type) if line))
    rows = [("scope", facts.clip(".".join(op.scope), 400)), ("kind", op.kind or "")]
    if op.contents:
        rows = [("holds", ", ".join(facts.contents_facts(op, 12)))]
    if facts.repeat_count(op) > 1:
        rows.append(("repeats", f"{facts.repeat_count(op)}; the first is described"))
    for slot, ref in enumerate(op.inputs[: facts.MOST_LISTED]):
        value = output(context.by_id[ref[0]], ref[1]) if ref else op.constants.get(slot)
        if value:
            source = facts.operand_text(op, slot, context.by_id) if ref else value.name or ""
            data = "" if ref or value.data is None else "= " + facts.literal(value.data, 400)
            about = filter(None, [facts.clip(source, 200), facts.type_text(value), data])
            rows.append((f"input {slot} {facts.slot_name(op, slot)}".strip(), " ".join(about)))
    named = [v for v in op.outputs[:8] if not v.scratch and (v.id or v.name not in (None, op.id))]
    for value in named:
        rows.append((f"var {value.id}" if value.id else "value", facts.clip(value.name or "", 200)))
    rows += facts.details(op)
    if op.time is not None:
        rows.append(("", facts.time_text(op.time, context.options.heat is None)))
    return facts.clip("\n".join(lines + _lines(row for row in rows if row[1])), 8000)
