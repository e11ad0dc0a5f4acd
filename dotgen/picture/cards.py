"""A Scene of plain cards, for the outputs that draw boxes without Graphviz's shapes."""

from __future__ import annotations

import re

from .scene import Box, Card, Line, Scene

_COLOR = re.compile(r"#[0-9a-fA-F]{6}|[a-zA-Z]+")  # what Graphviz and CSS spell alike
_LOOK_BY_ATTRIBUTE = {"fillcolor": "fill", "color": "outline", "fontcolor": "ink"}


def as_cards(scene: Scene) -> Scene:
    """Give each row of text a Line of its own, and apply the colours and text of `overrides`."""
    for box in scene.boxes:
        label = box.overrides.get("label")
        lines = [Line(label)] if isinstance(label, str) else lines_of(box)
        box.label = Card([ln._replace(text=part) for ln in lines for part in ln.text.split("\n")])
        for attribute, part in _LOOK_BY_ATTRIBUTE.items():
            color = box.overrides.get(attribute)
            if isinstance(color, str) and _COLOR.fullmatch(color):
                box.look = box.look._replace(**{part: color})  # type: ignore[arg-type]
        box.overrides = {}
    return scene


def lines_of(box: Box) -> list[Line]:
    """Return the lines of a card. A dot has none."""
    return list(box.label.lines) if isinstance(box.label, Card) else []
