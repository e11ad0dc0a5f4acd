"""Arithmetic on sizes that may hold symbols, such as `batch*seq` or `(height+1)//2`.

A size is an int or a `Formula`: a sum of products of atoms, in one normal form, so that sizes that
are computed in different ways still compare equal. A size that nobody knows is an atom too. It has
no name to show, but it equals itself and so can cancel.
"""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Iterable
from typing import NamedTuple, Union

from ..model import Dim

Size = Union[int, "Formula"]
LARGEST = 2**63  # no framework has a size or an index beyond this
LONGEST = 160  # characters; a longer formula helps nobody, and this bounds all the work on one
_PROOF_STEPS = 4  # how many quotients, minima and maxima `lowest` looks into
_serials = itertools.count()


class Atom(NamedTuple):
    text: str
    kind: str  # "name", "phrase", "unknown size", "unknown number", "//", "min" or "max"
    operands: tuple[Size, ...] = ()


Terms = dict[tuple[Atom, ...], int]  # a sorted product of atoms -> its coefficient


class Formula:
    """Works with `+`, `-`, `*`, `//` and `%` as an int does. It is never a plain number."""

    __slots__ = ("terms", "text")

    def __init__(self, terms: Terms, text: str) -> None:
        self.terms, self.text = terms, text

    def __repr__(self) -> str:
        return self.text

    def __hash__(self) -> int:
        return hash(self.text)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Formula) and self.text == other.text

    def __add__(self, other: Size) -> Size:
        if other == 0:
            return self
        terms = dict(self.terms)
        for atoms, coefficient in _terms(other).items():
            terms[atoms] = terms.get(atoms, 0) + coefficient
        return _sum(terms)

    def __mul__(self, other: Size) -> Size:
        if other == 1:
            return self
        terms: Terms = {}
        for left, a in self.terms.items():
            for right, b in _terms(other).items():
                atoms = tuple(sorted(left + right))
                terms[atoms] = terms.get(atoms, 0) + a * b
        return _sum(terms)

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> Size:
        return self * -1

    def __sub__(self, other: Size) -> Size:
        return self + -other

    def __rsub__(self, other: Size) -> Size:
        return -self + other

    def __floordiv__(self, other: Size) -> Size:
        return _quotient(self, other)

    def __rfloordiv__(self, other: Size) -> Size:
        return _quotient(other, self)

    def __mod__(self, other: Size) -> Size:
        return self - self // other * other

    def __rmod__(self, other: Size) -> Size:
        return other - other // self * self


def symbol(name: str) -> Formula:
    """Return a named size. A name such as `batch size` gets brackets in a product."""
    return _lone(Atom(name, "name") if name.isidentifier() else Atom(f"({name})", "phrase"))


def unknown_size() -> Formula:
    return _lone(Atom(f"?{next(_serials):012}", "unknown size"))


def unknown_number() -> Formula:
    """Return a new unknown that, unlike a size, may be negative."""
    return _lone(Atom(f"?{next(_serials):012}", "unknown number"))


def is_known(size: Size) -> bool:
    return isinstance(size, int) or "?" not in size.text


def spelled(size: Size) -> Dim:
    """Return a size as a shape holds it: a number, Python's syntax, or None."""
    if isinstance(size, int):
        return size
    if "?" in size.text:
        return None
    atom = _atom_of(size) if size.text[0] == "(" else None
    return size.text[1:-1] if atom and atom.kind == "phrase" else size.text


def product(sizes: Iterable[Size]) -> Size:
    result: Size = 1
    for size in sizes:
        result = result * size
        if isinstance(result, int) and abs(result) > LARGEST:
            result = unknown_number()
    return result


def divide_up(size: Size, divisor: Size) -> Size:
    """Return the quotient rounded up, for a positive divisor."""
    return (size + divisor - 1) // divisor


def minimum(a: Size, b: Size) -> Size:
    return a if at_most(a, b) else b if at_most(b, a) else _extreme("min", a, b)


def maximum(a: Size, b: Size) -> Size:
    return b if at_most(a, b) else a if at_most(b, a) else _extreme("max", a, b)


def at_most(a: Size, b: Size) -> bool:
    """Return whether `a <= b` is certain."""
    return a == b or lowest(b - a) >= 0


def lowest(size: Size, least: int = 1) -> float:
    """Return a number that `size` is never below, if no named size is below `least`."""
    return size if isinstance(size, int) else _lowest(size, least, _PROOF_STEPS)


