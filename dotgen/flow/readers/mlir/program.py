"""Turns the functions and regions of MLIR text into a Program."""

from __future__ import annotations

import re
from collections import ChainMap
from collections.abc import Sequence
from typing import Any, NamedTuple

from ....common.words import quoted
from ...ir.equality import compared, note_fact
from ...ir.graph import UniqueNames
from ...ir.interface import ARGUMENT, terminals
from ...ir.weights import is_float
from ...model import CAPTURED, Function, GraphError, Op, Program, Ref
from ..digests import Unread, text_digest
from ..memory import Effects, Memory
from . import buffers, forms, names, stablehlo, syntax, values
from .forms import Argument, Form
from .log import Dump
from .syntax import Item, Nest, Parsed, error, inside, split

_LOOSE = "module"  # the function with the ops that lie in none, such as globals
_NAME = 200  # characters of an owner's name that each of its bodies repeats
_PURPOSES = {"while": ("cond", "body"), "if": ("then", "else")}
_HAS_IMPLIED_REGION = re.compile(r"linalg\.(?!generic|map|reduce)\w+")  # only generic forms show it
_LAYOUT = re.compile(r"linalg\.\w*conv_\dd_([a-z]+)_[a-z]+|tosa\.\w*conv2d")
# Such text is compared, but is not worth a place in a picture.
_ONLY_ARRANGES = re.compile(r"([][%(),:= ]|->|\b(ins|outs|to|into|step|iter_args|else|do)\b)+")
_SEVERAL_BLOCKS = (
    "this region has several blocks, and dotgen draws only structured control flow; "
    "dump it before convert-scf-to-cf, or run mlir-opt --lift-cf-to-scf on it"
)


class _Definition(NamedTuple):
    form: Form
    attrs: dict[str, Any]
    results: list[dict[str, Any]]  # the attributes of each
    document: Parsed


def read(dumps: Sequence[Dump], weights: bool = False) -> Program:
    """Read a module. The functions in each further dump replace those of their names."""
    module = _Module(Unread(weights))
    for dump in dumps:
        document = syntax.parse(dump.text, dump.line)
        module.defined = UniqueNames()
        module.collect(document.top, document, "")
    return module.program()


class _Module:
    def __init__(self, unread: Unread) -> None:
        self.unread = unread
        self.definitions: dict[str, _Definition] = {}  # by their paths, such as `kernels::add`
        self.paths: dict[str, str] = {}  # of each bare symbol
        self.defined = UniqueNames()  # by the dump that is being collected
        self.loose: dict[str, tuple[Form, Parsed]] = {}
        self.attrs: dict[str, Any] = {}
        self.functions: list[Function] = []
        self.names = UniqueNames()

    def collect(self, region: Nest, document: Parsed, prefix: str) -> None:
        """Find the functions in a region, and in the modules inside it."""
        for form in _block(region)[1]:
            symbol, attrs = _symbol(form)
            if form.regions and symbol and _is_function(form, attrs):
                is_again = region is document.top  # a function's own dump does not tell its path
                path = self.paths.get(symbol, symbol) if is_again else prefix + symbol
                if self.defined.claim(path) != path:
                    raise error(form.line, f"{quoted('@' + path)} is defined twice")
                self.paths[symbol] = path
                self.definitions[path] = _definition(form, attrs, document)
            elif form.regions and (symbol or form.name == "builtin.module"):
                is_outermost = region is document.top and form.name == "builtin.module"
                inner = prefix if is_outermost or not symbol else f"{prefix}{symbol[:_NAME]}::"
                self.attrs.update((inner + name, value) for name, value in attrs.items())
                for body in form.regions:
                    self.collect(body, document, inner)
            else:
                self.loose[self.defined.claim(f"{prefix}{form.name} {symbol}")] = form, document

    def program(self) -> Program:
        def rank(path: str) -> tuple[bool, bool]:
            return path != "main", "sym_visibility" in self.definitions[path].attrs

        self.names = UniqueNames(self.definitions)
        for path in sorted(self.definitions, key=rank):
            form, attrs, results, document = self.definitions[path]
            body = _Region(self, path, document, None, path[: path.rfind(":") + 1])
            body.read(form.regions[0], form.arguments, results)
            body.note("function", attrs)
            if body.function is self.functions[0]:
                body.mark_weights()
                body.note("module", self.attrs)
        if self.loose:
            _, document = next(iter(self.loose.values()))
            body = _Region(self, self.names.claim(_LOOSE), document, None, "")
            for form, body.document in self.loose.values():
                body.add(form)
        if not self.functions:
            raise GraphError("this MLIR holds no function and no op")
        program = Program(self.functions)
        self.unread.read_needed(program)
        return program


