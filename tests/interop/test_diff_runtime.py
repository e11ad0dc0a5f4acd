"""Whenever an edit makes a real runtime give another result, the diff names the place.

$DOTGEN_EDITS sets the number of edits of each model, and $DOTGEN_EDIT_MODELS adds ONNX files.
"""

import copy
import faulthandler
import gzip
import multiprocessing
import os
import random
import warnings
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import pytest

from dotgen import flow
from support import DATA, framework

onnx, numpy, torch = framework("onnx"), framework("numpy"), framework("torch")
onnxruntime = framework("onnxruntime")
onnxruntime.set_default_logger_severity(4)
helper, numpy_helper, Tensor = onnx.helper, onnx.numpy_helper, onnx.TensorProto

EDITS = int(os.environ.get("DOTGEN_EDITS", "25"))
NAMES = ["gpt2_12l_dynamo.onnx.gz", "if_loop_legacy.onnx", "cond_dynamo.onnx"]
NAMES += ["lstm_traps_legacy.onnx", "resnet18_functions.onnx.gz"]
MODELS = [DATA / "onnx" / name for name in NAMES]
MODELS += map(Path, os.environ.get("DOTGEN_EDIT_MODELS", "").split())


def every_type():
    """A sum of constants of each type that the runtime can cast or dequantise."""
    codes = [*range(1, 8), *range(9, 14), 16, 17, 18, 19, 20, 21, 22]
    nodes = [helper.make_node("Softmax", ["x"], ["s"], axis=0)]
    tensors = [helper.make_tensor("one", Tensor.FLOAT, [], [1])]
    for code in codes:
        for dims in ([], [2, 20]):
            name = f"c{code}_{len(dims)}"
            tensors.append(helper.make_tensor(name, code, dims, [1] * (40 if dims else 1)))
            if code > 20:
                nodes.append(helper.make_node("DequantizeLinear", [name, "one"], [name + "f"]))
            else:
                nodes.append(helper.make_node("Cast", [name], [name + "f"], to=Tensor.FLOAT))
    nodes.append(helper.make_node("Sum", [node.output[0] for node in nodes], ["y"]))
    x, y = (helper.make_tensor_value_info(name, Tensor.FLOAT, [2, 20]) for name in "xy")
    graph = helper.make_graph(nodes, "g", [x], [y], tensors)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 21)], ir_version=10)


def old_softmax():
    steps = [("Softmax", "x", "a"), ("LogSoftmax", "a", "y")]
    nodes = [helper.make_node(kind, [a], [b], axis=1) for kind, a, b in steps]
    x, y = (helper.make_tensor_value_info(name, Tensor.FLOAT, [2, 3, 4]) for name in "xy")
    graph = helper.make_graph(nodes, "g", [x], [y])
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 12)], ir_version=8)


def graphs_of(model):
    """The main graph, its bodies and the local functions."""
    found = [model.graph, *model.functions]
    for graph in found:
        found += [a.g for node in graph.node for a in node.attribute if a.HasField("g")]
    return found


def any_node(model, rng, wanted=lambda node: True):
    graphs = [graph for graph in graphs_of(model) if any(map(wanted, graph.node))]
    graph = rng.choice(graphs)
    return graph, rng.choice([node for node in graph.node if wanted(node)])


def place(node):
    return {node.name, *node.output} - {""}


# Each edits a model in place, and returns the names of which the diff must have one.
def an_attribute(model, rng):
    _, node = any_node(model, rng, lambda node: any(a.type in (1, 2, 7) for a in node.attribute))
    attribute = rng.choice([a for a in node.attribute if a.type in (1, 2, 7)])
    if attribute.type == 1:
        attribute.f = attribute.f * 8 + 0.25
    elif attribute.type == 2:
        attribute.i = rng.choice([n for n in (-2, -1, 0, 1, 2) if n != attribute.i])
    else:
        attribute.ints[:] = rng.sample(list(attribute.ints), len(attribute.ints))
    return place(node)


def operand_order(model, rng):
    _, node = any_node(model, rng, lambda node: len(set(node.input)) > 1)
    a, b = rng.sample(range(len(node.input)), 2)
    node.input[a], node.input[b] = node.input[b], node.input[a]
    return place(node)


def two_weights(model, rng):
    first = rng.choice(model.graph.initializer)
    alike = [
        t for t in model.graph.initializer if (t.dims, t.data_type) == (first.dims, first.data_type)
    ]
    second = rng.choice([t for t in alike if t.name != first.name])
    swap, names = {first.name: second.name, second.name: first.name}, {first.name, second.name}
    for graph in graphs_of(model):
        for node in graph.node:
            if swap.keys() & node.input:
                node.input[:] = [swap.get(name, name) for name in node.input]
                names |= place(node)
    return names


