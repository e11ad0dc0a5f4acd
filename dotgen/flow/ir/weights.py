"""Tell a model's weights, whose values may differ between equal layers, from its settings."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping

from ...common.words import word_set
from ..model import Op, Value
from .graph import by_ids, constant_ids, output
from .operators import Trait, family, has, look_up

Path = tuple[str, ...]

# Whatever its type, an operand with one of these names says what its op does.
_SETTINGS = word_set(
    "shape sizes scales roi indices index mask attn_mask condition then else pads axes starts "
    "ends steps split repeats min max values depth exponent"
)
_QUANTISATION = ("weight scale", "weight zero_point")  # as readers name these operands
# Notes of torch's parameters: the name of the one that it is or may be, and those inside a module.
TIED, MAYBE_TIED, HELD = "tied to", "may be tied to", "parameters"
TRAINED = "trained"  # a note of a value that is a weight, however few elements it has
# These operands may be floats, and still are never learned. Readers note it on their values.
NOT_LEARNED, SETTING = word_set("scales roi min max value values"), "setting"
_MODULE = re.compile(r"[^.]+(?:\.[0-9]+(?![^.]))*")
_NARROW = ("i8", "u8", "i4", "u4", "i2", "u2")


def scope_of_owner(path: Path, known: Mapping[Path, Path]) -> Path:
    """Return the scope of the module with this path, given the scopes of those that are `known`.

    In the rest of the path, an index stays with its list: `layers.3`, `mlp`.
    """
    depth = next(n for n in range(len(path), -1, -1) if path[:n] in known)
    return *known[path[:depth]], *_MODULE.findall(".".join(path[depth:]))


def is_float(value: Value) -> bool:
    return (value.dtype or "").startswith(("f", "bf", "c"))


def is_quantised(value: Value) -> bool:
    return value.dtype in _NARROW or (value.dtype or "").startswith(("f8", "f4"))


def is_scalar(value: Value) -> bool:
    if value.data is not None:
        return not isinstance(value.data, list) or len(value.data) <= 1
    return value.shape is not None and all(size == 1 for size in value.shape)


def looks_like_weight(value: Value) -> bool:
    """Return whether a constant is a weight, going by its type alone."""
    if is_scalar(value):
        return False
    if value.dtype is None:
        return value.data is None or any(isinstance(number, float) for number in value.data)
    return is_float(value)


def is_lookup(op: Op) -> bool:
    """Return whether the op picks rows from an inlined table, as an embedding does."""
    return family(op) == "gather" and 0 in op.constants and len(op.constants[0].shape or ()) > 1


def is_part_of_weight(op: Op, slot: int, first_is_constant: bool) -> bool:
    """Return whether the operand is a quantised weight's values, scale or zero point."""
    if first_is_constant and has(op, Trait.DEQUANTISES):
        return True
    return slot < len(op.input_names) and op.input_names[slot] in _QUANTISATION


def is_scale(op: Op, slot: int) -> bool:
    """Return whether the operand is a scale or a zero point, of a weight or of anything else."""
    return slot in look_up(op.type).scales or is_part_of_weight(op, slot, False)


def is_weight(op: Op, slot: int, value: Value, first_is_constant: bool) -> bool:
    """Return whether the op takes this constant as a weight, given what its first operand is."""
    if TRAINED in value.notes or is_part_of_weight(op, slot, first_is_constant):
        return True
    name = op.input_names[slot] if slot < len(op.input_names) else ""
    if is_scalar(value) or name in _SETTINGS or _casts_to_integers(op):
        return False
    if name in ("weight", "bias") or looks_like_weight(value):
        return True
    kind = family(op)
    return value.dtype in _NARROW and (kind == "linear" or (kind == "gather" and slot == 0))


def _casts_to_integers(op: Op) -> bool:
    """Return whether the op casts to integers, which makes stored floats a shape or an index."""
    wanted = op.attrs.get("to", op.attrs.get("dtype"))
    return has(op, Trait.MAY_BE_IDLE) and str(wanted).startswith(("i", "u", "bool"))


def weight_slots(op: Op) -> list[int]:
    """Return the slots with a weight inlined."""
    return [at for at, value in op.constants.items() if is_weight(op, at, value, 0 in op.constants)]


def setting_ids(ops: Iterable[Op]) -> set[str]:
    """Return the constants, not inlined, that some op takes as other than a weight."""
    by_id = by_ids(ops)
    constants = constant_ids(list(by_id.values()))
    settings: set[str] = set()
    used: set[str] = set()
    for op in reversed(by_id.values()):
        refs = {at: ref for at, ref in enumerate(op.inputs) if ref and ref[0] in constants}
        for slot, (constant, index) in refs.items():
            used.add(constant)
            value = output(by_id[constant], index)
            if op.id in constants and not has(op, Trait.FILLS_SHAPE):
                if op.id in settings:  # a copy is what its users say
                    settings.add(constant)
            elif not is_weight(op, slot, value, 0 in refs or 0 in op.constants):
                settings.add(constant)
        if op.id in constants and op.id not in used and not looks_like_weight(output(op, 0)):
            settings.add(op.id)
    return settings


def weight_ids(ops: list[Op]) -> set[str]:
    """Return the constants, not inlined, that are only taken as weights."""
    constants = constant_ids(ops)
    return constants and constants - setting_ids(ops)
