"""Measure the CPU time of short runs of the command, beside that of Python alone. For Unix.

    python tools/benchmark_start_up.py [OTHER_CHECKOUT ...]

Other checkouts, such as one of an earlier release, are measured in the same run.
"""

import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
ROUNDS = 21


def cpu_time(arguments, checkout, cache):
    """Return the seconds of one run. Compiled modules are kept in `cache`."""
    command = [sys.executable, "-E", "-S", "-X", f"pycache_prefix={cache}", *arguments]
    child = subprocess.Popen(command, cwd=checkout, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"failed: {command}")
    return usage.ru_utime + usage.ru_stime


def main():
    checkouts = [ROOT, *sys.argv[1:]]
    with tempfile.TemporaryDirectory() as folder:
        edges = Path(folder, "edges.csv")
        edges.write_text("a,b\nb,c\n")
        model = ROOT / "tests/data/onnx/resnet18_external.onnx"
        runs = {
            "Python alone": ["-c", "pass"],
            "`--help`": ["-m", "dotgen", "--help"],
            "A CSV of two lines": ["-m", "dotgen", edges],
            "A small ONNX model's summary": ["-m", "dotgen", model, "-Tsummary"],
        }
        for name, arguments in runs.items():
            rounds = [[cpu_time(arguments, c, folder) for c in checkouts] for _ in range(ROUNDS)]
            ours, *others = map(statistics.median, zip(*rounds))
            ratios = [f"{ours / other:.2f} of {other * 1000:.0f} ms" for other in others]
            print("|", " | ".join([name, f"{ours * 1000:.0f} ms", *ratios]), "|")


if __name__ == "__main__":
    main()