def a_constant(model, rng):
    held = [(t, {t.name}) for t in model.graph.initializer]
    for graph in graphs_of(model):
        held += [(a.t, place(n)) for n in graph.node for a in n.attribute if a.HasField("t")]
    tensor, names = rng.choice(held)
    array = numpy_helper.to_array(tensor).copy()
    at = rng.randrange(array.size)
    array.flat[at] = 0 if array.flat[at] else 1
    tensor.CopyFrom(numpy_helper.from_array(array, tensor.name))
    return names


def an_edge(model, rng):
    graph, node = any_node(model, rng, lambda node: len(node.input) > 0)
    earlier = [
        name for other in graph.node[: list(graph.node).index(node)] for name in other.output
    ]
    outer = [value.name for value in model.graph.input]
    source, slot = rng.choice(earlier[-12:] or outer), rng.randrange(len(node.input))
    # In a body, the place may be named by the captured value that the node no longer reads.
    names = place(node) | (set() if graph is model.graph else {node.input[slot]})
    node.input[slot] = source
    return names


def an_operator(model, rng):
    others = {"Add": "Sub", "Mul": "Add", "Relu": "Abs", "Tanh": "Sigmoid", "Sub": "Add"}
    _, node = any_node(model, rng, lambda node: node.op_type in others)
    node.op_type = others[node.op_type]
    return place(node)


def the_branches(model, rng):
    _, node = any_node(model, rng, lambda node: node.op_type == "If")
    a, b = node.attribute
    a.name, b.name = b.name, a.name
    return place(node) | {n for g in (a.g, b.g) for inner in g.node for n in place(inner)}


def the_opset(model, rng):
    (standard,) = [opset for opset in model.opset_import if not opset.domain]
    standard.version = rng.choice([n for n in range(11, 23) if n != standard.version])
    return {name for graph in graphs_of(model) for node in graph.node for name in place(node)}


ONNX_EDITS = [an_attribute, operand_order, two_weights, a_constant, an_edge, an_operator]
ONNX_EDITS += [the_branches, the_opset]


