"""Finds the expressions of one Relay or Relax function, and the branch that each belongs in."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Callable

from ...model import MAX_DEPTH
from .opaque import VARIABLES
from .table import NodeTable

# fmt: off
CONSTANTS = (
    "Constant", "GenericConst", "ShapeExpr", "PrimValue", "IntImm", "FloatImm", "StringImm",
    "DataTypeImm", "GlobalVar", "ExternFunc", "Op",
)
# In a node of unknown type only these are followed: any other integer may be a plain number.
_OPERAND_FIELDS = (
    "ref", "data", "source", "cond", "condition", "tuple_value", "value", "a", "b", "args",
    "fields", "indices", "true_value", "false_value", "clauses", "rhs", "body",
)
# fmt: on
_NAMED_CALLEES = ("Op", "GlobalVar", "ExternFunc", "Constructor")


@dataclass(eq=False)
class Region:
    """A function's own body, or one branch of an If."""

    outer: Region | None = None
    depth: int = 0


def _common(one: Region, other: Region) -> Region:
    while one is not other:
        if one.depth < other.depth:
            one, other = other, one
        one = one.outer or other
    return one


def named_kernel(table: NodeTable, call: int) -> int | None:
    """Return the first argument of `call_tir` and its kin, which names a kernel, not data."""
    callee, args = table.child(call, "op"), table.children(call, "args")
    if table.kind(callee) != "Op" or not args:
        return None
    is_wrapper = table.name(callee).removeprefix("relax.").startswith("call_")
    return args[0] if is_wrapper and table.kind(args[0]) in ("GlobalVar", "ExternFunc") else None


def callee_is_operand(table: NodeTable, call: int) -> bool:
    return table.kind(table.child(call, "op")) not in (*_NAMED_CALLEES, "Function")


class Walk:
    """A walk of one function. `target` sees through Let, SeqExpr and bound variables."""

    def __init__(
        self,
        table: NodeTable,
        params: list[int],
        body: int,
        free_in: Callable[[int], Sequence[int]],
    ) -> None:
        self.table, self.free_in = table, free_in
        self.params = set(params)
        self.bound: dict[int, int] = {}  # variable -> expression, in order of binding
        self.matched: dict[int, int] = {}  # a variable's place in a pattern -> what is matched
        self.operands: dict[int, list[int]] = {}  # in dependency order
        self.target: dict[int, int] = {}
        if len(self.params) < len(params):
            raise table.error(params[0], "its function lists a parameter twice")
        for param in params:
            if table.kind(param) not in VARIABLES:
                raise table.error(param, "expected a variable as a parameter")
            self.operands[param] = []
            self.target[param] = param
        self.visit(body)

        self.top = Region()
        self.region = {body: self.top}
        self.branches: dict[int, tuple[Region, Region]] = {}
        for index in reversed(self.operands):
            self.place(index)

    def visit(self, root: int) -> None:
        stack: list[tuple[int, list[int], Iterator[int]]] = [(-1, [], iter([root]))]
        open_nodes: set[int] = set()
        while True:
            index, operands, pending = stack[-1]
            child = next(pending, None)
            if child in open_nodes:
                raise self.table.error(index, f"it is part of a cycle through node {child}")
            if child is None:
                stack.pop()
                if not stack:
                    return
                open_nodes.remove(index)
                self.operands[index] = operands
                passes_on = index in self.bound or self.table.kind(index) in ("Let", "SeqExpr")
                self.target[index] = self.target[operands[-1]] if passes_on else index
            elif child not in self.operands:
                open_nodes.add(child)
                operands = self.expand(child)
                self.table.spend(child, 10)  # an op costs far more than a look at a field
                stack.append((child, operands, iter(operands)))

    def bind(self, variable: int, value: int) -> int:
        table = self.table
        if table.kind(variable) not in VARIABLES:
            raise table.error(variable, "expected a variable to bind")
        if variable in self.bound or variable in self.params:
            raise table.error(variable, f"{table.name(variable)!r} is defined twice")
        if variable in self.operands:
            raise table.error(variable, f"{table.name(variable)!r} is used before it is defined")
        self.bound[variable] = value
        return value

    def expand(self, index: int) -> list[int]:
        table, kind = self.table, self.table.kind(index)
        if kind in VARIABLES:
            return [self.bound[index]] if index in self.bound else []
        if kind in CONSTANTS:
            return []
        if kind == "Let":
            value = self.bind(table.child(index, "var"), table.child(index, "value"))
            return [value, table.child(index, "body")]
        if kind == "SeqExpr":
            values = []
            for block in table.children(index, "blocks"):
                for binding in table.children(block, "bindings"):
                    is_plain = table.kind(binding) == "VarBinding"  # a MatchCast is an op
                    value = table.child(binding, "value") if is_plain else binding
                    values.append(self.bind(table.child(binding, "var"), value))
            return [*values, table.child(index, "body")]
        if kind == "If":
            return [table.child(index, name) for name in ("cond", "true_branch", "false_branch")]
        if kind == "Tuple":
            return table.children(index, "fields")
        if kind in ("TupleGetItem", "MatchCast"):
            return [table.child(index, "tuple_value", "value")]
        if kind == "Function":  # a recursive one reads its own name, which is no operand
            return [var for var in self.free_in(index) if self.bound.get(var) != index]
        if kind == "Call":
            callee, args = table.child(index, "op"), table.children(index, "args")
            if table.kind(callee) == "Function":
                return [*args, *self.free_in(callee)]
            if callee_is_operand(table, index):
                return [callee, *args]
            return args if named_kernel(table, index) is None else args[1:]
        if kind == "Match":
            self.bind_patterns(index)
        if index in self.matched:
            return [self.matched[index]]
        if not table.fields(index):
            raise table.error(index, "expected an expression")
        return [] if kind == "PrimFunc" else self.guess_operands(index)

    def bind_patterns(self, match: int) -> None:
        """Make each variable of a Relay pattern an op on the matched value, not a free input."""
        table = self.table
        patterns = [table.child(clause, "lhs") for clause in table.children(match, "clauses")]
        while patterns:
            pattern = patterns.pop()
            if table.kind(pattern) == "PatternVar":
                self.bind(table.child(pattern, "var"), pattern)
                self.matched[pattern] = table.child(match, "data")
            elif "patterns" in table.fields(pattern):
                patterns += table.children(pattern, "patterns")

    def guess_operands(self, index: int) -> list[int]:
        table, found = self.table, []
        fields = table.fields(index)
        for name in _OPERAND_FIELDS:
            child = table.integer(fields.get(name))
            if child is not None and 0 <= child < (len(table.nodes) if table.is_relay else index):
                found += table.items(child) if table.is_sequence(child) else [child]
        return [n for n in found if table.is_expression(n) or table.kind(n) == "Clause"]

    def place(self, index: int) -> None:
        """Put each operand in the innermost region that holds all its users. Users come first."""
        if self.table.kind(index) in VARIABLES and index not in self.bound:
            self.region[index] = self.top
        here = self.region[index]
        uses = [here] * len(self.operands[index])
        if self.table.kind(index) == "If":
            if here.depth == MAX_DEPTH:
                raise self.table.error(index, f"branches are nested more than {MAX_DEPTH} deep")
            self.branches[index] = Region(here, here.depth + 1), Region(here, here.depth + 1)
            uses[1:] = self.branches[index]
        for operand, use in zip(self.operands[index], uses):
            self.region[operand] = _common(self.region.get(operand, use), use)
