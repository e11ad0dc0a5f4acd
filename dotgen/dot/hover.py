"""The bare text of a label, to show on hover in place of markup or of an internal name."""

from __future__ import annotations

from .escape import is_ordinary, token, tooltip_text, unquoted


def markup_text(markup: str) -> str:
    """Return the text that an HTML label draws, with a space between cells."""
    import html
    import re

    markup = re.sub(r"(?i)<br\b[^>]*>|</tr>", "\n", markup.replace("\n", ""))
    markup = re.sub(r"<[^>]*>", "", re.sub(r"(?i)</td>", " ", markup))
    lines = html.unescape(markup).replace("\\\\", "\\").split("\n")
    return "\n".join(filter(None, map(str.strip, lines)))


def drawn_text(label: str) -> str:
    """Return the text that a label's token draws. Raw's `\\N` and the like are left out."""
    if label.startswith("<"):
        return markup_text(label[1:-1])
    text = unquoted(label)
    if is_ordinary(text):
        return text
    import html
    import re

    escapes = {**dict.fromkeys("nlr", "\n"), **dict.fromkeys(("", *"NGETHL"), "")}
    text = re.sub(r'\\(.)|" \+ "', lambda found: escapes.get(found[1] or "", found[1]), text)
    return html.unescape(text).rstrip("\n")


def tooltip_for(text: str) -> str:
    """Spell a tooltip as a token. Graphviz would take an empty one for none."""
    return token(tooltip_text(text or " "))
