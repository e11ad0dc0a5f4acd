"""Mend what is linked. With no tooltip, Graphviz shows the source of its label on hover."""

from __future__ import annotations

from .escape import is_ordinary, unquoted
from .hover import drawn_text, tooltip_for
from .labels import Text
from .values import is_link

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .attributes import Attrs
    from .store import Node

_EDGE_TOOLTIPS = {"label": "labeltooltip", "headlabel": "headtooltip", "taillabel": "tailtooltip"}


def is_shown_as_drawn(label: str) -> bool:
    """Whether a label's token is also its text."""
    return not label.startswith("<") and is_ordinary(unquoted(label))


def node_tooltip(node: Node, dot: str, defaults: Attrs) -> str:
    """What to add to a node's attributes, given the token of its label."""
    names = (*defaults, *node.attrs[0]) if node.attrs else defaults
    if "tooltip" in names or node.form.kind == "raw" or not ("href" in names or "URL" in names):
        return ""
    if node.form.outline:
        texts = (text.text if isinstance(text, Text) else text for text in node.label)
        return f", tooltip={tooltip_for(' '.join(filter(None, texts)))}"
    return "" if is_shown_as_drawn(dot) else f", tooltip={tooltip_for(drawn_text(dot))}"


def edge_tooltips(attrs: Attrs) -> Attrs:
    """The tooltips that a linked edge lacks, given all its attributes."""
    given = attrs.get("tooltip") or attrs.get("edgetooltip")
    added = {}
    for name, tooltip in _EDGE_TOOLTIPS.items():
        if name in attrs and not is_shown_as_drawn(attrs[name]):
            text = given or tooltip_for(drawn_text(attrs[name]))
            if tooltip not in attrs:
                added[tooltip] = text
            if name == "label" and not given:
                added["tooltip"] = text
    return added


def plain_links(name: str, value: str) -> str:
    """Undo the escaping of `&` that SVG needs, in a URL or in those of an HTML label."""
    if is_link(name):
        return value.replace("&amp;", "&")
    if not value.startswith("<"):
        return value
    import re

    link = r'<(?:TD|TABLE)[^>]* HREF="[^"]*'
    return re.sub(link, lambda found: found[0].replace("&amp;amp;", "&amp;"), value)
