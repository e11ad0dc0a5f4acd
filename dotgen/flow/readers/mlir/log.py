"""Finds the steps in a log of passes, such as `--mlir-print-ir-after-all` writes."""

from __future__ import annotations

import bisect
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

_HEADER = re.compile(r"// (?:-----//|\*\*\*) IR Dump (Before|After) (.*)")
_PASS = re.compile(r"(?: \(|: )([\w.-]+)")  # its flag, which follows its class
_TARGET = re.compile(r" operation: (@[^)]*)")
# Aliases, and the first line of the op that was dumped. All else is other output.
_START = re.compile(r'^(?:[#!][\w$.]+ = |"?(?:module\b|\w+\.[\w.]+["( ]).*[{@])', re.MULTILINE)
_ALIASES = re.compile(r"(?:\n|[#!][\w$.]+ = .*)*")
_LAST_LINE = re.compile(r"^\}(?!.*\{$).*", re.MULTILINE)
_MODULE = re.compile(r'"?(builtin\.)?module\b')
_SYMBOL = re.compile(r'sym_name = "([^"]*)"|@"?([^\s"(]+)')


@dataclass(frozen=True)
class Dump:
    text: str
    line: int = field(default=1, compare=False)


def split(text: str) -> Iterator[tuple[str, tuple[Dump, ...]]]:
    """Yield each step's name, with the last dump of the module and then those of its functions."""
    text = text.replace("\xa0", " ")  # from a web page, as MLIR itself prints only ASCII
    if not _HEADER.search(text):
        yield "", (Dump(text),)
        return
    state: dict[str, Dump] = {}
    running = None  # the pass that the previous step came before
    for (when, name), dumps in _steps(text):
        last, state = state, dumps if "" in dumps else {**state, **dumps}
        if when == "After" or running:
            yield (name if when == "After" else running or name), tuple(state.values())
        elif state != last:
            yield f"before {name}", tuple(state.values())
        running = name if when == "Before" else None


def _steps(text: str) -> list[tuple[tuple[str, str], dict[str, Dump]]]:
    """Gather the dumps of each run of a pass, by function; "" is the whole module.

    MLIR takes one function through several passes before it starts on the next.
    """
    steps: list[tuple[tuple[str, str], dict[str, Dump]]] = []
    runs: dict[tuple[str, str], list[int]] = {}  # the steps of each pass since the last module
    reached: dict[str, int] = {}  # the last step of each function
    for title, symbol, dump in _dumps(text):
        if not symbol:
            runs.clear()
            steps.append((title, {"": dump}))
            continue
        places = runs.setdefault(title, [])
        at = bisect.bisect(places, reached.get(symbol, -1))
        if at == len(places):
            places.append(len(steps))
            steps.append((title, {}))
        reached[symbol] = places[at]
        steps[places[at]][1][symbol] = dump
    return steps


def _dumps(text: str) -> Iterator[tuple[tuple[str, str], str, Dump]]:
    headers = list(_HEADER.finditer(text))
    line, counted = 1, 0
    for header, limit in zip(headers, [*(h.start() for h in headers[1:]), len(text)]):
        found = _START.search(text, header.end(), limit)
        start = found.start() if found else header.end()
        line, counted = line + text.count("\n", counted, start), start
        op = _after_aliases(text, start, limit)
        first, end = text[op:limit].partition("\n")[0], limit
        if not first.rstrip().endswith("{"):  # a declaration
            end = _after_aliases(text, op + len(first), limit)
        elif last := _LAST_LINE.search(text, op, limit):
            first, end = first + last[0], _after_aliases(text, last.end(), limit)
        if text.startswith("{-#", end):
            end = max(end, text.find("#-}", end, limit) + len("#-}"))
        symbol = _SYMBOL.search(first)
        key = symbol[1] or symbol[2] if symbol else first
        dump = Dump(text[start:end].rstrip(), line)
        yield (header[1], _name(header[2])), "" if _MODULE.match(first) else key, dump


def _after_aliases(text: str, start: int, end: int) -> int:
    match = _ALIASES.match(text, start, end)
    return match.end() if match else start


def _name(title: str) -> str:
    """Return `cse` for `CSE (cse) //----- //`, with the function if the header names one."""
    flag, target = _PASS.search(title.partition("('")[0]), _TARGET.search(title)
    words = [flag[1] if flag else re.split(r" (?:\(|//|\*)", title)[0], target and target[1]]
    return " ".join(filter(None, words)) + " (failed)" * (" Failed " in title)
