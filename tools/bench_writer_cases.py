"""The benchmark's workloads, and how each library builds one and turns it into a str.

Only dotgen builds records and tables. For the others, the label is formatted and escaped here, as
their users must; plain labels are passed as they are, except to graphviz, which has an `escape`.
"""

from __future__ import annotations

import html
from collections.abc import Callable, Iterable, Iterator
from typing import Any

Rows = Iterable[tuple[str, str, str]]  # nodes: key, text, colour; edges: tail, head, text

ONLY_BESIDE_GRAPHVIZ = ("one-record", "table-ports", "table-links")
WORKLOADS = ("plain", "records", "tables", "escaping", "tooltips", *ONLY_BESIDE_GRAPHVIZ)
COLORS = ("lightblue", "pink", "#ffe4b5", "#98fb98", "white", "gray90", "#d8bfd8")
CLUSTER_SIZE = 50
RECORD_ESCAPES = str.maketrans({char: "\\" + char for char in "{}<>|\\"})


def nodes(workload: str, size: int) -> Iterator[tuple[str, str, str]]:
    """Every node has a label of its own, so that no cache of labels can help."""
    for i in range(size):
        text = f'say "{i}" & C:\\new\\x<T>\nσ | {{y}}' if workload == "escaping" else f"Conv {i}"
        yield f"n{i}", text, COLORS[i % len(COLORS)]


def edges(workload: str, size: int) -> Iterator[tuple[str, str, str]]:
    """Two edges for each node, again with labels of their own."""
    for i in range(2 * size):
        text = f'"t{i}" \\ a&b\n<?>' if workload == "escaping" else f"f32[{i}]"
        yield f"n{i // 2}", f"n{(i // 2 + 1 + i % 2 * 6) % size}", text


def record(text: str) -> str:
    return f"{{{{<a>lhs|<b>rhs}}|{text.translate(RECORD_ESCAPES)}|<y>out}}"


def tip(text: str) -> str:
    return f"{text}: 3x3, stride 2"


def is_entered(writer: str, workload: str) -> bool:
    """Whether a writer takes part. rustworkx has no tables."""
    if workload in ONLY_BESIDE_GRAPHVIZ:
        return writer in ("dotgen", "graphviz")
    return (writer, workload) != ("rustworkx", "tables")


def table(text: str, color: str) -> str:
    return (
        f'<TABLE BORDER="0"><TR><TD COLSPAN="2" BGCOLOR="{html.escape(color)}">'
        f"<B>{html.escape(text)}</B></TD></TR><TR><TD>shape</TD><TD>8x16</TD></TR></TABLE>"
    )


def table_with_ports(text: str) -> str:
    return (
        '<TABLE BORDER="0"><TR><TD PORT="a">lhs</TD><TD PORT="b">rhs</TD></TR>'
        f'<TR><TD PORT="y" COLSPAN="2">{html.escape(text)}</TD></TR></TABLE>'
    )


def table_with_links(key: str, text: str, color: str) -> str:
    link = f'HREF="{html.escape(key)}.html" TOOLTIP="{html.escape(tip(text))}"'
    return (
        f'<TABLE BORDER="0"><TR><TD {link}>{html.escape(text)}</TD></TR>'
        f'<TR><TD BGCOLOR="{html.escape(color)}">time</TD></TR></TABLE>'
    )


