"""Take the manual's screenshot of the page. Needs Graphviz, Chromium and tools/frameworks.txt."""

from __future__ import annotations

import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
sys.path[:0] = [str(ROOT), str(ROOT / "tests" / "helpers")]

import zoo  # noqa: E402
from browser import chromium, watched  # noqa: E402
from dotgen import flow  # noqa: E402


def main() -> None:
    program = flow.load(zoo.exported(*zoo.llama(32)))
    softmax = [op for op in program.functions[0].ops if "softmax" in op.type][7]
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        page = Path(folder) / "llama.html"
        page.write_text(flow.text(program, "html"), encoding="utf-8")
        with watched(browser, 1200, 720, device_scale_factor=1.5) as tab:
            tab.goto(page.as_uri())
            tab.fill("#search", softmax.id)
            tab.keyboard.press("Enter")
            tab.fill("#search", "")
            tab.locator("#search").blur()
            tab.screenshot(path=ROOT / "docs" / "pictures" / "page.png")


if __name__ == "__main__":
    main()
