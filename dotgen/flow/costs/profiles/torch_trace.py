"""torch.profiler's Chrome trace, whose events name only their operators.

Products, norms and activations are landmarks: the trace must have the graph's, in order, once for
each run. Between two landmarks, the calls of an operator are matched if both sides have equally
many. Nothing is guessed, so the rest is time that has no op.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any, NamedTuple, TypeVar

from ....dot.errors import warn
from ...ir.graph import by_ids, output
from ...ir.operators_flops import runs_of_body
from ...ir.operators_traced import is_arithmetic, is_landmark, traced_name
from ...ir.spelling import dims, percent, quoted
from ...model import Dim, GraphError, Program
from .. import units
from ..metric import Measurement
from .events import Event, Place, events_of, nest, typical_run, walk

_BACKWARD = "autograd::engine"
_ON_DEVICE = ("kernel", "gpu_memcpy", "gpu_memset")
_MOST_COMPARED = 2  # weights of one op. More come as a list, whose shapes may not be recorded
_WORTH_A_WARNING = 0.1  # of the time. A model that runs eagerly always makes a few more calls
_ADVICE = "profile this very graph, such as program.module()(*inputs), without torch.compile"


class _Step(NamedTuple):
    """An op of the graph."""

    name: str
    place: tuple[str, str]
    weights: Sequence[Sequence[Dim]]  # their shapes


class _Call(NamedTuple):
    name: str
    length: float
    shapes: Any = None  # of its operands, if the profiler recorded them


Named = TypeVar("Named", _Step, _Call)


def measure(program: Program, records: Sequence[Any]) -> Measurement:
    if program.source in ("onnx", "tvm", "megengine"):
        raise GraphError("this is a torch trace, so it needs the torch graph or .pt2 that was run")
    outermost = nest(events_of(records, "cpu_op"))
    if not outermost:
        raise GraphError("this trace has no operator in it; profile with ProfilerActivity.CPU")
    steps = _steps(program)
    names = {step.name for step in steps}
    is_mark = is_landmark if any(map(is_landmark, names)) else is_arithmetic
    marks, between = _split(steps, is_mark)
    if not marks:
        raise GraphError("the graph has no product, norm or arithmetic to line this trace up by")

    length_of = _clock(events_of(records, *_ON_DEVICE))
    faults = []
    for is_backward in (False, True):  # a graph is one pass or the other
        events = [e for e in outermost if e.name.startswith(_BACKWARD) == is_backward]
        called, gaps = _split(list(_calls(events, names, is_mark, length_of)), is_mark)
        if fault := _fault(marks, called):
            faults.append(fault)
        else:
            return _warned(typical_run(_runs(marks, between, called, gaps)))
    raise GraphError(f"the trace does not line up with the graph: {faults[0]}; {_ADVICE}")


def _steps(program: Program) -> list[_Step]:
    """The ops in the order in which they run, with the bodies that run exactly once."""
    waiting = {function.name: function for function in program.functions[1:]}
    by_id = {function.name: by_ids(function.ops) for function in program.functions}
    entry = program.functions[0]
    stack = [(entry.name, op) for op in reversed(entry.ops)]
    steps = []
    while stack:
        function, op = stack.pop()
        for purpose, body in op.bodies.items():
            if runs_of_body(op, purpose) == 1 and body in waiting:
                stack += [(body, inner) for inner in reversed(waiting.pop(body).ops)]
        if op.role == "op" and not op.bodies:
            sources = [(by_id[function][ref[0]], ref[1]) for ref in op.inputs if ref]
            shapes = [output(*source).shape for source in sources if source[0].role == "constant"]
            steps.append(_Step(traced_name(op.type), (function, op.id), [*filter(None, shapes)]))
    return steps


def _clock(on_device: Sequence[Event]) -> Callable[[Event], float]:
    """The time of an event without its children. With a GPU, that of the kernels it launched."""
    if not on_device:
        return lambda event: event.own_length
    lengths: dict[str, float] = {}
    for kernel in on_device:
        key = str(kernel.args.get("External id"))
        lengths[key] = lengths.get(key, 0.0) + kernel.length
    return lambda event: lengths.get(str(event.args.get("External id", "")), 0.0)


def _calls(
    events: Sequence[Event],
    names: Collection[str],
    is_mark: Callable[[str], bool],
    length_of: Callable[[Event], float],
) -> Iterator[_Call]:
    """The calls at the graph's level: one that it lacks is opened if it holds one that it has."""
    holders: set[Event] = set()
    for event in (inner for outer in events for inner in reversed(walk(outer))):
        inside = ((child, traced_name(child.name)) for child in event.children)
        if any(child in holders or (name in names and is_mark(name)) for child, name in inside):
            holders.add(event)
    stack = list(reversed(events))
    while stack:
        event = stack.pop()
        name = traced_name(event.name)
        is_operator = event.name.startswith("aten::")
        if name not in names and (event in holders or not is_operator):
            yield _Call("", length_of(event))
            stack += reversed(event.children)
        else:
            yield _Call(name, sum(map(length_of, walk(event))), event.args.get("Input Dims"))


