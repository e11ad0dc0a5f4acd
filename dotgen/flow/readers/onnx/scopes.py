"""Which module each ONNX node came from, as torch's exporters and tf2onnx record it."""

from __future__ import annotations

import re
from collections.abc import Sequence

from ...model import Op
from ..common import NO_MODULE, nest_paths
from .protobuf import Message

_STRING = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ITEM = re.compile(rf"\s*({_STRING})\s*(?:,|$)")
_ESCAPE = re.compile(r"""\\(['"\\])""")
_FUSIONS = re.compile(r"/[A-Z][A-Za-z]{1,40}Fusion/?(?=/|$|_token_)")  # ONNX Runtime appends these
_CALLED_AGAIN = re.compile(r"(.+)_[1-9][0-9]*")


def node_scope(node: Message, is_call: bool) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Return the node's scope, and the classes of its modules if the file has them."""
    facts = {entry.get("key"): entry.get("value", "") for entry in node.get("metadata_props", ())}
    if "pkg.torch.onnx.name_scopes" in facts:
        paths = _string_list(facts["pkg.torch.onnx.name_scopes"])
        classes = _string_list(facts.get("pkg.torch.onnx.class_hierarchy", ""))
        kept = [index for index, path in enumerate(paths[:-1]) if path not in ("", NO_MODULE)]
        scope = nest_paths(paths[index] for index in kept)
        if len(classes) != len(paths):
            return scope, ()
        return scope, tuple(classes[index].rpartition(".")[2] for index in kept)
    name = _FUSIONS.sub("", node.get("name", ""))
    if not name.startswith("/"):
        return _name_scope(name, node.get("op_type", "")), ()
    # A call is named after the last node of its function, which as a rule is in a submodule.
    return nest_paths(filter(None, name.split("/")[: -2 if is_call else -1])), ()


def _name_scope(name: str, type_: str) -> tuple[str, ...]:
    """Return the scope in a name such as `model/dense/MatMul`, as TensorFlow and JAX write them.

    A fused node has several, joined by `;`. The last one of its own type says most.
    """
    paths = [path.split("/") for path in name.split(";")]
    own = [path for path in paths if path[-1].startswith(type_)]
    return tuple(filter(None, (own[-1] if own else paths[0])[:-1]))


def _string_list(literal: str) -> list[str]:
    """Read a Python list of strings, with no parser that odd input could exhaust."""
    if not (literal.startswith("[") and literal.endswith("]")):
        return []
    items, position, end = [], 1, len(literal) - 1
    while position < end:
        match = _ITEM.match(literal, position, end)
        if match is None:
            return []
        item = match[1][1:-1]
        items.append(_ESCAPE.sub(r"\1", item) if "\\" in item else item)
        position = match.end()
    return items


def merge_repeated_calls(ops: Sequence[Op]) -> None:
    """Give the second call of a module, which the legacy exporter names `relu_1`, its true scope.

    A module may really be named so. It counts as a second call only if `relu` exists, does the
    same operations on the same weights, and `relu_1` has no submodules.
    """
    legacy = [op for op in ops if op.scope and not op.scope_types]
    # The exporter stores equal weights once, and gives each its own Identity.
    weights = {op.id for op in ops if op.type in ("Initializer", "Identity") and not op.scope}
    work: dict[tuple[str, ...], set[object]] = {}
    for op in legacy:
        done = work.setdefault(tuple(op.scope), set())
        if op.role != "constant":
            done.add(op.type)
            done.update(ref for ref in op.inputs if ref and ref[0] in weights)
    first_calls = {}
    for scope, done in work.items():
        match = _CALLED_AGAIN.fullmatch(scope[-1])
        if match and work.get((*scope[:-1], match[1])) == done:
            first_calls[scope] = (*scope[:-1], match[1])
    for scope in work:
        for length in range(1, len(scope)):
            first_calls.pop(scope[:length], None)
    for op in legacy:
        op.scope = first_calls.get(tuple(op.scope), op.scope)
