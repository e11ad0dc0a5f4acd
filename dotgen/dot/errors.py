"""What can go wrong."""

from __future__ import annotations


class GraphError(ValueError):
    """Bad input: a graph, label, option or file that cannot be used. The message says why."""


class FileError(GraphError, OSError):
    """A file cannot be read or written. Either `except` clause catches it, and it has `errno`."""

    def __init__(self, message: str, errno: int | None = None) -> None:
        super().__init__(message)
        self.errno = errno


class RenderError(RuntimeError):
    """Graphviz failed, crashed or timed out. `returncode` is None unless it ended by itself."""

    def __init__(self, message: str, stderr: str = "", returncode: int | None = None) -> None:
        super().__init__(message)
        self.stderr = stderr
        self.returncode = returncode


class GraphvizNotFound(RenderError):
    """The `dot` program is not installed, or is not where it was said to be."""
