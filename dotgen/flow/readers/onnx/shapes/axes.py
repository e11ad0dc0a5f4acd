"""What the rules share for working with sizes, axes and the elements of small tensors."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from ....ir.formulas import Size, is_known, unknown_size
from .facts import MOST_AXES, MOST_ITEMS, Contradiction, Shape, Unknown


def unknown_shape(rank: int) -> Shape:
    if rank > MOST_AXES:
        raise Unknown
    return tuple([unknown_size() for _ in range(rank)])


def number(size: Size) -> int:
    if not isinstance(size, int):
        raise Unknown
    return size


def axis_in(rank: int, axis: Size) -> int:
    if not -rank <= number(axis) < rank:
        raise Contradiction(f"there is no axis {axis} among {rank}")
    return number(axis) % rank


def replaced(shape: Shape, axis: int, *sizes: Size) -> Shape:
    return (*shape[:axis], *sizes, *shape[axis + 1 :])


def item_count(shape: Sequence[Size]) -> int | None:
    """Return the number of elements, if they are few enough to follow."""
    count = 1
    for size in shape:
        if not isinstance(size, int) or not 0 <= size <= MOST_ITEMS:
            return None
        count *= size
    return count if count <= MOST_ITEMS else None


def picked(items: Sequence[Any], offsets: Iterable[Sequence[int]]) -> tuple[Any, ...]:
    """Return the items at every sum of one offset from each axis, in row-major order."""
    places = [0]
    for along_axis in offsets:
        if len(places) * len(along_axis) > MOST_ITEMS:
            raise Unknown
        places = [place + offset for place in places for offset in along_axis]
    return tuple([items[place] for place in places])


def offsets_of(shape: Shape) -> list[Sequence[int]]:
    """Return, for each axis of a small tensor, how far into its items each index leads."""
    offsets: list[Sequence[int]] = []
    stride = 1
    for size in map(number, reversed(shape)):
        offsets.insert(0, [index * stride for index in range(size)])
        stride *= size
    return offsets


def agreed(a: Size, b: Size) -> Size:
    """Return the better known of two sizes that the op needs to be equal."""
    if isinstance(a, int) and isinstance(b, int) and a != b:
        raise Contradiction(f"the sizes {a} and {b} must be equal")
    return b if isinstance(b, int) or not is_known(a) and is_known(b) else a
