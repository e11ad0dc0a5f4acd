"""Let a table name its functions without importing them, so that a run loads only what it uses."""

from __future__ import annotations

import importlib
from collections.abc import Callable
from typing import Any


def lazy(beside: str, path: str) -> Callable[..., Any]:
    """Return a stand-in for the function at `path`, such as "flops.measure".

    `beside` is the caller's `__name__`. In a zip, Python 3.9 sets `__package__` too late.
    """
    module, _, name = path.rpartition(".")

    def call(*args: Any, **kwargs: Any) -> Any:
        return getattr(importlib.import_module(f"..{module}", beside), name)(*args, **kwargs)

    return call
