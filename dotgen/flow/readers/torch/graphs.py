"""Find the graphs of a live torch.fx source: its own, and those that its nodes refer to."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from ...ir.graph import UniqueNames
from ...model import MAX_DEPTH, GraphError


@dataclass
class Found:
    """One graph of the source, and the module in which its targets are looked up."""

    name: str
    nodes: list[Any]
    module: Any
    depth: int = 0
    exported: Any = None  # the ExportedProgram, for the entry graph only


def recognises(source: object) -> bool:
    return _graph_of(source) is not None


def _graph_of(source: object) -> Any:
    try:
        held = getattr(source, "graph", None)
    except RuntimeError:  # a TorchScript module with no `forward`
        return None
    for candidate in (source, held):
        if all(hasattr(type(candidate), name) for name in ("nodes", "owning_module")):
            return candidate
    return None


def find_graphs(source: Any) -> tuple[list[Found], dict[Any, str]]:
    """Every graph once, the entry first; and the function that each referring node names."""
    entry = _graph_of(source)
    exported = source if hasattr(source, "graph_signature") and source is not entry else None
    module = entry.owning_module if source is entry else getattr(source, "graph_module", source)
    if hasattr(source, "named_modules"):  # its own child could be called `graph_module`
        module, exported = source, None
    names = UniqueNames()
    graphs = [Found(names.claim("main"), list(entry.nodes), module, exported=exported)]
    seen = {id(entry): "main"}
    children = {}
    for graph in graphs:  # grows as it goes
        for node in graph.nodes:
            if node.op not in ("get_attr", "call_module"):
                continue
            child = look_up(graph.module, node.target)[0]
            body = _graph_of(child)
            if body is None:
                continue
            if id(body) not in seen:
                if graph.depth >= MAX_DEPTH:
                    raise GraphError(f"graph modules are nested more than {MAX_DEPTH} deep")
                seen[id(body)] = name = names.claim(node.target)
                graphs.append(Found(name, list(body.nodes), child, graph.depth + 1))
            children[node] = seen[id(body)]
    return graphs, children


def look_up(module: Any, path: str) -> tuple[Any, str]:
    """What a dotted path names, and in which registry. `getattr` could run a property."""
    thing, registry = module, ""
    for name in path.split("."):
        state = getattr(thing, "__dict__", {})
        registries = ("_parameters", "_buffers", "_modules")
        registry = next((key for key in registries if name in state.get(key, ())), "")
        thing = state[registry][name] if registry else state.get(name)
    return thing, registry
