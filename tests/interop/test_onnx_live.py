import gzip
import io
import tracemalloc

import pytest

from dotgen import flow
from dotgen.flow.model import GraphError
from dotgen.flow.readers import onnx as reader
from dotgen.flow.readers.onnx import definitions
from support import DATA, framework

onnx = framework("onnx")
numpy = framework("numpy")
helper, Tensor = onnx.helper, onnx.TensorProto


def both_ways(model):
    data = model.SerializeToString()
    program = reader.read(model)
    assert program == reader.read_file(io.BytesIO(data))
    assert model.SerializeToString() == data
    return program


def make(nodes=(), inputs=(), **more):
    return helper.make_model(helper.make_graph(nodes, "g", inputs, [], **more))


@pytest.mark.parametrize("path", sorted((DATA / "onnx").glob("*.onnx*")), ids=lambda p: p.name)
def test_a_live_model_reads_like_its_file(path):
    data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    assert reader.read(onnx.load_from_string(data)) == reader.read_file(io.BytesIO(data))


def test_only_models_are_recognised():
    for other in (onnx.GraphProto(), onnx.ModelProto):
        with pytest.raises(GraphError, match="cannot read a"):
            flow.load(other)
    with pytest.raises(GraphError, match="no graph"):
        flow.load(onnx.ModelProto())


def test_weights_are_not_copied():
    weight = onnx.numpy_helper.from_array(numpy.zeros(5_000_000, "float32"), "w")
    model = make([helper.make_node("Constant", [], ["c"], value=weight)], initializer=[weight])
    tracemalloc.start()
    try:
        ops = reader.read(model).functions[0].ops
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert [op.outputs[0].shape for op in ops] == [(5_000_000,)] * 2
    assert peak < 1_000_000


@pytest.mark.parametrize("raw", [False, True])
@pytest.mark.parametrize("code", [1, 2, 3, 4, 5, 6, 7, 9, 10, 11, 12, 13, 16])
def test_constants_of_every_plain_type(code, raw):
    array = numpy.array([0, 3, -2.5]).astype("float64" if code in (1, 10, 11, 16) else "int64")
    array = array.astype(helper.tensor_dtype_to_np_dtype(code))
    tensor = helper.make_tensor("w", code, [3], array.tobytes() if raw else array, raw=raw)
    (op,) = both_ways(make(initializer=[tensor])).functions[0].ops
    assert op.outputs[0].data == array.tolist()


def test_element_types_have_the_right_width():
    for name, code in Tensor.DataType.items():
        if name.startswith(("FLOAT", "INT", "UINT")) and name != "FLOAT":
            model = make(inputs=[helper.make_tensor_value_info("x", code, [])])
            dtype = reader.read(model).functions[0].ops[0].outputs[0].dtype
            assert dtype.replace("_", "") == name[0].lower() + name.lstrip("FLOATUIN").lower()


def test_floats_are_as_short_as_numpy_prints_them():
    numbers = numpy.random.default_rng(0).standard_normal(500).astype("float32") * 1e-3
    node = helper.make_node("Scaler", [], ["y"], scale=numbers.tolist())
    (op,) = both_ways(make([node])).functions[0].ops
    assert op.attrs["scale"] == [float(str(number)) for number in numbers]


def test_containers_and_sparse_weights():
    tensor = helper.make_tensor_type_proto(Tensor.FLOAT, ["n"])
    types = [
        helper.make_optional_type_proto(helper.make_sequence_type_proto(tensor)),
        helper.make_map_type_proto(Tensor.STRING, tensor),
    ]
    inputs = [helper.make_value_info(f"x{i}", kind) for i, kind in enumerate(types)]
    parts = helper.make_tensor("s", Tensor.FLOAT, [1], [1]), helper.make_tensor("", 7, [1], [0])
    model = make(inputs=inputs, sparse_initializer=[helper.make_sparse_tensor(*parts, [9, 9])])
    values = [op.outputs[0] for op in both_ways(model).functions[0].ops]
    assert [(value.dtype, value.shape) for value in values] == [
        ("optional<sequence<f32[n]>>", None),
        ("map<string, f32[n]>", None),
        ("f32", (9, 9)),
    ]


def test_the_table_of_defaults_agrees_with_the_standard():
    assert onnx.defs.onnx_opset_version() >= definitions.LATEST_OPSET
    unlisted = set()
    for schema in onnx.defs.get_all_schemas():
        for name, attribute in schema.attributes.items() if not schema.domain else ():
            if attribute.default_value.type:
                node = helper.make_node(schema.name, [], ["y"])
                node.attribute.append(attribute.default_value)
                if reader.read(make([node])).functions[0].ops[0].notes.get("defaults") != [name]:
                    unlisted.add(schema.name)
    # Leaving a default out can only make a diff report too much.
    rare = "DequantizePacked ImageDecoder LinearAttention LogCumSumExp Pack RNN StringNormalizer"
    assert unlisted <= {*rare.split(), "Unpack"}


def test_comparing_weights_takes_constant_memory(tmp_path):
    for name, last in (("a", 1), ("b", 2)):
        array = numpy.zeros(5_000_000, "float32")
        array[-1] = last
        onnx.save(make(initializer=[onnx.numpy_helper.from_array(array, "w")]), tmp_path / name)
    flow.diff(tmp_path / "a", tmp_path / "b", weights=True)  # what it imports must not count
    tracemalloc.start()
    try:
        assert flow.diff(tmp_path / "a", tmp_path / "b", weights=True).changed == [("w", "w")]
        assert tracemalloc.get_traced_memory()[1] < 1_000_000
    finally:
        tracemalloc.stop()
    assert not flow.diff(tmp_path / "a", onnx.load(tmp_path / "a"), weights=True)
