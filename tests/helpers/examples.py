"""The code blocks of the README and the docs."""

import re

from support import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)


def enter_clone(folder, monkeypatch):
    """Make an empty folder look enough like a clone for the examples to write in it."""
    for name in ("dotgen", "tests"):
        (folder / name).symlink_to(ROOT / name)
    monkeypatch.chdir(folder)
