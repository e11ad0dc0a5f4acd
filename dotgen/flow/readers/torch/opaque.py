"""What decides a result but has no place among an op's attributes: facts to compare."""

from __future__ import annotations

import types
from collections.abc import Iterator
from typing import Any, cast

from ...ir.weights import looks_like_weight
from ...model import SMALL_CONSTANT, Value
from ..digests import digest, text_digest
from . import values
from .graphs import named_modules

_CHUNK = 1 << 20
# torch's own modules act on `training` only if they have one of these.
_MODE_DEPENDENT = ("p", "dropout", "track_running_stats", "lower")
_HOOKS = ("_forward_pre_hooks", "_forward_hooks")
COUNTER = "num_batches_tracked"  # an integer that training changes, and that decides no result


def tensor_digest(tensor: Any) -> str | None:
    """Return a digest of the elements, or None for a fake, meta or sparse tensor."""
    if type(tensor).__name__ == "ArchivedTensor":
        return cast("str | None", tensor.digest())
    if type(tensor).__name__ not in values.REAL or tensor.is_meta:
        return None
    try:
        if not tensor.is_cpu or not tensor.is_contiguous() or tensor.is_conj():
            tensor = tensor.detach().cpu().resolve_conj().contiguous()
        address, size = tensor.data_ptr(), tensor.numel() * tensor.element_size()
    except RuntimeError:
        return None
    if type(tensor).__name__ not in values.REAL or (size and not address):
        return None  # a tracer is running, and has made the copy fake
    found = digest(_memory(address, size))
    if not tensor.is_quantized:
        return found
    if "channel" in str(tensor.qscheme()):
        scales, zeros = tensor.q_per_channel_scales(), tensor.q_per_channel_zero_points()
        return text_digest(f"{found} {scales.tolist()} {zeros.tolist()}")
    return text_digest(f"{found} {tensor.q_scale()} {tensor.q_zero_point()}")


def _memory(address: int, size: int) -> Iterator[bytes]:
    import ctypes

    for start in range(0, size, _CHUNK):
        yield ctypes.string_at(address + start, min(_CHUNK, size - start))


def argument_digest(leaf: Any) -> str | None:
    """Return a digest of an argument that `values.literal` only names."""
    if values.is_node(leaf):
        return None
    if values.is_tensor(leaf):
        return tensor_digest(leaf) if values.small_data(leaf) is None else None
    if isinstance(leaf, types.FunctionType):
        return code_digest(leaf)
    text = values.literal(leaf)
    if not isinstance(leaf, str) and isinstance(text, str) and text.endswith((">", ">)")):
        state = sorted(getattr(leaf, "__dict__", {}).items())
        return text_digest(repr([(name, _plain(item)) for name, item in state]))
    return None


def code_digest(function: types.FunctionType) -> str:
    """Return a digest of a function's instructions, names, constants and closure."""
    code = function.__code__
    constants = [c for c in code.co_consts if not isinstance(c, types.CodeType)]
    held = [*constants, *(function.__defaults__ or ())]
    for cell in function.__closure__ or ():
        try:
            held.append(cell.cell_contents)
        except ValueError:  # not assigned yet
            held.append(None)
    return text_digest(repr([code.co_code, code.co_names, [*map(_plain, held)]]))


def _plain(thing: Any) -> Any:
    """Spell one level of a container, as deeper ones may hold themselves."""
    members = thing if isinstance(thing, (list, tuple)) else [thing]
    if isinstance(thing, dict):
        members = [part for item in thing.items() for part in item]
    return [values.shallow(member) for member in members]


def module_facts(module: Any, weights: bool) -> tuple[dict[str, Any], dict[str, str | None]]:
    """Return a called module's settings at every depth, and its small or all weights' digests."""
    settings: dict[str, Any] = {}
    digests: dict[str, str | None] = {}
    for path, current, state in named_modules(module):
        settings.update((path + name, fact) for name, fact in _own_settings(current, state))
        for name, tensor, is_weight in _tensors(state):
            value = values.describe(tensor)
            settings[path + name] = list(value.shape or ())
            settings[f"{path}{name}.dtype"] = value.dtype
            if is_weight:
                is_small = value.notes.get("numel", 0) <= SMALL_CONSTANT and name != COUNTER
                digests[path + name] = tensor_digest(tensor) if weights or is_small else None
            elif found := tensor_digest(tensor):
                settings[f"{path}{name}.digest"] = found
    return settings, digests


def _own_settings(module: Any, state: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    cls = type(module)
    is_torchs = cls.__module__.startswith("torch.")
    yield "class", f"{cls.__module__}.{cls.__name__}" if is_torchs else cls.__name__
    if not is_torchs or any(name in state for name in _MODE_DEPENDENT):
        yield "training", state.get("training")
    if hooks := [hook for name in _HOOKS for hook in state.get(name, {}).values()]:
        yield "hooks", [values.callable_name(hook) for hook in hooks]
    for name, setting in state.items():
        if name == "training" or name.startswith("_") or values.is_tensor(setting):
            continue
        if isinstance(setting, types.FunctionType) and not setting.__module__.startswith("torch."):
            yield name, f"{setting.__name__} {code_digest(setting)}"
        else:
            yield name, ", ".join(_plain(setting))


def _tensors(state: dict[str, Any]) -> Iterator[tuple[str, Any, bool]]:
    """Yield a module's own tensors, and whether each is a weight, as running means are."""
    for name, tensor in state.get("_parameters", {}).items():
        if tensor is not None:
            yield name, tensor, True
    for name, tensor in state.get("_buffers", {}).items():
        if tensor is not None:
            yield name, tensor, is_trained_buffer(name, values.describe(tensor))
    yield from ((name, item, False) for name, item in state.items() if values.is_tensor(item))


def is_trained_buffer(name: str, value: Value) -> bool:
    return name.endswith(COUNTER) or looks_like_weight(value)
