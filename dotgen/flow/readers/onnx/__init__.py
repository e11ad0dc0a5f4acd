"""Reads ONNX models, from a file or a live ModelProto, without the onnx package."""

from __future__ import annotations

import re
from typing import Any, BinaryIO

from ...model import Program
from . import schema
from .graph import read_model

_FIRST_TAGS = b"\x08\x12\x1a\x3a\x42"  # of the fields that a serialiser may write first


def recognises_file(head: bytes) -> bool:
    """There is no magic number, but a model starts with a known field and is not text."""
    return head[0] in _FIRST_TAGS and re.search(rb"[\0-\x08\x0e-\x1f]", head) is not None


def read_file(file: BinaryIO, weights: bool = False) -> Program:
    """Weights are stepped over unless asked for. External data is never opened."""
    return read_model(schema.from_file(file), weights)


def recognises(source: object) -> bool:
    """Whether `source` is a live ModelProto."""
    descriptor = getattr(type(source), "DESCRIPTOR", None)
    return getattr(descriptor, "full_name", None) == "onnx.ModelProto"


def read(source: Any, weights: bool = False) -> Program:
    """Read a live ModelProto, leaving its weights where they are."""
    return read_model(schema.from_proto(source), weights)
