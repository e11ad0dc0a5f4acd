"""Take the sample .pt2 apart, and put it together again."""

import gzip
import io
import zipfile

from support import DATA

PT2 = DATA / "torch/tiny.pt2.gz"
MODEL = "tiny/models/model.json"


def members_of(path):
    with zipfile.ZipFile(io.BytesIO(gzip.decompress(path.read_bytes()))) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(members, method=zipfile.ZIP_STORED):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", method) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return file.getvalue()
