"""What torch's profiler calls an operator, and which ones a trace and its graph must share."""

from __future__ import annotations

import functools
import re

from .operators import short_type, type_family

_LONGEST_NAME = 200
_NAMESPACE = re.compile(r"^\w+::|^\w+\.(?=\w+\.\w+$)")
# A module, a Python operator and a lowered operator each spell a call in their own way.
_DECORATION = re.compile(
    r"^(native|safe|i(?=add|sub|mul|truediv|matmul|pow))|legit.*|withindices$|(?<=norm)[123]d$"
)
_SYNONYMS = {"truediv": "div", "relu6": "hardtanh", "concat": "cat"}
_LANDMARK = re.compile(r"[a-z]norm$|softmax|pool")
_MAY_VANISH = re.compile(r"dropout|clamp|clip|upsample|quantize")


@functools.lru_cache(maxsize=4096)
def traced_name(type_: str) -> str:
    """The same for `aten::batch_norm`, `aten.batch_norm.default` and `BatchNorm2d`."""
    name = _NAMESPACE.sub("", short_type(type_[:_LONGEST_NAME])).partition(".")[0]
    name = _DECORATION.sub("", name.replace("_", "").lower())
    return _SYNONYMS.get(name, name)


@functools.lru_cache(maxsize=4096)
def is_landmark(name: str) -> bool:
    """Whether a call is one that tracing neither adds nor drops, as it does views and masks."""
    is_telling = type_family(name) in ("linear", "activation") or _LANDMARK.search(name)
    return bool(is_telling) and not _MAY_VANISH.search(name)


def is_arithmetic(name: str) -> bool:
    return type_family(name) == "arithmetic"
