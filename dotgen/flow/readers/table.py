"""The table of readers, and `load`, which finds the one for a source.

A source is recognised here, so that a run imports only the reader that it uses, and `--help` none.
"""

from __future__ import annotations

import contextlib
import enum
import json
import os
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

from ...common import files
from ...common.lazy import lazy
from ...common.words import either, quoted
from ..model import GraphError, Program
from . import refusals
from .common import fx_graph_of

_lazy = partial(lazy, __name__)
_SHOWN_START = 20  # characters of a file that nothing reads
_TERMINAL_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_LOG_TAG = re.compile(r'\[\w[^][\n"]*\][ \t]*\S')  # as in `[rank0]: …`, which is no JSON list
# The header of a dump, or the start of a module, a function or an op.
_MLIR = (
    r'(?m)// (-----//|\*\*\*) IR Dump |^[ \t]*("?(builtin\.)?module( @\S+)?( attributes)?( \{|"\()'
    r'|"\w+\.func"\(|\w+\.func (\w+ )?@|%[\w:]+ = ("\w+\.[\w.]+"\(|\w+\.[\w.]+ ))'
)


class Takes(enum.Enum):
    FILE = enum.auto()  # recognised by its first bytes, and read from a seekable file
    TEXT = enum.auto()  # recognised by all of its text, as a log may start with anything
    JSON = enum.auto()  # a parsed object
    OBJECT = enum.auto()  # a framework's own


class Reader(NamedTuple):
    title: str  # for messages and --help
    takes: Takes
    recognises: Callable[[Any], bool]
    read: Callable[..., Program]
    source: str | None  # becomes Program.source; None if the input states its own
    is_complete: bool = True  # whether the input has a signature, and all that decides its result
    has_weights: bool = False  # whether `read` also takes `weights`, for digests of their values
    # For text that may be a log of passes: yields each step's name, and what `read` takes for it.
    split: Callable[[str], Iterable[tuple[str, Any]]] | None = None
    lineage: Callable[[Any], str] = lambda piece: ""  # gives `Step.lineage` for what `split` yields


class Step(NamedTuple):
    """One graph in a row of passes."""

    name: str
    read: Callable[[], Program]
    lineage: str = ""  # the same for all the stages of one graph, as a log may hold several graphs


@dataclass
class Log(Program):
    """What `parse` makes of a file of several steps. It is a model's, but has no functions."""

    steps: list[Step] = field(default_factory=list)

    @property
    def refusal(self) -> str:
        return f"this is a log of {len(self.steps):,} graphs; choose with --pass or flow.passes"


def _is_megengine(document: dict[str, Any]) -> bool:
    return "graph_exec" in document or ("operator" in document and "var" in document)


def _is_onnx_file(head: bytes) -> bool:
    """Check for a known field's tag and for bytes that are no text, as ONNX has no magic."""
    return head[0] in b"\x08\x12\x1a\x3a\x42" and bool(re.search(rb"[\0-\x08\x0e-\x1f]", head))


def _is_onnx_object(source: object) -> bool:
    descriptor = getattr(type(source), "DESCRIPTOR", None)
    return getattr(descriptor, "full_name", None) == "onnx.ModelProto"


def _is_printed_fx(text: str) -> bool:
    return any(mark in text for mark in ("def forward(", "] = call_", "= torch.ops."))


def _is_tvm_executor(document: dict[str, Any]) -> bool:
    """Check for kernels or shapes, since MXNet and NNVM have the same layout without them."""
    if "nodes" not in document or document.keys().isdisjoint(("arg_nodes", "node_row_ptr")):
        return False
    attrs, nodes = document.get("attrs"), document["nodes"]
    has_types = isinstance(attrs, dict) and ("dltype" in attrs or "shape" in attrs)
    listed = nodes if isinstance(nodes, list) else []
    return has_types or any(isinstance(n, dict) and n.get("op") == "tvm_op" for n in listed)


def _is_tvm_ir(document: dict[str, Any]) -> bool:
    # "root" alone is not enough: a node-link file may well have one.
    keys = document.keys()
    return keys >= {"nodes", "root_index"} or keys >= {"nodes", "root", "b64ndarrays"}


def _is_tvm_object(source: object) -> bool:
    return any(
        cls.__module__.startswith("tvm.") and cls.__name__ in ("IRModule", "BaseExpr", "Expr")
        for cls in type(source).__mro__
    )


# fmt: off
READERS = (
    Reader("dotgen", Takes.JSON, lambda document: "dotgen" in document, _lazy("stored.read_json"),
           None, is_complete=False),
    Reader("MegEngine", Takes.JSON, _is_megengine, _lazy("megengine.read_json"), "megengine",
           is_complete=False),
    Reader("torch.fx", Takes.OBJECT, lambda source: fx_graph_of(source) is not None,
           _lazy("torch.fx.read"), "torch.fx", has_weights=True),
    Reader("ONNX", Takes.FILE, _is_onnx_file, _lazy("onnx.read_file"), "onnx", has_weights=True),
    Reader("ONNX", Takes.OBJECT, _is_onnx_object, _lazy("onnx.read"), "onnx", has_weights=True),
    # It is not complete, since the values of its constants are not read.
    Reader(".pt2", Takes.FILE, lambda head: head.startswith(b"PK\x03\x04"),
           _lazy("torch.pt2.read_file"), "torch.fx", is_complete=False, has_weights=True),
    Reader("printed FX", Takes.TEXT, _is_printed_fx, _lazy("torch.printed.program.read"),
           "torch.fx", is_complete=False, split=_lazy("torch.printed.find.split"),
           lineage=lambda printed: printed.lineage),
    Reader("MLIR", Takes.TEXT, lambda text: bool(re.search(_MLIR, text)),
           _lazy("mlir.program.read"), "mlir", has_weights=True, split=_lazy("mlir.log.split")),
    Reader("TVM", Takes.JSON, _is_tvm_executor, _lazy("tvm.executor.read_json"), "tvm"),
    Reader("TVM", Takes.JSON, _is_tvm_ir, _lazy("tvm.ir.read_json"), "tvm", has_weights=True),
    Reader("TVM", Takes.OBJECT, _is_tvm_object, _lazy("tvm.ir.read"), "tvm", has_weights=True),
)
# fmt: on


