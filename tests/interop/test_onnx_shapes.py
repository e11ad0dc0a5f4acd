"""Inferred shapes against real runs: onnx's node tests, random graphs, and exported models."""

import importlib
import os
import random

import pytest

from dotgen import flow
from support import framework

numpy, onnx, onnxruntime = map(framework, ["numpy", "onnx", "onnxruntime"])
torch, transformers = framework("torch"), framework("transformers")
real_runs = importlib.import_module("real_runs")  # it needs the packages above
nn = torch.nn

pytestmark = pytest.mark.filterwarnings("ignore")
ROUNDS = int(os.environ.get("DOTGEN_FUZZ_ROUNDS", 150))


@pytest.fixture(scope="module")
def node_tests():
    return importlib.import_module("onnx.backend.test.case.node").collect_testcases(None)


def as_array(data):
    return onnx.numpy_helper.to_array(data) if isinstance(data, onnx.TensorProto) else data


@pytest.mark.parametrize(("stores_inputs", "share"), [(False, 0.75), (True, 0.85)])
def test_node_tests(node_tests, stores_inputs, share):
    """Many take axes and shapes as inputs, which only a stored value lets a rule follow."""
    total = full = 0
    for case in node_tests:
        model = onnx.ModelProto()
        model.CopyFrom(case.model)
        del model.graph.value_info[:]
        for output in model.graph.output:
            output.ClearField("type")
        inputs, outputs = ([*map(as_array, arrays)] for arrays in case.data_sets[0])
        for info, array in zip(model.graph.input, inputs):
            if stores_inputs and isinstance(array, (numpy.ndarray, numpy.generic)):
                tensor = onnx.numpy_helper.from_array(numpy.asarray(array), info.name)
                model.graph.initializer.append(tensor)
        values = {v.name: v for op in flow.load(model).functions[0].ops for v in op.outputs}
        real = {info.name: array for info, array in zip(model.graph.output, outputs)}
        verdict = real_runs.judge(values, real, {})
        assert not verdict.wrong, case.name
        total, full = total + verdict.total, full + verdict.full
    assert total > 2000
    assert full / total >= share


