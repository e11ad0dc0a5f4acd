"""Put the page together: its views and facts as JSON, inside the script and the styles."""

from __future__ import annotations

import json
import pkgutil
import re
import shlex
from collections.abc import Sequence
from typing import Any

from ....dot import GraphvizNotFound
from ....dot.run import find_program
from ...scene import amounts, theme
from ...scene.data import Box, Line
from ...scene.view import Rendering, View
from ..cards import lines_of, warn_of_labels
from .atlas import MOST_VIEWS, Atlas, Chart
from .facts import cost_lines, op_table
from .layout import lay_out
from .modules import Modules, summary_data
from .pool import Pool
from .rewrites import explore_diff

# They share one scope, and each uses only what comes before it until the page has started.
SCRIPTS = ("data", "camera", "picture", "panel", "summary", "search", "main")
_MOST_FOCUSED = 20  # ops in the flags for a view that is left out
# `<` could end the script element, and half of a surrogate pair cannot be UTF-8.
_UNSAFE = re.compile("[<\ud800-\udfff]")


def as_html(view: View) -> str:
    try:
        find_program(None)
    except GraphvizNotFound as error:
        advice = "-T mermaid draws the overview without it"
        raise GraphvizNotFound(f"a page needs Graphviz, though {advice}: {error}") from None
    warn_of_labels(view, "the page")
    data = json.dumps(page_data(view), ensure_ascii=False, separators=(",", ":"))
    parts = {
        "style": _file("page.css"),
        "data": _UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", data),
        "script": "\n".join(_file(f"{name}.js") for name in SCRIPTS),
    }
    return re.sub(r"\{\{(\w+)\}\}", lambda found: parts[found[1]], _file("page.html"))


def _file(name: str) -> str:
    """Under any name of the package, and from a zip too."""
    content = pkgutil.get_data(__package__, name)
    assert content is not None
    return content.decode().replace("\r\n", "\n")


def page_data(view: View) -> dict[str, Any]:
    assert view.origin is not None
    rendering = view.rendering or Rendering()
    atlas, pool = Atlas(view, view.origin, rendering.report), Pool()
    data: dict[str, Any] = {}
    if view.origin.places:
        data["rewrites"] = [r._asdict() for r in explore_diff(atlas, view.origin.places)]
        modules = Modules(atlas)
    else:
        atlas.explore()
        modules = Modules(atlas)
        data["summary"] = summary_data(atlas, modules)
        atlas.draw_waiting()
    atlas.settle_the_rest()

    layouts, numbers = lay_out([chart.scene for chart in atlas.charts if chart.scene], rendering)
    unused = iter(numbers)
    return {
        **data,
        "views": [_view(c, next(unused) if c.scene else None, atlas, pool) for c in atlas.charts],
        "layouts": layouts,
        "ops": op_table(atlas, pool),
        "modules": modules.table(),
        "links": {name: link.stroke for name, link in theme.LINKS.items()},
        "mostViews": MOST_VIEWS,
        "pool": list(pool.numbers),
    }


def _view(chart: Chart, layout: int | None, atlas: Atlas, pool: Pool) -> dict[str, Any]:
    index, costs, scene = atlas.index, atlas.view.costs, chart.scene
    about: dict[str, Any] = {
        "title": chart.title,
        "parent": chart.parent and chart.parent.number,
        "scope": pool(".".join(chart.scope)),
        "size": len(chart.ops),
    }
    if chart.is_apart:
        about["isApart"] = True
    if chart.instances:
        about["instances"] = pool(tuple(chart.instances))
    if chart.ops and chart.parent and atlas.view.diff is None:
        function, ids = index.functions[chart.ops[0]], [index.ops[n].id for n in chart.ops]
        spent = {metric: costs.of_ids(metric, function, ids) for metric in costs.amounts}
        about["costs"] = pool(cost_lines(spent, costs))
        about["sources"] = index.outside(chart.ops, index.producers)
        about["users"] = index.outside(chart.ops, index.users)
    if scene is None:
        return {**about, "flags": _flags(chart, atlas)}
    totals = amounts.totals(atlas.view)  # which the summary has
    return {
        **about,
        "layout": layout,
        "caption": pool(tuple(line for line in scene.caption if line not in totals)),
        "scale": pool(tuple(scene.scale)),
        "boxes": [
            {"card": _card(box, pool), **{key: to for key, to in vars(lead).items() if to}}
            for box, lead in zip(scene.boxes, chart.leads)
        ],
        "frames": [
            [_lines(group.lines, pool), group.count, group.is_function, opens]
            for group, opens in zip(scene.groups, chart.frames)
        ],
    }


def _lines(lines: Sequence[Line], pool: Pool) -> tuple[int, ...]:
    return tuple(pool((line.text, pool(line[1:]))) for line in lines if line.text)


def _card(box: Box, pool: Pool) -> int:
    look = box.look
    style = (look.fill, look.outline, look.form, look.pen, look.ink, look.doubled)
    return pool((pool(style), *_lines(lines_of(box), pool)))


def _flags(chart: Chart, atlas: Atlas) -> str:
    """What makes a page that starts at this view."""
    index, inside = atlas.index, set(chart.ops)
    if chart.scope and index.fills(chart.ops, chart.scope):
        return f"--scope {shlex.quote('.'.join(chart.scope))}"
    steps: dict[int, int] = {}  # from each op down to the nearest end
    for number in sorted(chart.ops, reverse=True):
        below = (steps[user] + 1 for user in index.users[number] if user in inside)
        steps[number] = min(below, default=0)
    ends = [index.ops[number].id for number in chart.ops if not steps[number]]
    focus = [f"--focus={shlex.quote(op_id)}" for op_id in ends[:_MOST_FOCUSED]]
    return " ".join([*focus, f"--depth {max([1, *steps.values()])} --fold auto"])
