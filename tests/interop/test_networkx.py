import itertools
import json
import re

import pytest

from dotgen import node_link
from support import framework

nx = framework("networkx")
np = framework("numpy")


def test_node_link_data_of_a_live_graph(drawn):
    g = nx.MultiDiGraph(name="live")
    g.add_node((0, "a"), cluster="left", width=np.float32(2), tensor=np.zeros(3))
    g.add_node(frozenset([1]), label="<one>")
    g.add_edges_from([((0, "a"), frozenset([1]))] * 2, weight=np.int64(3))
    graph = node_link.to_graph(nx.node_link_data(g))
    drawing = drawn(graph)
    assert sorted(node.lines[0] for node in drawing.nodes) == ["(0, 'a')", "<one>"]
    assert (len(drawing.edges), len(drawing.clusters)) == (2, 1)
    assert "weight=3" in str(graph)
    assert "tensor" not in str(graph)


@pytest.mark.filterwarnings("ignore:took each edge")
@pytest.mark.parametrize("kind", [nx.DiGraph, nx.MultiDiGraph])
def test_every_option_of_node_link_data(kind):
    g = kind([(2, 0), (0, 1), (2, 1)])
    nx.set_edge_attributes(g, 1, "count")
    renamed = {"source": "u", "target": "v", "name": "name", "key": "k", "edges": "e", "nodes": "n"}
    for count in range(len(renamed) + 1):
        for options in itertools.combinations(renamed.items(), count):
            text = str(node_link.to_graph(nx.node_link_data(g, **dict(options))))
            assert re.findall(r"(\d) -> (\d)", text) == [("2", "0"), ("2", "1"), ("0", "1")]


def test_each_format_that_networkx_writes(run, tmp_path):
    g = nx.DiGraph()
    g.add_weighted_edges_from([("a", "b", 2), ("b", "c", 3), ("c", "a", 4)])
    nx.write_graphml(g, tmp_path / "g.graphml")
    nx.write_edgelist(g, tmp_path / "g.edgelist")
    nx.write_edgelist(g, tmp_path / "g.csv", delimiter=",")
    nx.write_weighted_edgelist(g, tmp_path / "g.edges")
    for form in (nx.node_link_data, nx.adjacency_data, nx.to_dict_of_dicts):
        (tmp_path / form.__name__).write_text(json.dumps(form(g)))
    results = {(done.out.replace('"', ""), done.err) for done in map(run, tmp_path.iterdir())}
    assert results == {(str(node_link.to_graph(nx.node_link_data(g))), "")}
