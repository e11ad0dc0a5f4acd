"""What the panel says about each op, as one list for each field."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from ...costs.table import METRICS, Cost, Costs
from ...ir.attributes import slot_name
from ...ir.operators import operator
from ...ir.spelling import joined, percent, type_text
from ...model import Op, Value
from ...scene import wording
from ...scene.amounts import cost_text
from ...scene.view import Context
from .atlas import Atlas
from .pool import Pool

HEADINGS = {"flops": "FLOPs", "seconds": "time"}  # of metrics


def op_table(atlas: Atlas, pool: Pool) -> dict[str, list[Any]]:
    contexts = {f.name: Context(atlas.view, f) for f in atlas.origin.program.functions}
    table: dict[str, list[Any]] = {"id": []}
    for number, op in enumerate(atlas.index.ops):
        for name, value in _fields(number, op, atlas, contexts, pool).items():
            table.setdefault(name, []).append(value)
    return table


def _fields(
    number: int, op: Op, atlas: Atlas, contexts: dict[str, Context], pool: Pool
) -> dict[str, Any]:
    function = atlas.index.functions[number]
    context, costs = contexts[function], atlas.view.costs
    role = "constant" if number in atlas.index.constants else op.role
    rows = [("operator", op.type)] if op.type != operator(op) else []
    rows += wording.details(replace(op, outputs=()), context)
    spent = {metric: context.cost(metric, op) for metric in costs.amounts}
    bodies = [(why, name, atlas.bodies.get(name)) for why, name in op.bodies.items()]
    return {
        "id": op.id,
        "name": op.name if op.name and op.name != op.id else "",
        "kind": pool((function, operator(op), role, op.change)),
        "scope": pool(".".join(op.scope)),
        "rows": [pool(row) for row in rows],
        "costs": pool(cost_lines(spent, costs)),
        "changes": pool(tuple(wording.differences(op))),
        "bodies": pool(tuple(bodies)),
        # Three numbers for each: the producer, which of its results, and what that is to the op.
        "inputs": [
            item
            for slot, ref in enumerate(op.inputs)
            if ref
            for item in (atlas.index.numbers[function, ref[0]], ref[1], pool(_slot(op, slot)))
        ],
        "outputs": [pool(_value(op, value, context)) for value in op.outputs],
        "home": atlas.homes.get(number, ()),
    }


def _slot(op: Op, slot: int) -> str:
    link = op.links.get(slot, "")
    is_news = link in ("added", "removed") and link != op.change
    return joined(" ", [slot_name(op, slot) or str(slot), f"({link})" if is_news else ""])


def _value(op: Op, value: Value, context: Context) -> tuple[bool, str, str, str]:
    """Most names are their op's id and an ending, of which only that is stored."""
    name = value.name or (f"var {value.id}" if value.id else "")
    only_notes = Op("", "", outputs=[Value(notes=value.notes)])
    notes = "".join(text for _, text in wording.details(only_notes, context)) if value.notes else ""
    text = joined(" ", [type_text(value), wording.data_text(value)])
    return name.startswith(op.id), name.removeprefix(op.id), text, notes


def cost_lines(spent: dict[str, Cost], costs: Costs) -> tuple[str, ...]:
    """Each with its share of the whole model, where that is known in full."""
    lines = []
    for metric, cost in spent.items():
        if cost.amount or (cost.amount is not None and not METRICS[metric].is_count):
            total = 0 if costs.gaps(metric) else costs.totals[metric]
            share = f" ({percent((cost.amount or 0) / total)})" if total else ""
            lines.append(cost_text(metric, cost) + share)
        elif cost.amount is None and cost.unknown and costs.gaps(metric):
            lines.append(f"{HEADINGS.get(metric, metric)} {METRICS[metric].unknown}")
    return tuple(lines)