def _block(region: Nest) -> tuple[list[Argument] | None, list[Form]]:
    """Return the arguments of a region's label, if it has one, and its ops."""
    arguments, ops = None, list[Form]()
    for line, items in syntax.statements(region):
        if not syntax.starts(items[0], "^"):
            ops.append(forms.outline(line, items))
        elif ops or arguments is not None:
            raise error(line, _SEVERAL_BLOCKS)
        else:
            arguments = _arguments(items[1:2])
    return arguments, ops


def _arguments(items: list[Item]) -> list[Argument]:
    """Read the list in the first item, which needs no parentheses if it has only one member."""
    listed = inside(items[0], "(") if items else []
    return [*map(forms.argument, split(items[:1] if listed is None else listed))]


def _symbol(form: Form) -> tuple[str, dict[str, Any]]:
    """Return the name that an op outside all functions defines, and its other attributes."""
    attrs = forms.dictionaries(form.items)
    stated = (item[1:] for item in form.items if isinstance(item, str) and item[0] == "@")
    symbol = str(attrs.pop("sym_name", "") or next(stated, "")).strip('"')
    for word in ("private", "nested"):
        if word in form.items:
            attrs["sym_visibility"] = word
    if attrs.get("sym_visibility") == "public":
        del attrs["sym_visibility"]
    return symbol, attrs


def _is_function(form: Form, attrs: dict[str, Any]) -> bool:
    if form.is_generic:
        return "function_type" in attrs or form.name.endswith("func")
    return any(inside(item, "(") is not None for item in form.items)


def _definition(form: Form, attrs: dict[str, Any], document: Parsed) -> _Definition:
    attrs.pop("function_type", None)  # its inputs and outputs tell as much
    if form.is_generic:
        inputs, results = (_tables(attrs.pop(name, [])) for name in ("arg_attrs", "res_attrs"))
        form.arguments = [Argument("", None, table, []) for table in inputs]
        return _Definition(form, attrs, results, document)
    items = form.items
    start = next(at for at, item in enumerate(items) if inside(item, "(") is not None)
    form.arguments = _arguments(items[start:])
    has_results = items[start + 1 : start + 2] == ["->"]
    results = [result.attrs for result in _arguments(items[start + 2 :] * has_results)]
    words = items[:start] + items[start + 1 + 2 * has_results :]
    said = ("@", "public", "private", "nested", "attributes")
    rest = [w for w in words if not syntax.starts(w, said) and inside(w, "{") is None]
    if text := syntax.spelled(rest):
        attrs[forms.TEXT] = syntax.bounded(text)
    return _Definition(form, attrs, results, document)


