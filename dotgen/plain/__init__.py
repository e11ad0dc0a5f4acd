"""Turn any graph that is not a model into a picture or text that a person can read."""

from .api import draw, text

__all__ = ["draw", "text"]
