"""The DOT writer. It imports nothing from the rest of the package, so it can be copied alone."""

from .errors import GraphError, GraphvizNotFound, RenderError
from .graph import Graph
from .labels import Cell, Field, Html, Image, Port, Raw, Record, Rule, Table, Text
from .scopes import Cluster, Group

__all__ = [
    "Cell",
    "Cluster",
    "Field",
    "Graph",
    "GraphError",
    "GraphvizNotFound",
    "Group",
    "Html",
    "Image",
    "Port",
    "Raw",
    "Record",
    "RenderError",
    "Rule",
    "Table",
    "Text",
]
