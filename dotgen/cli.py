"""The command line: flags in, calls out, and one line for anything that goes wrong."""

from __future__ import annotations

import argparse
import contextlib
import dataclasses
import errno
import os
import re
import sys
import threading
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

from . import node_link
from .dot import Graph, GraphError, GraphvizNotFound, RenderError
from .dot.files import format_of, write_file
from .flags import UsageError, parser
from .flow import api, collector, files, sources
from .flow.facts import drawn_counts
from .flow.model import Program
from .flow.options import Options
from .flow.terminal import printable
from .flow.views.diff import Diff, compare

T = TypeVar("T")
_BINARY_FORMATS = ("png", "pdf", "jpg", "jpeg", "gif", "webp", "bmp", "tif", "tiff", "svgz")
_ADVICE = "draw less with --fold auto, --scope or --focus, use -T list, or raise --timeout"


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command line and return its exit status."""
    failure = 1
    try:
        args = parser().parse_args(argv)
        failure = 2 if args.exit_code else 1
        with warnings.catch_warnings():
            warnings.simplefilter("default")
            warnings.showwarning = lambda message, *_, **__: _say(f"warning: {message}")
            changed = _run(args)
        return int(changed and args.exit_code)
    except UsageError as error:
        _say(f"{error} (see --help)")
        return 2
    except (GraphError, RenderError) as error:
        _say(str(error))
    except MemoryError:
        _say(f"{args.file}: out of memory")
    except KeyboardInterrupt:
        return 130
    return failure


def _say(message: str) -> None:
    print("dotgen:", printable(message), file=sys.stderr)


@collector.paused()
def _run(args: argparse.Namespace) -> bool:
    """Write the result, and say whether it is a diff with changes."""
    _settle_files(args)
    names = [field.name for field in dataclasses.fields(Options)]
    given = {name: getattr(args, name) for name in names if hasattr(args, name)}
    subject: Program | Graph = _read(
        args.file, _graph_or_program if args.diff is None else sources.from_parsed
    )
    if isinstance(subject, Graph):
        if given or args.format in api.TEXT_FORMATS:
            flag = "--" + next(iter(given)).replace("_", "-") if given else f"-T {args.format}"
            raise GraphError(f"{args.file}: {flag} is for model graphs, and this is node-link JSON")
        _write(args, _rendered(subject, args))
        return False

    model: Program | Diff = subject
    if args.diff is not None:
        model = compare(_read(args.diff, sources.from_parsed), subject)
    options = Options(**given)
    if args.exit_code and options.selects:
        warnings.warn("--exit-code counts every change, selected or not", stacklevel=1)
    result: Graph | str
    with files.naming(_name(args.file)):
        if args.format in api.TEXT_FORMATS:
            result, shown = api.present_text(model, args.format, options)
        else:
            result, shown = api.present(model, options)
    _write(args, result.encode() if isinstance(result, str) else _rendered(result, args))
    if shown.source == "megengine" and args.format != "json":
        _say(drawn_counts(shown))
    return isinstance(model, Diff) and bool(model)


def _settle_files(args: argparse.Namespace) -> None:
    """Decide the input, the output and its format before any work is done."""
    if (args.file is None) == (args.input is None):
        raise UsageError("give one input file, or - for standard input")
    args.file = args.input if args.file is None else args.file
    if args.exit_code and args.diff is None:
        raise UsageError("--exit-code needs --diff")
    if "" in (args.file, args.diff, args.output):
        raise UsageError("a file's name is empty")
    if args.file == args.diff == "-":
        raise UsageError("only one of the two graphs can come from standard input")
    args.output = None if args.output == "-" else args.output
    if args.output_format:
        if args.format not in (None, args.output_format):
            raise UsageError("-T and --output-format disagree")
        args.format = args.output_format
        args.output = args.output and re.sub(r"\.[A-Za-z]+$", "", args.output) + "." + args.format
    if args.format is None:
        try:
            plain = args.output in (None, "/dev/stdout", os.devnull)
            args.format = "dot" if plain else format_of(args.output)
        except GraphError as error:
            raise UsageError(f"{error}, or give -T") from None
    args.format = "tree" if args.format == "txt" else args.format
    if (sys.stdin is None and "-" in (args.file, args.diff)) or not (args.output or sys.stdout):
        raise GraphError("standard input or output is closed")
    if args.output is None and args.format in _BINARY_FORMATS and sys.stdout.isatty():
        raise UsageError(f"{args.format} is not for a terminal; give -o FILE")

    others = [getattr(args, name, None) for name in ("diff", "heat", "end_vars_from")]
    if args.output and any(_is_same(path, args.output) for path in [args.file, *others] if path):
        raise GraphError(f"{args.output}: the output would overwrite an input; choose another name")


def _is_same(source: str, target: str) -> bool:
    try:
        found = os.fstat(sys.stdin.fileno()) if source == "-" else os.stat(source)
        return os.path.isfile(target) and os.path.samestat(found, os.stat(target))
    except (OSError, ValueError):
        return False


def _name(path: str) -> str:
    return "standard input" if path == "-" else path


def _read(path: str, convert: Callable[[Any], T]) -> T:
    with files.naming(_name(path)):
        return convert(files.parse(sys.stdin.buffer) if path == "-" else files.parse_path(path))


def _graph_or_program(parsed: Any) -> Program | Graph:
    return (node_link.to_graph if sources.is_node_link(parsed) else sources.from_parsed)(parsed)


def _rendered(graph: Graph, args: argparse.Namespace) -> bytes:
    graph.attrs(**dict(args.G))
    graph.node_defaults(**dict(args.N))
    graph.edge_defaults(**dict(args.E))
    try:
        with _elapsed_time(), files.naming(_name(args.file)):
            return graph.render(args.format, engine=args.engine, timeout=args.timeout)
    except GraphvizNotFound:
        raise
    except RenderError as error:
        advice = f"; {_ADVICE}" if error.returncode is None else ""
        raise RenderError(f"{_name(args.file)}: {error}{advice}") from None


@contextlib.contextmanager
def _elapsed_time() -> Iterator[None]:
    """On a terminal, show that a long layout is still going."""
    done, start = threading.Event(), time.monotonic()

    def tick() -> None:
        line = ""
        while not done.wait(1):
            line = f"dotgen: laying out, {time.monotonic() - start:.0f} s"
            print("\r" + line, end="", file=sys.stderr, flush=True)
        if line:
            print("\r" + " " * len(line) + "\r", end="", file=sys.stderr, flush=True)

    ticker = threading.Thread(target=tick, daemon=True)
    if sys.stderr.isatty():
        ticker.start()
    try:
        yield
    finally:
        done.set()
        if ticker.is_alive():
            ticker.join()


def _write(args: argparse.Namespace, content: bytes) -> None:
    try:
        if args.output is not None:
            write_file(args.output, [content])
        else:
            sys.stdout.buffer.write(content)
            sys.stdout.buffer.flush()
    except OSError as error:
        if args.output is None:
            # Python flushes again as it exits, and would complain a second time.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if error.errno != errno.EPIPE:
            cause = f"cannot write to standard output: {error.strerror}"
            raise GraphError(cause if args.output is None else str(error)) from None
