"""What changed between two programs."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field

from ..facts import literal, operand_text, type_text
from ..model import Function, Op, Program, Ref, Value
from .match import Side, match

_MOST_ROOTS = 32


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
    """A call's type is the name of its function, and a name may change."""
    return op.role, "@" if op.type.startswith("@") and op.bodies else op.type


def op_key(op: Op) -> Hashable:
    outputs = [(value.dtype, value.shape, repr(value.data)) for value in op.outputs]
    attrs = sorted(item for item in op.attrs.items() if item[1] is not None)
    return _kind(op), repr(attrs), len(op.inputs), *outputs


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
        queue = [(first, second)]
        for a, b in queue:
            if a in olds and b in news:
                old, new = olds.pop(a), news.pop(b)
                pairs = match(side(old, old_prints), side(new, new_prints))
                comparisons.append(Comparison(old, new, b if comparisons else "", pairs))
                for x, y in pairs:
                    queue += [(x.bodies[p], y.bodies[p]) for p in x.bodies if p in y.bodies]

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
        # An op that was put into an edge, or taken out of it, is the change; its user is not.
        left, right = old_roots[old[0]], new_roots[new[0]]
        return not left.isdisjoint(right) or not (left or right)

    for a, b in comparison.pairs:
        found = _attr_changes(a, b) + _output_changes(a, b)
        old_slots = _slots(a, lambda ref: partners.get(ref, ref))
        new_slots = _slots(b, lambda ref: ref)
        for at in range(max(len(old_slots), len(new_slots))):
            old = a.inputs[old_slots[at]] if at < len(old_slots) else None
            new = b.inputs[new_slots[at]] if at < len(new_slots) else None
            if not same_source(old, new):
                was = operand_text(a, old_slots[at], old_ops) if old else "none"
                now = operand_text(b, new_slots[at], new_ops) if new else "none"
                found.append(f"input {at}: {was} → {now}")
        for purpose in {**a.bodies, **b.bodies}:
            was, now = a.bodies.get(purpose, "none"), b.bodies.get(purpose, "none")
            if renamed.get(was, was) != now:
                found.append(f"{purpose}: {was} → {now}")
        if found:
            comparison.changes[b.id] = found


def _slots(op: Op, rename: Callable[[str], str]) -> list[int]:
    """The slots in an order that can be compared: that of captured values means nothing."""
    captured = {
        slot: (rename(ref[0]), ref[1])
        for slot, (name, ref) in enumerate(zip(op.input_names, op.inputs))
        if name == "captured" and ref
    }
    rest = [slot for slot in range(len(op.inputs)) if slot not in captured]
    return rest + sorted(captured, key=captured.__getitem__)


def _arrow(name: str, old: object, new: object) -> str:
    texts = [literal(old), literal(new)]
    if texts[0] == texts[1]:
        texts = [literal(old, 400), literal(new, 400)]
    return f"{name}: {texts[0]} → {texts[1]}"


def _attr_changes(a: Op, b: Op) -> list[str]:
    return [
        _arrow(name, a.attrs.get(name, "unset"), b.attrs.get(name, "unset"))
        for name in {**a.attrs, **b.attrs}
        if a.attrs.get(name) != b.attrs.get(name)
    ]


def _output_changes(a: Op, b: Op) -> list[str]:
    """A fact that only one side knows, as after shape inference, is no change."""
    found = []
    if a.outputs and b.outputs and len(a.outputs) != len(b.outputs):
        found.append(_arrow("outputs", len(a.outputs), len(b.outputs)))
    for index, (old, new) in enumerate(zip(a.outputs, b.outputs)):
        suffix = f" {index}" if len(b.outputs) > 1 else ""
        if _differ(old, new, "dtype") or _differ(old, new, "shape"):
            found.append(f"output{suffix}: {type_text(old)} → {type_text(new)}")
        if _differ(old, new, "data"):
            found.append(_arrow("value" + suffix, old.data, new.data))
    return found


def _differ(old: Value, new: Value, fact: str) -> bool:
    left, right = getattr(old, fact), getattr(new, fact)
    return left is not None and right is not None and left != right
