"""The Scene: everything that a picture shows, as plain data. An output only has to spell it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Union

from ..ir.findings import Selection


class Line(NamedTuple):
    """Text that is already wrapped. None leaves the size or colour as it is for the box."""

    text: str
    size: int | None = None
    color: str | None = None
    bold: bool = False


class Card(NamedTuple):
    lines: Sequence[Line]


class Ports(NamedTuple):
    """Inputs above a text and outputs below it: each a slot or output number, and its caption."""

    inputs: Sequence[tuple[int | None, str]]  # None where a last field counts the rest
    text: str
    outputs: Sequence[tuple[int | None, str]]


class Sheet(NamedTuple):
    """Rows of a key and a value, or of one line across both columns."""

    rows: Sequence[Sequence[Line]]


Label = Union[Card, Ports, Sheet, str]


class Look(NamedTuple):
    """None leaves a measure as the theme has it."""

    fill: str
    outline: str
    form: str = "box"  # or "square", "dashed" or "dot"
    pen: float | None = None
    ink: str | None = None
    growth: float | None = None  # from 0 to 1, for a box whose size shows its cost
    doubled: bool = False  # its border


@dataclass
class Box:
    key: str  # unique in the scene
    group: int | None  # the innermost one round it, as an index
    label: Label
    look: Look
    tooltip: str
    overrides: Mapping[str, Any]  # Graphviz attributes from the user's `style`
    # What it stands for.
    function: str
    members: Sequence[str]  # ops of the source, in every repeat. A cut, dot or stub has none
    contents: Mapping[str, int]  # their operators, in one repeat
    absorbed: Sequence[str] = ()  # ops that were inlined into it, and whose costs it has
    count: int = 1  # if it is a whole repeat by itself
    opens: Selection | None = None
    continues: Sequence[str] = ()  # the keys of the boxes from which it has undrawn edges


@dataclass
class Group:
    """A border round boxes."""

    parent: int | None
    lines: Sequence[Line]  # its title
    tooltip: str = ""
    count: int = 1  # how many times its contents occur
    is_function: bool = False
    is_crossed: bool = True  # whether edges come in from above, past its title


@dataclass
class Edge:
    tail: str
    head: str
    link: str = ""  # a key of `theme.LINKS`, or "" for an ordinary one
    result: str | None = None  # says which of the tail's results it is
    operand: str | None = None  # says which of the head's operands
    tail_port: int | None = None
    head_port: int | None = None
    on_spine: bool = False  # the main path, which should be kept straight
    has_arrow: bool = True
    ends_at: int | None = None  # a group, at whose border it stops


@dataclass
class Scene:
    style: str  # of the labels: "card", "record" or "table"
    groups: list[Group] = field(default_factory=list)
    boxes: list[Box] = field(default_factory=list)
    edges: list[Edge] = field(default_factory=list)
    caption: list[str] = field(default_factory=list)  # lines, the legend included
    scale: list[tuple[str | None, str]] = field(default_factory=list)  # colour (None: none), text
    is_small: bool = True  # whether layout can afford to make room for the edges' labels
    columns: int | None = None  # if its unconnected parts should be set in a grid
