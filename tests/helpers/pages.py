"""Read a page's data back, and check that it is honest about its program."""

import json
import re

from dotgen.flow.ir.graph import constant_ids
from dotgen.flow.ir.operators import Trait, has

ALONE, IN_REPEAT = 0, 1


def data_of(page):
    return json.loads(re.search(r'type="application/json">(.*?)</script>', page, re.S)[1])


def reachable(data):
    """The views that clicks lead to from the first."""
    views, found = data["views"], {0}
    queue = [0, *(rewrite["view"] for rewrite in data.get("rewrites", ()))]
    for number in queue:
        found.add(number)
        view = views[number]
        below = [n for box in view.get("boxes", ()) for n in box.get("opens", ())]
        below += [n for frame in view.get("frames", ()) for n in frame[-1]]
        below += data["pool"][view["instances"]] if "instances" in view else []
        below += [n for n, v in enumerate(views) if v["parent"] == number and "isApart" in v]
        queue += set(below) - found
        found.update(below)
    return found


def drawn_alone(data):
    """The numbers of the ops that have a box of their own in a view that clicks lead to."""
    boxes = (box for n in reachable(data) for box in data["views"][n].get("boxes", ()))
    return {number for box in boxes for number in box.get("ops", ())}


def check_page(data, program):
    """Every op is listed and can be reached, every step goes down, and every edge is real."""
    ops = [op for function in program.functions for op in function.ops]
    assert data["ops"]["id"] == [op.id for op in ops]
    numbers = {id(op): number for number, op in enumerate(ops)}
    alone, wires = drawn_alone(data), set()
    for function in program.functions:
        constants, by_id = constant_ids(function.ops), {op.id: op for op in function.ops}
        for op in function.ops:
            if op.id not in constants and op.role != "cut" and not has(op, Trait.ASSERTS_METADATA):
                assert numbers[id(op)] in alone, op.id
            wires |= {(numbers[id(by_id[ref[0]])], numbers[id(op)]) for ref in op.inputs if ref}

    for number, (how, view, box) in ((n, h) for n, h in enumerate(data["ops"]["home"]) if h):
        box = data["views"][view]["boxes"][box]
        assert how not in (ALONE, IN_REPEAT) or number in box["ops"]
    for view in data["views"][1:]:
        boxes, layout = view["boxes"], data["layouts"][view["layout"]]
        assert (len(layout["boxes"]), len(layout["frames"])) == (len(boxes), len(view["frames"]))
        opened = [data["views"][n] for box in boxes for n in box.get("opens", ())]
        assert all(inner["size"] < view["size"] for inner in opened)
        if not opened and all(frame[1] == 1 for frame in view["frames"]):
            _check_cuts(boxes, layout, wires)


def _check_cuts(boxes, layout, wires):
    for edge in layout["edges"]:
        tail, head = (boxes[end] for end in edge["ends"])
        if "beyond" in tail and "ops" in head:
            assert (tail["beyond"][0], head["ops"][0]) in wires
        if "ops" in tail and "beyond" in head:
            assert all((tail["ops"][0], user) in wires for user in head["beyond"])
