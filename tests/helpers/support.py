"""Paths and optional tools that the tests share."""

import importlib
import importlib.util
import os
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
DATA = ROOT / "tests" / "data"
GOLDEN = ROOT / "tests" / "golden"


def missing(what, reason):
    """Skip, or fail if $DOTGEN_TEST_REQUIRE lists the tool, such as dot or frameworks."""
    if what in os.environ.get("DOTGEN_TEST_REQUIRE", "").split(","):
        pytest.fail(reason, pytrace=False)
    pytest.skip(reason, allow_module_level=True)


def find_dot():
    path = shutil.which(os.environ.get("GRAPHVIZ_DOT") or "dot")
    if path is None:
        missing("dot", "needs Graphviz: `dot` is not installed")
    return path


def framework(name):
    """Import an optional package, for a test module in `interop/`."""
    if importlib.util.find_spec(name) is None:
        missing("frameworks", f"needs the optional package {name}")
    return importlib.import_module(name)


def tool(name):
    """Import a script of `tools/`."""
    spec = importlib.util.spec_from_file_location(name, ROOT / f"tools/{name}.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def quick_and_slow(cases, quick):
    """Parameters of which all but the first `quick` are marked slow."""
    marks = [() if at < quick else pytest.mark.slow for at in range(len(cases))]
    return [pytest.param(case, marks=mark) for case, mark in zip(cases, marks)]
