"""A float ONNX model must count as its converted, quantised and optimised forms do."""

import pytest

from dotgen import flow
from sheets import by_module, rows, total
from support import framework

torch, onnx, runtime = framework("torch"), framework("onnx"), framework("onnxruntime")
nn = torch.nn
pytestmark = [pytest.mark.filterwarnings("ignore"), pytest.mark.filterwarnings("error:heat")]
X = torch.ones(1, 3, 8, 8)


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.norm, self.up, self.down = nn.LayerNorm(32), nn.Linear(32, 64), nn.Linear(64, 32)

    def forward(self, x):
        return x + self.down(self.up(self.norm(x)).relu())


class Net(nn.Module):
    def __init__(self, channels=16):
        super().__init__()
        grow = nn.Upsample(scale_factor=2)
        self.stem = nn.Sequential(nn.Conv2d(3, channels, 3), nn.ReLU(), grow)
        self.conv, self.head = nn.Conv2d(channels, 32, 3, 2), nn.Linear(32, 10)
        self.blocks = nn.ModuleList([Block(), Block()])
        torch.manual_seed(0)
        for parameter in self.parameters():  # or an exporter would merge the equal ones
            nn.init.normal_(parameter, std=0.2)

    def forward(self, x):
        x = self.conv(self.stem(x)).flatten(2).transpose(1, 2)
        for block in self.blocks:
            x = block(x)
        return self.head(x.mean(1))


def export(model, path, dynamo):
    torch.onnx.export(
        model.eval(), (X,), path, input_names=["x"], dynamo=dynamo, external_data=False
    )
    return str(path)


@pytest.fixture(scope="module", params=[True, False], ids=["dynamo", "legacy"])
def floats(request, tmp_path_factory):
    return export(Net(), tmp_path_factory.mktemp("forms") / "float.onnx", request.param)


def fp16(source, target):
    from onnxruntime.transformers.float16 import convert_float_to_float16

    onnx.save(convert_float_to_float16(onnx.load(source), keep_io_types=True), target)


def qdq(source, target, form="QDQ"):
    from onnxruntime import quantization

    class Samples(quantization.CalibrationDataReader):
        left = iter([{"x": X.numpy()}])

        def get_next(self):
            return next(self.left, None)

    form = quantization.QuantFormat[form]
    quantization.quantize_static(source, target, Samples(), form, per_channel=True)


def qoperator(source, target):
    qdq(source, target, "QOperator")


def dynamic(source, target):
    from onnxruntime.quantization import quantize_dynamic

    quantize_dynamic(source, target, per_channel=True)


def four_bits(source, target):
    from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer

    quantiser = MatMulNBitsQuantizer(onnx.load(source), block_size=16, is_symmetric=False)
    quantiser.process()
    onnx.save(quantiser.model.model, target)


def optimised(source, target, feed=None):
    """Returns the path of a profile."""
    options = runtime.SessionOptions()
    options.optimized_model_filepath = options.profile_file_prefix = str(target)
    options.enable_profiling, options.intra_op_num_threads = True, 1
    session = runtime.InferenceSession(source, options)
    for _ in range(3):
        session.run(None, feed or {"x": X.numpy()})
    return session.end_profiling()


@pytest.mark.parametrize("convert", [fp16, qdq, qoperator, dynamic, four_bits, optimised])
def test_each_module_has_the_counts_of_the_float_model(floats, convert, tmp_path):
    convert(floats, form := str(tmp_path / "form.onnx"))
    modules = Net().named_modules()
    params = {name: sum(p.numel() for p in module.parameters(False)) for name, module in modules}
    assert by_module(form, "params") == {name: count for name, count in params.items() if count}
    assert by_module(form, "flops") == by_module(floats, "flops")


def test_an_optimised_cnn_has_all_its_time_and_says_if_it_is_padded(tmp_path):
    source, form = export(Net(channels=20), tmp_path / "m.onnx", False), tmp_path / "form.onnx"
    found = rows(form, heat=optimised(source, form))
    assert all(row["flops"] and row["seconds"] for row in found if row["type"] == "Conv")
    is_padded = total(form, "params") > total(source, "params")
    assert ("to fill its blocks" in flow.text(form, "summary")) == is_padded


def test_a_product_whose_module_is_lost_is_reported(tmp_path):
    model = Net()
    model.blocks[1].down.bias = None
    optimised(export(model, tmp_path / "m.onnx", True), form := tmp_path / "form.onnx")
    assert "2,048 are in products for which the file names no" in flow.text(form, "summary")


