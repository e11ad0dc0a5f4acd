"""Write a file so that a failure leaves the old one intact."""

from __future__ import annotations

import errno
import os
import stat
import sys
from collections.abc import Iterable

from .errors import FileError, GraphError


def format_of(path: str | os.PathLike[str]) -> str:
    """Return the format that a file's suffix asks for: "dot" for `.dot` and `.gv`."""
    name = os.fsdecode(path)
    _, dot, suffix = os.path.basename(name).lower().rpartition(".")
    if not dot or not suffix:
        raise GraphError(f"cannot tell the format of {name!r}: add a suffix such as .svg or .dot")
    return "dot" if suffix == "gv" else suffix


def write_file(path: str | os.PathLike[str], chunks: Iterable[bytes]) -> None:
    """Write exactly this file, or raise `FileError`. Links, pipes and devices stay in place."""
    name = os.fsdecode(path)
    if "\0" in name:
        raise FileError(f"cannot write {name!r}: the name has a NUL in it", errno.EINVAL)
    try:
        target = _follow(name)
        if isinstance(target, int):
            for stream in filter(None, (sys.stdout, sys.stderr)):
                stream.flush()  # what was printed before comes first
            with open(target, "wb", closefd=False) as file:
                file.writelines(chunks)
        elif os.path.exists(name) and not os.path.isfile(name):
            with open(name, "wb") as file:
                file.writelines(chunks)
        else:
            _replace(target, chunks)
    except OSError as error:
        raise FileError(f"cannot write {name!r}: {error.strerror or error}", error.errno) from error


def _follow(name: str) -> str | int:
    """Follow links to a path, or to one of our descriptors, which is where /dev/stdout leads."""
    for _ in range(40):
        folder, base = os.path.split(name)
        if base.isdecimal() and os.path.realpath(folder) == os.path.realpath("/dev/fd"):
            return int(base)
        if not os.path.islink(name):
            return name
        name = os.path.join(folder, os.readlink(name))
    raise OSError(errno.ELOOP, os.strerror(errno.ELOOP))


def _replace(name: str, chunks: Iterable[bytes]) -> None:
    old = os.stat(name) if os.path.exists(name) else None
    if old and not os.access(name, os.W_OK):  # renaming would get round the protection
        raise OSError(errno.EACCES, os.strerror(errno.EACCES))
    temporary = os.path.join(os.path.dirname(name), f".{os.urandom(8).hex()}.tmp")
    try:
        with open(temporary, "xb") as file:
            if old:
                os.chmod(temporary, stat.S_IMODE(old.st_mode))
            file.writelines(chunks)
        os.replace(temporary, name)
    finally:
        if os.path.exists(temporary):
            os.remove(temporary)
