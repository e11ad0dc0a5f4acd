"""MLIR text: what is read, what a diff sees, logs of passes, and bad text."""

import gc
import gzip
import random
import re

import pytest

from dotgen import flow
from dotgen.flow.costs.measure import measure
from dotgen.flow.ir.graph import all_ops
from dotgen.flow.ir.operators import family
from dotgen.flow.model import AFTER, CAPTURED, GraphError
from dotgen.flow.readers.mlir import log, names
from support import DATA, ROOT, quick_and_slow

MLIR = DATA / "mlir"
MODELS = ["transformer", "cnn", "scan", "gradient"]
PASSES = ["cse", "tosa-to-linalg-named", "tosa-to-linalg", "symbol-dce"]
LAST_PASS = "linalg-fuse-elementwise-ops"


def sample(name):
    data = (MLIR / name).read_bytes()
    return (gzip.decompress(data) if name.endswith(".gz") else data).decode()


@pytest.fixture
def saved(tmp_path):
    def save(text, name="a.mlir"):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return tmp_path / name

    return save


def function(body, arguments="%x: tensor<4xf32>"):
    return f"func.func @main({arguments}) {{\n{body}\nreturn\n}}\n"


def ops_of(program, name="main"):
    return {op.id: op for f in program.functions if f.name == name for op in f.ops}


def test_a_transformer_gets_its_modules_and_counts(drawn):
    program = flow.load(MLIR / "transformer.mlir.gz")
    layer = 4 * (32 * 32 + 32) + 2 * 32 * 128 + 128 + 32 + 4 * 32
    products = 32 * (4 * 32 * 32 + 2 * 32 * 128 + 2 * 16 * 32)
    totals = measure(program).totals
    assert totals["params"] == 3 * layer + 2 * 100 * 32 + 100 + 2 * 32
    assert totals["flops"] == 2 * (3 * products + 32 * 32 * 100)
    product = next(op for op in all_ops(program) if op.type == "stablehlo.dot_general")
    assert product.scope == ("Transformer", "layer_0", "attn", "query")
    assert ops_of(program)[product.inputs[1][0]].name == "layer_0.attn.query.kernel"
    assert "layer_0–2 × 3" in flow.text(program, "summary")
    picture = flow.draw(program)
    assert len(drawn(picture).nodes) < 25
    assert "× 3" in str(picture) and "weight [2,16" not in str(picture)  # a bias, once broadcast


def test_a_cnn_has_its_constants_as_weights():
    program = flow.load(MLIR / "cnn.mlir.gz")
    totals = measure(program).totals
    assert totals["params"] == 27 * 8 + 2 * 36 * 8 + 3 * 8 + 90
    assert totals["flops"] == 2 * (256 * 27 * 8 + 2 * 64 * 36 * 8 + 80)
    families = {op.type.removeprefix("stablehlo."): family(op) for op in all_ops(program)}
    assert [families[name] for name in ("convolution", "reduce", "@relu", "reshape", "add")] == [
        "linear",
        "norm",
        "activation",
        "view",
        "arithmetic",
    ]


def test_weights_without_names_are_unknown(saved):
    bare = re.sub(
        r' loc\("[^"]*"\)', "", sample("transformer.mlir.gz").replace('= loc("', '=loc("')
    )
    assert "params unknown" in flow.text(saved(bare), "summary")
    assert not flow.diff(saved(bare), MLIR / "transformer.mlir.gz")


def test_running_statistics_are_no_parameters(saved):
    arguments = [
        f'%{kind}: tensor<4xf32> loc("v.{kind}.norm.a")' for kind in ("params", "batch_stats")
    ]
    program = flow.load(saved(function("a.b %params, %batch_stats", ", ".join(arguments))))
    assert [op.role for op in program.functions[0].ops] == ["constant", "constant", "op"]
    assert measure(program).totals["params"] == 4


