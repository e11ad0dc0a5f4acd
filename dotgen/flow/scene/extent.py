"""Estimate how large Graphviz will make a Scene, since Graphviz may not be there to ask."""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from . import theme
from .data import Box, Card, Edge, Line, Scene

# In points.
MOST_WIDTH, MOST_HEIGHT = 1600, 2000
_RANK_GAP, _NODE_GAP, _EDGE_LABEL = 25, 22, 11
_BOX_MARGIN, _SECOND_BORDER, _FRAME_MARGIN, _PAGE_MARGIN = 9, 8, 12, 30
_NARROWEST, _DOT = 72, 6
_LINE_HEIGHT, _CHARACTER_WIDTH = 1.15, 0.56  # in font sizes
_LINE_PADDING = 2
# The width that an edge beside the boxes, a frame and a further edge add, fitted to real layouts.
_LANE, _FRAME_WIDTH, _FORK = 35, 15, 4
_SPREAD = 1.25  # one layout in ten is wider than the fit by more than this
_TALLER = 1.02  # Graphviz 14 sets text a little higher than 2.43
_MOST_CROSSINGS = 1000  # ranks that edges pass through. Layout takes about half a second for them


class Extent(NamedTuple):
    width: float
    height: float
    crossings: int = 0


def fullness(scene: Scene) -> float:
    """How much of the room the scene takes, in the measure where it takes most. 1 is all."""
    parts = _extents(scene)
    width, height = _grid(parts, scene.columns or len(parts))
    height += _PAGE_MARGIN + (len(scene.caption) + 2 * bool(scene.scale) + 1) * (theme.SMALL + 5)
    return max(
        (width + _PAGE_MARGIN) / MOST_WIDTH,
        height * _TALLER / MOST_HEIGHT,
        sum(part.crossings for part in parts) / _MOST_CROSSINGS,
    )


def columns_that_fit(scene: Scene) -> int | None:
    """For a scene of separate places. None if they fit in one row."""
    parts = _extents(scene)
    counts = range(min(len(parts), MOST_WIDTH // _NARROWEST), 0, -1)
    count = next((n for n in counts if _grid(parts, n)[0] + _PAGE_MARGIN <= MOST_WIDTH), 1)
    return None if count >= len(parts) else count


def _grid(parts: Sequence[Extent], columns: int) -> tuple[float, float]:
    starts = range(0, len(parts), columns or 1)
    width = sum(max(p.width for p in parts[at::columns]) for at in range(min(columns, len(parts))))
    return width, sum(max(p.height for p in parts[at : at + columns]) + _RANK_GAP for at in starts)


def _extents(scene: Scene) -> list[Extent]:
    """One for each place of a diff, or one for all."""
    parts: dict[int | None, list[Box]] = {}
    for box in scene.boxes:
        parts.setdefault(box.group if _has_places(scene) else None, []).append(box)
    into: dict[str, list[Edge]] = {box.key: [] for box in scene.boxes}
    for edge in scene.edges:
        if edge.link != "carried":
            into[edge.head].append(edge)
    return [_extent(scene, boxes, into) for boxes in parts.values()]


def _extent(scene: Scene, boxes: list[Box], into: dict[str, list[Edge]]) -> Extent:
    keys = {box.key for box in boxes}
    into = {key: [edge for edge in into[key] if edge.tail in keys] for key in keys}
    ranks = _ranks(boxes, into, _has_places(scene))
    heights: dict[int, float] = {}
    widths: dict[int, float] = defaultdict(float)
    for box in boxes:
        size, rank = _box_extent(box), ranks[box.key]
        heights[rank] = max(heights.get(rank, 0), size.height)
        widths[rank] += size.width + _NODE_GAP
    edges = [edge for box in boxes for edge in into[box.key]]
    passing = [0] * (max(heights) + 1)  # how many more edges pass each rank than the one before
    for edge in edges:
        if ranks[edge.head] > ranks[edge.tail] + 1:
            passing[ranks[edge.tail] + 1] += 1
            passing[ranks[edge.head]] -= 1
    passing = list(itertools.accumulate(passing))
    labelled = {(ranks[e.tail] + ranks[e.head]) // 2 for e in edges if e.result or e.operand}
    titles = [_text_extent(scene.groups[group].lines) for group in _groups_of(scene, boxes)]

    # A frame's margins lie partly in the gap between two ranks.
    height = sum(heights.values()) + _RANK_GAP * max(heights) + _EDGE_LABEL * len(labelled)
    height += sum(title.height + _FRAME_MARGIN for title in titles)
    width = max(widths.values()) + _LANE * max(passing) + _FRAME_WIDTH * len(titles)
    width += _FORK * max(len(edges) - len(boxes), 0)
    width *= 1 if _has_places(scene) else _SPREAD
    return Extent(
        max([width, *(t.width + 2 * _FRAME_MARGIN for t in titles)]), height, sum(passing)
    )


def _has_places(scene: Scene) -> bool:
    return bool(scene.groups) and not scene.groups[0].is_crossed


def _length(edge: Edge, is_place: bool) -> int:
    """In ranks. In a diff's grid, an edge needs room for a label at each end."""
    return 2 if edge.link == "runs" or (is_place and edge.result and edge.operand) else 1


def _ranks(boxes: list[Box], into: dict[str, list[Edge]], is_place: bool) -> dict[str, int]:
    """As early as possible, and then each box with more users than sources as late."""
    ranks: dict[str, int] = {}
    tops: dict[str, int] = {}  # a body lies below its caller
    users: dict[str, list[str]] = {box.key: [] for box in boxes}
    for box in boxes:
        steps = (ranks.get(e.tail, -1) + _length(e, is_place) for e in into[box.key])
        ranks[box.key] = max(steps, default=tops.get(box.function, 0))
        tops.setdefault(box.function, ranks[box.key])
        for edge in into[box.key]:
            users[edge.tail].append(box.key)
    for box in reversed(boxes):
        if users[box.key] and len(users[box.key]) >= len(into[box.key]):
            ranks[box.key] = max(ranks[box.key], min(ranks[user] for user in users[box.key]) - 1)
    return ranks


def _groups_of(scene: Scene, boxes: list[Box]) -> set[int]:
    groups: set[int] = set()
    for box in boxes:
        group = box.group
        while group is not None and group not in groups:
            groups.add(group)
            group = scene.groups[group].parent
    return groups


def _box_extent(box: Box) -> Extent:
    if not isinstance(box.label, Card):
        return Extent(_DOT, _DOT)
    text, border = _text_extent(box.label.lines), _SECOND_BORDER if box.look.doubled else 0
    width = max(text.width + 2 * _BOX_MARGIN, _NARROWEST)
    return Extent(width + border, text.height + _BOX_MARGIN + border)


def _text_extent(lines: Iterable[Line]) -> Extent:
    width = height = 0.0
    for line in lines:
        size, rows = line.size or theme.NORMAL, line.text.split("\n")
        width = max(width, max(map(len, rows)) * size * _CHARACTER_WIDTH)
        height += len(rows) * size * _LINE_HEIGHT + _LINE_PADDING if line.text else 0
    return Extent(width, height)
