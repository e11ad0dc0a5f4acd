"""The steps between a checked program, or a diff, and what an output shows."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..model import Program
from ..options import Medium, Options
from ..scene.view import View
from . import of_program

if TYPE_CHECKING:
    from ..compare.diff import Diff


def view(subject: Program | Diff, options: Options, medium: Medium) -> View:
    """Return what the options make of the subject, for an output of this medium."""
    if isinstance(subject, Program):
        return of_program.view_of(subject, options, medium)
    from . import of_diff

    return of_diff.view_of(subject, options, medium)
