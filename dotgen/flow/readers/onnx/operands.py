"""What the inputs of ONNX's standard operators are for, where position alone does not tell."""

from __future__ import annotations

# "-" is an input that needs no name, as a rule the data.
_TABLE = {
    "Conv ConvTranspose Gemm": "- weight bias",
    "BatchNormalization": "- scale bias mean var",
    "LayerNormalization InstanceNormalization GroupNormalization": "- scale bias",
    "RMSNormalization": "- scale",
    "PRelu": "- slope",
    "Reshape Expand": "- shape",
    "ConstantOfShape": "shape",
    "Slice": "- starts ends axes steps",
    "Clip": "- min max",
    "Gather GatherElements GatherND": "- indices",
    "ScatterElements ScatterND": "- indices updates",
    "Squeeze Unsqueeze": "- axes",
    "ReduceMean ReduceSum ReduceMax ReduceMin ReduceProd ReduceL1 ReduceL2": "- axes",
    "ReduceLogSum ReduceLogSumExp ReduceSumSquare": "- axes",
    "Split": "- split",
    "Tile": "- repeats",
    "Pad": "- pads value axes",
    "Resize": "- roi scales sizes",
    "Upsample": "- scales",
    "TopK Trilu": "- k",
    "CumSum": "- axis",
    "Pow": "- exponent",
    "Range": "start limit delta",
    "OneHot": "indices depth values",
    "Dropout": "- ratio training",
    "Where": "condition then else",
    "If": "condition",
    "Loop": "trip_count condition",
    "QuantizeLinear DequantizeLinear": "- scale zero_point",
    "RNN GRU LSTM": "- weight recurrence bias lengths initial_h initial_c peepholes",
    "Attention": "query key value mask past_key past_value",
}
_NAMES = {
    op_type: [name.strip("-") for name in names.split()]
    for op_types, names in _TABLE.items()
    for op_type in op_types.split()
}


def operand_names(op_type: str, count: int) -> list[str]:
    """Return a name for each of `count` inputs, or "" where there is none."""
    names = _NAMES.get(op_type, [])
    if op_type == "Resize" and count == 2:  # opset 10 had no region of interest
        names = _NAMES["Upsample"]
    return names[:count] + [""] * (count - len(names))