def with_dotgen(workload: str, nodes: Rows, edges: Rows) -> str:
    from dotgen import Cell, Field, Graph, Port, Record, Table, Text

    g = Graph()
    if workload == "records":
        for key, text, _ in nodes:
            inputs = [Field("lhs", port="a"), Field("rhs", port="b")]
            g.node(key, Record([inputs, text, Field("out", port="y")]))
    elif workload == "table-ports":
        for key, text, _ in nodes:
            cells = [Cell("lhs", port="a"), Cell("rhs", port="b")]
            g.node(key, Table([cells, [Cell(text, port="y", colspan=2)]], border=0))
    if workload in ("records", "table-ports"):
        for tail, head, text in edges:
            g.edge(Port(tail, "y"), Port(head, "a"), text)
        return str(g)
    if workload == "tables":
        for i, (key, text, color) in enumerate(nodes):
            if i % CLUSTER_SIZE == 0:
                cluster = g.cluster(f"block {i}")
            title = Cell(Text(text, bold=True), colspan=2, bgcolor=color)
            cluster.node(key, Table([[title], ["shape", "8x16"]], border=0))
    elif workload == "table-links":
        for i, (key, text, _) in enumerate(nodes):
            title = Cell(text, href=f"{key}.html", tooltip=tip(text))
            g.node(key, Table([[title], [Cell("time", bgcolor=f"#{i:06x}")]], border=0))
    elif workload == "tooltips":
        for key, text, color in nodes:
            g.node(key, text, shape="box", style="filled", fillcolor=color, tooltip=tip(text))
    else:
        if workload == "one-record":
            g.node("legend", Record("in", "out"))
        for key, text, color in nodes:
            g.node(key, text, shape="box", style="filled", fillcolor=color)
    for tail, head, text in edges:
        g.edge(tail, head, text)
    return str(g)


def with_graphviz(workload: str, nodes: Rows, edges: Rows) -> str:
    import graphviz

    g = graphviz.Digraph()
    if workload == "records":
        for key, text, _ in nodes:
            g.node(key, record(text), shape="record")
    elif workload == "table-ports":
        for key, text, _ in nodes:
            g.node(key, f"<{table_with_ports(text)}>", shape="plain")
    if workload in ("records", "table-ports"):
        for tail, head, text in edges:
            g.edge(tail + ":y", head + ":a", text)
        return str(g.source)
    if workload == "escaping":
        nodes = ((key, graphviz.escape(text), color) for key, text, color in nodes)
        edges = ((tail, head, graphviz.escape(text)) for tail, head, text in edges)
    if workload == "tables":
        clusters = []
        for i, (key, text, color) in enumerate(nodes):
            if i % CLUSTER_SIZE == 0:
                title = {"label": f"block {i}"}
                clusters.append(graphviz.Digraph(f"cluster_{i}", graph_attr=title))
            clusters[-1].node(key, f"<{table(text, color)}>", shape="plain")
        while clusters:
            g.subgraph(clusters.pop())
    elif workload == "table-links":
        for i, (key, text, _) in enumerate(nodes):
            g.node(key, f"<{table_with_links(key, text, f'#{i:06x}')}>", shape="plain")
    elif workload == "tooltips":
        for key, text, color in nodes:
            g.node(key, text, shape="box", style="filled", fillcolor=color, tooltip=tip(text))
    else:
        if workload == "one-record":
            g.node("legend", "in|out", shape="record")
        for key, text, color in nodes:
            g.node(key, text, shape="box", style="filled", fillcolor=color)
    for tail, head, text in edges:
        g.edge(tail, head, text)
    return str(g.source)


def with_gvdot(workload: str, nodes: Rows, edges: Rows) -> str:
    from gvdot import Dot, Markup, Port

    g = Dot(directed=True)
    if workload == "records":
        for key, text, _ in nodes:
            g.node(key, label=record(text), shape="record")
        for tail, head, text in edges:
            g.edge(Port(tail, "y"), Port(head, "a"), label=text)
        return str(g)
    if workload == "tables":
        for i, (key, text, color) in enumerate(nodes):
            if i % CLUSTER_SIZE == 0:
                cluster = g.subgraph(f"cluster_{i}").graph(label=f"block {i}")
            cluster.node(key, label=Markup(table(text, color)), shape="plain")
    elif workload == "tooltips":
        for key, text, color in nodes:
            g.node(key, **node_attributes(workload, text, color))
    else:
        for key, text, color in nodes:
            g.node(key, label=text, shape="box", style="filled", fillcolor=color)
    for tail, head, text in edges:
        g.edge(tail, head, label=text)
    return str(g)