def results(model):
    """None if the runtime refuses the model, which it may do by aborting."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        future = pool.submit(run_in_runtime, model.SerializeToString())
        return None if future.exception() else future.result()


def run_in_runtime(model):
    """For a few inputs, so that each branch is taken."""
    faulthandler.disable()
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    found, rng = [], numpy.random.default_rng(0)
    session = onnxruntime.InferenceSession(model, options)
    for shift in (-1, 1):
        feed = {}
        for value in session.get_inputs():
            shape = [size if isinstance(size, int) else 3 for size in value.shape]
            if value.type == "tensor(float)":
                feed[value.name] = (rng.standard_normal(shape) + shift).astype("float32")
            else:
                whole = numpy.ones(shape) if "mask" in value.name else rng.integers(0, 2, shape)
                feed[value.name] = numpy.array(whole + 2 * (not shape), value.type[7:-1])
        found += [(array.shape, array.tobytes()) for array in session.run(None, feed)]
    return found


@pytest.mark.parametrize(
    "source", [*MODELS, every_type, old_softmax], ids=lambda s: getattr(s, "name", None)
)
def test_edits_that_onnxruntime_notices(source):
    if callable(source):
        model = source()
    else:
        data = source.read_bytes()
        model = onnx.load_from_string(gzip.decompress(data) if source.suffix == ".gz" else data)
    expected, noticed = results(model), 0
    assert expected
    for number in range(EDITS):
        rng, edited = random.Random(number), copy.deepcopy(model)
        edit = ONNX_EDITS[number % len(ONNX_EDITS)]
        try:
            names = edit(edited, rng)
        except (IndexError, ValueError):  # the model has nothing of that kind
            continue
        if results(edited) in (None, expected):
            continue
        noticed += 1
        # Only a weight's own values need the flag.
        diff = flow.diff(model, edited, weights=edit is a_constant)
        ids = [*diff.added, *diff.removed, *(op_id for pair in diff.changed for op_id in pair)]
        found = [op_id for op_id in ids for name in names if op_id.split("#")[0].endswith(name)]
        assert found, (number, edit.__name__, sorted(names)[:5], diff)
    print(f"\n{noticed} of {EDITS} edits changed the result")
    assert noticed


class Mixed(torch.nn.Module):
    """Leaf modules, buffers, constants and writes in place."""

    def __init__(self):
        super().__init__()
        nn = torch.nn
        self.q, self.k, self.v = (nn.Linear(8, 8) for _ in range(3))
        self.layer = nn.TransformerEncoderLayer(8, 2, 8, 0.25, batch_first=True)
        self.norm, self.act = nn.BatchNorm1d(4), nn.LeakyReLU(0.1)
        self.register_buffer("order", torch.arange(64).reshape(2, 4, 8) % 8)

    def forward(self, x):
        mixed = (self.q(x) @ self.k(x).transpose(1, 2)).softmax(-1) @ self.v(x)
        early = mixed * 2
        mixed.narrow(2, 0, 4).mul_(3)
        late = torch.gather(mixed - 1, 2, self.order)
        y = self.act(self.norm(self.layer(early - late)))
        y.add_(early, alpha=2)
        return y / 3, torch.cat([late, mixed], 1)


def calls(module, wanted=lambda node: True):
    return [node for node in module.graph.nodes if node.op.startswith("call") and wanted(node)]


def numbers_of(node):
    return [at for at, arg in enumerate(node.args) if type(arg) in (int, float)]


def a_number(module, rng):
    node = rng.choice(calls(module, numbers_of))
    at = rng.choice(numbers_of(node))
    node.update_arg(at, node.args[at] + rng.choice([-1, 1]))
    return {node.name}


def argument_order(module, rng):
    node = rng.choice(calls(module, lambda node: len(node.all_input_nodes) > 1 < len(node.args)))
    node.args = (node.args[1], node.args[0], *node.args[2:])
    return {node.name}


def two_targets(module, rng):
    kind = "call_module" if calls(module, lambda node: node.op == "call_module") else "get_attr"
    a, b = rng.sample([node for node in module.graph.nodes if node.op == kind], 2)
    a.target, b.target = b.target, a.target
    return {node.name for end in (a, b) for node in [end, *end.users]}


def an_input(module, rng):
    node = rng.choice(calls(module, lambda node: node.all_input_nodes))
    earlier = list(module.graph.nodes)[: list(module.graph.nodes).index(node)]
    node.replace_input_with(rng.choice(node.all_input_nodes), rng.choice(earlier[-8:]))
    return {node.name}


def the_order(module, rng):
    """Move a write past the next call, or the one before, which no edge forbids."""
    write = rng.choice(
        calls(module, lambda node: str(node.target).split(".")[-2:][0].endswith("_"))
    )
    first, second = rng.choice([(write, write.next), (write.prev.prev, write)])
    second.append(first)
    return {first.name, second.name}


def a_setting(module, rng):
    path, inner = rng.choice(list(module.named_modules())[1:])
    names = [name for name, value in vars(inner).items() if type(value) in (bool, float, int)]
    name = rng.choice([name for name in names if not name.startswith("_")])
    value = getattr(inner, name)
    setattr(inner, name, not value if type(value) is bool else value * 2)
    return {path.partition(".")[0]}


def a_buffer(module, rng):
    module.order[0, rng.randrange(4), rng.randrange(8)] ^= 1
    return {"order"}


TORCH_EDITS = [a_number, argument_order, two_targets, an_input, the_order, a_setting, a_buffer]


def outputs(module):
    torch.manual_seed(0)
    try:
        module.graph.lint()
        module.recompile()
        with torch.no_grad():
            return [y.tolist() for y in copy.deepcopy(module)(torch.randn(2, 4, 8))]
    except Exception:  # any of many, for a graph that no longer makes sense
        return None


def exported(model):
    return torch.export.export(model, (torch.zeros(2, 4, 8),)).module(check_guards=False)


@pytest.mark.parametrize("trace", [torch.fx.symbolic_trace, exported])
def test_edits_that_torch_notices(trace):
    torch.manual_seed(0)
    warnings.simplefilter("ignore")
    module = copy.deepcopy(trace(Mixed().eval()))
    expected, noticed = outputs(module), 0
    assert expected
    for number in range(2 * EDITS):
        rng, edited = random.Random(number), copy.deepcopy(module)
        edit = TORCH_EDITS[number % len(TORCH_EDITS)]
        assert number or not flow.diff(module, edited)
        names = edit(edited, rng)
        if outputs(edited) in (None, expected):
            continue
        noticed += 1
        diff = flow.diff(module, edited)
        ids = {*diff.added, *diff.removed, *(op_id for pair in diff.changed for op_id in pair)}
        assert ids & names, (number, edit.__name__, names, diff)
    print(f"\n{noticed} of {2 * EDITS} edits changed the result")
    assert noticed
