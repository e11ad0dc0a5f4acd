"""Flags in, calls out, and one line for anything that goes wrong."""

from __future__ import annotations

import argparse
import contextlib
import gc
import os
import warnings
from collections.abc import Iterator, Sequence

from ..dot import GraphError, RenderError
from ..flow.model import Program
from ..flow.options import DECLARATIONS
from ..flow.readers.table import Log
from . import inputs, signals, streams
from .flags import UsageError, parser
from .job import Job, job_of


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
    """Pause the cycle collector: we make no garbage, and it would take half of the time."""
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
    is_folder = job.input != "-" and os.path.isdir(job.input)
    subject = None if is_folder else inputs.subject_of(job.input, args)
    if subject is None or isinstance(subject, Log):
        from . import passes

        return passes.run(subject, given, args, job)
    if args.step is not None:
        cause = "--pass is for a folder of dumps or a log of passes, and this is one graph"
        raise GraphError(f"{streams.name_of(job.input)}: {cause}")
    if isinstance(subject, Program):
        from . import models

        before = None if args.diff is None else inputs.program_of(args.diff, args.weights)
        return models.run(subject, before, given, args, job)
    from . import graphs

    graphs.run(subject, given, args, job)
    return False
