"""Attribute lists: checked and spelled at the call, and shared among the elements that use them.

A list is a dict of DOT tokens by name. Nodes and edges are many, so theirs are packed into one
tuple: the names, as a shared tuple, and then the tokens.
"""

from __future__ import annotations

from .escape import stored_text, token
from .labels import Html, Raw, Table, Text
from .slips import name_slip, report, value_slip
from .values import attribute_name, dot_value, remember, scalar
from .vocabulary import HAVE_CHOICES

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
        self._tokens: dict[tuple[object, ...], tuple[str, str]] = {}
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
        spelled, is_familiar = self._spell(attrs)
        packed = self.pack(spelled)
        if is_familiar:  # so that values which never repeat do not crowd the cache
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
        kept = without(old, *(self._name(name)[1] for name in attrs)) if old else old
        return {**kept, **self._spell(attrs)[0]}

    def _spell(self, attrs: dict[str, object]) -> tuple[Attrs, bool]:
        """The tokens, and whether all of them were in the cache."""
        spelled, is_familiar = {}, True
        for item in attrs.items():
            name, value = item
            key = item if type(value) is str else _number_key(name, value)
            pair = self._tokens.get(key)
            if pair is None:
                if value is None:
                    continue
                is_familiar = False
                known_as, written_as, slip = self._names.get(name) or self._name(name)
                pair = (written_as, self._token(known_as, value))
                if (known_as in HAVE_CHOICES or type(value) is int) and self._check is not False:
                    slip = slip or value_slip(self._element, known_as, value)
                if slip:
                    report(slip, self._check)
                elif key:
                    remember(self._tokens, key, pair)
            spelled[pair[0]] = pair[1]
        return spelled, is_familiar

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


def _number_key(name: str, value: object) -> tuple[object, ...]:
    """The key of a value that is not a str in the cache, or () if it has none."""
    kind = type(value)
    is_simple = kind is int or kind is bool or (kind is float and value != 0)  # 0.0 == -0.0
    return (name, kind, value) if is_simple else ()


def unpack(packed: Packed) -> Attrs:
    """A node's or an edge's attributes as a dict."""
    return dict(zip(packed[0], packed[1:])) if packed else {}


def without(attrs: Attrs, *names: str) -> Attrs:
    """Leave out some attributes."""
    return {name: value for name, value in attrs.items() if name not in names}
