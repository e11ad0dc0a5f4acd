"""Copy dotgen into another project, or update or check such a copy.

    python tools/vendor.py host/_vendor/viz                 the whole package
    python tools/vendor.py --writer-only host/_vendor/viz   just the DOT writer
    python tools/vendor.py --single-file host/viz.py        the writer as one module

Exit status: 0 on success, 1 if the copy is refused or differs, 2 for wrong usage.
"""

from __future__ import annotations

import argparse
import ast
import hashlib
import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PACKAGE = ROOT / "dotgen"
MANIFEST = "VENDORED.json"
NOTE = "Made by dotgen's tools/vendor.py. Run that again to update; do not edit."
LINK = b"\0link"  # stands for the content of a symbolic link

Files = dict[str, bytes]  # by path within the copy, with forward slashes


class Refused(Exception):
    """The copy cannot be made. The message says why."""


# What goes into a copy


def read(path: Path) -> bytes:
    """A file with LF line ends, so that a checkout which converts them is not an edit."""
    return path.read_bytes().replace(b"\r\n", b"\n")


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def version() -> str:
    return read(PACKAGE / "__init__.py").decode().split('__version__ = "')[1].split('"')[0]


def commit() -> str:
    """The commit of this checkout, or "unknown" outside git, as in an unpacked archive."""

    def git(*args: str) -> str:
        # A git hook of the host project sets variables that would point git at the host.
        env = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
        command = ["git", "-C", str(ROOT), *args]
        return subprocess.check_output(command, env=env, stderr=subprocess.DEVNULL, text=True)

    if not (ROOT / ".git").exists():  # git would answer for a repository further up
        return "unknown"
    try:
        changed = git("status", "--porcelain", "--", PACKAGE.name)
        return git("rev-parse", "HEAD").strip() + ("-modified" if changed else "")
    except (OSError, subprocess.CalledProcessError):
        return "unknown"


def licences() -> Files:
    names = ("LICENSE", "LICENCE", "COPYING", "NOTICE")
    paths = (path for path in sorted(ROOT.iterdir()) if path.name.upper().startswith(names))
    return {path.name: read(path) for path in paths if path.is_file()}


def folder_files(writer_only: bool) -> Files:
    source = PACKAGE / "dot" if writer_only else PACKAGE
    files = {p.relative_to(source).as_posix(): read(p) for p in sorted(source.rglob("*.py"))}
    if writer_only:
        files["__init__.py"] += f'\n__version__ = "{version()}"\n'.encode()
    return {**files, "py.typed": b"", **licences()}


def single_file() -> bytes:
    """The writer's modules in one, each after those that it imports, with the imports on top."""
    modules = {path.stem: read(path).decode() for path in sorted((PACKAGE / "dot").glob("*.py"))}
    imports: set[str] = set()
    type_imports: dict[str, set[str]] = {}
    defined: dict[str, str] = {}
    sections = []
    for name in import_order(modules):
        tree = ast.parse(modules[name])
        body = strip_imports(modules[name], tree, imports, type_imports)
        for symbol in top_level_names(tree.body):
            if defined.setdefault(symbol, name) != name:
                raise Refused(f"{defined[symbol]}.py and {name}.py both define {symbol}")
        if name == "__init__":
            exports = body
        else:
            about = (ast.get_docstring(tree) or "").splitlines()
            title = "\n".join(f"# {line}".rstrip() for line in (f"{name} ".ljust(98, "-"), *about))
            sections.append(f"{title}\n\n\n{body}")
    typed = [f"    from {m} import {', '.join(sorted(n))}" for m, n in sorted(type_imports.items())]
    head = [
        '"""Write Graphviz DOT in which every string is drawn as typed. Start at `Graph`."""',
        "from __future__ import annotations",
        "\n".join(sorted(imports - {"from __future__ import annotations"})),
        "\n".join(["TYPE_CHECKING = False", "if TYPE_CHECKING:", *typed]),
        f'__version__ = "{version()}"',
        exports,
    ]
    notices = [line for text in licences().values() for line in ["", *text.decode().splitlines()]]
    comment = "".join(f"# {line}".rstrip() + "\n" for line in notices)
    return (comment + "\n\n\n".join(["\n\n".join(head), *sections]) + "\n").encode()


