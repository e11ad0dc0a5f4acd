"""Rules for matrix products, convolutions, pooling, recurrence, attention and spectra."""

from __future__ import annotations

from collections.abc import Sequence

from ....ir.formulas import Size, divide_up, minimum, product, unknown_size
from .elementwise import broadcast
from .facts import (
    Call,
    Contradiction,
    Fact,
    Rule,
    Shape,
    Unknown,
    agreed,
    axis_in,
    by_type,
    replaced,
    shaped,
    unknown_shape,
)


def matrix_product(a: Shape, b: Shape) -> Fact:
    agreed(a[-1], b[-2] if len(b) > 1 else b[0])
    return shaped(*broadcast(a[:-2], b[:-2]), *a[-2:-1], *(b[-1:] if len(b) > 1 else ()))


def gemm(call: Call, second: int = 1) -> Fact:
    a, b = call.shape_of_rank(0, 2), call.shape_of_rank(second, 2)
    if len(a) != 2 or len(b) != 2:
        raise Unknown
    return matrix_product(
        a[::-1] if call.attrs.get("transA") else a, b[::-1] if call.attrs.get("transB") else b
    )


def _einsum(call: Call) -> Fact:
    operands, arrow, result = call.attrs["equation"].replace(" ", "").partition("->")
    sizes: dict[str, Shape] = {}  # a letter stands for one size, and "." for any number
    for slot, term in enumerate(operands.replace("...", ".").split(",")):
        shape, start = call.shape(slot), 0
        for letter in term:
            end = start + (len(shape) - len(term) + 1 if letter == "." else 1)
            sizes[letter] = broadcast(sizes.get(letter, ()), shape[start:end])
            start = end
        if start != len(shape):
            raise Contradiction(f"its equation does not fit the rank of input {slot}")
    if not arrow:
        result = "." + "".join(sorted(name for name in sizes if operands.count(name) == 1))
    sizes.setdefault(".", ())
    return shaped(*[size for letter in result.replace("...", ".") for size in sizes[letter]])


def _window(call: Call, kernel: Sequence[Size], axis: int) -> tuple[Size, int, int]:
    """Along one spatial axis: what the kernel spans, the stride, and the padding of both ends."""
    rank = len(kernel)
    dilation = (call.attrs.get("dilations") or [1] * rank)[axis]
    stride = (call.attrs.get("strides") or [1] * rank)[axis]
    pads = call.attrs.get("auto_pad") != "VALID" and call.attrs.get("pads") or [0] * (2 * rank)
    return (kernel[axis] - 1) * dilation + 1, stride, pads[axis] + pads[axis + rank]


def _pads_to_same(call: Call) -> bool:
    return call.attrs.get("auto_pad") in ("SAME_UPPER", "SAME_LOWER")


