"""Words for ops and values, shared by pictures and terminal text."""

from __future__ import annotations

import math
import re
from collections.abc import Collection, Sequence
from typing import Any

from .families import bare_name, is_commutative, operator
from .model import CAPTURED, Op, Program, Ref, Value
from .views.common import counted, output, source_count
from .views.scopes import scope_name

MOST_LISTED = 64  # inputs or outputs of one op
# An attribute that has one of these values is a default, and only `--detail full` shows it.
_DEFAULTS: dict[str, tuple[Any, ...]] = {
    "stride": (1,),
    "pad": (0,),
    "dilation": (1,),
    "groups": (1,),
    "out_dtype": ("void",),
    "alpha": (1,),
    "beta": (1,),
    "output_padding": (0,),
    "allowzero": (0, 1),
    "end": (2**63 - 1,),
    "ceil_mode": (0,),
    "transA": (0,),
    "transB": (0,),
    "padding_mode": ("zeros",),
    "auto_pad": ("NOTSET",),
    "mode": ("CROSS_CORRELATION",),
    "sparse": ("DENSE",),
    **dict.fromkeys(("format", "layout", "data_layout", "out_layout"), ("NCHW",)),
}
_SYNONYMS = {
    **dict.fromkeys(("kernel_size", "kernel_shape", "pool_size", "window"), "kernel"),
    **dict.fromkeys(("padding", "pads"), "pad"),
    **dict.fromkeys(("dilations", "dilate"), "dilation"),
    "strides": "stride",
    "group": "groups",
}
# These repeat the shapes, or rarely matter to someone looking at structure.
_QUIET = re.compile(
    r"eps(ilon)?|momentum|affine|inplace|training|track_running_stats|running_.*|num_batches.*|"
    r"(in|out|num)_(features|channels|embeddings)|channels|units|embedding_dim|normalized_shape|"
    r"elementwise_affine|cudnn_enabled?|stash_type|storage_order|kernel_layout|compute_mode|"
    r"device|pin_memory|memory_format|hash|flatten_data|num_(in|out)puts|func_name|weight|bias"
)
_POSITIONAL = re.compile(r"(self|other|input|args?\d*|mat\d|tensors?|data|[A-Z])(\[\d+\])*|")


