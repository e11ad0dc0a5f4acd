"""Write Graphviz DOT in which every string is drawn as typed."""

__version__ = "1.0.0"
