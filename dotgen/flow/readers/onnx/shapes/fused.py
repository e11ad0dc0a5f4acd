"""Rules for the `com.microsoft` operators that ONNX Runtime's optimisers and quantisers write."""

from __future__ import annotations

from ....ir.formulas import Size, unknown_size
from . import layers
from .elementwise import broadcast, same_shape
from .facts import NOTHING, Call, Fact, Rule, Shape, Unknown, axis_in, by_type, shaped
from .indexing import gather
from .layout import joined


def _with_width(call: Call, width: Size) -> Fact:
    return shaped(*call.shape()[:-1], width)


def _fused_product(call: Call) -> Fact:
    def operand(slot: int, letter: str) -> Shape:
        shape = call.shape(slot)
        if call.attrs.get(f"transBatch{letter}"):
            shape = (*shape[1:-1], shape[0], shape[-1])
        return (*shape[:-2], *shape[-2:][::-1]) if call.attrs.get(f"trans{letter}") else shape

    return layers.matrix_product(operand(0, "A"), operand(1, "B"))


def _skip_norm(call: Call) -> list[Fact]:
    return [same_shape(call), _with_width(call, 1), _with_width(call, 1), same_shape(call)]


def _embed_norm(call: Call) -> list[Fact]:
    batch, length = call.shape_of_rank(0, 2)
    embedded = shaped(batch, length, call.shape(2)[1])
    return [embedded, shaped(batch), embedded]


def _attention(call: Call) -> list[Fact]:
    """It projects its own queries, keys and values."""
    batch, length, _ = call.shape_of_rank(0, 3)
    widths = call.attrs.get("qkv_hidden_sizes")
    width = widths[2] if widths else call.shape(1)[1] // 3
    heads, past = call.attrs["num_heads"], 8 if call.type == "QAttention" else 4
    total = call.shape_of_rank(past, 5)[3] if call.has(past) else 0
    if not call.attrs.get("past_present_share_buffer"):
        total = total + length
    return [shaped(batch, length, width), shaped(2, batch, heads, total, width // heads)]


def _multi_head_attention(call: Call) -> list[Fact]:
    query, heads = call.shape(), call.attrs["num_heads"]
    if len(query) == 5:  # queries, keys and values in one tensor
        return [shaped(*query[:2], query[2] * query[4])]
    if not call.has(2):
        return [Fact(query)]
    value = call.shape(2)
    length, width = (value[2], value[3]) if len(value) == 4 else (value[1], value[2] // heads)
    if call.has(8):  # the cache is a buffer of a size of its own
        length = unknown_size()
    elif call.has(6):
        length = length + call.shape_of_rank(6, 4)[2]
    caches = [shaped(query[0], heads, length, size) for size in (query[2] // heads, width)]
    return [shaped(*query[:2], heads * width), *caches]


def _group_query_attention(call: Call) -> list[Fact]:
    batch, length, width = call.shape_of_rank(0, 3)
    heads, shared = call.attrs["num_heads"], call.attrs["kv_num_heads"]
    head = width // (heads if call.has(1) else heads + 2 * shared)
    # How long the cache gets depends on whether the caller binds it to the old one's buffer.
    cached_head = call.shape_of_rank(3, 4)[3] if call.has(3) else head
    cache = shaped(batch, shared, unknown_size(), cached_head)
    return [shaped(batch, length, heads * head), cache, cache]


def _gather_quantised(call: Call) -> Fact:
    if call.fact(0).dtype not in ("i4", "u4"):
        raise Unknown  # bytes may each pack several elements
    return Fact(gather(call, axis_in(len(call.shape()), call.attrs.get("gather_axis", 0))).shape)


def _quantised_concat(call: Call) -> Fact:
    return Fact(joined(call, [fact or NOTHING for fact in call.inputs[2::3]]).shape)


def _plain_product(call: Call) -> Fact:
    return layers.matrix_product(call.shape(), call.shape(1))


RULES: dict[str, Rule] = by_type(
    {
        "Gelu FastGelu BiasGelu QuickGelu BiasSoftmax BiasAdd RotaryEmbedding": same_shape,
        "GroupNorm MoE QMoE QuantizeLinear DequantizeLinear": same_shape,
        "QLinearSigmoid QLinearLeakyRelu QLinearSoftmax": same_shape,
        "SkipGroupNorm": lambda call: [same_shape(call)] * 2,
        "BiasSplitGelu": lambda call: _with_width(call, call.shape()[-1] // 2),
        "SkipLayerNormalization SkipSimplifiedLayerNormalization": _skip_norm,
        "EmbedLayerNormalization QEmbedLayerNormalization": _embed_norm,
        "Attention QAttention": _attention,
        "MultiHeadAttention": _multi_head_attention,
        "GroupQueryAttention": _group_query_attention,
        "FusedMatMul TransposeMatMul": _fused_product,
        "DynamicQuantizeMatMul MatMulIntegerToFloat GemmFastGelu": _plain_product,
        "MatMulNBits MatMulBnb4": lambda call: _with_width(call, call.attrs["N"]),
        "FusedGemm": layers.gemm,
        "QGemm": lambda call: layers.gemm(call, 3),
        "FusedConv": layers.convolution,
        "QLinearConv": lambda call: layers.convolution(call, 3),
        "QLinearAveragePool": layers.pool,
        "QLinearGlobalAveragePool": layers.global_pool,
        "QLinearAdd QLinearMul": lambda call: Fact(broadcast(call.shape(), call.shape(3))),
        "QLinearConcat": _quantised_concat,
        "GatherBlockQuantized": _gather_quantised,
        "DynamicQuantizeLSTM": layers.recurrence,
    }
)