def node_attributes(workload: str, text: str, color: str) -> dict[str, str]:
    if workload == "records":
        return {"label": record(text), "shape": "record"}
    if workload == "tables":
        return {"label": f"<{table(text, color)}>", "shape": "plain"}
    attrs = {"label": text, "shape": "box", "style": "filled", "fillcolor": color}
    if workload == "tooltips":
        attrs["tooltip"] = tip(text)
    return attrs


def edge_ports(workload: str) -> dict[str, str]:
    return {"tailport": "y", "headport": "a"} if workload == "records" else {}


def with_pydot(workload: str, nodes: Rows, edges: Rows) -> str:
    import pydot

    g = pydot.Dot()
    scope: Any = g
    for i, (key, text, color) in enumerate(nodes):
        if workload == "tables" and i % CLUSTER_SIZE == 0:
            scope = pydot.Cluster(str(i), label=f"block {i}")
            g.add_subgraph(scope)
        scope.add_node(pydot.Node(key, **node_attributes(workload, text, color)))
    ports = edge_ports(workload)
    for tail, head, text in edges:
        g.add_edge(pydot.Edge(tail, head, label=text, **ports))
    return str(g.to_string())


def with_pygraphviz(workload: str, nodes: Rows, edges: Rows) -> str:
    import pygraphviz

    scope = g = pygraphviz.AGraph(directed=True, strict=False)
    for i, (key, text, color) in enumerate(nodes):
        if workload == "tables" and i % CLUSTER_SIZE == 0:
            scope = g.add_subgraph(name=f"cluster_{i}", label=f"block {i}")
        scope.add_node(key, **node_attributes(workload, text, color))
    ports = edge_ports(workload)
    for tail, head, text in edges:
        g.add_edge(tail, head, label=text, **ports)
    return str(g.string())


def with_rustworkx(workload: str, nodes: Rows, edges: Rows) -> str:
    """It has neither clusters nor HTML labels, so it does not take the tables."""
    import rustworkx

    g = rustworkx.PyDiGraph()
    index = {key: g.add_node(node_attributes(workload, text, color)) for key, text, color in nodes}
    ports = edge_ports(workload)
    for tail, head, text in edges:
        g.add_edge(index[tail], index[head], {"label": text, **ports})
    return str(g.to_dot(lambda attrs: attrs, lambda attrs: attrs))


def with_f_strings(workload: str, nodes: Rows, edges: Rows) -> str:
    """The floor: no checks, and no escaping of plain labels."""
    lines = ["digraph {"]
    if workload == "records":
        lines += [f'{key} [label="{record(text)}", shape=record]' for key, text, _ in nodes]
        lines += [f'{tail}:y -> {head}:a [label="{text}"]' for tail, head, text in edges]
        return "\n".join([*lines, "}"])
    if workload == "tables":
        for i, (key, text, color) in enumerate(nodes):
            if i % CLUSTER_SIZE == 0:
                lines.append(f'{"}" if i else ""} subgraph cluster_{i} {{ label="block {i}"')
            lines.append(f"{key} [label=<{table(text, color)}>, shape=plain]")
        lines.append("}")
    elif workload == "tooltips":
        lines += [
            f'{key} [label="{text}", shape=box, style=filled, fillcolor="{color}", '
            f'tooltip="{tip(text)}"]'
            for key, text, color in nodes
        ]
    else:
        lines += [
            f'{key} [label="{text}", shape=box, style=filled, fillcolor="{color}"]'
            for key, text, color in nodes
        ]
    lines += [f'{tail} -> {head} [label="{text}"]' for tail, head, text in edges]
    return "\n".join([*lines, "}"])


WRITERS: dict[str, Callable[[str, Rows, Rows], str]] = {
    "dotgen": with_dotgen,
    "graphviz": with_graphviz,
    "gvdot": with_gvdot,
    "pydot": with_pydot,
    "pygraphviz": with_pygraphviz,
    "rustworkx": with_rustworkx,
    "f-strings": with_f_strings,
}
