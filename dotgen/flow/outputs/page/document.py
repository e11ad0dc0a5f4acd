"""Gather a model's page, or a diff's, and have the picture layer write it."""

from __future__ import annotations

from ....picture.page.data import Page
from ....picture.page.document import require_graphviz, to_html
from ....picture.scene import Rendering
from ...scene.build import warn_of_labels
from ...scene.view import View
from .drawing import cutters_of, draw_waiting, explore, flags_for
from .entries import entries_of, groups_of, view_amounts
from .rewrites import explore_diff
from .sides import sides_of
from .summary import page_summary
from .targets import house_the_rest
from .tree import ViewTree

_WORDS = {
    "entry": "op",
    "group": "module",
    "graph": "function",
    "output": "value",
    "bodies": "Runs",
    "inputs": "Inputs",
    "constants": "Weights and constants",
    "outputs": "Results",
    "users": "Used by",
    "viewSources": "Inputs come from",
    "viewUsers": "Results go to",
}


def as_html(view: View) -> str:
    require_graphviz()
    warn_of_labels(view, "the page")
    return to_html(page_of(view), view.rendering or Rendering())


def page_of(view: View) -> Page:
    assert view.origin is not None
    tree = ViewTree(view, view.origin, (view.rendering or Rendering()).report)
    cutters, sides = cutters_of(tree), [] if view.diff is None else sides_of(view.diff)
    if view.origin.places:
        summary = explore_diff(tree, view.origin.places, sides)
    else:
        explore(tree, cutters)
        summary = page_summary(tree)
    draw_waiting(tree, cutters)
    house_the_rest(tree)
    tree.tell_apart()
    for shown in tree.views[1:]:
        shown.amounts = () if sides else view_amounts(shown, tree)
        shown.flags = "" if shown.scene else flags_for(shown, tree.index)
    entries, groups = entries_of(tree, sides), groups_of(tree, sides)
    return Page(tree.views, entries, groups, summary, _WORDS, is_diff=bool(sides))
