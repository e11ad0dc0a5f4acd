"""What changed between two programs."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field

from ..facts import constant_text, literal, operand_text, type_text
from ..model import Function, Op, Program, Ref, Value
from .common import comparable_shape, output
from .interface import captured_slots, pair_terminals, position, terminals
from .match import Side, match

_MOST_ROOTS = 32
_SYMBOL = re.compile(r"\bs\d+\b")


@dataclass
class Comparison:
    """Two versions of a function. One that is on a single side is paired with an empty one."""

    old: Function
    new: Function
    prefix: str  # of its ids in a Diff
    pairs: list[tuple[Op, Op]]
    changes: dict[str, list[str]] = field(default_factory=dict)  # by the op's new id


@dataclass
class Diff:
    """The result of `diff`. It is true if anything changed.

    `added` holds ids in the second program, `removed` ids in the first, and `changed` pairs of
    both. Outside the entry function, an id is written `function/id`.
    """

    added: list[str]
    removed: list[str]
    changed: list[tuple[str, str]]
    _comparisons: list[Comparison] = field(default_factory=list, repr=False, compare=False)

    def __bool__(self) -> bool:
        return bool(self.added or self.removed or self.changed)


def compare(before: Program, after: Program) -> Diff:
    comparisons = _pair_functions(before, after)
    renamed = {c.old.name: c.new.name for c in comparisons if c.old.ops and c.new.ops}
    diff = Diff([], [], [], comparisons)
    for comparison in comparisons:
        _find_changes(comparison, renamed)
        old, new, pairs = comparison.old, comparison.new, comparison.pairs
        old_prefix, new_prefix = (f"{f.name}/" if comparison.prefix else "" for f in (old, new))
        kept, made = {a.id for a, _ in pairs}, {b.id for _, b in pairs}
        diff.removed += [old_prefix + op.id for op in old.ops if op.id not in kept]
        diff.added += [new_prefix + op.id for op in new.ops if op.id not in made]
        diff.changed += [
            (old_prefix + a.id, new_prefix + b.id) for a, b in pairs if b.id in comparison.changes
        ]
    return diff


def _kind(op: Op) -> Hashable:
    """A constant is one however it is stored. A call's type is a name, which may change."""
    if op.role == "constant":
        return op.role
    return op.role, "@" if op.type.startswith("@") and op.bodies else op.type


def op_key(op: Op) -> Hashable:
    outputs = [(value.dtype, _shape(value), repr(value.data)) for value in op.outputs]
    attrs = sorted(item for item in op.attrs.items() if item[1] is not None)
    return (
        _kind(op),
        repr(attrs),
        len(op.inputs),
        *map(constant_text, op.constants.values()),
        *outputs,
    )


def _pair_functions(before: Program, after: Program) -> list[Comparison]:
    """Entry with entry, bodies as their owners pair, and the rest by name or by content."""
    numbers: dict[Hashable, int] = {}

    def number(key: Hashable) -> int:
        return numbers.setdefault(key, len(numbers))

    def contents(program: Program) -> dict[str, int]:
        bodies = program.functions[1:]
        return {f.name: number(frozenset(Counter(map(op_key, f.ops)).items())) for f in bodies}

    def side(function: Function, prints: dict[str, int]) -> Side:
        ops = function.ops
        keys = [number((op_key(op), *map(prints.get, op.bodies.values()))) for op in ops]
        return Side(ops, keys, [number(_kind(op)) for op in ops])

    old_prints, new_prints = contents(before), contents(after)
    olds, news = ({f.name: f for f in program.functions} for program in (before, after))
    alike: dict[int, list[str]] = {}
    for name, content in reversed(new_prints.items()):
        alike.setdefault(content, []).append(name)

    comparisons: list[Comparison] = []

    def visit(first: str, second: str) -> None:
        queue: list[tuple[str, str, list[tuple[Op, Op]]]] = [(first, second, [])]
        for a, b, captured in queue:
            if a not in olds or b not in news:
                continue
            old, new = olds.pop(a), news.pop(b)
            places = [{op.id: at for at, op in enumerate(f.ops)} for f in (old, new)]
            known = captured + pair_terminals(old.ops, new.ops)
            seeds = [(places[0][x.id], places[1][y.id]) for x, y in known]
            pairs = match(side(old, old_prints), side(new, new_prints), seeds)
            comparisons.append(Comparison(old, new, b if comparisons else "", pairs))
            queue += _bodies(comparisons[-1], olds, news)

    visit(before.functions[0].name, after.functions[0].name)
    for name in [name for name in olds if old_prints[name] == new_prints.get(name)]:
        visit(name, name)
    for name in list(olds):
        candidates = alike.get(old_prints[name], [])
        while candidates and name in olds:
            visit(name, candidates.pop())
    for name in list(olds):
        visit(name, name)
    comparisons += [Comparison(f, Function(name), name, []) for name, f in olds.items()]
    comparisons += [Comparison(Function(name), f, name, []) for name, f in news.items()]
    return comparisons


