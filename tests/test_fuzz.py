"""Seeded mutations of real files: each is drawn, or refused with GraphError.

$DOTGEN_FUZZ_ROUNDS sets the number of mutations of each file, for a long run.
"""

import copy
import gzip
import io
import json
import os
import random
import warnings

import pytest

from archives import PT2, members_of, zipped
from dotgen import GraphError, flow
from dotgen.flow.ir.files import Content
from dotgen.flow.readers import table as readers
from dotgen.plain import convert, edge_list, graphml, json_forms, neighbourhood
from support import DATA

ROUNDS = int(os.environ.get("DOTGEN_FUZZ_ROUNDS", "60"))
SEEDS = [
    "megengine/mlp_profile.json",
    "megengine/split_noopt_bare.json",
    "node-link/multigraph_links.json",
    "node-link/grid_tuple_ids.json",
    "onnx/handmade_oddities.onnx",
    "onnx/if_loop_legacy.onnx",
    "onnx/cond_dynamo.onnx",
    "program/version_1.json",
    "tvm/relay_0_19_if.json",
    "tvm/relay_0_19_tuple.graph.json",
    "tvm/relax_0_27_if.json",
]
ODD = [None, True, 0, -1, 1, 7, 2**70, 10**400, 1.5, float("nan"), "", "0", "\0\n<", [], {}, [[]]]
ODD += [[None], ["a"], {"a": []}, "cut", "Carried", "changed", "removed", "x" * 20_000]
KEYS = ["change", "role", "type", "label", "cluster", "shape", "part", "changes", "kernel_size"]


def mutated_bytes(data, rng):
    data = bytearray(data)
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(len(data) or 1)
        data[at : at + rng.choice([0, 1, 1, 1, 8])] = rng.randbytes(rng.choice([0, 1, 1, 1, 2]))
    return bytes(data[: rng.randrange(len(data) + 1)] if rng.random() < 0.05 else data)


def mutated_json(data, rng):
    document = json.loads(data)
    places, pending = [], [document]
    for item in pending:
        for key in item if isinstance(item, dict) else range(len(item)):
            places.append((item, key))
            pending += [item[key]] if isinstance(item[key], (dict, list)) else []
    donors = [copy.deepcopy(item[key]) for item, key in rng.choices(places, k=8)]
    for item, key in rng.sample(places, rng.randint(1, 2)):
        if isinstance(item, dict) and rng.random() < 0.15:
            item.pop(key)
        else:
            key = rng.choice(KEYS) if isinstance(item, dict) and rng.random() < 0.15 else key
            item[key] = copy.deepcopy(rng.choice(rng.choice([ODD, donors])))
    return json.dumps(document).encode()


def use(data, original, rng):
    """Return whether the data could be read. Once it has been, nothing may fail."""
    try:
        parsed = readers.parse(Content(io.BytesIO(data)))
        if not readers.is_model(parsed) and json_forms.recognises(parsed):
            return bool(str(convert.to_graph(json_forms.read(parsed))))
        source = readers.to_program(parsed)
    except GraphError as error:
        assert "\n" not in str(error)
        return False
    options = {"detail": rng.choice(["normal", "full"]), "fold": rng.choice([None, 1])}
    subjects = [source, *([flow.diff(original, source)] if original else [])]
    for subject in subjects:
        str(flow.draw(subject, labels=rng.choice(["card", "record", "table"]), **options))
        flow.text(subject, rng.choice(["tree", "list"]), **options)
    flow.text(source, rng.choice(["summary", "csv"]), **options)
    assert flow.load(json.loads(flow.text(source, "json"))) == source
    return True


@pytest.mark.parametrize("name", SEEDS)
def test_mutations(name):
    data = (DATA / name).read_bytes()
    original = None if name.startswith("node-link") else flow.load(DATA / name)
    outcomes = set()
    for number in range(ROUNDS):
        rng = random.Random(f"{name} {number}")
        mutate = mutated_json if name.endswith(".json") and number % 5 else mutated_bytes
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            outcomes.add(use(mutate(data, rng), original, rng))
    assert outcomes == {True, False}


