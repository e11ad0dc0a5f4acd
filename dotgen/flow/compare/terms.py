"""What both of two programs know. A fact that only one of them has is no change."""

from __future__ import annotations

import re
from collections.abc import Hashable
from dataclasses import replace
from typing import NamedTuple

from ..ir.equality import DIGEST, WEIGHTS, comparable_shape, compared, is_complete, stated_attrs
from ..ir.graph import all_ops, each_function, output
from ..ir.spelling import constant_text
from ..ir.weights import looks_like_weight
from ..model import AFTER, Dim, Op, Program, Value

_SYMBOL = re.compile(r"\bs\d+\b")
_LITTLE = 0.1  # of the ops. Programs that know about as many shapes differ by no more


class Terms(NamedTuple):
    knows_facts: bool = True  # those in the note "compared", and in-place writes
    knows_attrs: bool = True
    knows_shapes: bool = True


def common_terms(before: Program, after: Program) -> Terms:
    return Terms(
        knows_facts=is_complete(before) and is_complete(after),
        knows_attrs="megengine" not in (before.source, after.source),  # only its profiles have them
        knows_shapes=abs(_share_of_shapes(before) - _share_of_shapes(after)) <= _LITTLE,
    )


def _share_of_shapes(program: Program) -> float:
    known = [output(op, 0).shape is not None for op in all_ops(program) if op.role == "op"]
    return sum(known) / len(known) if known else 1


def without_writes(program: Program) -> Program:
    """As a program that was stored without the inputs for in-place writes has it."""

    def trimmed(op: Op) -> Op:
        count = op.input_names.index(AFTER)
        return replace(op, inputs=op.inputs[:count], input_names=op.input_names[:count])

    return each_function(
        program, lambda ops: [trimmed(o) if AFTER in o.input_names else o for o in ops]
    )


def lacks_writes(program: Program) -> bool:
    ops = list(all_ops(program))
    is_linked = is_complete(program) or any(AFTER in op.input_names for op in ops)
    return not is_linked and any(op.notes.get("mutates") for op in ops)


def kind_of(op: Op) -> Hashable:
    """A constant is one however it is stored. A call's type is a name, which may change."""
    if op.role == "constant":
        return op.role
    return op.role, "@" if op.type.startswith("@") and op.bodies else op.type


def key_of(op: Op, terms: Terms) -> Hashable:
    """Equal for ops that compute the same from their operands."""
    attrs = stated_attrs(op) if terms.knows_facts else op.attrs
    settings = sorted(item for item in attrs.items() if item[1] is not None)
    if terms.knows_facts:
        settings += [item for item in compared(op).items() if item[0] != WEIGHTS]
    is_typed = terms.knows_shapes or op.role != "op"
    outputs = [_value_key(value, terms) for value in op.outputs] if is_typed else []
    constants = map(constant_text, op.constants.values())
    return kind_of(op), repr(settings), len(op.inputs), *constants, *outputs


def _value_key(value: Value, terms: Terms) -> Hashable:
    """Retraining changes every weight, but not which is which."""
    has_digest = terms.knows_facts and value.notes and not looks_like_weight(value)
    digest = str(compared(value).get(DIGEST)) if has_digest and DIGEST in compared(value) else None
    return value.dtype, value.shape and plain_shape(value), repr(value.data), digest


def plain_shape(value: Value) -> tuple[Dim, ...]:
    """torch derives a symbol such as `s77` from an input's name, which may change."""
    shape = comparable_shape(value) or ()
    named = [_SYMBOL.sub("s", dim) if isinstance(dim, str) else dim for dim in shape]
    return tuple([None if dim == "?" else dim for dim in named])
