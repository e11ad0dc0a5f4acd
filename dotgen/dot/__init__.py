"""The DOT writer. It imports nothing from the rest of the package, so it can be copied alone."""

from .errors import GraphError, GraphvizNotFound, RenderError
from .graph import Cluster, Graph
from .labels import Cell, Field, Html, Port, Raw, Record, Table, Text

__all__ = [
    "Cell",
    "Cluster",
    "Field",
    "Graph",
    "GraphError",
    "GraphvizNotFound",
    "Html",
    "Port",
    "Raw",
    "Record",
    "RenderError",
    "Table",
    "Text",
]
