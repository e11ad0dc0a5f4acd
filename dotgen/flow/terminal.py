"""Print a program that the views have prepared: as a tree, a list or a unified diff."""

from __future__ import annotations

import unicodedata
from collections import deque
from collections.abc import Iterator

from . import facts
from .families import operator
from .model import CAPTURED, CARRIED, Frame, Function, Op, Program, Ref
from .options import Options

_DEEPEST = 12  # levels of a tree, after which a branch starts again at the left
_WIDEST_COLUMN = 60  # longer cells stick out, so that one long name does not pad every line
_SIGNS = {"added": "+", "removed": "-", None: " "}


def printable(text: str) -> str:
    """Spell out anything that a terminal would obey, hide or break the line at."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def to_text(program: Program, format: str, options: Options, summary: str | None = None) -> str:
    """`summary` is a diff's; each of its functions is then one hunk."""
    lines: list[str] = []
    for function in program.functions:
        printer = _Printer(function, options)
        if summary is None:
            lines += [""] * bool(lines) + [printer.signature()]
        elif function.ops:
            lines += [] if lines else ["--- before", "+++ after"]
            lines.append(f"@@ {_frame_text(function.ops[0].frames[0])} @@")
        if format == "tree":
            lines += printer.tree(in_hunk=summary is not None)
        else:
            lines += printer.listing() if summary is None else printer.hunk()
    footer = facts.tally(program) if summary is None else summary
    lines += [f"# {footer}"] if footer else []
    return "".join(printable(line).rstrip(" ") + "\n" for line in lines)


def _frame_text(frame: Frame) -> str:
    count = f"× {frame.count}" if frame.count > 1 else ""
    return " ".join(filter(None, [count, facts.clip(frame.title, 200), facts.clip(frame.type, 80)]))


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    wide = sum(unicodedata.east_asian_width(char) in "WF" for char in text)
    return len(text) + wide - sum(unicodedata.combining(char) > 0 for char in text)


def _aligned(rows: list[list[str]]) -> list[str]:
    """Rows of one cell are headings, and stay out of the columns."""
    rows = [[printable(cell) for cell in row] for row in rows]
    widths = [
        max((w for w in map(_width, column) if w <= _WIDEST_COLUMN), default=0)
        for column in zip(*(row for row in rows if len(row) > 1))
    ]
    return [
        "  ".join(c + " " * (w - _width(c)) for c, w in zip(row, widths) if c or w)
        if len(row) > 1
        else row[0]
        for row in rows
    ]