class RandomGraph:
    """Steps on a tensor `[n,2,h,w]`, in ONNX's own text. Not every graph can run."""

    def __init__(self, rng):
        self.rng, self.lines = rng, []
        self.lengths = []  # the values that a Reshape takes for sizes

    def add(self, op_type, *inputs, **attrs):
        name = f"v{len(self.lines)}"
        listed = ", ".join(f"{key} = {value!r}".replace("'", '"') for key, value in attrs.items())
        self.lines.append(
            f"{name} = {op_type} {f'<{listed}>' if attrs else ''} ({','.join(inputs)})"
        )
        return name

    def ints(self, *numbers):
        return self.add("Constant", value_ints=list(numbers))

    def pair(self, low, high):
        return [self.rng.randint(low, high) for _ in range(2)]

    def number(self, x, depth=2):
        """Arithmetic on the sizes of `x` and of the input, as a list of one."""
        rng = self.rng
        kind = rng.choice(["size", "size", "literal", *["int", "int", "float", "where"] * depth])
        if kind == "size":
            shape = self.add("Shape", rng.choice([x, "x"]))
            return self.add("Gather", shape, self.ints(rng.choice([0, 2, 3, -1])))
        if kind == "literal":
            return self.ints(rng.randint(-6, 9))
        a = self.number(x, depth - 1)
        if kind == "float":
            factor = self.add("Constant", value_floats=[rng.choice([0.5, 2.0, 3.0, 1.5, 0.3, 7.0])])
            a = self.add("Cast", a, to=1)
            for _ in range(rng.randint(1, 2)):
                a = self.add(rng.choice(["Mul", "Div", "Sub", "Add"]), a, factor)
            return self.add("Cast", self.add(rng.choice(["Floor", "Ceil", "Identity"]), a), to=7)
        b = self.number(x, depth - 1)
        if kind == "where":
            test = rng.choice(["Equal", "Less", "Greater", "LessOrEqual", "GreaterOrEqual"])
            return self.add("Where", self.add(test, a, b), a, self.ints(3))
        op_type = rng.choice(["Add", "Sub", "Mul", "Div", "Mod", "Min", "Max"])
        if op_type in ("Div", "Mod"):  # never by zero
            b = self.ints(rng.choice([2, 3, 7, -2]))
        return self.add(op_type, a, b)

    def window(self):
        attrs = {"kernel_shape": self.pair(1, 4), "strides": self.pair(1, 3)}
        if self.rng.random() < 0.3:
            attrs["dilations"] = self.pair(1, 2)
        if self.rng.random() < 0.3:
            return {**attrs, "auto_pad": self.rng.choice(["SAME_UPPER", "SAME_LOWER", "VALID"])}
        return {**attrs, "pads": [self.rng.randrange(k) for k in attrs["kernel_shape"] * 2]}

    def pool(self, x):
        op_type = self.rng.choice(["MaxPool", "AveragePool", "LpPool"])
        return self.add(op_type, x, ceil_mode=self.rng.randrange(2), **self.window())

    def convolve(self, x):
        attrs = self.window()
        weight = self.add("ConstantOfShape", self.ints(2, 2, *attrs["kernel_shape"]))
        return self.add(self.rng.choice(["Conv", "ConvTranspose"]), x, weight, **attrs)

    def slice(self, x):
        far = [self.ints(2**63 - 1), self.ints(-(2**63) + 1), self.ints(0), self.ints(-1)]
        start, end = (self.rng.choice([*far, *[self.number(x)] * 4]) for _ in range(2))
        step = self.ints(self.rng.choice([1, 1, 1, 2, 3, -1, -2]))
        return self.add("Slice", x, start, end, self.ints(self.rng.choice([2, -1])), step)

    def pad(self, x):
        amount = self.add("Min", self.add("Abs", self.number(x)), self.ints(9))
        pads = self.add("Concat", self.ints(0, 0, 1, 0, 0, 0, 0), amount, axis=0)
        return self.add("Pad", x, pads)

    def resize(self, x):
        scales = [self.rng.choice([0.5, 2.0, 1.5, 0.7, 1.1, 3.0]) for _ in range(2)]
        return self.add("Resize", x, '""', self.add("Constant", value_floats=[1.0, 1.0, *scales]))

    def reshape(self, x):
        self.lengths.append(self.number(x, self.rng.randrange(3)))
        sizes = [self.ints(-1), self.rng.choice([self.ints(0), *self.lengths[-1:] * 3])]
        self.rng.shuffle(sizes)
        return self.add("Reshape", x, self.add("Concat", self.ints(0, 2), *sizes, axis=0))

    def join(self, x):
        if self.rng.random() < 0.5:
            return self.add("Concat", x, self.slice(x), axis=self.rng.choice([2, 3]))
        return self.add("Add", x, self.add("Transpose", x, perm=[0, 1, 3, 2]))

    def count(self, x):
        start, limit = (self.add("Squeeze", self.number(x, 1)) for _ in range(2))
        self.add("Range", start, limit, self.add("Constant", value_int=self.rng.choice([1, 2, -3])))
        return x

    def model(self, step):
        x = step(self, "x")
        if self.rng.random() < 0.6:
            x = self.rng.choice(STEPS)(self, x)
        header = '<ir_version: 9, opset_import: ["" : 19]> g (float[n,2,h,w] x) => (y)'
        return "\n".join([header, "{", *self.lines, f"y = Identity ({x})", "}"])


SIDES = [1, 2, 3, 5, 6, 6, 10, 12, 12, 17]
STEPS = [
    getattr(RandomGraph, name)
    for name in ("pool", "convolve", "slice", "pad", "resize", "reshape", "join", "count")
]


