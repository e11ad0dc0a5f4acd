"""Which operators make products, which are known to make none, and which store weights."""

from __future__ import annotations

import functools
import re
from collections.abc import Sequence
from functools import partial

from ..model import Op, Value
from . import operators_products as products
from .operators import operator, short_type, type_family
from .operators_products import Call, NoRule, Rule

_LONGEST_NAME = 200
_MOST_FLOPS = 10**30  # of one op. More is nonsense, and could overflow a float

# Names are lower case, without namespace, overload or underscores.
_RULES: dict[str, Rule] = {
    "matmul mm bmm mv dot vdot inner linear nondynamicallyquantizablelinear dense batchmatmul "
    "linalgmatmul intmm scaledmm weightint8packmm gemm fusedgemm qgemm gemmfastgelu fusedmatmul "
    "matmulinteger matmulintegertofloat dynamicquantizematmul qlinearmatmul matmulnbits "
    "matmulbnb4 matmulinteger16 transposematmul fusedmatmulactivation gemmfloat8 "
    "matrixmul batchedmatrixmul contribdensepack": products.matrix_product,
    "addmm addbmm baddbmm addmmactivation": products.product_from(1),
    "groupedmm": products.product_from(0),
    "tensordot": products.contraction,
    "einsum": products.einsum,
    "conv conv1d conv2d conv3d convolution convinteger fusedconv nhwcconv nhwcfusedconv deformconv "
    "convolutionforward convbiasforward contribconv2dnchwc": products.convolution,
    "qlinearconv": partial(products.convolution, slot=3),
    "convtranspose convtranspose1d convtranspose2d convtranspose3d "
    "convtransposewithdynamicpads "
    "conv1dtranspose conv2dtranspose conv3dtranspose": products.transposed_convolution,
    "convolutionbackwarddata": products.convolution_of_gradient,
    "convolutionbackward": products.convolution_backward,
    "scaleddotproductattention scaleddotproductflashattention scaleddotproductcudnnattention "
    "scaleddotproductflashattentionforcpu scaleddotproductefficientattention": products.attention,
    "scaleddotproductflashattentionbackward scaleddotproductflashattentionforcpubackward "
    "scaleddotproductefficientattentionbackward "
    "scaleddotproductcudnnattentionbackward": products.attention_backward,
    "multiheadattention multiheadattentionforward": products.multi_head_attention,
    "nativemultiheadattention": partial(products.multi_head_attention, batch_first=True),
    "lstm gru rnn rnntanh rnnrelu": products.stacked_recurrence,
    "lstmcell grucell rnncell rnntanhcell rnnrelucell": products.recurrent_cell,
    "mkldnnrnnlayer dynamicquantizelstm": products.recurrence,
}
_BY_NAME = {name: rule for names, rule in _RULES.items() for name in names.split()}
# Where frameworks use one name for different things: by domain and exact type.
_BY_TYPE: dict[tuple[str, str], Rule] = {
    ("", "LSTM"): products.recurrence,
    ("", "GRU"): products.recurrence,
    ("", "RNN"): products.recurrence,
    ("", "Attention"): partial(products.attention, past_slot=4),
    ("", "relax.nn.attention"): partial(products.attention, key_axis=1),
    ("com.microsoft", "Attention"): partial(products.projected_attention, past_slot=4),
    ("com.microsoft", "QAttention"): partial(products.projected_attention, past_slot=8),
    ("com.microsoft", "MultiHeadAttention"): partial(products.attention, past_slot=6),
    ("com.microsoft", "GroupQueryAttention"): products.grouped_query_attention,
}
# A kernel of TVM's graph executor is named after its ops, and the one product comes first.
_KERNEL = re.compile(
    r"fused_nn_(conv[123]d(?:_transpose)?|dense|contrib_dense_pack|contrib_conv2d_NCHWc)(_|$)"
)
# MegEngine's profiler counts these as we do, in every layout.
_SELF_COUNTED = re.compile(r"Convolution(3D)?(Forward|Backward\w+)|(Batched)?MatrixMul")

