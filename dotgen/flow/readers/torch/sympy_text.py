"""Spell a size that a .pt2 stores as sympy's `srepr` the way that torch prints it. None is run."""

from __future__ import annotations

import ast
import functools
from typing import NamedTuple

UNKNOWN = "?"
_LONGEST = 4000  # characters, which also bounds the recursion
# How tightly each form binds, as sympy and torch rank them.
_RELATION, _SUM, _PRODUCT, _POWER, _ATOM = 35, 40, 50, 60, 1000
_RELATIONS = {
    "GreaterThan": ">=",
    "LessThan": "<=",
    "StrictGreaterThan": ">",
    "StrictLessThan": "<",
}
_RENAMED = {"Equality": "Eq", "Unequality": "Ne"}
_LOOSE = ("Mod", "PythonMod", "ModularIndexing")  # functions that torch puts in brackets


class _Term(NamedTuple):
    text: str
    binding: int = _ATOM

    def within(self, binding: int) -> str:
        return f"({self.text})" if self.binding < binding else self.text


@functools.lru_cache(maxsize=4096)
def spelled(stored: str) -> str:
    """Spell `Mul(Integer(2), Symbol('s0', integer=True))` as `2*s0`."""
    if len(stored) > _LONGEST:
        return UNKNOWN
    try:
        return _term(ast.parse(stored, mode="eval").body).text
    except (SyntaxError, ValueError, IndexError, MemoryError, RecursionError):
        return UNKNOWN


def _term(node: ast.expr) -> _Term:
    if isinstance(node, ast.Constant):
        return _Term(str(node.value))
    if isinstance(node, ast.Name):
        return _Term({"true": "True", "false": "False"}.get(node.id, node.id))
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub):
        return _Term("-" + _term(node.operand).text)
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Name):
        return _applied(node.func.id, [_term(argument) for argument in node.args])
    raise ValueError("not an srepr")


def _applied(name: str, terms: list[_Term]) -> _Term:
    if name in ("Symbol", "Integer", "Float"):
        return terms[0]
    if name == "Add":
        text = " + ".join(term.within(_SUM) for term in terms)
        return _Term(text.replace(" + -", " - "), _SUM)
    if name == "Mul":
        text = "*".join(term.within(_PRODUCT) for term in terms)
        return _Term("-" + text.removeprefix("-1*") if text.startswith("-1*") else text, _PRODUCT)
    if name == "Pow":
        return _Term(f"{terms[0].within(_ATOM)}**{terms[1].within(_ATOM)}", _POWER)
    if name in ("FloorDiv", "CleanDiv"):
        return _Term(f"({terms[0].within(_ATOM)}//{terms[1].within(_ATOM)})", _RELATION)
    if name in _RELATIONS:
        return _Term(
            f"{terms[0].within(_SUM)} {_RELATIONS[name]} {terms[1].within(_SUM)}", _RELATION
        )
    text = f"{_RENAMED.get(name, name)}({', '.join(term.text for term in terms)})"
    return _Term(text, _RELATION if name in _LOOSE else _POWER)
