"""Choose the reader for a source."""

from __future__ import annotations

import os
from dataclasses import replace
from typing import Any

from . import collector, files, program_json
from .check import checked, quoted
from .model import GraphError, Program
from .readers import fx, megengine, onnx, tvm
from .views.interface import note_positions


@collector.paused()
def load(source: object) -> Program:
    """Read a graph into a checked `Program`, with each op after its inputs.

    `source` is a path, a `Program`, a parsed JSON document, a torch.fx `Graph`, `GraphModule` or
    `ExportedProgram`, an ONNX `ModelProto` or a TVM `IRModule`. It is never run or changed.
    Anything that cannot be read raises `GraphError`.
    """
    if isinstance(source, (str, os.PathLike)):
        path = os.fsdecode(source)
        with files.naming(path):
            return from_parsed(files.parse_path(path))
    if isinstance(source, Program):
        return checked(source)
    if isinstance(source, dict):
        return from_parsed(source)
    for name, reader in (("torch.fx", fx), ("onnx", onnx), ("tvm", tvm)):
        if reader.recognises(source):
            return _finished(reader.read(source), name)
    advice = "pass a path, a Program, or a torch.fx, ONNX or TVM graph"
    if hasattr(source, "named_modules"):
        advice = "trace it first, with torch.export.export or torch.fx.symbolic_trace"
    raise GraphError(f"cannot read a {type(source).__name__}: {advice}")


def from_parsed(parsed: Any) -> Program:
    """Finish reading what `files.parse` returned."""
    if isinstance(parsed, Program):
        return _finished(parsed, "onnx")
    if not isinstance(parsed, dict):
        raise GraphError("this JSON is a list, not a graph")
    if "dotgen" in parsed:
        return checked(program_json.from_json(parsed))
    for name, reader in (("megengine", megengine), ("tvm", tvm)):
        if reader.recognises_json(parsed):
            return _finished(reader.read_json(parsed), name)
    if is_node_link(parsed):
        raise GraphError("this is node-link JSON, not a computation graph; see node_link.to_graph")
    if any(hasattr(value, "dtype") for value in parsed.values()):
        raise GraphError(
            "these are weights, not a graph; export the model with torch.export.export"
        )
    raise GraphError(
        "this JSON is not a MegEngine, TVM, node-link or dotgen graph: "
        f"its keys are {quoted(list(parsed))}"
    )


def _finished(program: Program, source: str) -> Program:
    if source != "megengine":  # whose graphs have no signature
        note_positions(program)
    return checked(replace(program, source=source))


def is_node_link(parsed: object) -> bool:
    """TVM's documents also have `nodes`, so they are ruled out first."""
    return (
        isinstance(parsed, dict)
        and "nodes" in parsed
        and "dotgen" not in parsed
        and not tvm.recognises_json(parsed)
    )