def _bodies(
    comparison: Comparison, olds: dict[str, Function], news: dict[str, Function]
) -> Iterator[tuple[str, str, list[tuple[Op, Op]]]]:
    """The bodies of paired ops, each with its captured inputs paired as the outer values are."""
    old_ops, new_ops = ({op.id: op for op in f.ops} for f in (comparison.old, comparison.new))
    partners = {a.id: b.id for a, b in comparison.pairs}
    seen = set()
    for a, b in comparison.pairs:
        for purpose, name in a.bodies.items():
            other = b.bodies.get(purpose, "")
            if name in olds and other in news and name not in seen:
                seen.add(name)
                left = captured_slots(a, old_ops, olds[name].ops)
                right = captured_slots(b, new_ops, news[other].ops)
                by_value = {b.inputs[slot]: op for slot, op in right.items()}
                known = []
                for slot, op in left.items():
                    ref = a.inputs[slot]
                    if ref and ref[0] in partners and (partners[ref[0]], ref[1]) in by_value:
                        known.append((op, by_value.pop((partners[ref[0]], ref[1]))))
                yield name, other, known


def _roots(ops: list[Op], partners: dict[str, str]) -> dict[str, frozenset[str]]:
    """For each op, the nearest paired ops at or above it, by their new ids."""
    roots: dict[str, frozenset[str]] = {}
    for op in ops:
        if op.id in partners:
            roots[op.id] = frozenset([partners[op.id]])
        else:
            above = {root for ref in op.inputs if ref for root in roots[ref[0]]}
            roots[op.id] = frozenset(sorted(above)[:_MOST_ROOTS])
    return roots


def _find_changes(comparison: Comparison, renamed: dict[str, str]) -> None:
    old_ops, new_ops = ({op.id: op for op in f.ops} for f in (comparison.old, comparison.new))
    partners = {a.id: b.id for a, b in comparison.pairs}
    paired = {new_id: new_id for new_id in partners.values()}
    old_roots, new_roots = _roots(comparison.old.ops, partners), _roots(comparison.new.ops, paired)

    def same_source(old: Ref | None, new: Ref | None) -> bool:
        if old is None or new is None:
            return old is new
        if old[0] in partners and new[0] in paired:
            return (partners[old[0]], old[1]) == new
        values = output(old_ops[old[0]], old[1]), output(new_ops[new[0]], new[1])
        if all(value.data is not None for value in values) and not _value_changes(*values, ""):
            return True  # equal constants were merged
        # An op that was put into an edge, or taken out of it, is the change; its user is not.
        left, right = old_roots[old[0]], new_roots[new[0]]
        return not left.isdisjoint(right) or not (left or right)

    same_count = {
        role: len(terminals(comparison.old.ops, role)) == len(terminals(comparison.new.ops, role))
        for role in ("input", "output")
    }
    for a, b in comparison.pairs:
        found = _attr_changes(a, b) + _output_changes(a, b)
        if _differ(position(a), position(b)) and same_count[a.role]:
            found.append(_arrow("position", position(a), position(b)))
        by_name = _has_keywords(a) and _has_keywords(b)
        old_slots, new_slots = _slots(a, partners, by_name), _slots(b, paired, by_name)
        for label in {**old_slots, **new_slots}:
            i, j = old_slots.get(label, -1), new_slots.get(label, -1)
            old, new = a.inputs[i] if i >= 0 else None, b.inputs[j] if j >= 0 else None
            inlined = a.constants.get(i), b.constants.get(j)  # by a view, before it was stored
            if inlined[0] and inlined[1]:
                found += _value_changes(inlined[0], inlined[1], f" of input {label}")
            elif not same_source(old, new) or inlined[0] or inlined[1]:
                was = operand_text(a, i, old_ops) if old or inlined[0] else "none"
                now = operand_text(b, j, new_ops) if new or inlined[1] else "none"
                found.append(f"input {label}: {was} → {now}")
        for purpose in {**a.bodies, **b.bodies}:
            was, now = a.bodies.get(purpose, "none"), b.bodies.get(purpose, "none")
            if renamed.get(was, was) != now:
                found.append(f"{purpose}: {was} → {now}")
        if found:
            comparison.changes[b.id] = found


