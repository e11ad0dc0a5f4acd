"""A digest of a tensor's elements, which is the same however the file encodes them."""

from __future__ import annotations

import struct
from collections.abc import Iterator
from typing import Any

from ..digests import digest
from .protobuf import Message, Skipped

_FLOAT_CODES = {"float_data": "f", "double_data": "d"}
_INTEGER_FIELDS = ("int32_data", "int64_data", "uint64_data")
# Bytes that one number of those fields takes in `raw_data`. Narrower types are packed to one.
_WIDTHS = {"i16": 2, "u16": 2, "f16": 2, "bf16": 2, "i32": 4, "u32": 4, "i64": 8, "u64": 8}


def tensor_digest(tensor: Message, dtype: str | None) -> str | None:
    """Return a digest of the elements, or None if they lie in another file."""
    return None if tensor.get("external_data") else digest(_raw(tensor, dtype or ""))


def _raw(tensor: Message, dtype: str) -> Iterator[bytes]:
    if "raw_data" in tensor:
        raw = tensor["raw_data"]
        yield from raw.read() if isinstance(raw, Skipped) else [raw]
        return
    for field, code in _FLOAT_CODES.items():
        for batch in _batches(tensor, field):
            yield struct.pack(f"<{len(batch)}{code}", *batch)
    width = _WIDTHS.get(dtype, 1)
    for field in _INTEGER_FIELDS:
        for batch in _batches(tensor, field):
            yield b"".join([(number % 256**width).to_bytes(width, "little") for number in batch])
    for batch in _batches(tensor, "string_data"):
        yield b"".join([len(item).to_bytes(8, "little") + item for item in batch])


def _batches(tensor: Message, field: str) -> Iterator[Any]:
    items = tensor.get(field, [])
    yield from items.read() if isinstance(items, Skipped) else [items]
