"""The options of `draw` and `text`, which are the command line's flags."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from ..common.words import either, quoted
from ..dot import GraphError

_WORDS = {"depth": ("none",), "down": (), "fold": ("auto", "none")}  # besides a count


@dataclass
class PlainOptions:
    # How the file is read.
    edges: bool = False
    adjacency: bool = False
    ends: str | Sequence[str] | None = None
    encoding: str | None = None
    # What is shown, in the order in which they apply.
    hide: str | Sequence[str] = ()
    cycles: bool = False
    reduce: bool = False
    scope: str | None = None
    focus: str | Sequence[str] = ()
    depth: int | Literal["none"] | None = None
    down: int | None = None
    color_by: str | None = None
    fold: int | Literal["auto", "none"] | None = None

    def __post_init__(self) -> None:
        for name in ("hide", "focus"):
            given = getattr(self, name)
            names = [given] if isinstance(given, (str, int)) else given or ()
            setattr(self, name, [str(each) for each in names])
        for name, words in _WORDS.items():
            value = getattr(self, name)
            if not (value is None or value in words or (type(value) is int and value >= 0)):
                allowed = either([*words, "a whole number from 0 up"])
                raise GraphError(f"{name} must be {allowed}, not {quoted(value)}")
        if isinstance(self.ends, str):
            self.ends = [name.strip() for name in self.ends.split(",")]
        if self.ends is not None and not len(self.ends) == len(set(self.ends)) == 2:
            raise GraphError(f"ends must be two names, not {quoted(self.ends)}")
        if self.ends and self.adjacency:
            raise GraphError("--ends names columns of a header, and --adjacency has none")

    @property
    def end_names(self) -> tuple[str, str] | None:
        return (str(self.ends[0]), str(self.ends[1])) if self.ends else None
