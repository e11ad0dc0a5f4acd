"""The DOT writer. It imports nothing from the rest of the package, so it can be copied alone."""

from .errors import GraphError, GraphvizNotFound, RenderError

__all__ = ["GraphError", "GraphvizNotFound", "RenderError"]