def test_a_dynamic_size_leaves_flops_unknown(saved):
    type_ = "tensor<?x?xf32>"
    text = function(f"%0 = stablehlo.dot %x, %x : ({type_}, {type_}) -> {type_}", f"%x: {type_}")
    assert "Not counted in FLOPs: 1 op of unknown size" in flow.text(saved(text), "summary")


def test_loops_and_branches_have_bodies():
    program = flow.load(MLIR / "scan.mlir.gz")
    ops = {op.type: op for op in program.functions[0].ops}
    loop, case = ops["stablehlo.while"], ops["stablehlo.case"]
    assert list(loop.bodies) == ["cond", "body"]
    assert [value.shape for value in loop.outputs] == [(5, 8), (8, 8), (), (8,), (5,)]
    assert list(case.bodies) == ["branch 0", "branch 1", "branch 2"]
    last = ops_of(program, case.bodies["branch 2"]).values()
    captured = [case.inputs[op.notes["index"]] for op in last if op.type == CAPTURED]
    assert captured == [(loop.id, 3), ("%arg0", 0)]
    assert "2 ops in branches or loops" in flow.text(program, "summary")


@pytest.mark.parametrize("name", MODELS)
def test_both_forms_of_stablehlo_are_one_program(name):
    assert not flow.diff(MLIR / f"{name}.mlir.gz", MLIR / f"{name}.generic.mlir.gz", weights=True)


def test_tosa_and_linalg_are_counted_unless_a_product_may_hide_in_a_loop():
    convolution, product = 2 * 64 * 4 * 27, 2 * 64 * 4 * 5
    assert measure(flow.load(MLIR / "tosa.mlir")).totals["flops"] == convolution + product
    steps = dict(flow.passes(MLIR / "after.log.gz"))
    assert measure(steps["tosa-to-linalg"]).totals["flops"] == convolution + product
    assert "unknown cost (func.call, arith.mulf)" in flow.text(MLIR / "scf.mlir", "summary")


@pytest.mark.parametrize("kind", ["tensor", "memref"])
@pytest.mark.parametrize(
    ("name", "shapes", "multiply_adds"),
    [
        ("matmul_transpose_a", "3x2 3x5 2x5", 2 * 3 * 5),
        ("batch_matmul_transpose_b", "7x2x3 7x5x3 7x2x5", 7 * 2 * 3 * 5),
        ("matvec", "2x3 3 2", 2 * 3),
        ("batch_reduce_matmul", "7x2x3 7x3x5 2x5", 7 * 2 * 3 * 5),
        ("mmt4d", "2x3x4x8 5x3x6x8 2x5x4x6", 8 * 24 * 30),
        ("conv_2d_nhwc_hwcf", "1x6x6x3 3x3x3x8 1x4x4x8", 16 * 8 * 27),
        ("conv_2d_ngchw_gfchw", "1x2x3x6x6 2x4x3x3x3 1x2x4x4x4", 16 * 8 * 27),
    ],
)
def test_the_products_of_linalg(kind, name, shapes, multiply_adds, saved):
    a, b, c = (f"{kind}<{shape}xf32>" for shape in shapes.split())
    line = f"linalg.{name} ins(%a, %b : {a}, {b}) outs(%c : {c})"
    text = function(
        f"%r = {line} -> {c}" if kind == "tensor" else line, f"%a: {a}, %b: {b}, %c: {c}"
    )
    assert measure(flow.load(saved(text))).totals["flops"] == 2 * multiply_adds


BUFFER = "memref<4xf32>"
BUFFERS = f"%a: {BUFFER}, %b: {BUFFER}, %c: {BUFFER}, %i: index, %x: f32"
LOAD = f"%v = memref.load %b[%i] : {BUFFER}"


