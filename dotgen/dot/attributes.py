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
        self.lists: dict[tuple[object, ...], tuple[Pairs, list[type] | None]] = {}
        self.single: dict[tuple[str, type, object], str] = {}
        self.tags: TagCache = {}
        self.clusters: dict[object, str] = {}  # each Cluster of this graph -> its name
        self.has_records = False
        self.is_compound = False

    def pairs(self, attrs: dict[str, object]) -> Pairs:
        """Spell attributes, leaving out those that are None."""
        key = tuple(attrs.items())
        try:
            entry = self.lists.get(key)
        except TypeError:  # an unhashable value
            entry = None
        # 1, 1.0 and True are one key but three spellings, so an entry with numbers has their types.
        if entry and (entry[1] is None or entry[1] == [*map(type, attrs.values())]):
            return entry[0]
        pairs = tuple([self._cached(name, value) for name, value in key if value is not None])
        if all(map(_is_cacheable, attrs.values())):
            types = [*map(type, attrs.values())]
            remember(self.lists, key, (pairs, None if types.count(str) == len(types) else types))
        return pairs

    def merged(self, old: Pairs, attrs: dict[str, object]) -> Pairs:
        """Let `attrs` override `old`. None removes an attribute."""
        return without(old, *map(attribute_name, attrs)) + self.pairs(attrs)

    def _cached(self, name: str, value: object) -> str:
        if not _is_cacheable(value):
            return self._pair(attribute_name(name), value)
        key = (name, type(value), value)
        return self.single.get(key) or remember(
            self.single, key, self._pair(attribute_name(name), value)
        )

    def _pair(self, name: str, value: object) -> str:
        if name in _LABEL_NAMES:
            spelled = self.label(value)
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
        return _prefix(name) + spelled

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


def _is_cacheable(value: object) -> bool:
    """Whether equal values of this type are spelled alike, which 0.0 and -0.0 are not."""
    return type(value) in (str, int, bool) or value is None or type(value) is float and value != 0


def _prefix(name: str) -> str:
    if name == "key":  # Graphviz would merge the edges that have equal ends and keys
        return "key_="
    return token(stored_text(name)) + "="
