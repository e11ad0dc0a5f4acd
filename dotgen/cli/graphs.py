"""The command line's work on a plain graph."""

from __future__ import annotations

import argparse
import os
from typing import Any

from ..common.files import naming
from ..common.words import counted
from ..dot import Graph, GraphError, RenderError
from ..flow.outputs.table import FORMATS, PICTURE, format_named
from ..plain import api
from ..plain.model import PlainGraph
from ..plain.options import PlainOptions
from . import streams
from .flags import flag_of
from .job import Job
from .rendering import advising, rendered

_MOST_NODES, _MOST_EDGES = 100, 300  # that can be read in one picture


def run(plain: PlainGraph, given: dict[str, Any], args: argparse.Namespace, job: Job) -> None:
    name, advice = streams.name_of(job.input), _advice(args.engine, given)
    with naming(name):
        format = _text_format(job.format)
        if refused := [flag_of(option) for option in given if not hasattr(PlainOptions, option)]:
            raise GraphError(f"{refused[0]} is for model graphs, and this is a plain graph")
        options = PlainOptions(**given, reduce=args.reduce, cycles=args.cycles)
        plain = api.selected(plain, options)
    if format is None:
        with naming(name):
            graph = _picture(plain, options, args.engine)
        return streams.write(job.output, _drawn(graph, plain, args, job, advice))
    from ..picture.scene import Rendering

    with advising(name, advice), streams.elapsed_time("working") as report, naming(name):
        rendering = Rendering(args.engine, args.timeout, args.G, report, os.path.basename(name))
        text = api.written(plain, format, options, rendering)
    text = f"```mermaid\n{text}```\n" if job.format == "md" else text
    streams.write(job.output, text.encode("utf-8", "backslashreplace"))


def _text_format(asked: str) -> str | None:
    """Return the name of a format of text, given its name or suffix. None means a picture."""
    format = format_named(asked)
    if format is PICTURE:
        return None
    name = next((name for name, known in FORMATS.items() if known is format), "mermaid")
    if name not in api.FORMATS:
        raise GraphError(f"-T {asked} is for model graphs, and this is a plain graph")
    return name


def _picture(plain: PlainGraph, options: PlainOptions, engine: str) -> Graph:
    nodes, edges = len(plain.nodes), len(plain.edges)
    graph = api.picture(plain, options, has_places=engine == "neato")
    if options.fold is None and (nodes > _MOST_NODES or edges > _MOST_EDGES):
        size = f"{counted(nodes, 'node')} and {counted(edges, 'edge')} are hard to read at once"
        streams.say(f"{size}; --fold auto draws an overview, and -o graph.html a page to explore")
    if engine != "dot":
        graph.attrs(layout=None)  # the file's own would overrule -K
    return graph


def _drawn(
    graph: Graph, plain: PlainGraph, args: argparse.Namespace, job: Job, advice: str
) -> bytes:
    """Render the picture. sfdp's best way to part nodes needs a library that some builds lack."""
    if args.engine == "sfdp" and "overlap" not in plain.data:
        graph.attrs(overlap="prism")
        try:
            return rendered(graph, args, job, advice)
        except RenderError as error:
            if "triangulation" not in str(error):
                raise
        graph.attrs(overlap="scale")
    return rendered(graph, args, job, advice)


def _advice(engine: str, given: dict[str, Any]) -> str:
    quicker = "" if engine == "sfdp" else "lay it out with -K sfdp, "
    less = "a lower --depth or --down" if "focus" in given else "--focus NAME --depth 1 --down 1"
    return f"{quicker}draw less with --fold auto or {less}, or raise --timeout"
