"""A row of passes: the graphs in a folder of dumps or in a log, in order. Each is read on use."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from ...common import files
from ...common.words import counted, word_set
from ...dot.errors import warn
from ..model import GraphError, Program
from .table import Step, load, steps_in

_SUFFIX = re.compile(r"(?<=[^/])\.[A-Za-z]\w*?(\.gz)?\Z")
_NUMBER = re.compile(r"(?<![A-Za-z])([A-Za-z]*)(\d+)(?=([A-Za-z]?))")  # and the letters round it
_INDUCTOR_FOLDER = re.compile(r"model__\d+_(?:forward|backward|inference)_.*")  # one for each graph
# Beside Inductor's dumps, these hold the same graphs again.
_INDUCTOR_COPY = re.compile(r"fx_graph_runnable\.py|dedicated_log_torch_trace\w*\.log")
_DTYPES = word_set("bf f float fp i int q uint")


class Passes(NamedTuple):
    steps: list[Step]
    skipped: int = 0  # files that hold no graph


def passes_at(path: str, weights: bool = False) -> Passes:
    """Return the steps in a file, or in a folder and the folders inside it."""
    if not os.path.isdir(path):
        stem = _SUFFIX.sub("", Path(path).name)
        # Reading a file that holds no graph says what it is instead.
        steps = steps_in(path, weights) or [Step("", partial(load, load(path)))]
        return Passes([step._replace(name=step.name or stem) for step in steps])
    with files.naming(path):
        paths = list(_files_in(path))
        is_inductors = any(file.name == "fx_graph_readable.py" for file in paths)
        wanted = [f for f in paths if not (is_inductors and _INDUCTOR_COPY.fullmatch(f.name))]
        dumps = {file: steps for file in wanted if (steps := steps_in(str(file), weights))}
        if not dumps:
            raise GraphError(
                f"this folder holds no graph that dotgen reads, in {counted(len(paths), 'file')}; "
                "flow.dump writes such graphs if DOTGEN_DUMP_FORMAT=json"
            )
        top = os.path.commonpath([file.parent for file in dumps])
        names = {file: _SUFFIX.sub("", file.relative_to(top).as_posix()) for file in dumps}
        steps = [
            Step(
                names[file] + (f": {name}" if len(dumps[file]) > 1 else ""),
                read,
                str(file.parent) * bool(_INDUCTOR_FOLDER.fullmatch(file.parent.name)) + lineage,
            )
            for file in _in_order(names)
            for name, read, lineage in dumps[file]
        ]
    return Passes(steps, len(paths) - len(dumps))


def _files_in(top: str) -> Iterator[Path]:
    for folder, inner, names in os.walk(top):
        inner[:] = [name for name in inner if not name.startswith(".")]
        yield from filter(Path.is_file, (Path(folder, name) for name in names))


def _in_order(names: dict[Path, str]) -> list[Path]:
    """Sort files by the step numbers in their names if all have some, and otherwise by time."""
    words = [{found[1] for found in _NUMBER.finditer(name)} for name in names.values()]
    counters = set.intersection(*words) - _DTYPES
    numbers = {file: _step_numbers(name, counters) for file, name in names.items()}
    is_numbered = all(numbers.values())

    def key(file: Path) -> tuple[list[int], int, list[int], str]:
        return numbers[file] * is_numbered, file.stat().st_mtime_ns, numbers[file], names[file]

    return sorted(names, key=key)


def _step_numbers(name: str, counters: set[str]) -> list[int]:
    """Return the numbers that start a name, stand alone, or follow a counter such as `step`."""
    return [
        int(found[2])
        for found in _NUMBER.finditer(name)
        if (found[1] in counters if found[1] else not (found[3] and found.start()))
    ]


def programs_of(steps: Iterable[Step]) -> Iterator[Program | None]:
    """Read the steps one at a time. One that cannot be read is a warning, and None.

    A compiler that crashed leaves its last dump cut short, which is when the others are needed.
    """
    program, last = None, None
    for step in steps:
        if step.read is not last:
            program, last = None, step.read
            try:
                program = step.read()
            except GraphError as error:
                warn(f"a step is left out: {error}")
        yield program
