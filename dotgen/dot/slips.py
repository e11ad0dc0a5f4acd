"""Catch a mistyped attribute at the call, as Graphviz would ignore it in silence."""

from __future__ import annotations

from collections.abc import Iterable
from functools import lru_cache
from itertools import takewhile

from .errors import GraphError, warn
from .escape import brief
from .values import CACHE_SIZE, value_text
from .vocabulary import (
    ARROWS,
    ATTRIBUTES,
    CASELESS_CHOICES,
    EXACT_CHOICES,
    HAVE_CHOICES,
    INITIAL_CHOICES,
    TAG_STYLES,
    TAKE_NUMBERS,
)

_TAGS = ("table", "cell", "font")
# Too many ordinary words are one letter away from a short name, as `code` is from `mode`.
_SHORTEST_MISSPELLED = 5
_SHORTEST_TRANSPOSED = 4
_MOST_CHOICES_LISTED = 14
_SCHEME_COLORS = range(1, 13)  # a number is a place in a `colorscheme`


def report(slip: str, check: bool | None) -> None:
    """Raise a slip, warn of it or ignore it, as the graph's `check` says."""
    if check:
        raise GraphError(slip)
    if check is None:
        warn(slip)


def attribute_slip(element: str, name: str, value: object, check: bool | None) -> str | None:
    """Say what is wrong with an attribute of an element, such as "node", if anything is."""
    if check is False or element not in ATTRIBUTES:  # an image has only the attributes we give it
        return None
    return _name_slip(element, name, check) or _value_slip(element, name, value)


@lru_cache(CACHE_SIZE)
def _name_slip(element: str, name: str, check: bool | None) -> str | None:
    """Say what is wrong with an attribute's name. Without `check`, it may be the user's own."""
    known = ATTRIBUTES[element]
    if name in known:
        return None
    problem = f"Graphviz has no {element} attribute {brief(name)}"
    owners = [kind for kind, names in ATTRIBUTES.items() if name in names and kind not in _TAGS]
    if owners and element not in _TAGS:
        return f"{problem}; it belongs on: {', '.join(owners)}" if check else None
    meant = _near_miss(name, known)
    if meant:
        return f"{problem}; did you mean {meant!r}?"
    return problem if check else None


def _value_slip(element: str, name: str, given: object) -> str | None:
    """Say what is wrong with the value of an attribute that has fixed choices, or is a colour."""
    if name not in ATTRIBUTES[element]:
        return None
    if name.endswith("color") and type(given) is int and given not in _SCHEME_COLORS:
        return f'{name}={brief(given)} is not a Graphviz colour; write it as "#rrggbb"'
    if name not in HAVE_CHOICES or not isinstance(given, (str, int, float, list, tuple)):
        return None
    value = value_text(name, given)
    if name in TAKE_NUMBERS:
        value = "".join(takewhile(str.isalpha, value.rpartition(":")[2]))
    if not value:  # "" asks for the default
        return None
    if name == "style":
        choices = TAG_STYLES if element in _TAGS else EXACT_CHOICES[name]
        words = _style_words(value.lower() if element in _TAGS else value)
        wrong = [word for word in words if word not in choices]
        parts = "".join(char if char.isalpha() else " " for char in value).split()
        if wrong and parts and choices.issuperset(parts):
            return f"{brief(value)} is not a Graphviz style; did you mean {','.join(parts)!r}?"
    elif name in EXACT_CHOICES:
        choices = EXACT_CHOICES[name]
        wrong = [] if value in choices else [value]
    elif name in CASELESS_CHOICES:
        choices = CASELESS_CHOICES[name]
        is_truth_value = "true" in choices and value[0].isdigit()
        wrong = [] if value.lower() in choices or is_truth_value else [value]
    elif name in INITIAL_CHOICES:
        choices = INITIAL_CHOICES[name]
        wrong = [] if value[0] in choices else [value]
    else:  # an arrowhead or an arrowtail
        choices = ARROWS
        wrong = [] if _is_arrow(value) else [value]
    if not wrong:
        return None
    what = f"{element} {name}" if element in _TAGS else name
    return f"{brief(wrong[0])} is not a Graphviz {what}{_choice_advice(wrong[0], choices)}"


def suggestion(wanted: object, known: Iterable[object], most: int = 3) -> str:
    """Return "; did you mean ...?" with those of `known` that look like `wanted`, if any."""
    from difflib import get_close_matches

    by_text = {str(item)[:100].lower(): item for item in known}
    text = str(wanted)[:100].lower()
    close = [text] if text in by_text else get_close_matches(text, by_text, most)
    return f"; did you mean {' or '.join(brief(by_text[t]) for t in close)}?" if close else ""


def _choice_advice(word: str, choices: frozenset[str]) -> str:
    listed = f"; use one of {', '.join(sorted(choices))}"
    if len(choices) > _MOST_CHOICES_LISTED:
        listed = "; see graphviz.org/doc/info/attrs.html"
    return suggestion(word, sorted(choices), most=1) or listed


def _near_miss(name: str, known: frozenset[str]) -> str | None:
    typed = _bare(name).replace("colour", "color")
    candidates = sorted(known)
    same = (other for other in candidates if _bare(other) == typed)
    close = (other for other in candidates if _is_typo(typed, _bare(other)))
    return next(same, None) or next(close, None)


def _bare(name: str) -> str:
    return name.lower().replace("_", "").replace("-", "")


def _is_typo(typed: str, name: str) -> bool:
    """Whether one letter after the first is missing, extra, wrong, or swapped with the next."""
    if typed[:1] != name[0]:
        return False
    length = len(name)
    while typed and typed[:1] == name[:1]:
        typed, name = typed[1:], name[1:]
    if typed == name[1:2] + name[:1] + name[2:]:
        return length >= _SHORTEST_TRANSPOSED
    return length >= _SHORTEST_MISSPELLED and (typed[1:] in (name, name[1:]) or typed == name[1:])


def _style_words(style: str) -> list[str]:
    """Split a style into words. Those with arguments are left out: they may be PostScript."""
    if "(" in style:
        import re

        style = re.sub(r"[^,()]*\([^)]*\)", ",", style)
    return style.replace(",", " ").split()


def _is_arrow(text: str) -> bool:
    import re

    return bool(re.fullmatch(f"(?:[oe]?[lr]?(?:{'|'.join(sorted(ARROWS))})){{1,4}}", text))
