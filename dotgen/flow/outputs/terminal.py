"""Print a view: as a tree, a list or a unified diff."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from ...common.columns import aligned, as_text, broken, overhang
from ...common.words import NAME, SHORT_NAME, clip, joined
from ..ir.findings import Version, findings
from ..ir.interface import terminals
from ..ir.operators import operator
from ..ir.spelling import constant_text, literal, title
from ..model import CARRIED, Frame, Op
from ..scene import captions, wording
from ..scene.notes import carried_text
from ..scene.view import Context, View

_DEEPEST = 12  # levels of a tree, after which a branch starts again at the left
_INDENT = "   "
_MOST_PARAMETERS = 16
_SIGNS = {"added": "+", "removed": "-", None: " "}


def as_list(view: View) -> str:
    return _document(view, _listing if view.diff is None else _hunk)


def as_tree(view: View) -> str:
    return _document(view, lambda context: _tree(context, shows_repeats=view.diff is None))


def _document(view: View, body: Callable[[Context], Iterable[str]]) -> str:
    lines: list[str] = []
    for function in view.program.functions:
        context = Context(view, function)
        if view.diff is None:
            lines += [""] * bool(lines) + broken(_signature(context), _INDENT * 2)
        elif function.ops:
            lines += [] if lines else ["--- before", "+++ after"]
            lines.append(f"@@ {_frame_text(function.ops[0].frames[0])} @@")
        lines += body(context)
    about, not_drawn = captions.lines(view)
    is_news = view.diff is not None or not_drawn or "faults" in view.program.notes
    return as_text(lines + [f"# {line}" for line in (about, not_drawn) if line and is_news])


def _frame_text(frame: Frame) -> str:
    count = f"× {frame.count}" if frame.count > 1 else ""
    return joined(" ", [count, clip(frame.title), clip(frame.type, SHORT_NAME)])


def _signature(context: Context) -> str:
    inputs = terminals(context.function.ops, "input")
    names = []
    for op in inputs[:_MOST_PARAMETERS]:
        types = wording.types_text(wording.results(op, context.used))
        names.append(f"{title(op)}: {types}" if types else title(op))
    if len(inputs) > _MOST_PARAMETERS:
        names.append("…")
    return f"@{context.function.name}({', '.join(names)})"


def _attrs(op: Op, context: Context) -> list[str]:
    found = [f"{purpose} @{clip(name)}" for purpose, name in op.bodies.items()]
    found += wording.fold_facts(op, context) + wording.neighbour_facts(op, context.by_id)
    if context.options.detail == "normal":
        found += wording.key_attrs(op) + wording.own_data(op)
    rows = wording.details(op, context) if context.options.detail == "full" else []
    return found + [f"{key}: {text}" for key, text in rows + wording.asked_attrs(op, context)]


def _result(op: Op, context: Context) -> str:
    if context.options.detail == "simple":
        return ""
    return wording.types_text(wording.results(op, context.used))


def _remarks(op: Op, context: Context, scope: str | None = None) -> str:
    found = wording.faults(op)
    if op.role == "cut" and op.type == CARRIED:
        found.append(f"then {literal(carried_text(op), NAME)}")
    elif op.role == "cut":
        found.append(f"{op.change} elsewhere" if op.change else "cut: the graph goes on")
    if not op.contents and op.name and op.name != op.id:
        found.append(clip(op.name))
    elif not op.contents and not op.id.startswith("/"):
        found.append(clip(".".join(op.scope) if scope is None else scope))
    found += wording.group_facts(op, context)
    if context.options.show_ids:
        found += [f"var {value.id}" for value in op.outputs[: wording.FEW] if value.id]
    text = joined(" · ", [*found, wording.painted_text(op, context)])
    return text and "# " + text


def _row(op: Op, context: Context, margin: str) -> list[str]:
    call = wording.custom_text(op, context)
    if call is None:
        call = wording.call_text(op, context.by_id, _attrs(op, context))
    row = [margin + clip(op.id), _result(op, context), "= " + call, _remarks(op, context)]
    if overhang(row) and (folder := op.id.rpartition("/")[0]):
        row[2] = _relative(row[2], folder)
    if excess := overhang(row):
        row[3] = _remarks(op, context, _end_of(".".join(op.scope), excess))
    return row


def _end_of(path: str, excess: int) -> str:
    """Shorten a path by at least `excess`, if that leaves two steps or more."""
    end = path[excess:].partition(".")[2]
    return "…" + end if "." in end else path


def _relative(call: str, folder: str) -> str:
    """Spell the operands whose ids are beside the op's own as `./Add`."""
    for before in "(= ":
        call = call.replace(f"{before}{folder}/", f"{before}./")
    return call