def _has_keywords(op: Op) -> bool:
    """In torch, `clamp(x, min=y)` and `clamp(x, max=y)` differ only in the name of a slot."""
    return len(set(filter(None, op.input_names))) == len(op.inputs) == len(op.input_names)


def _slots(op: Op, new_ids: dict[str, str], by_name: bool) -> dict[str, int]:
    """Label the slots so that they can be compared. The order of captured values means nothing."""
    captured = {
        slot: (new_ids.get(ref[0], ref[0]), ref[1])
        for slot, (name, ref) in enumerate(zip(op.input_names, op.inputs))
        if name == "captured" and ref
    }
    slots = [slot for slot in range(len(op.inputs)) if slot not in captured]
    slots += sorted(captured, key=captured.__getitem__)
    return {op.input_names[slot] if by_name else str(at): slot for at, slot in enumerate(slots)}


def _arrow(name: str, old: object, new: object) -> str:
    texts = [literal(old), literal(new)]
    if texts[0] == texts[1]:
        texts = [literal(old, 400), literal(new, 400)]
    return f"{name}: {texts[0]} → {texts[1]}"


def _attr_changes(a: Op, b: Op) -> list[str]:
    return [
        _arrow(name, a.attrs.get(name, "unset"), b.attrs.get(name, "unset"))
        for name in {**a.attrs, **b.attrs}
        if not _same(a.attrs.get(name), b.attrs.get(name))
    ]


def _output_changes(a: Op, b: Op) -> list[str]:
    """A fact that only one side knows, as after shape inference, is no change."""
    found = []
    if a.outputs and b.outputs and len(a.outputs) != len(b.outputs):
        found.append(_arrow("outputs", len(a.outputs), len(b.outputs)))
    for index, (old, new) in enumerate(zip(a.outputs, b.outputs)):
        found += _value_changes(old, new, f" {index}" if len(b.outputs) > 1 else "")
    return found


def _value_changes(old: Value, new: Value, suffix: str) -> list[str]:
    found = []
    left, right = _shape(old), _shape(new)
    reshaped = (
        left is not None
        and right is not None
        and (len(left) != len(right) or any(map(_differ, left, right)))
    )
    if reshaped or _differ(old.dtype, new.dtype):
        found.append(f"output{suffix}: {type_text(old)} → {type_text(new)}")
    if _differ(old.data, new.data):
        found.append(_arrow("value" + suffix, old.data, new.data))
    return found


def _shape(value: Value) -> tuple[object, ...] | None:
    """torch derives a symbol such as `s77` from an input's name, which may change."""
    shape = comparable_shape(value)
    return shape and tuple([_SYMBOL.sub("s", d) if isinstance(d, str) else d for d in shape])


def _differ(old: object, new: object) -> bool:
    return old is not None and new is not None and not _same(old, new)


def _same(old: object, new: object) -> bool:
    """To Python `1`, `1.0` and `True` are equal, but multiplying by them is not the same."""
    if old != new or repr(old) == repr(new):
        return old == new
    return json.dumps(old, sort_keys=True) == json.dumps(new, sort_keys=True)
