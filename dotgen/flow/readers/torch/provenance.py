"""Where a torch.fx node came from: its modules, its line of source, and the nodes it replaced."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterable
from typing import Any

from ...model import MAX_DEPTH
from ..common import NO_MODULE, nest_paths

# torch.compile names a thing by the Python expression that reaches it from the locals or globals
# of the compiled frame, such as L['args'][0]._modules['fc']._parameters['weight'].
_ROOT = re.compile(
    r"[LG]\['[^']*'\]"
    r"(?:\[\d+\]|\['[^']*'\]|\.__self__|\.__closure__|\.cell_contents|\._orig_mod\b)*"
)
_REGISTRY = re.compile(r"\._(?:modules|parameters|buffers)(?=[\[.])")
_STEP = re.compile(r"\['([^']*)'\]|\[(\d+)\]|, '([^']*)'\)")
_MANGLED = re.compile(r"([LG])_(\w+?)((?:_(?:modules|parameters|buffers)_\w+)?)_")
_MANGLED_STEP = re.compile(r"_(modules|parameters|buffers)_")
_OWN_NAME = re.compile(r"[^.]+(?:\.\d+)*$")
_FRAME = re.compile(r'^\s*File "(.*)", line (\d+)', re.MULTILINE)
_LIBRARY = re.compile(r"-packages/torch/|<eval_with_key>")


def expression(node: Any) -> str | None:
    """Return the expression behind a placeholder of torch.compile, or None for any other node."""
    if node.op != "placeholder":
        return None
    name = getattr(getattr(node, "_dynamo_source", None), "name", None)
    if name is not None:
        return str(name() if callable(name) else name)
    # A copied or split graph has lost the source, but the target still spells most of it.
    match = _MANGLED.fullmatch(str(node.target)) if "example_value" in node.meta else None
    if match is None:
        return None
    parts = _MANGLED_STEP.split(match[3])[1:]
    steps = "".join(f"._{registry}['{key}']" for registry, key in zip(parts[::2], parts[1::2]))
    return f"{match[1]}['{match[2]}']{steps}"


def input_name(expression: str) -> str:
    """Return `mask` for L['kwargs']['mask'], and `x.size()[0]` for L['x'].size()[0]."""
    return re.sub(r"\b[LG](?:\['kwargs'\])?\['([^']*)'\]", r"\1", expression)


def module_stack(node: Any) -> list[tuple[str, str]]:
    """Return the raw path and bare class name of each running module, outermost first."""
    stack = node.meta.get("nn_module_stack") or node.meta.get("fwd_nn_module_stack") or {}
    modules: list[tuple[str, str]] = []
    for path, cls in stack.values():
        if path == NO_MODULE:
            continue
        if modules and path.startswith("G[") and _split(path)[0] != _split(modules[0][0])[0]:
            continue  # a global helper, often a function dressed as a module; export omits it too
        if isinstance(cls, type):
            if hasattr(cls, "named_modules"):  # compile also lists some plain functions
                modules.append((path, cls.__name__))
        elif not str(cls).startswith("builtins."):
            modules.append((path, str(cls or "").rpartition(".")[2]))
    return modules


class Paths:
    """Spells module paths as `named_modules()` does."""

    def __init__(self, nodes: Iterable[Any]) -> None:
        raw: set[str] = set()
        for node in nodes:
            raw.update(path for path, _ in module_stack(node))
            source = expression(node)
            if source is not None and _REGISTRY.search(source):
                raw.add(source)
        self._roots = roots = {_split(path)[0] for path in raw} - {""}
        # A compiled function may use several models, which only their variables tell apart.
        models = {_dotted(input_name(root)) for root in roots if root.startswith("L")}
        models = models or {_dotted(input_name(root)) for root in roots}
        self._model = models.pop() if len(models) == 1 else "self"
        self._scopes: dict[tuple[tuple[str, str], ...], tuple[tuple[str, ...], ...]] = {}

    def is_state(self, expression: str) -> bool:
        """Return whether the expression reaches into a model, as opposed to naming an argument."""
        root, rest = _split(expression)
        return bool(rest) and (root in self._roots or root == "L['self']")

    def clean(self, path: str) -> str:
        root, rest = _split(path)
        variable = _dotted(input_name(root))
        return (("" if variable == self._model else variable) + _dotted(rest)).lstrip(".")

    def scope(self, stack: list[tuple[str, str]]) -> tuple[tuple[str, ...], ...]:
        """Return the scope and its classes. Neighbouring nodes share one copy."""
        key = tuple(stack)
        if key not in self._scopes:
            self._scopes[key] = self._nest(stack)
        return self._scopes[key]

    def _nest(self, stack: list[tuple[str, str]]) -> tuple[tuple[str, ...], ...]:
        paths: list[str] = []
        classes = []
        outer = ""
        for raw, cls in stack:
            path = self.clean(raw)
            if path in ("", outer):
                continue
            if not outer or path.startswith(outer + "."):
                step = path[len(outer) :].lstrip(".")
            else:
                # A shared module is recorded under its first owner. It belongs with its caller,
                # or every layer that uses it would seem to call into another.
                own = _OWN_NAME.search(path)
                step = own[0] if own else path
            paths.append(f"{paths[-1]}.{step}" if paths else step)
            classes.append(cls)
            outer = path
        del paths[MAX_DEPTH - 1 : -1], classes[MAX_DEPTH - 1 : -1]
        return nest_paths(paths), tuple(classes)


def _split(path: str) -> tuple[str, str]:
    """Return the variable that holds the model, if the path names one, and the rest."""
    path = path.replace("getattr(", "")
    match = _ROOT.match(path)
    return (match[0], path[match.end() :]) if match else ("", path)


def _dotted(path: str) -> str:
    return _STEP.sub(lambda step: "." + "".join(step.groups("")), _REGISTRY.sub("", path))


def source_line(node: Any) -> str | None:
    """Return the innermost frame outside torch, as `model.py:12`."""
    torch_file = getattr(sys.modules.get("torch"), "__file__", None)
    for path, line in reversed(_FRAME.findall(node.meta.get("stack_trace") or "")):
        if torch_file and path.startswith(os.path.dirname(torch_file) + os.sep):
            continue
        path = path.replace("\\", "/")
        if not _LIBRARY.search(path):  # a saved program may come from another installation
            return f"{path.rpartition('/')[2]}:{line}"
    return None


def origin(node: Any) -> tuple[str, ...]:
    """Return the names of the nodes that passes made this one from, nearest first."""
    sources = list(node.meta.get("from_node") or ())
    names = []
    for source in sources:  # grows as it goes
        names.append(source[0] if isinstance(source, tuple) else source.name)
        sources += getattr(source, "from_node", ())
    return tuple(dict.fromkeys(name for name in names if name))