def exact_quotient(size: Size, divisor: Size) -> Size | None:
    """Return the quotient, if long division leaves no remainder."""
    factors, scale = max(_terms(divisor).items(), key=_by_degree)
    result: Size = 0
    for _ in range(LONGEST):  # each round yields a term, and no formula has this many
        if size == 0:
            return result
        atoms, coefficient = max(_terms(size).items(), key=_by_degree)
        rest = list(atoms)
        for factor in factors:
            if factor not in rest:
                return None
            rest.remove(factor)
        if coefficient % scale:
            return None
        term = _sum({tuple(rest): coefficient // scale})
        result, size = result + term, size - term * divisor
    return None


def _by_degree(term: tuple[tuple[Atom, ...], int]) -> tuple[int, tuple[Atom, ...]]:
    return len(term[0]), term[0]


def _terms(size: Size) -> Terms:
    if isinstance(size, Formula):
        return size.terms
    if not isinstance(size, int):
        raise TypeError("a size is a whole number")
    return {(): size}


def _lone(atom: Atom) -> Formula:
    return Formula({(atom,): 1}, atom.text)


def _atom_of(size: Size) -> Atom | None:
    """Return the atom that is the whole of this size."""
    (atoms, coefficient), *others = _terms(size).items()
    return atoms[0] if len(atoms) == coefficient == 1 and not others else None


def _sum(terms: Terms) -> Size:
    terms = {atoms: coefficient for atoms, coefficient in terms.items() if coefficient}
    if not any(terms):
        return terms.get((), 0)
    text = ""
    # What is added comes before what is taken away, and longer products first.
    for atoms in sorted(terms, key=lambda atoms: (terms[atoms] < 0, -len(atoms), atoms)):
        coefficient = terms[atoms]
        if abs(coefficient) > LARGEST:
            return unknown_number()
        words = [str(abs(coefficient))] if abs(coefficient) != 1 or not atoms else []
        is_bare = len(words) + len(atoms) == 1 and (bool(text) or coefficient > 0)
        words += [f"({a.text})" if a.kind == "//" and not is_bare else a.text for a in atoms]
        text += ("-" if coefficient < 0 else "+" if text else "") + "*".join(words)
    return Formula(terms, text) if len(text) <= LONGEST else unknown_number()


def _extreme(kind: str, a: Size, b: Size) -> Size:
    first, second = sorted((a, b), key=lambda size: (isinstance(size, int), str(size)))
    return _sum({(Atom(f"{kind}({first},{second})", kind, (first, second)),): 1})


def _quotient(size: Size, divisor: Size) -> Size:
    if isinstance(divisor, Formula):
        exact = exact_quotient(size, divisor)
        return _quotient_atom(size, divisor) if exact is None else exact
    if divisor < 0:
        return -size // -divisor
    # Whole multiples of the divisor come out, which leaves `(h-1)//2+1` as `(h+1)//2`.
    whole, rest = {}, {}
    for atoms, coefficient in _terms(size).items():
        if atoms and coefficient % divisor:
            rest[atoms] = coefficient
        else:
            whole[atoms], rest[atoms] = divmod(coefficient, divisor)
    common = math.gcd(divisor, *[rest[atoms] for atoms in rest if atoms])
    remainder = _sum({atoms: coefficient // common for atoms, coefficient in rest.items()})
    return _sum(whole) + _reduced_quotient(remainder, divisor // common)


def _reduced_quotient(size: Size, divisor: int) -> Size:
    if isinstance(size, int):
        return size // divisor
    if all(coefficient < 0 for atoms, coefficient in size.terms.items() if atoms):
        return -divide_up(-size, divisor)
    for atoms, coefficient in size.terms.items():
        if len(atoms) == coefficient == 1 and atoms[0].kind == "//":
            inner, first = atoms[0].operands
            if isinstance(first, int):  # (a//2 + b)//3 is (a + 2*b)//6
                return (inner + (size - _lone(atoms[0])) * first) // (first * divisor)
    return _quotient_atom(size, divisor)


def _quotient_atom(size: Size, divisor: Size) -> Size:
    def operand(part: Size) -> str:
        atom = _atom_of(part)
        is_word = part >= 0 if isinstance(part, int) else atom and atom.kind != "//"
        return str(part) if is_word else f"({part})"

    return _sum({(Atom(f"{operand(size)}//{operand(divisor)}", "//", (size, divisor)),): 1})


@functools.lru_cache(maxsize=4096)
def _lowest(size: Size, least: int, steps: int) -> float:
    if isinstance(size, int):
        return size
    bound: float = 0
    for atoms, coefficient in size.terms.items():
        lows = [_lowest_of_atom(atom, least, steps) for atom in atoms]
        if (atoms and coefficient < 0) or (len(lows) > 1 and min(lows) < 0) or -math.inf in lows:
            bound = -math.inf
            break
        bound += coefficient * math.prod(lows)
    # Terms may hold each other up, as in `seq - min(seq, 512)`, which shows once an atom is opened.
    closed = [atoms[0] for atoms in size.terms if len(atoms) == 1 and atoms[0].operands]
    if not closed or not steps:
        return bound
    atom = max(closed, key=lambda atom: (len(atom.text), atom.text))  # it may hold the others
    scale = size.terms[(atom,)]
    return max(bound, _lowest_inside(size - scale * _lone(atom), scale, atom, least, steps - 1))


def _lowest_of_atom(atom: Atom, least: int, steps: int) -> float:
    if not atom.operands:
        return {"unknown size": 0, "unknown number": -math.inf}.get(atom.kind, least)
    a, b = (_lowest(operand, least, steps) for operand in atom.operands)
    if atom.kind != "//":
        return min(a, b) if atom.kind == "min" else max(a, b)
    if isinstance(atom.operands[1], int) and a > -math.inf:
        return a // b
    return 0 if min(a, b) >= 0 else -math.inf


def _lowest_inside(rest: Size, scale: int, atom: Atom, least: int, steps: int) -> float:
    """Return a lower bound for `rest + scale*atom`, from the atom's operands."""
    a, b = atom.operands
    if atom.kind != "//":
        lows = [_lowest(rest + scale * operand, least, steps) for operand in (a, b)]
        return min(lows) if (atom.kind == "min") == (scale > 0) else max(lows)
    if not isinstance(b, int):
        return -math.inf
    low = _lowest(rest * b + scale * (a - (b - 1) if scale > 0 else a), least, steps)
    return -(-low // b) if low > -math.inf else low