def clip(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def literal(value: Any, most: int = 60) -> str:
    """A JSON value, as a person would write it."""
    if isinstance(value, list):
        items = [literal(item, most // 2) for item in value[: most // 2]] if most > 8 else ["…"]
        return clip(f"[{','.join(items)}]", most)
    if isinstance(value, float) and most <= 60:
        short = f"{value:.6g}"
        return short if "." in short or "e" in short else short + ".0"
    return clip(str(value), most)


def dims(shape: Sequence[object]) -> str:
    return clip(",".join("?" if dim is None else str(dim) for dim in shape), 200)


def type_text(value: Value) -> str:
    """`f32[1,8]`, as much of it as is known."""
    return clip(value.dtype or "", 200) + ("" if value.shape is None else f"[{dims(value.shape)}]")


def types_text(values: Sequence[Value]) -> str:
    if len(values) > MOST_LISTED:
        return counted(len(values), "value")
    texts = [type_text(value) or "?" for value in values]
    if set(texts) <= {"?"}:
        return ""
    if len(texts) > 1 and len(set(texts)) == 1:
        return f"{len(texts)} × {texts[0]}"
    return ", ".join(texts[:4]) + (f" and {len(texts) - 4} more" if len(texts) > 4 else "")


def constant_text(value: Value) -> str:
    """A constant's value if it is short and not a weight, else its type."""
    data = value.data
    if isinstance(data, list) and len(data) > 1 and any(isinstance(n, float) for n in data):
        data = None
    return (type_text(value) or "const") if data is None else literal(data)


def title(op: Op) -> str:
    """Inputs, outputs and constants go by their names, and everything else by its operator."""
    # A MegEngine callback's name only spells out the chain of callbacks before it.
    if op.role == "op" or op.contents or op.type.endswith("Callback"):
        return clip(operator(op), 200)
    return clip(op.name or op.id, 200)


def local_name(op: Op, alone: bool) -> str:
    """The op's name, unless that only repeats its type. `alone` in its module, it is the module."""
    if op.contents:
        return "" if op.name == op.type else op.name or ""
    if op.role != "op":
        return "captured" if op.type == CAPTURED else ""
    name = (op.name or op.id).removeprefix(".".join(op.scope) + ".")
    if name.startswith("/"):
        name = name.rpartition("/")[2]
    stem, own = (re.sub(r"[\W\d_]+", "", text.lower()) for text in (name, operator(op)))
    numbered = re.match(r"node_|n\d+$", name) or "(" in name
    made_up = numbered or own.removeprefix("nn").startswith(stem.removeprefix("nn"))
    if op.scope and alone and (made_up or op.kind == "call_module"):
        name = scope_name(op.scope)
        return "" if name.lower() == own else clip(name, 200)
    return "" if made_up else clip(name, 200)


def slot_name(op: Op, slot: int) -> str:
    """What an input is to its op, where that says more than its position."""
    name = op.input_names[slot] if slot < len(op.input_names) else ""
    return "" if _POSITIONAL.fullmatch(name) else clip(name, 40)


def own_slots(op: Op) -> Sequence[int]:
    """A diff adds the edges that an op has lost after its own."""
    lost = op.change != "removed" and sum(link == "removed" for link in op.links.values())
    return range(len(op.inputs) - lost)


def order_matters(op: Op) -> bool:
    """Whether a reader needs to be told which operand is which."""
    several = len(op.inputs) > 16 or len(own_slots(op)) > 1  # counting takes a pass over them
    return several and not op.contents and op.role != "cut" and not is_commutative(op)


def telling_attrs(op: Op) -> list[tuple[str, Any]]:
    """The few attributes that tell this op from others of its type, under their common names."""
    attrs = {} if op.role == "output" else dict(op.attrs)
    for name in [name[:-2] for name in attrs if name.endswith("_h") and name[:-1] + "w" in attrs]:
        attrs[name] = [attrs.pop(name + "_h"), attrs.pop(name + "_w")]
    if op.type == "Elemwise":
        attrs.pop("mode", None)
    if op.type.startswith("relax.call"):
        attrs.pop("func", None)
    if "dropout" in bare_name(op.type) and False in (attrs.get("train"), attrs.get("training")):
        attrs = {"inactive": True}
    if "norm" in bare_name(op.type):
        attrs = {name: value for name, value in attrs.items() if name in ("axis", "num_groups")}
    telling = []
    for given, value in attrs.items():
        name = _SYNONYMS.get(given, given)
        spatial = name in ("stride", "pad", "dilation", "output_padding")
        if spatial and isinstance(value, list) and value and value.count(value[0]) == len(value):
            value = value[0]
        default = (
            value in _DEFAULTS.get(name, ()) or value is False or value in (None, "", [], "DEFAULT")
        )
        if not default and not _QUIET.fullmatch(name):
            telling.append((clip(name, 40), value))
    return telling


def key_attrs(op: Op) -> list[str]:
    """Those attributes in a few words each: `3×3`, `stride 2`."""
    facts: list[str] = []
    for name, value in telling_attrs(op):
        if name == "kernel" and isinstance(value, list) and len(value) > 1:
            facts.insert(0, clip("×".join(map(str, value)), 40))
        else:
            facts.append(name + ("" if value is True else " " + literal(value, 40)))
    return facts[:6] + ["…"] * (len(facts) > 6)


def constant_name(op: Op, slot: int) -> str:
    """What a constant is to its op, else to its module, else its slot if that matters."""
    own = re.search(r"\.(weight|bias)$", op.constants[slot].name or "")
    if slot_name(op, slot) == "captured":
        return clip(op.constants[slot].name or "captured", 40)
    if own and not slot_name(op, slot) and (slot or not order_matters(op)):
        return own[1]
    return slot_name(op, slot) or (f"#{slot}" if order_matters(op) else "const")


def constant_facts(op: Op) -> list[str]:
    """The inlined constants, and a called module's own weights. Alike neighbours share a type."""
    named = [
        (name, f"[{dims(shape)}]")
        for name in ("weight", "bias")
        if isinstance(shape := op.attrs.get(name), list) and "norm" not in bare_name(op.type)
    ]
    for slot, value in op.constants.items():
        if value.dtype == "graph":
            continue  # a body, which has a line of its own
        text = constant_text(value)
        if text not in (type_text(value), "const"):
            text = "= " + text
        elif value.shape and (value.dtype or "f").startswith(("f", "bf")):
            text = f"[{dims(value.shape)}]"
        named.append((constant_name(op, slot), text))
    facts = []
    for at, (name, text) in enumerate(named[:12]):
        same_as_next = at + 1 < min(len(named), 12) and named[at + 1][1] == text
        facts.append(name if same_as_next or name == text else f"{name} {text}")
    return facts + [f"{len(named) - 12} more"] * (len(named) > 12)


def fold_facts(op: Op) -> list[str]:
    """A folded box's size in one repeat, and whether it is a part or several blocks."""
    if not op.contents or op.role != "op":
        return []
    part = [literal(op.notes["part"])] if "part" in op.notes else []
    return [counted(sum(op.contents.values()), "op"), *part]


def contents_facts(op: Op, most: int) -> list[str]:
    items = [f"{clip(type_, 40)} ×{count}" for type_, count in op.contents.items()]
    return items[:most] + ["…"] * (len(items) > most)


def change_lines(op: Op) -> list[str]:
    """A diff's `old → new` lines."""
    lines = op.notes.get("changes", []) if op.change == "changed" else []
    return [clip(line, 300) for line in lines[:12]] + ["…"] * (len(lines) > 12)


def repeat_count(op: Op) -> int:
    return math.prod(frame.count for frame in op.frames)


def results(op: Op, used: Collection[Ref]) -> Sequence[Value]:
    """The outputs that matter: those in use, or if none is, all but scratch space."""
    if len(op.outputs) > MOST_LISTED:
        return op.outputs
    real = [(at, value) for at, value in enumerate(op.outputs) if not value.scratch]
    return [v for at, v in real if op.contents or (op.id, at) in used] or [
        value for _, value in real
    ]


def asked_attrs(op: Op, names: Sequence[str]) -> list[tuple[str, str]]:
    facts = {**op.attrs, **op.notes} if names else {}
    return [(name, literal(facts[name]) if name in facts else "N/A") for name in names]


def details(op: Op) -> list[tuple[str, str]]:
    """Every attribute, note and output, as (key, text)."""
    rows = [(name, literal(value, 400)) for name, value in op.attrs.items()]
    for name, value in op.notes.items():
        if op.change != "changed" or name not in ("was", "now", "changes"):
            listed = isinstance(value, list) and all(isinstance(item, str) for item in value)
            rows.append((name, clip(", ".join(value), 2000) if listed else literal(value, 400)))
    for index, value in enumerate(op.outputs[:MOST_LISTED]):
        extras = [f"{name} {literal(note)}" for name, note in value.notes.items()]
        extras += [] if value.data is None else [f"= {literal(value.data, 400)}"]
        text = ", ".join(filter(None, [type_text(value), *extras]))
        if text and not value.scratch:
            rows.append(("output" if len(op.outputs) == 1 else f"output {index}", clip(text, 600)))
    return [(clip(name, 80), text) for name, text in rows[:100]]


def operand_text(op: Op, slot: int, by_id: dict[str, Op]) -> str:
    ref = op.inputs[slot]
    if slot in op.constants:
        return constant_text(op.constants[slot])
    if ref is None:
        return "…" if slot in op.links else "_"
    producer = by_id[ref[0]]
    several = ref[1] or sum(not value.scratch for value in producer.outputs[:8]) > 1
    # One edge from a folded box may stand for several of its results.
    return clip(ref[0], 200) + (f"[{ref[1]}]" if several and not producer.contents else "")


def link_text(op: Op, slot: int) -> str:
    words = {"each": " (each repeat)", "some": " (some repeats)", "bridged": " (via hidden)"}
    return words.get(op.links.get(slot, ""), "") if op.inputs[slot] else ""


def call_text(op: Op, by_id: dict[str, Op], attrs: Sequence[str]) -> str:
    """`conv2d(x, weight=f32[8,3,3,3]) {stride 2}`"""
    operands: list[str] = []
    for slot in own_slots(op):
        name = slot_name(op, slot) if op.inputs[slot] or slot in op.constants else ""
        operand = f"{name}=" * bool(name) + operand_text(op, slot, by_id) + link_text(op, slot)
        if operand != "…" or operands[-1:] != ["…"]:
            operands.append(operand)
    text = clip(operator(op), 200) + (f"({', '.join(operands)})" if operands else "")
    return text + (f" {{{', '.join(attrs)}}}" if attrs else "")


def input_values(op: Op, by_id: dict[str, Op]) -> list[Value]:
    values = (output(by_id[ref[0]], ref[1]) for ref in op.inputs[: len(own_slots(op))] if ref)
    return [value for value in values if not value.scratch]


def time_text(time: float | None, seconds: bool) -> str:
    """Only times from the input are known to be seconds; the user's own numbers get no unit."""
    if time is None:
        return "not timed"
    return f"time: {time * 1000:.3f}ms" if seconds else f"heat: {time:.4g}"


def tally(program: Program) -> str:
    """Say where the source's ops went, in numbers that add up. Empty if all are simply there."""
    ops = [op for function in program.functions for op in function.ops]
    folds = [op for op in ops if op.members is not None and len(op.members) > 1]
    if not folds and not program.omitted:
        return ""
    shown, folded = source_count(ops), source_count(folds)
    parts = [f"{shown - folded:,} shown"] * (shown > folded or not folds)
    if folds:
        parts.append(f"{folded:,} folded into {len(folds):,} box{'es' * (len(folds) > 1)}")
    parts += [f"{count:,} {clip(reason, 80)}" for reason, count in program.omitted.items()]
    return f"{counted(shown + sum(program.omitted.values()), 'op')}: {' · '.join(parts[:12])}"


def drawn_counts(program: Program) -> str:
    """What MegEngine's users are used to being told."""
    ops = [op for function in program.functions for op in function.ops if op.role != "cut"]
    values = sum(not value.scratch for op in ops for value in op.outputs)
    if any(op.members is not None for op in ops):
        return f"drew {counted(source_count(ops), 'operator')} as {len(ops)} boxes"
    return f"drew {counted(len(ops), 'operator')} and {counted(values, 'var')}"
