"""The tensors in a .pt2. Each is a view, by an offset and strides, of one of its members."""

from __future__ import annotations

import itertools
import math
import operator
import struct
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, BinaryIO

from ...model import SMALL_CONSTANT
from .. import tensors
from ..digests import digest

_CHUNK_BYTES = 1 << 20
_MOST_REPEATED = 1 << 20  # elements that a stride of 0 may add to those that are stored
_HEADER = struct.Struct("<26xHH")  # of a member: the lengths of its name and its extra field


@dataclass
class ArchivedTensor:
    """A stand-in for a tensor, which reads its elements when they are asked for."""

    file: BinaryIO
    member: zipfile.ZipInfo
    strides: Sequence[int]
    offset: int
    width: int  # of an element, in bytes
    shape: Sequence[int] = ()
    dtype: str = ""
    requires_grad = False

    @property
    def memory(self) -> object:
        """Return a key that is equal for the same view of the same storage."""
        return self.member.filename, self.offset, *self.shape, *self.strides, self.dtype

    @property
    def is_contiguous(self) -> bool:
        axes = enumerate(zip(self.shape, self.strides))
        return all(n == 1 or step == math.prod(self.shape[at + 1 :]) for at, (n, step) in axes)

    @property
    def is_whole_member(self) -> bool:
        return self.is_contiguous and math.prod(self.shape) * self.width == self.member.file_size

    def digest(self) -> str | None:
        return digest(self._bytes()) if self._is_readable() else None

    def small_data(self) -> Any:
        if not 0 < math.prod(self.shape) <= SMALL_CONSTANT or not self._is_readable():
            return None
        items = tensors.exact_elements(self.dtype, b"".join(self._bytes()))
        return items[0] if items and not self.shape else items

    def _span(self) -> int:
        """Return how many elements of the storage lie from its first to its last."""
        steps = sum((size - 1) * stride for size, stride in zip(self.shape, self.strides))
        return 0 if 0 in self.shape else steps + 1

    def _is_readable(self) -> bool:
        is_raw = self.member.compress_type == zipfile.ZIP_STORED and not self.member.flag_bits & 1
        fits = (self.offset + self._span()) * self.width <= self.member.file_size
        return is_raw and fits and math.prod(self.shape) <= self._span() + _MOST_REPEATED

    def _bytes(self) -> Iterator[bytes]:
        """Yield the elements in the order of their indices, as `contiguous()` would store them."""
        if self.is_contiguous or 0 in self.shape:
            yield from self._stored()
            return
        words = max(1, self.width // 8)  # a memoryview has no wider element
        code: Any = {1: "B", 2: "H", 4: "I"}.get(self.width, "Q")
        storage = memoryview(b"".join(self._stored())).cast(code)
        axes = [(size, stride * words) for size, stride in zip(self.shape, self.strides)]
        *outer, (length, step) = [axis for axis in [*axes, (words, 1)] if axis[0] > 1]
        strides = [stride for _, stride in outer]
        for index in itertools.product(*[range(size) for size, _ in outer]):
            start = sum(map(operator.mul, index, strides))
            row = storage[start : start + length * step : step] if step else storage[start:][:1]
            yield row.tobytes() * (1 if step else length)

    def _stored(self) -> Iterator[bytes]:
        """Yield the bytes that it spans. zipfile would read all those before them too."""
        self.file.seek(self.member.header_offset)
        self.file.seek(sum(_HEADER.unpack(self._read(_HEADER.size))) + self.offset * self.width, 1)
        for left in range(self._span() * self.width, 0, -_CHUNK_BYTES):
            yield self._read(min(left, _CHUNK_BYTES))

    def _read(self, size: int) -> bytes:
        data = self.file.read(size)
        if len(data) < size:
            raise zipfile.BadZipFile(f"{self.member.filename} ends early")
        return data
