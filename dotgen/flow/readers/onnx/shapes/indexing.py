"""Rules for operators that pick from a tensor, cut it up, or hold its parts in a sequence."""

from __future__ import annotations

import functools
from collections.abc import Sequence

from ....ir.formulas import Size, at_most, divide_up, maximum, minimum, product, unknown_size
from .facts import (
    MOST_ITEMS,
    Call,
    Contradiction,
    Fact,
    Rule,
    Unknown,
    agreed,
    axis_in,
    by_type,
    either_of,
    item_count,
    number,
    offsets_of,
    picked,
    replaced,
    shaped,
    unknown_shape,
)
from .layout import joined

_FAR = 2**31 - 1  # exporters write this, or more, for "to the end"


def gather(call: Call, axis: int) -> Fact:
    source, items, indices = call.shape(), call.fact(0).items, call.fact(1).items
    shape, size = replaced(source, axis, *call.shape(1)), source[axis]
    if not indices or not isinstance(size, int) or not all(type(n) is int for n in indices):
        return Fact(shape)
    for index in indices:
        if not -size <= index < size:
            raise Contradiction(f"the index {index} is outside a size of {size}")
    if not items or item_count(shape) is None:
        return Fact(shape)
    if len(source) == 1:
        return Fact(shape, tuple([items[index] for index in indices]))
    offsets = offsets_of(source)
    offsets[axis] = [offsets[axis][index] for index in indices]
    return Fact(shape, picked(items, offsets))


def _gather_nd(call: Call) -> Fact:
    *leading, depth = call.shape(1)
    return shaped(*leading, *call.shape()[call.attrs.get("batch_dims", 0) + number(depth) :])


def _slice(call: Call) -> Fact:
    shape, items = list(call.shape()), call.fact(0).items
    try:
        starts, ends = call.setting("starts", 1) or [], call.setting("ends", 2) or []
        axes = [axis_in(len(shape), n) for n in call.setting("axes", 3) or range(len(starts))]
        steps = call.setting("steps", 4) or [1] * len(axes)
    except Unknown:
        return Fact(unknown_shape(len(shape)))
    offsets = offsets_of(call.shape()) if items else []
    for at, axis in enumerate(axes):
        size, start, end, step = shape[axis], starts[at], ends[at], steps[at]
        if isinstance(size, int) and all(isinstance(n, int) for n in (start, end, step)):
            kept = _kept(size, number(start), number(end), number(step))
            shape[axis] = len(kept)
            if items:
                offsets[axis] = [offsets[axis][index] for index in kept]
        else:
            shape[axis], items = _slice_length(call, size, start, end, step), None
    return Fact(tuple(shape), picked(items, offsets) if items else None)


def _kept(size: int, start: int, end: int, step: int) -> range:
    if step < 0 and end >= _FAR:
        raise Unknown  # the standard yields nothing here, and ONNX Runtime everything
    # Unlike Python, ONNX moves a start that lies before the first element onto it.
    return range(size)[max(start, -size) : end : step]


def _slice_length(call: Call, size: Size, start: Size, end: Size, step: Size) -> Size:
    def place(index: Size) -> Size | None:
        """Where the index points, from 0 to `size`."""
        if index == 0 or (isinstance(index, int) and abs(index) >= _FAR):
            return size if number(index) > 0 else 0
        if call.is_natural(index):
            return minimum(index, size)
        return maximum(index + size, 0) if at_most(index, -1) else None

    if not isinstance(step, int) or step == 0:
        return unknown_size()
    if step < 0:
        is_reversal = start == -1 and isinstance(end, int) and end <= -_FAR
        return divide_up(size, -step) if is_reversal else unknown_size()
    first, last = place(start), place(end)
    if first is None or last is None:
        return unknown_size()
    return divide_up(last if first == 0 else maximum(last - first, 0), step)


def _pieces(call: Call, axis: int, lengths: Sequence[Size]) -> list[Fact]:
    shape, items, dtype = call.shape(), call.fact(0).items, call.fact(0).dtype
    agreed(shape[axis], sum(lengths))
    pieces = [Fact(replaced(shape, axis, length), None, dtype) for length in lengths]
    if items and len(shape) == 1 and all(isinstance(n, int) and n >= 0 for n in lengths):
        start = 0
        for at, length in enumerate(map(number, lengths)):
            pieces[at] = Fact((length,), items[start : start + length], dtype)
            start += length
    return pieces


