"""Reads the size formulas that shapes hold as text: dotgen's, sympy's and TVM's. None is run."""

from __future__ import annotations

import ast
import operator
import re
from collections.abc import Callable, Mapping

from . import formulas
from .formulas import Size

_ARITHMETIC = re.compile(r"[\w\s+\-*/%(),.]+")
_NAME = re.compile(r"(?<![\w.])[^\W\d]\w*(?![\w(.])")
_HIGHEST_POWER = 8
_FINEST_SCALE = 1024
_Binary = Callable[[Size, Size], Size]
_OPERATORS: dict[type, _Binary] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
}
_FUNCTIONS: dict[str, _Binary] = {
    "min": formulas.minimum,
    "max": formulas.maximum,
    "mod": operator.mod,
    "pythonmod": operator.mod,
    "floormod": operator.mod,
    "floordiv": operator.floordiv,
    "ceildiv": formulas.divide_up,
}


def names_in(text: str) -> list[str]:
    """Return the symbols of a formula. Text that is no formula is one symbol."""
    return [text] if parse(text, {}) is None else _NAME.findall(text)


def parse(text: str, meanings: Mapping[str, Size]) -> Size | None:
    """Return the size that `text` spells, with `meanings` put for its symbols, or None."""
    if text in meanings:
        return meanings[text]
    if text.isidentifier():
        return formulas.symbol(text)
    if len(text) > formulas.LONGEST or not _ARITHMETIC.fullmatch(text):
        return None
    if re.search(r"\b\d+\.?[^\W\d]", text):  # Python's parser would warn of `2if`
        return None
    try:
        size = _size(ast.parse(text.strip(), mode="eval").body, meanings)
    except (SyntaxError, ValueError, ZeroDivisionError, MemoryError):  # the last: many brackets
        return None
    return None if isinstance(size, int) and abs(size) > formulas.LARGEST else size


def _size(node: ast.expr, meanings: Mapping[str, Size]) -> Size:
    if isinstance(node, ast.Name):
        return meanings[node.id] if node.id in meanings else formulas.symbol(node.id)
    if isinstance(node, ast.Constant) and type(node.value) is int:
        return node.value
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub):
        return -_size(node.operand, meanings)
    if isinstance(node, ast.BinOp):
        left, right = _size(node.left, meanings), _size(node.right, meanings)
        if type(node.op) in _OPERATORS:
            return _OPERATORS[type(node.op)](left, right)
        if isinstance(node.op, ast.Pow) and isinstance(right, int) and 0 <= right <= _HIGHEST_POWER:
            return formulas.product([left] * right)
    if isinstance(node, ast.Call) and node.args:
        name = getattr(node.func, "id", getattr(node.func, "attr", "")).lower()  # also `T.min`
        if name in ("trunctoint", "floortoint"):
            return _scaled(node.args[0], meanings)
        result, *others = [_size(argument, meanings) for argument in node.args]
        if name in _FUNCTIONS and others:
            for other in others:
                result = _FUNCTIONS[name](result, other)
            return result
        if name in ("int32", "int64") and not others:
            return result
    raise ValueError("not arithmetic on sizes")


def _scaled(node: ast.expr, meanings: Mapping[str, Size]) -> Size:
    """Return the whole part of `1.5*ToFloat(n)`, if floats hold the factor without rounding."""
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mult):
        factor, call = getattr(node.left, "value", 0), node.right
        is_exact = isinstance(factor, float) and (factor * _FINEST_SCALE).is_integer()
        if is_exact and isinstance(call, ast.Call) and getattr(call.func, "id", "") == "ToFloat":
            (size,) = [_size(argument, meanings) for argument in call.args]
            numerator, denominator = factor.as_integer_ratio()
            return size * numerator // denominator
    raise ValueError("not a scaled size")
