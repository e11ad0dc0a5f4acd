"""`diff` and `passes`: what changed between two graphs, and the graphs that a compiler left."""

from __future__ import annotations

import os

from .compare.diff import Diff, compare
from .model import GraphError, Program
from .readers.steps import passes_at, programs_of
from .readers.table import read


def diff(before: object, after: object, *, weights: bool = False) -> Diff:
    """Compare two sources in all that decides their results.

    The values of weights count only with `weights`. Renumbering and reordering are no change.
    """
    return compare(read(before, weights), read(after, weights), weights)


def passes(source: str | os.PathLike[str]) -> list[tuple[str, Program]]:
    """Read the named steps in a folder of dumps, or in a log of passes.

    Dumps go by the step numbers in their names, or else by the time that they were written. Other
    files are skipped, and a step that cannot be read is left out with a warning.
    """
    if not isinstance(source, (str, os.PathLike)):
        raise GraphError(f"cannot read passes from a {type(source).__name__}: pass a path")
    steps = passes_at(os.fsdecode(source)).steps
    if len(steps) == 1:  # with no others to save, a fault is an error
        return [(steps[0].name, steps[0].read())]
    return [(step.name, program) for step, program in zip(steps, programs_of(steps)) if program]
