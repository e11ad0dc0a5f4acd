"""Rules for the images that ONNX Runtime lays out anew: channels last, or in blocks (NCHWc)."""

from __future__ import annotations

from dataclasses import replace

from ....ir.formulas import unknown_size
from . import layers
from .facts import Fact, shaped
from .node import OnnxNode, Rule

_LARGEST_BLOCK = 16  # of channels. The processor decides, and the file does not say


def _channels_last(rule: Rule) -> Rule:
    return lambda node: rule(replace(node, attrs={**node.attrs, "channels_last": 1}))


def _convolution_by_weight_with_channels_last(node: OnnxNode) -> Fact:
    filters, *kernel, channels = node.shape(1)
    inputs = [node.fact(0), shaped(filters, channels, *kernel)]
    return layers.convolution(replace(node, inputs=[*inputs]))


def _into_blocks(node: OnnxNode) -> Fact:
    batch, channels, *sizes = layers.channels_first(node, node.shape())
    is_whole = isinstance(channels, int) and channels % _LARGEST_BLOCK == 0
    return shaped(batch, channels if is_whole else unknown_size(), *sizes)


def _out_of_blocks(node: OnnxNode) -> Fact:
    batch, _, *sizes = node.shape()
    return layers.image(node, batch, node.attrs["channels"], sizes)


def _upsample(node: OnnxNode) -> Fact:
    return shaped(*[size * int(scale) for size, scale in zip(node.shape(), node.attrs["scales"])])


_PLAIN: dict[str, Rule] = {
    "Conv": layers.convolution,
    "MaxPool AveragePool": layers.pool,
    "GlobalMaxPool GlobalAveragePool": layers.global_pool,
}
FUSED: dict[str, Rule] = {
    "NhwcConv": _channels_last(_convolution_by_weight_with_channels_last),
    "NhwcFusedConv": _channels_last(layers.convolution),
    "NhwcMaxPool": _channels_last(layers.pool),
}
NHWC = {op_types: _channels_last(rule) for op_types, rule in _PLAIN.items()}
NCHWC: dict[str, Rule] = {
    **_PLAIN,
    "ReorderInput": _into_blocks,
    "ReorderOutput": _out_of_blocks,
    "Upsample": _upsample,
}