@pytest.mark.parametrize("first", ["", "same = Identity(t)"], ids=["unchanged", "changed"])
def test_nameless_nodes_get_their_own_time_in_both_files(first, tmp_path):
    t = "same" if first else "t"
    nodes = f"{first} large = MatMul(x, x) small = MatMul({t}, {t}) y = Mul(large, small)"
    model = parsed("float[400,400] x, float[1,1] t", nodes)
    model.graph.output[0].CopyFrom(onnx.helper.make_tensor_value_info("y", 1, (400, 400)))
    onnx.save(model, source := tmp_path / "m.onnx")
    feed = {"x": torch.ones(400, 400).numpy(), "t": torch.ones(1, 1).numpy()}
    heat = optimised(source, form := tmp_path / "form.onnx", feed)
    in_source, in_form = (
        {r["id"]: r["seconds"] for r in rows(f, heat=heat)} for f in (source, form)
    )
    assert in_source.items() >= in_form.items()
    assert in_form["large"] and in_form["small"]


def parsed(inputs, nodes, constants="", functions="", version=9):
    opsets = '["" : 17, "com.microsoft" : 1, "local" : 1]'
    header = f"<ir_version: {version}, opset_import: {opsets}>"
    stored = f"<{constants}>" if constants else ""
    return onnx.parser.parse_model(
        f"{header} g ({inputs}) => (y) {stored} {{ {nodes} }} {functions}"
    )


@pytest.mark.parametrize(
    ("inputs", "node", "result", "flops"),
    [
        ("float[1,10,10,3] x, float[8,5,5,3] w", "NhwcConv(x, w)", "[1,6,6,8]", 288 * 150),
        ("float[1,10,10,3] x, float[8,3,5,5] w", "NhwcFusedConv(x, w)", "[1,6,6,8]", 288 * 150),
        (
            "float[2,3,32] x, float[2,50,4,2,8] w",
            "MultiHeadAttention<num_heads=4>(x, w)",
            "[2,3,32]",
            38_400,
        ),
    ],
)
def test_other_layouts(inputs, node, result, flops):
    row = rows(parsed(inputs, f"y = com.microsoft.{node}"))[2]
    assert (row["output"], int(row["flops"])) == (f"f32{result}", flops)


def test_the_factors_of_a_resize_are_shown_and_are_no_parameters():
    model = parsed("float[1,4,h,w] x", "y = Resize(x, , s)", "float[4] s = {1, 1, 2, 2}")
    assert total(model, "params") == total(model, "bytes") == 0
    assert "scales=[1.0,1.0,2.0,2.0]" in flow.text(model, "list")


@pytest.mark.parametrize(
    ("node", "implied", "other"),
    [
        ("Conv{}(x, w)", "<kernel_shape=[3]>", "<strides=[2]>"),
        ("Transpose{}(x)", "<perm=[2,1,0]>", "<perm=[0,2,1]>"),
        ("ReduceMean{}(x)", "<axes=[0,1,2]>", "<axes=[0,1]>"),
    ],
)
def test_an_attribute_that_the_shapes_imply_is_no_change(node, implied, other):
    inputs = "float[1,1,9] x, float[1,1,3] w"
    bare, same, changed = (parsed(inputs, "y = " + node.format(a)) for a in ("", implied, other))
    assert not flow.diff(bare, same) and not flow.diff(same, bare)
    assert flow.diff(bare, changed) and flow.diff(same, changed)


def test_a_renumbered_function_is_compared_by_its_body():
    def calling(number, operator):
        header = '<domain: "local", opset_import: ["" : 17]>'
        function = f"{header} Block_{number} (a) => (b) {{ b = {operator}(a) }}"
        return parsed("float[2] x", f"y = local.Block_{number}(x)", functions=function)

    assert not flow.diff(calling(1, "Relu"), calling(2, "Relu"))
    assert flow.diff(calling(1, "Relu"), calling(2, "Tanh")).added == ["Block_2/b"]


def test_an_input_with_a_default():
    def adding(inputs, version=9):
        return parsed(inputs, "y = Add(x, w)", "float[2] w = {1, 2}", version=version)

    closed, open_ = adding("float[2] x"), adding("float[2] x, float[2] w")
    assert "w  f32[2], with a default" in flow.text(open_, "summary")
    assert flow.diff(open_, closed).changed == [("w", "w")]
    assert not flow.diff(adding("float[2] x, float[2] w", version=3), closed)
    baseline = flow.load(closed)
    del baseline.notes["knows"]  # as 1.1 stored it
    assert not flow.diff(baseline, open_)
