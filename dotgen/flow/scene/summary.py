"""What a model is and where its cost lies, as plain data that fits one screen."""

from __future__ import annotations

import heapq
import itertools
import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ..costs.table import Cost, Costs
from ..ir.graph import members, output, used_refs
from ..ir.interface import terminals
from ..ir.operators import operator
from ..ir.scopes import common_scope, name_range
from ..ir.spelling import counted, joined, title, type_text
from ..model import Op, Value
from .modules import Member, Module, ModuleTree, without_numbers
from .view import Context, View
from .wording import input_values, results, types_text

MOST_MODULES = 24  # rows of the tree, unless a depth is asked for
_FEWEST_SHOWN = 3  # children of a module that has too many to list
_MOST_COSTLY, _MOST_COSTLY_ALONE = 5, 16  # ops; the more is for a model without modules
_METRICS = ("params", "flops", "seconds", "heat")

Amounts = Mapping[str, Cost]  # by metric


class Terminal(NamedTuple):
    name: str
    type: str  # such as "f32[1,8]"


@dataclass(eq=False)
class ModuleRow:
    """A module, several equal ones, or what is left of its parent. Amounts are sums over all."""

    name: str
    depth: int  # 0 for a child of the model
    ops: int
    amounts: Amounts
    type: str = ""  # the module's class
    output: str = ""
    paths: Sequence[str] = ()  # of the modules that it stands for, as `scope` takes them
    count: int = 1  # how many equal neighbours those are, in each of its parent's modules
    children: list[ModuleRow] = field(default_factory=list)  # none if it is closed


class TypeRow(NamedTuple):
    type: str
    ops: int
    amounts: Amounts


class OpRow(NamedTuple):
    function: str
    id: str
    name: str
    type: str
    output: str
    amounts: Amounts
    alike: int  # how many more ops, at its place in other layers, cost as much


class Summary(NamedTuple):
    source: str | None
    opsets: Mapping[str, object]  # of the domains that its ops use
    ops: int  # without inputs, outputs and constants
    constants: int
    inputs: Sequence[Terminal]
    outputs: Sequence[Terminal]
    totals: Amounts  # of the whole source; `unknown` is 1 for a partial one
    selected: Amounts | None  # if that is not all of it
    metrics: Sequence[str]  # those that are worth a column
    modules: Sequence[ModuleRow]
    types: Sequence[TypeRow]  # the costliest first
    ranked_by: str | None  # the metric that chose the costliest ops
    costliest: Sequence[OpRow]

    @property
    def size(self) -> str:
        constants = counted(self.constants, "constant") if self.constants else ""
        return joined(" and ", [counted(self.ops, "op"), constants])


def summary_of(view: View) -> Summary:
    """`view` has been selected from, but not folded."""
    program, costs = view.program, view.costs
    everything = [Member(f.name, op) for f in program.functions for op in f.ops]
    ops = [member for member in everything if member.op.role == "op"]
    metrics = [metric for metric in _METRICS if costs.totals.get(metric)]
    ranked_by = next((m for m in reversed(metrics) if m != "flops" or not costs.gaps(m)), None)
    modules = _Tree(view, metrics).rows()
    entry = Context(view, program.functions[0])
    opsets = program.notes.get("opsets")
    domains = {"", *(str(op.attrs.get("domain", "")) for _, op in ops)}
    return Summary(
        source=program.source,
        opsets={k: v for k, v in opsets.items() if k in domains} if type(opsets) is dict else {},
        ops=_size(ops),
        constants=_size(member for member in everything if member.op.role == "constant"),
        inputs=[_terminal(op, output(op, 0)) for op in terminals(entry.function.ops, "input")],
        outputs=_outputs(entry),
        totals={m: Cost(total, int(bool(costs.gaps(m)))) for m, total in costs.totals.items()},
        selected=_own(everything, costs, list(costs.totals)) if program.omitted else None,
        metrics=metrics,
        modules=modules,
        types=_types(ops, costs, metrics),
        ranked_by=ranked_by,
        costliest=_costliest(
            view, metrics, ranked_by, _MOST_COSTLY if modules else _MOST_COSTLY_ALONE
        ),
    )


