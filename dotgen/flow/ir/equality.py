"""What must be equal for two ops to compute the same thing.

Besides its attributes, an op or value may have facts in the note "compared": what else decides its
result, or a digest of what could not be decoded. They are kept apart from the attributes so that a
program stored without them is not taken to differ.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Hashable, Mapping
from typing import Any

from ..model import FAULT, Dim, Op, Program, Value
from .findings import HIDDEN_NOTE, findings
from .operators import Trait, has
from .weights import is_part_of_weight, weight_slots

COMPARED = "compared"
DEFAULTS = "defaults"  # a note that names the attributes which only state their default
DIGEST = "digest"  # the fact that stands for a constant's elements
WEIGHTS = "weights"  # the fact with a digest, or None, for each weight inside an op
COMPLETE = "complete"  # a program's note: a fact that one of its ops lacks is unset, not unknown
_UNKNOWN = re.compile(r"\b(unk__|u)\d+\b")
_TELLING_NOTES = (COMPARED, FAULT, HIDDEN_NOTE)
_QUANTISATION = ("scale", "zero_point")


def compared(item: Op | Value) -> Mapping[str, Any]:
    facts = item.notes.get(COMPARED)
    return facts if isinstance(facts, dict) else {}


def note_fact(item: Op | Value, name: str, fact: object) -> None:
    item.notes = {**item.notes, COMPARED: {**compared(item), name: fact}}


def is_complete(program: Program) -> bool:
    return program.notes.get(COMPLETE) is True


def stated_attrs(op: Op) -> dict[str, Any]:
    """The attributes that say more than leaving them out would."""
    defaults = op.notes.get(DEFAULTS)
    idle = defaults if isinstance(defaults, list) else ()
    return {name: v for name, v in op.attrs.items() if v is not None and name not in idle}


def shared_attrs(op: Op) -> dict[str, Any]:
    """All attributes but the scale and zero point of an inlined weight."""
    if 0 in op.constants and has(op, Trait.DEQUANTISES):
        return {name: value for name, value in op.attrs.items() if name not in _QUANTISATION}
    return op.attrs


def comparable_shape(value: Value) -> tuple[Dim, ...] | None:
    """ONNX's shape inference and torch number each size that they cannot know; that is noise."""
    if value.shape is None:
        return None
    return tuple([_UNKNOWN.sub("?", dim) if isinstance(dim, str) else dim for dim in value.shape])


def value_key(value: Value, is_weight: bool = False) -> Hashable:
    """A weight's elements may differ from one layer to the next."""
    facts = repr(compared(value)) if value.notes and COMPARED in value.notes else None
    if is_weight:
        return value.dtype, comparable_shape(value), facts
    # Elements that lie in another file were not read, so are equal only to themselves.
    unread = value.name if "external_data" in value.notes else None
    return value.dtype, comparable_shape(value), facts, repr(value.data), unread


def shared_constants(op: Op) -> dict[int, Value]:
    """The inlined constants, without what equal layers need not share."""
    constants = dict(op.constants)
    for slot in weight_slots(op):
        value = constants[slot]
        notes = {} if is_part_of_weight(op, slot, 0 in constants) else value.notes
        notes = {name: note for name, note in notes.items() if name != "external_data"}
        constants[slot] = Value(value.dtype, value.shape, value.name, value.id, notes=notes)
    return constants


def signature(
    op: Op, fingerprints: Mapping[str, Hashable], weight_ids: Collection[str] = ()
) -> Hashable:
    """Equal for ops that may be drawn as one. `fingerprints` stand for functions."""
    attrs = stated_attrs(op).keys() & shared_attrs(op).keys() if op.attrs else ()
    constants = shared_constants(op) if op.constants else {}
    notes = [(name, op.notes[name]) for name in _TELLING_NOTES if name in op.notes]
    return (
        op.type,
        op.role,
        repr([(name, op.attrs[name]) for name in sorted(attrs)] + notes),
        tuple(op.input_names),
        tuple(findings(op).hidden_keys),
        tuple([ref is None for ref in op.inputs]),
        tuple([value_key(value, op.id in weight_ids) for value in op.outputs]),
        tuple([(slot, value_key(value)) for slot, value in constants.items()]),
        tuple([(purpose, fingerprints.get(name, name)) for purpose, name in op.bodies.items()]),
    )