def _split(
    items: Sequence[Named], is_mark: Callable[[str], bool]
) -> tuple[list[Named], list[list[Named]]]:
    """The landmarks, and what lies before, between and after them."""
    marks: list[Named] = []
    gaps: list[list[Named]] = [[]]
    for item in items:
        if is_mark(item.name):
            marks.append(item)
            gaps.append([])
        else:
            gaps[-1].append(item)
    return marks, gaps


def _fault(marks: Sequence[_Step], called: Sequence[_Call]) -> str | None:
    for at, call in enumerate(called):
        step = marks[at % len(marks)]
        where = f"where the graph has {quoted(step.place[1])}"
        if call.name != step.name:
            return f"it calls {quoted(call.name)} {where}, a {quoted(step.name)}"
        if isinstance(call.shapes, list) and len(step.weights) <= _MOST_COMPARED:
            for shape in step.weights:
                if list(shape) not in call.shapes:
                    return f"{where}, its call has no weight of shape [{dims(shape)}]"
    if not called or len(called) % len(marks):
        return f"it ends before {quoted(marks[len(called) % len(marks)].place[1])}"
    return None


def _runs(
    marks: Sequence[_Step],
    between: Sequence[list[_Step]],
    called: Sequence[_Call],
    gaps: Sequence[list[_Call]],
) -> list[dict[Place, float]]:
    size, head, tail = len(marks), between[0], between[-1]
    runs: list[dict[Place, float]] = [{None: 0.0} for _ in range(len(called) // size)]
    for at, calls in enumerate(gaps):
        number, position = divmod(at, size)
        if at < len(called):
            runs[number][marks[position].place] = called[at].length
        if position:
            steps = [(number, step) for step in between[position]]
        else:  # one run ends and the next starts
            steps = [(number - 1, step) for step in tail if number]
            steps += [(number, step) for step in head if number < len(runs)]
        waiting: dict[str, list[tuple[int, _Step]]] = {}
        for entry in reversed(steps):
            waiting.setdefault(entry[1].name, []).append(entry)
        made, wanted = Counter(c.name for c in calls), Counter(step.name for _, step in steps)
        for call in calls:
            if made[call.name] == wanted[call.name]:
                run, step = waiting[call.name].pop()
                runs[run][step.place] = call.length
            else:
                runs[number if position or not number else number - 1][None] += call.length
    return runs


def _warned(measured: Measurement) -> Measurement:
    if measured.unplaced > _WORTH_A_WARNING * measured.sum():
        share = percent(measured.unplaced / measured.sum())
        warn(f"heat: {units.duration(measured.unplaced)} ({share}) matched no op; {_ADVICE}")
    return measured
