"""Check the attributes of a node, an edge or a scope, and spell them at the call."""

from __future__ import annotations

from collections.abc import Iterable
from functools import lru_cache

from .errors import warn
from .escape import brief, stored_text, token, unquoted
from .labels import Html, Raw, Table, Text
from .markup import label_token
from .slips import attribute_slip, report
from .store import NO_ATTRS, Attrs, Store
from .values import CACHE_SIZE, CACHEABLE, attribute_name, dot_value, scalar
from .vocabulary import CLUSTER_ATTRIBUTES

_LABEL_NAMES = ("label", "xlabel", "headlabel", "taillabel")


def spell_attributes(store: Store, element: str, attrs: dict[str, object]) -> Attrs:
    """Spell the attributes of an element, such as "node". Those that are None are left out."""
    spelled = {}
    for given, value in attrs.items():
        if value is None:
            continue
        if type(value) in CACHEABLE:
            name, text, slip = _cached_attribute(element, given, value, store.check)
        else:
            name, text, slip = _attribute(element, given, _cluster_name(store, value), store.check)
        if slip:
            report(slip, store.check)
        if name in CLUSTER_ATTRIBUTES and isinstance(value, str) and store.check is not False:
            _warn_of_cluster_number(name, value)
        spelled[name] = text
    return spelled or NO_ATTRS


def updated(old: Attrs, given: Iterable[str], new: Attrs) -> Attrs:
    """Replace the attributes whose names were `given` by `new`, which lacks those set to None."""
    return {**without(old, *map(_written_name, given)), **new}


def without(attrs: Attrs, *names: str) -> Attrs:
    """Leave out some attributes."""
    return {name: value for name, value in attrs.items() if name not in names}


def _attribute(
    element: str, given: str, value: object, check: bool | None
) -> tuple[str, str, str | None]:
    """Return the tokens of an attribute's name and value, and the slip in them, if any."""
    name = attribute_name(given)
    text = _value_token(name, value, check)
    return _written_name(given), text, attribute_slip(element, name, value, check)


_cached_attribute = lru_cache(CACHE_SIZE)(_attribute)


@lru_cache(CACHE_SIZE)
def _written_name(given: str) -> str:
    name = attribute_name(given)
    # Graphviz would merge the edges that have equal ends and keys.
    return "key_" if name == "key" else token(stored_text(name))


def _value_token(name: str, value: object, check: bool | None) -> str:
    if name in _LABEL_NAMES or isinstance(value, (Html, Table)):
        return label_token(value, check)
    if isinstance(value, Raw):
        return token(scalar(name, value.text))
    if isinstance(value, Text):  # only a label has styles
        return dot_value(name, value.text)
    return dot_value(name, value)


def _cluster_name(store: Store, value: object) -> object:
    """Replace a `Cluster` of this graph by its name, and return any other value as it is."""
    name = store.clusters.get(getattr(value, "_cluster_identity", None))
    return value if name is None else Raw(unquoted(name))


def _warn_of_cluster_number(name: str, value: str) -> None:
    """Warn of "cluster_1" and the like, as ported code often counts from 0. It is never refused."""
    if value.startswith("cluster_") and value.removeprefix("cluster_").isdecimal():
        warn(
            f"{name}={brief(value)} may not be the cluster that you mean, as clusters are "
            "numbered from 1 in the order of adding; pass the Cluster that cluster() returned"
        )
