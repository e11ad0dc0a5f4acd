"""Find what both of two programs know, and so can be compared."""

from __future__ import annotations

from dataclasses import replace

from ..ir.equality import KNOWS, OPTIONAL_FACTS, Terms, is_complete
from ..ir.graph import all_ops, each_function, output
from ..ir.interface import ARGUMENT
from ..model import AFTER, Op, Program

_LITTLE = 0.1  # of the ops. Programs that know about as many shapes differ by no more


def common_terms(before: Program, after: Program) -> Terms:
    return Terms(
        is_one_program=False,
        knows_facts=is_complete(before) and is_complete(after),
        knows_attrs="megengine" not in (before.source, after.source),  # only its profiles have them
        knows_shapes=abs(_share_of_shapes(before) - _share_of_shapes(after)) <= _LITTLE,
        known_facts=[f for f in OPTIONAL_FACTS if _knows(before, f) and _knows(after, f)],
    )


def _knows(program: Program, fact: str) -> bool:
    listed = program.notes.get(KNOWS)
    return isinstance(listed, list) and fact in listed


def _share_of_shapes(program: Program) -> float:
    known = [output(op, 0).shape is not None for op in all_ops(program) if op.role == "op"]
    return sum(known) / len(known) if known else 1


def named_like(op: Op, other: Op) -> Op:
    """Give the arguments that printed text leaves as `arg1` the names that the other op has."""
    if op.type != other.type or not _is_unnamed(op) or _is_unnamed(other):
        return op
    names = {
        own: name for own, name in zip(op.attrs, other.attrs) if own.removeprefix("arg").isdecimal()
    }
    attrs = {names.get(name, name): value for name, value in op.attrs.items()}
    return replace(op, attrs=attrs, input_names=()) if len(attrs) == len(op.attrs) else op


def _is_unnamed(op: Op) -> bool:
    return "arg0" in op.attrs or any(name.startswith("arg0") for name in op.input_names[:1])


def without_writes(program: Program) -> Program:
    """Drop the inputs for in-place writes, which a program may have been stored without."""

    def trimmed(op: Op) -> Op:
        count = op.input_names.index(AFTER)
        return replace(op, inputs=op.inputs[:count], input_names=op.input_names[:count])

    return each_function(
        program, lambda ops: [trimmed(o) if AFTER in o.input_names else o for o in ops]
    )


def with_arguments(program: Program) -> Program:
    """Make inputs again of the arguments that only their names showed to be weights."""
    entry, *others = program.functions
    if not any(ARGUMENT in op.notes for op in entry.ops):
        return program
    ops = [
        replace(op, role="input", type="Input", notes={"index": op.notes[ARGUMENT]})
        if ARGUMENT in op.notes
        else op
        for op in entry.ops
    ]
    return replace(program, functions=[replace(entry, ops=ops), *others])


def lacks_writes(program: Program) -> bool:
    ops = list(all_ops(program))
    is_linked = is_complete(program) or any(AFTER in op.input_names for op in ops)
    return not is_linked and any(op.notes.get("mutates") for op in ops)
