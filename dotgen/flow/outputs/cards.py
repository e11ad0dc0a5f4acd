"""A Scene of plain cards, for the outputs that draw boxes without Graphviz's shapes."""

from __future__ import annotations

import re
from dataclasses import replace

from ...dot.errors import warn
from ..scene.build import scene_of
from ..scene.data import Box, Card, Line, Scene
from ..scene.view import View

_COLOR = re.compile(r"#[0-9a-fA-F]{6}|[a-zA-Z]+")  # what Graphviz and CSS spell alike
_LOOK_BY_ATTRIBUTE = {"fillcolor": "fill", "color": "outline", "fontcolor": "ink"}


def warn_of_labels(view: View, output: str) -> None:
    if view.options.labels != "card":
        warn(f"{output} always has cards, so --labels {view.options.labels} does nothing")


def card_scene(view: View) -> Scene:
    """Each Line of a card is one line. Of the user's `style`, the colours and a text apply."""
    if view.options.labels != "card":
        view = replace(view, options=replace(view.options, labels="card"))
    scene = scene_of(view)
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
    """A dot has none."""
    return list(box.label.lines) if isinstance(box.label, Card) else []