def _slid(call: Call, sizes: Shape, kernel: Sequence[Size], is_pool: bool) -> list[Size]:
    """The number of places that a window takes along each spatial axis."""
    if len(sizes) != len(kernel):
        raise Contradiction(f"a kernel of {len(kernel)} axes does not fit {len(sizes)}")
    places: list[Size] = []
    for axis, size in enumerate(sizes):
        span, stride, padding = _window(call, kernel, axis)
        room = size + padding - span
        if _pads_to_same(call):
            # ONNX Runtime pads a dilated pool as if it were not dilated, and the standard does not.
            is_disputed = is_pool and span != kernel[axis]
            places.append(unknown_size() if is_disputed else divide_up(size, stride))
        elif (
            isinstance(room, int)
            and room < 0
            and not (call.attrs.get("ceil_mode") and room > -stride)
        ):
            if not is_pool:
                raise Contradiction(f"a window of {span} does not fit a size of {size + padding}")
            places.append(unknown_size())  # runtimes yield nothing, or one partial window
        elif call.attrs.get("ceil_mode"):
            # A last window that would start in the padding is dropped.
            before = (call.attrs.get("pads") or [0] * len(sizes))[axis]
            places.append(minimum(divide_up(room, stride) + 1, divide_up(size + before, stride)))
        else:
            places.append(room // stride + 1)
    return places


def _channels_first(call: Call, shape: Shape) -> Shape:
    return (shape[0], shape[-1], *shape[1:-1]) if call.attrs.get("channels_last") else shape


def _image(call: Call, batch: Size, channels: Size, sizes: Sequence[Size]) -> Fact:
    if call.attrs.get("channels_last"):
        return shaped(batch, *sizes, channels)
    return shaped(batch, channels, *sizes)


def convolution(call: Call, slot: int = 1) -> Fact:
    weight = call.fact(slot).shape or unknown_shape(len(call.shape()))
    shape = _channels_first(call, call.shape_of_rank(0, len(weight)))
    agreed(shape[1], weight[1] * call.attrs.get("group", 1))
    kernel = call.attrs.get("kernel_shape") or weight[2:]
    return _image(call, shape[0], weight[0], _slid(call, shape[2:], kernel, is_pool=False))


def pool(call: Call) -> list[Fact]:
    kernel = call.attrs["kernel_shape"]
    shape = _channels_first(call, call.shape_of_rank(0, len(kernel) + 2))
    return [_image(call, shape[0], shape[1], _slid(call, shape[2:], kernel, is_pool=True))] * 2


def global_pool(call: Call) -> Fact:
    batch, channels, *sizes = _channels_first(call, call.shape())
    return _image(call, batch, channels, [1] * len(sizes))


def _grown(call: Call, sizes: Shape, kernel: Sequence[Size]) -> list[Size]:
    """The sizes that a window was slid over, to leave these."""
    grown: list[Size] = []
    for axis, size in enumerate(sizes):
        span, stride, padding = _window(call, kernel, axis)
        extra = (call.attrs.get("output_padding") or [0] * len(sizes))[axis]
        if not _pads_to_same(call):
            grown.append((size - 1) * stride + span + extra - padding)
        else:  # runtimes differ where this would take a negative padding
            is_plain = isinstance(span, int) and span >= stride and not extra
            grown.append(size * stride if is_plain else unknown_size())
    return grown


def _transposed_convolution(call: Call) -> Fact:
    weight = call.shape(1)
    shape = call.shape_of_rank(0, len(weight))
    agreed(shape[1], weight[0])
    sizes = call.attrs.get("output_shape") or _grown(call, shape[2:], weight[2:])
    return shaped(shape[0], weight[1] * call.attrs.get("group", 1), *sizes[2 - len(shape) :])


def _unpool(call: Call) -> Fact:
    if call.has(2):
        return shaped(*call.sizes(2))
    return shaped(*call.shape()[:2], *_grown(call, call.shape()[2:], call.attrs["kernel_shape"]))


def _roi_align(call: Call) -> Fact:
    sizes = [call.attrs.get("output_height", 1), call.attrs.get("output_width", 1)]
    regions, channels = call.shape_of_rank(1, 2)[0], call.shape_of_rank(0, 4)[1]
    return shaped(regions, channels, *call.attrs.get("pooled_shape", sizes))


def _affine_grid(call: Call) -> Fact:
    batch, _, *sizes = call.sizes(1)
    return shaped(batch, *sizes, len(sizes))


def _columns_to_image(call: Call) -> Fact:
    batch, columns, _ = call.shape()
    return shaped(batch, columns // product(call.sizes(2)), *call.sizes(1))


def recurrence(call: Call) -> list[Fact]:
    first, second, _ = call.shape_of_rank(0, 3)
    hidden = call.attrs.get("hidden_size") or call.shape(2)[-1]
    directions = 2 if call.attrs.get("direction") == "bidirectional" else 1
    if call.attrs.get("layout"):
        return [shaped(first, second, directions, hidden), *[shaped(first, directions, hidden)] * 2]
    return [shaped(first, directions, second, hidden), *[shaped(directions, second, hidden)] * 2]


def _attention(call: Call) -> list[Fact]:
    def by_head(slot: int, count: str) -> Shape:
        if len(call.shape(slot)) == 4:
            return call.shape(slot)
        batch, length, width = call.shape(slot)
        return batch, call.attrs[count], length, width // call.attrs[count]

    batch, heads, length, _ = by_head(0, "q_num_heads")
    key, value = by_head(1, "kv_num_heads"), by_head(2, "kv_num_heads")
    total = key[2] + (call.shape_of_rank(4, 4)[2] if call.has(4) else 0)
    is_split = len(call.shape()) == 4
    result = (batch, heads, length, value[3]) if is_split else (batch, length, heads * value[3])
    caches = [Fact(replaced(shape, 2, total)) for shape in (key, value)]
    return [Fact(result), *caches, shaped(batch, heads, length, total)]


def _fourier(call: Call) -> Fact:
    shape = call.shape()
    default = -2 if call.opset >= 20 else 1
    axis = axis_in(len(shape), call.size(2) if call.has(2) else call.attrs.get("axis", default))
    length = call.size(1) if call.has(1) else shape[axis]
    if call.attrs.get("onesided") and call.attrs.get("inverse"):
        return shaped(*replaced(shape, axis, length if call.has(1) else 2 * (length - 1))[:-1], 1)
    bins = length // 2 + 1 if call.attrs.get("onesided") else length
    return shaped(*replaced(shape, axis, bins)[:-1], 2)


def _short_time_fourier(call: Call) -> Fact:
    batch, samples, *_ = call.shape_of_rank(0, 3)
    frame = call.shape(2)[0] if call.has(2) else call.size(3)
    bins = frame // 2 + 1 if call.attrs.get("onesided", 1) else frame
    return shaped(batch, (samples - frame) // call.size(1) + 1, bins, 2)


RULES: dict[str, Rule] = by_type(
    {
        "MatMul MatMulInteger": lambda call: matrix_product(call.shape(), call.shape(1)),
        "QLinearMatMul": lambda call: matrix_product(call.shape(), call.shape(3)),
        "Gemm": gemm,
        "Einsum": _einsum,
        "Det": lambda call: Fact(call.shape()[:-2]),
        "Conv ConvInteger DeformConv": convolution,
        "QLinearConv": lambda call: convolution(call, 3),
        "ConvTranspose": _transposed_convolution,
        "MaxPool AveragePool LpPool": pool,
        "GlobalAveragePool GlobalMaxPool GlobalLpPool": global_pool,
        "MaxUnpool": _unpool,
        "RoiAlign MaxRoiPool": _roi_align,
        "GridSample": lambda call: shaped(*call.shape()[:2], *call.shape(1)[1:-1]),
        "AffineGrid": _affine_grid,
        "Col2Im": _columns_to_image,
        "RNN GRU LSTM": recurrence,
        "Attention": _attention,
        "DFT": _fourier,
        "STFT": _short_time_fourier,
    }
)