def _listing(context: Context) -> list[str]:
    rows = []
    opened: set[str] = set()
    for op in context.function.ops:
        repeats = [frame for frame in op.frames if frame.count > 1]
        for level, frame in enumerate(repeats):
            if frame.id not in opened:
                opened.add(frame.id)
                rows.append(["  " + "| " * level + _frame_text(frame) + ":"])
        rows.append(_row(op, context, "  " + "| " * len(repeats)))
    return aligned(rows)


def _hunk(context: Context) -> list[str]:
    rows = []
    for op in context.function.ops:
        if change := findings(op).change:
            rows.append([*_version_cells("-", change.before), ""])
            rows.append(
                [*_version_cells("+", change.after), "# " + "; ".join(wording.differences(op))]
            )
        else:
            rows.append(_row(op, context, " " if op.role == "cut" else _SIGNS[op.change]))
    return aligned(rows)


def _version_cells(sign: str, version: Version) -> list[str]:
    op = version.op
    call = wording.call_text(op, version.by_id, wording.key_attrs(op) + wording.own_data(op))
    return [sign + clip(op.id), wording.types_text(wording.results(op, ())), "= " + call]


class _Branch(NamedTuple):
    user: Op
    slot: int
    margin: str
    is_last: bool


def _tree(context: Context, shows_repeats: bool) -> Iterator[str]:
    """Yield a tree from each result down to the inputs. An op is printed once, then named."""
    needed = {ref[0] for ref in context.used}
    results = [op for op in context.function.ops if op.id not in needed]
    roots = deque(sorted(results, key=lambda op: op.role != "output"))
    printed: set[str] = set()
    while roots:
        root = roots.popleft()
        if root.id in printed:
            continue
        printed.add(root.id)
        yield "`--" + _node(root, clip(root.id), context, shows_repeats)
        later: dict[str, Op] = {}
        stack = _branches(root, _INDENT)
        while stack:
            user, slot, margin, is_last = stack.pop()
            start = margin + ("`--" if is_last else "|--")
            name = wording.operand_text(user, slot, context.by_id) + wording.link_text(user, slot)
            ref = user.inputs[slot]
            op = context.by_id[ref[0]] if ref else None
            if op is None:
                yield start + _leaf(user, slot)
            elif op.id in printed:
                yield f"{start}{name} (see above)"
            elif len(margin) >= len(_INDENT) * _DEEPEST and any(op.inputs):
                later[op.id] = op
                yield f"{start}{name} (see below)"
            else:
                printed.add(op.id)
                yield start + _node(op, name, context, shows_repeats)
                stack += _branches(op, margin + (_INDENT if is_last else "|  "))
        roots.extendleft(reversed(later.values()))


def _branches(op: Op, margin: str) -> list[_Branch]:
    last = len(op.inputs) - 1
    return [_Branch(op, slot, margin, slot == last) for slot in range(last, -1, -1)]


def _node(op: Op, name: str, context: Context, shows_repeats: bool) -> str:
    text = wording.custom_text(op, context)
    if text is None:
        attrs = _attrs(op, context)
        braces = f"{{{', '.join(attrs)}}}" if attrs else ""
        text = joined(" ", [clip(operator(op)), braces, _result(op, context)])
    marks = [f"[{_frame_text(f)}]" for f in op.frames if f.count > 1 and shows_repeats]
    if op.change and op.role != "cut":
        marks.append(f"[{'; '.join(wording.change_lines(op) or [op.change])}]")
    return joined("  ", [f"{name} = {text}", *marks, _remarks(op, context)])


def _leaf(op: Op, slot: int) -> str:
    value = op.constants.get(slot)
    if value is None:
        return "…" if slot in op.links else "(none)"
    text = constant_text(value)
    return f"{clip(value.name or '_')} = " + (text if text == "const" else f"const {text}")
