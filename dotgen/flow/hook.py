"""`dump`: a call that a compiler can leave after every pass."""

from __future__ import annotations

import contextlib
import itertools
import logging
import os
import re
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ..dot import GraphvizNotFound, RenderError
from ..dot.errors import warn
from ..picture.scene import Rendering
from .api import produce, subject_of
from .options import Options
from .outputs.table import PICTURE, format_named

_TIMEOUT = 60  # seconds
_LONGEST_NAME = 200  # bytes
_log = logging.getLogger(__name__)


def dump(source: object, name: str, **options: Any) -> Path | None:
    """Draw `source` as `name` in $DOTGEN_DUMP_DIR, if that is set, and return the path.

    The options are those of `draw`. $DOTGEN_DUMP_FORMAT (default "svg") and $DOTGEN_DUMP_DETAIL
    choose the rest. No earlier dump is overwritten. Without Graphviz, or if it takes over a
    minute, the DOT text is written. Any failure is a warning, and then the result is None.
    """
    folder = os.environ.get("DOTGEN_DUMP_DIR")
    if not folder:
        return None
    try:
        suffix, content = _content(source, options)
        path = _write_new(folder, str(name), suffix, content)
    except Exception as error:  # a picture must never fail a build
        _warn(f"dotgen could not dump {name!r}: {error}")
        return None
    _log.info("dumped %s", path)
    return path


def _warn(message: str) -> None:
    try:
        warn(message)
    except Warning:  # the build runs with warnings as errors
        _log.warning("%s", message)


def _content(source: object, options: dict[str, Any]) -> tuple[str, bytes]:
    name = (os.environ.get("DOTGEN_DUMP_FORMAT") or "svg").lower().lstrip(".")
    if detail := os.environ.get("DOTGEN_DUMP_DETAIL"):
        options = {**options, "detail": detail}
    format = format_named(name)
    subject, checked, content = subject_of(source), Options(**options), None
    try:
        content = produce(subject, format, checked, Rendering(timeout=_TIMEOUT)).content
        if isinstance(content, str):
            return format.suffix, content.encode()
        return _safe(name.partition(":")[0]), content.render(name, timeout=_TIMEOUT)
    except GraphvizNotFound as error:
        if content is None:
            _warn(f"dotgen dumps DOT text instead of {name}: {error}")
        _log.info("Graphviz is not installed, so the dump is DOT text")
    except RenderError as error:
        _warn(f"dotgen dumps DOT text instead of {name}: {error}")
    if content is None:  # a page runs Graphviz as it is written
        content = produce(subject, PICTURE, checked).content
    return "dot", str(content).encode()


def _safe(part: str) -> str:
    """Return a file name that is valid on any system, and short enough in any encoding."""
    return (
        re.sub(r'[\0-\x1f\x7f-\x9f<>:"|?*/\\\ud800-\udfff]', "_", part)
        .encode()[:_LONGEST_NAME]
        .decode(errors="ignore")
    )


def _first_free(is_taken: Callable[[int], bool]) -> int:
    """Return the first free number by bisection, so the thousandth dump need not try them all."""
    taken, free = 0, 1
    while is_taken(free):
        taken, free = free, 2 * free
    while free - taken > 1:
        middle = (taken + free) // 2
        taken, free = (middle, free) if is_taken(middle) else (taken, middle)
    return free


def _write_new(top: str, name: str, suffix: str, content: bytes) -> Path:
    root = Path(top)
    parts = [_safe(part) for part in re.split(r"[/\\]", name) if part.strip(". ")] or ["graph"]
    folder = root.joinpath(*parts[:-1])
    if not folder.resolve().is_relative_to(root.resolve()):
        raise OSError(f"{folder} is a link that leads out of {root}")
    folder.mkdir(parents=True, exist_ok=True)

    def numbered(number: int) -> Path:
        return folder / (
            f"{parts[-1]}.{suffix}" if number == 1 else f"{parts[-1]}.{number}.{suffix}"
        )

    for number in itertools.count(_first_free(lambda number: numbered(number).exists())):
        path = numbered(number)
        # Creating a file exclusively is atomic, so two processes never get the same name.
        with contextlib.suppress(FileExistsError):
            path.touch(exist_ok=False)
            break
    try:
        path.write_bytes(content)
    except OSError:
        path.unlink()
        raise
    # `passes` goes by this time, and the file system's own clock gives quick dumps the same one.
    with contextlib.suppress(OSError):
        os.utime(path, ns=(time.time_ns(),) * 2)
    return path
