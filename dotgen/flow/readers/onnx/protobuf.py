"""A reader of protobuf's wire format that seeks over whatever the schema does not ask for."""

from __future__ import annotations

import functools
import io
import struct
from collections.abc import Callable, Iterator, Mapping
from typing import Any, BinaryIO, NamedTuple

from ...model import GraphError


class FieldSpec(NamedTuple):
    name: str
    kind: str  # "int", "float", "double", "text", "bytes", or the name of a message
    repeated: bool = False
    limit: int | None = None  # in bytes; a longer value is not read, and `Skipped` stands for it


class Skipped(NamedTuple):
    """Stands for a whole field, repeated or not."""

    size: int  # in bytes, of a single value
    read: Callable[[], Iterator[Any]]  # gives its bytes in pieces, or its items in lists


Message = dict[str, Any]  # only the fields that are present
Schema = Mapping[str, Mapping[int, FieldSpec]]
# Its offset, field number and wire type, the value of a varint, and where any other contents lie.
_Record = tuple[int, int, int, int, int, int]

_VARINT, _FIXED64, _SIZED, _FIXED32 = 0, 1, 2, 5
_WIRE_TYPES = {"int": _VARINT, "double": _FIXED64, "float": _FIXED32}
_WIDTHS = {_FIXED64: 8, _FIXED32: 4}
_CHUNK = 1 << 16
_CONTINUED = bytes(range(0x80, 0x100))  # the bytes after which a varint goes on
_HEADER = 20  # a key and a length: two varints of ten bytes at most


def decode(file: BinaryIO, schema: Schema, root: str, max_depth: int) -> Message:
    """Read a whole seekable file as one message of the type `root`."""
    size = file.seek(0, io.SEEK_END)
    return _Decoder(file, size, schema).message(root, 0, size, max_depth, {})


def text(raw: bytes) -> str:
    return raw.decode("utf-8", "backslashreplace")


def _varint(data: bytes, index: int, base: int) -> tuple[int, int]:
    """Return the signed 64-bit number at `index`, and the next index. `base` is data's offset."""
    number = 0
    for count, byte in enumerate(data[index : index + 10]):
        number |= (byte & 0x7F) << 7 * count
        if byte < 0x80:
            return (number + 2**63) % 2**64 - 2**63, index + count + 1
    raise GraphError(f"byte {base + index}: a number does not end; the file is damaged")


def _numbers(kind: str, data: bytes, base: int) -> list[Any]:
    if kind == "int":
        numbers, index = [], 0
        while index < len(data):
            number, index = _varint(data, index, base)
            numbers.append(number)
        return numbers
    count, rest = divmod(len(data), _WIDTHS[_WIRE_TYPES[kind]])
    if rest:
        raise GraphError(f"byte {base}: {len(data)} bytes are not a whole number of {kind}s")
    return list(struct.unpack(f"<{count}{kind[0]}", data))


