"""The table of readers, and `load`, which finds the one for a source."""

from __future__ import annotations

import enum
import os
from collections.abc import Callable
from dataclasses import replace
from typing import Any, BinaryIO, NamedTuple

from ...dot.errors import warn
from ..ir import files
from ..ir.check import checked
from ..ir.equality import COMPLETE
from ..ir.graph import all_ops
from ..ir.interface import note_positions
from ..ir.spelling import either, first_of, quoted
from ..model import FAULT, GraphError, Program
from . import megengine, onnx, refusals, stored, tvm
from .torch import graphs

_MOST_FAULTS = 5  # in a warning
_SHOWN_START = 20  # characters of a file that nothing reads


class Takes(enum.Enum):
    FILE = enum.auto()  # recognised by its first bytes, and read from a seekable file
    JSON = enum.auto()  # a parsed object
    OBJECT = enum.auto()  # a framework's own


class Reader(NamedTuple):
    title: str  # for messages and --help
    takes: Takes
    recognises: Callable[[Any], bool]
    read: Callable[..., Program]
    source: str | None  # becomes Program.source; None if the input states its own
    is_complete: bool = True  # whether the input has a signature, and all that decides its result
    has_weights: bool = False  # whether `read` takes `weights=True`, for digests of their values


def _is_zip(head: bytes) -> bool:
    return head.startswith(b"PK\x03\x04")


def _read_fx(source: object, weights: bool = False) -> Program:
    from .torch import fx  # on use, as the command line never has a live graph

    return fx.read(source, weights)


def _read_pt2(file: BinaryIO, weights: bool = False) -> Program:
    from .torch import pt2  # on use, as zipfile is slow to import

    return pt2.read_file(file, weights)


READERS = (
    Reader("dotgen", Takes.JSON, stored.recognises_json, stored.read_json, None, False),
    Reader(
        "MegEngine", Takes.JSON, megengine.recognises_json, megengine.read_json, "megengine", False
    ),
    Reader("torch.fx", Takes.OBJECT, graphs.recognises, _read_fx, "torch.fx", has_weights=True),
    Reader("ONNX", Takes.FILE, onnx.recognises_file, onnx.read_file, "onnx", has_weights=True),
    Reader("ONNX", Takes.OBJECT, onnx.recognises, onnx.read, "onnx", has_weights=True),
    # It is not complete, since the values of its constants are not read.
    Reader(".pt2", Takes.FILE, _is_zip, _read_pt2, "torch.fx", False, has_weights=True),
    Reader("TVM", Takes.JSON, tvm.recognises_json, tvm.read_json, "tvm", has_weights=True),
    Reader("TVM", Takes.OBJECT, tvm.recognises, tvm.read, "tvm", has_weights=True),
)


def load(source: object) -> Program:
    """Read a graph into a checked `Program`, with each op after its inputs.

    `source` is a path, a `Program`, a parsed JSON document, a torch.fx `Graph`, `GraphModule` or
    `ExportedProgram`, an ONNX `ModelProto` or a TVM `IRModule`. It is never run or changed.
    Anything that cannot be read raises `GraphError`.
    """
    return read(source)


def read(source: object, weights: bool = False) -> Program:
    if isinstance(source, (str, os.PathLike)):
        with files.opened(os.fsdecode(source)) as content:
            return to_program(parse(content, weights), weights)
    if isinstance(source, Program):
        return checked(source)
    if isinstance(source, dict):
        return to_program(source, weights)
    if reader := _reader_of(Takes.OBJECT, source):
        return _read(reader, source, weights)
    kinds = either(titles(Takes.OBJECT))
    advice = refusals.of_object(source) or f"pass a path, a Program, or a {kinds} graph"
    raise GraphError(f"cannot read a {type(source).__name__}: {advice}")


def parse(content: files.Content, weights: bool = False) -> Any:
    """The checked program in a binary file, or the document in a JSON file."""
    try:
        if content.is_json():
            return content.json()
        if reader := _reader_of(Takes.FILE, content.head):
            with content.seekable() as file:
                return _read(reader, file, weights)
        usual, *others = titles(Takes.FILE)
        kinds = " nor ".join([usual, "a JSON object", *others])
        unknown = f"it is neither {kinds}: it starts with {quoted(content.text[:_SHOWN_START])}"
        advice = "; the command line also reads GraphML, and edge lists with --edges" * (
            b"\0" not in content.head
        )
        raise GraphError(refusals.of_text_file(content) or unknown + advice)
    except GraphError:
        # A file of weights may start like JSON or ONNX by chance, so it is named only now.
        if cause := refusals.of_binary_file(content):
            raise GraphError(cause) from None
        raise


def to_program(parsed: Any, weights: bool = False) -> Program:
    """Finish reading what `parse` returned."""
    if isinstance(parsed, Program):
        return parsed
    if refusals.is_trace(parsed):
        raise GraphError("this is a profile, not a graph; give it to its model with --heat")
    if not isinstance(parsed, dict):
        raise GraphError("this JSON is a list, not a graph")
    if reader := _reader_of(Takes.JSON, parsed):
        return _read(reader, parsed, weights)
    kinds = either([*titles(Takes.JSON), "node-link"])
    unknown = f"this JSON is not a {kinds} graph: its keys are {quoted(list(parsed))}"
    raise GraphError(refusals.of_document(parsed) or unknown)


def is_model(parsed: object) -> bool:
    """TVM's and MXNet's documents also have `nodes`, so this is asked before any plain form."""
    if isinstance(parsed, dict):
        return bool(_reader_of(Takes.JSON, parsed)) or refusals.is_symbol(parsed)
    return isinstance(parsed, Program)


def titles(*takes: Takes) -> list[str]:
    return list(dict.fromkeys(reader.title for reader in READERS if reader.takes in takes))


def _reader_of(takes: Takes, source: object) -> Reader | None:
    return next((r for r in READERS if r.takes is takes and r.recognises(source)), None)


def _read(reader: Reader, source: object, weights: bool) -> Program:
    options = {"weights": True} if weights and reader.has_weights else {}
    program = reader.read(source, **options)
    if reader.is_complete:
        note_positions(program)
        program.notes[COMPLETE] = True
    program = checked(replace(program, source=reader.source or program.source))
    _report_faults(program)
    return with_shapes(program) if reader.source else program  # what is stored opens as it is


def _report_faults(program: Program) -> None:
    faults = [str(op.notes[FAULT]) for op in all_ops(program) if FAULT in op.notes]
    if faults:
        program.notes.setdefault("faults", len(faults))
        warn(f"the model is broken: {'; '.join(first_of(faults, _MOST_FAULTS))}")


def with_shapes(program: Program) -> Program:
    """Infer the shapes of an ONNX program that does not have them yet."""
    if program.source != "onnx" or program.notes.get("shapes") == "inferred":
        return program
    from .onnx import shapes  # only ONNX needs it

    return shapes.infer(program).program if shapes.is_whole(program) else program