@pytest.mark.parametrize(
    ("text", "writer"),
    [
        (f"memref.store %x, %b[%i] : {BUFFER}", "memref.store"),
        (f"memref.store %x, %a[%i] : {BUFFER}", None),
        (f"%w = memref.load %b[%i] : {BUFFER}", None),
        (f"memref.copy %a, %b : {BUFFER} to {BUFFER}", "memref.copy"),
        (f"memref.copy %b, %a : {BUFFER} to {BUFFER}", None),
        (f"linalg.exp ins(%b : {BUFFER}) outs(%a : {BUFFER})", None),
        (f"linalg.x ins(%a : {BUFFER}) outs(%b, %c : {BUFFER}, {BUFFER})", "linalg.x"),
        (
            '"linalg.x"(%a, %b, %c) <{operandSegmentSizes = array<i32: 1, 2>}> '
            f": ({BUFFER}, {BUFFER}, {BUFFER}) -> ()",
            "linalg.x",
        ),
        (
            f"%s = memref.cast %b : {BUFFER} to memref<?xf32>\n"
            "memref.store %x, %s[%i] : memref<?xf32>",
            "memref.store",
        ),
        (f"scf.for %k = %i to %i step %i {{\nmemref.store %x, %b[%k] : {BUFFER}\n}}", "scf.for"),
        (f"scf.for %k = %i to %i step %i {{\n%w = memref.load %b[%k] : {BUFFER}\n}}", None),
    ],
)
def test_a_load_follows_the_last_write_to_its_memref(text, writer, saved):
    written = saved(function(f"{text}\n{LOAD}", BUFFERS))
    load = ops_of(flow.load(written))["%v"]
    after = [ref[0] for ref, name in zip(load.inputs, load.input_names) if name == AFTER]
    assert after == [writer] * bool(writer)
    reordered = saved(function(f"{LOAD}\n{text}", BUFFERS), "b.mlir")
    assert bool(flow.diff(written, reordered)) == bool(writer)


@pytest.mark.parametrize(
    ("type_", "dtype", "shape"),
    [
        ("tensor<?x3xui8>", "u8", (None, 3)),
        ("tensor<*xbf16>", "bf16", None),
        ("tensor<i1>", "bool", ()),
        ("tensor<2xcomplex<f32>>", "c64", (2,)),
        ("tensor<2xf32, #x.sparse<{a = 1}>>", "f32", (2,)),
        ("memref<0x4xf32, strided<[4, 1], offset: ?>>", "f32", (0, 4)),
        ("vector<[4]xf32>", "vector<[4] xf32>", None),
        ("!torch.vtensor<[1,?],si64>", "i64", (1, None)),
        ("!alias", "f16", (7,)),
        ("index", "index", None),
    ],
)
def test_types(type_, dtype, shape, saved):
    program = flow.load(saved("!alias = tensor<7xf16>\n" + function("", f"%x: {type_}")))
    (value,) = ops_of(program)["%x"].outputs
    assert (value.dtype, value.shape) == (dtype, shape)


@pytest.mark.parametrize(
    ("text", "data", "params"),
    [
        ("arith.constant 3 : index", 3, None),
        ("arith.constant true", True, None),
        ("arith.constant dense<0xFF800000> : tensor<f32>", "-inf", None),
        ("arith.constant dense<[[1, 2], [3, -4]]> : tensor<2x2xi32>", [1, 2, 3, -4], None),
        ('arith.constant dense<"0x0000803F00000040"> : tensor<2xf32>', [1.0, 2.0], 2),
        ("arith.constant dense<1.0> : tensor<8xf32>", 1.0, 8),
        ("arith.constant dense<0.0> : tensor<64x64xf32>", 0.0, None),
        ("arith.constant dense_resource<__elided__> : tensor<9x9xf32>", None, 81),
        (
            "torch.vtensor.literal(dense_resource<w> : tensor<9xf32>) : !torch.vtensor<[9],f32>",
            None,
            9,
        ),
        (
            '"tosa.const"() <{values = dense<"0x'
            + "00" * 400
            + '"> : tensor<100xf32>}> : () -> tensor<100xf32>',
            None,
            100,
        ),
    ],
    ids=range(10),
)
def test_constants(text, data, params, saved):
    program = flow.load(saved(function(f"%c = {text}")))
    op = ops_of(program)["%c"]
    assert (op.role, op.outputs[0].data, op.attrs) == ("constant", data, {})
    assert measure(program).totals.get("params") == params


