"""Build text, record and table labels from data."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from ..dot import Cell, Field, GraphError, Record, Table
from .attributes import is_scalar
from .model import MAX_DEPTH


def label_of(label: object, ports: set[str]) -> Any:
    """Build a label, adding the names of its ports to `ports`."""
    if isinstance(label, Mapping) and "record" in label:
        return Record(*_fields(_list(label["record"], "a record"), ports, 0))
    if isinstance(label, Mapping) and "table" in label:
        rows = [_list(row, "a table's row") for row in _list(label["table"], "a table")]
        return Table([[_cell(cell, ports) for cell in row] for row in rows])
    return str(label) if is_scalar(label) else None


def _list(value: object, noun: str) -> Sequence[Any]:
    if not isinstance(value, (list, tuple)):
        raise GraphError(f"{noun} must be a list")
    return value


def _fields(fields: Sequence[Any], ports: set[str], depth: int) -> list[Any]:
    if depth > MAX_DEPTH:
        raise GraphError(f"a record is nested deeper than the limit of {MAX_DEPTH}")
    built: list[Any] = []
    for field in fields:
        if isinstance(field, (list, tuple)):
            built.append(_fields(field, ports, depth + 1))
        else:
            text, port = _text_and_port(field, ports)
            built.append(Field(text, port=port))
    return built


def _cell(cell: object, ports: set[str]) -> Cell:
    text, port = _text_and_port(cell, ports)
    given = cell if isinstance(cell, Mapping) else {}
    names = ("colspan", "rowspan", "align", "bgcolor")
    attrs = {name: given[name] for name in names if is_scalar(given.get(name))}
    return Cell(text, port=port, **attrs)


def _text_and_port(item: object, ports: set[str]) -> tuple[str, str | None]:
    text, port = (item.get("text"), item.get("port")) if isinstance(item, Mapping) else (item, None)
    if any(isinstance(part, (Mapping, list, tuple)) for part in (text, port)):
        raise GraphError('a field or cell must be text, or an object with "text" and "port"')
    if port is not None:
        ports.add(str(port))
    return "" if text is None else str(text), None if port is None else str(port)
