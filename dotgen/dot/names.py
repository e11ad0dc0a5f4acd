"""Names for nodes, clusters and ports. SVG shows them on hover, so each is made from its text."""

from __future__ import annotations

from .errors import GraphError, UnhashableError
from .escape import KEYWORDS, brief, clean, stored_text, text_of, token
from .labels import COMPASS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Hashable

    Ports = dict[Hashable, str]  # the caller's name for a port -> what follows the node's name

MAX_NAME = 200  # characters; a longer name would be repeated on each of its edges
MAX_SHORT_NAME = 40  # of a cluster or a port, when it is made from longer text
_MAX_PORT = 100
_RESERVED = KEYWORDS.union(COMPASS)  # a port called `n` would hide that compass point


def readable_name(text: str) -> str:
    """The text, or the nearest to it that SVG, -Tplain and -Tjson all give back unchanged."""
    if len(text) > MAX_NAME:
        text = text[: MAX_NAME - 3] + "..."
    if not text.isprintable() or "  " in text:
        text = " ".join(clean(text).split())
    text = text.replace("\\", "/").replace('"', "'")
    if ";" in text:  # SVG gets anything like an entity unescaped
        text = text.replace("&", "+")
    return " " + text if text.startswith("%") else text  # %name is Graphviz's own


def cluster_name(title: str, serial: int) -> str:
    """A name by which Graphviz knows a cluster for one."""
    words = readable_name(title.strip().partition("\n")[0][:MAX_SHORT_NAME]).split()
    return "cluster_" + ("_".join(words) or str(serial))


def unhashable(key: object) -> GraphError:
    """The error for a key or a port that no dict can hold."""
    return UnhashableError(
        f"keys and ports must be hashable, as a tuple is and a list is not: {brief(key)}"
    )


class PortNames:
    """The ports of one label."""

    __slots__ = ("suffixes", "_taken")

    def __init__(self) -> None:
        self.suffixes: Ports = {None: ""}
        self._taken: set[str] = set()  # in lower case, as HTML labels ignore case in ports

    def add(self, port: Hashable) -> str:
        """Name a port. Records cannot have ports that are not ASCII, and no label has a colon."""
        try:
            if port in self.suffixes:
                raise GraphError(f"port {brief(port)} is used twice in one label")
        except TypeError:
            raise unhashable(port) from None
        name = port if type(port) is str else text_of(port)
        lowered, taken = name.lower(), self._taken
        is_word = name.isascii() and (name.isidentifier() or name.isdigit())
        if is_word and len(name) <= _MAX_PORT and not (lowered in _RESERVED or lowered in taken):
            self.suffixes[port] = ":" + name
        else:
            # A made name has a hyphen, so it is never the word that a later port wants.
            letters = (c if c.isascii() and c.isalnum() else " " for c in name[:MAX_SHORT_NAME])
            name = "-".join("".join(letters).split()) or "port"
            while "-" not in name or name.lower() in taken:
                name += f"-{len(self.suffixes)}"
            lowered, self.suffixes[port] = name.lower(), ":" + token(name)
        taken.add(lowered)
        return name

    def add_verbatim(self, pattern: str, markup: str) -> PortNames:
        """Note the ports in the caller's own markup. Graphviz cannot reach one with a colon."""
        import re

        for name in map(str.strip, re.findall(pattern, markup)):
            if ":" not in name:
                self.suffixes[name] = ":" + token(stored_text(name))
                self._taken.add(name.lower())
        return self
