"""Make each node's label and shape agree, which takes the whole graph to decide."""

from __future__ import annotations

from .attributes import RECORD_SHAPES, lookup, without
from .escape import field_text, is_ordinary, label_text, quote
from .labels import Port
from .markup import Markup, record_as_table, record_label

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .attributes import Pairs
    from .store import Store

_EXTREMES = {"min": "min", "source": "min", "max": "max", "sink": "max"}


def settle(
    label: str | Markup | None, own: Pairs, defaults: Pairs, flat: bool, across: bool
) -> Pairs:
    """A node's final attributes, label first.

    `flat` says that it must not be a record shape, and `across` which way its fields run.
    """
    shape = lookup(defaults + own, "shape")
    dot: str | None
    if isinstance(label, Markup):
        kind, dot, record = label.kind, label.dot, label.source
    else:
        kind, dot, record = "text", None if label is None else quote(label_text(label)), None

    if record is not None and (kind == "ruled" or kind == "record" and flat):
        dot = record_as_table(record, across)
        own = _boxed(own, defaults, shape, "margin=0", "width=0", "height=0")
    elif kind == "record":
        if shape not in RECORD_SHAPES:
            own = ("shape=record", *(own if shape is None else without(own, "shape")))
    elif kind == "table":
        if shape is None or shape in RECORD_SHAPES:  # a record would split the table at each `|`
            own = ("shape=plain", *(own if shape is None else without(own, "shape")))
    elif shape in RECORD_SHAPES and kind != "verbatim":
        if flat or kind == "styled":
            own = _boxed(own, defaults, shape)
        elif record is not None:
            dot = record_label(record)
        elif isinstance(label, str):
            dot = quote(field_text(label))
    return own if dot is None else ("label=" + dot, *own)


def _boxed(own: Pairs, defaults: Pairs, shape: str | None, *extra: str) -> Pairs:
    """The attributes of a box that looks like the record it replaces."""
    own = ("shape=box", *without(own, "shape"))
    if shape == "Mrecord":
        style = lookup(defaults + own, "style")
        rounded = f'style="rounded,{style}"' if style and is_ordinary(style) else "style=rounded"
        own = (*without(own, "style"), rounded)
    return own + extra


def flat_nodes(store: Store, groups: list[tuple[str, list[str]]]) -> set[str]:
    """The ends of each edge that may lie within one rank. `groups` are the ranks asked for.

    Graphviz loses such an edge if an end is a record shape.
    """
    leaders: dict[str, str] = {}

    def leader(name: str) -> str:
        while (parent := leaders.get(name, name)) != name:
            leaders[name] = name = leaders.get(parent, parent)
        return name

    for kind, names in groups:
        first = f"%{_EXTREMES[kind]}" if kind in _EXTREMES else names[0]  # no node's name
        for name in names:
            leaders[leader(name)] = leader(first)

    flat = set()
    loose: dict[Pairs, bool] = {}
    items = iter(store.edges)
    for tail, head, _, pairs in zip(items, items, items, items):
        if pairs not in loose:
            loose[pairs] = _is_loose(store.edge_defaults + pairs)
        if loose[pairs] or leaders:
            ends = [store.names[e.key] if isinstance(e, Port) else e for e in (tail, head)]
            if ends[0] != ends[1] and (loose[pairs] or leader(ends[0]) == leader(ends[1])):
                flat.update(ends)
    return flat


def _is_loose(pairs: Pairs) -> bool:
    """Whether an edge lets its ends share a rank. Graphviz reads numbers up to a non-digit."""
    constraint = (lookup(pairs, "constraint") or "true").lower()
    minlen = lookup(pairs, "minlen") or "1"
    constrains = constraint in ("true", "yes") or _is_positive(constraint)
    return not (constrains and _is_positive(minlen))


def _is_positive(number: str) -> bool:
    return "1" <= number.lstrip("0")[:1] <= "9"
