"""Amounts in three digits and a unit."""

from __future__ import annotations

from collections.abc import Sequence

_STEP = 1000
_ROUNDS_UP = 999.5  # to the next unit


def _scaled(amount: float, units: Sequence[str]) -> str:
    step = 0
    while amount >= _ROUNDS_UP and step < len(units) - 1:
        amount, step = amount / _STEP, step + 1
    if not step and amount == int(amount):
        return f"{amount:.0f}{units[0]}"
    decimals = 0 if amount >= 99.95 else 1 if amount >= 9.995 else 2
    return f"{amount:.{decimals}f}{units[step]}"


def count(amount: float) -> str:
    """`22.6M`"""
    return _scaled(round(amount), ("", "k", "M", "G", "T", "P", "E"))


def size(amount: float) -> str:
    """`90.3 MB`"""
    return _scaled(round(amount), (" B", " kB", " MB", " GB", " TB"))


def duration(seconds: float) -> str:
    """`1.25ms`"""
    return _scaled(round(seconds * 1e6, 2), ("µs", "ms", "s"))
