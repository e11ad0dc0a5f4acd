"""Flags in, calls out, and one line for anything that goes wrong."""

from __future__ import annotations

import argparse
import contextlib
import gc
import re
import warnings
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from ..dot import Graph, GraphError, GraphvizNotFound, RenderError
from ..dot.errors import warn
from ..flow.api import produce
from ..flow.compare.diff import Diff
from ..flow.ir.files import naming
from ..flow.model import Program
from ..flow.options import DECLARATIONS, Medium, Options
from ..flow.outputs.table import FORMATS, PICTURE, format_named
from ..flow.scene.captions import drawn_counts
from ..flow.scene.view import Rendering
from . import inputs, signals, streams
from .flags import UsageError, flag_of, parser
from .job import Job, job_of

if TYPE_CHECKING:
    from ..plain.model import PlainGraph

_MODEL_ADVICE = "draw less with --fold auto, --scope or --focus, use -T list, or raise --timeout"
_PLAIN_OPTIONS = ("focus", "depth", "down")


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command line and return its exit status."""
    failure = 1
    try:
        args = parser().parse_args(argv)
        failure = 2 if args.exit_code else 1
        with warnings.catch_warnings():
            warnings.simplefilter("default")
            warnings.showwarning = lambda message, *_, **__: streams.say(f"warning: {message}")
            with signals.unwinding(), _collector_paused():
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
    subject = inputs.subject_of(job.input, args)
    if not isinstance(subject, (Program, Diff)):
        refused = [flag_of(option) for option in given if option not in _PLAIN_OPTIONS]
        if refused or format is not PICTURE:
            flag = refused[0] if refused else f"-T {job.format}"
            raise GraphError(f"{name}: {flag} is for model graphs, and this is a plain graph")
        with naming(name):
            graph = _plain_picture(subject, given, args.engine)
        del subject  # a large graph's data takes as much memory as its DOT
        streams.write(job.output, _rendered(graph, args, job, _plain_advice(args.engine, given)))
        return False

    options = Options(**given)
    if args.exit_code and options.selects:
        warn("--exit-code counts every change, selected or not")
    with _advising(name, _MODEL_ADVICE), streams.elapsed_time("working") as report, naming(name):
        rendering = Rendering(args.engine, args.timeout, args.G, report)
        content, view = produce(subject, format, options, rendering)
    if isinstance(content, str):
        streams.write(job.output, content.encode())
    else:
        streams.write(job.output, _rendered(content, args, job, _MODEL_ADVICE))
    if view.program.source == "megengine" and format.medium in (Medium.PICTURE, Medium.TEXT):
        streams.say(drawn_counts(view.program))
    if args.exit_code and isinstance(subject, Diff) and _proves_nothing(subject):
        raise GraphError("found no change, but not all weights could be compared")
    return bool(view.diff)


def _proves_nothing(diff: Diff) -> bool:
    return not diff and diff._gaps.weights_were_asked_for and diff._gaps.weights > 0


def _plain_picture(plain: PlainGraph, given: dict[str, Any], engine: str) -> Graph:
    from ..plain import convert, neighbourhood

    options = Options(**given)
    if options.focus:
        plain = neighbourhood.cut(plain, options.focus, options.depth, options.down)
    elif given:
        warn(f"{flag_of(next(iter(given)))} does nothing without --focus")
    graph = convert.to_graph(plain)
    if engine != "dot":
        graph.attrs(layout=None)  # the file's own would overrule -K
    if engine == "sfdp" and "overlap" not in plain.data:
        graph.attrs(overlap="scale")  # its default needs a library that some builds lack
    return graph


def _plain_advice(engine: str, given: dict[str, Any]) -> str:
    quicker = "" if engine == "sfdp" else "lay it out with -K sfdp, "
    less = "a lower --depth or --down" if "focus" in given else "--focus NAME --depth 1 --down 1"
    return f"{quicker}draw less with {less}, or raise --timeout"


def _rendered(graph: Graph, args: argparse.Namespace, job: Job, advice: str) -> bytes:
    graph.attrs(**dict(args.G))
    graph.node_defaults(**dict(args.N))
    graph.edge_defaults(**dict(args.E))
    name = streams.name_of(job.input)
    with _advising(name, advice), streams.elapsed_time(), naming(name):
        return graph.render(job.format, engine=args.engine, timeout=args.timeout)


@contextlib.contextmanager
def _advising(name: str, advice: str) -> Iterator[None]:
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
