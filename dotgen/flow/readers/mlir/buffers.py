"""Tells which memrefs an op may write, going by the conventions of MLIR's own dialects."""

from __future__ import annotations

import re
from collections.abc import Mapping

from ..memory import Effects
from .forms import Form
from .syntax import tokens_in


def effects(form: Form, types: Mapping[str, str | None]) -> Effects:
    """Return what the op does to its operands, given the type of each value that it may use."""
    buffers = [slot for slot, name in enumerate(form.operands) if _is_buffer(types[name])]
    if not buffers:
        return Effects()
    views = buffers if any(map(_is_buffer, form.types)) else []
    if form.name.startswith("linalg.") or form.name == "memref.copy":
        first = len(form.operands) - _destinations(form)
        return Effects([slot for slot in buffers if slot >= first], views)
    only_reads = form.results and not form.regions and not form.name.endswith((".call", "_rmw"))
    return Effects([] if only_reads else buffers, views)


def _is_buffer(type_: str | None) -> bool:
    return type_ is not None and type_.startswith("memref<")


def _destinations(form: Form) -> int:
    """Return how many operands, at the end, are the `outs` of a structured op."""
    if "outs" in form.items:
        listed = form.items[form.items.index("outs") + 1 :][:1]
        return sum(token.startswith("%") for token in tokens_in(listed))
    stated = re.search(r"(\d{1,9})>$", str(form.attrs.get("operandSegmentSizes")))
    return int(stated[1]) if stated else 1
