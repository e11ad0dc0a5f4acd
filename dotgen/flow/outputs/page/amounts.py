"""The numbers in the page's panel, as the summary and the CSV have them."""

from __future__ import annotations

from collections.abc import Sequence

from ...costs.measure import Cost
from ...costs.table import METRICS
from ...ir.scopes import name_range
from ...scene.amounts import cost_lines
from ...scene.modules import Member, Modules


def amounts_of(members: Sequence[Member], modules: Modules) -> list[str]:
    """Return what these ops cost, and which modules' numbers they only have a part in."""
    costs = modules.costs
    spent = {metric: modules.cost(metric, members) for metric in costs.amounts}
    for metric, (amount, unknown) in spent.items():
        if unknown and not amount and METRICS[metric].is_count:  # "at least 0" is no count
            spent[metric] = Cost(None, unknown)
    lines = list(cost_lines(spent, costs))
    if split := costs.split_modules((function, op.id) for function, op in members):
        first, last = (".".join(module.path) or "the model" for module in (split[0], split[-1]))
        has_more = spent["heat"].amount is not None
        lines.append("the rest " * has_more + f"timed with {name_range(first, last)}")
    return lines


def op_amounts(member: Member, modules: Modules) -> list[str]:
    """Return what an op costs by itself, and then with the functions that it runs."""
    if not member.op.bodies:
        return amounts_of([member], modules)
    costs = modules.costs
    own, whole = (
        cost_lines({metric: of(metric, *member) for metric in costs.amounts}, costs)
        for of in (costs.own, costs.of)
    )
    return [*own, *(f"with what it runs: {line}" for line in whole if line not in own)]