def test_globals_and_nested_modules(saved):
    text = """module {
      memref.global "private" constant @w : memref<9x9xf32> = dense_resource<w>
      module @inner { func.func @f() { return } }
      func.func @main() {
        func.call @inner::@f() : () -> ()
        return
      }
    }
    {-# dialect_resources: { builtin: { w: "0x04000000AA" } } #-}"""
    program = flow.load(saved(text))
    assert [f.name for f in program.functions] == ["main", "inner::f", "module"]
    assert ops_of(program)["func.call"].bodies == {"calls": "inner::f"}
    assert measure(program).totals["params"] == 81
    summary = flow.text(program, "summary")
    assert "no op uses" not in summary and "output  func.call" not in summary
    other = saved(text.replace("AA", "BB"), "b.mlir")
    assert not flow.diff(saved(text), other)
    assert flow.diff(saved(text), other, weights=True)


def test_an_unknown_op_is_kept_and_its_type_is_not_guessed(saved):
    op = ops_of(flow.load(saved(function("%0 = my.peek %x at [3] {fast} : tensor<4xf32>"))))["%0"]
    assert op.inputs == (("%x", 0),)
    assert op.attrs == {"fast": True, "syntax": "% at [3]"}
    assert op.outputs[0].dtype is None


@pytest.mark.parametrize(
    ("name", "scope"),
    [
        ("jit(f)/jit(main)/a/b/dot_general[precision=x/y]", ("a", "b")),
        ("jit(f)/transpose(jvp(Net))/attn/qd,kd->qk/dot_general", ("transpose(jvp(Net))", "attn")),
        ("jit(f)/a/while/body/b/jit(relu)", ("a", "b")),
        ("add", ()),
    ],
)
def test_scopes(name, scope):
    assert names.scope_of(name) == scope


@pytest.mark.parametrize(
    ("name", "weight"),
    [
        ("variables['params']['head']['bias']", "head.bias"),
        ("params[0]['w']", "params.0.w"),
        ("state['linear']['kernel'].value", "state.linear.kernel"),
        ("model.layers[1].weight", "layers.1.weight"),
        ("state.opt_state[0].mu['head']['bias']", None),
        ("batch['weight']", None),
        ("x", None),
    ],
)
def test_names_of_weights(name, weight):
    assert names.weight_name(name) == weight


@pytest.mark.parametrize("name", ["transformer.mlir.gz", "scan.mlir.gz", "linalg.mlir.gz"])
def test_other_names_and_locations_are_no_change(name, saved):
    text = sample(name)
    values = sorted(set(re.findall(r"%\w+", text)))
    renamed = dict(zip(values, random.Random(0).sample(values, len(values))))
    text = re.sub(r"%\w+", lambda match: renamed[match[0]], text).replace("#map", "#other")
    assert not flow.diff(MLIR / name, saved(re.sub(r"loc\(#loc\d+\)", "loc(unknown)", text)))