class _Decoder:
    """Holds one chunk of the file at a time."""

    def __init__(self, file: BinaryIO, size: int, schema: Schema) -> None:
        self.file, self.size, self.schema = file, size, schema
        self.chunk, self.base = b"", 0

    def hold(self, position: int, count: int) -> int:
        """Have `count` bytes from `position` in the chunk, and return their index in it."""
        index = position - self.base
        if index < 0 or index + count > len(self.chunk):
            # Keeping the tail avoids seeking backwards, which restarts a compressed stream.
            tail = self.chunk[index:] if index >= 0 else b""
            self.file.seek(position + len(tail))
            # Zeros after the end let a header be parsed first and checked against it afterwards.
            self.chunk = (tail + self.file.read(max(count, _CHUNK))).ljust(count, b"\0")
            self.base, index = position, 0
        return index

    def records(self, kind: str, position: int, end: int) -> Iterator[_Record]:
        """Yield the records of the message between two offsets, without reading their contents."""
        while position < end:
            offset = position
            index = position - self.base
            if not 0 <= index <= len(self.chunk) - _HEADER:
                index = self.hold(position, _HEADER)
            chunk, base = self.chunk, self.base
            key, number = chunk[index], chunk[index + 1]
            wire = key & 7
            if wire not in (_VARINT, _SIZED):
                key, index = _varint(chunk, index, base)
                number = _WIDTHS.get(wire, -1)
            elif key < 0x80 and number < 0x80:  # nearly every record
                index += 2
            else:
                key, index = _varint(chunk, index, base)
                number, index = _varint(chunk, index, base)
            start = base + index
            position = start if wire == _VARINT else start + number
            if key < 8 or position < start:
                raise GraphError(f"byte {offset}: not a protobuf field; the file is damaged")
            if position > end:
                cause = "truncated" if end == self.size else "damaged"
                raise GraphError(
                    f"byte {offset}: a field of {kind} needs {position - end} more bytes than"
                    f" there are; the file is {cause}"
                )
            yield offset, key >> 3, wire, number, start, position

    def message(self, kind: str, first: int, end: int, depth: int, result: Message) -> Message:
        """Read into `result`, as a message that occurs twice is merged with its first part."""
        if depth == 0:
            raise GraphError(f"byte {first}: graphs or types are nested too deeply")
        fields = self.schema[kind]
        for offset, tag, wire, number, start, stop in self.records(kind, first, end):
            if tag not in fields:
                continue
            name, inner, repeated, limit = fields[tag]
            if wire != _WIRE_TYPES.get(inner, _SIZED) and not (repeated and wire == _SIZED):
                raise GraphError(f"byte {offset}: {kind}.{name} has the wrong type")

            values: list[Any]
            if wire == _VARINT:
                values = [number]
            elif inner in self.schema:
                first_part = {} if repeated else result.get(name, {})
                values = [self.message(inner, start, stop, depth - 1, first_part)]
            else:
                values = self.scalars(inner, start, stop, limit)

            if not repeated:
                result[name] = values[0]
            elif not isinstance(items := result.setdefault(name, []), Skipped):
                items += values
                # Weights need not be packed, so a long field may also be many short records.
                if limit is not None and max(stop - start, len(items)) > limit:
                    batches = functools.partial(self.batches, kind, first, end, tag)
                    result[name] = Skipped(stop - start, batches)
        return result

    def scalars(self, kind: str, start: int, end: int, limit: int | None) -> list[Any]:
        """Read one string or any number of packed numbers, unless they exceed the limit."""
        size = end - start
        if limit is not None and size > limit:
            return [Skipped(size, functools.partial(self.pieces, start, end))]
        index = self.hold(start, size)
        data = self.chunk[index : index + size]
        if kind in _WIRE_TYPES:
            return _numbers(kind, data, start)
        return [text(data) if kind == "text" else data]

    def pieces(self, start: int, end: int) -> Iterator[bytes]:
        for position in range(start, end, _CHUNK):
            count = min(_CHUNK, end - position)
            index = self.hold(position, count)
            yield self.chunk[index : index + count]

    def batches(self, kind: str, first: int, end: int, wanted: int) -> Iterator[list[Any]]:
        """Yield the items of one repeated field of a message, a list at a time."""
        inner = self.schema[kind][wanted].kind
        for _, tag, wire, number, start, stop in self.records(kind, first, end):
            if tag != wanted:
                continue
            if wire == _VARINT:
                yield [number]
            elif inner == "bytes":
                yield [b"".join(self.pieces(start, stop))]
            else:
                yield from _packed(inner, self.pieces(start, stop), start)


def _packed(kind: str, pieces: Iterator[bytes], base: int) -> Iterator[list[Any]]:
    rest = b""
    for piece in pieces:
        data = rest + piece
        whole = data.rstrip(_CONTINUED) if kind == "int" else data  # a varint may span two pieces
        rest = data[len(whole) :]
        if len(rest) > _HEADER:
            raise GraphError(f"byte {base}: a number does not end; the file is damaged")
        yield _numbers(kind, whole, base)
