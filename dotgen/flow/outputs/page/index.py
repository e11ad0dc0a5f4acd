"""Every op of the page by one number, with its neighbours and its modules."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence

from ...ir.graph import constant_ids, members, producers
from ...ir.operators import Trait, has
from ...ir.scopes import is_inside
from ...model import Op, Program

# An overview moves shape arithmetic into and out of modules, so a box is seldom exactly one.
_NEARLY_ALL, _UNSCOPED = 0.8, 0.25

Scope = tuple[str, ...]


class Index:
    def __init__(self, program: Program) -> None:
        self.ops: list[Op] = []
        self.functions: list[str] = []  # of each op
        self.numbers: dict[tuple[str, str], int] = {}  # by function and id
        self.constants: set[int] = set()
        for function in program.functions:
            for op in function.ops:
                # A box that was stored folded is one op here.
                for op_id in (*members(op), op.id):
                    self.numbers[function.name, op_id] = len(self.ops)
                self.ops.append(op)
                self.functions.append(function.name)
            self.constants.update(self.of(function.name, constant_ids(function.ops)))

        self.producers = [self.of(f, producers(op)) for f, op in zip(self.functions, self.ops)]
        self.users: list[list[int]] = [[] for _ in self.ops]
        self.modules: dict[Scope, list[int]] = {}  # the ops in each, at any depth
        for number, op in enumerate(self.ops):
            for producer in self.producers[number]:
                self.users[producer].append(number)
            if op.role == "op" and not self.is_aside(number):
                for depth in range(len(op.scope)):
                    self.modules.setdefault(tuple(op.scope[: depth + 1]), []).append(number)

    def of(self, function: str, ids: Iterable[str]) -> list[int]:
        """Each once, in the order given."""
        found = (self.numbers.get((function, op_id)) for op_id in ids)
        return [number for number in dict.fromkeys(found) if number is not None]

    def is_aside(self, number: int) -> bool:
        """Whether the op gets no box, however far down one goes."""
        return number in self.constants or has(self.ops[number], Trait.ASSERTS_METADATA)

    def outside(self, numbers: Sequence[int], near: Sequence[list[int]]) -> list[int]:
        """The producers or the users of these ops that are not among them."""
        found = {other for number in numbers for other in near[number]}.difference(numbers)
        return sorted(other for other in found if not self.is_aside(other))

    def without_constants(self, numbers: Sequence[int]) -> list[int]:
        """Unless there is nothing else. Constants come along with their users."""
        return [number for number in numbers if number not in self.constants] or list(numbers)

    def scope_of(self, numbers: Sequence[int]) -> Scope:
        """The module that these ops are, or else the innermost that holds nearly all of them."""
        scopes = Counter(tuple(self.ops[number].scope) for number in numbers)
        inside: Counter[Scope] = Counter()
        for scope, count in scopes.items():
            for depth in range(len(scope)):
                inside[scope[: depth + 1]] += count
        scoped = len(numbers) - scopes[()]
        around = [scope for scope, count in inside.items() if count >= _NEARLY_ALL * scoped]
        best = max(around, key=lambda s: (self._likeness(numbers, s), len(s)), default=())
        if self.fills(numbers, best):
            return best
        return max((s for s in around if inside[s] >= _NEARLY_ALL * len(numbers)), default=())

    def fills(self, numbers: Sequence[int], scope: Scope) -> bool:
        """Whether these ops are about the same as that module."""
        return self._likeness(numbers, scope) >= _NEARLY_ALL

    def _likeness(self, numbers: Sequence[int], scope: Scope) -> float:
        """The share of both that they have in common. An op with no module counts for little."""
        ops = [self.ops[number] for number in numbers]
        common = sum(op.role == "op" and is_inside(op, scope) for op in ops) if scope else 0
        foreign = sum(1 if op.scope else _UNSCOPED for op in ops if not is_inside(op, scope))
        return common and common / (max(len(self.modules.get(scope, ())), common) + foreign)
