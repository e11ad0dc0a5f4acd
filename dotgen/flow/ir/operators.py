"""All that dotgen knows about operators, whichever framework named them.

Apart from the readers, no other module may know an operator's name.
"""

from __future__ import annotations

import enum
import functools
import re
from typing import NamedTuple

from ..model import Op

_LONGEST_NAME = 200  # characters that the patterns look at
_LONGEST_RUN = 3  # words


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
    DEQUANTISES = enum.auto()
    PREPARES_OPERAND = (
        enum.auto()
    )  # is named after the value that it reads, but works for its users


class _Names(NamedTuple):
    """Patterns for names in lower case, without namespace, overload, digits or underscores."""

    whole: str = ""  # match all of a name
    words: str = ""  # match one of its words, or several in a row: `MatMul` in `FusedMatMul`


# Whole names are tried before words, and the first match wins.
_FAMILIES = {
    "control": _Names(
        "if loop scan cond whileloop mapimpl wrapwith.* call(tir|dps|.*packed).* call"
    ),
    "norm": _Names(
        "(arg)?(max|min) sum mean prod a(max|min) var varmean std any all cumsum topk sort argsort "
        "lrn",
        r"\w*norm \w*normali[sz](ation|e) \w*softmax (max|avg|average|lp)?pool(ing)? reduce",
    ),
    "linear": _Names(
        "(add|b|badd|grouped|scaled|int)?b?mm",
        "(de|q)?conv(olution)? matmul matrixmul q?gemm q?linear dense q?attention attn mlp einsum "
        "embed(dings?)? lstm gru rnn feedforward",
    ),
    "activation": _Names(
        "[cs]?elu mish glu clip clamp.* threshold.* erf",
        r"\w*relu \w*gelu silu \w*sigmoid \w*tanh \w*swish softplus activation dropout",
    ),
    "gather": _Names(
        "cat stack chunk unbind select take pad constantpadnd tile repeat tuple roll flip",
        "gather scatter concat(enate)? index(ing)? slice subtensor split getitem",
    ),
    "view": _Names(
        "t to tocopy cast castlike astype typecvt typeas float identity alias detach clone "
        "contiguous size todense diagembed (qnn|dynamic|quantizeddecomposed)?(de|re)?quantize.*",
        "(re)?shape view transpose permute (un)?squeeze (un)?flatten expand broadcast "
        "dimshuffle symsize axisaddremove",
    ),
    "arithmetic": _Names(
        "[ir]?(add|sub|mul|div|pow) subtract multiply divide (true|floor)div.* neg.* powc power "
        "r?sqrt exp log abs sin cos tan reciprocal floor ceil round sign mod maximum minimum where "
        "maskedfill eq ne lt le gt ge equal less.* greater.* (logical|bitwise)?(and|or|not|xor) "
        "elemwise biasadd square qlinear(add|mul)"
    ),
}
_TRAITS = {
    Trait.COMMUTATIVE: _Names(
        "add mul multiply max min maximum minimum and or xor equal eq ne sum iadd fuseaddrelu"
    ),
    Trait.READS_ONLY_SHAPE: _Names("shape size symsize getvarshape shapeof dim numel symnumel"),
    Trait.COPIES_CONSTANT: _Names("identity constantofshape liftfreshcopy"),
    Trait.FILLS_SHAPE: _Names("constantofshape"),
    Trait.MAY_BE_IDLE: _Names("to alias contiguous identity cast float typeas"),
    Trait.ASSERTS_METADATA: _Names("asserttensormetadata"),
    Trait.CALLBACK: _Names("(in|out)putcallback"),
    Trait.NORMALISES: _Names(words="(batch|layer|group|instance|rms)norm(alization)?"),
    Trait.DROPS_OUT: _Names(words="dropout"),
    Trait.DEQUANTISES: _Names(words="dequantize"),
    Trait.PREPARES_OPERAND: _Names("dynamicquantizelinear"),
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


@functools.cache
def _compiled(patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns.split()) or "(?!)")


@functools.lru_cache(maxsize=4096)
def _spellings(type_: str) -> tuple[str, set[str]]:
    """The whole name, and each run of its words."""
    name = short_type(type_).removeprefix("nn.")[:_LONGEST_NAME]
    words = [word.lower() for word in re.findall("[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)]
    lengths = range(1, _LONGEST_RUN + 1)
    return "".join(words), {
        "".join(words[at : at + n]) for at in range(len(words)) for n in lengths
    }


def _is_named(type_: str, names: _Names) -> bool:
    return _compiled(names.whole).fullmatch(_spellings(type_)[0]) is not None


def _has_word(type_: str, names: _Names) -> bool:
    return any(map(_compiled(names.words).fullmatch, _spellings(type_)[1]))


@functools.lru_cache(maxsize=4096)
def _traits(type_: str) -> tuple[Trait, ...]:
    rows = _TRAITS.items()
    return tuple(t for t, names in rows if _is_named(type_, names) or _has_word(type_, names))


def has(op: Op, trait: Trait) -> bool:
    return trait in _traits(op.type)


def is_commutative(op: Op) -> bool:
    return Trait.COMMUTATIVE in _traits(operator(op)) and op.attrs.get("alpha", 1) == 1


@functools.lru_cache(maxsize=4096)
def type_family(type_: str) -> str:
    if type_ in _ELEMENTWISE:
        return "arithmetic"
    for matches in (_is_named, _has_word):
        for name, names in _FAMILIES.items():
            if matches(type_, names):
                return name
    return "other"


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


def is_glue(type_: str) -> bool:
    """Whether the operator only moves, casts or measures data."""
    return type_family(type_) in ("view", "gather")
