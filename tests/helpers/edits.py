"""Seeded edits of a program, and a measure of how well a diff saw through them."""

from dataclasses import replace

from dotgen import flow
from dotgen.flow import Function, Op, Program


def edited(source, rng, count):
    """Insert, delete, retype or rewire `count` ops. Also returns the ids of the ops touched."""
    ops = list(source.functions[0].ops)
    touched = set()
    while count:
        at = rng.randrange(len(ops))
        old = ops[at]
        slots = [slot for slot, ref in enumerate(old.inputs) if ref]
        if old.role != "op" or not slots or old.id in touched:
            continue
        slot = rng.choice(slots)
        inputs = list(old.inputs)
        kind = rng.choice(["insert", "delete", "retype", "rewire"])
        if kind == "insert":
            # A copy of a real op is harder to tell from its neighbours than a new type.
            like = rng.choice([other for other in ops if other.role == "op"])
            new = Op(f"new{count}", like.type, [inputs[slot]], like.outputs, scope=old.scope)
            inputs[slot] = (new.id, 0)
            ops[at : at + 1] = [replace(new, attrs=like.attrs), replace(old, inputs=inputs)]
            touched.add(new.id)
        elif kind == "delete":
            del ops[at]
            for index, user in enumerate(ops):
                if any(ref and ref[0] == old.id for ref in user.inputs):
                    refs = [inputs[slot] if r and r[0] == old.id else r for r in user.inputs]
                    ops[index] = replace(user, inputs=refs)
                    touched.add(user.id)
        elif kind == "retype":
            ops[at] = replace(old, type=old.type + "2")
        else:
            others = [o for o in ops[:at] if o.id != inputs[slot][0] and o.role == "op"]
            if not others:
                continue
            inputs[slot] = (rng.choice(others).id, 0)
            ops[at] = replace(old, inputs=inputs)
        touched.add(old.id)
        count -= 1
    return flow.load(Program([Function("main", ops), *source.functions[1:]])), touched


def true_share(diff, before, touched, names):
    """The share of untouched ops paired with themselves, or with a twin that computes the same."""
    numbers, computes = {}, {}
    for op in before.functions[0].ops:
        inputs = [ref and (computes[ref[0]], ref[1]) for ref in op.inputs]
        outputs = [(value.dtype, value.shape, value.data) for value in op.outputs]
        computes[op.id] = numbers.setdefault(
            repr((op.type, op.attrs, outputs, inputs)), len(numbers)
        )
    original = {new: old for old, new in names.items()}
    paired = {a.id: original[b.id] for a, b in diff._comparisons[0].pairing.pairs}
    untouched = [op_id for op_id in computes if op_id not in touched]
    right = sum(computes.get(paired.get(op_id)) == computes[op_id] for op_id in untouched)
    return right / len(untouched)