def test_text_as_typed_and_as_printed_is_one_program():
    assert not flow.diff(MLIR / "scf.mlir", MLIR / "scf.printed.mlir.gz")


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("transformer.mlir.gz", "dot_general %35, %arg8", "dot_general %35, %arg4"),
        ("transformer.mlir.gz", "subtract %16, %17", "subtract %17, %16"),
        ("transformer.mlir.gz", "compare GE", "compare GT"),
        ("transformer.mlir.gz", "applies stablehlo.add", "applies stablehlo.minimum"),
        ("transformer.mlir.gz", "[DEFAULT, DEFAULT]", "[HIGH, DEFAULT]"),
        ("transformer.mlir.gz", "9.99999997E-7", "9.99999997E-6"),
        ("transformer.mlir.gz", "num_partitions = 1", "num_partitions = 2"),
        ("transformer.mlir.gz", "private @_take", "@_take"),
        ("cnn.mlir.gz", "dense<0.000000e+00> : tensor<8xf32>", "dense<1.0> : tensor<8xf32>"),
        ("scan.mlir.gz", "sine %2#3", "sine %0"),
        ("scan.mlir.gz", '> loc("w")', '> {mhlo.sharding = "{replicated}"} loc("w")'),
        ("scf.mlir", "fastmath<fast>", "fastmath<nnan>"),
        ("scf.mlir", "%i + 1", "%i + 2"),
        ("scf.mlir", "0] : memref<?x8xf32>\n  }", "0] : memref<?x8xf32>\naffine.yield {a}\n}"),
        ("scf.mlir", "0 to 8", "0 to 9"),
        ("scf.mlir", "@log(f32)", "@log(f64)"),
        ("scf.mlir", "%a: memref<?x8xf32>", "%a: memref<?x8xf32, 1>"),
        ("linalg.mlir.gz", "-> (d3)>", "-> (d2)>"),
    ],
)
def test_an_edit_is_a_change(name, old, new, saved):
    assert old in sample(name)
    assert flow.diff(MLIR / name, saved(sample(name).replace(old, new, 1)))


@pytest.mark.parametrize("name", quick_and_slow(["scan", "linalg", "gradient", "scf.printed"], 2))
def test_any_other_number_in_an_attribute_is_a_change(name, saved):
    text = re.sub(r"(?m)^#loc.*|loc\([^()]*(\([^()]*\))?\)", "", sample(f"{name}.mlir.gz"))
    before = flow.load(saved(text))
    numbers = list(re.finditer(r"(?<=[ \[<])\d+(?=[],> ])", text))
    for match in random.Random(1).sample(numbers, min(len(numbers), 25)):
        edited = f"{text[: match.start()]}{int(match[0]) + 1}{text[match.end() :]}"
        assert flow.diff(before, saved(edited)), text[match.start() - 60 : match.end()]


def test_layers_that_broadcast_a_weight_along_other_axes_are_no_repeat(saved):
    def picture(axes):
        square, lines = "tensor<4x4xf32>", []
        for at, axis in enumerate(axes):
            place = f'loc("layer_{at}/add")'
            lines += [
                f"%w{at} = stablehlo.constant dense<[1.0, 2.0, 3.0, {at}.0]> : tensor<4xf32>",
                f"%b{at} = stablehlo.broadcast_in_dim %w{at}, dims = [{axis}] : "
                f"(tensor<4xf32>) -> {square} {place}",
                f"%a{at} = stablehlo.add %x{at}, %b{at} : {square} {place}",
                f"%x{at + 1} = stablehlo.tanh %a{at} : {square} {place}",
            ]
        return str(flow.draw(saved(function("\n".join(lines), f"%x0: {square}"))))

    assert "× 40" in picture([0] * 40)
    assert "× 39" in picture([0] * 39 + [1])


def test_dumps_of_single_functions_are_gathered_by_pass():
    steps = flow.passes(MLIR / "after.log.gz")
    assert [name for name, _ in steps] == [*PASSES, LAST_PASS]
    assert [f.name for f in steps[0][1].functions] == ["main", "twice"]
    assert not flow.diff(steps[2][1], steps[3][1])
    assert not flow.diff(steps[-1][1], MLIR / "linalg.mlir.gz")