# Operators that make no products, although their family does not show it.
_FREE = re.compile(
    r"(?!word).*embed(ding|layernorm).*|.*quantizelinear|upsampl.*|maxunpool.*|"
    r"qlinear(add|mul|where|concat|leakyrelu|sigmoid)|(ge|swi)glu|expm1|log1p|logcumsumexp|i?rfft|"
    r"(un)?pack|(un)?fold|.*shrink|softmin|channelshuffle|circularpad[123]d|relativepositionbias|"
    r"a?(sin|cos|tan)h?|is(inf|nan)|bit(shift|cast)|random.*|bernoulli|multinomial|.*window|"
    r"sequence(at|construct|empty|erase|insert|length)|optional.*|.*(space|depth)to(space|depth)|"
    r"castlike|compress|constant|cumprod|det|dft|stft|eyelike|gridsample|affinegrid|hardmax|"
    r"nonmaxsuppression|nonzero|onehot|range|resize|reversesequence|roialign|softsign|"
    r"trilu|unique|col2im|centercroppad|melweightmatrix|.*loss|reorder(input|output)|memcpy.*|"
    r"(zero|reflection|replication|constant)pad[123]d|pixel(un)?shuffle|nop|.*fakequant.*"
)
# Operators that do make products, although their family does not show it.
_HIDES_PRODUCTS = re.compile(
    r".*(transformer|moe|multidot|matrix(power|exp)|cdist|addmv|vecdot|packmm|local).*|"
    r"(bi|tri)linear|.*(sparse.*|add|foreach|grouped)mm|h?sp?mm"
)
_KNOWN_DOMAINS = ("", "com.microsoft", "com.microsoft.nchwc", "com.ms.internal.nhwc")
_TORCH_OWN = ("aten.", "prims.", "torch.", "operator.", "math.", "quantized_decomposed.")
_CALLS_ONCE = re.compile(r"wrap.*|invokesubgraph|tagactivationcheckpoint|hintswrapper")
_TAKES_QUANTISED_BIAS = ("DequantizeLinear", "QLinearConv", "QGemm")


@functools.lru_cache(maxsize=4096)
def _bare(type_: str) -> str:
    return short_type(type_).removeprefix("nn.").replace("_", "").lower()[:_LONGEST_NAME]


def rule_of(op: Op, source: str | None) -> Rule | None:
    """How to count the op's multiply-adds. None if it makes none; NoRule if nobody can tell."""
    domain = op.attrs.get("domain", "") if source == "onnx" else ""
    if domain not in _KNOWN_DOMAINS:
        raise NoRule
    if "computation" in op.notes and _SELF_COUNTED.fullmatch(op.type):
        return _as_profiled
    if op.kind != "call_module" and (domain, op.type) in _BY_TYPE:
        return _BY_TYPE[domain, op.type]
    if op.type.startswith("relax.call"):  # only the name of the kernel is known
        if _rule_by_name(operator(op), False):
            raise NoRule
        return None
    is_own = _is_frameworks_own(op, source)
    if op.kind == "call_function" and not is_own:
        raise NoRule  # a user's function may be named like anything
    return _rule_by_name(op.type, is_own)


def _is_frameworks_own(op: Op, source: str | None) -> bool:
    """Whether it is an operator of a framework in which all products have telling names."""
    if op.kind == "call_function":
        target = str(op.notes.get("target", op.type))
        return target.startswith(_TORCH_OWN) or "." not in target
    if source == "tvm":
        return not op.type.startswith(("fused", "@")) and "func_name" not in op.notes
    return op.kind == "call_method" or source == "megengine" or op.type.startswith("aten.")


@functools.lru_cache(maxsize=4096)
def _rule_by_name(type_: str, is_own: bool) -> Rule | None:
    kernel = _KERNEL.match(type_)
    name = _bare(kernel[1] if kernel else type_)
    if name in _BY_NAME:
        return _BY_NAME[name]
    family = type_family(type_)
    # A fused name has the family of any one of its parts, so each is asked.
    families = {family, *map(type_family, type_[:_LONGEST_NAME].split("_"))}
    if _FREE.fullmatch(name) or "localresponse" in name:
        return None
    if "linear" in families or _HIDES_PRODUCTS.fullmatch(name):
        raise NoRule
    if not is_own and families <= {"other", "control"}:
        raise NoRule
    return None


def _as_profiled(call: Call) -> int:
    return products.fixed([call.op.notes["computation"]])[0] // 2


def flops_by(rule: Rule, op: Op, operands: Sequence[Value | None]) -> int:
    """Two for each multiply-add. Raises UnknownSize or NoRule."""
    try:
        flops = 2 * rule(Call(op, operands))
    except (LookupError, TypeError, ValueError, ZeroDivisionError):
        raise NoRule from None  # its operands or attributes are not those of its name
    if flops > _MOST_FLOPS:
        raise NoRule
    return flops


def runs_of_body(op: Op, purpose: str) -> int | None:
    """How often one run of the op runs that body. None for a branch or a loop."""
    if purpose in ("calls", "forward") or op.kind == "call_module":
        return 1
    if purpose == "backward":
        return 0
    return 1 if _CALLS_ONCE.fullmatch(_bare(op.type)) else None


def is_parameter(op: Op) -> bool:
    """Whether torch marks it as one."""
    return op.type == "Parameter" and op.role == "constant"


def takes_quantised_bias(op: Op) -> bool:
    """Whether its 32-bit integers are weights, and not indices or sizes."""
    return op.type in _TAKES_QUANTISED_BIAS


def packed_weights(op: Op, slot: int) -> int | None:
    """How many weights the bytes in this slot hold, if that is several to a byte."""
    rows, columns = op.attrs.get("K"), op.attrs.get("N")
    if slot == 1 and op.type in ("MatMulNBits", "MatMulBnb4"):
        return rows * columns if type(rows) is int and type(columns) is int else None
    return None
