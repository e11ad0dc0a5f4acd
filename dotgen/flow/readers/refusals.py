"""Say what a source is, once no reader has taken it."""

from __future__ import annotations

import re
from typing import Any

from ...common.files import GZIP, Content

_EXPORT = (
    "which dotgen never loads; export the graph with torch.onnx.export, "
    "or with torch.export.save(torch.export.export(model, args), 'model.pt2')"
)
_EXPORT_FIRST = (
    "dotgen never runs a model, so trace it first: flow.draw(torch.export.export(model, (x,))), "
    "where x is an example input; if export refuses the model, use torch.export.draft_export"
)
ZIP = f"this is a zip archive with no exported program, such as a torch checkpoint, {_EXPORT}"
_CONVERT_ONNX = (
    "which dotgen does not read; with the suffix that onnx knows it by (.textproto, .onnxtxt or "
    ".json), onnx.save(onnx.load(path), 'model.onnx') converts it"
)
_PLAIN = "which is a plain graph and no model; draw it with the dotgen command or plain.draw"
_BY_KERNEL = (
    "draw fx_graph_transformed.py with --groups inductor_provenance_tracking_node_mappings.json"
)
_PRINT_MLIR = (
    "print it as text with mlir-opt, or for StableHLO with stablehlo-translate --deserialize"
)
# Each pattern matches at the start of a file.
_BINARY_KINDS = (
    (rb"\x80[\x02-\x05]|\(dp\d|c[\w.]+\n\w+\n", f"this is a pickle or checkpoint, {_EXPORT}"),
    (rb'.{4}\0{4}\{"|GGUF|\x89HDF|\x93NUMPY', f"this is a checkpoint of weights, {_EXPORT}"),
    (rb"mg[be]", "this is a MegEngine model; dump its graph as JSON, as its profiler does"),
    (rb"ML\xefR", f"this is MLIR bytecode; {_PRINT_MLIR}"),
    (GZIP, "it is gzipped twice; unzip it once"),
)
_TEXT_KINDS = (
    (
        r"(?m)^HloModule ",
        "this is XLA's HLO text, which dotgen does not read; save the StableHLO that it came "
        "from, as jax.jit(f).lower(x).as_text(debug_info=True) gives it",
    ),
    (
        r"\Aversion https://git-lfs",
        "this is a Git LFS pointer, not the file itself; run `git lfs pull`",
    ),
    (
        r"(?m)^ir_version: *\d|\Agraph *\{\s*node *\{|\A<\s*(ir_version|opset_import)\b",
        f"this is ONNX in a text form, {_CONVERT_ONNX}",
    ),
    (
        r'(?im)^\s*(strict\s+)?(di)?graph(\s+("[^"]*"|[^\s{]+))?\s*\{',
        f"this is a DOT file, {_PLAIN}",
    ),
    (
        r"\A# AOT ID: |(?m:^(op|buf)\d+\w*: \w*SchedulerNode\()",
        f"this is Inductor's code for its kernels; to see what it fused, {_BY_KERNEL}",
    ),
    (
        r"(?m)^(import|from) torch\b|\bnn\.Module\):",
        "this is Python, which dotgen never runs; save what print(torch.export.export(model, (x,)))"
        " prints, or use torch.export.draft_export if export refuses the model",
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
    if "cppCodeToPost" in document:
        return f"these are Inductor's kernels, not a graph; {_BY_KERNEL}"
    if is_symbol(document):
        return "this is an MXNet or NNVM symbol; convert it with mxnet.onnx.export_model"
    if "nodes" in document:
        return f"this is node-link JSON, {_PLAIN}"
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
    """Say what to do with a torch module, which may come with its example inputs."""
    model = source[0] if isinstance(source, (tuple, list)) and source else source
    if hasattr(model, "named_modules"):
        return _EXPORT_FIRST
    return None
