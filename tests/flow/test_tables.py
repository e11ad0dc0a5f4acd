"""A reader, a format or a metric takes one row, and then works everywhere."""

import pytest

from dotgen import flow
from dotgen.flow.costs.metric import Measurement, Metric
from dotgen.flow.costs.table import METRICS
from dotgen.flow.options import Medium
from dotgen.flow.outputs.table import FORMATS, Format
from dotgen.flow.readers import table as readers
from dotgen.flow.scene.build import scene_of
from programs import op, program, scene, transformer
from support import DATA

MODEL = DATA / "tvm/relay_0_19_residual.json"


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_reader(run, tmp_path, monkeypatch):
    def read(file):
        return program(*[op(name, "Input") for name in file.read().decode().split()])

    # It starts as a pickle does, but readers are asked before anything is refused.
    (tmp_path / "names").write_bytes(b"conv1\nrelu\n")
    row = readers.Reader("Names", readers.Takes.FILE, lambda head: b"relu" in head, read, "names")
    monkeypatch.setattr(readers, "READERS", (*readers.READERS, row))
    assert flow.load("names").source == "names"
    assert run("names", "-Tlist").out.startswith("@main(conv1: f32[2,8], relu: f32[2,8])")


def test_a_format(run, tmp_path, monkeypatch):
    def write(view):
        return "".join(f"{edge.tail} {edge.head}\n" for edge in scene_of(view).edges)

    monkeypatch.setitem(FORMATS, "pairs", Format(write, Medium.PICTURE, "prs"))
    monkeypatch.setenv("DOTGEN_DUMP_DIR", ".")
    monkeypatch.setenv("DOTGEN_DUMP_FORMAT", "pairs")
    text = flow.text(MODEL, "pairs")
    assert len(text.splitlines()) == str(flow.draw(MODEL)).count(" -> ")
    assert run(MODEL, "-o", "a.prs").code == 0
    assert flow.dump(MODEL, "b").name == "b.prs"
    assert [(tmp_path / name).read_text() for name in ("a.prs", "b.prs")] == [text, text]


def test_a_metric(monkeypatch):
    def measure(source, options):
        products = [o.id for o in source.functions[0].ops if o.type == "MatMul"]
        return Measurement({"main": dict.fromkeys(products, 1)})

    metric = Metric(measure, lambda options: True, "{:g} products".format, "{:g}".format, "none")
    monkeypatch.setitem(METRICS, "products", metric)
    shown = scene(transformer(20))
    (mlp,) = [box for box in shown.boxes if "up_0" in box.members]
    count = sum(member.startswith(("up", "down")) for member in mlp.members)
    assert mlp.tooltip.endswith(f"\n{count} products")
    assert f"{count} products ({count / 141:.0%})" in [line.text for line in mlp.label.lines]
    assert shown.scale[-1] == (None, "none")
    assert "# 1 products" in flow.text(transformer(20), "list")