class _Printer:
    def __init__(self, function: Function, options: Options) -> None:
        self.function = function
        self.options = options
        self.by_id = {op.id: op for op in function.ops}
        self.used: set[Ref] = {ref for op in function.ops for ref in op.inputs if ref}

    def signature(self) -> str:
        inputs = [op for op in self.function.ops if op.role == "input" and op.type != CAPTURED]
        types = [facts.types_text(facts.results(op, self.used)) for op in inputs[:16]]
        names = [facts.title(op) + f": {text}" * bool(text) for op, text in zip(inputs, types)]
        return f"@{self.function.name}({', '.join(names + ['…'] * (len(inputs) > 16))})"

    def custom(self, op: Op) -> str | None:
        describe = self.options.describe
        text = describe(op) if describe and op.role != "cut" else None
        return None if text is None else str(text)

    def attrs(self, op: Op) -> list[str]:
        options = self.options
        found = [f"{purpose} @{facts.clip(name, 200)}" for purpose, name in op.bodies.items()]
        if op.contents and op.role == "op":
            found += facts.fold_facts(op)
        if options.detail == "normal":
            found += facts.key_attrs(op)
            found += [facts.literal(v.data) for v in op.outputs[:1] if v.data is not None]
        rows = facts.details(op) if options.detail == "full" else []
        return found + [f"{k}: {v}" for k, v in rows + facts.asked_attrs(op, options.opr_attr)]

    def result(self, op: Op) -> str:
        if self.options.detail == "simple":
            return ""
        return facts.types_text(facts.results(op, self.used))

    def remarks(self, op: Op) -> str:
        found = []
        if op.role == "cut":
            carried = f"then {facts.literal(op.notes.get('then', 'the previous result'), 200)}"
            cut = f"{op.change} elsewhere" if op.change else "cut: the graph goes on"
            found.append(carried if op.type == CARRIED else cut)
        path = ".".join(op.scope)
        if not op.contents and op.name and op.name != op.id:
            found.append(facts.clip(op.name, 200))
        elif not op.contents and path and not op.id.startswith("/"):
            found.append(facts.clip(path, 200))
        if self.options.show_ids:
            found += [f"var {value.id}" for value in op.outputs[:8] if value.id]
        if self.options.timed and (op.role == "op" or op.time is not None):
            found.append(facts.time_text(op.time, self.options.heat is None))
        return "# " + " · ".join(found) if found else ""

    def row(self, op: Op, margin: str) -> list[str]:
        call = self.custom(op)
        call = facts.call_text(op, self.by_id, self.attrs(op)) if call is None else call
        return [margin + facts.clip(op.id, 200), self.result(op), "= " + call, self.remarks(op)]

    def listing(self) -> list[str]:
        rows = []
        opened: set[str] = set()
        for op in self.function.ops:
            repeats = [frame for frame in op.frames if frame.count > 1]
            for level, frame in enumerate(repeats):
                if frame.id not in opened:
                    opened.add(frame.id)
                    rows.append(["  " + "| " * level + _frame_text(frame) + ":"])
            rows.append(self.row(op, "  " + "| " * len(repeats)))
        return _aligned(rows)

    def hunk(self) -> list[str]:
        rows = []
        for op in self.function.ops:
            if op.role == "cut":
                rows.append(self.row(op, " "))
            elif op.change == "changed":
                rows.append(["-" + op.notes["was"][0], *op.notes["was"][1:], ""])
                changes = "# " + "; ".join(op.notes["changes"])
                rows.append(["+" + op.notes["now"][0], *op.notes["now"][1:], changes])
            else:
                rows.append(self.row(op, _SIGNS[op.change]))
        return _aligned(rows)

    def node(self, op: Op, name: str, in_hunk: bool) -> str:
        text = self.custom(op)
        if text is None:
            attrs = self.attrs(op)
            braces = f"{{{', '.join(attrs)}}}" if attrs else ""
            text = " ".join(filter(None, [facts.clip(operator(op), 200), braces, self.result(op)]))
        marks = [f"[{_frame_text(f)}]" for f in op.frames if f.count > 1 and not in_hunk]
        if op.change and op.role != "cut":
            marks.append(f"[{'; '.join(facts.change_lines(op) or [op.change])}]")
        return "  ".join(filter(None, [f"{name} = {text}", *marks, self.remarks(op)]))

    def tree(self, in_hunk: bool) -> Iterator[str]:
        """From each result down to the inputs. An op is printed once, and named after that."""
        needed = {ref[0] for ref in self.used}
        results = [op for op in self.function.ops if op.id not in needed]
        roots = deque(sorted(results, key=lambda op: op.role != "output"))
        printed: set[str] = set()
        while roots:
            root = roots.popleft()
            if root.id in printed:
                continue
            printed.add(root.id)
            yield "`--" + self.node(root, facts.clip(root.id, 200), in_hunk)
            later: dict[str, Op] = {}
            stack = self.branches(root, "   ")
            while stack:
                user, slot, margin, last = stack.pop()
                start = margin + ("`--" if last else "|--")
                name = facts.operand_text(user, slot, self.by_id) + facts.link_text(user, slot)
                ref = user.inputs[slot]
                op = self.by_id[ref[0]] if ref else None
                if op is None:
                    yield start + self.leaf(user, slot)
                elif op.id in printed:
                    yield f"{start}{name} (see above)"
                elif len(margin) >= 3 * _DEEPEST and any(op.inputs):
                    later[op.id] = op
                    yield f"{start}{name} (see below)"
                else:
                    printed.add(op.id)
                    yield start + self.node(op, name, in_hunk)
                    stack += self.branches(op, margin + ("   " if last else "|  "))
            roots.extendleft(reversed(later.values()))

    def branches(self, op: Op, margin: str) -> list[tuple[Op, int, str, bool]]:
        last = len(op.inputs) - 1
        return [(op, slot, margin, slot == last) for slot in range(last, -1, -1)]

    def leaf(self, op: Op, slot: int) -> str:
        value = op.constants.get(slot)
        if value is None:
            return "…" if slot in op.links else "(none)"
        text = facts.constant_text(value)
        return f"{facts.clip(value.name or '_', 200)} = const" + f" {text}" * (text != "const")
