"""Read the input, as a model or as a plain graph. A plain graph's reader is imported on use."""

from __future__ import annotations

import argparse
import io
import re
from typing import TYPE_CHECKING, Any

from ..dot import GraphError
from ..flow.compare.diff import Diff, compare
from ..flow.ir.files import Content
from ..flow.model import Program
from ..flow.readers import table as readers
from . import streams

if TYPE_CHECKING:
    from ..plain.model import PlainGraph

_EDGE_LIST_NAME = re.compile(r"(?i)\.(csv|tsv|edges|edgelist)(\.gz)?\Z")
_JSON_START = re.compile(r'\{\s*"|\[\s*[\[{]')
_XML_START = re.compile(r"<(\?xml|!--|!DOCTYPE|(\w+:)?graphml)")


def subject_of(path: str, args: argparse.Namespace) -> Program | Diff | PlainGraph:
    with streams.opened(path) as content:
        subject = _read(content, path, args)
        if args.diff is None:
            return subject
        if not isinstance(subject, Program):
            raise GraphError("--diff is for model graphs, and this is a plain graph")
    with streams.opened(args.diff) as content:
        earlier = readers.to_program(readers.parse(content, args.weights), args.weights)
    return compare(earlier, subject, args.weights)


def _read(content: Content, path: str, args: argparse.Namespace) -> Program | PlainGraph:
    if args.encoding:
        content = Content(io.BytesIO(_decoded(content, args.encoding).encode()))
    is_xml = _XML_START.match(content.text)
    is_listed = args.ends or _EDGE_LIST_NAME.search(path)
    if args.edges or (is_listed and not is_xml and not _JSON_START.match(content.text)):
        from ..plain import edge_list

        return edge_list.read(_decoded(content, "utf-8"), args.ends)
    if is_xml:
        from ..plain import graphml

        # Given text, the parser passes over the encoding that the document declares.
        data = _decoded(content, "utf-8") if args.encoding else bytes(content.whole())
        return graphml.read(data.lstrip())
    parsed = readers.parse(content, args.weights)
    if not readers.is_model(parsed):
        from ..plain import json_forms

        if json_forms.recognises(parsed) or (args.ends and isinstance(parsed, list)):
            return json_forms.read(parsed, args.ends, consume=True)
    return _program(parsed, args)


def _program(parsed: Any, args: argparse.Namespace) -> Program:
    program = readers.to_program(parsed, args.weights)
    if args.ends:
        raise GraphError("--ends is for plain graphs, and this is a model graph")
    return program


def _decoded(content: Content, encoding: str) -> str:
    advice = "name its encoding with --encoding, such as cp1252 or utf-16"
    try:
        text = content.whole().decode(encoding)
    except UnicodeError as error:
        place = f"byte {error.start}: " if isinstance(error, UnicodeDecodeError) else ""
        raise GraphError(f"{place}the text is not valid {encoding.upper()}; {advice}") from None
    if "\0" in text:
        raise GraphError(f"it has a NUL, so it is not {encoding.upper()} text; {advice}")
    return text.removeprefix("\ufeff")
