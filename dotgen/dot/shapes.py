"""Make each node's label and shape agree, which takes the whole graph to decide."""

from __future__ import annotations

from .attributes import RECORD_SHAPES, lookup, without
from .escape import field_text, is_ordinary, label_text, quote
from .markup import Markup, record_as_table, record_label

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .attributes import Pairs


def settle(
    label: str | Markup | None, own: Pairs, defaults: Pairs, flat: bool, across: bool
) -> Pairs:
    """A node's final attributes, label first.

    `flat` says that it has an edge within its rank, which Graphviz would lose if it were a record
    shape. `across` says which way the fields of a record run.
    """
    shape = lookup(defaults + own, "shape")
    dot: str | None
    if isinstance(label, Markup):
        kind, dot, record = label.kind, label.dot, label.source
    else:
        kind, dot, record = "text", None if label is None else quote(label_text(label)), None

    if record is not None and (kind == "ruled" or kind == "record" and flat):
        dot = record_as_table(record, across)
        sizes = [f"{name}=0" for name in ("width", "height") if not lookup(defaults + own, name)]
        own = (*without(_boxed(own, defaults, shape), "margin"), "margin=0", *sizes)
    elif kind == "record":
        if shape not in RECORD_SHAPES:
            own = ("shape=record", *(own if shape is None else without(own, "shape")))
    elif kind == "table":
        if shape is None or shape in RECORD_SHAPES:  # a record would split the table at each `|`
            own = ("shape=plain", *(own if shape is None else without(own, "shape")))
    elif shape in RECORD_SHAPES and kind != "raw":
        if flat or kind == "styled":
            own = _boxed(own, defaults, shape)
        elif record is not None:
            dot = record_label(record)
        elif isinstance(label, str):
            dot = quote(field_text(label))
    return own if dot is None else ("label=" + dot, *own)


def _boxed(own: Pairs, defaults: Pairs, shape: str | None) -> Pairs:
    """The attributes of a box that looks like the record it replaces."""
    own = ("shape=box", *without(own, "shape"))
    if shape == "Mrecord":
        style = lookup(defaults + own, "style")
        rounded = f'style="rounded,{style}"' if style and is_ordinary(style) else "style=rounded"
        own = (*without(own, "style"), rounded)
    return own
