"""The tree of a program's modules, with equal neighbours joined into repeats."""

from __future__ import annotations

import itertools
import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ..ir.equality import signature, value_key
from ..ir.graph import all_ops, by_ids, constant_ids, output
from ..ir.operators import Trait, has
from ..ir.scopes import beside_their_users
from ..ir.weights import is_float, weight_ids
from ..model import Op, Program, Value


def without_numbers(name: str) -> str:
    return re.sub(r"\d+", "", name)


class Member(NamedTuple):
    function: str
    op: Op


@dataclass(eq=False)
class Module:
    scope: tuple[str, ...]
    type: str = ""
    members: list[Member] = field(default_factory=list)  # at any depth, in the program's order
    own: list[Member] = field(default_factory=list)  # those in none of its children
    children: dict[str, Module] = field(default_factory=dict)


class ModuleTree:
    def __init__(self, program: Program) -> None:
        self.root = Module(())
        self._by_id = {f.name: by_ids(f.ops) for f in program.functions}
        self.constants = {f.name: constant_ids(f.ops) for f in program.functions}
        self._users: dict[tuple[str, str], list[Op]] = {}
        self._weights = {f.name: weight_ids(f.ops) for f in program.functions}
        # A function's scopes are those of only one of its callers, so the callers stand for it.
        called = {op.bodies["calls"] for op in all_ops(program) if "calls" in op.bodies}
        for at, function in enumerate(program.functions):
            if not at or function.name not in called:
                for op in beside_their_users(function.ops):
                    self._add(Member(function.name, op))

    def _add(self, member: Member) -> None:
        function, op = member
        for ref in filter(None, op.inputs):
            self._users.setdefault((function, ref[0]), []).append(op)
        if op.role != "op":
            return
        module = self.root
        module.members.append(member)
        for depth, name in enumerate(op.scope):
            if name not in module.children:
                type_ = op.scope_types[depth] if depth < len(op.scope_types) else ""
                module.children[name] = Module((*module.scope, name), type_)
            module = module.children[name]
            module.members.append(member)
        module.own.append(member)

    def result(self, module: Module) -> Value:
        """The last value whose data is used outside. Floats go before sizes, masks and copies."""
        inside = {(function, op.id) for function, op in module.members}
        found = [
            output(op, ref[1])
            for function, op in module.members
            for user in {u.id: u for u in self._users.get((function, op.id), ())}.values()
            if (function, user.id) not in inside and not has(user, Trait.READS_ONLY_SHAPE)
            for ref in sorted({ref for ref in user.inputs if ref and ref[0] == op.id})[::-1]
        ]
        data = [value for value in found if is_float(value)]
        return (data or found or [Value()])[-1]

    def repeats(self, modules: Sequence[Module]) -> list[list[Module]]:
        """Group the neighbours that have the same name but for a number, and compute the same."""
        groups: list[list[Module]] = []
        for _, namesakes in itertools.groupby(modules, lambda m: without_numbers(m.scope[-1])):
            some = list(namesakes)
            if len(some) == 1:
                groups.append(some)
            else:
                groups += [list(equal) for _, equal in itertools.groupby(some, self._content)]
        return groups

    def _content(self, module: Module) -> Hashable:
        """Its ops, their constants and their wiring. Bodies are equal only to themselves."""
        ops = [m for m in module.members if m.op.id not in self.constants[m.function]]
        inside = {(function, op.id): at for at, (function, op) in enumerate(ops)}
        content = []
        for function, op in ops:
            operands: list[Hashable] = []
            for producer, index in filter(None, op.inputs):
                if producer in self.constants[function]:
                    value = output(self._by_id[function][producer], index)
                    operands.append(value_key(value, producer in self._weights[function]))
                elif (function, producer) in inside:
                    operands.append((inside[function, producer], index))
                else:
                    operands.append(None)
            where = tuple(op.scope[len(module.scope) :])
            content.append((where, signature(op, {}), tuple(operands)))
        return module.type, tuple(content)
