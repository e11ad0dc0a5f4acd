"""Open a file or a pipe, gzipped or not, and parse its JSON."""

from __future__ import annotations

import contextlib
import gzip
import json
import zlib
from collections.abc import Iterator
from typing import Any, BinaryIO, cast

from ..dot import GraphError
from ..dot.errors import FileError
from .words import quoted

MAX_JSON_BYTES = 256 << 20
MAX_STREAM_BYTES = 512 << 20  # of a binary file that is gzipped or piped; one on disk has no limit
GZIP = b"\x1f\x8b"

_HEAD_BYTES = 4096
_CHUNK_BYTES = 1 << 20


class InputError(GraphError):
    """Its message already starts with the name of the file at fault."""


@contextlib.contextmanager
def naming(name: str) -> Iterator[None]:
    """Make every failure inside a GraphError that starts with the name of the file."""
    try:
        yield
    except (InputError, FileError):
        raise
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(f"{name}: the gzip data is cut short or damaged ({error})") from None
    except GraphError as error:
        raise InputError(f"{name}: {error}") from None
    except OSError as error:
        raise FileError(f"{name}: cannot read it: {error.strerror or error}", error.errno) from None


@contextlib.contextmanager
def opened(path: str) -> Iterator[Content]:
    with naming(path):
        if "\0" in path:
            raise GraphError("a file's name cannot have a NUL in it")
        with open(path, "rb") as file:
            yield Content(file)


class Content:
    """What a file holds, unzipped. `head` is its start, and `text` the same as characters."""

    def __init__(self, file: BinaryIO) -> None:
        self._on_disk = file.seekable() and file.tell() == 0
        self.head = file.read(_HEAD_BYTES)
        if self.head.startswith(GZIP):
            file = cast(BinaryIO, gzip.GzipFile(fileobj=cast(BinaryIO, _Rejoined(self.head, file))))
            self._on_disk = False
            self.head = file.read(_HEAD_BYTES)
        self._file = file
        self.text = self.head.decode(json.detect_encoding(self.head), "replace").lstrip()

    def is_json(self) -> bool:
        return not self.text or self.text[0] in "{["

    def json(self) -> Any:
        return parsed_json(self.whole())

    def whole(self) -> bytearray:
        """Return all of a file of text, which can be taken only once."""
        data = bytearray()
        for chunk in _chunks(_Rejoined(self.head, self._file), MAX_JSON_BYTES):
            data += chunk
        return data

    @contextlib.contextmanager
    def seekable(self) -> Iterator[BinaryIO]:
        """Yield the whole content, in a temporary file unless it already lies on disk."""
        if self._on_disk:
            self._file.seek(0)
            yield self._file
            return
        import tempfile  # slow to import, and seldom needed

        advice = " for a gzipped or piped model; give the path of the plain file"
        with tempfile.TemporaryFile() as copy:
            copy.writelines(_chunks(_Rejoined(self.head, self._file), MAX_STREAM_BYTES, advice))
            copy.seek(0)
            yield copy


class _Rejoined:
    """A stream with the bytes that were read to identify it put back, as a pipe cannot seek."""

    def __init__(self, head: bytes, rest: BinaryIO) -> None:
        self.head, self.rest = head, rest

    def read(self, size: int) -> bytes:
        taken, self.head = self.head[:size], self.head[size:]
        return taken + self.rest.read(size - len(taken))


def _chunks(stream: _Rejoined, limit: int, advice: str = "") -> Iterator[bytes]:
    size = 0
    while chunk := stream.read(_CHUNK_BYTES):
        size += len(chunk)
        if size > limit:
            raise GraphError(f"it holds more than the limit of {limit >> 20} MiB{advice}")
        yield chunk


def parsed_json(data: bytes | bytearray) -> Any:
    try:
        return json.loads(data, object_pairs_hook=_object)
    except GraphError:
        raise
    except json.JSONDecodeError as error:
        if not error.doc.strip():
            raise GraphError("the file is empty") from None
        cut = error.pos >= len(error.doc.rstrip()) or error.msg.startswith("Unterminated")
        cause = "the JSON ends early, so the file may be truncated" if cut else "invalid JSON"
        detail = error.msg.removesuffix(" at").lower()
        raise GraphError(f"line {error.lineno}, column {error.colno}: {cause} ({detail})") from None
    except UnicodeDecodeError as error:
        cause = f"the text is not valid {error.encoding.upper()}; save it as UTF-8"
        cause += ", or for a plain graph give --encoding"
        raise GraphError(f"byte {error.start}: {cause}") from None
    except RecursionError:
        raise GraphError("the JSON is nested too deeply") from None
    except ValueError:
        raise GraphError("the JSON holds a number with too many digits") from None


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Refuse a repeated key, as `json` would silently keep only the last."""
    result = dict(pairs)
    if len(result) < len(pairs):
        for key, _ in pairs:
            if key not in result:
                raise GraphError(f"a JSON object has the duplicate key {quoted(key)}")
            del result[key]
    return result
