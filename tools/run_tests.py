"""Run the tests in a virtual environment of their own, which needs only pytest.

    python tools/run_tests.py [--all] [pytest's arguments]

`--all` adds the tests that are marked slow, and `--update-golden` rewrites the golden files. Tests
that need Graphviz, a framework, a browser or a linter skip without it, unless $DOTGEN_TEST_REQUIRE
lists `dot`, `frameworks`, `browser`, `firefox` or `linters`.
"""

from __future__ import annotations

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def main() -> int:
    folder = ROOT / f".venv-test-{sys.version_info.major}.{sys.version_info.minor}"
    python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    probe = [str(python), "-c", "import pytest"]
    if not python.exists() or subprocess.call(probe, stderr=subprocess.DEVNULL):
        venv.create(folder, clear=True, symlinks=os.name != "nt", with_pip=True)
        install = ["-m", "pip", "install", "--quiet", "--disable-pip-version-check", "pytest"]
        if subprocess.call([python, *install]):
            return 1
    arguments = [argument for argument in sys.argv[1:] if argument != "--all"]
    selection = [] if "--all" in sys.argv else ["-m", "not slow"]
    return subprocess.call([python, "-m", "pytest", *selection, *arguments], cwd=ROOT)


if __name__ == "__main__":
    sys.exit(main())
