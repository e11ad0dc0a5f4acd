"""Measure overviews, unfolded pictures and diffs of real models, and print Markdown.

    pip install -r tools/frameworks.txt
    python tools/benchmark_models.py [--dot PROGRAM ...] [--only pictures|growth]
    python tools/benchmark_models.py --summary minilm.onnx

Times are CPU seconds, Graphviz's included. Most of the run is spent waiting for the baselines.
"""

from __future__ import annotations

import argparse
import functools
import gc
import math
import os
import resource
import subprocess
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT))

import zoo  # noqa: E402
from dotgen import Graph, cli, flow  # noqa: E402

LIMIT = 120  # CPU seconds, after which a baseline is stopped


def cpu() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def seconds(work: Callable[[], object], rounds: int = 3) -> float:
    best = math.inf
    for _ in range(rounds):
        # Else every full collection would walk torch's objects, and be charged to dotgen.
        gc.collect()
        gc.freeze()
        start = cpu()
        work()
        best = min(best, cpu() - start)
    return best


def baseline(make_dot: Callable[[], str], dot: str) -> tuple[float, bool]:
    """The time to write DOT and lay it out, and whether that finished."""
    start = cpu()
    done = subprocess.run(
        [dot, "-Tsvg"],
        input=make_dot().encode(),
        capture_output=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CPU, (LIMIT, LIMIT)),
    )
    spent = cpu() - start
    if done.returncode and spent < LIMIT * 0.95:
        raise RuntimeError(f"the baseline failed: {done.stderr.decode()[:200]}")
    return min(spent, LIMIT), done.returncode == 0


def torch_drawer(graph: Any) -> str:
    from torch.fx.passes.graph_drawer import FxGraphDrawer

    module = getattr(graph, "graph_module", graph)
    return FxGraphDrawer(module, "model").get_dot_graph().to_string()


def plain_graph(path: Path) -> str:
    """A node for each op with only its type, and an edge for each use."""
    graph = Graph()
    for op in flow.load(path).functions[0].ops:
        graph.node(op.id, op.type)
        for ref in filter(None, op.inputs):
            graph.edge(ref[0], op.id)
    return str(graph)


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def picture_row(
    name: str, source: object, rival: Callable[[], str] | None, dots: list[str], **options: Any
) -> None:
    cells = []
    for dot in dots:
        ours = seconds(lambda dot=dot: flow.draw(source, **options).render(executable=dot))
        if rival is None:
            cells.append(f"{ours:.2f}")
            continue
        theirs, finished = baseline(rival, dot)
        over = "" if finished else ">"
        cells.append(f"{ours:.2f} against {over}{theirs:.3g} ({over}{theirs / ours:.3g}x)")
    svg = flow.draw(source, **options).render(executable=dots[0]).decode()
    counts = [part.partition("<")[0] for part in svg.split(">× ")[1:]]
    ops = sum(len(function.ops) for function in flow.load(source).functions)
    row(name, f"{ops:,}", f"{svg.count('class=' + chr(34) + 'node'):,}", ", ".join(counts), *cells)


def pictures(dots: list[str]) -> None:
    import onnx

    versions = [subprocess.run([dot, "-V"], capture_output=True).stderr.split()[4] for dot in dots]
    row("Input", "Ops", "Boxes", "×", *(f"Graphviz {version.decode()}" for version in versions))
    row(*["---"] * (4 + len(dots)))
    for layers in (12, 32):
        for form in (zoo.exported, zoo.decomposed, zoo.compiled):
            graph = form(*zoo.llama(layers))
            rival = functools.partial(torch_drawer, graph)
            picture_row(f"Llama-{layers}, {form.__name__}", graph, rival, dots)
    picture_row("Llama-32, backward", zoo.backward(*zoo.llama(32)), None, dots)
    picture_row(
        "Llama-32, exported, `--fold none`", zoo.exported(*zoo.llama(32)), None, dots, fold="none"
    )
    files = {
        "GPT-2, ONNX, legacy exporter": ROOT / "tests/data/onnx/gpt2_12l_legacy.onnx.gz",
        "GPT-2, ONNX, dynamo exporter": ROOT / "tests/data/onnx/gpt2_12l_dynamo.onnx.gz",
        "ResNet-50, MegEngine": ROOT / "tests/data/megengine/resnet50_profile.json.gz",
        "DenseNet-121, ONNX": Path(onnx.__file__).parent
        / "backend/test/data/light/light_densenet121.onnx",
    }
    for name, path in files.items():
        picture_row(name, path, functools.partial(plain_graph, path), dots)


