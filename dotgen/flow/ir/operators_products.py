"""How many multiply-adds each kind of product makes, from the shapes round it."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from ..model import Dim, Op, Value

Shape = Sequence[int]
_MOST_AXES = 32
_LARGEST_SIZE = 2**63


class UnknownSize(Exception):
    """A size that the count depends on is symbolic or missing."""


class NoRule(Exception):
    """The operator, or this use of it, is not one that can be counted."""


def fixed(shape: Sequence[Dim] | None) -> Shape:
    sizes = [size for size in shape or () if type(size) is int and 0 <= size < _LARGEST_SIZE]
    if shape is None or len(sizes) != len(shape) or len(sizes) > _MOST_AXES:
        raise UnknownSize
    return sizes


class Call(NamedTuple):
    """An op and its operands. A rule raises LookupError or the like if they do not fit it."""

    op: Op
    operands: Sequence[Value | None]

    def has(self, slot: int) -> bool:
        return slot < len(self.operands) and self.operands[slot] is not None

    def shape(self, slot: int) -> Shape:
        value = self.operands[slot]
        return fixed(value.shape if value else None)

    def size(self, slot: int) -> int:
        return math.prod(self.shape(slot))

    def rows(self, slot: int) -> int:
        """How many vectors lie along the last axis."""
        return math.prod(self.shape(slot)[:-1])

    def result(self) -> Shape:
        return fixed(self.op.outputs[0].shape if self.op.outputs else None)

    def setting(self, *names: str) -> Any:
        """The first that is set of several spellings of one attribute."""
        return next(filter(None, map(self.op.attrs.get, names)), None)

    def weight(self, slot: int) -> Shape:
        """A called torch module holds its weight, and other ops are given theirs."""
        if self.op.kind == "call_module":
            return fixed(self.op.attrs["weight"])
        return self.shape(slot)

    def matrices(self) -> list[int]:
        """The sizes of the matrices that it holds, or is given after its first operand."""
        if self.op.kind == "call_module":
            shapes = [fixed(v) for k, v in self.op.attrs.items() if k.startswith("weight")]
        else:
            shapes = [self.shape(slot) for slot in range(1, len(self.operands))]
        return [math.prod(shape) for shape in shapes if len(shape) == 2]


Rule = Callable[[Call], int]


def matrix_product(call: Call) -> int:
    """Each element of the result sums over one axis of the left operand."""
    axis = -1
    if call.setting("transA", "transpose_a", "transposeA"):
        axis = 0 if call.setting("transBatchA") else -2
    return math.prod(call.result()) * call.shape(0)[axis]


def product_from(slot: int) -> Rule:
    """Of the operand in this slot and the next, however the batches are summed or grouped."""
    return lambda call: call.size(slot) * call.shape(slot + 1)[-1]


def contraction(call: Call) -> int:
    """Operands of m·k and k·n elements give m·n, so the three sizes multiply to (m·k·n)²."""
    return math.isqrt(call.size(0) * call.size(1) * math.prod(call.result()))


def einsum(call: Call) -> int:
    equation = str(call.setting("equation", "subscripts", "arg0")).replace(" ", "")
    operands, _, kept = equation.partition("->")
    terms = operands.split(",")
    if len(terms) != len(call.operands) or len(terms) > 2:
        raise NoRule  # the cost depends on the order that the runtime chooses
    if len(terms) == 1:
        return 0
    left, right = (_axes(term, call.shape(slot)) for slot, term in enumerate(terms))
    summed = [min(left[axis], right[axis]) for axis in left if axis in right and axis not in kept]
    return math.prod(call.result()) * math.prod(summed) if summed else 0


def _axes(term: str, shape: Shape) -> dict[str, int]:
    before, _, after = term.partition("...")
    return dict([*zip(before, shape), *zip(reversed(after), reversed(shape))])


def convolution(call: Call, slot: int = 1) -> int:
    """Every element of the weight, which is in `slot`, is used once at each position."""
    if call.setting("transposed"):
        return transposed_convolution(call)
    weight = call.weight(slot)
    layout = _layout(call, "out_layout", "data_layout", "format")
    return math.prod(weight) * _positions(call.result(), weight, layout)


def transposed_convolution(call: Call) -> int:
    weight = call.weight(1)
    return math.prod(weight) * _positions(call.shape(0), weight, _layout(call, "data_layout"))


def convolution_of_gradient(call: Call) -> int:
    """MegEngine's transposed convolution, which takes the weight first."""
    return call.size(0) * _positions(call.shape(1), call.shape(0), _layout(call, "format"))


