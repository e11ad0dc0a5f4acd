"""The archive that `torch.export.save` writes. Its graph is JSON, so nothing is unpickled."""

from __future__ import annotations

import re
import zipfile
import zlib
from collections.abc import Mapping
from typing import Any, BinaryIO

from ....common import files
from ....common.words import quoted
from ....dot.errors import warn
from ...ir.check import expect
from ...ir.equality import note_fact
from ...ir.interface import note_positions
from ...model import GraphError, Op, Program
from ..common import short_dtype
from ..refusals import ZIP
from . import fx, opaque, parameters, serialised
from .archived import ArchivedTensor
from .serialised import reading

SCHEMA = 8  # the major version. Minor ones only add to it
_MODEL = re.compile(r"([^/]*/)?models/([^/]+)\.json|serialized_exported_program\.json")
# Real graphs shrink some 50 times, and a small file does no harm however much it has shrunk.
_MOST_SHRUNK, _HARMLESS_BYTES = 200, 4 << 20
_BITS = re.compile(r"\d+")
_ZIP_FAULTS = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeDecodeError)


def read_file(file: BinaryIO, weights: bool = False) -> Program:
    try:
        with zipfile.ZipFile(file) as archive:
            return _read(file, archive, weights)
    except GraphError:
        raise
    except _ZIP_FAULTS as error:
        cause = f"it is cut short or damaged ({quoted(str(error))})"
        raise GraphError(
            f"this is a zip archive, such as a .pt2 or a checkpoint, but {cause}"
        ) from None


def _read(file: BinaryIO, archive: zipfile.ZipFile, weights: bool) -> Program:
    models = [match for name in archive.namelist() if (match := _MODEL.fullmatch(name))]
    if not models:
        raise GraphError(ZIP)
    if len(models) > 1:
        warn(f"this .pt2 holds {len(models)} programs; only {quoted(models[0][2])} is read")
    document = expect(_json(archive, models[0][0]), dict, "the program in a .pt2")
    _check_version(document)
    tensors = _stored_tensors(file, archive, models[0][1] or "", models[0][2])
    with reading("the program"):
        program = fx.read(serialised.exported_program(document, tensors), weights)
    note_positions(program)
    parameters.note_possible_ties(program.functions[0], tensors)
    for op in program.functions[0].ops:
        tensor = tensors.get(op.name or "") if op.role == "constant" else None
        if tensor and tensor.is_whole_member and _is_setting(op):
            # It is all that a program stored by dotgen 1.1 knows of the elements.
            note_fact(op.outputs[0], "checksum", f"{tensor.member.CRC:08x}")
    return program


def _json(archive: zipfile.ZipFile, name: str) -> Any:
    """Parse a member, unless its stated size is too large. zipfile never unpacks more."""
    member = archive.getinfo(name)
    limit = min(files.MAX_JSON_BYTES, max(_HARMLESS_BYTES, member.compress_size * _MOST_SHRUNK))
    if member.file_size > limit:
        sizes = f"{member.file_size >> 20:,} MiB, and the limit for it is {limit >> 20} MiB"
        raise GraphError(f"{quoted(name)} would unpack to {sizes}")
    is_encrypted = member.flag_bits & 1
    if is_encrypted or member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise GraphError(
            f"{quoted(name)} is encrypted, or compressed in a way that torch never uses"
        )
    with archive.open(member) as stream:
        data = stream.read(member.file_size)
    try:
        return files.parsed_json(data)
    except GraphError as error:
        raise GraphError(f"{quoted(name)}: {error}") from None


def _check_version(document: Mapping[str, Any]) -> None:
    version = document.get("schema_version")
    major = version.get("major") if isinstance(version, dict) else version
    if major != SCHEMA:
        is_newer = isinstance(major, int) and major > SCHEMA
        advice = "upgrade dotgen" if is_newer else "export it again with torch 2.6 or later"
        raise GraphError(
            f"this .pt2 has schema version {quoted(major)}, and dotgen reads version {SCHEMA}; "
            f"{advice}, or pass torch.export.load(path) to flow.draw in Python"
        )


def _stored_tensors(
    file: BinaryIO, archive: zipfile.ZipFile, root: str, model: str | None
) -> dict[str, ArchivedTensor]:
    """Return the weights and constants that are stored raw. Before 2.9, torch pickled them all."""
    members = {member.filename: member for member in archive.infolist()}
    tensors = {}
    for kind in ("weights", "constants"):
        folder = f"{root}data/{kind}/"
        if (listing := f"{folder}{model}_{kind}_config.json") not in members:
            continue
        with reading(f"the list of {kind}"):
            entries = _json(archive, listing)["config"].items()
        for name, entry in entries:
            with reading(f"the entry of {quoted(name)}"):
                member = members.get(folder + entry["path_name"])
                if member and member.file_size and not entry.get("use_pickle"):  # fakes are empty
                    tensors[name] = _tensor(file, member, entry["tensor_meta"])
    return {name: tensor for name, tensor in tensors.items() if "unknown" not in tensor.dtype}


def _tensor(file: BinaryIO, member: zipfile.ZipInfo, meta: Any) -> ArchivedTensor:
    shape, strides = ([size["as_int"] for size in meta[key]] for key in ("sizes", "strides"))
    offset, dtype = meta["storage_offset"]["as_int"], short_dtype(serialised.tensor(meta).dtype)
    are_natural = all(type(n) is int and n >= 0 for n in [*shape, *strides, offset])
    if not are_natural or len(shape) != len(strides):
        raise ValueError
    bits = _BITS.search(dtype)
    width = int(bits[0]) // 8 if bits else 1
    return ArchivedTensor(file, member, strides, offset, width, shape, dtype)


def _is_setting(op: Op) -> bool:
    is_trained = op.type == "Buffer" and opaque.is_trained_buffer(op.name or "", op.outputs[0])
    return op.type != "Parameter" and not is_trained