def _tables(value: object) -> list[dict[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


class _Region:
    """Turns one region into a Function, and the regions of its ops into further ones."""

    def __init__(
        self, module: _Module, name: str, document: Parsed, outer: _Region | None, prefix: str
    ) -> None:
        self.module, self.document, self.prefix = module, document, prefix
        self.function, self.ids = Function(name), UniqueNames()
        self.refs: dict[str, Ref] = {}  # of its own values, and of those that it has captured
        self.types: ChainMap[str, str | None] = outer.types.new_child() if outer else ChainMap()
        self.captured: dict[str, Op] = {}
        self.memory = Memory()
        module.functions.append(self.function)

    def read(
        self, region: Nest, declared: list[Argument], results: Sequence[dict[str, Any]] = ()
    ) -> None:
        labelled, ops = _block(region)
        for at, argument in enumerate(declared if labelled is None else labelled):
            attrs = declared[at].attrs if at < len(declared) else {}
            name = self.document.name_at(argument.items) or str(attrs.get("jax.arg_info", ""))
            op = Op(argument.name, "Input", role="input", attrs=attrs)
            op.name = name if name and self.function is self.module.functions[0] else None
            self.define(op, [argument.name], [argument.type], region.line)
        ends = ops and syntax.TERMINATOR.fullmatch(ops[-1].name) and not ops[-1].regions
        last = ops.pop() if ends and not ops[-1].results else None
        for form in ops:
            self.add(form)
        if last:
            forms.complete(last, self.types)
            self.note("return", {} if last.operands else last.attrs)
            for at, operand in enumerate(last.operands):
                attrs = {**last.attrs, **(results[at] if at < len(results) else {})}
                name = str(attrs.get("jax.result_info") or "result")
                op = Op(name, "Output", [self.find(operand)], role="output", attrs=attrs)
                self.define(op, [], [], last.line)
                self.memory.add(op, Effects())

    def define(self, op: Op, results: list[str], types: list[str | None], line: int) -> None:
        op.id, op.outputs = self.ids.claim(op.id), [*map(values.typed_value, types)]
        self.function.ops.append(op)
        for at, name in enumerate(results):
            if name in self.refs:
                raise error(line, f"{quoted(name)} is defined twice")
            op.outputs[at].id = name
            for spelling in (name, name.removesuffix("#0")):
                self.refs[spelling], self.types[spelling] = (op.id, at), types[at]

    def find(self, name: str) -> Ref:
        """Return a visible value, capturing it if it belongs to an enclosing region."""
        if name not in self.refs:
            self.captured[name] = Op(name, CAPTURED, role="input")
            self.define(self.captured[name], [name], [self.types[name]], 0)
        return self.refs[name]

    def add(self, form: Form) -> None:
        forms.complete(form, self.types)
        op = Op(form.results[0].partition("#")[0] if form.results else form.name, form.name)
        op.scope, op.attrs = names.scope_of(self.document.name_at(form.items)), form.attrs
        if form.name.startswith(stablehlo.DIALECTS):
            stablehlo.normalise(form)
        elif layout := _LAYOUT.fullmatch(form.name):
            op.notes["data_layout"] = (layout[1] or "nhwc").upper()
        if form.signature:
            note_fact(op, "types", form.signature)
        if _ONLY_ARRANGES.fullmatch(str(op.attrs.get(forms.TEXT))):
            note_fact(op, forms.TEXT, " ".join(re.findall(r"[][%\w]+", op.attrs.pop(forms.TEXT))))
        op.inputs = [self.find(name) for name in form.operands]
        writes, views = buffers.effects(form, self.types)
        if form.regions and not _HAS_IMPLIED_REGION.fullmatch(form.name):
            writes = [*writes, *self.add_bodies(op, form)]
        if form.name.endswith((".call", ".composite")):
            self.link_callee(op)
        self.define(op, form.results, form.types, form.line)
        self.memory.add(op, Effects(writes, views))
        if form.literal:
            self.make_constant(op, form.literal)

    def add_bodies(self, op: Op, form: Form) -> list[int]:
        """Read the op's regions, and return the slots of the captured memrefs that they write."""
        count, slots, written = len(form.regions), dict[str, int](), list[int]()
        operator = form.name.rpartition(".")[2]
        purposes = _PURPOSES.get(operator, ()) or ["body"] * (count == 1)
        for at, region in enumerate(form.regions):
            if not region.items:
                continue
            numbered = f"{'branch' if operator == 'case' else 'region'} {at}"
            purpose = purposes[at] if at < len(purposes) else numbered
            name = f"{self.function.name[-_NAME:]}.{op.id.lstrip('%')[-_NAME:]}.{purpose}"
            body = _Region(
                self.module, self.module.names.claim(name), self.document, self, self.prefix
            )
            body.read(region, form.arguments)
            if count == 1 and form.name.startswith(stablehlo.DIALECTS) and body.only_operator():
                op.attrs["applies"] = body.only_operator()  # as the short form of `reduce` says
                self.module.functions.pop()
                return []
            op.bodies[purpose] = body.function.name
            for name, inner in body.captured.items():
                inner.notes["index"] = slots.setdefault(name, len(op.inputs) + len(slots))
                if inner.id in body.memory.last_write:
                    written.append(slots[name])
        op.input_names = [""] * len(op.inputs) + ["captured"] * len(slots) if slots else ()
        op.inputs = [*op.inputs, *(self.find(name) for name in slots)]
        return written

    def only_operator(self) -> str | None:
        """Return the operator of a body that only applies it to its two arguments."""
        if [op.role for op in self.function.ops] != ["input", "input", "op", "output"]:
            return None
        left, right, op, result = self.function.ops
        is_plain = not (op.attrs or op.bodies or self.captured) and result.inputs == [(op.id, 0)]
        is_in_order = op.inputs == [(left.id, 0), (right.id, 0)]
        return op.type.partition(".")[2] if is_plain and is_in_order else None

    def link_callee(self, op: Op) -> None:
        for key in op.attrs.keys() & {"callee", "decomposition", forms.TEXT}:
            match = re.fullmatch(r'@"?([^"]+?)"?( \([%, ]*\))?', str(op.attrs[key]))
            symbol = match[1].replace(" :: @", "::") if match else ""
            if self.prefix + symbol in self.module.definitions:
                op.bodies["calls"] = self.prefix + symbol
                op.type = f"@{symbol}" if op.type.endswith(".call") else op.type
                del op.attrs[key]
            elif match and key == forms.TEXT:
                op.attrs["callee"] = f"@{symbol}"
                del op.attrs[key]

    def make_constant(self, op: Op, literal: str) -> None:
        op.role, (value,) = "constant", op.outputs
        value.data = values.elements(literal, value)
        if literal.startswith("dense_resource<"):  # its elements may have been left out
            literal = self.document.resources.get(literal[len("dense_resource<") : -1], literal)
        elif value.data is None and not literal.startswith(values.TENSOR_LITERALS):
            value.data = syntax.bounded(literal)
        if value.data is None:
            self.module.unread.add(value, lambda: text_digest(literal))
        # A constant is drawn and compared as its value, so that must hold all of it.
        for name, fact in sorted({**op.attrs, **compared(op)}.items()):
            note_fact(value, name, fact)

    def note(self, name: str, attrs: dict[str, Any]) -> None:
        """Keep attributes that belong to no op on the first output, where a diff sees them."""
        if attrs:
            if not any(op.role == "output" for op in self.function.ops):
                self.define(Op("return", "Output", role="output"), [], [], 0)
            op = next(op for op in self.function.ops if op.role == "output")
            note_fact(op, name, dict(sorted(attrs.items())))

    def mark_weights(self) -> None:
        inputs = terminals(self.function.ops, "input")
        for op in inputs:
            if is_float(op.outputs[0]) and (name := names.weight_name(op.name or "")):
                op.type = "Buffer" if "batch_stats" in str(op.name) else "Parameter"
                op.role, op.name = "constant", name
        if any(op.role == "constant" for op in inputs):
            for at, op in enumerate(inputs):
                op.notes[ARGUMENT] = at
