"""Make each node's label and shape agree, which takes the whole graph to decide."""

from __future__ import annotations

from itertools import chain

from .attributes import unpack, without
from .escape import is_ordinary, token, unquoted

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection

    from .attributes import Attrs, Packed

RECORD_SHAPES = frozenset(("record", "Mrecord"))


def may_be_record(lists: Collection[Packed], *defaults: Attrs) -> bool:
    """Whether any of these lists or defaults asks for a record shape."""
    if any(attrs.get("shape") in RECORD_SHAPES for attrs in defaults):
        return True
    if RECORD_SHAPES.isdisjoint(chain.from_iterable(lists)):  # the quick answer
        return False
    return any(unpack(packed).get("shape") in RECORD_SHAPES for packed in lists)


def fitted(kind: str, own: Attrs, defaults: Attrs, is_flat: bool) -> tuple[str, Attrs]:
    """How to spell a label ("plain", "record" or "ruled"), and the node's attributes to suit.

    `kind` is that of the label's `Form`, or "text". `is_flat` says that the node may have an edge
    within its rank, which Graphviz would lose if it were a record shape.
    """
    current = {**defaults, **own}
    is_record_shape = current.get("shape") in RECORD_SHAPES
    if kind == "ruled" or (kind == "record" and is_flat):
        sizes = {name: "0" for name in ("width", "height") if name not in current}
        return "ruled", {**without(_boxed(own, current), "margin"), "margin": "0", **sizes}
    if kind == "record":
        return "record", own if is_record_shape else _with_shape(own, "record")
    if kind == "table":  # a record shape would split the table at each `|`
        keeps_shape = "shape" in current and not is_record_shape
        return "plain", own if keeps_shape else _with_shape(own, "plain")
    if not is_record_shape or kind == "raw":
        return "plain", own
    if is_flat or kind == "styled":
        return "plain", _boxed(own, current)
    return "plain" if kind == "html" else "record", own


def _with_shape(attrs: Attrs, shape: str) -> Attrs:
    return {"shape": shape, **without(attrs, "shape")}


def _boxed(own: Attrs, current: Attrs) -> Attrs:
    """The attributes of a box that looks like the record it replaces."""
    own = _with_shape(own, "box")
    if current.get("shape") != "Mrecord":
        return own
    style = unquoted(current.get("style", ""))
    rounded = f"rounded,{style}" if style and is_ordinary(style) else "rounded"
    return {**without(own, "style"), "style": token(rounded)}
