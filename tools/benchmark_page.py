"""Measure each model's page beside its SVG, and print Markdown.

    pip install -r tools/frameworks.txt
    python tools/benchmark_page.py [MODEL ...]

A 32-layer Llama is always among them. Writing is the whole command's CPU time, Graphviz's included,
and opening is the time until the overview is painted. Each is the best of three.
"""

from __future__ import annotations

import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
sys.path[:0] = [str(ROOT), str(ROOT / "tests" / "helpers")]

import zoo  # noqa: E402
from benchmark_models import row, seconds  # noqa: E402
from browser import chromium, watched  # noqa: E402
from dotgen import flow  # noqa: E402
from pages import data_of  # noqa: E402

PAINTED = "new Promise(go => requestAnimationFrame(() => setTimeout(() => go(performance.now()))))"


def writing(model: Path, output: Path) -> float:
    command = [sys.executable, "-m", "dotgen", model, "-o", output]
    return seconds(lambda: subprocess.run(command, cwd=ROOT, check=True))


def opening(page: Path) -> float:
    times = []
    with chromium() as browser:
        for _ in range(3):
            with watched(browser) as tab:
                tab.goto(page.as_uri())
                times.append(tab.evaluate(PAINTED) / 1000)
    return min(times)


def main() -> None:
    row("Model", "Ops", "Views", "Layouts", "Size", "Written in", "Against its SVG", "Opened in")
    row(*["---"] * 8)
    with tempfile.TemporaryDirectory() as folder:
        llama, page = Path(folder, "Llama-32.json"), Path(folder, "page.html")
        llama.write_text(flow.text(zoo.decomposed(*zoo.llama(32)), "json"), encoding="utf-8")
        for model in [*(Path(name).resolve() for name in sys.argv[1:]), llama]:
            svg, html = writing(model, page.with_suffix(".svg")), writing(model, page)
            data = data_of(page.read_text(encoding="utf-8"))
            counts = [
                f"{len(part):,}" for part in (data["entries"]["id"], data["views"], data["layouts"])
            ]
            size = f"{page.stat().st_size / 1e6:.2f} MB"
            row(
                model.stem,
                *counts,
                size,
                f"{html:.1f} s",
                f"{html / svg:.1f}x",
                f"{opening(page):.2f} s",
            )


if __name__ == "__main__":
    main()
