"""The tree of a page's views: which ops each has, and what it is called."""

from __future__ import annotations

from collections import Counter, deque
from collections.abc import Callable, Sequence

from ....common.words import joined
from ....picture.page.data import Home, PageView
from ...fold.outline import Scope
from ...ir.graph import all_ops
from ...ir.scopes import common_scope
from ...scene.modules import size_of
from ...scene.view import Origin, View
from .index import Index

Instances = list[list[int]]  # the ops of a box or a frame, in each instance of its repeats


class ViewTree:
    """The views so far. A new one waits to be drawn, which may lead to further ones."""

    def __init__(self, view: View, origin: Origin, report: Callable[[str], None]) -> None:
        self.view, self.origin, self.report, self.modules = view, origin, report, view.modules
        self.index = Index(origin.program, view.modules)
        # The boxes of a diff, or of a program that was stored folded, do not list their repeats.
        is_folded = any(op.frames for op in all_ops(origin.program))
        self.has_instances = view.diff is None and not is_folded
        self.views: list[PageView] = []
        self.depths: list[int] = []
        self.by_ops: dict[frozenset[int], int] = {}
        self.holders: dict[int, list[frozenset[int]]] = {}  # the keys of those that have each op
        self.waiting: deque[int] = deque()
        self.drawn = 0
        self.homes: dict[int, Home] = {}
        self.bodies: dict[str, int] = {}  # the view of each function

    def add(self, parent: int | None, ops: list[int], title: str) -> int:
        """Add a view that is yet to be drawn, and return its number."""
        scope = common_scope(filter(None, (self.index.ops[number].scope for number in ops)))
        group = "" if parent is None else ".".join(scope)
        self.views.append(PageView(title, parent, len(ops), group, entries=ops))
        self.depths.append(0 if parent is None else self.depths[parent] + 1)
        return len(self.views) - 1

    def view_of(self, parent: int, ops: list[int], heading: str) -> int:
        """Return the view of these ops. Two ways to the same ops meet in one."""
        key, index = frozenset(ops), self.index
        if key in self.by_ops:
            return self.by_ops[key]
        number = self.by_ops[key] = self.add(parent, sorted(ops), heading)
        self.waiting.append(number)
        for op in ops:
            self.holders.setdefault(op, []).append(key)
        view, outer = self.views[number], self.views[parent].group
        path = "" if view.group == outer else view.group.removeprefix(outer + ".")
        view.title = joined(": ", [path, heading])
        if self.view.diff is None:
            scope = index.scope_of(ops)
            view.sources, view.users = (
                index.outside(ops, n) for n in (index.producers, index.users)
            )
            if set(index.drawn(ops)) == set(index.modules.get(scope, [-1])):
                view.is_group, view.title = True, path or view.group
                view.size = size_of(self.modules.by_scope[scope].members)
        return number

    def view_round(self, scope: Scope) -> int:
        """Return the smallest view that has all of a module's ops."""
        if not (ops := self.index.modules.get(scope)):  # it only computes constants
            function, op = self.modules.by_scope[scope].members[0]
            home = self.homes.get(self.index.numbers[function, op.id])
            return home.view if home else 0
        keys = [key for key in self.holders.get(ops[0], ()) if key.issuperset(ops)]
        return self.by_ops[min(keys, key=len)] if keys else 0

    def module_view(self, scope: Scope) -> int | None:
        """Return a module's view, unless it is a single op or the program was stored folded."""
        ops = self.index.modules.get(scope, [])
        own = [n for n in ops if self.index.functions[n] == self.index.functions[ops[0]]]
        if len(own) > 1 and self.has_instances:
            return self.view_of(self.view_round(scope), own, f"part of {scope[-1]}")
        return None

    def instances(
        self, parents: list[int], units: Instances, heading: str, depth: int | None = None
    ) -> list[int]:
        """Return a view for each instance of a box or a frame. A module's box has a `depth`."""
        numbers: list[int] = []
        siblings: dict[int, list[int]] = {}  # in one instance of the repeats further out
        for at, unit in enumerate(units):
            place = at * len(parents) // len(units)
            repeat = siblings.setdefault(place, [])
            title = heading + f" #{len(repeat) + 1}" * (len(units) > len(parents))
            ops = self._as_module(unit, parents[place], depth) or unit
            if depth:  # which holds unless the view turns out to be exactly that module
                is_part = len(self.index.scope_of(ops)) >= depth
                title = f"part of {title}" if is_part else f"{title} and other ops"
            numbers.append(self.view_of(parents[place], ops, title))
            repeat.append(numbers[-1])
        for repeat in siblings.values():
            for view in (self.views[number] for number in repeat):
                if len(repeat) > max(1, len(view.instances)):
                    view.instances = repeat
        return numbers

    def _as_module(self, ops: list[int], parent: int, depth: int | None) -> list[int] | None:
        """Return the ops of the module that these stand for, if any.

        With no `depth`, they must be mostly that module.
        """
        index, function = self.index, self.index.functions[ops[0]]
        scopes = (tuple(index.ops[number].scope) for number in ops)
        counts = Counter(scope[: at + 1] for scope in scopes for at in range(len(scope)))
        ids = {index.ops[number].id for number in ops}
        for scope, shared in counts.most_common() if self.has_instances else ():
            own = [n for n in index.modules.get(scope, ()) if index.functions[n] == function]
            is_likely = len(scope) == depth if depth else 2 * shared > max(len(ops), len(own))
            is_smaller = 0 < len(own) < len(self.views[parent].entries)
            if (
                is_likely
                and is_smaller
                and self.modules.is_held(self.modules.by_scope[scope], function, ids)
            ):
                return own
        return None

    def tell_apart(self) -> None:
        """Say where each view is that has the same title as another under its parent."""
        namesakes: dict[tuple[int | None, str], list[PageView]] = {}
        for view in self.views:
            namesakes.setdefault((view.parent, view.title), []).append(view)
        for views in (views for views in namesakes.values() if len(views) > 1):
            for view, place in zip(views, self._places(views)):
                view.title += f" at {place.removeprefix(view.group + '.')}"
                view.place = place

    def _places(self, views: Sequence[PageView]) -> list[str]:
        """Return the views' modules if those differ, or else the name of an op in each."""
        ops = [[self.index.ops[number] for number in view.entries] for view in views]
        deepest = [max(reversed(some), key=lambda op: len(op.scope)) for some in ops]
        choices = [
            [view.group for view in views],
            [".".join(op.scope) for op in deepest],
            [op.name or op.id for op in deepest],
        ]
        distinct = (names for names in choices if all(names) and len(set(names)) == len(names))
        return next(distinct, [f"#{at + 1}" for at in range(len(views))])
