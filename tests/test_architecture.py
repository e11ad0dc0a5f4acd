"""Imports point one way, are relative, and stay within the standard library."""

import ast
import graphlib
import importlib.util
import re
import sys
import sysconfig

import pytest

from dotgen import flow
from support import DATA, ROOT

PACKAGE = ROOT / "dotgen"
SOURCES = sorted(PACKAGE.rglob("*.py"))
# From the top down. A part may import itself and lower rows, but not the others in its row.
LAYERS = [
    ["__main__"],
    ["cli", "vendor"],
    ["__init__", "node_link", "flow.__init__"],
    ["flow.hook", "flow.changes"],
    ["flow.api"],
    ["flow.pipeline", "flow.outputs", "flow.keywords"],
    ["flow.scene"],
    ["flow.options"],
    ["flow.readers", "flow.costs", "flow.views", "flow.fold", "flow.compare"],
    ["flow.ir"],
    ["flow.model"],
    ["plain"],
    ["picture"],
    ["common"],
    ["dot"],
]
ROWS = {part: row for row, parts in enumerate(LAYERS) for part in parts}


def part_of(module):
    steps = module.split(".")
    return ".".join(steps[:2]) if steps[0] == "flow" else steps[0]


def name_of(path):
    return ".".join(path.relative_to(PACKAGE).with_suffix("").parts)


def imports(path):
    """Yield (is it inside the package, its name)."""
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from ((False, alias.name) for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield False, node.module
        elif isinstance(node, ast.ImportFrom):
            base = path.parents[node.level - 1].joinpath(*(node.module or "").split("."))
            for alias in node.names:
                options = [base / f"{alias.name}.py", base / alias.name / "__init__.py"]
                options += [base / "__init__.py", base.with_suffix(".py")]
                yield True, name_of(next(option for option in options if option.exists()))


def is_standard(name):
    name = name.partition(".")[0]
    if name in sys.builtin_module_names or name == "_typeshed":  # the latter only for type checks
        return True
    spec = importlib.util.find_spec(name)
    origin = spec.origin if spec else ""
    in_library = origin.startswith(sysconfig.get_path("stdlib")) and "site-packages" not in origin
    return origin == "frozen" or in_library


@pytest.mark.parametrize("path", SOURCES, ids=name_of)
def test_imports(path):
    own = part_of(name_of(path))
    for inside, name in imports(path):
        if inside:
            assert part_of(name) == own or ROWS[part_of(name)] > ROWS[own], name
        else:
            assert is_standard(name), name


def test_models_and_plain_graphs_do_not_import_each_other():
    for path in SOURCES:
        tops = {name.partition(".")[0] for inside, name in imports(path) if inside}
        own = name_of(path).partition(".")[0]
        assert own not in ("flow", "plain") or tops <= {own, "picture", "common", "dot"}, path


def test_the_picture_layer_has_no_word_for_a_part_of_a_model():
    words = re.compile(r"(?i)\b(ops?|operators?|modules?|models?|tensors?|params|flops)\b")
    files = [path for path in (PACKAGE / "picture").rglob("*.*") if path.suffix != ".pyc"]
    assert {path.suffix for path in files} >= {".py", ".js", ".css", ".html"}
    assert [path.name for path in files if words.search(path.read_text("utf-8"))] == []


def test_each_class_name_has_one_meaning():
    homes = {}
    for path in SOURCES:
        for node in ast.parse(path.read_bytes()).body:
            if isinstance(node, ast.ClassDef) and not node.name.startswith("_"):
                homes.setdefault(node.name, []).append(name_of(path))
    # An edge is an edge, whether it is read, pictured or written.
    assert {name: some for name, some in homes.items() if some[1:] and name != "Edge"} == {}


def strings(path):
    """The string literals of a module, docstrings aside."""
    tree = ast.parse(path.read_bytes())
    prose = {id(node.value) for node in ast.walk(tree) if isinstance(node, ast.Expr)}
    found = (n for n in ast.walk(tree) if isinstance(n, ast.Constant) and id(n) not in prose)
    return {node.value for node in found if isinstance(node.value, str)}


def test_only_readers_and_the_operator_table_know_operators():
    files = [*DATA.glob("onnx/*.onnx*"), *DATA.glob("tvm/re*"), *DATA.glob("megengine/*profile*")]
    ops = [op for file in files for op in flow.load(file).functions[0].ops if op.role == "op"]
    names = {op.type for op in ops}
    names = {name for name in names if not name.isalpha() or not name.islower()}
    names |= {"aten", "relax", "Callback", "dropout"}
    knowers = {
        name_of(path)
        for path in PACKAGE.glob("flow/**/*.py")
        if any(text in names or text.partition(".")[0] in names for text in strings(path))
    }
    assert "flow.ir.operators.table" in knowers
    assert all(name.startswith(("flow.readers.", "flow.ir.operators")) for name in knowers), knowers


def test_only_the_command_line_touches_the_garbage_collector():
    assert {part_of(name_of(p)) for p in SOURCES if (False, "gc") in imports(p)} == {"cli"}


def test_no_import_cycles():
    graph = {name_of(p): {name for inside, name in imports(p) if inside} for p in SOURCES}
    assert len(list(graphlib.TopologicalSorter(graph).static_order())) == len(SOURCES)


def test_the_check_knows_other_packages():
    assert [is_standard(name) for name in ("os.path", "pytest", "dotgen")] == [True, False, False]
