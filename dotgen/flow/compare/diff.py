"""What changed between two programs."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field

from ..ir.findings import Difference
from ..ir.graph import by_ids, positions
from ..ir.interface import captured_slots, pair_terminals
from ..ir.spelling import constant_text
from ..model import Function, Op, Program
from .differences import differences, plain_shape
from .match import Side, match


@dataclass
class Comparison:
    """Two versions of a function. One that is on a single side is paired with an empty one."""

    old: Function
    new: Function
    prefix: str  # of its ids in a Diff
    pairs: list[tuple[Op, Op]]
    changes: dict[str, list[Difference]] = field(default_factory=dict)  # by the op's new id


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
    _programs: tuple[Program, ...] = field(default=(), repr=False, compare=False)

    def __bool__(self) -> bool:
        return bool(self.added or self.removed or self.changed)


def compare(before: Program, after: Program) -> Diff:
    comparisons = _pair_functions(before, after)
    renamed = {c.old.name: c.new.name for c in comparisons if c.old.ops and c.new.ops}
    diff = Diff([], [], [], comparisons, (before, after))
    for comparison in comparisons:
        old, new, pairs = comparison.old, comparison.new, comparison.pairs
        comparison.changes = differences(old, new, pairs, renamed)
        old_prefix, new_prefix = (f"{f.name}/" if comparison.prefix else "" for f in (old, new))
        kept, made = {a.id for a, _ in pairs}, {b.id for _, b in pairs}
        diff.removed += [old_prefix + op.id for op in old.ops if op.id not in kept]
        diff.added += [new_prefix + op.id for op in new.ops if op.id not in made]
        diff.changed += [
            (old_prefix + a.id, new_prefix + b.id) for a, b in pairs if b.id in comparison.changes
        ]
    return diff


def unchanged_count(diff: Diff) -> int:
    return sum(len(c.pairs) - len(c.changes) for c in diff._comparisons)


def _kind(op: Op) -> Hashable:
    """A constant is one however it is stored. A call's type is a name, which may change."""
    if op.role == "constant":
        return op.role
    return op.role, "@" if op.type.startswith("@") and op.bodies else op.type


def op_key(op: Op) -> Hashable:
    outputs = [(value.dtype, plain_shape(value), repr(value.data)) for value in op.outputs]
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
            places = [positions(f.ops) for f in (old, new)]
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
    old_ops, new_ops = by_ids(comparison.old.ops), by_ids(comparison.new.ops)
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
