"""Spell a Scene as a Mermaid flowchart."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ...dot.errors import warn
from ..ir.spelling import joined, printable
from ..scene import theme
from ..scene.data import Box, Edge, Group, Line, Look, Scene
from ..scene.view import View
from .cards import card_scene, lines_of, warn_of_labels

MOST_CHARACTERS, MOST_EDGES = 50_000, 500  # Mermaid's defaults, which a diagram cannot raise

# Our lines are already wrapped, and Mermaid would wrap them again at 200 pixels.
# A frame's title gets half of the space between ranks.
_HEADER = """\
---
config:
  flowchart: {wrappingWidth: 640, nodeSpacing: 24, rankSpacing: 48, padding: 8}
---
flowchart TD"""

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


def as_mermaid(view: View) -> str:
    warn_of_labels(view, "Mermaid")
    scene = card_scene(view)
    names = {box.key: f"n{number}" for number, box in enumerate(scene.boxes)}
    footer = _footer(scene)
    links = [_edge(edge, names) for edge in scene.edges] + _anchors(scene, names, bool(footer))
    statements = [*_nested(scene, names), *footer, *links, *_styles(scene, names)]
    text = "\n  ".join([_HEADER, *statements]) + "\n"
    _check_limits(text, len(links), view)
    return text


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


def _title(group: Group) -> str:
    """One line, as Mermaid leaves room for no more."""
    title = joined(" · ", [line.text and _line(line) for line in group.lines])
    return title.replace("</b> · <b>→", " →") or " "


def _nested(scene: Scene, names: dict[str, str]) -> Iterator[str]:
    """The boxes, inside their frames."""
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
            yield f"{indent}  direction TB"  # a frame that no edge enters would be turned
            stack.append(iter(inside[item]))
        else:
            stack.pop()
            if stack:
                yield indent[2:] + "end"


def _edge(edge: Edge, names: dict[str, str]) -> str:
    stroke = theme.LINKS[edge.link].stroke if edge.link else {}
    arrow = _ARROWS.get(stroke.get("arrowhead", ""), "-->") if edge.has_arrow else "---"
    label = joined(" ", [edge.result, edge.operand])
    head = names[edge.head] if edge.ends_at is None else f"g{edge.ends_at}"
    return joined(" ", [names[edge.tail], arrow + (label and f'|"{_escaped(label)}"|'), head])


def _footer(scene: Scene) -> list[str]:
    """The caption and the scale of colours, as one box with no border."""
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
    """Unseen edges. They set a diff's places in rows, and the caption under the picture."""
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


def _group_style(group: Group) -> str:
    style = f"fill:{theme.FRAME[0]},stroke:{theme.FRAME[1]},color:{theme.TITLE_INK}"
    style += ",stroke-width:3px" if group.count > 1 else ""
    return style + (f",stroke-dasharray:{_DASHES['dashed']}" if group.is_function else "")


def _edge_style(edge: Edge) -> str:
    stroke = theme.LINKS[edge.link].stroke if edge.link else {}
    style = f"stroke:{stroke.get('color', theme.EDGE_COLOR)}"
    style += f",stroke-width:{stroke['penwidth']}px" if "penwidth" in stroke else ""
    dashes = _DASHES.get(stroke.get("style", ""))
    return style + (f",stroke-dasharray:{dashes}" if dashes else "")


def _styles(scene: Scene, names: dict[str, str]) -> Iterator[str]:
    """Every colour is stated, so that a dark theme cannot put pale text on our pale boxes."""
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
        strokes.setdefault(_edge_style(edge), []).append(str(number))
    for style, users in strokes.items():
        yield f"linkStyle {','.join(users)} {style}"


def _check_limits(text: str, edges: int, view: View) -> None:
    characters = len(text.encode("utf-16-le")) // 2  # as JavaScript counts them
    if edges > MOST_EDGES:
        excess = f"{edges:,} edges, and Mermaid draws {MOST_EDGES}"
    elif characters > MOST_CHARACTERS:
        excess = f"{characters:,} characters, and Mermaid reads {MOST_CHARACTERS:,}"
    else:
        return
    options = view.options
    if options.fold != "auto" and (options.fold is not None or options.focus):
        advice = "--fold auto"
    elif edges <= MOST_EDGES and options.detail != "simple":
        advice = "--detail simple, or choose a part with --scope"
    else:
        advice = "--scope, or --focus with --depth"
    warn(f"the flowchart has {excess} by default; to make it fit, use {advice}")