def _split(call: Call) -> list[Fact]:
    axis = call.axis(len(call.shape()))
    size = call.shape()[axis]
    lengths: list[Size] | None
    if call.has(1) and call.fact(1).items is None and call.fact(1).shape != (0,):
        lengths = [unknown_size() for _ in range(call.count)]
    else:
        lengths = call.setting("split", 1)
    if not lengths and "num_outputs" in call.attrs:
        each = divide_up(size, call.count)
        lengths = [*[each] * (call.count - 1), size - each * (call.count - 1)]
    return _pieces(call, axis, lengths or [size // call.count] * call.count)


def _top_k(call: Call) -> list[Fact]:
    count = call.attrs["k"] if "k" in call.attrs else call.size(1)
    shape = call.shape()
    axis = call.axis(len(shape), -1)
    if at_most(shape[axis] + 1, count):
        raise Contradiction(f"it cannot take {count} of {shape[axis]}")
    return [Fact(replaced(shape, axis, count))] * 2


def _one_hot(call: Call) -> Fact:
    shape = call.shape()
    axis = call.axis(len(shape) + 1, -1)
    (depth,) = call.fact(1).items or [None]
    depth = int(depth) if isinstance(depth, float) else call.size(1)
    return shaped(*shape[:axis], depth, *shape[axis:])


def _non_zero(call: Call) -> Fact:
    # Runtimes disagree on the rank of a scalar here.
    return shaped(len(call.fact(0).shape or ()) or unknown_size(), unknown_size())


def _compress(call: Call) -> Fact:
    if "axis" not in call.attrs:
        return shaped(unknown_size())
    return Fact(replaced(call.shape(), call.axis(len(call.shape())), unknown_size()))


def _unique(call: Call) -> list[Fact]:
    shape = call.shape() if "axis" in call.attrs else (product(call.shape()),)
    axis, count = call.axis(len(shape)), unknown_size()
    return [Fact(replaced(shape, axis, count)), shaped(count), shaped(shape[axis]), shaped(count)]


def _sequence(parts: Sequence[Fact] | None) -> Fact:
    is_followed = parts is not None and len(parts) <= MOST_ITEMS
    return Fact(parts=tuple(parts or ()) if is_followed else None, is_sequence=True)


def _parts(call: Call) -> tuple[Fact, ...]:
    parts = call.fact(0).parts
    if parts is None:
        raise Unknown
    return parts


def _split_to_sequence(call: Call) -> Fact:
    try:
        shape = call.shape()
        axis = call.axis(len(shape))
        if call.has(1) and call.shape(1):
            return _sequence(_pieces(call, axis, call.sizes(1)))
        each = number(call.size(1)) if call.has(1) else 1
        count, rest = divmod(number(shape[axis]), each)
    except Unknown:
        return _sequence(None)
    if count > MOST_ITEMS:
        return _sequence(None)
    pieces = _pieces(call, axis, [each] * count + [rest] * bool(rest))
    # The standard ignores `keepdims` beside a length, but torch's `unbind` relies on it.
    if each == 1 and not call.attrs.get("keepdims", 1):
        pieces = [piece._replace(shape=replaced(shape, axis)) for piece in pieces]
    return _sequence(pieces)


def _sequence_at(call: Call) -> Fact:
    parts, index = _parts(call), call.size(1)
    return parts[index] if isinstance(index, int) else functools.reduce(either_of, parts)


def _edit_sequence(call: Call) -> Fact:
    inserts = call.type == "SequenceInsert"
    slot = 2 if inserts else 1
    if call.fact(0).parts is None or call.has(slot) and not isinstance(call.size(slot), int):
        return _sequence(None)
    parts = list(_parts(call))
    if inserts:
        parts.insert(number(call.size(slot)) if call.has(slot) else len(parts), call.fact(1))
    else:
        del parts[number(call.size(slot)) if call.has(slot) else -1]
    return _sequence(parts)


def _concat_from_sequence(call: Call) -> Fact:
    parts = list(_parts(call))
    for at, part in enumerate(parts):
        if call.attrs.get("new_axis") and part.shape is not None:
            axis = call.axis(len(part.shape) + 1)
            parts[at] = part._replace(shape=(*part.shape[:axis], 1, *part.shape[axis:]))
    return joined(call, parts)


def _sequence_length(call: Call) -> Fact:
    parts = call.fact(0).parts
    return Fact((), None if parts is None else (len(parts),))


RULES: dict[str, Rule] = by_type(
    {
        "Gather": lambda call: gather(call, call.axis(len(call.shape()))),
        "GatherElements": lambda call: Fact(call.shape(1)),
        "GatherND": _gather_nd,
        "Slice": _slice,
        "Split": _split,
        "TopK": _top_k,
        "OneHot": _one_hot,
        "NonZero": _non_zero,
        "Compress": _compress,
        "Unique": _unique,
        "NonMaxSuppression": lambda call: shaped(unknown_size(), 3),
        "SequenceEmpty": lambda call: _sequence([]),
        "SequenceConstruct": lambda call: _sequence([*map(call.fact, range(len(call.inputs)))]),
        "SplitToSequence": _split_to_sequence,
        "SequenceAt": _sequence_at,
        "SequenceInsert SequenceErase": _edit_sequence,
        "SequenceLength": _sequence_length,
        "ConcatFromSequence": _concat_from_sequence,
        "OptionalHasElement": lambda call: shaped(),
    }
)
