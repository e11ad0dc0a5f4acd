"""The keys of an exported program's results, which its graph returns as one flat tuple."""

from __future__ import annotations

from typing import Any


def result_keys(exported: Any) -> list[str] | None:
    """Return the path to each result, such as `logits` or `cache.0`. None is unknown."""
    tree = getattr(getattr(exported, "call_spec", None), "out_spec", None)
    if tree is None:
        return None
    paths = []
    stack = [("", tree)]
    while stack:
        path, spec = stack.pop()
        if spec.type is None:
            paths.append(path[1:] or "0")
            continue
        children = spec.children()
        keys = _keys(spec.context, len(children))
        if keys is None:
            return None
        stack += reversed([(f"{path}.{key}", child) for key, child in zip(keys, children)])
    return paths


def _keys(context: Any, count: int) -> Any:
    """Return a container's keys. A dataclass or a defaultdict keeps more than those in a list."""
    if context is None:
        return range(count)
    context = getattr(context, "_fields", context)
    for keys in [context, *context] if isinstance(context, (list, tuple)) else ():
        is_list = isinstance(keys, (list, tuple)) and len(keys) == count
        if is_list and all(type(key) in (str, int) for key in keys):
            return keys
    return None
