"""Corrects the lists of ops that Inductor's provenance mappings give for its kernels."""

from __future__ import annotations

import re

Kernels = dict[str, list[str]]  # by names such as `cpp_fused_add_0:2`, in the order of the calls

_LIBRARY_CALL = re.compile(r"(?:extern_kernels|torch\.ops\.\w+)\.(\w+).*")
_FIRST_GENERATED = re.compile(r"\w+_0(?=:|$)")  # each graph numbers its own from zero


def corrected(kernels: Kernels, op_ids: set[str]) -> Kernels:
    """Return the kernels of the graph with these ops, each with only what it computes."""
    return _with_own_ops(_of_last_graph(kernels, op_ids))


def _of_last_graph(kernels: Kernels, op_ids: set[str]) -> Kernels:
    """Drop the forward graph's kernels, with which the mappings of a backward graph start."""
    names = list(kernels)
    firsts: dict[str, int] = {}
    for at, name in enumerate(names):
        if match := _FIRST_GENERATED.match(name):
            firsts.setdefault(match[0], at)
    if len(firsts) < 2:
        return kernels
    start = max(firsts.values())
    # Library calls have no such number, so those at the border go by their ops.
    while _LIBRARY_CALL.fullmatch(name := names[start - 1]) and op_ids.issuperset(kernels[name]):
        start -= 1
    return {name: kernels[name] for name in names[start:]}


def _with_own_ops(kernels: Kernels) -> Kernels:
    """Give a library call only its op: it shares one list with the kernel that makes its inputs."""
    calls = {}
    for kernel, ops in kernels.items():
        if match := _LIBRARY_CALL.fullmatch(kernel):
            calls[kernel] = [op for op in ops if re.sub(r"_\d+$", "", op) == match[1]] or ops
    called = {ops[0] for ops in calls.values() if len(ops) == 1}
    return {
        kernel: calls.get(kernel) or [op for op in ops if op not in called]
        for kernel, ops in kernels.items()
    }
