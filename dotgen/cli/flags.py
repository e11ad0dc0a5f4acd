"""The command line's flags and help."""

from __future__ import annotations

import argparse
import functools
import sys
from typing import Any, NoReturn

from .. import __version__
from ..common.words import either, quoted
from ..dot import GraphError
from ..flow import options
from ..flow.options import DECLARATIONS, Declaration, Options
from ..flow.outputs.table import FORMATS
from ..flow.readers.table import Takes, titles
from . import streams

_KINDS = either(titles(Takes.FILE, Takes.TEXT, Takes.JSON))
_ABOUT = f"""\
Draw a model: {_KINDS}.
A large one becomes an overview.
Or draw any plain graph: DOT, JSON, GraphML, or an edge list such as CSV.
Files other than edge lists are recognised by content. All may be gzipped."""
_EXAMPLES = """\
examples:
  dotgen model.onnx -o model.svg                      a picture; hover over it for details
  dotgen model.onnx -T list                           text, which needs no Graphviz
  dotgen model.onnx -T summary                        where the parameters and FLOPs are
  dotgen model.onnx --scope layers.0 -o block.svg     one module
  dotgen model.onnx --focus 'softmax*' --depth 3 -T tree
  dotgen after.json --diff before.json -o pass.svg    what a pass changed
  dotgen dumps/                                       a line for each pass
  dotgen model.onnx --heat profile.json -o time.svg   where the time goes
  dotgen calls.csv --ends caller,callee -o calls.svg  a plain graph
  dotgen imports.dot --fold auto -o imports.svg       an overview of one
  npm ls --all --json | dotgen - -o packages.html     a page to explore
  go mod graph | dotgen - --edges --focus '*yaml*' -o why.svg

exit status: 0 success, 1 bad input or a failed render, 2 wrong usage;
with --exit-code: 0 no change, 1 a change, 2 any failure"""


class UsageError(Exception):
    """The flags make no sense, whatever the input."""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(message)

    def _print_message(self, message: str, file: object = None) -> None:
        """Write --help and --version as any result is written; argparse hides a failure."""
        if sys.stdout is not None:
            streams.write(None, message.encode())


def _word_or_count(declared: Declaration, text: str) -> str | int:
    if text.isdecimal():
        return int(text)
    if text not in declared.words:
        raise argparse.ArgumentTypeError(f"{text!r} is not {options.allowed(declared)}")
    return text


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


def _ends(text: str) -> tuple[str, str]:
    names = [name.strip() for name in text.split(",")]
    if len(names) != 2 or not all(names) or names[0] == names[1]:
        raise argparse.ArgumentTypeError(f"{text!r} is not two names, such as caller,callee")
    return names[0], names[1]


def _encoding(name: str) -> str:
    try:
        "a".encode(name)
    except (LookupError, ValueError):
        raise argparse.ArgumentTypeError(f"{name!r} is not an encoding of text") from None
    return name


class _OrAnyColumn(tuple[str, ...]):
    """A model's choices of colours. They are checked later, as a plain graph has its own."""

    def __contains__(self, word: object) -> bool:
        return True


def check_for_model(args: argparse.Namespace) -> None:
    """Refuse the flags that only a plain graph could take, now that the input is known."""
    words = DECLARATIONS["color_by"].words
    if getattr(args, "color_by", words[0]) not in words:
        raise UsageError(f"--color-by for a model is {either(words)}, not {quoted(args.color_by)}")
    for name in ("ends", "reduce", "cycles"):
        if getattr(args, name):
            raise GraphError(f"--{name} is for plain graphs, and this is a model graph")


class _AddSize(argparse.Action):
    """Gathers each `NAME=N[,N...]` into one mapping."""

    def __call__(self, parser: Any, namespace: Any, text: Any, option_string: Any = None) -> None:
        name, _, numbers = text.rpartition("=")
        try:
            shape = tuple([int(number) for number in numbers.split(",")])
        except ValueError:
            shape = ()
        if not name or not shape or min(shape) < 0:
            raise argparse.ArgumentError(self, f"{text!r} is not NAME=N or NAME=N,N,...")
        if vars(namespace).setdefault(self.dest, {}).setdefault(name, shape) != shape:
            raise argparse.ArgumentError(self, f"{name!r} is given two different sizes")


def parser() -> argparse.ArgumentParser:
    """Return the parser.

    A flag for a model's views is absent from the result unless it was given.
    """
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
    formats = either(["dot", *FORMATS, "a Graphviz format"])
    add("-T", dest="format", metavar="FORMAT", help=formats)
    add("-K", dest="engine", metavar="ENGINE", default="dot", help="Graphviz layout engine")
    for flag, noun in (("-G", "graph"), ("-N", "default node"), ("-E", "default edge")):
        how: dict[str, Any] = {"type": _attribute, "action": "append", "default": []}
        add(flag, metavar="NAME=VALUE", help=f"set a {noun} attribute", **how)
    add("--timeout", type=_seconds, default=300, metavar="S", help="for layout (default: 300)")
    add("--version", action="version", version=f"dotgen {__version__}")

    shared = "also --fold, --scope, --hide GLOB, --focus, --depth, --down and --color-by COLUMN"
    add = made.add_argument_group("plain graphs", shared).add_argument
    add("--edges", action="store_true", help="INPUT is an edge list, whatever its name")
    add("--adjacency", action="store_true", help="each row is a node and then its neighbours")
    add("--ends", type=_ends, metavar="A,B", help="the columns or keys of an edge's two ends")
    add("--encoding", type=_encoding, metavar="NAME", help="of INPUT's text (default: UTF-8)")
    add("--reduce", action="store_true", help="leave out each edge that a longer path implies")
    add("--cycles", action="store_true", help="keep only what lies on a cycle")

    _add_options(made, options.BOXES)
    _add_options(made, options.OPS)
    add = made.add_argument_group("what changed").add_argument
    add("--diff", metavar="BEFORE", help="compare INPUT with this earlier graph")
    add(
        "--pass", dest="step", metavar="NAME", help="of a row of passes: one step, against the last"
    )
    add("--weights", action="store_true", help="compare the values of weights too")
    add("--exit-code", action="store_true", help="exit 1 if anything changed")
    add = _add_options(made, options.MEGENGINE).add_argument
    add("--output-format", metavar="FORMAT", help="give -o this format and suffix")
    return made


def flag_of(option: str) -> str:
    return "--size" if option == "sizes" else "--" + option.replace("_", "-")


def _add_options(made: argparse.ArgumentParser, heading: str) -> argparse._ArgumentGroup:
    group = made.add_argument_group(heading)
    for name, declared in DECLARATIONS.items():
        if declared.heading == heading:
            flags = filter(None, [declared.short_flag, flag_of(name)])
            how = _parsing(name, declared)
            text = declared.help + (
                "; may be repeated" if declared.repeats or name == "sizes" else ""
            )
            group.add_argument(*flags, default=argparse.SUPPRESS, help=text, **how)
    return group


def _parsing(name: str, declared: Declaration) -> dict[str, Any]:
    if name == "sizes":
        return {"action": _AddSize, "dest": name, "metavar": declared.metavar}
    if getattr(Options, name) is False:
        return {"action": "store_true"}
    if declared.counts:
        return {"type": functools.partial(_word_or_count, declared), "metavar": declared.metavar}
    if declared.words:
        return {"choices": _OrAnyColumn(declared.words) if name == "color_by" else declared.words}
    return {"action": "append" if declared.repeats else "store", "metavar": declared.metavar}