@pytest.mark.parametrize("step", STEPS, ids=lambda step: step.__name__)
def test_random_graphs(step):
    ran = 0
    for seed in range(ROUNDS):
        rng = random.Random(f"{step.__name__} {seed}")
        graph = RandomGraph(rng)
        text = graph.model(step)
        model, shape = (
            onnx.parser.parse_model(text),
            (rng.randint(1, 3), 2, *rng.choices(SIDES, k=2)),
        )
        feeds = {"x": numpy.ones(shape, "f")}
        try:
            real = real_runs.run_all(model, feeds)
        except Exception as error:
            assert "ONNXRuntimeError" in str(error)
            continue
        ran += 1
        symbolic, sized = real_runs.check(model, feeds, real)
        assert not sized.wrong, f"{shape}\n{text}"
        # Formulas are promised only while no size comes out as 0 and every window fits.
        # A window that does not fit leaves a size unknown even when all are fixed.
        computed = [real[name] for name in graph.lengths if name in real]
        if all(array.size for array in real.values()) and all(computed) and sized.share == 1:
            assert not symbolic.wrong, f"{shape}\n{text}"
    assert ran > ROUNDS // 10


class Exported(nn.Module):
    def __init__(self, model):
        super().__init__()
        self.model = model

    def forward(self, x, mask=None):
        return (self.model(x) if mask is None else self.model(x, attention_mask=mask))[0]


class Scripted(nn.Module):
    def forward(self, x):
        grown, kept = x, x
        for _ in range(x.size(0)):
            grown, kept = torch.cat([grown, x], 1), kept + 1
        if x.sum() > 0:
            kept = kept[:, :1]
        return grown.relu(), kept.relu(), torch.stack(x.unsqueeze(1).expand(-1, 3, -1).unbind(1))


SMALL = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}
TEXT = {"input_ids": {0: "batch", 1: "seq"}, "attention_mask": {0: "batch", 1: "seq"}}
IMAGE, ANY_IMAGE = {"x": {0: "batch"}}, {"x": {0: "batch", 2: "height", 3: "width"}}
MODELS = {
    "Bert": ({**SMALL, "vocab_size": 9, "intermediate_size": 32}, TEXT),
    "GPT2": ({**SMALL, "vocab_size": 9, "use_cache": False}, TEXT),
    "ViT": ({**SMALL, "image_size": 56, "patch_size": 8, "intermediate_size": 32}, IMAGE),
    "Swin": ({"image_size": 56, "embed_dim": 8, "depths": [2, 2], "num_heads": [1, 2]}, ANY_IMAGE),
    "MobileNetV2": ({"depth_multiplier": 0.1}, ANY_IMAGE),
    "ResNet": ({"embedding_size": 8, "hidden_sizes": [8, 16], "depths": [1, 1]}, ANY_IMAGE),
}


def feeds_for(axes, batch, length):
    if axes is TEXT:
        return {name: numpy.ones((batch, length), "int64") for name in axes}
    return {"x": numpy.ones((batch, 3, 56, 56), "f")}


def export(name, path):
    settings, axes = MODELS[name]
    config = getattr(transformers, f"{name}Config")(**settings)
    model = Exported(getattr(transformers, f"{name}Model")(config)).eval()
    example = tuple(map(torch.from_numpy, feeds_for(axes, 2, 5).values()))
    torch.onnx.export(model, example, path, dynamo=False, input_names=[*axes], dynamic_axes=axes)
    return axes


def assert_inferred(path, feeds):
    symbolic, sized = real_runs.check(onnx.load(path), feeds)
    assert (symbolic.wrong, sized.wrong) == ([], [])
    assert symbolic.share >= 0.95
    assert sized.share >= 0.99


@pytest.mark.parametrize("name", MODELS)
def test_legacy_exports(name, tmp_path):
    axes = export(name, tmp_path / "model.onnx")
    for batch, length in [(1, 1), (3, 11)]:
        assert_inferred(tmp_path / "model.onnx", feeds_for(axes, batch, length))


