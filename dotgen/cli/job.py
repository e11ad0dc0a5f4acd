"""Decide the input, the output and its format, before any work is done."""

from __future__ import annotations

import argparse
import os
import re
import sys
from typing import NamedTuple

from ..dot import GraphError
from ..dot.files import format_of
from .flags import UsageError

_BINARY_FORMATS = ("png", "pdf", "jpg", "jpeg", "gif", "webp", "bmp", "tif", "tiff", "svgz")


class Job(NamedTuple):
    input: str  # "-" is standard input
    output: str | None  # None is standard output
    format: str


def job_of(args: argparse.Namespace) -> Job:
    job = Job(_input(args), *_output_and_format(args))
    reads_stdin = "-" in (job.input, args.diff)
    if (reads_stdin and sys.stdin is None) or (job.output is None and sys.stdout is None):
        raise GraphError("standard input or output is closed")
    if job.output is None and job.format in _BINARY_FORMATS and sys.stdout.isatty():
        raise UsageError(f"{job.format} is not for a terminal; give -o FILE")
    inputs = [
        job.input,
        *(getattr(args, name, None) for name in ("diff", "heat", "groups", "end_vars_from")),
    ]
    if job.output and any(_is_same(path, job.output) for path in inputs if path):
        raise GraphError(f"{job.output}: the output would overwrite an input; choose another name")
    return job


def _input(args: argparse.Namespace) -> str:
    if (args.file is None) == (args.input is None):
        raise UsageError("give one input file, or - for standard input")
    path: str = args.input if args.file is None else args.file
    if (args.exit_code or args.weights) and args.diff is None and args.step is None:
        raise UsageError(f"{'--exit-code' if args.exit_code else '--weights'} needs --diff")
    if "" in (path, args.diff, args.output):
        raise UsageError("a file's name is empty")
    if path == args.diff == "-":
        raise UsageError("only one of the two graphs can come from standard input")
    return path


def _output_and_format(args: argparse.Namespace) -> tuple[str | None, str]:
    output = None if args.output == "-" else args.output
    if args.output_format:
        if args.format not in (None, args.output_format):
            raise UsageError("-T and --output-format disagree")
        renamed = output and re.sub(r"\.[A-Za-z]+$", "", output) + "." + args.output_format
        return renamed, args.output_format
    if args.format == "mermaid" and output and output.lower().endswith(".md"):
        return output, "md"
    if args.format is not None:
        return output, args.format
    if output is None or output in ("/dev/stdout", os.devnull):
        return output, "dot"
    try:
        return output, format_of(output)
    except GraphError as error:
        raise UsageError(f"{error}, or give -T") from None


def _is_same(source: str, target: str) -> bool:
    try:
        found = os.fstat(sys.stdin.fileno()) if source == "-" else os.stat(source)
        return os.path.isfile(target) and os.path.samestat(found, os.stat(target))
    except (OSError, ValueError):
        return False