def import_order(modules: dict[str, str]) -> list[str]:
    order: list[str] = []

    def visit(name: str) -> None:
        if name not in order:
            for node in ast.parse(modules[name]).body:
                if isinstance(node, ast.ImportFrom) and node.level and node.module:
                    visit(node.module)
            order.append(name)

    visit("__init__")
    return order


def strip_imports(
    source: str, tree: ast.Module, imports: set[str], type_imports: dict[str, set[str]]
) -> str:
    """A module's text without its docstring and imports. Those of other packages are collected."""
    dropped = tree.body[:1]
    for node in tree.body:
        if isinstance(node, (ast.Import, ast.ImportFrom)):
            dropped.append(node)
            if not getattr(node, "level", 0):
                imports.add(ast.unparse(node))
        elif ast.unparse(node) == "TYPE_CHECKING = False":
            dropped.append(node)
        elif isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING":
            found = [inner for inner in node.body if isinstance(inner, ast.ImportFrom)]
            dropped += [node] if len(found) == len(node.body) else found
            for inner in found:
                if not inner.level and inner.module:
                    type_imports.setdefault(inner.module, set()).update(a.name for a in inner.names)
    skip = {n for node in dropped for n in range(node.lineno, (node.end_lineno or 0) + 1)}
    text = "\n".join(line for n, line in enumerate(source.split("\n"), 1) if n not in skip)
    return re.sub(r"if TYPE_CHECKING:\n+", "if TYPE_CHECKING:\n", text).strip()


def top_level_names(body: list[ast.stmt]) -> set[str]:
    names = set()
    for node in body:
        if isinstance(node, (ast.FunctionDef, ast.ClassDef)):
            names.add(node.name)
        elif isinstance(node, ast.Assign):
            names.update(map(ast.unparse, node.targets))
        elif isinstance(node, ast.AnnAssign):
            names.add(ast.unparse(node.target))
        elif isinstance(node, ast.If):
            names |= top_level_names(node.body)
    return names - {"TYPE_CHECKING"}


# A copy that is a folder


def files_in(folder: Path) -> Files:
    """What a folder holds, bytecode aside. A link counts as a file that we never wrote."""
    if not folder.is_dir():
        return {}
    return {
        path.relative_to(folder).as_posix(): LINK if path.is_symlink() else read(path)
        for path in sorted(folder.rglob("*"))
        if (path.is_symlink() or path.is_file())
        and "__pycache__" not in path.relative_to(folder).parts
    }


def recorded(found: Files) -> dict[str, str] | None:
    """The checksums that a copy's manifest lists, or None if it has no sound one."""
    try:
        return dict(json.loads(found[MANIFEST])["files"])
    except (KeyError, TypeError, ValueError):
        return None


def is_shared(found: Files) -> bool:
    """Whether the folder holds more than the copy by right: it had files before it was forced."""
    if recorded(found) is None:
        return bool(found)
    return bool(json.loads(found[MANIFEST]).get("shared_folder"))


def folder_differences(dest: Path, wanted: Files) -> list[str]:
    found = files_in(dest)
    shared = is_shared(found)
    sound = recorded(found) == {name: digest(data) for name, data in wanted.items()}
    found.pop(MANIFEST, None)
    problems = [f"{name} is missing" for name in wanted if name not in found]
    for name, data in found.items():
        if data != wanted.get(name) and (name in wanted or not shared):
            problems.append(f"{name} differs" if name in wanted else f"{name} is not dotgen's")
    return problems or ([] if sound else [f"{MANIFEST} is missing or out of date"])


