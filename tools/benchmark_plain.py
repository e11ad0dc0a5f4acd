"""Measure how the work on a plain graph grows with its size. For Linux.

Each input is turned into DOT at 100,000 edges and a million. Views have 5,000 nodes and 50,000.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
SIZES = (100_000, 1_000_000)
EDGES_PER_NODE = 5
VIEW_SIZES = (25_000, 250_000)
VIEWS = ("--fold=auto", "--cycles", "--reduce", "-Tsummary", "-Ttree", "-Thtml")


def pieces(form, count):
    nodes = count // EDGES_PER_NODE
    edges = ((i % nodes, (i * 7919 + i // nodes) % nodes, i % 9 + 1) for i in range(count))
    if form == "csv":
        yield "source,target,weight\n"
        yield from (f"n{tail},n{head},{weight}\n" for tail, head, weight in edges)
    elif form == "json":
        yield '{"nodes": [' + ",".join(f'{{"id": "n{i}"}}' for i in range(nodes)) + '], "edges": ['
        for at, (tail, head, weight) in enumerate(edges):
            yield "," * bool(at) + f'{{"source":"n{tail}","target":"n{head}","weight":{weight}}}'
        yield "]}"
    elif form == "dot":
        yield "digraph {\n"
        yield from (f"n{tail} -> n{head} [weight={weight}]\n" for tail, head, weight in edges)
        yield "}"
    else:
        yield '<graphml><key id="w" attr.name="weight"/><graph>'
        for tail, head, weight in edges:
            yield f'<edge source="n{tail}" target="n{head}"><data key="w">{weight}</data></edge>'
        yield "</graph></graphml>"


def measured(form, count, *flags):
    """CPU seconds and peak MiB of the command."""
    with tempfile.NamedTemporaryFile("w", suffix=f".{form}") as file:
        file.writelines(pieces(form, count))
        file.flush()
        command = [sys.executable, "-m", "dotgen", file.name, "-o", os.devnull, *flags]
        _, status, usage = os.wait4(subprocess.Popen(command, cwd=ROOT).pid, 0)
    if status:
        sys.exit(f"dotgen failed on {form}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss >> 10


if __name__ == "__main__":
    for name in sys.argv[1:] or ("csv", "json", "graphml", "dot", *VIEWS):
        if name in VIEWS:
            (small, _), (large, memory) = (measured("csv", count, name) for count in VIEW_SIZES)
        else:
            (small, _), (large, memory) = (measured(name, count, "--fold=none") for count in SIZES)
        print(f"{name}: {large:.1f} s, {large / small:.1f} times that of a tenth, {memory} MiB")
