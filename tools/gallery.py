"""Redraw the pictures in docs/. Needs Graphviz and the packages in tools/frameworks.txt."""

from __future__ import annotations

import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT))

import zoo  # noqa: E402
from dotgen import Graph, Table, Text, flow  # noqa: E402

DATA = ROOT / "tests" / "data"


def architecture() -> Graph:
    graph = Graph()
    graph.attrs(rankdir="LR", fontname="Arial", fontsize=11, nodesep=0.2, ranksep=0.3)
    graph.node_defaults(shape="box", style="rounded,filled", fillcolor="#DCE9FB", color="#3B6FB6")
    graph.node_defaults(fontname="Arial", fontsize=12)
    graph.edge_defaults(color="#6B7482", arrowsize=0.6)
    inside = graph.cluster("flow", style="rounded", color="#C3CBD7", labeljust="l")
    parts = [
        (graph, "cli", "flags to calls"),
        (inside, "readers", "source to Program"),
        (inside, "views", "Program to Program"),
        (inside, "picture", "Program to Graph"),
        (inside, "terminal", "Program to text"),
        (inside, "program_json", "Program to JSON"),
        (graph, "node_link", "JSON to Graph"),
        (graph, "dot", "Graph to DOT,\nand to Graphviz"),
    ]
    for parent, name, job in parts:
        rows = [[Text(name, bold=True)], [Text(job, size=10)]]
        parent.node(name, Table(rows, border=0, cellspacing=0))
    for path in ("cli readers views picture dot", "views terminal", "views program_json"):
        for tail, head in zip(path.split(), path.split()[1:]):
            graph.edge(tail, head)
    graph.edge("cli", "node_link")
    graph.edge("node_link", "dot")
    return graph


def pictures() -> dict[str, Graph]:
    from torch.fx.experimental.optimization import fuse

    resnet, inputs = zoo.resnet(18)
    traced = zoo.traced(resnet, inputs)
    fused = zoo.traced(fuse(resnet), inputs)
    profile = DATA / "megengine/mlp_profile.json"
    return {
        "overview": flow.draw(zoo.decomposed(*zoo.llama(32))),
        "block": flow.draw(traced, scope="layer2.0"),
        "diff": flow.draw(flow.diff(traced, fused), scope="layer2"),
        "record": flow.draw(profile, labels="record", profile=True, dest_nodes="43"),
        "table": flow.draw(DATA / "onnx/resnet18_external.onnx", labels="table", scope="layer2.0"),
        "architecture": architecture(),
    }


if __name__ == "__main__":
    for name, graph in pictures().items():
        graph.save(ROOT / "docs" / "pictures" / f"{name}.png")
