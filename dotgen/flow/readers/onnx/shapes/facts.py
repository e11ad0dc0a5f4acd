"""What is known about a value."""

from __future__ import annotations

from typing import Any, NamedTuple

from ....ir.formulas import Size, unknown_size

MOST_ITEMS = 64  # elements are followed only in tensors this small, whatever sizes a file claims
MOST_AXES = 32
INTEGERS = {
    f"{sign}{bits}": range(-(2 ** (bits - 1)), 2 ** (bits - 1)) if sign == "i" else range(2**bits)
    for sign in "iu"
    for bits in (8, 16, 32, 64)
}
Shape = tuple[Size, ...]


class Fact(NamedTuple):
    """What is known of a value. None is unknown, but an unknown size is a formula of its own."""

    shape: Shape | None = None
    items: tuple[Any, ...] | None = None  # the elements, flat: sizes, bools, floats and None
    dtype: str | None = None  # of a sequence, that of its tensors
    parts: tuple[Fact, ...] | None = None  # the tensors of a sequence
    is_sequence: bool = False


NOTHING = Fact()


class Unknown(Exception):
    """A rule lacks something that it needs."""


class Contradiction(Exception):
    """The op cannot run on these inputs."""


def shaped(*sizes: Size) -> Fact:
    return Fact(sizes)


def either_of(a: Fact, b: Fact) -> Fact:
    """Return what is true of a value that may be either."""
    if a == b:
        return a
    shape = None
    if a.shape is not None and b.shape is not None and len(a.shape) == len(b.shape):
        shape = tuple([x if x == y else unknown_size() for x, y in zip(a.shape, b.shape)])
    dtype = a.dtype if a.dtype == b.dtype else None
    return Fact(shape, None, dtype, None, a.is_sequence and b.is_sequence)
