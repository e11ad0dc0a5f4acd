"""Time the writers that this Python has. benchmark.py runs this with the peers installed."""

from __future__ import annotations

import argparse
import gc
import importlib.util
import platform
import subprocess
import sys
import time
import tracemalloc

from bench_writer_cases import WORKLOADS, WRITERS, edges, is_entered, nodes

NATIVE = ("pygraphviz", "rustworkx")  # tracemalloc cannot see their memory
SLOW = ("pydot", "pygraphviz")  # left out above HEADLINE nodes, and from the memory table
HEADLINE = 20_000
BUDGET = 4  # seconds; a writer that has used this much on a case gets no more rounds


def seconds(workload: str, size: int, writers: list[str], rounds: int) -> dict[str, float]:
    """The best CPU time of each. They take turns, so that a busy machine slows them alike."""
    data = list(nodes(workload, size)), list(edges(workload, size))
    best: dict[str, float] = {}
    for turn in range(rounds):
        for name in writers:
            too_slow = name in SLOW and size > HEADLINE or best.get(name, 0) * turn > BUDGET
            if too_slow or not is_entered(name, workload):
                continue
            gc.collect()
            start = time.process_time()
            text = WRITERS[name](workload, *data)
            spent = time.process_time() - start
            best[name] = min(spent, best.get(name, spent))
            if text.count(" -> ") != 2 * size:
                raise SystemExit(f"{name} did not write every edge of {workload}")
            del text
    return best


def peak_bytes(workload: str, size: int, name: str) -> int:
    """The input is made as it is used, so a writer is charged for the strings that it keeps."""
    gc.collect()
    tracemalloc.start()
    WRITERS[name](workload, nodes(workload, size), edges(workload, size))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def import_seconds(name: str) -> float:
    """The best of several fresh interpreters."""
    code = f"import time; t = time.process_time(); import {name}; print(time.process_time() - t)"
    return min(float(subprocess.check_output([sys.executable, "-c", code])) for _ in range(7))


def print_head(title: str, *columns: str) -> None:
    print(f"\n{title}\n\n| {' | '.join(columns)} |\n|{'---|' * len(columns)}")


def print_row(name: str, writers: list[str], values: dict[str, float], scale: float) -> None:
    """Each figure, and its ratio to dotgen's."""
    cells = [name]
    for writer in writers:
        if writer not in values:
            cells.append("")
            continue
        value = values[writer] * scale
        cells.append(f"{value:,.0f}" if value >= 100 else f"{value:.1f}")
        if writer != "dotgen" and values["dotgen"]:
            cells[-1] += f" ({values[writer] / values['dotgen']:.2f}x)"
    print(f"| {' | '.join(cells)} |", flush=True)


def main() -> None:
    """Print a table each for time, memory and import."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[2_000, HEADLINE, 200_000])
    parser.add_argument("--workloads", nargs="+", choices=WORKLOADS, default=WORKLOADS)
    parser.add_argument("--writers", nargs="+", choices=WRITERS, default=WRITERS)
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    wanted = dict.fromkeys(("dotgen", *options.writers))
    writers = [name for name in wanted if name == "f-strings" or importlib.util.find_spec(name)]
    for name in writers:  # so that no timing includes an import
        WRITERS[name]("plain", nodes("plain", 10), edges("plain", 10))
    print(f"Python {platform.python_version()} on {platform.system()} {platform.machine()}")

    print_head("CPU milliseconds to build and emit", "Workload, nodes", *writers)
    for workload in options.workloads:
        for size in options.sizes:
            times = seconds(workload, size, writers, options.rounds)
            print_row(f"{workload}, {size:,}", writers, times, 1e3)

    size = min(HEADLINE, max(options.sizes))
    pure = [name for name in writers if name not in NATIVE + SLOW]
    print_head(f"Peak MB at {size:,} nodes", "Workload", *pure)
    for workload in options.workloads:
        peaks = {n: peak_bytes(workload, size, n) for n in pure if is_entered(n, workload)}
        print_row(workload, pure, peaks, 1e-6)

    modules = [name for name in writers if name != "f-strings"]
    print_head("CPU milliseconds to import", "", *modules)
    print_row("import", modules, {name: import_seconds(name) for name in modules}, 1e3)


if __name__ == "__main__":
    main()
