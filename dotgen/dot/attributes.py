"""Attribute lists. Each is a tuple of finished `name=value` strings, shared among its users."""

from __future__ import annotations

from .errors import GraphError
from .escape import label_text, quote, stored_text, token
from .labels import Html, Raw, Table, Text
from .markup import prepare_label
from .values import attribute_name, dot_value, remember, scalar

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .markup import TagCache

    Pairs = tuple[str, ...]

RECORD_SHAPES = ("record", "Mrecord")
_LABEL_NAMES = ("label", "xlabel", "headlabel", "taillabel")


class Speller:
    """Spells the attributes of one graph, and notes those that the output must act on."""

    def __init__(self) -> None:
        # Bounded caches: of whole lists by their values, of single pairs, and of `name=`.
        self.lists: dict[tuple[object, ...], tuple[Pairs, object, list[tuple[str, type]]]] = {}
        self.single: dict[tuple[str, type, object], str] = {}
        self.prefixes: dict[str, str] = {}
        self.tags: TagCache = {}
        self.clusters: dict[object, str] = {}  # each Cluster of this graph -> its name
        self.has_records = False
        self.is_compound = False

    def pairs(self, attrs: dict[str, object]) -> Pairs:
        """Spell attributes, leaving out those that are None."""
        values = tuple(attrs.values())  # half as costly a key as the items
        try:
            entry = self.lists.get(values)
        except TypeError:  # an unhashable value
            entry = None
        if entry and entry[1] == attrs:
            for name, kind in entry[2]:  # 1, 1.0 and True are equal, but have three spellings
                if type(attrs[name]) is not kind:
                    break
            else:
                return entry[0]

        numbers: list[tuple[str, type]] = []
        spelled, cacheable = [], True
        for name, value in attrs.items():
            kind = type(value)
            if kind is str or kind is int or kind is bool or kind is float and value:  # 0.0 == -0.0
                key = (name, kind, value)
                spelled.append(
                    self.single.get(key) or remember(self.single, key, self._pair(name, value))
                )
                if kind is not str:
                    numbers.append((name, kind))
            elif value is not None:
                spelled.append(self._pair(name, value))
                cacheable = False
        pairs = tuple(spelled)
        if cacheable:
            remember(self.lists, values, (pairs, attrs, numbers))
        return pairs

    def merged(self, old: Pairs, attrs: dict[str, object]) -> Pairs:
        """Let `attrs` override `old`. None removes an attribute."""
        return without(old, *map(attribute_name, attrs)) + self.pairs(attrs)

    def _pair(self, name: str, value: object) -> str:
        name = attribute_name(name)
        if name in _LABEL_NAMES:
            spelled = self.label(value)
        elif type(value) is str:
            spelled = dot_value(name, value)
        elif isinstance(value, Raw):
            spelled = token(scalar(name, value.text))
        elif isinstance(value, Text):  # only a label has styles
            spelled = dot_value(name, value.text)
        elif isinstance(value, (Html, Table)):
            spelled = self.label(value)
        elif type(value).__hash__ is object.__hash__ and value in self.clusters:
            spelled = self.clusters[value]
        else:
            spelled = dot_value(name, value)
        if name == "shape" and spelled in RECORD_SHAPES:
            self.has_records = True
        elif name in ("lhead", "ltail"):
            self.is_compound = True
        return (self.prefixes.get(name) or remember(self.prefixes, name, _prefix(name))) + spelled

    def label(self, value: object) -> str:
        """Spell a label that belongs to no node, and so to no shape."""
        label = value if type(value) is str else prepare_label(value, self.tags)
        if isinstance(label, str):
            return quote(label_text(label))
        if label.kind in ("record", "ruled"):
            raise GraphError("only a node's label can be a Record; use a Table")
        return label.dot


def lookup(pairs: Pairs, name: str) -> str | None:
    """The last value given to an attribute, without its quotes."""
    prefix = name + "="
    for pair in reversed(pairs):
        if pair.startswith(prefix):
            return pair[len(prefix) :].strip('"')
    return None


def without(pairs: Pairs, *names: str) -> Pairs:
    """Leave out some attributes."""
    prefixes = tuple(map(_prefix, names))
    return tuple([pair for pair in pairs if not pair.startswith(prefixes)])


def _prefix(name: str) -> str:
    if name == "key":  # Graphviz would merge the edges that have equal ends and keys
        return "key_="
    return token(stored_text(name)) + "="
