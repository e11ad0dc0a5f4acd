"""Colours and sizes. Every colour repeats something that the text or the outline also says."""

from __future__ import annotations

from typing import Any, NamedTuple

from ..model import AFTER

# Helvetica resolves to a much wider font in some builds; Arial is alike in all that were tried.
FONT = "Arial"
INK, MUTED, PALE, RULE = "#1B2330", "#566173", "#DDE3EC", "#9AA1AC"
DARK, TITLE_INK, EDGE_COLOR = "#2F3A4A", "#475163", "#6B7482"

TINY, SMALL, TITLE, NORMAL, LARGE = 9, 10, 11, 12, 16  # sizes of text, in points
THIN, CHANGED, TERMINAL, FOLDED = 1, 1.8, 2.2, 2.5  # widths of outlines

# Each is (fill, outline).
_BLUE, _PURPLE = ("#DCE9FB", "#3B6FB6"), ("#E9E1F7", "#7A5CB8")
_GREEN, _AMBER = ("#E0F2E3", "#3E8E55"), ("#FFF1D0", "#B9861B")
_BROWN, _YELLOW = ("#F3ECE6", "#96735A"), ("#FBF8D9", "#A89B14")
_PINK, _ORANGE = ("#FCE4EC", "#C2477A"), ("#FFE3CC", "#CC6A14")
GRAY, BLANK, FRAME = ("#F3F4F6", RULE), ("white", RULE), ("#F8FAFC", "#C3CBD7")

FAMILIES = {
    "linear": _BLUE,
    "norm": _PURPLE,
    "activation": _GREEN,
    "arithmetic": _AMBER,
    "gather": _YELLOW,
    "view": _BROWN,
    "control": _PINK,
}
TABLE_FAMILIES = {**FAMILIES, "arithmetic": _GREEN}  # an outline cannot tell amber from yellow
KINDS = {
    "placeholder": _BLUE,
    "input": _BLUE,
    "output": _PINK,
    "call_module": _AMBER,
    "module": _AMBER,
    "call_function": _GREEN,
    "op": _GREEN,
    "call_method": _PURPLE,
    "get_attr": _ORANGE,
    "constant": _ORANGE,
}
CHANGES = {
    "added": ("#DAF5DF", "#1F883D"),
    "removed": ("#FFE3E1", "#CF222E"),
    "changed": ("#FFF1D0", "#B9861B"),
}
SIGNS = {"added": "+", "removed": "−", "changed": "~"}
HEAT = ("#FFF9E8", "#FEE9B0", "#FDCB85", "#FCAE78", "#F98F70")
FAULT = ("#FFE3E1", "#CF222E")
HEAT_OUTLINE = "#A8643C"
_TEAL = "#0F8B98"


class Link(NamedTuple):
    """A kind of edge that is not an ordinary one."""

    stroke: dict[str, Any]  # its color, style, penwidth and arrowhead, as Graphviz names them
    legend: str


LINKS = {
    "each": Link({"color": _TEAL, "arrowhead": "veevee"}, "teal double arrow: at every repeat"),
    "some": Link({"color": _TEAL, "arrowhead": "vee"}, "teal open arrow: at only some repeats"),
    "bridged": Link({"style": "dashed"}, "dashed edge: through hidden ops"),
    "token": Link({"style": "dotted", "color": RULE}, "dotted edge: order only"),
    "added": Link({"color": CHANGES["added"][1], "penwidth": 2}, "bold green edge: added"),
    "removed": Link(
        {"color": CHANGES["removed"][1], "style": "dashed"}, "dashed red edge: removed"
    ),
    "carried": Link({"color": _TEAL, "style": "dashed"}, "dashed teal edge: to the next repeat"),
    AFTER: Link({"color": _ORANGE[1], "style": "dashed"}, "dashed orange edge: written in place"),
    "runs": Link({"style": "dotted", "arrowhead": "odot"}, "dotted line: runs that function"),
}
