"""Standard input, output and error, and the files that take their place."""

from __future__ import annotations

import contextlib
import errno
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator

from ..dot import GraphError
from ..dot.files import write_file
from ..flow.ir import files
from ..flow.ir.spelling import printable


def say(message: str) -> None:
    print("dotgen:", printable(message), file=sys.stderr)


def name_of(path: str) -> str:
    return "standard input" if path == "-" else path


@contextlib.contextmanager
def opened(path: str) -> Iterator[files.Content]:
    if path == "-":
        with files.naming(name_of(path)):
            yield files.Content(sys.stdin.buffer)
    else:
        with files.opened(path) as content:
            yield content


def write(path: str | None, content: bytes) -> None:
    """None is standard output. A reader that has gone away is no failure."""
    try:
        if path is not None:
            write_file(path, [content])
        else:
            sys.stdout.buffer.write(content)
            sys.stdout.buffer.flush()
    except OSError as error:
        if path is None:
            # Python flushes again as it exits, and would complain a second time.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if error.errno != errno.EPIPE:
            cause = f"cannot write to standard output: {error.strerror}"
            raise GraphError(cause if path is None else str(error)) from None


@contextlib.contextmanager
def elapsed_time(step: str = "laying out") -> Iterator[Callable[[str], None]]:
    """On a terminal, show that long work is still going. It can be told of each new step."""
    done, start = threading.Event(), time.monotonic()

    def report(new_step: str) -> None:
        nonlocal step
        step = new_step

    def tick() -> None:
        line = ""
        while not done.wait(1):
            line = f"dotgen: {step}, {time.monotonic() - start:.0f} s".ljust(len(line))
            print("\r" + line, end="", file=sys.stderr, flush=True)
        if line:
            print("\r" + " " * len(line) + "\r", end="", file=sys.stderr, flush=True)

    ticker = threading.Thread(target=tick, daemon=True)
    if sys.stderr.isatty():
        ticker.start()
    try:
        yield report
    finally:
        done.set()
        if ticker.is_alive():
            ticker.join()
