"""All that dotgen knows about operators, whichever framework named them.

Apart from the readers, no other module may know an operator's name.
"""

from __future__ import annotations

import enum
import functools
import re

from ..model import Op

_LONGEST_NAME = 200  # characters that the patterns look at


class Trait(enum.Enum):
    COMMUTATIVE = enum.auto()
    READS_ONLY_SHAPE = enum.auto()
    COPIES_CONSTANT = enum.auto()  # how exporters share one weight, or stand in for a stripped one
    FILLS_SHAPE = enum.auto()  # its input is the shape of its result
    MAY_BE_IDLE = enum.auto()  # hands back its input if that already has the result's type
    ASSERTS_METADATA = enum.auto()  # torch.export puts one before every cast
    CALLBACK = enum.auto()  # MegEngine's, whose name only spells out the callbacks before it
    NORMALISES = enum.auto()
    DROPS_OUT = enum.auto()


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
_TRAITS = {
    Trait.COMMUTATIVE: _words(
        "add mul multiply max min maximum minimum and or xor equal eq ne sum iadd fuseaddrelu"
    ),
    Trait.READS_ONLY_SHAPE: _words("shape size symsize getvarshape shapeof"),
    Trait.COPIES_CONSTANT: _words("identity constantofshape liftfreshcopy"),
    Trait.FILLS_SHAPE: _words("constantofshape"),
    Trait.MAY_BE_IDLE: _words("to alias contiguous identity cast float typeas"),
    Trait.ASSERTS_METADATA: _words("asserttensormetadata"),
    Trait.CALLBACK: "callback$",
    Trait.NORMALISES: "norm",
    Trait.DROPS_OUT: "dropout",
}
_ELEMENTWISE = ("Sum", "Max", "Min", "Mean")  # ONNX's, unlike torch's of the same names


@functools.lru_cache(maxsize=4096)
def short_type(type_: str) -> str:
    """`aten.add.Tensor` is `add`, and `relax.nn.relu` is `nn.relu`."""
    match = re.fullmatch(r"(?:aten|prims)\.(\w+)(?:\.\w+)?|(?:relax|higher_order)\.(.+)", type_)
    return (match[1] or match[2]) if match else type_


def naming_attribute(op: Op) -> str | None:
    """MegEngine's elementwise ops share a type, as do TVM's kernels. This tells them apart."""
    if op.type == "Elemwise":
        return "mode"
    return "func" if op.type.startswith("relax.call") else None


def operator(op: Op) -> str:
    """What to call the op."""
    key = naming_attribute(op)
    name = op.attrs.get(key) if key else None
    return name if isinstance(name, str) else short_type(op.type)


def _bare_name(type_: str) -> str:
    return short_type(type_).removeprefix("nn.").replace("_", "").lower()[:_LONGEST_NAME]


@functools.lru_cache(maxsize=4096)
def _traits(type_: str) -> tuple[Trait, ...]:
    name = _bare_name(type_)
    return tuple(trait for trait, rule in _TRAITS.items() if re.search(rule, name))


def has(op: Op, trait: Trait) -> bool:
    return trait in _traits(op.type)


def is_commutative(op: Op) -> bool:
    return Trait.COMMUTATIVE in _traits(operator(op)) and op.attrs.get("alpha", 1) == 1


@functools.lru_cache(maxsize=4096)
def type_family(type_: str) -> str:
    if type_ in _ELEMENTWISE:
        return "arithmetic"
    name = _bare_name(type_)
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
