"""`Graph.view` with a real browser, which `webbrowser` takes from $BROWSER."""

import os
import shlex
import subprocess
import sys
import tempfile

import pytest

from browser import QUIET, find_chromium
from dotgen import Graph
from support import ROOT

pytestmark = pytest.mark.slow

PROGRAM = """
from dotgen import Graph, Image, Table
g = Graph()
g.node("a", Table([[Image("icon.png"), "viewed & <drawn>"]]))
g.view()
"""


def viewed(folder, *options):
    """Run the program in `folder`, and give what the browser printed."""
    # A new profile, as the last browser's helper processes may still hold theirs.
    profile = f"--user-data-dir={tempfile.mkdtemp(dir=folder.parent)}"
    command = shlex.join([find_chromium(), "--headless", "--no-sandbox", profile, *QUIET, *options])
    settings = {"BROWSER": f"{command} %s", "PYTHONPATH": str(ROOT), "TMPDIR": str(folder.parent)}
    program = [sys.executable, "-W", "error", "-c", PROGRAM]
    return subprocess.check_output(program, cwd=folder, env=os.environ | settings, timeout=120)


def test_the_browser_shows_the_text_and_the_image(dot, tmp_path):
    folder = tmp_path / "odd #1 100% & é"
    folder.mkdir()
    pictures = []
    for color in ("red", "blue", "red"):
        icon = Graph()
        icon.node("", shape="point", width=0.3, color=color)
        icon.save(folder / "icon.png")
        viewed(folder, f"--screenshot={tmp_path / 'seen.png'}")
        pictures.append((tmp_path / "seen.png").read_bytes())
    assert pictures[0] == pictures[2] != pictures[1]
    assert b"viewed &amp; &lt;drawn&gt;" in viewed(folder, "--dump-dom")