@pytest.mark.parametrize("name", ["Bert", "GPT2", "ResNet"])
def test_fused_and_quantised_models(name, tmp_path):
    quantization = importlib.import_module("onnxruntime.quantization")
    plain, fused, changed = (str(tmp_path / f"{stem}.onnx") for stem in "abc")
    feeds = feeds_for(export(name, plain), 3, 11)

    def optimise(source, target, level):
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = getattr(onnxruntime.GraphOptimizationLevel, level)
        options.optimized_model_filepath = target
        onnxruntime.InferenceSession(source, options)

    class Calibration(quantization.CalibrationDataReader):
        def __init__(self):
            self.batches = iter([feeds])

        def get_next(self):
            return next(self.batches, None)

    optimise(plain, fused, "ORT_ENABLE_EXTENDED")
    assert "com.microsoft" in {node.domain for node in onnx.load(fused).graph.node}
    assert_inferred(fused, feeds)
    optimise(plain, fused, "ORT_ENABLE_BASIC")  # the quantiser needs the weights folded
    quantization.quantize_dynamic(fused, changed, weight_type=quantization.QuantType.QUInt8)
    assert_inferred(changed, feeds)
    optimise(changed, plain, "ORT_ENABLE_EXTENDED")
    assert_inferred(plain, feeds)
    for form in quantization.QuantFormat:
        unsigned = {"activation_type": quantization.QuantType.QUInt8}
        quantization.quantize_static(fused, changed, Calibration(), form, **unsigned)
        assert_inferred(changed, feeds)


def test_scripted_control_flow(tmp_path):
    path, axes = tmp_path / "model.onnx", {"x": {0: "n", 1: "m"}}
    model = torch.jit.script(Scripted())
    torch.onnx.export(
        model, torch.ones(2, 3), path, dynamo=False, input_names=["x"], dynamic_axes=axes
    )
    assert {"Loop", "If"} <= {node.op_type for node in onnx.load(path).graph.node}
    for sign in (1, -1):
        symbolic, sized = real_runs.check(onnx.load(path), {"x": numpy.full((4, 5), sign, "f")})
        assert (symbolic.wrong, sized.wrong) == ([], [])
        assert symbolic.share > 0.5


FUSED = {
    "Attention": ("float[b,s,8] x, float[8,24] w, float[24] c", "y", "<num_heads=2> (x, w, c)"),
    "MultiHeadAttention": (
        "float[b,s,8] q, float[b,t,8] k, float[b,t,12] v",
        "y",
        "<num_heads=2> (q, k, v)",
    ),
    "SkipLayerNormalization": ("float[b,s,8] x, float[8] g", 'y, "", "", z', "(x, x, g)"),
    "EmbedLayerNormalization": (
        "int32[b,s] ids, float[9,8] words, float[9,8] places, float[8] g",
        "y, z",
        '(ids, "", words, places, "", g, g, ids)',
    ),
    "FusedMatMul": (
        "float[s,b,4] x, float[b,t,4] w",
        "y",
        "<transBatchA=1, transB=1> (x, w)",
    ),
    "MatMulNBits": (
        "float[b,s,32] x, uint8[6,1,16] w, float[6] scale",
        "y",
        "<K=32, N=6, bits=4, block_size=32> (x, w, scale)",
    ),
}


@pytest.mark.parametrize("op_type", FUSED)
def test_fused_operators(op_type):
    inputs, outputs, call = FUSED[op_type]
    model = onnx.parser.parse_model(
        f'<ir_version: 9, opset_import: ["" : 19, "com.microsoft" : 1]> g ({inputs}) => (y)'
        f"{{ {outputs} = com.microsoft.{op_type} {call} }}"
    )
    feeds = {}
    for info in model.graph.input:
        tensor = info.type.tensor_type
        shape = [
            dim.dim_value or {"b": 3, "s": 5, "t": 7}[dim.dim_param] for dim in tensor.shape.dim
        ]
        feeds[info.name] = numpy.ones(shape, onnx.helper.tensor_dtype_to_np_dtype(tensor.elem_type))
    for verdict in real_runs.check(model, feeds):
        assert (verdict.wrong, verdict.share) == ([], 1)
