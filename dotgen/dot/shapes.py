"""Make a node's label and shape agree, which can be done only once its edges are known."""

from __future__ import annotations

from .attributes import without
from .escape import html_string, is_ordinary, quote, quoted_label, token, unquoted
from .markup import Label
from .records import field_syntax, record_syntax, record_table
from .store import Attrs

RECORD_SHAPES = ("record", "Mrecord")


def label_and_shape(
    label: str | Label | None, own: Attrs, defaults: Attrs, is_flat: bool, across: bool
) -> tuple[str | None, Attrs]:
    """Return the token of a node's label, and its `own` attributes with a shape to suit.

    `is_flat` says that the node may have an edge within its rank, which Graphviz would lose if the
    node had a record shape. `across` says that a record's outermost fields lie in a row.
    """
    shape = own.get("shape") or defaults.get("shape")
    is_record_shape = shape in RECORD_SHAPES
    if label is None:
        return None, _boxed(own, defaults) if is_record_shape and is_flat else own
    if isinstance(label, str):
        if not is_record_shape:
            return quoted_label(label), own
        label = Label("text", label, {})
    kind = label.kind
    if kind in ("record", "styled record"):
        if kind == "record" and not is_flat:
            attrs = own if is_record_shape else _with_shape(own, "record")
            return quote(record_syntax(label.fields)), attrs
        sizes = {name: "0" for name in ("width", "height") if name not in {**defaults, **own}}
        attrs = {**without(_boxed(own, defaults), "margin"), "margin": "0", **sizes}
        return html_string(record_table(label.fields, across)), attrs
    if kind == "table" and (is_record_shape or not shape):  # a record shape would split it at `|`
        return label.token(), _with_shape(own, "plain")
    if not is_record_shape or kind == "raw" or (kind == "html" and not is_flat):
        return label.token(), own
    if is_flat or kind == "styled":
        return label.token(), _boxed(own, defaults)
    return quote(field_syntax(label.text, None, label.align)), own  # text, as the only field


def _with_shape(attrs: Attrs, shape: str) -> Attrs:
    return {"shape": shape, **without(attrs, "shape")} if attrs else {"shape": shape}


def _boxed(own: Attrs, defaults: Attrs) -> Attrs:
    """Return the attributes of a box that looks like the record which it replaces."""
    current, boxed = {**defaults, **own}, _with_shape(own, "box")
    if current.get("shape") != "Mrecord":
        return boxed
    style = unquoted(current.get("style", ""))
    rounded = f"rounded,{style}" if style and is_ordinary(style) else "rounded"
    return {**without(boxed, "style"), "style": token(rounded)}
