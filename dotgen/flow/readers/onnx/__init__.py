"""Reads ONNX models, from a file or a live ModelProto, without the onnx package."""

from __future__ import annotations

from typing import Any, BinaryIO

from ...model import Program
from . import schema
from .graph import read_model


def read_file(file: BinaryIO, weights: bool = False) -> Program:
    """Read a model, stepping over its weights unless asked. External data is never opened."""
    return read_model(schema.from_file(file), weights)


def read(source: Any, weights: bool = False) -> Program:
    """Read a live ModelProto, leaving its weights where they are."""
    return read_model(schema.from_proto(source), weights)
