"""The summary of a diff: a line for each kind of rewrite, then what the counts came to."""

from __future__ import annotations

from collections import Counter

from ..costs.table import Cost, Costs
from ..ir.graph import all_ops
from ..ir.operators import operator
from ..ir.spelling import WORD, clip, counted
from ..model import Program
from ..scene import captions
from ..scene.amounts import cost_text
from ..scene.view import View
from .columns import aligned, as_text

_MOST_KINDS, _MOST_TYPES = 20, 12
_WIDTH = 100
_METRICS = ("params", "bytes", "flops")


def as_summary(view: View) -> str:
    lines = captions.lines(view)
    if not view.diff:
        return as_text(lines)
    kinds = _kinds(view.program)
    if kinds:
        lines += ["", *(_kind_line(*kind, count) for kind, count in kinds[:_MOST_KINDS])]
    if rest := kinds[_MOST_KINDS:]:
        places = counted(sum(count for _, count in rest), "place")
        lines.append(f"… and {counted(len(rest), 'more kind')} in {places} (see -T list)")
    before, after = map(_type_counts, view.diff._programs)
    rows = [
        ["whole model" if view.options.selects else "", "before", "after", "change"],
        _count_row("ops", *(sum(c.values()) for c in (before, after))),
    ]
    types = [type_ for type_ in before | after if before[type_] != after[type_]]
    types.sort(key=lambda type_: -abs(before[type_] - after[type_]))
    rows += [_count_row("  " + clip(t, WORD), before[t], after[t]) for t in types[:_MOST_TYPES]]
    if len(types) > _MOST_TYPES:
        rows.append([f"  … and {counted(len(types) - _MOST_TYPES, 'more type')}"])
    constants = [sum(op.role == "constant" for op in all_ops(p)) for p in view.diff._programs]
    if constants[0] != constants[1]:  # the first line counts them too
        rows.append(_count_row("constants", *constants))
    rows += [row for metric in _METRICS if (row := _cost_row(metric, *view.sides))]
    gaps = {gap: None for costs in view.sides for gap in costs.gaps("flops")[:1]}
    return as_text(
        [*lines, "", *aligned(rows), *(f"not counted: {gap}" for gap in list(gaps)[-1:])]
    )


def _kinds(places: Program) -> list[tuple[tuple[str, str], int]]:
    """Each title with its function, if not the entry, and its count. Those of most ops first."""
    counts: Counter[tuple[str, str]] = Counter()
    sizes: Counter[tuple[str, str]] = Counter()
    for place in places.functions:
        frame = place.ops[0].frames[0]
        kind = frame.title, frame.type if frame.count == 1 and frame.type.startswith("@") else ""
        changed = sum(bool(op.change) and op.role not in ("cut", "constant") for op in place.ops)
        counts[kind] += frame.count
        sizes[kind] += changed * frame.count
    return [(kind, counts[kind]) for kind, _ in sizes.most_common()]


def _kind_line(title: str, function: str, count: int) -> str:
    end = f" × {count}" + (f" in {clip(function, WORD)}" if function else "")
    return clip(title, _WIDTH - len(end)) + end


def _type_counts(program: Program) -> Counter[str]:
    return Counter(operator(op) for op in all_ops(program) if op.role == "op")


def _count_row(name: str, before: int, after: int) -> list[str]:
    return [name, f"{before:,}", f"{after:,}", f"{after - before:+,}" if after != before else "0"]


def _cost_row(metric: str, before: Costs, after: Costs) -> list[str]:
    """The change is given only where both totals are whole."""
    old, new = (Cost(c.totals.get(metric, 0), len(c.gaps(metric))) for c in (before, after))
    if not any([*old, *new]):
        return []
    texts = ["unknown" if c.unknown and not c.amount else cost_text(metric, c) for c in (old, new)]
    change = ""
    if old.amount and not old.unknown and not new.unknown:
        change = f"{(new.amount or 0) / old.amount - 1:+.1%}" if new != old else "0"
    unit = "FLOPs" if metric == "flops" else metric
    return [
        unit,
        *(text.removesuffix(f" {unit}").removesuffix(" of weights") for text in texts),
        change,
    ]