def _size(ops: Iterable[Member]) -> int:
    return sum(len(members(op)) for _, op in ops)


def _sum(parts: Sequence[Cost]) -> Cost:
    known = [part.amount for part in parts if part.amount is not None]
    return Cost(sum(known) if known else None, sum(part.unknown for part in parts))


def _own(ops: Sequence[Member], costs: Costs, metrics: Sequence[str]) -> Amounts:
    """Without the bodies that they run, whose ops are counted apart."""
    return {m: _sum([costs.own(m, function, op) for function, op in ops]) for m in metrics}


def _terminal(op: Op, value: Value) -> Terminal:
    return Terminal(title(op), type_text(value))


def _outputs(entry: Context) -> list[Terminal]:
    found = []
    for op in terminals(entry.function.ops, "output"):
        values = input_values(op, entry.by_id)
        if len(values) == 1:
            found.append(_terminal(op, values[0]))
        else:
            found += [Terminal(f"{title(op)}[{at}]", type_text(v)) for at, v in enumerate(values)]
    if found or entry.options.selects:
        return found
    # MegEngine marks none.
    used = {producer for producer, _ in entry.used}
    ends = [op for op in entry.function.ops if op.role == "op" and op.id not in used]
    return [Terminal(op.name or op.id, types_text(results(op, ()))) for op in ends]


def _types(ops: Sequence[Member], costs: Costs, metrics: Sequence[str]) -> list[TypeRow]:
    by_type: dict[str, list[Member]] = {}
    for member in ops:
        name = "(folded)" if member.op.contents else operator(member.op)
        by_type.setdefault(name, []).append(member)
    rows = [
        TypeRow(name, _size(some), _own(some, costs, metrics)) for name, some in by_type.items()
    ]
    return sorted(rows, key=lambda row: (-_largest_share(row.amounts, costs), -row.ops))


def _largest_share(amounts: Amounts, costs: Costs) -> float:
    """A partial total would make much of the few ops that it has."""
    whole = [metric for metric in amounts if not costs.gaps(metric)] or amounts
    return max(((amounts[m].amount or 0) / costs.totals[m] for m in whole), default=0)


def _costliest(view: View, metrics: Sequence[str], metric: str | None, most: int) -> list[OpRow]:
    """An op that costs the same in every layer is listed once."""
    if metric is None:
        return []
    alike: dict[tuple[float, str, str], list[Member]] = {}
    ops_of = {function.name: function.ops for function in view.program.functions}
    for function, ops in ops_of.items():
        for op in ops:
            amount = view.costs.own(metric, function, op).amount
            if amount and op.role == "op":
                where = without_numbers(".".join(op.scope) or op.name or op.id)
                alike.setdefault((amount, op.type, where), []).append(Member(function, op))
    rows = []
    for key in heapq.nlargest(most, alike, lambda key: key[0]):
        (function, op), *others = alike[key]
        result = types_text(results(op, used_refs(ops_of[function]))[:1])
        amounts = _own([Member(function, op)], view.costs, metrics)
        rows.append(OpRow(function, op.id, _name(op), operator(op), result, amounts, len(others)))
    return rows


def _name(op: Op) -> str:
    """With its module, where the name does not tell it."""
    name, path = op.name or op.id, ".".join(op.scope)
    return name if not path or name.startswith(("/", path)) else f"{name} in {path}"


def _is_wrapper(module: Module) -> bool:
    return len(module.children) == 1 and not module.own


