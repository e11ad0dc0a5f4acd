"""The formula of a real export's FLOPs equals torch's own count at any size."""

import pytest

from dotgen import flow
from dotgen.flow.costs.flops import measure_exactly
from sheets import value_of
from support import framework


@pytest.mark.parametrize("route", ["exported", "onnx"])
def test_strided_convolutions_of_any_image(route, tmp_path):
    torch = framework("torch")
    from torch.utils.flop_counter import FlopCounterMode

    layers = [torch.nn.Conv2d(3, 8, 3, 2, 1), torch.nn.Conv2d(8, 8, 3, 2, 1, groups=2)]
    model = torch.nn.Sequential(*layers, torch.nn.ConvTranspose2d(8, 4, 2, 2)).eval()
    example, axes = (torch.zeros(2, 3, 32, 48),), {0: "batch", 2: "height", 3: "width"}
    if route == "onnx":
        framework("onnx")
        source, names = tmp_path / "model.onnx", {"input_names": ["x"], "dynamic_axes": {"x": axes}}
        torch.onnx.export(model, example, source, dynamo=False, **names)
    else:
        dynamic = [dict.fromkeys(axes, torch.export.Dim.AUTO)]
        source = torch.export.export(model, example, dynamic_shapes=dynamic)
    program = flow.load(source)
    (image,) = [op.outputs[0] for op in program.functions[0].ops if op.role == "input"]
    measured, terms = measure_exactly(program)
    assert len(measured.gaps) == 1
    for shape in [(2, 3, 32, 48), (3, 3, 17, 9), (5, 3, 30, 31)]:
        with FlopCounterMode(display=False) as counter:
            model(torch.zeros(shape))
        sizes = {name: size for name, size in zip(image.shape, shape) if isinstance(name, str)}
        assert value_of(terms, sizes) == counter.get_total_flops()


@pytest.mark.parametrize(("width", "total"), [(8, "64·N FLOPs"), ("unk__2", "FLOPs unknown")])
def test_a_lone_size_with_no_name_is_n(width, total):
    onnx = framework("onnx")
    model = onnx.parser.parse_model(f"""
        <ir_version: 8, opset_import: ["": 17]>
        g (float[unk__1, {width}] x, float[8, 4] w) => (y)
        <int64[1] start = {{0}}, int64[1] end = {{1000000000}}> {{
            all = Slice(x, start, end, start)
            y = MatMul(all, w)
        }}""")
    summary = flow.text(model, "summary")
    assert summary.splitlines()[1].endswith(total)
    assert "f32[?," in summary and "--size x=N," in summary
