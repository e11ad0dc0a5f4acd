"""Plain graphs, through the command line."""

import csv
import io
import json
import re

import pytest

from support import DATA

EDGES = [("New York", "é"), ("é", "c"), ("c", "New York")]


@pytest.fixture
def given(run, tmp_path):
    def call(content, *flags, name="in.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return run(tmp_path / name, *flags)

    return call


def edges_of(done):
    assert done.code == 0, done.err
    return re.findall(r'(?m)^ *"?(.*?)"? -[->] "?(.*?)"?(?: \[.*)?$', done.out)


def written(rows, **dialect):
    file = io.StringIO()
    csv.writer(file, **dialect).writerows(rows)
    return file.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        written(EDGES),
        "\ufeff" + written([("SOURCE", "Target"), *EDGES], delimiter=";", quoting=csv.QUOTE_ALL),
        written([["From x to y"], [], ("dst", "src"), *(e[::-1] for e in EDGES)], delimiter="\t"),
        '# from here to there\n"New York" é\né c # why\n\nc "New York"',
        "New York -> é -> c\nc->New York;",
        json.dumps(EDGES),
        json.dumps({"edges": [{"from": a, "to": b} for a, b in EDGES]}),
        json.dumps({a: [b] for a, b in EDGES}),
    ],
)
def test_each_form_gives_the_same_graph(content, given):
    done = given(content)
    assert (edges_of(done), done.err) == (EDGES, "")


@pytest.mark.parametrize(
    ("content", "code", "message"),
    [
        ('from,to,label\na,b,"x\ny"\nc\n', 1, "line 4: it has no 'to'"),
        ('from,to\na,"b\nc,d\n', 1, "line 2: a quoted cell"),
        ("a b\nNew York b\n", 1, "line 2: .*quotes"),
        ("é,a".encode("cp1252"), 1, "--encoding"),
        ("a,b".encode("utf-16-le"), 1, "--encoding"),
        ('<!DOCTYPE g [<!ENTITY e "x">]><graphml/>', 1, "entity 'e' is refused"),
        ("caller,callee\na,b\nb,c\n", 0, "--ends"),
        ("a,b\n#c,a\n", 0, "line 2 for a comment"),
        ('{"nodes": [{"id": "a", "deps": ["b"]}, {"id": "b"}]}', 0, "did not read 'deps'"),
        ('{"nodes": [{"id": "1"}, {"id": "0"}], "links": [[0, 1]]}', 0, "could be positions"),
    ],
)
def test_what_is_wrong_or_doubtful_is_said(content, code, message, given):
    done = given(content)
    assert (done.code, done.err.count("\n")) == (code, 1)
    assert re.search(message, done.err)


def test_ends_and_encoding(given):
    done = given("b;a\nx;é\n".encode("utf-16"), "--ends", "A,B", "--encoding", "utf-16")
    assert edges_of(done) == [("é", "x")]


def test_nested_graphml(run, drawn):
    out = run(DATA / "graphml/nested.graphml").out
    drawing = drawn(out)
    assert [cluster.lines for cluster in drawing.clusters] == [["Kitchen"]]
    assert sorted(line for node in drawing.nodes for line in node.lines) == ["Café & co", "b", "c"]
    assert all(part in out for part in ("b -> c [dir=none]", "orders", "lhead=", "shape=box"))


@pytest.mark.parametrize(
    "content",
    [
        "from,to,Image\na,b,secret",
        "a b {'image': 'secret'}",
        '<graphml><graph><node id="a"><data key="image">secret</data></node></graph></graphml>',
    ],
)
def test_the_guard_covers_every_format(content, given):
    done = given(content)
    assert (done.code, "secret" in done.out, "left out image" in done.err) == (0, False, True)


def test_data_is_not_layout(given):
    nodes = [{"id": 8, "name": "Ash", "width": 150, "height": 4}, {"id": 1}, {"id": 2}]
    links = [{"source": 0, "target": 1, "weight": 3e9}, {"source": 1, "target": 2, "weight": 5}]
    old = {"directed": True, "multigraph": False, "graph": [], "nodes": nodes, "links": links}
    done = given(json.dumps(old))
    parts = ('8 [label="Ash"]', "8 -> 1 [weight=100]", "1 -> 2 [weight=1]")
    assert all(part in done.out for part in parts)
    assert "height, width" in done.err and "scaled" in done.err


def test_a_neighbourhood_in_a_cycle(given, drawn):
    ring = "a b\nb c\nc d\nd e\ne a\nd x\n"
    drawing = drawn(given(ring, "--focus=c", "--depth=1", "--down=1").out)
    texts = sorted(node.lines[0] for node in drawing.nodes)
    assert texts == ["1 more edge", "2 more edges", "b", "c", "d"]
    assert len(drawn(given(ring, "--focus=c").out).nodes) == 6


def test_the_advice_after_a_timeout_works(given, dot):
    tangle = "".join(f"{i} {(i * k + 7) % 400}\n" for i in range(400) for k in (3, 11, 29))
    said = given(tangle, "-Tsvg", "--timeout=0.2").err
    assert "--fold" not in said
    for flags in ("-K sfdp", "--focus NAME --depth 1 --down 1"):
        assert flags in said
        assert "<svg" in given(tangle, "-Tsvg", *flags.replace("NAME", "7").split()).out


def test_a_weight_as_a_spreadsheet_spells_it(given):
    assert "a -> b [weight=100]" in given("from,to,weight\na,b,1E+02\n").out


def test_gephis_column_of_directions(given):
    rows = "Source,Target,Type\na,b,Undirected\nb,c,{}\n"
    assert given(rows.format("Undirected")).out.startswith("graph {")
    mixed = given(rows.format("Directed")).out
    assert re.findall(r"(\w) -> \w.*dir=none", mixed) == ["a"]


def test_dots_undirected_edges(given):
    done = given('a -- b -- "c d";\nb -- e\n')
    assert (edges_of(done), done.err) == ([("a", "b"), ("b", "c d"), ("b", "e")], "")
    assert done.out.startswith("graph {")


def test_a_makefiles_rules(given):
    done = given("app: lib, core\nlib:\tcore\ndocs:\n")
    assert (edges_of(done), done.err) == ([("app", "lib"), ("app", "core"), ("lib", "core")], "")
    assert "\n  docs\n" in done.out


def test_a_rule_is_not_taken_for_a_header(given):
    expected = [("all", "src"), ("all", "dst"), ("src", "a"), ("src", "b")]
    assert edges_of(given("all: src dst\nsrc: a b\n")) == expected


def test_a_root_has_no_parent(given):
    done = given("child,parent\nAnn,\nBob,Ann\n")
    assert edges_of(done) == [("Ann", "Bob")]
    assert "took line 2 for a root" in done.err
    assert "line 2: it has no 'parent'" in given("child,parent\nCy,\nBob,Ann\n").err


@pytest.mark.parametrize("row", ["a,b,{'weight': 2}", "a;b;note: c", "a\tb\t{'weight': 2}"])
def test_a_colon_in_a_later_cell_makes_no_rule(given, row):
    assert edges_of(given(row + "\n")) == [("a", "b")]
