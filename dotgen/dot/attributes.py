"""Attribute lists: checked and spelled at the call, and shared among the elements that use them.

A list is a dict of DOT tokens by name. Nodes and edges are many, so theirs are packed into one
tuple: the names, as a shared tuple, and then the tokens.
"""

from __future__ import annotations

from .escape import stored_text, token
from .labels import Html, Raw, Table, Text
from .slips import name_slip, report, value_slip
from .values import attribute_name, dot_value, remember, scalar

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .markup import LabelSpeller

    Attrs = dict[str, str]
    Packed = tuple[Any, ...]

_LABEL_NAMES = ("label", "xlabel", "headlabel", "taillabel")


class Speller:
    """Spells the attributes of one kind of element, such as "node", in one graph."""

    def __init__(
        self, element: str, check: bool | None, labels: LabelSpeller, clusters: dict[object, str]
    ) -> None:
        self._element = element
        self._check = check
        self._labels = labels
        self._clusters = clusters
        # Bounded caches. What has a slip stays out of the first two, so each use is reported.
        self._lists: dict[tuple[object, ...], tuple[Packed, object, list[tuple[str, type]]]] = {}
        self._tokens: dict[tuple[str, type, object], tuple[str, str]] = {}
        self._names: dict[str, tuple[str, str, str | None]] = {}
        self._name_lists: dict[tuple[str, ...], tuple[str, ...]] = {}

    def packed(self, attrs: dict[str, object]) -> Packed:
        """Spell the attributes of a node or an edge."""
        values = tuple(attrs.values())  # half as costly a key as the items
        try:
            entry = self._lists.get(values)
        except TypeError:  # an unhashable value
            entry = None
        if entry and entry[1] == attrs:
            for name, kind in entry[2]:  # 1, 1.0 and True are equal, but have three spellings
                if type(attrs[name]) is not kind:
                    break
            else:
                return entry[0]
        spelled, is_reusable = self._spell(attrs)
        packed = self.pack(spelled)
        if is_reusable:
            numbers = [(n, type(v)) for n, v in attrs.items() if type(v) is not str]
            remember(self._lists, values, (packed, attrs, numbers))
        return packed

    def pack(self, attrs: Attrs) -> Packed:
        """The compact form of a list."""
        names = tuple(attrs)
        names = self._name_lists.get(names) or remember(self._name_lists, names, names)
        return (names, *attrs.values()) if attrs else ()

    def merged(self, old: Attrs, attrs: dict[str, object]) -> Attrs:
        """Let `attrs` override `old`. None removes an attribute."""
        given = {self._name(name)[1] for name in attrs}
        return {**without(old, *given), **self._spell(attrs)[0]}

    def _spell(self, attrs: dict[str, object]) -> tuple[Attrs, bool]:
        """The tokens, and whether equal values will always give the same ones, in silence."""
        spelled, is_reusable = {}, True
        for name, value in attrs.items():
            if value is None:
                continue
            kind = type(value)
            is_simple = kind in (str, int, bool) or (kind is float and value != 0)  # 0.0 == -0.0
            pair = self._tokens.get((name, kind, value)) if is_simple else None
            if pair is None:
                known_as, written_as, slip = self._names.get(name) or self._name(name)
                pair = (written_as, self._token(known_as, value))
                if self._check is not False and not slip:
                    slip = self._value_slip(known_as, value)
                if slip:
                    report(slip, self._check)
                if is_simple and not slip:
                    remember(self._tokens, (name, kind, value), pair)
                else:
                    is_reusable = False
            spelled[pair[0]] = pair[1]
        return spelled, is_reusable

    def _name(self, given: str) -> tuple[str, str, str | None]:
        """The name that Graphviz knows, how it is written, and what is wrong with it."""
        name = attribute_name(given)
        # Graphviz would merge the edges that have equal ends and keys.
        written = "key_" if name == "key" else token(stored_text(name))
        slip = None if self._check is False else name_slip(self._element, name, self._check)
        return remember(self._names, given, (name, written, slip))

    def _token(self, name: str, value: object) -> str:
        if name in _LABEL_NAMES:
            return self._labels.token(value)
        if type(value) is str:
            is_cluster = name in ("lhead", "ltail") and value in self._clusters
            return self._clusters[value] if is_cluster else dot_value(name, value)
        if isinstance(value, Raw):
            return token(scalar(name, value.text))
        if isinstance(value, Text):  # only a label has styles
            return dot_value(name, value.text)
        if isinstance(value, (Html, Table)):
            return self._labels.token(value)
        return self._clusters.get(getattr(value, "_border", None)) or dot_value(name, value)

    def _value_slip(self, name: str, value: object) -> str | None:
        if name == "style" and isinstance(value, (list, tuple)):
            value = ",".join(scalar(name, word) for word in value)
        if isinstance(value, str):
            return value_slip(self._element, name, scalar(name, value))
        return None


def unpack(packed: Packed) -> Attrs:
    """A node's or an edge's attributes as a dict."""
    return dict(zip(packed[0], packed[1:])) if packed else {}


def without(attrs: Attrs, *names: str) -> Attrs:
    """Leave out some attributes."""
    return {name: value for name, value in attrs.items() if name not in names}