class _Tree:
    """Opens the costliest modules first, for as long as their rows fit."""

    def __init__(self, view: View, metrics: Sequence[str]) -> None:
        self.costs, self.metrics, self.fold = view.costs, metrics, view.options.fold
        self.tree = ModuleTree(view.program)
        self.joins_wrappers = self.fold in (None, "auto") and not view.costs.pools
        self.is_scoped = bool(view.options.scope)
        self.modules: dict[ModuleRow, Sequence[Module]] = {}

    def rows(self) -> list[ModuleRow]:
        root = self.tree.root
        if self.is_scoped:
            # A copy of a weight comes along with its user, wherever it lies.
            ops = [
                op for function, op in root.members if op.id not in self.tree.constants[function]
            ]
            for name in common_scope(op.scope for op in ops):
                root = root.children[name]
        if not root.children:
            return []
        top = self.row([root], -1, 1)
        room = MOST_MODULES if self.fold in (None, "auto") else math.inf
        serial = itertools.count()
        queue = [(0.0, next(serial), top)]
        while queue:
            row = heapq.heappop(queue)[2]
            if row is not top and isinstance(self.fold, int) and row.depth + 1 >= self.fold:
                continue
            children = self.children(row)
            if len(children) > room >= _FEWEST_SHOWN and (row is top or self.share(row) > 0.5):
                children = self.shortened(children, max(_FEWEST_SHOWN, int(room) * 2 // 3))
            if len(children) <= room:
                row.children, room = children, room - len(children)
                for child in children:
                    if child in self.modules and self.modules[child][0].children:
                        heapq.heappush(queue, (-self.share(child), next(serial), child))
        return top.children

    def share(self, row: ModuleRow) -> float:
        """Of whichever cost it has most of. Where none is known, the number of ops decides."""
        by_size = row.ops / len(self.tree.root.members)
        return _largest_share(row.amounts, self.costs) + by_size / 100

    def amounts(self, ops: Sequence[Member]) -> Amounts:
        """The heat of a module is not that of only some of its ops."""
        held = Counter(self.costs.pools.get((function, op.id)) for function, op in ops)

        def cost(metric: str, function: str, op: Op) -> Cost:
            pool = self.costs.pools.get((function, op.id)) if metric == "heat" else None
            is_whole = held[pool] == len(pool.ops) if pool else "calls" in op.bodies
            return (self.costs.of if is_whole else self.costs.own)(metric, function, op)

        return {m: _sum([cost(m, *member) for member in ops]) for m in self.metrics}

    def row(self, modules: Sequence[Module], depth: int, count: int) -> ModuleRow:
        ends = ["".join(module.scope[-1:]) for module in (modules[0], modules[count - 1])]
        name = name_range(*ends)
        # A module that only wraps another would spend a row on the same numbers.
        while self.joins_wrappers and depth >= 0 and count == 1 and _is_wrapper(modules[0]):
            (inner,) = modules[0].children
            name, modules = f"{name}.{inner}", [m.children[inner] for m in modules]
        first, ops = modules[0], [member for module in modules for member in module.members]
        row = ModuleRow(
            name,
            depth,
            _size(ops),
            self.amounts(ops),
            type=first.type or (operator(ops[0].op) if len(first.members) == 1 else ""),
            output=type_text(self.tree.result(first)),
            paths=[".".join(module.scope) for module in modules],
            count=count,
        )
        self.modules[row] = modules
        return row

    def children(self, row: ModuleRow) -> list[ModuleRow]:
        parents = self.modules[row]
        rows = []
        for equal in self.tree.repeats(list(parents[0].children.values())):
            names = [module.scope[-1] for module in equal]
            modules = [p.children[name] for p in parents for name in names if name in p.children]
            rows.append(self.row(modules, row.depth + 1, len(equal)))
        own = [member for parent in parents for member in parent.own]
        amounts = self.amounts(own)
        if any(cost.amount for cost in amounts.values()):
            rows.append(ModuleRow(self.own_title(own), row.depth + 1, _size(own), amounts))
        return rows

    def own_title(self, own: Sequence[Member]) -> str:
        """The ops that are in no submodule go by their costliest type."""
        types = _types(own, self.costs, self.metrics)
        return f"({types[0].type}{', …' if len(types) > 1 else ''})"

    def shortened(self, rows: list[ModuleRow], most: int) -> list[ModuleRow]:
        kept = set(heapq.nlargest(most - 1, rows, self.share))
        rest = [row for row in rows if row not in kept]
        amounts = {m: _sum([row.amounts[m] for row in rest]) for m in self.metrics}
        name = f"({sum(row.count for row in rest):,} more)"
        more = ModuleRow(name, rows[0].depth, sum(row.ops for row in rest), amounts)
        return [*(row for row in rows if row in kept), more]
