"""Name the operands that hold a quantised weight's scale and zero point.

They belong to the weight, so they may differ between equal layers.
"""

from __future__ import annotations

from ...ir.graph import by_ids, constant_ids, padded_names
from ...model import Op

# The slots of the weight, its scale and its zero point; standard operators and ONNX Runtime's.
_SLOTS: dict[str, list[tuple[int, int | None, int]]] = {
    "ConvInteger": [(1, None, 3)],
    "MatMulInteger": [(1, None, 3)],
    "QLinearConv": [(3, 4, 5)],
    "QLinearMatMul": [(3, 4, 5)],
    "QGemm": [(3, 4, 5)],
    "DynamicQuantizeMatMul": [(1, 2, 3)],
    "MatMulNBits": [(1, 2, 3)],
    "MatMulIntegerToFloat": [(1, 3, 5)],
    "QAttention": [(1, 4, 7)],
    "GatherBlockQuantized": [(0, 2, 3)],
    "DynamicQuantizeLSTM": [(1, 8, 9), (2, 10, 11)],
    "QuantizeLinear": [(0, 1, 2)],  # of a weight that is stored as floats
    "DequantizeLinear": [(0, 1, 2)],
}
_PASSES_ON_A_WEIGHT = ("Gather", "QuantizeLinear", "Transpose", "Reshape")


def name_weight_operands(ops: list[Op]) -> None:
    if not any(op.type in _SLOTS for op in ops):
        return
    by_id, weights = by_ids(ops), constant_ids(ops)
    for op in ops:
        sources = {slot: ref[0] for slot, ref in enumerate(op.inputs) if ref}
        names: dict[int | None, str] = {}
        for weight, scale, zero_point in _SLOTS.get(op.type, ()):
            if sources.get(weight) in weights:
                names |= {weight: "weight", scale: "weight scale", zero_point: "weight zero_point"}
        if op.type == "Mul" and any(
            ref and ref[1] == 1 and by_id[ref[0]].type == "DynamicQuantizeLinear"
            for ref in op.inputs
        ):  # the scale of an integer product is its input's times its weight's
            names = {slot: "weight scale" for slot in sources if sources[slot] in weights}
        if op.type in _PASSES_ON_A_WEIGHT and sources.get(0) in weights:
            weights.add(op.id)
        if names:
            op.input_names = tuple(names.get(at, old) for at, old in enumerate(padded_names(op)))
