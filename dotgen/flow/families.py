"""Sort operators into a few families by name, whichever framework named them."""

from __future__ import annotations

import functools
import re

from .model import Op


def _words(text: str) -> str:
    return f"^({'|'.join(text.split())})$"


# The first match wins. Names are lower case, without namespace, overload or underscores.
_FAMILIES = {
    "control": _words("if loop scan cond whileloop mapimpl wrapwith.* call.*"),
    "norm": r"norm|softmax|pool|reduce|^(arg)?(max|min)$|^(sum|mean|prod|a(max|min)|var|varmean)$|"
    + _words("std any all cumsum topk sort argsort lrn"),
    "linear": r"conv(?!ert)|matmul|matrixmul|gemm|linear(?!ity)|dense|attention|attn|mlp|einsum|"
    r"embed|lstm|gru|rnn|feedforward|^(add|b|badd|grouped)?b?mm$",
    "activation": r"relu|gelu|silu|sigmoid|tanh|swish|softplus|activation|dropout|"
    + _words("[cs]?elu mish glu clip clamp.* threshold.* erf"),
    "gather": r"gather|scatter|concat|index|slice|subtensor|split|getitem|"
    + _words("cat stack chunk unbind select take pad constantpadnd tile repeat tuple roll flip"),
    "view": r"shape|view|transpose|permute|squeeze|flatten|expand|broadcast|dimshuffle|symsize|"
    + _words("t to tocopy cast typecvt typeas float identity alias detach clone contiguous size")
    + "|axisaddremove",
    "arithmetic": _words(
        "[ir]?(add|sub|mul|div|pow) subtract multiply divide (true|floor)div.* neg.* powc power "
        "r?sqrt exp log abs sin cos tan reciprocal floor ceil round sign mod maximum minimum where "
        "maskedfill eq ne lt le gt ge equal less.* greater.* (logical|bitwise)?(and|or|not|xor) "
        "elemwise biasadd square"
    ),
}


@functools.lru_cache(maxsize=4096)
def short_type(type_: str) -> str:
    """`aten.add.Tensor` is `add`, and `relax.nn.relu` is `nn.relu`."""
    match = re.fullmatch(r"(?:aten|prims)\.(\w+)(?:\.\w+)?|(?:relax|higher_order)\.(.+)", type_)
    return (match[1] or match[2]) if match else type_


def operator(op: Op) -> str:
    """What to call the op. MegEngine's elementwise ops share a type, as do TVM's kernels."""
    key = "mode" if op.type == "Elemwise" else "func" if op.type.startswith("relax.call") else None
    name = op.attrs.get(key) if key else None
    return name if isinstance(name, str) else short_type(op.type)


@functools.lru_cache(maxsize=4096)
def bare_name(type_: str) -> str:
    return short_type(type_).removeprefix("nn.").replace("_", "").lower()


@functools.lru_cache(maxsize=4096)
def type_family(type_: str) -> str:
    if type_ in ("Sum", "Max", "Min", "Mean"):
        return "arithmetic"  # ONNX's are elementwise, unlike torch's
    name = bare_name(type_)[:200]
    return next((family for family, rule in _FAMILIES.items() if re.search(rule, name)), "other")


def family(op: Op) -> str:
    """A key of `_FAMILIES`, "other", or the op's role if it has a special one."""
    if op.role != "op":
        return op.role
    if not op.contents:
        found = type_family(operator(op))
        return "control" if op.bodies and found == "other" else found
    inside = {type_family(type_) for type_ in op.contents}
    if op.kind == "module" and type_family(op.type) in ("norm", "activation"):
        return type_family(op.type)
    if op.kind == "plumbing":
        return "other"
    return next((kind for kind in ("linear", "norm", "activation") if kind in inside), "other")


def is_commutative(op: Op) -> bool:
    names = "add mul multiply max min maximum minimum and or xor equal eq ne sum iadd fuseaddrelu"
    return bare_name(operator(op)) in names.split() and op.attrs.get("alpha", 1) == 1


def reads_only_shape(op: Op) -> bool:
    return bare_name(op.type) in ("shape", "size", "symsize", "getvarshape", "shapeof")
