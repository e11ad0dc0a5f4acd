"""Read `-T csv` back."""

import csv
import io
import math
from collections import Counter

from dotgen import flow


def rows(source, **options):
    return list(csv.DictReader(io.StringIO(flow.text(source, "csv", **options))))


def column(source, name, **options):
    """By op id, with None for an empty cell."""
    return {r["id"]: float(r[name]) if r[name] else None for r in rows(source, **options)}


def total(source, name, **options):
    return sum(float(row[name] or 0) for row in rows(source, **options))


def by_module(source, name, **options):
    """The sum of each scope's own rows, where that is not 0."""
    sums = Counter()
    for row in rows(source, **options):
        sums[row["scope"]] += float(row[name] or 0)
    return +sums


def value_of(terms, sizes):
    """Evaluate a polynomial of FLOPs."""
    return sum(n * math.prod(eval(f, {}, sizes) for f in factors) for factors, n in terms.items())
