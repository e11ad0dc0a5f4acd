"""A picture never lies: checks of a Scene against the program that it shows."""

import graphlib
import math
from collections import Counter

from dotgen.flow.ir.graph import constant_ids, output, producers
from dotgen.flow.ir.operators import Trait, has, operator
from programs import tally_adds_up


def check_honest(source, scene):
    """Each op is in one place, each dependency can be traced, and each edge is a real one."""
    (function,) = source.functions
    ops = {op.id: op for op in function.ops}
    absorbed = {op_id for box in scene.boxes for op_id in box.absorbed}
    inlined = constant_ids(function.ops) | absorbed
    for op_id in absorbed:  # each has a known value, or is made from what is inlined, or is a shape
        is_shape = "value" in output(ops[op_id], 0).notes or has(ops[op_id], Trait.READS_ONLY_SHAPE)
        assert is_shape or inlined.issuperset(producers(ops[op_id]))
    boxes = {box.key: box for box in scene.boxes}
    assert len(boxes) == len(scene.boxes)
    assert Counter(m for box in scene.boxes for m in box.members) == Counter(ops.keys() - inlined)
    if inlined or any(len(box.members) > 1 for box in scene.boxes):
        assert tally_adds_up(" · ".join(scene.caption)) == len(ops)

    for box in scene.boxes:
        count = box.count * math.prod(group.count for group in _groups(scene, box))
        held = Counter(operator(ops[member]) for member in box.members)
        assert not held or held == {type: n * count for type, n in box.contents.items()}

    drawn = _traced_edges(scene, boxes)
    home = {member: box for box in scene.boxes for member in box.members}
    real = set()
    for op in ops.values():
        for ref in filter(None, op.inputs):
            if ref[0] in inlined or op.id in inlined:
                continue
            head, tails = home[op.id], [home[p] for p in _through_idle_ops(ref[0], ops, inlined)]
            real.update((tail.key, head.key) for tail in tails)
            if not output(ops[ref[0]], ref[1]).scratch:  # an overview leaves out mere ordering
                assert any(_is_shown(scene, tail, head, drawn) for tail in tails)
    assert drawn <= real
    for back in (edge for edge in scene.edges if edge.link == "carried"):
        heads = {edge.head for edge in scene.edges if edge.tail == back.head}
        assert any((back.tail, head) in real or not boxes[head].members for head in heads)


def _groups(scene, box):
    index = box.group
    while index is not None:
        yield scene.groups[index]
        index = scene.groups[index].parent


def _traced_edges(scene, boxes):
    """The edges between boxes that hold ops, followed through dots and stubs."""
    tails = {key: set(box.continues) for key, box in boxes.items()}
    for edge in scene.edges:
        if edge.link != "carried":
            tails[edge.head].add(edge.tail)
    sources = {}
    for key in graphlib.TopologicalSorter(tails).static_order():
        sources[key] = {s for t in tails[key] for s in ([t] if boxes[t].members else sources[t])}
    return {(tail, key) for key, box in boxes.items() if box.members for tail in sources[key]}


def _through_idle_ops(op_id, ops, inlined):
    """An edge from a cast that changes nothing may be drawn from the cast's input."""
    yield op_id
    while has(op := ops[op_id], Trait.MAY_BE_IDLE) and op.inputs[0][0] not in inlined:
        op_id, index = op.inputs[0]
        before, after = output(ops[op_id], index), output(op, 0)
        if after.shape is None or (before.dtype, before.shape) != (after.dtype, after.shape):
            return
        yield op_id


def _is_shown(scene, tail, head, drawn):
    repeats = [{id(g) for g in _groups(scene, box) if g.count > 1} for box in (tail, head)]
    return tail is head or (tail.key, head.key) in drawn or bool(repeats[0] & repeats[1])