def test_a_dump_before_a_pass_is_the_result_of_the_last():
    after, before = (flow.passes(MLIR / f"{name}.log.gz") for name in ("after", "before"))
    assert [name for name, _ in before] == ["before cse", *PASSES]
    assert not flow.diff(before[0][1], MLIR / "tosa.mlir")
    assert not any(flow.diff(a, b) for (_, a), (_, b) in zip(after, before[1:]))


def test_logs_with_both_dumps_or_with_whole_modules():
    both = [name for name, _ in flow.passes(MLIR / "both.log.gz")]
    assert both == ["before cse", *PASSES[:3], "before symbol-dce", PASSES[3], LAST_PASS]
    whole = [name for name, _ in flow.passes(MLIR / "module.log.gz")]
    assert whole[:4] == [f"{name} @main" for name in PASSES[:3]] + ["cse @twice"]


@pytest.mark.parametrize(
    ("header", "name"),
    [
        ("// -----// IR Dump After CSE (cse) //----- //", "cse"),
        ("// -----// IR Dump After CSEPass: cse{a=1} //----- //", "cse"),
        ("// -----// IR Dump After CSE //----- //", "CSE"),
        ("// -----// IR Dump After mlir::iree::Fold (iree-fold) //----- //", "iree-fold"),
        ("// -----// IR Dump After {anonymous}::Fold () //----- //", "{anonymous}::Fold"),
        ("// *** IR Dump After CSE ***", "CSE"),
        ("// -----// IR Dump After CSE Failed (cse) //----- //", "cse (failed)"),
    ],
)
def test_headers(header, name):
    assert [found for found, _ in log.split(f"{header}\n{function('')}")] == [name]


def test_other_output_and_a_last_dump_that_is_cut_short(run, saved):
    noise = 'a.mlir:3:1: warning: "odd {\n  %0 = foo.bar\n  ^\n// -----// IR'
    text = "[INFO] starting\n" + sample("after.log.gz").replace("// -----// IR", noise)
    done = run(saved(text[: text.rindex("  return")], "a.log"))
    assert "tosa.conv2d →" in done.out and "could not be read" in done.out
    line = text.count("\n", 0, text.rindex("func.func", 0, text.rindex("  return"))) + 1
    assert f"line {line}: '{{' is not closed" in done.err


def test_a_log_with_no_break_spaces_in_a_header(saved):
    copied = saved(sample("after.log.gz").replace(" ", "\xa0", 9))
    assert [name for name, _ in flow.passes(copied)] == [*PASSES, LAST_PASS]


@pytest.mark.parametrize("line_end", ["\r", "\r\n", "\x1b[0m\n\x1b[1;32m"])
def test_a_log_as_a_terminal_left_it(run, saved, line_end):
    text = sample("after.log.gz")
    plain = run(saved(text, "a.log"))
    done = run(saved(text.replace("\n", line_end), "a.log"))
    assert done.code == 0 and done.out == plain.out


def test_the_manual_shows_what_a_log_prints(run):
    assert run(MLIR / "after.log.gz").out in (ROOT / "docs/mlir.md").read_text(encoding="utf-8")


def test_one_pass_is_a_diff(run):
    done = run(MLIR / "both.log.gz", "--pass", "cse", "-T", "summary")
    assert done.code == 0 and "tosa.add → nothing" in done.out


def test_the_dump_of_a_declaration_replaces_it(saved):
    header, declared = "// -----// IR Dump After P (p) //----- //\n", "func.func private @f()\n"
    text = (
        f"{header}module {{\n  {declared}  func.func @main() {{ return }}\n}}\n{header}{declared}"
    )
    (_, before), (_, after) = flow.passes(saved(text))
    assert not flow.diff(before, after)


def test_a_step_is_freed_without_the_collector():
    """The command line turns it off, so a cycle would keep every step of a log."""
    flow.load(MLIR / "scan.mlir.gz")
    gc.collect()
    gc.disable()
    try:
        flow.load(MLIR / "scan.mlir.gz")
        assert gc.collect() < 50
    finally:
        gc.enable()


