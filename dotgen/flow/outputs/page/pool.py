"""Values that the page's data would otherwise repeat."""

from __future__ import annotations

from collections.abc import Hashable


class Pool:
    """Call it with a string or a tuple, and store the number that it gives."""

    def __init__(self) -> None:
        self.numbers: dict[Hashable, int] = {}

    def __call__(self, value: Hashable) -> int:
        return self.numbers.setdefault(value, len(self.numbers))