@pytest.mark.filterwarnings("ignore")
def test_mutations_of_a_pt2():
    members, original = members_of(PT2), flow.load(PT2)
    documents = [name for name in members if name.endswith(("model.json", "weights_config.json"))]
    outcomes = set()
    for number in range(2 * ROUNDS):
        rng = random.Random(f"pt2 {number}")
        name = rng.choice(documents)
        if number % 4:
            data = zipped({**members, name: mutated_json(members[name], rng)})
        else:  # with only the JSON in it, a change often hits the archive's own records
            data = mutated_bytes(zipped({key: members[key] for key in documents}, 8), rng)
        outcomes.add(use(data, original, rng))
    assert outcomes == {True, False}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("model", "profile"),
    [("onnx/if_loop_legacy.onnx", "if_loop_ort"), ("torch/tiny.pt2.gz", "tiny_torch")],
)
def test_mutations_of_a_profile(model, profile):
    source = flow.load(DATA / model)
    data = gzip.decompress((DATA / f"profiles/{profile}.json.gz").read_bytes())
    outcomes = set()
    for number in range(2 * ROUNDS):
        rng = random.Random(f"{profile} {number}")
        heat = json.loads(mutated_json(data, rng))
        try:
            outcomes.add(bool(flow.text(source, rng.choice(["summary", "csv", "list"]), heat=heat)))
        except GraphError as error:
            assert "\n" not in str(error)
            outcomes.add(False)
    assert outcomes == {True, False}


@pytest.mark.filterwarnings("ignore")
def test_mutations_of_stored_costs():
    data = flow.text(DATA / "megengine/mlp_profile.json", "json", constants="inline").encode()
    for number in range(2 * ROUNDS):
        rng, document = random.Random(f"costs {number}"), json.loads(data)
        notes = json.loads(mutated_json(json.dumps(document["notes"]), rng))
        use(json.dumps({**document, "notes": notes}).encode(), None, rng)


PLAIN_SEEDS = {
    "csv": b'Title\n# note\nFrom,To,Weight,Label\na,"b, ""c""",2,"x\ny"\r\n\nb,a,3e9,\n',
    "blanks": b'a b {}\n"c d" a {\'weight\': 2}\n(0, 1) b {"color": "red"}\n',
    "arrows": b'a -> b -> c;\n"d e" -> a # why\n',
    "dashes": b'a -- b -- "c d";\nb -- a\n',
    "rules": b"a: b c\nb:\nc: a\n",
    "graphml": (DATA / "graphml/nested.graphml").read_bytes(),
    "lists.json": b'{"a": ["b", 1], "b": [], "c": {"a": {"weight": 2}}}',
    "pairs.json": b'[["a", "b"], ["b", [0, 1], 3], {"from": "a", "to": "c", "pos": [1, 2]}]',
    "adjacency.json": b'{"directed": false, "multigraph": false, "graph": [["name", "g"]], '
    b'"nodes": [{"id": 0}, {"id": 1}], "adjacency": [[{"id": 1}], [{"id": 0}]]}',
    "renamed.json": b'{"directed": true, "multigraph": true, "graph": {}, "v": [{"width": 9, '
    b'"n": 1}, {"n": 0}], "e": [{"weight": 2, "u": 0, "w": 1, "k": 0}]}',
}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", PLAIN_SEEDS)
def test_mutations_of_a_plain_graph(name):
    outcomes = set()
    for number in range(5 * ROUNDS):
        rng = random.Random(f"{name} {number}")
        try:
            if name.endswith(".json"):
                plain = json_forms.read(json.loads(mutated_json(PLAIN_SEEDS[name], rng)))
            elif name == "graphml":
                plain = graphml.read(mutated_bytes(PLAIN_SEEDS[name], rng))
            else:
                plain = edge_list.read(mutated_bytes(PLAIN_SEEDS[name], rng).decode("latin-1"))
            if number % 3 == 0:
                plain = neighbourhood.cut(plain, ["[a0]"], 1, 1)
            outcomes.add(bool(str(convert.to_graph(plain))))
        except GraphError as error:
            assert "\n" not in str(error)
            outcomes.add(False)
    assert outcomes == {True, False}
