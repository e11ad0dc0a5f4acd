"""Spell a Scene as a Mermaid flowchart."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import Any

from ..common.words import joined, printable
from ..dot.errors import warn
from . import theme
from .cards import lines_of
from .scene import Box, BoxGroup, Edge, Line, Look, Scene

MOST_CHARACTERS, MOST_EDGES = 50_000, 500  # Mermaid's defaults, which a diagram cannot raise

# Our lines are already wrapped, and Mermaid would wrap them again at 200 pixels.
# A frame's title gets half of the space between ranks.
_HEADER = """\
---
config:
  flowchart: {wrappingWidth: 640, nodeSpacing: 24, rankSpacing: 48, padding: 8}
---
flowchart """

# A label passes through Mermaid's grammar, Markdown and HTML. What means something to any of them
# is written as a character's number; the rest stays readable in the source.
_SPECIAL = re.compile(
    r"""
      [^\w ,./=()\[\]?×→·…–−≥≤-]
    | (?<![^\W_])_ | _(?![^\W_])    # emphasis, unless it is inside a word
    | ^[-=\[] | (?<=\])[(\[]        # lists, rules and links
    | (?<=\d)[.)](?=\s|$) | (?<=www)\.
    | (?<=direction)\               # a statement, even between quotes
    """,
    re.VERBOSE | re.IGNORECASE,
)
# Formulas, icons, line breaks and Mermaid's own marks for those numbers are found even after the
# numbers are decoded. An empty element in the middle hides them.
_TRIGGER = re.compile(r"(?<=\$)(?=\$)|(?<=:)(?=fa-)|(?<=\\)(?=n)|(?<=ﬂ)(?=°)|(?<=¶)(?=ß)")
_COLLAPSING_SPACE = re.compile(r"^ | $|(?<= ) ")
_DASHES = {"dashed": "5 3", "dotted": "1 3"}
_ARROWS = {"odot": "--o", "veevee": "==>"}  # by Graphviz's arrowhead; Mermaid has no double one
_LEGENDS = {"teal double arrow": "thick teal arrow", "teal open arrow": "thin teal arrow"}


def to_mermaid(scene: Scene, for_fewer_edges: str, for_less_text: str) -> str:
    """Spell a scene of cards. Past Mermaid's limits, a warning advises the flags given here."""
    names = {box.key: f"n{number}" for number, box in enumerate(scene.boxes)}
    footer = _footer(scene)
    links = [_edge(edge, scene.link_of(edge).stroke, names) for edge in scene.edges]
    links += _anchors(scene, names, bool(footer))
    statements = [*_nested(scene, names), *footer, *links, *_styles(scene, names)]
    text = "\n  ".join([_HEADER + ("LR" if scene.runs_across else "TD"), *statements]) + "\n"
    characters = len(text.encode("utf-16-le")) // 2  # as JavaScript counts them
    if len(links) > MOST_EDGES:
        _warn_of(f"{len(links):,} edges, and Mermaid draws {MOST_EDGES}", for_fewer_edges)
    elif characters > MOST_CHARACTERS:
        _warn_of(f"{characters:,} characters, and Mermaid reads {MOST_CHARACTERS:,}", for_less_text)
    return text


def _warn_of(excess: str, flags: str) -> None:
    warn(f"the flowchart has {excess} by default; to make it fit, use {flags}")


def _escaped(text: str) -> str:
    kept = _COLLAPSING_SPACE.sub("\N{NO-BREAK SPACE}", printable(text))
    return "<span></span>".join(
        _SPECIAL.sub(lambda found: f"#{ord(found[0])};", part) for part in _TRIGGER.split(kept)
    )


def _line(line: Line) -> str:
    text = f"<b>{_escaped(line.text)}</b>" if line.bold else _escaped(line.text)
    return f"<small>{text}</small>" if (line.size or theme.NORMAL) <= theme.SMALL else text


def _node(box: Box, name: str) -> str:
    if box.look.form == "dot":
        return f'{name}((" "))'
    label = "<br>".join(map(_line, lines_of(box))) or " "
    if box.look.doubled:
        return f'{name}[["{label}"]]'
    return f'{name}["{label}"]' if box.look.form == "square" else f'{name}("{label}")'


def _title(group: BoxGroup) -> str:
    """Return a frame's title on one line, as Mermaid leaves room for no more."""
    title = joined(" · ", [line.text and _line(line) for line in group.lines])
    return title.replace("</b> · <b>→", " →") or " "


def _nested(scene: Scene, names: dict[str, str]) -> Iterator[str]:
    """Yield the statements of the boxes, inside their frames."""
    inside: dict[int | None, list[Box | int]] = {None: []}
    for number, group in enumerate(scene.groups):
        inside[number] = []
        inside[group.parent].append(number)
    for box in scene.boxes:
        inside[box.group].append(box)
    stack = [iter(inside[None])]
    while stack:
        item, indent = next(stack[-1], None), "  " * (len(stack) - 1)
        if isinstance(item, Box):
            yield indent + _node(item, names[item.key])
        elif item is not None:
            yield f'{indent}subgraph g{item} ["{_title(scene.groups[item])}"]'
            # A frame that no edge enters would be turned.
            yield f"{indent}  direction {'LR' if scene.runs_across else 'TB'}"
            stack.append(iter(inside[item]))
        else:
            stack.pop()
            if stack:
                yield indent[2:] + "end"


def _edge(edge: Edge, stroke: Mapping[str, Any], names: dict[str, str]) -> str:
    arrow = _ARROWS.get(stroke.get("arrowhead", ""), "-->") if edge.has_arrow else "---"
    label = joined(" ", [edge.result, edge.operand])
    head = names[edge.head] if edge.ends_at is None else f"g{edge.ends_at}"
    return joined(" ", [names[edge.tail], arrow + (label and f'|"{_escaped(label)}"|'), head])


def _footer(scene: Scene) -> list[str]:
    """Return the caption and the scale of colours, as one box with no border."""
    lines = []
    for text in scene.caption:
        for theirs, ours in _LEGENDS.items():
            text = text.replace(theirs, ours)
        lines.append(_escaped(text))
    # Without the space after the colon, Mermaid takes the line for a `style` statement.
    steps = [
        f"<span style='background: {color or 'white'}'>#160;{_escaped(text)}#160;</span>"
        for color, text in scene.scale
    ]
    label = joined("<br>", [*lines, " ".join(steps)])
    return [f'caption["<small>{label}</small>"]'] if label else []


def _anchors(scene: Scene, names: dict[str, str], has_footer: bool) -> list[str]:
    """Return unseen edges that set unconnected frames in rows, and the caption under them all."""
    tops = [f"g{n}" for n, group in enumerate(scene.groups) if group.parent is None]
    pairs = list(zip(tops, tops[scene.columns :])) if scene.columns else []
    if has_footer and scene.boxes:
        last = scene.boxes[-1]
        pairs.append((names[last.key] if last.group is None else tops[-1], "caption"))
    return [f"{above} ~~~ {below}" for above, below in pairs]


def _box_style(look: Look) -> str:
    style = f"fill:{look.fill},stroke:{look.outline},color:{look.ink or theme.INK}"
    style += f",stroke-width:{look.pen}px" if look.pen else ""
    return style + (f",stroke-dasharray:{_DASHES['dashed']}" if look.form == "dashed" else "")


def _group_style(group: BoxGroup) -> str:
    style = f"fill:{theme.FRAME[0]},stroke:{theme.FRAME[1]},color:{theme.TITLE_INK}"
    style += ",stroke-width:3px" if group.count > 1 else ""
    return style + (f",stroke-dasharray:{_DASHES['dashed']}" if group.is_apart else "")


def _edge_style(stroke: Mapping[str, Any]) -> str:
    style = f"stroke:{stroke.get('color', theme.EDGE_COLOR)}"
    style += f",stroke-width:{stroke['penwidth']}px" if "penwidth" in stroke else ""
    dashes = _DASHES.get(stroke.get("style", ""))
    return style + (f",stroke-dasharray:{dashes}" if dashes else "")


def _styles(scene: Scene, names: dict[str, str]) -> Iterator[str]:
    """Yield every colour, so that a dark theme cannot put pale text on our pale boxes."""
    classes: dict[str, list[str]] = {}
    for box in scene.boxes:
        classes.setdefault(_box_style(box.look), []).append(names[box.key])
    for number, group in enumerate(scene.groups):
        classes.setdefault(_group_style(group), []).append(f"g{number}")
    if scene.caption or scene.scale:
        classes[f"fill:white,stroke:none,color:{theme.TITLE_INK}"] = ["caption"]
    for number, (style, users) in enumerate(classes.items()):
        yield f"classDef c{number} {style}"
        yield f"class {','.join(users)} c{number}"
    strokes: dict[str, list[str]] = {}
    for number, edge in enumerate(scene.edges):
        strokes.setdefault(_edge_style(scene.link_of(edge).stroke), []).append(str(number))
    for style, users in strokes.items():
        yield f"linkStyle {','.join(users)} {style}"
