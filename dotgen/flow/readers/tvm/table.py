"""Checked access to the table of nodes that TVM's save_json writes, in both of its layouts."""

from __future__ import annotations

import base64
import re
from typing import Any

from ...model import GraphError

_INTEGER = re.compile(r"-?[0-9]{1,20}")
_VERSION = re.compile(r"([0-9]{1,4})\.([0-9]{1,4})\.[0-9]")  # a release; "0.27.dev0" may be either
_SEQUENCES = ("Array", "List")
TYPE_FIELDS = ("_checked_type_", "struct_info_", "ty")  # Relay, Relax 0.25, later Relax


class NodeTable:
    """The nodes, by index. Every method raises GraphError if a node is not as expected."""

    def __init__(self, document: dict[str, Any]) -> None:
        self.is_relay = "root_index" not in document
        self.blobs = document.get("b64ndarrays")
        metadata = document.get("metadata")
        self.metadata = metadata if isinstance(metadata, dict) else {}
        nodes = document.get("nodes")
        if not isinstance(nodes, list):
            raise GraphError('"nodes": expected a list')
        self.nodes: list[dict[str, Any]] = nodes
        self.types: list[str] = []
        size = 0
        for index, node in enumerate(nodes):
            key = "type_key" if self.is_relay else "type"
            if not isinstance(node, dict) or not isinstance(node.get(key), str):
                raise GraphError(f'node {index}: expected an object with a "{key}"')
            self.types.append(node[key].rpartition(".")[2][:100] or "None")
            data = node.get("data")
            size += 1 + (len(data) if isinstance(data, list) else 0)
        # Nodes share nodes, so a small file can spell out a huge graph. Real ones use under a
        # tenth of this allowance.
        self.allowance = 1_000_000 + 100 * size

        key = "root" if self.is_relay else "root_index"
        root = self.integer(document.get(key))
        if root is None or not 0 <= root < len(nodes):
            raise GraphError(f'"{key}": expected the index of a node')
        self.root = root
        self.boxes_integers = self._boxes_integers()

    def _boxes_integers(self) -> bool:
        """Return whether an IntImm's value is the index of a node, as from TVM 0.27."""
        immediates = [index for index, kind in enumerate(self.types) if kind == "IntImm"]
        if self.is_relay or any("dtype" in self.fields(index) for index in immediates):
            return False
        version = _VERSION.match(str(self.metadata.get("tvm_version")))
        if version:
            return (int(version[1]), int(version[2])) >= (0, 27)
        targets = [self.number(index, "value") for index in immediates]
        return all(0 <= n < len(self.types) and self.types[n] == "int" for n in targets)

    def error(self, index: int, cause: str) -> GraphError:
        return GraphError(f"node {index} ({self.types[index]!r}): {cause}")

    def spend(self, index: int, steps: int) -> None:
        self.allowance -= steps
        if self.allowance < 0:
            raise self.error(index, "shared nodes expand to far more than the file holds")

    def kind(self, index: int | None) -> str:
        """Return the last part of the node's type, which outlasts moves between namespaces."""
        return "None" if index is None else self.types[index]

    def integer(self, raw: Any) -> int | None:
        if self.is_relay and isinstance(raw, str) and _INTEGER.fullmatch(raw):
            return int(raw)
        return raw if type(raw) is int else None

    def payload(self, index: int) -> Any:
        """Return what a string, an operator, a boxed number or a tensor holds."""
        node = self.nodes[index]
        if "repr_b64" not in node:
            return node.get("repr_str", "") if self.is_relay else node.get("data")
        # Relay's spelling of text that is not printable ASCII. Eight bytes of length come first.
        return self.decode(index, node["repr_b64"])[8:].decode("utf-8", "backslashreplace")

    def decode(self, index: int, encoded: Any, limit: int = 4096) -> bytes:
        """Return the start of some base64."""
        if isinstance(encoded, str):
            try:
                return base64.b64decode(encoded[:limit], validate=True)
            except ValueError:
                pass
        raise self.error(index, "its data is not base64")

    def fields(self, index: int) -> dict[str, Any]:
        """Return the fields of an object; none for any other node."""
        self.spend(index, 1)
        fields = self.nodes[index].get("attrs" if self.is_relay else "data")
        return fields if isinstance(fields, dict) else {}

    def checked(self, owner: int, raw: Any, what: str) -> int:
        index = self.integer(raw)
        if index is None:
            raise self.error(owner, f"{what} is not the index of a node")
        if not 0 <= index < len(self.nodes):
            raise self.error(owner, f"{what} refers to node {index}, which does not exist")
        return index

    def optional(self, index: int, *names: str) -> int | None:
        """Return the node in the first of these fields that is present and not null."""
        fields = self.fields(index)
        for name in names:
            if name in fields:
                child = self.checked(index, fields[name], repr(name))
                if self.types[child] != "None":
                    return child
        return None

    def child(self, index: int, *names: str) -> int:
        child = self.optional(index, *names)
        if child is None:
            raise self.error(index, f"{names[0]!r} is missing")
        return child

    def number(self, index: int, name: str) -> int:
        number = self.integer(self.fields(index).get(name))
        if number is None:
            raise self.error(index, f"{name!r} is not an integer")
        return number

    def is_sequence(self, index: int) -> bool:
        return self.types[index] in _SEQUENCES

    def items(self, index: int, kinds: tuple[str, ...] = _SEQUENCES) -> list[int]:
        data = self.nodes[index].get("data", [])
        if self.types[index] not in kinds or not isinstance(data, list):
            raise self.error(index, f"expected {kinds[0]!r}")
        self.spend(index, 1 + len(data))
        return [self.checked(index, item, "an item") for item in data]

    def children(self, index: int, name: str) -> list[int]:
        return self.items(self.child(index, name))

    def pairs(self, index: int) -> list[tuple[int | str, int]]:
        """Return the entries of a map. Relay keeps keys that are strings apart from the nodes."""
        items = self.items(index, ("Map", "Dict"))
        keys = self.nodes[index].get("keys")
        if keys is None and len(items) % 2 == 0:
            return list(zip(items[::2], items[1::2]))
        if isinstance(keys, list) and [type(key) for key in keys] == [str] * len(items):
            return list(zip(keys, items))
        raise self.error(index, "its keys do not match its values")

    def string(self, index: int) -> str:
        text = self.payload(index)
        if self.types[index] not in ("String", "Op", "SourceName") or not isinstance(text, str):
            raise self.error(index, "expected a string")
        self.spend(index, 1 + len(text) // 16)
        return text

    def name(self, index: int) -> str:
        """Return the name of a variable, a global, an operator or an external function."""
        if self.types[index] == "Op":
            return self.string(index)
        holder = self.optional(index, "vid")
        holder = index if holder is None else holder
        return self.string(self.child(holder, "name_hint", "name", "global_symbol"))

    def is_expression(self, index: int) -> bool:
        fields = self.fields(index)
        return any(name in fields for name in TYPE_FIELDS)