def stacked(program: flow.Program, copies: int) -> flow.Program:
    """Copies of a model one after another, each fed by the result of the one before."""
    ops: list[flow.Op] = []
    for copy in range(copies):
        feed = ops.pop().inputs[:1] if ops else ()
        for op in program.functions[0].ops:
            inputs = [ref and (f"{copy}.{ref[0]}", ref[1]) for ref in op.inputs]
            scope = (f"stack.{copy}", *op.scope) if op.scope else ()
            op = replace(op, id=f"{copy}.{op.id}", inputs=inputs, scope=scope, origin=())
            op.scope_types = ("Stack", *op.scope_types)
            ops.append(replace(op, role="op", inputs=feed) if feed and op.role == "input" else op)
    return flow.Program([flow.Function("main", ops)])


def peak(work: Callable[[], object]) -> int:
    tracemalloc.start()
    work()
    size = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return size


def heavy_onnx(path: Path, megabytes: int) -> Path:
    """A hundred operators, with that much in weights."""
    from onnx import TensorProto, helper, save

    size = megabytes * 10_000
    weights = [
        helper.make_tensor(f"w{n}", TensorProto.UINT8, [size], bytes(size), raw=True)
        for n in range(100)
    ]
    nodes = [helper.make_node("Add", [f"v{n}", f"w{n}"], [f"v{n + 1}"]) for n in range(100)]
    ends = ([helper.make_tensor_value_info(v, TensorProto.UINT8, [size])] for v in ("v0", "v100"))
    save(helper.make_model(helper.make_graph(nodes, "heavy", *ends, weights)), path)
    return path


def growth(folder: Path) -> None:
    def compare(name: str, unit: str, small: float, large: float) -> None:
        row(name, f"{small:.3g} {unit}", f"{large:.3g} {unit}", f"{large / small:.1f}x")

    def stored(program: flow.Program, name: str) -> Path:
        (folder / name).write_text(flow.text(program, "json"))
        return folder / name

    def overview(source: object) -> Callable[[], str]:
        return lambda: str(flow.draw(source))

    row("Work", "First", "Second", "Ratio")
    row(*["---"] * 4)
    graphs = [zoo.exported(*zoo.llama(layers)) for layers in (12, 120)]
    compare("Exported Llama to DOT: 12 layers, 120", "s", *(seconds(overview(g)) for g in graphs))

    exported = zoo.exported(*zoo.llama(32))
    (folder / "printed").write_text(str(exported))
    forms = stored(flow.load(exported), "stored"), folder / "printed"
    compare(
        "Llama-32 to DOT: stored JSON, printed text", "s", *(seconds(overview(f)) for f in forms)
    )

    model = flow.load(zoo.decomposed(*zoo.llama(32)))
    # The pass swaps one operator in every layer.
    ops = [replace(op, type=op.type.replace("sigmoid", "tanh")) for op in model.functions[0].ops]
    passed = flow.Program([flow.Function("main", ops)])
    before = [stored(stacked(model, copies), f"before{copies}") for copies in (1, 10)]
    after = [stored(stacked(passed, copies), f"after{copies}") for copies in (1, 10)]
    size = f"{len(ops):,} ops, ten times that"
    compare(f"JSON file to DOT: {size}", "s", *(seconds(overview(path)) for path in before))
    compare("The same, peak memory", "MB", *(peak(overview(path)) / 1e6 for path in before))
    heavy = [heavy_onnx(folder / f"{size}.onnx", size) for size in (100, 1000)]
    compare(
        "ONNX file to DOT, peak memory: 100 MB of weights, 1 GB",
        "MB",
        *(peak(overview(path)) / 1e6 for path in heavy),
    )
    diffs = [seconds(functools.partial(flow.diff, *pair)) for pair in zip(before, after)]
    reading = seconds(lambda: (flow.load(before[0]), flow.load(after[0])))
    compare(f"Two files of {len(ops):,} ops: reading, reading and diffing", "s", reading, diffs[0])
    compare(f"Reading and diffing: {size}", "s", *diffs)

    def screen(steps: int) -> Callable[[], object]:
        dumps = folder / f"{steps} steps"
        dumps.mkdir()
        for step in range(steps):
            (dumps / f"{step}.json").symlink_to((before, after)[step % 2][0])
        return lambda: cli.main([str(dumps), "-T", "summary", "-o", os.devnull])

    rows = [screen(steps) for steps in (3, 30)]
    compare("A folder of dumps to its screen: 3 steps, 30", "s", *(seconds(r, 1) for r in rows))
    compare("The same, peak memory", "MB", *(peak(r) / 1e6 for r in rows))


