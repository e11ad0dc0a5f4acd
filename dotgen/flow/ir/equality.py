"""What must be equal for two ops to compute the same thing."""

from __future__ import annotations

import re
from collections.abc import Hashable, Mapping

from ..model import Dim, Op, Value
from .findings import HIDDEN_NOTE, findings
from .spelling import constant_text, setting

_UNKNOWN = re.compile(r"\b(unk__|u)\d+\b")


def comparable_shape(value: Value) -> tuple[Dim, ...] | None:
    """ONNX's shape inference and torch number each size that they cannot know; that is noise."""
    if value.shape is None:
        return None
    return tuple([_UNKNOWN.sub("?", dim) if isinstance(dim, str) else dim for dim in value.shape])


def value_key(value: Value) -> Hashable:
    return value.dtype, comparable_shape(value), repr(setting(value))


def signature(op: Op, fingerprints: Mapping[str, Hashable]) -> Hashable:
    """Equal for ops that may be drawn as one. `fingerprints` stand for functions."""
    return (
        op.type,
        op.role,
        repr(sorted(op.attrs.items())),
        tuple(op.input_names),
        repr([*map(constant_text, findings(op).hidden)] or op.notes.get(HIDDEN_NOTE)),
        tuple([ref is None for ref in op.inputs]),
        tuple([value_key(value) for value in op.outputs]),
        tuple([(slot, value_key(value)) for slot, value in op.constants.items()]),
        tuple([(purpose, fingerprints.get(name, name)) for purpose, name in op.bodies.items()]),
    )
