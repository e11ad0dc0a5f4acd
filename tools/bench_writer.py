"""Measure the writer beside python-graphviz, and print one table in Markdown.

    pip install graphviz==0.21 && python tools/bench_writer.py

python-graphviz builds no records or tables, so its labels are formatted and escaped here, as its
users must do.
"""

from __future__ import annotations

import argparse
import gc
import html
import platform
import sys
import time
import tracemalloc
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import graphviz

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from dotgen import Cell, Field, Graph, Port, Record, Table, Text

Rows = Iterable[tuple[str, str, str]]  # nodes: key, text, colour; edges: tail, head, text
Writer = Callable[[str, Rows, Rows], str]

WORKLOADS = ("plain", "tooltips", "records", "tables")
COLORS = ("lightblue", "pink", "#ffe4b5", "#98fb98", "white", "gray90", "#d8bfd8")
CLUSTER_SIZE = 50
RECORD_ESCAPES = str.maketrans({char: "\\" + char for char in "{}<>|\\"})


def nodes(size: int) -> Iterator[tuple[str, str, str]]:
    """Yield nodes that each have a label of their own."""
    for i in range(size):
        yield f"n{i}", f"Conv {i}", COLORS[i % len(COLORS)]


def edges(size: int) -> Iterator[tuple[str, str, str]]:
    """Yield two edges for each node, again with labels of their own."""
    for i in range(2 * size):
        yield f"n{i // 2}", f"n{(i // 2 + 1 + i % 2 * 6) % size}", f"f32[{i}]"


def with_dotgen(workload: str, nodes: Rows, edges: Rows) -> str:
    g = Graph()
    if workload == "records":
        for key, text, _ in nodes:
            inputs = [Field("lhs", port="a"), Field("rhs", port="b")]
            g.node(key, Record([inputs, text, Field("out", port="y")]))
        for tail, head, text in edges:
            g.edge(Port(tail, "y"), Port(head, "a"), text)
        return str(g)
    if workload == "tables":
        for i, (key, text, color) in enumerate(nodes):
            if i % CLUSTER_SIZE == 0:
                cluster = g.cluster(f"block {i}")
            title = Cell(Text(text, bold=True), colspan=2, bgcolor=color)
            cluster.node(key, Table([[title], ["shape", "8x16"]], border=0))
    elif workload == "tooltips":
        for key, text, color in nodes:
            g.node(key, text, shape="box", style="filled", fillcolor=color, tooltip=f"{text}: 3x3")
    else:
        for key, text, color in nodes:
            g.node(key, text, shape="box", style="filled", fillcolor=color)
    for tail, head, text in edges:
        g.edge(tail, head, text)
    return str(g)


def with_graphviz(workload: str, nodes: Rows, edges: Rows) -> str:
    g = graphviz.Digraph()
    if workload == "records":
        for key, text, _ in nodes:
            record = f"{{{{<a>lhs|<b>rhs}}|{text.translate(RECORD_ESCAPES)}|<y>out}}"
            g.node(key, record, shape="record")
        for tail, head, text in edges:
            g.edge(tail + ":y", head + ":a", text)
        return g.source
    if workload == "tables":
        clusters = []
        for i, (key, text, color) in enumerate(nodes):
            if i % CLUSTER_SIZE == 0:
                title = {"label": f"block {i}"}
                clusters.append(graphviz.Digraph(f"cluster_{i}", graph_attr=title))
            table = (
                f'<<TABLE BORDER="0"><TR><TD COLSPAN="2" BGCOLOR="{html.escape(color)}">'
                f"<B>{html.escape(text)}</B></TD></TR><TR><TD>shape</TD><TD>8x16</TD></TR></TABLE>>"
            )
            clusters[-1].node(key, table, shape="plain")
        while clusters:
            g.subgraph(clusters.pop())
    elif workload == "tooltips":
        for key, text, color in nodes:
            g.node(key, text, shape="box", style="filled", fillcolor=color, tooltip=f"{text}: 3x3")
    else:
        for key, text, color in nodes:
            g.node(key, text, shape="box", style="filled", fillcolor=color)
    for tail, head, text in edges:
        g.edge(tail, head, text)
    return g.source


def seconds(writer: Writer, workload: str, size: int) -> float:
    """Return the CPU time that it takes to build a graph and turn it into a str."""
    data = list(nodes(size)), list(edges(size))
    gc.collect()
    start = time.process_time()
    text = writer(workload, *data)
    spent = time.process_time() - start
    if text.count(" -> ") != 2 * size:
        raise SystemExit(f"{writer.__name__} did not write every edge of {workload}")
    return spent


def peak_bytes(writer: Writer, workload: str, size: int) -> int:
    """Return the peak of memory. The input is made as it is used, so what is kept of it counts."""
    gc.collect()
    tracemalloc.start()
    writer(workload, nodes(size), edges(size))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def row(workload: str, size: int, rounds: int) -> str:
    """Measure one workload. The runs take turns, so that a busy machine slows them alike."""
    runs = (with_dotgen, size), (with_graphviz, size), (with_dotgen, size // 10)
    times = [[seconds(writer, workload, n) for writer, n in runs] for _ in range(rounds)]
    ours, theirs, tenth = map(min, zip(*times))
    our_peak, their_peak = (peak_bytes(writer, workload, n) for writer, n in runs[:2])
    return (
        f"| {workload} | {ours * 1e3:,.0f} | {theirs * 1e3:,.0f} | {theirs / ours:.1f}x "
        f"| {our_peak / 1e6:.1f} | {their_peak / 1e6:.1f} | {our_peak / their_peak:.1f}x "
        f"| {ours / tenth:.0f}x |"
    )


def main() -> None:
    """Print the table."""
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--sizes", type=int, nargs="+", default=[20_000], help="in nodes")
    parser.add_argument("--workloads", nargs="+", choices=WORKLOADS, default=WORKLOADS)
    parser.add_argument("--rounds", type=int, default=7)
    options = parser.parse_args()
    print(f"Python {platform.python_version()} on {platform.system()} {platform.machine()}")
    for size in options.sizes:
        print(f"\n{size:,} nodes\n")
        print("| Workload | dotgen, ms | graphviz, ms | Lead | dotgen, MB | graphviz, MB ", end="")
        print("| Memory | Time over a tenth's |\n" + "|---" * 8 + "|")
        for workload in options.workloads:
            print(row(workload, size, options.rounds), flush=True)


if __name__ == "__main__":
    main()
