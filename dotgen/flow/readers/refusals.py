"""Say what a source is, once no reader has taken it."""

from __future__ import annotations

import re
from typing import Any

from ..ir.files import GZIP, Content

_EXPORT = (
    "which dotgen never loads; export the graph with torch.onnx.export, "
    "or with torch.export.save(torch.export.export(model, args), 'model.pt2')"
)
ZIP = f"this is a zip archive with no exported program, such as a torch checkpoint, {_EXPORT}"
_CONVERT_ONNX = (
    "which dotgen does not read; with the suffix that onnx knows it by (.textproto, .onnxtxt or "
    ".json), onnx.save(onnx.load(path), 'model.onnx') converts it"
)
# Each pattern matches at the start of a file.
_BINARY_KINDS = (
    (rb"\x80[\x02-\x05]|\(dp\d|c[\w.]+\n\w+\n", f"this is a pickle or checkpoint, {_EXPORT}"),
    (rb'.{4}\0{4}\{"|GGUF|\x89HDF|\x93NUMPY', f"this is a checkpoint of weights, {_EXPORT}"),
    (rb"mg[be]", "this is a MegEngine model; dump its graph as JSON, as its profiler does"),
    (GZIP, "it is gzipped twice; unzip it once"),
)
_TEXT_KINDS = (
    (
        r"\Aversion https://git-lfs",
        "this is a Git LFS pointer, not the file itself; run `git lfs pull`",
    ),
    (
        r"(?m)^ir_version: *\d|\Agraph *\{\s*node *\{|\A<\s*(ir_version|opset_import)\b",
        f"this is ONNX in a text form, {_CONVERT_ONNX}",
    ),
    (
        r"(?im)^\s*(strict\s+)?(di)?graph\b[^{]*\{",
        "this is a DOT file, which dotgen writes but does not read; use `dot`",
    ),
    (
        r"(?m)\A/[/*][\s\S]*?^\s*[\[{]",
        "this looks like JSON after a comment, which JSON does not allow; remove the comment",
    ),
)


def of_binary_file(content: Content) -> str | None:
    found = (why for start, why in _BINARY_KINDS if re.match(start, content.head, re.DOTALL))
    return next(found, None)


def of_text_file(content: Content) -> str | None:
    return next((why for pattern, why in _TEXT_KINDS if re.search(pattern, content.text)), None)


def of_document(document: dict[str, Any]) -> str | None:
    if "graph" in document and not {"irVersion", "ir_version", "opsetImport"}.isdisjoint(document):
        return f"this is ONNX in its JSON form, {_CONVERT_ONNX}"
    if is_symbol(document):
        return "this is an MXNet or NNVM symbol; convert it with mxnet.onnx.export_model"
    if "nodes" in document:
        return "this is node-link JSON, not a computation graph; see node_link.to_graph"
    if any(hasattr(value, "dtype") for value in document.values()):
        return "these are weights, not a graph; export the model with torch.export.export"
    return None


def is_trace(document: Any) -> bool:
    events = document.get("traceEvents") if isinstance(document, dict) else document
    first = events[0] if isinstance(events, list) and events else None
    return isinstance(first, dict) and {"ph", "pid"} <= first.keys()


def is_symbol(document: dict[str, Any]) -> bool:
    return "nodes" in document and "arg_nodes" in document


def of_object(source: object) -> str | None:
    if hasattr(source, "named_modules"):
        return "trace it first, with torch.export.export or torch.fx.symbolic_trace"
    return None
