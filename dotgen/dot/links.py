"""Give tooltips to what is linked, or Graphviz would show its label's source on hover."""

from __future__ import annotations

from .escape import is_ordinary, unquoted
from .hover import drawn_text, tooltip_for
from .markup import Label
from .records import record_text
from .store import Attrs
from .values import is_link

_EDGE_TOOLTIPS = {"label": "labeltooltip", "headlabel": "headtooltip", "taillabel": "tailtooltip"}


def is_shown_as_drawn(label: str) -> bool:
    """Whether a label's token is also its text."""
    return not label.startswith("<") and is_ordinary(unquoted(label))


def node_tooltip(
    label: str | Label | None, spelled: str, own: Attrs, defaults: Attrs
) -> str | None:
    """Return the tooltip that a linked node lacks, given its label and that label's token."""
    is_linked = "href" in own or "URL" in own or "href" in defaults or "URL" in defaults
    if not is_linked or "tooltip" in own or "tooltip" in defaults:
        return None
    if isinstance(label, Label):
        if label.kind == "raw":
            return None
        if label.fields or label.kind == "text":
            return tooltip_for(record_text(label.fields) or label.text)
    return None if is_shown_as_drawn(spelled) else tooltip_for(drawn_text(spelled))


def edge_tooltips(attrs: Attrs) -> Attrs:
    """Return the tooltips that a linked edge lacks, given all its attributes."""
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
