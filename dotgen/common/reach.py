"""Walk a graph that is given as each node's neighbours."""

from __future__ import annotations

import itertools
from collections.abc import Collection, Hashable, Iterable, Mapping
from typing import TypeVar

Key = TypeVar("Key", bound=Hashable)


def reach(
    starts: Iterable[Key],
    neighbours: Mapping[Key, Iterable[Key]],
    steps: int | None = None,
    excluded: Collection[Key] = (),
) -> set[Key]:
    """Return the starts and all that is within `steps` of them. None is any number of steps."""
    reached = set(starts)
    frontier = set(reached)
    for _ in itertools.count() if steps is None else range(steps):
        near = (other for key in frontier for other in neighbours.get(key, ()))
        frontier = {other for other in near if other not in reached and other not in excluded}
        if not frontier:
            break
        reached |= frontier
    return reached
