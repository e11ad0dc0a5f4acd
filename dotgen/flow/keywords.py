"""Give `draw` and `text` the fields of `Options` as keywords, for `help` and for type checkers."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Protocol

from .options import DECLARATIONS, Options
from .readers import refusals
from .readers.common import fx_graph_of
from .readers.table import load

if TYPE_CHECKING:
    from typing import ParamSpec

    from ..dot import Graph

    Keywords = ParamSpec("Keywords")

    class Draw(Protocol[Keywords]):
        def __call__(
            self, source: object, *_: Keywords.args, **options: Keywords.kwargs
        ) -> Graph: ...

    class Text(Protocol[Keywords]):
        def __call__(
            self, source: object, format: str = ..., *_: Keywords.args, **options: Keywords.kwargs
        ) -> str: ...


def for_pictures(declared: Callable[Keywords, Options]) -> Callable[[Any], Draw[Keywords]]:
    return functools.partial(_with_keywords, inspect.signature(declared), list(DECLARATIONS))


def for_text(declared: Callable[Keywords, Options]) -> Callable[[Any], Text[Keywords]]:
    return functools.partial(_with_keywords, inspect.signature(declared), list(DECLARATIONS))


def _with_keywords(declared: inspect.Signature, names: list[str], function: Any) -> Any:
    """Put the named parameters in place of the function's `**options`."""
    own = inspect.signature(function)
    *leading, _ = own.parameters.values()
    keywords = [declared.parameters[n].replace(kind=inspect.Parameter.KEYWORD_ONLY) for n in names]
    signature = own.replace(parameters=[*leading, *keywords])

    @functools.wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        # A module's example inputs, however they are passed, are not what is wrong with the call.
        if args and refusals.of_object(args[0]) and fx_graph_of(args[0]) is None:
            load(args[0])  # raises the error that says how to export it
        signature.bind(*args, **kwargs)  # raises the TypeError that Python would
        return function(*args, **kwargs)

    call.__dict__["__signature__"] = signature
    return call
