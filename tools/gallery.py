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
    graph.attrs(fontname="Arial", fontsize=11, nodesep=0.25, ranksep=0.3, pad=0.1)
    graph.node_defaults(shape="box", style="rounded,filled", fillcolor="#DCE9FB", color="#3B6FB6")
    graph.node_defaults(fontname="Arial", fontsize=12)
    graph.edge_defaults(color="#6B7482", arrowsize=0.6, fontname="Arial", fontsize=10)
    inside = graph.cluster("flow", style="rounded", color="#C3CBD7", labeljust="l")
    parts = [
        (graph, "cli", "flags to calls"),
        (inside, "readers", "a table: one row for each source"),
        (inside, "compare", "pairs the ops of two"),
        (inside, "costs", "a table: one row for each metric"),
        (inside, "views", "select, hide, inline"),
        (inside, "fold", "modules and repeats"),
        (inside, "scene", "boxes, edges and words"),
        (inside, "outputs", "a table: one row for each format"),
        (graph, "plain", "edge lists, JSON, GraphML"),
        (graph, "dot", "the writer, and Graphviz"),
    ]
    for parent, name, job in parts:
        rows = [[Text(name, bold=True)], [Text(job, size=10)]]
        parent.node(name, Table(rows, border=0, cellspacing=0))
    for tail, head, data, weight in [
        ("cli", "readers", "source", 9),
        ("readers", "costs", "Program", 9),
        ("readers", "compare", "two Programs", 1),
        ("compare", "costs", "both in one", 1),
        ("costs", "views", "Program, Costs", 9),
        ("views", "fold", "", 9),
        ("fold", "scene", "View", 9),
        ("scene", "outputs", "Scene", 9),
        ("fold", "outputs", "View, for text", 1),
        ("outputs", "dot", "Graph", 9),
        ("cli", "plain", "a plain graph", 1),
        ("plain", "dot", "Graph", 1),
    ]:
        graph.edge(tail, head, f" {data}", weight=weight)
    return graph


def readme_example() -> Graph:
    """Run the README's first example, up to where it saves."""
    text = (ROOT / "README.md").read_text(encoding="utf-8")
    names: dict[str, Graph] = {}
    exec(text.split("```python\n")[1].split("g.save(")[0], names)
    names["g"].attrs(dpi=144, pad=0.1)
    return names["g"]


def pictures() -> dict[str, Graph]:
    from torch.fx.experimental.optimization import fuse

    resnet, inputs = zoo.resnet(18)
    traced = zoo.traced(resnet, inputs)
    fused = zoo.traced(fuse(resnet), inputs)
    profile = DATA / "megengine/mlp_profile.json"
    return {
        "writer": readme_example(),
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
