"""The elements of small tensors as JSON values. ONNX, TVM and torch lay them out alike."""

from __future__ import annotations

import math
import struct
from typing import Any

from ..model import Value
from .common import json_number

# fmt: off
_CODES = {
    "bool": "?", "i8": "b", "u8": "B", "i16": "h", "u16": "H", "i32": "i", "u32": "I",
    "i64": "q", "u64": "Q", "f16": "e", "bf16": "H", "f32": "f", "f64": "d",
}
# fmt: on


def describe(value: Value) -> str:
    """Spell a value's type, such as `f32[batch, 8]`."""
    if value.shape is None:
        return value.dtype or "?"
    dims = ", ".join("?" if dim is None else str(dim) for dim in value.shape)
    return f"{value.dtype or '?'}[{dims}]"


def unpack(dtype: str, raw: bytes) -> list[Any] | None:
    """Decode little-endian elements, with floats as short as their type allows."""
    items = exact_elements(dtype, raw)
    return items and [number(dtype, item) if isinstance(item, float) else item for item in items]


def exact_elements(dtype: str, raw: bytes) -> list[Any] | None:
    """Decode little-endian elements. Return None for an unusual type or a wrong size."""
    code = _CODES.get(dtype)
    if code is None or len(raw) % struct.calcsize("<" + code):
        return None
    items = [item for (item,) in struct.iter_unpack("<" + code, raw)]
    if dtype == "bf16":  # the upper half of an f32
        items = [struct.unpack("<f", struct.pack("<I", bits << 16))[0] for bits in items]
    return [json_number(item) if isinstance(item, float) else item for item in items]


def from_bits(dtype: str, patterns: list[int]) -> list[Any] | None:
    """Decode elements that are each stored in the low bits of an integer."""
    if dtype not in _CODES:
        return None
    width = struct.calcsize("<" + _CODES[dtype])
    return unpack(dtype, b"".join((n % 256**width).to_bytes(width, "little") for n in patterns))


def number(dtype: str, exact: float) -> float | str:
    """Return the shortest number that is the same in `dtype`: 1e-05, not 9.9999997e-06."""
    if dtype not in ("f16", "bf16", "f32") or not math.isfinite(exact):
        return json_number(exact)
    if exact.is_integer() and abs(exact) <= 2**24:
        return exact  # 65504 is no longer than 65500
    stored = _store(dtype, exact)
    if stored is not None:
        for digits in range(1, 10):
            short = float(f"{exact:.{digits}g}")
            if _store(dtype, short) == stored:
                return short
    return exact


def _store(dtype: str, exact: float) -> int | None:
    try:
        bits = int.from_bytes(struct.pack("<e" if dtype == "f16" else "<f", exact), "little")
    except OverflowError:
        return None
    return (bits + 0x7FFF + (bits >> 16 & 1)) >> 16 if dtype == "bf16" else bits  # ties to even
