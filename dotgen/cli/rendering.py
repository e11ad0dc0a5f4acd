"""Run Graphviz as the flags say, and advise on what to do if it fails."""

from __future__ import annotations

import argparse
import contextlib
import re
from collections.abc import Iterator

from ..common.files import naming
from ..dot import Graph, GraphvizNotFound, RenderError
from ..flow.outputs.table import FORMATS
from . import streams
from .flags import UsageError
from .job import Job


def rendered(graph: Graph, args: argparse.Namespace, job: Job, advice: str) -> bytes:
    graph.attrs(**dict(args.G))
    graph.node_defaults(**dict(args.N))
    graph.edge_defaults(**dict(args.E))
    name = streams.name_of(job.input)
    with advising(name, advice), streams.elapsed_time(), naming(name):
        return graph.render(job.format, engine=args.engine, timeout=args.timeout)


@contextlib.contextmanager
def advising(name: str, advice: str) -> Iterator[None]:
    """Say what to do if layout takes too long."""
    try:
        yield
    except GraphvizNotFound:
        raise
    except RenderError as error:
        if re.search(r'Format: ".*" not recognized', error.stderr):
            own = ", ".join(["dot", *FORMATS])
            raise UsageError(f"the format is none of {own}. {error}") from None
        ending = f"; {advice}" if error.returncode is None else ""
        raise RenderError(f"{name}: {error}{ending}") from None
