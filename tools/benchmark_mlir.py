"""Measure the CPU time and memory of summing up a log of MLIR passes. For Unix.

    python tools/benchmark_mlir.py [MEGABYTES]

The log repeats the tests' transformer, 50 MB of it by default. If time is linear, a log of a
quarter the size goes at the same speed.
"""

import gzip
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def write_log(path, megabytes, period):
    """Write a log in which one pass in each `period` changes an op."""
    text = gzip.decompress((ROOT / "tests/data/mlir/transformer.mlir.gz").read_bytes()).decode()
    module = re.sub(r"(?m)^#loc.*\n| loc\([^()]*(\([^()]*\))?\)", "", text)
    with path.open("w") as log:
        for step in range(int(megabytes * 1e6 / len(module))):
            dump = module.replace("dense<3.200000e+01>", f"dense<{step // period}.5>", 1)
            log.write(f"// -----// IR Dump After Pass (pass-{step}) //----- //\n{dump}\n")


def usage_of(path):
    command = [sys.executable, "-m", "dotgen", path]
    child = subprocess.Popen(command, cwd=ROOT, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"failed: {command}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1000


def main():
    size = float(sys.argv[1]) if sys.argv[1:] else 50
    print("| Passes that change the graph | Log | CPU time | Speed | Peak memory |")
    print("|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "passes.log")
        for period in (10, 1):
            for megabytes in (size / 4, size):
                write_log(path, megabytes, period)
                seconds, memory = usage_of(path)
                speed = f"{megabytes / seconds:.1f} MB/s"
                cells = f"{megabytes:g} MB | {seconds:.1f} s | {speed} | {memory:.0f} MB"
                print(f"| 1 in {period} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
