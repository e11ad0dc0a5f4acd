"""ONNX's attributes whose default follows from the shapes of the operands."""

from __future__ import annotations

from collections.abc import Sequence

from ...model import Op, Value


def is_implied(op: Op, name: str, operands: Sequence[Value]) -> bool:
    """Return whether the op would compute the same without this attribute."""
    stated = op.attrs[name]
    first, _, third = [*(list(value.shape or ()) for value in operands), [], [], []][:3]
    if name == "perm" and op.type == "Transpose" and isinstance(stated, list):
        return stated == list(reversed(range(len(stated))))
    if name == "axes" and op.type.startswith("Reduce"):
        return bool(first and stated == list(range(len(first))))
    if name == "hidden_size":
        return op.type in ("RNN", "GRU", "LSTM") and [stated] == third[-1:]
    return name == "kernel_shape" and "Conv" in op.type  # it can only repeat the weight's shape
