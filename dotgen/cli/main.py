"""Flags in, calls out, and one line for anything that goes wrong."""

from __future__ import annotations

import argparse
import contextlib
import gc
import warnings
from collections.abc import Iterator, Sequence

from .. import node_link
from ..dot import Graph, GraphError, GraphvizNotFound, RenderError
from ..dot.errors import warn
from ..flow.api import produce
from ..flow.compare.diff import Diff, compare
from ..flow.ir.files import naming
from ..flow.model import Program
from ..flow.options import DECLARATIONS, Medium, Options
from ..flow.outputs.table import PICTURE, format_named
from ..flow.readers import table as readers
from ..flow.scene.captions import drawn_counts
from ..flow.scene.view import Rendering
from . import streams
from .flags import UsageError, flag_of, parser
from .job import Job, job_of

_ADVICE = "draw less with --fold auto, --scope or --focus, use -T list, or raise --timeout"


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command line and return its exit status."""
    failure = 1
    try:
        args = parser().parse_args(argv)
        failure = 2 if args.exit_code else 1
        with warnings.catch_warnings():
            warnings.simplefilter("default")
            warnings.showwarning = lambda message, *_, **__: streams.say(f"warning: {message}")
            with _collector_paused():
                changed = _run(args, job_of(args))
        return int(changed and args.exit_code)
    except UsageError as error:
        streams.say(f"{error} (see --help)")
        return 2
    except (GraphError, RenderError) as error:
        streams.say(str(error))
    except MemoryError:
        streams.say(f"{args.file or args.input}: out of memory")
    except KeyboardInterrupt:
        return 130
    return failure


@contextlib.contextmanager
def _collector_paused() -> Iterator[None]:
    """We make many objects and no garbage; on a large model, collecting takes half of the time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _run(args: argparse.Namespace, job: Job) -> bool:
    """Write the result, and say whether it is a diff with changes."""
    given = {name: getattr(args, name) for name in DECLARATIONS if hasattr(args, name)}
    format, name = format_named(job.format), streams.name_of(job.input)
    subject = _subject(job.input, args.diff, args.weights)
    if isinstance(subject, Graph):
        if given or format is not PICTURE:
            flag = flag_of(next(iter(given))) if given else f"-T {job.format}"
            raise GraphError(f"{name}: {flag} is for model graphs, and this is node-link JSON")
        streams.write(job.output, _rendered(subject, args, job))
        return False

    options = Options(**given)
    if args.exit_code and options.selects:
        warn("--exit-code counts every change, selected or not")
    with _advising(name), streams.elapsed_time("working") as report, naming(name):
        rendering = Rendering(args.engine, args.timeout, args.G, report)
        content, view = produce(subject, format, options, rendering)
    data = content.encode() if isinstance(content, str) else _rendered(content, args, job)
    streams.write(job.output, data)
    if view.program.source == "megengine" and format.medium in (Medium.PICTURE, Medium.TEXT):
        streams.say(drawn_counts(view.program))
    return bool(view.diff)


def _subject(path: str, before: str | None, weights: bool) -> Program | Diff | Graph:
    with streams.opened(path) as content:
        parsed = readers.parse(content, weights)
        if before is None and readers.is_node_link(parsed):
            return node_link.to_graph(parsed)
        program = readers.to_program(parsed, weights)
    del parsed  # a JSON document is several times the size of its program
    if before is None:
        return program
    with streams.opened(before) as content:
        earlier = readers.to_program(readers.parse(content, weights), weights)
    return compare(earlier, program, weights)


def _rendered(graph: Graph, args: argparse.Namespace, job: Job) -> bytes:
    graph.attrs(**dict(args.G))
    graph.node_defaults(**dict(args.N))
    graph.edge_defaults(**dict(args.E))
    name = streams.name_of(job.input)
    with _advising(name), streams.elapsed_time(), naming(name):
        return graph.render(job.format, engine=args.engine, timeout=args.timeout)


@contextlib.contextmanager
def _advising(name: str) -> Iterator[None]:
    """Say what to do if layout takes too long."""
    try:
        yield
    except GraphvizNotFound:
        raise
    except RenderError as error:
        advice = f"; {_ADVICE}" if error.returncode is None else ""
        raise RenderError(f"{name}: {error}{advice}") from None
