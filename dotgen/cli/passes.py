"""The command line's work on a row of passes: a line for each step, or one step as a diff."""

from __future__ import annotations

import argparse
from collections.abc import Callable, Iterator
from typing import Any

from ..common.files import naming
from ..common.suggestions import no_match
from ..common.words import counted, first_of, quoted
from ..dot import GraphError
from ..flow import pipeline
from ..flow.compare.diff import compare
from ..flow.model import Program
from ..flow.options import Medium, Options
from ..flow.outputs.steps import Outcome, rewrites_in, summary_of_steps
from ..flow.readers.steps import Passes, passes_at, programs_of
from ..flow.readers.table import Log, Step
from ..flow.scene.modules import op_count
from . import models, streams
from .flags import UsageError
from .job import Job

_MOST_NUMBERS = 12  # in a message


def run(log: Log | None, given: dict[str, Any], args: argparse.Namespace, job: Job) -> bool:
    """Write the result for a log, or else a folder, and say whether it is a diff with changes."""
    if args.diff is not None:
        raise UsageError("--diff is for two graphs; in a row of passes, choose a step with --pass")
    is_screen = job.format in ("summary", "txt") or (job.format == "dot" and _is_unasked(args))
    if args.step is None and not is_screen:
        raise UsageError(f"for {job.format}, choose one step of the row of passes with --pass")
    row = passes_at(job.input, args.weights) if log is None else Passes(log.steps)
    with naming(streams.name_of(job.input)):
        if args.step is None:
            with streams.elapsed_time("reading") as report:
                outcomes = list(_outcomes(row.steps, Options(**given), args.weights, report))
        else:
            at = _chosen(row.steps, args.step)
            after = row.steps[at].read()
            stages = [step for step in row.steps[:at] if step.lineage == row.steps[at].lineage]
            before = next(filter(None, programs_of(reversed(stages))), None)
    if args.step is not None:
        return models.run(after, before, given, args, job)
    streams.write(job.output, summary_of_steps(outcomes, row.skipped).encode())
    return False


def _is_unasked(args: argparse.Namespace) -> bool:
    return not (args.format or args.output_format) and args.output in (None, "-", "/dev/stdout")


def _outcomes(
    steps: list[Step], options: Options, weights: bool, report: Callable[[str], None]
) -> Iterator[Outcome]:
    """Compare each step with the stage before it, holding one stage of each unfinished graph."""
    latest: dict[str, tuple[int, Program]] = {}
    ends = {step.lineage: number for number, step in enumerate(steps, 1)}
    programs = programs_of(steps)
    for number, step in enumerate(steps, 1):
        report(f"step {number} of {len(steps)}")
        after = next(programs)
        yield _outcome(step.name, latest.get(step.lineage), after, options, weights)
        if number == ends[step.lineage]:
            latest.pop(step.lineage, None)
        elif after:
            latest[step.lineage] = number, after


def _outcome(
    name: str,
    earlier: tuple[int, Program] | None,
    after: Program | None,
    options: Options,
    weights: bool,
) -> Outcome:
    if not (earlier and after):
        return Outcome(name, op_count(after) if after else None)
    number, before = earlier
    diff = after is not before and compare(before, after, weights)
    rewrites = rewrites_in(pipeline.view(diff, options, Medium.TEXT)) if diff else []
    return Outcome(name, op_count(after), rewrites, number)


def _chosen(steps: list[Step], wanted: str) -> int:
    """Return the index of the step with this number, or this name, or this in its name."""
    names = [step.name for step in steps]
    numbers = [str(number) for number in range(1, len(steps) + 1)]
    if wanted in numbers:
        return numbers.index(wanted)
    found = [at for at, name in enumerate(names) if name == wanted]
    if not found and wanted.isdecimal():
        raise GraphError(
            f"there is no step {quoted(wanted)}, as it has {counted(len(steps), 'step')}"
        )
    found = found or [at for at, name in enumerate(names) if wanted.lower() in name.lower()]
    if not found:
        raise no_match("step", wanted, names)
    if len(found) > 1:
        choices = ", ".join(first_of([numbers[at] for at in found], _MOST_NUMBERS))
        raise GraphError(f"{quoted(wanted)} matches several steps; give a number: {choices}")
    return found[0]
