"""The command line's flags and help."""

from __future__ import annotations

import argparse
from typing import Any, NoReturn

from . import __version__
from .flow.options import CHOICES

_ABOUT = """\
Draw a MegEngine, ONNX, TVM, node-link or dotgen JSON graph. A large model becomes an overview.
Files are recognised by content, and may be gzipped."""
_EXAMPLES = """\
examples:
  dotgen model.onnx -o model.svg                      a picture; hover over it for details
  dotgen model.onnx -T list                           text, which needs no Graphviz
  dotgen model.onnx --scope layers.0 -o block.svg     one module
  dotgen model.onnx --focus 'softmax*' --depth 3 -T tree
  dotgen after.json --diff before.json -o pass.svg    what a pass changed
  dotgen profile.json --profile -o time.svg           where the time goes

exit status: 0 success, 1 bad input or a failed render, 2 wrong usage;
with --exit-code: 0 no change, 1 a change, 2 any failure"""


class UsageError(Exception):
    """The flags make no sense, whatever the input."""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(message)


def _count(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 0 up")
    return int(text)


def _fold(text: str) -> str | int:
    if text not in ("auto", "none") and not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not auto, none or a scope depth")
    return int(text) if text.isdecimal() else text


def _seconds(text: str) -> float:
    try:
        if float(text) > 0:
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{text!r} is not a positive number of seconds")


def _attribute(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not name:
        raise argparse.ArgumentTypeError(f"{text!r} is not NAME=VALUE")
    return name, value if equals else "true"


def parser() -> argparse.ArgumentParser:
    """A flag for a model's views is absent from the result unless it was given."""
    made = _Parser(
        prog="dotgen",
        usage="%(prog)s INPUT [options]",
        description=_ABOUT,
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,  # an abbreviation would stop working when a flag is added
    )
    add = made.add_argument
    add("file", nargs="?", metavar="INPUT", help="a file, or - for standard input")
    add("-i", "--input", metavar="FILE", help="the same as INPUT")
    add("-o", "--output", metavar="FILE", help="format by suffix (default: DOT on standard output)")
    add("-T", dest="format", metavar="FORMAT", help="dot, json, tree, list or a Graphviz format")
    add("-K", dest="engine", metavar="ENGINE", default="dot", help="Graphviz layout engine")
    for flag, noun in (("-G", "graph"), ("-N", "default node"), ("-E", "default edge")):
        how: dict[str, Any] = {"type": _attribute, "action": "append", "default": []}
        add(flag, metavar="NAME=VALUE", help=f"set a {noun} attribute", **how)
    add("--timeout", type=_seconds, default=300, metavar="S", help="for layout (default: 300)")
    add("--version", action="version", version=f"dotgen {__version__}")

    def group(title: str) -> Any:
        return made.add_argument_group(title, argument_default=argparse.SUPPRESS).add_argument

    add = group("what a box shows")
    add("--labels", choices=CHOICES["labels"], help="default: card")
    add("--detail", choices=CHOICES["detail"], help="default: normal")
    add("--show-ids", action="store_true", help="add each op's id")
    add("--color-by", choices=CHOICES["color_by"], help="default: family")
    add("--profile", action="store_true", help="show the times that the input records")
    add("--heat", metavar="FILE", help="show costs from a JSON object of op name to number")

    add = group("which ops")
    add("--constants", choices=CHOICES["constants"], help="default: inline")
    add("--hide", action="append", metavar="TYPE", help="bridge ops of this type or glob")
    add("--focus", action="append", metavar="NAME", help="an op or value, by id, name or glob")
    add("--depth", type=_count, metavar="N", help="steps up from the focus (0 or absent: all)")
    add("--down", type=_count, metavar="N", help="steps down from it (0: all; absent: none)")
    add("--scope", metavar="PATH", help="one module, such as model.layers.0")
    add("--function", metavar="NAME", help="one function")
    add("--fold", type=_fold, metavar="auto|none|N", help="N is a scope depth (default: auto)")

    add = group("what changed")
    add("--diff", metavar="BEFORE", default=None, help="compare INPUT with this earlier graph")
    add("--exit-code", action="store_true", default=False, help="exit 1 if anything changed")

    add = group("as in MegEngine's draw_graph.py")
    add("-d", "--dest-nodes", metavar="IDS", help="only what these vars depend on, such as 5,7")
    add("--end-vars-from", metavar="FILE", help="leave out the operators of another dump")
    add("--prune-dangling-vars", action="store_true", help="leave out unused outputs")
    add("--opr-attr", action="append", metavar="NAME", help="show this attribute on every op")
    add("--output-format", metavar="FORMAT", default=None, help="give -o this format and suffix")
    return made
