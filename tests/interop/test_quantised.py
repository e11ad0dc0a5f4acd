"""The recipes for a quantised model, run on what ONNX Runtime's own tools make."""

import re

import pytest

from dotgen import flow
from examples import blocks, enter_clone
from support import ROOT, framework

PAGE = ROOT / "docs/quantised.md"


@pytest.mark.filterwarnings("error:heat")
def test_the_recipes_in_the_docs(tmp_path, monkeypatch, capsys, dot):
    for name in ("torch", "onnx", "onnxruntime"):
        framework(name)
    enter_clone(tmp_path, monkeypatch)
    namespace = {}
    for block in blocks(PAGE, "python"):
        exec(block, namespace)
    printed = capsys.readouterr().out
    assert all(block in printed for block in blocks(PAGE, "text"))
    assert b">in i8<" in (tmp_path / "dtypes.svg").read_bytes()
    errors = namespace["errors"]
    assert len(errors) >= 4 and all(0 < error < 0.1 for error in errors.values())
    assert f"heat: {max(errors.values()):.3g}" in printed and "largest jumps in heat" in printed

    onnx = framework("onnx")
    convert = framework("onnxruntime.transformers.float16").convert_float_to_float16
    diff = flow.diff("float.onnx", convert(onnx.load("float.onnx"), keep_io_types=False))
    assert re.fullmatch(r"f32 → f16 × \d+", flow.text(diff, "summary").split("\n\n")[1])
