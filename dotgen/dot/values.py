"""Check attribute names and values, and choose the spelling that each attribute needs."""

from __future__ import annotations

from .errors import GraphError
from .escape import (
    MAX_RUN,
    brief,
    is_ordinary,
    name_text,
    stored_text,
    token,
    tooltip_text,
    xml_text,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypeVar

    Key = TypeVar("Key")
    Value = TypeVar("Value")

_CACHE_SIZE = 1024
# Graphviz copies these into the SVG as they are, and no spelling of theirs is decoded first.
_UNESCAPED = ("fontname", "labelfontname", "face", "stylesheet", "image", "shapefile")


def remember(cache: dict[Key, Value], key: Key, value: Value) -> Value:
    """Put a value in a cache, which starts afresh when it is full."""
    if len(cache) >= _CACHE_SIZE:
        cache.clear()
    cache[key] = value
    return value


def attribute_name(name: str) -> str:
    """The name that Graphviz knows: `class_` is `class`."""
    return name.removesuffix("_")


def scalar(name: str, value: object) -> str:
    """The text of a string, a finite number or a bool, be it Python's or numpy's."""
    if isinstance(value, str):
        if name in _UNESCAPED and any(char in value for char in '"<>&'):
            raise GraphError(f'{name}={brief(value)} would break the SVG: leave out " < > and &')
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
    raise GraphError(
        f"{name} must be a str, a finite number, a bool or a Cluster of this graph, "
        f"not {brief(value)}"
    )


def dot_value(name: str, value: object) -> str:
    """The value of an attribute that is not a label, as a DOT token."""
    text = scalar(name, value)
    if name == "charset" and text.lower() not in ("utf-8", "utf8"):
        raise GraphError(f"charset={brief(value)} would garble the text, which is always UTF-8")
    if not isinstance(value, str) and "e" not in text and len(text) < 30:
        return text  # a numeral; DOT has none with an exponent
    if is_ordinary(text) and "<" not in text and ">" not in text and "%" not in text:
        return token(text)  # what each of the rules below would give
    if name.endswith("tooltip"):
        return token(tooltip_text(text))
    if name.endswith(("href", "URL")):
        return token(xml_text(text))
    if name == "id" or name.endswith("target"):
        return token(name_text(text))
    if name in ("class", "headport", "tailport"):  # SVG gets anything like an entity unescaped
        return token(stored_text(text.replace("&", "&amp;")))
    return token(stored_text(text))


def html_attribute(name: str, value: object) -> str:
    """An attribute of a tag in an HTML label, with the space before it."""
    name = attribute_name(name).lower()
    if not (name.isascii() and name.replace("-", "").isalpha() and name[0] != "-"):
        raise GraphError(f"{brief(name)} cannot be an attribute of a table or cell")
    text = scalar(name, value)
    if name in ("tooltip", "title"):
        text = xml_text(text.replace("\t", "    "))
    elif name in ("href", "id", "target"):  # decoded once here, then copied into the SVG
        text = xml_text(text).replace("&", "&amp;")
    else:
        text = xml_text(text)
    return f' {name.upper()}="{text}"'


def check_tag(attributes: str) -> None:
    """Refuse a tag that Graphviz cannot read. Unlike text, it cannot be written in pieces."""
    if len(attributes.encode("utf-8")) > MAX_RUN:
        raise GraphError(
            f"the attributes {brief(attributes.strip())} of a table or cell are too long "
            f"for Graphviz: the limit is {MAX_RUN:,} bytes"
        )