def load(source: object) -> Program:
    """Read a graph into a checked `Program`, with each op after its inputs.

    `source` is a path, a `Program`, a parsed JSON document, a torch.fx `Graph`, `GraphModule` or
    `ExportedProgram`, an ONNX `ModelProto` or a TVM `IRModule`. It is never run or changed.
    Anything that cannot be read raises `GraphError`.
    """
    return read(source)


def read(source: object, weights: bool = False) -> Program:
    if isinstance(source, (str, os.PathLike)):
        path = os.fsdecode(source)
        if os.path.isdir(path):
            raise GraphError(f"{path}: this is a folder; flow.passes reads the graphs in it")
        with files.opened(path) as content:
            program = to_program(parse(content, weights), weights)
            if isinstance(program, Log):
                raise GraphError(program.refusal)
            return program
    if isinstance(source, Program):
        from ..ir.check import checked

        return checked(source)
    if isinstance(source, dict):
        return to_program(source, weights)
    if reader := _reader_of(Takes.OBJECT, source):
        return _read(reader, source, weights)
    kinds = either(titles(Takes.OBJECT))
    advice = refusals.of_object(source) or f"pass a path, a Program, or a {kinds} graph"
    raise GraphError(f"cannot read a {type(source).__name__}: {advice}")


def parse(content: files.Content, weights: bool = False) -> Any:
    """Return a file's checked program, or its `Log`, or the document if it is JSON."""
    try:
        if _is_json(content):
            return content.json()
        if reader := _reader_of(Takes.FILE, content.head):
            with content.seekable() as file:
                return _read(reader, file, weights)
        if steps := _steps_of_text(content, weights):
            return Log(steps=steps) if steps[1:] else steps[0].read()
        usual, *others = titles(Takes.FILE, Takes.TEXT)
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


def steps_in(path: str, weights: bool = False) -> list[Step]:
    """Return a file's steps without reading them: several for a log, and none if it is no graph."""
    whole = partial(read, path, weights)
    try:
        with files.opened(path) as content:
            if _is_json(content):
                document = content.json()
                is_graph = isinstance(document, dict) and _reader_of(Takes.JSON, document)
                return [Step("", whole)] if is_graph else []
            if _reader_of(Takes.FILE, content.head):
                return [Step("", whole)]
            steps = _steps_of_text(content, weights, path)
    except GraphError:  # it may be a dump that was cut short, which reading will report
        return [Step("", whole)] if path.endswith((".json", ".gz")) else []
    # The text of a single step need not be kept.
    return [steps[0]._replace(read=whole)] if len(steps) == 1 else steps


def _is_json(content: files.Content) -> bool:
    return content.is_json() and not _LOG_TAG.match(content.text)


def _steps_of_text(content: files.Content, weights: bool, path: str | None = None) -> list[Step]:
    """Return the steps that a reader of text finds. Their errors start with `path`, if given."""
    if "\0" in content.text:
        return []
    text = content.whole().decode(json.detect_encoding(content.head), "replace")
    text = _TERMINAL_COLOUR.sub("", text).replace("\r\n", "\n").replace("\r", "\n")
    reader = _reader_of(Takes.TEXT, text)
    if reader is None:
        return []

    def read_piece(piece: object) -> Program:
        with files.naming(path) if path else contextlib.nullcontext():
            return _read(reader, piece, weights)

    steps: list[Step] = []
    last = None
    for name, piece in reader.split(text) if reader.split else [("", text)]:
        # Most passes change nothing. Steps that share their `read` are read only once.
        read_step = steps[-1].read if piece == last else partial(read_piece, piece)
        steps.append(Step(name, read_step, reader.lineage(piece)))
        last = piece
    return steps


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
    """Return whether it is no plain graph. TVM's and MXNet's documents also have `nodes`."""
    if isinstance(parsed, dict):
        return bool(_reader_of(Takes.JSON, parsed)) or refusals.is_symbol(parsed)
    return isinstance(parsed, Program)


def titles(*takes: Takes) -> list[str]:
    return list(dict.fromkeys(reader.title for reader in READERS if reader.takes in takes))


def _reader_of(takes: Takes, source: object) -> Reader | None:
    return next((r for r in READERS if r.takes is takes and r.recognises(source)), None)


def _read(reader: Reader, source: object, weights: bool) -> Program:
    from .finish import finished

    program = reader.read(source, weights) if reader.has_weights else reader.read(source)
    return finished(program, reader.source, reader.is_complete)
