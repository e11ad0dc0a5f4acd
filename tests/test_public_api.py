"""What is public stays for ever. A line of the golden file may be added, but never lost."""

import dataclasses
import inspect

import dotgen
from dotgen import flow, node_link
from dotgen.flags import parser


def public():
    for module in (dotgen, flow, node_link):
        for name in module.__all__:
            item = getattr(module, name)
            yield f"{module.__name__}.{name}", item
            for method, member in inspect.getmembers(item, inspect.isfunction):
                if not method.startswith("_"):
                    yield f"{module.__name__}.{name}.{method}", member


def signature(item):
    if inspect.isclass(item) and issubclass(item, Exception):
        return f" < {item.__base__.__name__}"
    if item in (dotgen.Cluster, flow.Diff):
        return ", which only dotgen constructs"
    parameters = inspect.signature(item).parameters.values()
    bare = [p.replace(annotation=p.empty) for p in parameters if not p.name.startswith("_")]
    return str(inspect.Signature(bare))


def test_signatures_and_flags(golden):
    lines = [name + signature(item) for name, item in public()]
    for action in parser()._actions:
        choices = " " + "|".join(action.choices) if action.choices else ""
        lines.append(", ".join(action.option_strings or [action.metavar]) + choices)
    golden("public_api.txt", "\n".join(lines) + "\n")


def test_every_public_name_has_a_docstring():
    for name, item in public():
        made_up = dataclasses.is_dataclass(item) and item.__doc__.startswith(item.__name__ + "(")
        assert item.__doc__ and not made_up, name


def test_every_view_flag_is_an_option_of_draw():
    flags = {action.dest for action in parser()._actions if action.default == "==SUPPRESS=="}
    options = set(inspect.signature(flow.draw).parameters) - {"source", "describe", "style"}
    assert flags - {"help", "version"} == options
