"""Reads TVM's Relay and Relax, saved or live, and graph-executor JSON, without importing tvm."""

from __future__ import annotations

import json
import sys
from typing import Any

from ...model import GraphError, Program


def recognises_json(document: dict[str, Any]) -> bool:
    """Whether a parsed document came from `save_json` or is a graph executor's."""
    return "nodes" in document and (_is_executor(document) or _is_ir(document))


def _is_executor(document: dict[str, Any]) -> bool:
    """MXNet and NNVM have the same layout, but with operators for nodes and no shapes."""
    attrs, nodes = document.get("attrs"), document["nodes"]
    has_types = isinstance(attrs, dict) and ("dltype" in attrs or "shape" in attrs)
    listed = nodes if isinstance(nodes, list) else []
    is_compiled = has_types or any(isinstance(n, dict) and n.get("op") == "tvm_op" for n in listed)
    return ("arg_nodes" in document or "node_row_ptr" in document) and is_compiled


def _is_ir(document: dict[str, Any]) -> bool:
    # "root" alone is not enough: a node-link file may well have one.
    return "root_index" in document or ("root" in document and "b64ndarrays" in document)


def read_json(document: dict[str, Any], weights: bool = False) -> Program:
    """Read a document that `recognises_json` accepts."""
    from . import executor, ir  # on use, as every other input would wait for them

    if _is_executor(document):
        return executor.read_document(document)
    return ir.read_document(document, weights)


def recognises(source: object) -> bool:
    """Whether `source` is a live module, function or expression."""
    return any(
        cls.__module__.startswith("tvm.") and cls.__name__ in ("IRModule", "BaseExpr", "Expr")
        for cls in type(source).__mro__
    )


def read(source: Any, weights: bool = False) -> Program:
    """Read a live object through TVM's own save_json, which is steadier than its classes."""
    try:
        text = sys.modules["tvm.ir"].save_json(source)
    except (RuntimeError, TypeError, ValueError) as error:
        cause = str(error).strip().rpartition("\n")[2]
        raise GraphError(f"TVM cannot save this {type(source).__name__}: {cause}") from error
    return read_json(json.loads(text), weights)
