"""The command line's work on a model, or on a diff of two."""

from __future__ import annotations

import argparse
import os
from typing import Any

from ..common.files import naming
from ..dot import GraphError
from ..dot.errors import warn
from ..flow.api import produce
from ..flow.model import Program
from ..flow.options import Medium, Options
from ..flow.outputs.table import format_named
from ..flow.readers.table import Log
from ..picture.scene import Rendering
from . import streams
from .job import Job
from .rendering import advising, rendered

_ADVICE = "draw less with --fold auto, --scope or --focus, use -T list, or raise --timeout"


def run(
    program: Program,
    before: Program | None,
    given: dict[str, Any],
    args: argparse.Namespace,
    job: Job,
) -> bool:
    """Write the result, and say whether it is a diff with changes."""
    format, name = format_named(job.format), streams.name_of(job.input)
    options, diff = Options(**given), None
    if isinstance(before, Log):
        raise GraphError(f"{streams.name_of(args.diff)}: {before.refusal}")
    if before is not None:
        from ..flow.compare.diff import compare

        diff = compare(before, program, args.weights)
    if args.exit_code and options.selects:
        warn("--exit-code counts every change, selected or not")
    with advising(name, _ADVICE), streams.elapsed_time("working") as report, naming(name):
        title = " → ".join(os.path.basename(p) for p in (args.diff, job.input) if p and p != "-")
        rendering = Rendering(args.engine, args.timeout, args.G, report, title)
        content, view = produce(program if diff is None else diff, format, options, rendering)
    streams.write(
        job.output,
        content.encode() if isinstance(content, str) else rendered(content, args, job, _ADVICE),
    )
    if view.program.source == "megengine" and format.medium in (Medium.PICTURE, Medium.TEXT):
        from ..flow.scene.captions import drawn_counts

        streams.say(drawn_counts(view.program))
    if args.exit_code and diff is not None and not diff and args.weights and diff._gaps.weights:
        raise GraphError("found no change, but not all weights could be compared")
    return bool(view.diff)
