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
