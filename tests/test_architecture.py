"""Imports point one way, are relative, and stay within the standard library."""

import ast
import graphlib
import importlib.util
import sys
import sysconfig

import pytest

from support import ROOT

PACKAGE = ROOT / "dotgen"
SOURCES = sorted(PACKAGE.rglob("*.py"))
MODEL = ("flow.model", "flow.check", "flow.families", "flow.facts", "flow.readers.common")
# The first prefix that a module has gives what it may import.
ALLOWED = {
    "dot.": ("dot.",),
    "__init__": ("dot.",),
    "node_link": ("dot.",),
    "flow.model": ("dot.",),
    "flow.readers.": ("flow.readers.", *MODEL),
    "flow.views.": ("flow.views.", *MODEL),
    "flow.facts": ("flow.views.common", "flow.views.scopes", *MODEL),
    "flow.": ("flow.", "dot."),
    "": ("",),
}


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
    allowed = next(rule for prefix, rule in ALLOWED.items() if name_of(path).startswith(prefix))
    for inside, name in imports(path):
        assert name.startswith(allowed) if inside else is_standard(name), name


def test_no_import_cycles():
    graph = {name_of(p): {name for inside, name in imports(p) if inside} for p in SOURCES}
    assert len(list(graphlib.TopologicalSorter(graph).static_order())) == len(SOURCES)


def test_the_check_knows_other_packages():
    assert [is_standard(name) for name in ("os.path", "pytest", "dotgen")] == [True, False, False]
