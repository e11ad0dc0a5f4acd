"""Names for nodes, clusters and ports. SVG shows them on hover, so each is made from its text."""

from __future__ import annotations

from collections.abc import Hashable

from .errors import GraphError, UnhashableError
from .escape import KEYWORDS, brief, checked_text, clean, stored_text, text_of, token
from .labels import COMPASS, Port

Ports = dict[Hashable, str]  # the caller's name for a port -> its token

_MAX_NAME = 200  # characters; a longer name would be repeated on each of its edges
_MAX_SHORT_NAME = 40  # of a cluster or a port, when it is made from longer text
_MAX_PORT = 100
_RESERVED = KEYWORDS.union(COMPASS)  # a port called `n` would hide that compass point


def node_name(key: Hashable) -> str:
    """Make a new node's name from its key. Refuse what cannot be a key."""
    if type(key) is str and key.isidentifier() and key.isascii() and len(key) <= _MAX_NAME:
        return key
    if key is None or isinstance(key, Port):
        raise GraphError(f"{brief(key)} cannot be the key of a node")
    return _readable_name(checked_text(key))


def _readable_name(text: str) -> str:
    """Return the nearest text that SVG, -Tplain and -Tjson all give back unchanged."""
    if len(text) > _MAX_NAME:
        text = text[: _MAX_NAME - 3] + "..."
    if not text.isprintable() or "  " in text:
        text = " ".join(clean(text).split())
    text = text.replace("\\", "/").replace('"', "'")
    if ";" in text:  # SVG gets anything like an entity unescaped
        text = text.replace("&", "+")
    return " " + text if text.startswith("%") else text  # %name is Graphviz's own


def cluster_name(title: str, serial: int) -> str:
    """Make a cluster's name from its title. The prefix is how Graphviz tells that it is one."""
    words = _readable_name(title.strip().partition("\n")[0][:_MAX_SHORT_NAME]).split()
    return "cluster_" + ("_".join(words) or str(serial))


def unhashable(key: object) -> GraphError:
    """Make the error for a key or a port that no dict can hold."""
    return UnhashableError(
        f"keys and ports must be hashable, as a tuple is and a list is not: {brief(key)}"
    )


class PortNames:
    """Gives each port of one label a name that Graphviz can read."""

    def __init__(self) -> None:
        self.tokens: Ports = {}
        self._taken: set[str] = set()  # in lower case, as HTML labels ignore case in ports

    def add(self, port: Hashable) -> str:
        """Name a port. Records cannot have ports that are not ASCII, and no label has a colon."""
        try:
            if port in self.tokens:
                raise GraphError(f"port {brief(port)} is used twice in one label")
        except TypeError:
            raise unhashable(port) from None
        name = text_of(port)
        is_word = name.isascii() and (name.isidentifier() or name.isdigit())
        is_free = name.lower() not in _RESERVED and name.lower() not in self._taken
        if is_word and is_free and len(name) <= _MAX_PORT:
            self.tokens[port] = name
        else:
            name = self._made_name(name)
            self.tokens[port] = token(name)
        self._taken.add(name.lower())
        return name

    def _made_name(self, text: str) -> str:
        """Make a name with a hyphen, which is thus never the word that a later port wants."""
        letters = (c if c.isascii() and c.isalnum() else " " for c in text[:_MAX_SHORT_NAME])
        name = "-".join("".join(letters).split()) or "port"
        while "-" not in name or name.lower() in self._taken:
            name += f"-{len(self.tokens) + 1}"
        return name

    def add_verbatim(self, pattern: str, markup: str) -> Ports:
        """Add the ports in the caller's own markup, but none with a colon, and return all."""
        import re

        for name in map(str.strip, re.findall(pattern, markup)):
            if ":" not in name:
                self.tokens[name] = token(stored_text(name))
                self._taken.add(name.lower())
        return self.tokens
