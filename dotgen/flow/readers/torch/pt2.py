"""The archive that `torch.export.save` writes. Its graph is JSON, so nothing is unpickled."""

from __future__ import annotations

import re
import zipfile
import zlib
from collections.abc import Mapping
from typing import Any, BinaryIO

from ....dot.errors import warn
from ...ir import files
from ...ir.check import expect
from ...ir.equality import note_fact
from ...ir.interface import note_positions
from ...ir.spelling import quoted
from ...model import GraphError, Op, Program
from ..digests import digest, note_digest
from ..refusals import ZIP
from . import fx, opaque, serialised
from .stand_ins import FakeTensor

SCHEMA = 8  # the major version. Minor ones only add to it
_MODEL = re.compile(r"([^/]*/)?models/([^/]+)\.json|serialized_exported_program\.json")
# Real graphs shrink some 50 times, and a small file does no harm however much it has shrunk.
_MOST_SHRUNK, _HARMLESS_BYTES = 200, 4 << 20
_CHUNK_BYTES = 1 << 20
_ZIP_FAULTS = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeDecodeError)
# What reading raises where the JSON is not laid out as its schema says.
_SCHEMA_FAULTS = (LookupError, TypeError, AttributeError, ValueError, OverflowError, RecursionError)


def read_file(file: BinaryIO, weights: bool = False) -> Program:
    try:
        with zipfile.ZipFile(file) as archive:
            return _read(archive, weights)
    except GraphError:
        raise
    except _ZIP_FAULTS as error:
        cause = f"it is cut short or damaged ({quoted(str(error))})"
        raise GraphError(
            f"this is a zip archive, such as a .pt2 or a checkpoint, but {cause}"
        ) from None
    except _SCHEMA_FAULTS as error:
        raise GraphError(f"this .pt2 does not follow its schema: {quoted(error)}") from None


def _read(archive: zipfile.ZipFile, weights: bool) -> Program:
    models = [match for name in archive.namelist() if (match := _MODEL.fullmatch(name))]
    if not models:
        raise GraphError(ZIP)
    if len(models) > 1:
        warn(f"this .pt2 holds {len(models)} programs; only {quoted(models[0][2])} is read")
    document = expect(_json(archive, models[0][0]), dict, "the program in a .pt2")
    _check_version(document)
    tensors = _stored_tensors(archive, models[0][1] or "", models[0][2])
    identities: dict[str, object] = {}
    storages = {
        name: identities.setdefault(repr((tensor["path_name"], tensor["tensor_meta"])), object())
        for name, tensor in tensors.items()
    }
    program = fx.read(serialised.exported_program(document, storages))
    note_positions(program)
    members = {member.filename: member for member in archive.infolist()}
    for op in program.functions[0].ops:
        tensor = tensors.get(op.name or "") if op.role == "constant" else None
        if tensor and tensor["path_name"] in members and not tensor.get("use_pickle"):
            _note_contents(op, archive, members[tensor["path_name"]], weights)
    return program


def _json(archive: zipfile.ZipFile, name: str) -> Any:
    """zipfile gives no more than the stated size, so that can be judged before unpacking."""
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
        return files.parsed_json(stream.read(member.file_size))


def _check_version(document: Mapping[str, Any]) -> None:
    version = document.get("schema_version")
    major = version.get("major") if isinstance(version, dict) else version
    if major != SCHEMA:
        is_newer = isinstance(major, int) and major > SCHEMA
        advice = "upgrade dotgen" if is_newer else "export it again with a newer torch"
        raise GraphError(
            f"this .pt2 has schema version {quoted(major)}, and dotgen reads version {SCHEMA}; "
            f"{advice}, or pass torch.export.load(path) to flow.draw in Python"
        )


def _stored_tensors(archive: zipfile.ZipFile, root: str, model: str | None) -> dict[str, Any]:
    """What the archive says of each weight and constant, with the whole path of its bytes."""
    tensors = {}
    for kind in ("weights", "constants"):
        folder = f"{root}data/{kind}/"
        if (listing := f"{folder}{model}_{kind}_config.json") in archive.namelist():
            for name, tensor in _json(archive, listing)["config"].items():
                tensors[name] = {**tensor, "path_name": folder + tensor["path_name"]}
    return tensors


def _note_contents(
    op: Op, archive: zipfile.ZipFile, member: zipfile.ZipInfo, weights: bool
) -> None:
    """The archive's directory has a checksum of each tensor, which tells constants apart unread."""
    value = op.outputs[0]
    like_it = FakeTensor(value.shape or (), value.dtype or "")
    is_trained = op.type == "Buffer" and opaque.is_trained_buffer(op.name or "", like_it)
    if op.type != "Parameter" and not is_trained:
        note_fact(value, "checksum", f"{member.CRC:08x}")
    if weights and member.compress_type == zipfile.ZIP_STORED and not member.flag_bits & 1:
        with archive.open(member) as stream:
            note_digest(value, digest(iter(lambda: stream.read(_CHUNK_BYTES), b"")))