def convolution_backward(call: Call) -> int:
    """The gradients of the input and of the weight each cost as much as the forward pass."""
    weight = call.shape(2)
    image = call.shape(1 if call.setting("transposed") else 0)
    wanted = sum(map(bool, call.op.attrs["output_mask"][:2]))
    return wanted * math.prod(weight) * _positions(image, weight, "")


def _layout(call: Call, *names: str) -> str:
    """Such as `NCHW` or `NCHW4c`. A compiled kernel has it as a note."""
    facts = {**call.op.notes, **call.op.attrs}
    return str(next(filter(None, map(facts.get, names)), ""))


def _positions(image: Shape, weight: Shape, layout: str) -> int:
    """The image's size without its channels."""
    axes = [axis for axis in layout if axis.isalpha()]
    if len(axes) == len(image):
        return math.prod(size for axis, size in zip(axes, image) if axis not in "Cc")
    if layout:
        raise NoRule
    has_axis_of_groups = len(weight) > len(image) > 3 and weight[0] * weight[1] == image[1]
    return math.prod(image) // (image[1] if has_axis_of_groups else weight[0])


def attention(call: Call, key_axis: int = -2, past_slot: int | None = None) -> int:
    """Each element of the queries meets every key, and each of the result every value."""
    if len(call.shape(0)) == 5 and past_slot is not None:
        raise NoRule  # queries, keys and values are packed into one operand
    keys = call.shape(1)[key_axis] + _cached(call, past_slot)
    return keys * (call.size(0) + math.prod(call.result()))


def attention_backward(call: Call) -> int:
    """The scores are computed again, and each of the two products has two gradients."""
    return call.shape(2)[-2] * (3 * call.size(1) + 2 * call.size(0))


def grouped_query_attention(call: Call) -> int:
    return 2 * math.prod(call.result()) * (call.shape(0)[1] + _cached(call, 3))


def projected_attention(call: Call, past_slot: int) -> int:
    """ONNX Runtime's, which first makes queries, keys and values with one matrix."""
    widths = call.setting("qkv_hidden_sizes") or [call.shape(1)[-1] // 3] * 3
    query, _, value = fixed(widths)
    keys = call.shape(0)[1] + _cached(call, past_slot)
    return call.rows(0) * (call.size(1) + keys * (query + value))


def _cached(call: Call, slot: int | None) -> int:
    return call.shape(slot)[-2] if slot is not None and call.has(slot) else 0


def multi_head_attention(call: Call, batch_first: bool = False) -> int:
    """torch's, with the projections before and after."""
    if call.setting("add_zero_attn", "bias_k"):
        raise NoRule
    keys = call.shape(1)[-2 if batch_first or call.setting("batch_first") else 0]
    projected = 2 * call.size(0) + call.size(1) + call.size(2)
    return projected * call.shape(0)[-1] + 2 * keys * call.size(0)


def recurrence(call: Call) -> int:
    """Each step of each sequence uses every element of the input's and the state's weights."""
    return call.rows(0) * (call.size(1) + call.size(2))


def stacked_recurrence(call: Call) -> int:
    """torch's, with the weights of all layers and directions. Its states are not matrices."""
    return call.rows(0) * sum(call.matrices())


def recurrent_cell(call: Call) -> int:
    return call.rows(0) * sum(call.matrices()[-2:])
