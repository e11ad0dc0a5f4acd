"""Gives a StableHLO op the same operands and attributes, whichever form it was printed in."""

from __future__ import annotations

import re
from typing import Any

from ....common.words import word_set
from .forms import TEXT, Form

DIALECTS = ("stablehlo.", "mhlo.", "chlo.")
# From the generic form's names, and a few of the custom form's, to short ones.
_NAMES = {
    **dict.fromkeys(("broadcast_dimensions", "permutation", "dimensions"), "dims"),
    **dict.fromkeys(("iota_dimension", "dimension"), "dim"),
    **dict.fromkeys(("rhs_dilation", "rhs_dilate", "window_dilations"), "dilation"),
    **dict.fromkeys(("lhs_dilate", "base_dilations"), "lhs_dilation"),
    "slice_sizes": "sizes",
    "edge_padding_low": "low",
    "edge_padding_high": "high",
    "interior_padding": "interior",
    "precision_config": "precision",
    "dimension_numbers": "dim_numbers",
    "window_strides": "stride",
    "window_dimensions": "window",
    "window_reversal": "reverse",
    "padding": "pad",
    "feature_group_count": "groups",
    "comparison_direction": "direction",
}
_DEFAULTS = {"precision": "DEFAULT", "lhs_dilation": 1, "batch_group_count": 1, "reverse": False}
_KEYWORDS = word_set("% ( ) , : = init across applies reducer cond do attributes")
_ENUM = re.compile(r"#\w+hlo<\w+ (\w+)>|#\w+hlo\.conv<(.*)>")
_LAYOUTS = re.compile(r"(\[(\w, )*\w\]( x | -> )?){3}")
_DOT_AXES = re.compile(r"(\w+) = (\[[\d, ]*\])")


def normalise(form: Form) -> None:
    operator, attrs = form.name.partition(".")[2], form.attrs
    if isinstance(attrs.get("window"), dict):
        attrs.update(attrs.pop("window"))
    for name in list(attrs):
        short, value = _NAMES.get(name, name), _plain(attrs.pop(name))
        items = value if isinstance(value, list) else [value]
        if short not in _DEFAULTS or any(item != _DEFAULTS[short] for item in items):
            attrs[name if short in attrs else short] = value
    text = str(attrs.get(TEXT, ""))
    words, form.signature = _words(text), " ".join(_words(form.signature))
    if operator == "reduce" and "init" in text:  # it pairs what the generic form lists in turn
        form.operands = form.operands[::2] + form.operands[1::2]
        form.arguments = form.arguments[::2] + form.arguments[1::2]
    if "applies" in text and len(words) == 1:
        attrs["applies"] = words.pop().partition(".")[2]
    elif operator == "compare" and 0 < len(words) <= 2:
        attrs.update(zip(("direction", "compare_type"), words))
        words = []
    elif operator == "slice" and (ranges := re.fullmatch(r"% \[([\d:, ]+)\]", text)):
        bounds = [[*_integers(axis), 1, 1, 1] for axis in ranges[1].split(",")]
        attrs.update(zip(("start_indices", "limit_indices", "strides"), map(list, zip(*bounds))))
        words = []
    elif isinstance(layouts := attrs.get("dim_numbers"), str) and _LAYOUTS.fullmatch(layouts):
        attrs["dim_numbers"] = re.sub(r"[][, ]", "", layouts).replace("x", "_")  # as XLA spells it
    elif operator == "custom_call" and words[:1] == ["@"] and len(words) == 2:
        attrs["call_target_name"], words = words[1], []
    elif operator == "dot_general":
        _name_axes(attrs)
    if not words:
        attrs.pop(TEXT, None)


def _words(text: str) -> list[str]:
    return [word for word in re.findall(r"[\w.]+|\S", text) if word not in _KEYWORDS]


def _integers(text: str) -> list[int]:
    return [int(number) for number in re.findall(r"-?\d{1,30}", text)]


def _plain(value: Any) -> Any:
    """Unwrap an enumeration, and make a table of integers one list."""
    if isinstance(value, list):
        is_table = all(isinstance(row, list) and len(row) == 2 for row in value)
        return [item for row in value for item in row] if is_table else [*map(_plain, value)]
    if isinstance(value, str) and (match := _ENUM.fullmatch(value)):
        return match[1] or match[2]
    return value


def _name_axes(attrs: dict[str, Any]) -> None:
    """Give `batching_dims` and `contracting_dims` a list of axes for each operand."""
    axes = dict(_DOT_AXES.findall(str(attrs.get("dot_dimension_numbers"))))
    if axes:
        del attrs["dot_dimension_numbers"]
    for kind in ("batching", "contracting"):
        sides = [axes.get(f"{side}_{kind}_dimensions", "") for side in ("lhs", "rhs")]
        if not axes:
            sides = str(attrs.get(f"{kind}_dims", "x")).split("x")
        if any(lists := [*map(_integers, sides)]) or kind == "contracting":
            attrs[f"{kind}_dims"] = lists