def update_folder(dest: Path, wanted: Files, force: bool) -> None:
    found = files_in(dest)
    sums, shared = recorded(found), is_shared(found)
    if not force and (dest.is_file() or (found and sums is None)):
        raise Refused(f"{dest} is not a copy made by this tool; --force overwrites it")
    sums = sums or {}
    # Even when forced, leave a foreign folder's other files alone: DEST may be a slip of the hand.
    ours = [n for n in found if n != MANIFEST and (not shared or n in sums or n in wanted)]
    edited = [name for name in ours if digest(found[name]) != sums.get(name)]
    if edited and not force:
        raise Refused(f"{dest} has edited or added files: {', '.join(edited)}; see --force")
    if dest.is_file():
        dest.unlink()
    in_the_way = [name for name in found if any(path.startswith(name + "/") for path in wanted)]
    if in_the_way and not force:
        raise Refused(f"{dest / in_the_way[0]} is in the way; see --force")
    for name in sorted({*ours, *in_the_way} - {*wanted}):
        remove(dest, dest / name)
    manifest = {
        "source": "dotgen",
        "version": version(),
        "commit": commit(),
        "note": NOTE,
        "shared_folder": shared,
        "files": {name: digest(data) for name, data in wanted.items()},
    }
    for name, data in {**wanted, MANIFEST: json.dumps(manifest, indent=1).encode() + b"\n"}.items():
        if found.get(name) != data:
            write(dest / name, data)


def remove(dest: Path, path: Path) -> None:
    """Remove a file, its bytecode, and the folders that this leaves empty."""
    path.unlink()
    cache = path.parent / "__pycache__"
    for compiled in cache.glob(f"{path.stem}.*.pyc"):
        compiled.unlink()
    for folder in (cache, *path.parents):
        if folder == dest:
            break
        if folder.is_dir() and not any(folder.iterdir()):
            folder.rmdir()


def write(path: Path, data: bytes) -> None:
    """Replace a file in one step, and never write through a link."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        temporary = Path(folder, "new")
        temporary.write_bytes(data)
        temporary.replace(path)


# A copy that is one file


def stamped(body: bytes) -> bytes:
    origin = f"# dotgen {version()}, commit {commit()}\n"
    note = f"# {NOTE}\n"
    return f"{origin}{note}# Checksum: {digest(body)}\n".encode() + body


def unstamped(dest: Path) -> bytes | None:
    """What follows the stamp, or None unless this is an unedited copy."""
    parts = read(dest).split(b"\n", 3) if dest.is_file() else []
    ours = len(parts) == 4 and parts[0].startswith(b"# dotgen ")
    return parts[3] if ours and parts[2] == f"# Checksum: {digest(parts[3])}".encode() else None


def update_file(dest: Path, body: bytes, force: bool) -> None:
    if dest.exists() and unstamped(dest) is None and not force:
        raise Refused(f"{dest} is not an unedited copy made by this tool; --force overwrites it")
    write(dest, stamped(body))


def main() -> int:
    """Run the command line."""
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("dest", metavar="DEST", type=Path, help="the copy's folder or .py file")
    parser.add_argument("--writer-only", action="store_true", help="leave out flow and the CLI")
    parser.add_argument("--single-file", action="store_true", help="join the writer into one file")
    action = parser.add_mutually_exclusive_group()
    action.add_argument("--check", action="store_true", help="write nothing; exit 1 if it differs")
    action.add_argument("--force", action="store_true", help="overwrite edits and foreign files")
    options = parser.parse_args()
    dest = options.dest
    if options.single_file and (dest.suffix != ".py" or dest.is_dir()):
        parser.error("with --single-file, DEST is a file whose name ends in .py")
    if not options.single_file and dest.suffix == ".py" and not dest.is_dir():
        parser.error("DEST ends in .py: add --single-file, or name a folder")
    try:
        if options.check:
            if options.single_file:
                problems = [] if unstamped(dest) == single_file() else ["is missing or differs"]
            else:
                problems = folder_differences(dest, folder_files(options.writer_only))
            for problem in problems:
                print(f"{dest}: {problem}", file=sys.stderr)
            return 1 if problems else 0
        if dest.resolve().is_relative_to(PACKAGE) or PACKAGE.is_relative_to(dest.resolve()):
            raise Refused(f"{dest} overlaps dotgen's own source")
        if options.single_file:
            update_file(dest, single_file(), options.force)
        else:
            update_folder(dest, folder_files(options.writer_only), options.force)
    except (Refused, OSError) as error:
        print(f"vendor.py: {error}", file=sys.stderr)
        return 1
    print(f"{dest}: dotgen {version()}, commit {commit()}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
