"""Colours and sizes. Every colour repeats something that the text or the outline also says."""

from __future__ import annotations

from typing import Any

# Helvetica resolves to a much wider font in some builds; Arial is alike in all that were tried.
FONT = "Arial"
INK, MUTED, PALE, RULE = "#1B2330", "#566173", "#DDE3EC", "#9AA1AC"
DARK = "#2F3A4A"

GRAPH: dict[str, Any] = {
    "fontname": FONT,
    "fontsize": 11,
    "fontcolor": "#475163",
    "ranksep": 0.34,
    "nodesep": 0.3,
    "pad": 0.2,
}
NODE: dict[str, Any] = {
    "fontname": FONT,
    "fontsize": 12,
    "fontcolor": INK,
    "shape": "box",
    "style": "rounded,filled",
    "margin": "0.13,0.05",
    "height": 0.3,
    "width": 1,
    "penwidth": 1.1,
}
EDGE: dict[str, Any] = {
    "color": "#6B7482",
    "arrowsize": 0.6,
    "penwidth": 1.1,
    "fontname": FONT,
    "fontsize": 9,
    "fontcolor": MUTED,
}
FRAME: dict[str, Any] = {
    "style": "rounded,filled",
    "fillcolor": "#F8FAFC",
    "color": "#C3CBD7",
    "margin": 12,
    "labeljust": "l",
    "labelloc": "t",
}

# Each is (fill, outline).
_BLUE, _PURPLE = ("#DCE9FB", "#3B6FB6"), ("#E9E1F7", "#7A5CB8")
_GREEN, _AMBER = ("#E0F2E3", "#3E8E55"), ("#FFF1D0", "#B9861B")
_BROWN, _YELLOW = ("#F3ECE6", "#96735A"), ("#FBF8D9", "#A89B14")
_PINK, _ORANGE = ("#FCE4EC", "#C2477A"), ("#FFE3CC", "#CC6A14")
GRAY = ("#F3F4F6", RULE)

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

# Each kind of link: its attributes, and its line in the legend.
LINKS: dict[str, tuple[dict[str, Any], str]] = {
    "each": ({"color": "#0F8B98", "arrowhead": "veevee"}, "teal double arrow: at every repeat"),
    "some": ({"color": "#0F8B98", "arrowhead": "vee"}, "teal open arrow: at only some repeats"),
    "bridged": ({"style": "dashed"}, "dashed edge: through hidden ops"),
    "token": ({"style": "dotted", "color": RULE, "weight": 0}, "dotted edge: order only"),
    "added": ({"color": CHANGES["added"][1], "penwidth": 2}, "bold green edge: added"),
    "removed": ({"color": CHANGES["removed"][1], "style": "dashed"}, "dashed red edge: removed"),
}
