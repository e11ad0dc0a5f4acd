"""Measure the writer beside other Python DOT writers, and print the results as Markdown.

    python tools/benchmark.py [--python PYTHON] [--sizes N ...] [--workloads NAME ...]

The peers go into a virtual environment of their own. gvdot needs Python 3.12 or later; a peer
that cannot be installed is reported and left out.
"""

from __future__ import annotations

import argparse
import os
import subprocess
import sys
from pathlib import Path

TOOLS = Path(__file__).resolve().parent
PEERS = ("graphviz==0.21", "gvdot==1.2.5", "pydot==4.0.1", "pygraphviz==2.0.4", "rustworkx==0.18.1")


def main() -> int:
    """Prepare the environment, and run the measurements in it."""
    parser = argparse.ArgumentParser(
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        epilog="Other options go to bench_writer.py: --sizes, --workloads, --writers, --rounds.",
    )
    parser.add_argument("--python", default=sys.executable, help="makes a new environment")
    parser.add_argument("--env", type=Path, default=TOOLS.parent / ".venv-benchmark")
    options, rest = parser.parse_known_args()
    python = options.env / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    if not python.exists():
        subprocess.run([options.python, "-m", "venv", options.env], check=True)
    for peer in PEERS:
        command = [python, "-m", "pip", "install", "--disable-pip-version-check", peer]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode:
            cause = done.stderr.strip().rpartition("\n")[2]
            print(f"could not install {peer}: {cause}", file=sys.stderr)
    environment = {**os.environ, "PYTHONPATH": str(TOOLS.parent)}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)  # import time is that of compiled modules
    return subprocess.call([python, TOOLS / "bench_writer.py", *rest], env=environment)


if __name__ == "__main__":
    sys.exit(main())
