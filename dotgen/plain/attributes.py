"""Decide which of a file's data Graphviz gets: nothing unsafe, and nothing that wrecks a layout."""

from __future__ import annotations

import math
import numbers
import re
from collections.abc import Iterable
from typing import Any

from ..common.words import WORD, clip, first_of
from ..dot.errors import warn
from ..dot.values import SEPARATORS
from ..dot.vocabulary import ATTRIBUTES
from .model import Data, PlainGraph

_FILE_ATTRS = {"image", "imagepath", "shapefile", "fontpath", "stylesheet", "_background"}
# Graphviz would take these as instructions, where networkx and D3 mean them as data.
_NOT_ATTRS = {"id", "source", "target", "key", "cluster", "label", "tailport", "headport"}
_SPELLINGS = {name.lower(): name for kind in ("node", "edge") for name in ATTRIBUTES[kind]}
_SPELLINGS.update(name="name", cluster="cluster")
_ENGINES = ("dot", "neato", "fdp", "sfdp", "circo", "twopi", "osage", "patchwork", "nop", "nop2")

# The numbers that somebody could mean as layout. One outside marks its whole attribute as data.
_INCHES = (0, 12)
_STROKES = {"penwidth": (0, 20), "fontsize": (1, 144)}
_RANGES: dict[str, dict[str, tuple[float, float]]] = {
    "node": {
        **_STROKES,
        **dict.fromkeys(("width", "height"), _INCHES),
        **dict.fromkeys(("skew", "distortion"), (-10, 10)),
        "margin": (0, 2),
        "peripheries": (0, 10),
        "sides": (0, 100),
        "samplepoints": (0, 1000),
    },
    "edge": {
        **_STROKES,
        "weight": (0, math.inf),
        "len": (0, 20),
        "minlen": (0, 20),
        "arrowsize": (0, 10),
        "labeldistance": (0, 20),
        "labelfontsize": (1, 144),
    },
    "graph": {
        **_STROKES,
        **dict.fromkeys(("nodesep", "ranksep", "pad", "margin"), _INCHES),
        **dict.fromkeys(("dpi", "resolution"), (20, 1200)),
        "scale": (0.1, 20),
    },
}
_MAX_WEIGHT = 1000  # dot multiplies weights and sums them in 32 bits
_SCALED_WEIGHT = 100
_MAX_POSITION = 50  # inches
_POINTS_PER_INCH = 72


def usual_spelling(name: str) -> str:
    """Return a column's name as Graphviz spells it: `Label` or `WEIGHT` means the attribute."""
    return _SPELLINGS.get(name.lower(), name)


def is_scalar(value: object) -> bool:
    if isinstance(value, (str, numbers.Integral)):
        return True
    return isinstance(value, numbers.Real) and math.isfinite(value)


def number_of(value: Any) -> float | None:
    """Return the finite number that a value is or spells."""
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        return None
    return number if math.isfinite(number) else None