def test_many_functions_do_not_make_many_steps():
    dumps = [
        f"// -----// IR Dump After P ({name}) //----- //\nfunc.func @f{at}() {{\n  return\n}}\n"
        for at in range(300)
        for name in "aba"
    ]
    steps = [(name, len(piece)) for name, piece in log.split("".join(dumps))]
    assert steps == [("a", 300), ("b", 300), ("a", 300)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (function("%0 = a.b %y : i32"), "line 2: '%y' is not defined"),
        (function("%0 = a.b\n%0 = a.b"), "line 3: '%0' is defined twice"),
        (function("") * 2, "line 5: '@main' is defined twice"),
        (function("%0 = a.b [%x)"), r"line 2: '\)' does not close the '\[' of line 2"),
        (function('%0 = a.b "x'), "line 2: a string is not closed"),
        (function("%0 = 5"), "line 2: expected the name of an op"),
        (function('%0 = "a.b"()'), "line 2: 'a.b' lacks its type"),
        (function('%0:2 = "a.b"() : () -> i32'), "line 2: the op names 2 results"),
        (function("%0:999999999 = a.b"), "line 2: .* more results than types"),
        (function("a.b " + "[" * 200), "line 2: .* limit of 100"),
        (function("cf.br ^bb1\n^bb1:"), "line 3: .*several blocks.*--lift-cf-to-scf"),
        ("module {\n}", "no function"),
        (b"ML\xefR\x0dMLIR21\0\1", "MLIR bytecode; print it as text with mlir-opt"),
        ("HloModule f\n\nENTRY main {\n  ROOT %a.1 = f32[] constant(1)\n}", "HLO text.*StableHLO"),
    ],
    ids=range(14),
)
def test_bad_text(text, message, saved, run):
    with pytest.raises(GraphError, match=message):
        flow.load(saved(text))
    assert re.search(message, run(saved(text)).err)


@pytest.mark.parametrize("end", ["\r\n", "\r", " "])
def test_however_lines_end(end, saved):
    assert not flow.diff(MLIR / "tosa.mlir", saved(sample("tosa.mlir").replace("\n", end)))


def test_the_deepest_regions_are_read(saved):
    program = flow.load(saved(function("a.b {\n" * 98 + "a.use %x\n" + "}\n" * 98)))
    assert len(program.functions) == 99


def test_aliases_of_aliases_stay_small(saved):
    aliases = "".join(f"#a{at + 1} = [#a{at}, #a{at}]\n" for at in range(200))
    program = flow.load(saved("#a0 = 1\n" + aliases + function("a.b {c = #a200}")))
    assert len(ops_of(program)["a.b"].attrs["c"]) <= 1000


PIECES = [*'(){}[]<>,:="%#@^!\n', "->", "loc(", "%0", "%0:2", "dense<", "tensor<", "9" * 5000, "x"]
FUZZED = ["scf.mlir", "tosa.mlir", "scan.mlir.gz", "scan.generic.mlir.gz", "after.log.gz"]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("seed", quick_and_slow(range(30), 5))
def test_damaged_text_is_read_or_refused(seed, saved):
    rng = random.Random(seed)
    whole = re.findall(r"[%\w.]+|\s+|.", re.sub(r"(?m)^#loc.*\n", "", sample(FUZZED[seed % 5])))
    read = 0
    for _ in range(40):
        tokens = list(whole)
        for _ in range(rng.randint(1, 2)):
            at = rng.randrange(len(tokens))
            tokens[at : at + rng.randint(0, 3)] = rng.choice([[], [rng.choice(PIECES + whole)]])
        try:
            steps = flow.passes(saved("".join(tokens)))
        except GraphError as error:
            assert re.search(r"line \d+: |it is neither", str(error))
        else:
            read += all(flow.text(program, "summary") for _, program in steps[-1:])
    assert read
