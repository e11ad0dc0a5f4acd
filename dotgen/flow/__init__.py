"""Turn a computation graph into a picture or text that a person can read."""

from .api import diff, draw, text
from .compare.diff import Diff
from .hook import dump
from .model import Function, Op, Program, Value
from .readers.table import load

__all__ = ["Diff", "Function", "Op", "Program", "Value", "diff", "draw", "dump", "load", "text"]
