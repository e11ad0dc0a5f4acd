"""What several views need."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from ..families import bare_name
from ..model import Dim, Function, Op, Program, Value

_UNKNOWN = re.compile(r"\b(unk__|u)\d+\b")
# Exporters use these to share one weight among layers, or to stand in for a stripped one.
_CONSTANT_COPIES = ("identity", "constantofshape", "liftfreshcopy")


def producers(op: Op) -> Iterator[str]:
    return (ref[0] for ref in op.inputs if ref)


def output(op: Op, index: int) -> Value:
    """An op need not list its outputs; nothing is known about those that it leaves out."""
    return op.outputs[index] if index < len(op.outputs) else Value()


def comparable_shape(value: Value) -> tuple[Dim, ...] | None:
    """ONNX's shape inference and torch number each size that they cannot know; that is noise."""
    if value.shape is None:
        return None
    return tuple([_UNKNOWN.sub("?", dim) if isinstance(dim, str) else dim for dim in value.shape])


def users_of(ops: list[Op]) -> dict[str, list[str]]:
    """For each op, the ops that use it, once for each use."""
    users: dict[str, list[str]] = {op.id: [] for op in ops}
    for op in ops:
        for producer in producers(op):
            users[producer].append(op.id)
    return users


def components(ids: Iterable[str], edges: Iterable[tuple[str, str]]) -> dict[str, int]:
    """Number the connected sets among `ids`. Edges that leave them do not count."""
    neighbours: dict[str, list[str]] = {op_id: [] for op_id in ids}
    for a, b in edges:
        if a in neighbours and b in neighbours:
            neighbours[a].append(b)
            neighbours[b].append(a)
    numbers: dict[str, int] = {}
    for number, start in enumerate(neighbours):
        stack = [start]
        while stack:
            current = stack.pop()
            if current not in numbers:
                numbers[current] = number
                stack += neighbours[current]
    return numbers


def constant_ids(ops: list[Op]) -> set[str]:
    """The constants, and the ops that only copy one."""
    found: set[str] = set()
    for op in ops:
        copies = op.role == "op" and len(op.inputs) == 1 and bare_name(op.type) in _CONSTANT_COPIES
        sources = list(producers(op))
        if (op.role == "constant" or (copies and sources)) and found.issuperset(sources):
            found.add(op.id)
    return found


def members(op: Op) -> Iterable[str]:
    return (op.id,) if op.members is None else op.members


def source_count(ops: Iterable[Op]) -> int:
    """How many ops of the source these stand for."""
    return sum(1 if op.members is None else len(op.members) for op in ops)


def with_functions(program: Program, functions: list[Function], reason: str) -> Program:
    """Replace the functions, and count the ops that are gone under `reason`."""
    gone = sum(source_count(f.ops) for f in program.functions)
    gone -= sum(source_count(f.ops) for f in functions)
    omitted = dict(program.omitted)
    if gone:
        omitted[reason] = omitted.get(reason, 0) + gone
    return replace(program, functions=functions, omitted=omitted)


def each_function(program: Program, view: Callable[[list[Op]], list[Op]], reason: str) -> Program:
    functions = [Function(function.name, view(function.ops)) for function in program.functions]
    return with_functions(program, functions, reason)


def called_from(program: Program, ops: Iterable[Op]) -> list[Function]:
    """The bodies of these ops, and their bodies in turn."""
    by_name = {function.name: function for function in program.functions}
    queue = [name for op in ops for name in op.bodies.values()]
    found: dict[str, Function] = {}
    for name in queue:
        if name in by_name and name not in found:
            found[name] = by_name[name]
            queue.extend(body for op in found[name].ops for body in op.bodies.values())
    return list(found.values())


def common_prefix(a: Iterable[str], b: Iterable[str]) -> tuple[str, ...]:
    prefix = []
    for left, right in zip(a, b):
        if left != right:
            break
        prefix.append(left)
    return tuple(prefix)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