class Rules:
    """Turns the data of one graph into attributes, and remembers what to warn of."""

    def __init__(self, graph: PlainGraph) -> None:
        self._unsafe: set[str] = set()
        self._unusable: set[str] = set()
        self._data_names = {
            "graph": _data_names("graph", [graph.data]),
            "node": _data_names("node", graph.nodes.values()),
            "edge": _data_names("edge", (edge.data for edge in graph.edges)),
        }
        weights = (value for edge in graph.edges for value in _values(edge.data, "weight"))
        self._top_weight = max((number_of(weight) or 0 for weight in weights), default=0)
        self._scales = self._top_weight > _MAX_WEIGHT and "weight" not in self._data_names["edge"]
        places = (_numbers(pos) for data in graph.nodes.values() for pos in _values(data, "pos"))
        is_far = any(abs(number or 0) > _MAX_POSITION for place in places for number in place)
        has_scale = "inputscale" in graph.data or "pos" in self._data_names["node"]
        self._has_points = is_far and not has_scale

    def attrs(self, kind: str, data: Data) -> dict[str, Any]:
        """Return the attributes of a "graph", "node" or "edge"."""
        attrs = {}
        for key, value in data.items():
            name = _name(key)
            if is_unsafe(name, value):
                self._unsafe.add(name)
            elif not name or name in _NOT_ATTRS or name in self._data_names[kind]:
                continue
            elif is_scalar(value) or _is_attribute_list(name, value):
                attrs[name] = value
            elif name in SEPARATORS and isinstance(value, (list, tuple)):
                self._unusable.add(name)
        if kind == "edge" and "weight" in attrs:
            attrs["weight"] = self._weight(attrs["weight"])
        if kind == "graph" and self._has_points:
            attrs["inputscale"] = _POINTS_PER_INCH
        return attrs

    def _weight(self, given: object) -> float:
        """Spelled anew, as dot reads a spreadsheet's 1E+02 as 1."""
        weight = number_of(given) or 0.0
        if self._scales:
            return math.ceil(weight / self._top_weight * _SCALED_WEIGHT)
        return int(weight) if weight.is_integer() else weight

    def report(self) -> None:
        report_unsafe(self._unsafe)
        if self._unusable:
            names = _listed(self._unusable)
            warn(f'left out lists that are no value of {names}; write a colour as "#rrggbb"')
        for kind, found in self._data_names.items():
            if found:
                warn(f"left out the {kind} {_listed(found)}: the values look like data, not layout")
        if self._scales:
            top = f"{self._top_weight:g}"
            warn(f"scaled each edge's weight so that {top} is {_SCALED_WEIGHT}, for the layout")
        if self._has_points:
            warn("took pos to be in points, as it is too large for inches")


def report_unsafe(names: set[str]) -> None:
    if names:
        warn(f"left out {_listed(names)}, which could read local files or run a script")


def _listed(names: set[str]) -> str:
    return ", ".join(first_of([clip(name, WORD) for name in sorted(names)], 8))


def _name(key: object) -> str:
    return str(key).rstrip("_")  # the writer would read `image_` as `image`


def _values(data: Data, name: str) -> list[Any]:
    return [value for key, value in data.items() if _name(key) == name]


def _numbers(value: Any) -> list[float | None]:
    """Return the parts of a number, a point or a list, with None for each that is no number."""
    if isinstance(value, str):
        parts = value.removesuffix("equally").replace(":", ",").rstrip("! ").split(",")
        return [number_of(part) for part in parts if part]
    return [number_of(part) for part in (value if _is_list(value) else [value])]


def _data_names(kind: str, elements: Iterable[Data]) -> set[str]:
    """Return the attributes that have a value which nobody would mean as layout."""
    found, ranges = set(), _RANGES[kind]
    for data in elements:
        for key, value in data.items():
            name = _name(key)
            if name in ranges and (is_scalar(value) or _is_attribute_list(name, value)):
                low, high = ranges[name]
                parts = _numbers(value)
                is_layout = all(part is not None and low <= part <= high for part in parts)
                if not is_layout or (len(parts) > 1 and name not in SEPARATORS):
                    found.add(name)
            elif (kind, name) == ("node", "pos") and is_scalar(value) and value != "":
                parts = _numbers(value)
                if None in parts or len(parts) < 2:
                    found.add(name)
            elif (kind, name) == ("graph", "layout") and is_scalar(value) and value not in _ENGINES:
                found.add(name)
    if found & {"width", "height"}:  # they have the same unit
        found.update(("width", "height"))
    return found


def is_unsafe(name: str, value: object) -> bool:
    """Whether a stranger's value could make Graphviz open a file, or put a script in the SVG."""
    if name in _FILE_ATTRS:
        return True
    if not isinstance(value, str) or not name.endswith(("href", "URL", "fontname", "shape")):
        return False
    text = re.sub(r"[\0- ]", "", value).lower()
    if name.endswith("fontname"):
        return "/" in text or "\\" in text
    if name.endswith("shape"):
        return name == "shape" and text in ("epsf", "custom")
    return text.startswith(("javascript:", "data:"))


def _is_list(value: object) -> bool:
    return isinstance(value, (list, tuple)) or getattr(value, "ndim", 0) == 1


def _is_attribute_list(name: str, value: Any) -> bool:
    """Whether this is a list that the attribute takes, such as a point or some styles."""
    if name not in SEPARATORS or not _is_list(value) or len(value) == 0:
        return False
    if name.endswith("color"):
        return all(isinstance(item, str) for item in value)
    return all(map(is_scalar, value))
