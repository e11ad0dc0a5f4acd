"""The edges of one function: how each is drawn, and what it says at its ends."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from ...picture import theme
from ...picture.scene import Edge, Link
from ..ir.attributes import slot_name
from ..ir.findings import findings
from ..ir.graph import output, producers
from ..ir.operators import Trait, family, has
from ..model import AFTER, Op, Ref
from .paint import is_dot
from .view import Context
from .wording import MANY_SLOTS, MOST_LISTED, order_matters

_ADDED, _REMOVED = theme.CHANGES["added"][1], theme.CHANGES["removed"][1]
LINKS = {
    "each": Link(
        {"color": theme.TEAL, "arrowhead": "veevee"}, "teal double arrow: at every repeat"
    ),
    "some": Link(
        {"color": theme.TEAL, "arrowhead": "vee"}, "teal open arrow: at only some repeats"
    ),
    "bridged": Link({"style": "dashed"}, "dashed edge: through hidden ops"),
    "token": Link(
        {"style": "dotted", "color": theme.RULE}, "dotted edge: order only", {"weight": 0}
    ),
    "added": Link({"color": _ADDED, "penwidth": 2}, "bold green edge: added"),
    "removed": Link({"color": _REMOVED, "style": "dashed"}, "dashed red edge: removed"),
    "carried": Link(
        {"color": theme.TEAL, "style": "dashed"},
        "dashed teal edge: to the next repeat",
        {"constraint": False},
    ),
    AFTER: Link(
        {"color": theme.ORANGE[1], "style": "dashed"}, "dashed orange edge: written in place"
    ),
    "runs": Link(
        {"style": "dotted", "arrowhead": "odot"}, "dotted line: runs that function", {"minlen": 2}
    ),
}
_WORK = {"linear": 3, "other": 0.5, "view": 0.5, "cut": 0.1}  # by family; any other does 1
_LONGEST_LABEL = 9  # characters; a longer name gives way to the slot's number


def edges_of(context: Context, keys: Mapping[str, str]) -> Iterator[Edge]:
    """Yield the edges of one function. `keys` has the key of each op's box."""
    spine = _spine(context.function.ops)
    for op in context.function.ops:
        is_joined = "joined" in op.links.values()
        for slot, ref in enumerate(op.inputs):
            if ref:
                edge = Edge(keys[ref[0]], keys[op.id], has_arrow=not is_dot(op))
                edge.on_spine = (ref[0], op.id) in spine
                _describe(edge, op, slot, ref, context, is_joined)
                yield edge
        if (feeder := findings(op).fed_by) is not None:
            yield Edge(keys[feeder], keys[op.id], "carried")


def _describe(edge: Edge, op: Op, slot: int, ref: Ref, context: Context, is_joined: bool) -> None:
    """Give an edge its link, ports and labels.

    If the op `is_joined`, one edge from a fold stands for several slots, so it names none.
    """
    producer, index = context.by_id[ref[0]], ref[1]
    link = op.links.get(slot) or ("token" if output(producer, index).scratch else "")
    if slot_name(op, slot) == AFTER and not link:
        link = AFTER
    edge.link = link if link in LINKS else ""
    has_ports = context.options.labels == "record"
    if has_ports and op.role != "cut" and slot < MOST_LISTED:
        edge.head_port = slot
    elif link not in ("token", AFTER) and not (is_joined and producer.members):
        edge.operand = _operand_label(op, slot, context.options.detail != "simple")
    if has_ports and producer.role != "cut" and index < min(len(producer.outputs), MOST_LISTED):
        edge.tail_port = index
    elif link != "token" and not producer.contents and _needs_number(producer, index, context):
        edge.result = f"[{index}]"


def _spine(ops: list[Op]) -> set[tuple[str, str]]:
    """Return the edges of the path with the most work on it."""
    work: dict[str, float] = {}  # on the best path to each op
    previous: dict[str, str | None] = {}
    for op in ops:
        above = max((p for p in producers(op) if p in work), key=work.__getitem__, default=None)
        work[op.id] = _WORK.get(family(op), 1) + (0 if above is None else work[above])
        previous[op.id] = above
    edges = set()
    head = max(work, key=work.__getitem__, default=None)
    while head is not None and (tail := previous[head]) is not None:
        edges.add((tail, head))
        head = tail
    return edges


def _operand_label(op: Op, slot: int, shows_constants: bool) -> str | None:
    """Return what an edge says at its head.

    A lone edge needs no number if the box says which slots its constants fill.
    """
    name = slot_name(op, slot)
    if not order_matters(op) or name == "captured" or has(op, Trait.CALLBACK):
        return None
    is_alone = len(op.inputs) <= MANY_SLOTS and sum(ref is not None for ref in op.inputs) == 1
    follows_constants = is_alone and all(earlier in op.constants for earlier in range(slot))
    if follows_constants and (shows_constants or not slot):
        return None
    return name if 0 < len(name) <= _LONGEST_LABEL else str(slot)


def _needs_number(producer: Op, index: int, context: Context) -> bool:
    """Whether a reader has to be told which of the producer's results this is."""
    outputs = producer.outputs[:MANY_SLOTS]
    others = (at for at, value in enumerate(outputs) if at != index and not value.scratch)
    if any((producer.id, at) in context.used for at in others):
        return True
    # MegEngine's batch norm has its result sixth, among scratch space; that number would puzzle.
    return index > 0 and not any(value.scratch for value in outputs)
