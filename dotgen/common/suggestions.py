"""The error for a name that matches nothing, with the names that were likely meant."""

from __future__ import annotations

from collections.abc import Iterable

from ..dot import GraphError
from .words import NAME, quoted

SUGGESTED = 3  # names in an error
_MOST_COMPARED = 5000  # names that are searched for a near miss


def no_match(noun: str, name: str, known: Iterable[str]) -> GraphError:
    import difflib  # only an error needs it

    choices = list(dict.fromkeys(known))
    close = [choice for choice in choices if name.lower() in choice.lower()][:SUGGESTED]
    if not close:
        # The comparison is slow, so only the names nearest in length get it.
        nearest = sorted(choices, key=lambda choice: abs(len(choice) - len(name)))
        short = [choice for choice in nearest[:_MOST_COMPARED] if len(choice) < NAME]
        close = difflib.get_close_matches(name[:NAME], short, SUGGESTED)
    if name.partition(",")[0].partition("=")[0] in choices and "," in name:
        advice = "for several, repeat the flag or pass a list"
    elif close:
        advice = f"did you mean {' or '.join(map(quoted, close))}?"
    else:
        advice = (
            f"try {' or '.join(map(quoted, choices[:SUGGESTED]))}" if choices else "there is none"
        )
    return GraphError(f"no {noun} matches {quoted(name)}; {advice}")