ONNX_TOOL = """
import sys, numpy, onnx_tool
path, *names = sys.argv[1:]
onnx_tool.model_profile(path, dict.fromkeys(names, numpy.ones((1, 128), numpy.int64)))
"""


def whole_process(arguments: list[str], cache: str) -> tuple[float, float, float]:
    """Wall seconds, CPU seconds and peak megabytes of one run of Python."""
    # Both programs keep their bytecode, as installed ones do.
    env = {**os.environ, "PYTHONPYCACHEPREFIX": cache, "PYTHONDONTWRITEBYTECODE": ""}
    command, start = [sys.executable, *arguments], time.perf_counter()
    with subprocess.Popen(command, cwd=ROOT, env=env, stdout=subprocess.DEVNULL) as child:
        _, status, used = os.wait4(child.pid, 0)
    if status:
        raise RuntimeError(f"{arguments} failed")
    return time.perf_counter() - start, used.ru_utime + used.ru_stime, used.ru_maxrss * 1024 / 1e6


def summary(path: Path, rounds: int = 7) -> None:
    """Of a text model whose inputs are all token ids, at 1 × 128. The two programs take turns."""
    inputs = [op.id for op in flow.load(path).functions[0].ops if op.role == "input"]
    ours = [
        "-m",
        "dotgen",
        str(path),
        "-T",
        "summary",
        *(f"--size={name}=1,128" for name in inputs),
    ]
    theirs = ["-c", ONNX_TOOL, str(path), *inputs]
    with tempfile.TemporaryDirectory() as cache:
        runs = [(whole_process(ours, cache), whole_process(theirs, cache)) for _ in range(rounds)]
    row("Whole process", "dotgen", "onnx-tool", "Ratio")
    row(*["---"] * 4)
    for at, name in enumerate(["Wall seconds", "CPU seconds", "Peak memory, MB"]):
        own, other = (min(run[side][at] for run in runs) for side in (0, 1))
        row(name, f"{own:.3g}", f"{other:.3g}", f"{other / own:.1f}x")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--dot", action="append", metavar="PROGRAM", help="default: dot")
    parser.add_argument("--only", choices=("pictures", "growth"))
    parser.add_argument("--summary", type=Path, metavar="ONNX", help="only this, beside onnx-tool")
    args = parser.parse_args()
    if args.summary:
        summary(args.summary.resolve())
        return
    if args.only != "pictures":
        with tempfile.TemporaryDirectory() as folder:
            growth(Path(folder))
        print()
    if args.only != "growth":
        pictures(args.dot or ["dot"])


if __name__ == "__main__":
    main()
