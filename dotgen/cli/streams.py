"""Standard input, output and error, and the files that take their place."""

from __future__ import annotations

import contextlib
import errno
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from typing import TextIO

from ..dot import GraphError
from ..dot.files import write_file
from ..flow.ir import files
from ..flow.ir.spelling import printable


def say(message: str) -> None:
    _show(f"dotgen: {printable(message)}\n")


def _show(text: str) -> None:
    """Standard error may be closed or full, which must change neither result nor exit status."""
    if sys.stderr is None:
        return
    try:
        sys.stderr.write(text)
        sys.stderr.flush()
    except OSError:
        _discard(sys.stderr)


def _discard(stream: TextIO) -> None:
    """Python flushes again as it exits, and would complain and change the exit status."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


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
            _write_all(content)
    except OSError as error:
        if path is None:
            _discard(sys.stdout)
        if error.errno != errno.EPIPE:
            cause = f"cannot write to standard output: {error.strerror}"
            raise GraphError(cause if path is None else str(error)) from None


def _write_all(content: bytes) -> None:
    """With `python -u` there is no buffer, and one write may take only a part."""
    rest = memoryview(content)
    while rest:
        count = sys.stdout.buffer.write(rest)
        if not count:
            raise BlockingIOError(errno.EAGAIN, os.strerror(errno.EAGAIN))
        rest = rest[count:]
    sys.stdout.buffer.flush()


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
            _show("\r" + line)
        if line:
            _show("\r" + " " * len(line) + "\r")

    ticker = threading.Thread(target=tick, daemon=True)
    if sys.stderr and sys.stderr.isatty():
        ticker.start()
    try:
        yield report
    finally:
        done.set()
        if ticker.is_alive():
            ticker.join()
