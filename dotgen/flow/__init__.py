"""Turn a computation graph into a picture or text that a person can read."""

import importlib
from typing import TYPE_CHECKING

from .model import Function, Op, Program, Value

__all__ = [
    "Diff",
    "Function",
    "Op",
    "Program",
    "Value",
    "diff",
    "draw",
    "dump",
    "load",
    "passes",
    "text",
]

if TYPE_CHECKING:
    from .api import draw, text
    from .changes import diff, passes
    from .compare.diff import Diff
    from .hook import dump
    from .readers.table import load
else:
    # Each is imported on first use, so that a run loads only the parts that it needs.
    _MODULES = {
        "Diff": ".compare.diff",
        "diff": ".changes",
        "draw": ".api",
        "dump": ".hook",
        "load": ".readers.table",
        "passes": ".changes",
        "text": ".api",
    }

    def __getattr__(name):
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(importlib.import_module(_MODULES[name], __name__), name)

    def __dir__():
        return sorted({*globals(), *__all__})
