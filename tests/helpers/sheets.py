"""Read `-T csv` back."""

import csv
import io

from dotgen import flow


def rows(source, **options):
    return list(csv.DictReader(io.StringIO(flow.text(source, "csv", **options))))


def column(source, name, **options):
    """By op id, with None for an empty cell."""
    return {r["id"]: float(r[name]) if r[name] else None for r in rows(source, **options)}


def total(source, name, **options):
    return sum(float(row[name] or 0) for row in rows(source, **options))
