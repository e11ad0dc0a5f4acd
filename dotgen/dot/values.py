"""Check attribute names and values, and choose the spelling that each attribute needs."""

from __future__ import annotations

import os

from .errors import GraphError
from .escape import (
    MAX_RUN,
    brief,
    is_inert,
    name_text,
    stored_text,
    token,
    tooltip_text,
    xml_text,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, TypeVar

    Key = TypeVar("Key")
    Value = TypeVar("Value")

_CACHE_SIZE = 512
# Graphviz copies these into the SVG as they are, and no spelling of theirs is decoded first.
_UNESCAPED = ("fontname", "labelfontname", "face", "stylesheet", "image", "shapefile", "src")
_COLORS = ("color", "fillcolor", "bgcolor")
_POINTS = ("pos", "size", "page", "pad", "margin", "sep", "esep", "scale", "bb", "viewport")
_LABEL_POINTS = ("lp", "xlp", "head_lp", "tail_lp")
# The attributes that take a list, and what goes between its items.
SEPARATORS = {
    **dict.fromkeys((*_COLORS, "layers", "ranksep"), ":"),
    **dict.fromkeys((*_POINTS, *_LABEL_POINTS, "style", "layer", "layerselect"), ","),
    **dict.fromkeys(("class", "vertices", "rects"), " "),
    **dict.fromkeys(("imagepath", "fontpath"), os.pathsep),
}
TAG_NUMBERS = (
    *("border", "cellborder", "cellpadding", "cellspacing", "colspan", "rowspan"),
    *("width", "height", "gradientangle", "point-size"),
)


def remember(cache: dict[Key, Value], key: Key, value: Value) -> Value:
    """Put a value in a cache, which starts afresh when it is full."""
    if len(cache) >= _CACHE_SIZE:
        cache.clear()
    cache[key] = value
    return value


def attribute_name(name: str) -> str:
    """The name that Graphviz knows: `class_` is `class`."""
    return name.removesuffix("_")


def value_text(name: str, value: object) -> str:
    """The text of a value: a scalar, or a sequence where the attribute takes a list or a point."""
    if type(value) is str or not _is_sequence(value):
        return scalar(name, value)
    items: list[Any] = list(value)  # type: ignore[call-overload]
    if name.endswith("color") and not all(isinstance(item, str) for item in items):
        # They could be bytes or fractions, of RGB or of HSV.
        raise GraphError(f'{name}={brief(value)} is ambiguous: write a colour as "#rrggbb"')
    if name not in SEPARATORS or (not items and name not in ("style", "class")):
        return scalar(name, value)  # refuses it
    if name in ("pos", "vertices", "rects") and all(map(_is_sequence, items)):
        return " ".join(",".join(scalar(name, number) for number in point) for point in items)
    text = SEPARATORS[name].join(scalar(name, item) for item in items)
    return text.replace(",!", "!") if name in _POINTS else text  # the mark that pins a point


def _is_sequence(value: object) -> bool:
    return isinstance(value, (list, tuple)) or getattr(value, "ndim", 0) > 0  # or numpy's array


def scalar(name: str, value: object) -> str:
    """The text of a string, a path, a finite number or a bool, be it Python's or numpy's."""
    if type(value) is not str and isinstance(value, os.PathLike):
        value = os.fsdecode(value)
    if isinstance(value, str):
        if name in _UNESCAPED and any(char in value for char in '"<>&'):
            advice = ", or put the folder in imagepath" if name in ("image", "src") else ""
            problem = f"{name}={brief(value)} would break the SVG"
            raise GraphError(f'{problem}: leave out " < > and &{advice}')
        return str.__str__(value)
    if type(value) is int or type(value) is float and value - value == 0:
        return repr(value)
    kind = getattr(getattr(value, "dtype", None), "kind", "")  # numpy's letter for the type
    if getattr(value, "ndim", 0) == 0 and kind in ("", "b", "i", "u", "f"):
        if isinstance(value, bool) or kind == "b":
            return "true" if value else "false"
        if hasattr(value, "__index__") and kind != "f":
            return str(value.__index__())
        if hasattr(value, "__float__") and not isinstance(value, complex):
            # numpy's float32(0.1) prints as 0.1, but converts to 0.10000000149011612.
            number = float(str(value) if kind == "f" else value)
            if number - number == 0:  # finite
                return repr(number)
    if name in ("lhead", "ltail"):
        expected = "a Cluster of this graph"
    elif name in SEPARATORS:
        expected = "a str, a finite number, or a list or tuple of them"
    else:
        expected = "a str, a path, a finite number or a bool"
    raise GraphError(f"{name} must be {expected}, not {brief(value)}")


def dot_value(name: str, value: object) -> str:
    """The value of an attribute that is not a label, as a DOT token."""
    text = value if type(value) is str and name not in _UNESCAPED else value_text(name, value)
    if name == "charset" and text.lower() not in ("utf-8", "utf8"):
        raise GraphError(f"charset={brief(value)} would garble the text, which is always UTF-8")
    if text is not value and hasattr(value, "__float__") and _is_numeral(text):
        return text
    if is_inert(text) and "%" not in text:
        return token(text)  # what each of the rules below would give
    if name.endswith("tooltip"):
        return token(tooltip_text(text))
    if is_link(name):
        return token(xml_text(text))
    if name == "id" or name.endswith("target"):
        return token(name_text(text))
    if name in ("class", "headport", "tailport"):  # SVG gets anything like an entity unescaped
        return token(stored_text(text.replace("&", "&amp;")))
    return token(stored_text(text))


def _is_numeral(text: str) -> bool:
    """Whether DOT can read a number without quotes. It knows no exponent."""
    return len(text) < 30 and text.removeprefix("-").replace(".", "", 1).isdigit()


def is_link(name: str) -> bool:
    """Whether an attribute holds a URL."""
    return name.endswith(("href", "URL"))


def html_attribute(name: str, value: object) -> str:
    """An attribute of a tag in an HTML label, with the space before it."""
    if not (name.isascii() and name.replace("-", "").isalpha() and name[0] != "-"):
        raise GraphError(f"{brief(name)} cannot be an attribute of a table or cell")
    text = value_text(name, value)
    if name in TAG_NUMBERS and not isinstance(value, str):  # Graphviz refuses BORDER="false"
        text = {"true": "1", "false": "0", "-0.0": "0"}.get(text) or text.removesuffix(".0")
    elif name in ("tooltip", "title"):
        text = xml_text(text.replace("\t", "    "))
    elif name in ("href", "id", "target"):  # decoded once here, then copied into the SVG
        text = xml_text(text).replace("&", "&amp;")
    elif name in ("src", "face"):  # in these, Graphviz does not halve backslashes
        text = xml_text(text).replace("\\\\", "\\")
    else:
        text = xml_text(text)
    return f' {name.upper()}="{text}"'


def check_tag(attributes: str) -> None:
    """Refuse a tag that Graphviz cannot read. Unlike text, it cannot be written in pieces."""
    if len(attributes.encode()) > MAX_RUN:
        raise GraphError(
            f"the attributes {brief(attributes.strip())} of a table or cell are too long "
            f"for Graphviz: the limit is {MAX_RUN:,} bytes"
        )
