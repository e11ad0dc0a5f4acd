"""Spare a box of many inputs or outputs its fan of edges. The boxes at the far ends name it."""

from __future__ import annotations

from ..ir.findings import annotated, findings
from ..ir.graph import positions, producers, users_of
from ..model import CARRIED, Op

_MOST_EDGES = 3  # boxes that it is joined to
_MANY_RESULTS = 8  # of one output op


def without_fans(ops: list[Op]) -> list[Op]:
    """Leave each such box only the edge to its first user, or from its last source."""
    users = {op_id: list(dict.fromkeys(found)) for op_id, found in users_of(ops).items()}
    position = positions(ops)
    dots = {op.id for op in ops if op.type == CARRIED}  # which have no text to name a source in
    dropped: dict[str, set[str]] = {}  # for each op, the sources whose edges it loses
    feeds: dict[str, list[str]] = {}
    for op in ops:
        sources = sorted(set(producers(op)), key=position.__getitem__)
        if op.role == "input" and op.contents and len(users[op.id]) > _MOST_EDGES:
            for user in set(users[op.id][1:]) - dots:
                dropped.setdefault(user, set()).add(op.id)
        elif op.role == "output" and _is_many(op) and len(sources) > _MOST_EDGES:
            dropped.setdefault(op.id, set()).update(sources[:-1])
            for source in sources[:-1]:
                feeds.setdefault(source, []).append(op.id)
    result = []
    for op in ops:
        if op.id in dropped:
            op = _without_edges(op, sorted(dropped[op.id], key=position.__getitem__))
        result.append(annotated(op, feeds=feeds[op.id]) if op.id in feeds else op)
    return result


def _is_many(output: Op) -> bool:
    return bool(findings(output).gathered) or len(output.inputs) > _MANY_RESULTS


def _without_edges(op: Op, sources: list[str]) -> Op:
    slots = {slot for slot, ref in enumerate(op.inputs) if ref and ref[0] in sources}
    inputs = [None if slot in slots else ref for slot, ref in enumerate(op.inputs)]
    links = {**op.links, **dict.fromkeys(slots, "joined")}
    return annotated(op, {"inputs": inputs, "links": links}, continues=sources)
