"""Find out what a file holds from its content, and parse it."""

from __future__ import annotations

import contextlib
import gzip
import json
import re
import tempfile
import zlib
from collections.abc import Iterator
from typing import Any, BinaryIO, cast

from ..dot.errors import FileError
from .check import quoted
from .model import GraphError, Program
from .readers import onnx

MAX_JSON_BYTES = 256 << 20
MAX_STREAM_BYTES = 512 << 20  # of gzipped or piped ONNX; a plain file on disk has no limit

_HEAD_BYTES = 4096
_EXPORT = (
    "which dotgen never loads; export the graph with torch.onnx.export, "
    "or pass torch.export.export(model, args) to flow.draw in Python"
)
_BINARY_KINDS = (
    (rb"\x80[\x02-\x05]|\(dp\d|c[\w.]+\n\w+\n", f"this is a pickle or checkpoint, {_EXPORT}"),
    (rb"PK\x03\x04", f"this is a zip archive, such as a torch checkpoint, {_EXPORT}"),
    (rb'.{4}\0{4}\{"|GGUF|\x89HDF|\x93NUMPY', f"this is a checkpoint of weights, {_EXPORT}"),
    (rb"mg[be]", "this is a MegEngine model; dump its graph as JSON, as its profiler does"),
    (rb"\x1f\x8b", "it is gzipped twice; unzip it once"),
)
_UNZIP = " for gzipped or piped ONNX; give the path of the plain file"
_LFS = "version https://git-lfs"
_DOT = re.compile(r"^\s*(strict\s+)?(di)?graph\b[^{]*\{", re.IGNORECASE | re.MULTILINE)
# The tags of the ModelProto fields that a serialiser may write first.
_ONNX_TAGS = b"\x08\x12\x1a\x3a\x42"


class _Named(GraphError):
    """Its message already starts with the name of the file at fault."""


@contextlib.contextmanager
def naming(name: str) -> Iterator[None]:
    """Make every failure inside a GraphError that starts with the name of the file."""
    try:
        yield
    except (_Named, FileError):
        raise
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise _Named(f"{name}: the gzip data is cut short or damaged ({error})") from None
    except GraphError as error:
        raise _Named(f"{name}: {error}") from None
    except OSError as error:
        raise FileError(f"{name}: cannot read it: {error.strerror or error}", error.errno) from None


def parse_path(path: str) -> Program | Any:
    if "\0" in path:
        raise GraphError("a file's name cannot have a NUL in it")
    with open(path, "rb") as file:
        return parse(file)


def parse(file: BinaryIO) -> Program | Any:
    """Return the unchecked program in an ONNX file, or the document in a JSON file."""
    on_disk = file.seekable() and file.tell() == 0
    head = file.read(_HEAD_BYTES)
    if head.startswith(b"\x1f\x8b"):
        file = cast(BinaryIO, gzip.GzipFile(fileobj=cast(BinaryIO, _Rejoined(head, file))))
        on_disk = False
        head = file.read(_HEAD_BYTES)
    for pattern, message in _BINARY_KINDS:
        if re.match(pattern, head, re.DOTALL):
            raise GraphError(message)

    text = head.decode(json.detect_encoding(head), "replace").lstrip()
    if not text or text[0] in "{[":
        data = bytearray()
        for chunk in _chunks(_Rejoined(head, file), MAX_JSON_BYTES):
            data += chunk
        return _json(data)
    if text.startswith(_LFS):
        raise GraphError("this is a Git LFS pointer, not the file itself; run `git lfs pull`")
    if head[0] in _ONNX_TAGS and re.search(rb"[\0-\x08\x0e-\x1f]", head):
        if on_disk:
            file.seek(0)
            return onnx.read_file(file)
        with tempfile.TemporaryFile() as copy:
            copy.writelines(_chunks(_Rejoined(head, file), MAX_STREAM_BYTES, _UNZIP))
            copy.seek(0)
            return onnx.read_file(copy)
    if _DOT.search(text):
        raise GraphError("this is a DOT file, which dotgen writes but does not read; use `dot`")
    raise GraphError(f"it is neither ONNX nor a JSON object: it starts with {quoted(text[:20])}")


class _Rejoined:
    """A stream with the bytes that were read to identify it put back, as a pipe cannot seek."""

    def __init__(self, head: bytes, rest: BinaryIO) -> None:
        self.head, self.rest = head, rest

    def read(self, size: int) -> bytes:
        taken, self.head = self.head[:size], self.head[size:]
        return taken + self.rest.read(size - len(taken))


def _chunks(stream: _Rejoined, limit: int, advice: str = "") -> Iterator[bytes]:
    size = 0
    while chunk := stream.read(1 << 20):
        size += len(chunk)
        if size > limit:
            raise GraphError(f"it holds more than the limit of {limit >> 20} MiB{advice}")
        yield chunk


def _json(data: bytearray) -> Any:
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
