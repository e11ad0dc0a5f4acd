"""Mend the SVG that Graphviz writes.

It escapes quotes and `<` in text, so a pattern for a tag cannot match the user's text.
"""

from __future__ import annotations

import os

_ROUNDING = 0.0051  # the most by which two decimals can be off


def rescaled(svg: bytes) -> bytes:
    """Write the exact scale for `size`. Graphviz 2.43 rounds it, which can cut off the drawing."""
    import re

    view = re.search(rb'viewBox="(\S+) (\S+) (\S+) (\S+)"', svg)
    scale = re.search(rb'transform="scale\((\d+(?:\.\d\d?)?) \1\)', svg)
    background = re.search(rb'<polygon [^>]*points="([^"]*)"', svg)
    if not (view and scale and background):
        return svg
    left, top, right, bottom = map(float, view.groups())
    xs, ys = zip(*(map(float, point.split(b",")) for point in background[1].split()))
    # The longer sides are compared, as the drawing may be turned.
    exact = max(right - left, bottom - top) / max(max(xs) - min(xs), max(ys) - min(ys), 1)
    if abs(exact - float(scale[1])) > _ROUNDING:
        return svg  # something else decides the scale, such as a viewport
    return svg.replace(scale[0], b'transform="scale(%.6g %.6g)' % (exact, exact), 1)


def with_image_paths(svg: bytes, folders: list[str]) -> bytes:
    """Link each image by a URL of where it is. Graphviz writes only its name, as typed."""
    import re

    def link(found: re.Match[bytes]) -> bytes:
        name = found[2].decode("utf-8", "replace")
        paths = (os.path.join(folder, name) for folder in folders)
        path = next(filter(os.path.isfile, paths), None)
        if path is None:
            return found[0]
        url = os.fsencode(path.replace(os.sep, "/"))
        url = re.sub(rb'[\0-\37%#?\\"<>]', lambda sign: b"%%%02X" % ord(sign[0]), url)
        return found[1] + url.replace(b"&", b"&amp;")

    return re.sub(rb'(<image xlink:href=")([^"]*)', link, svg)


def with_own_gradients(svg: bytes) -> bytes:
    """Give gradients ids that no other picture on a page has. Graphviz numbers them from 0."""
    import re
    import zlib

    prefix = b"g%08x_" % zlib.crc32(svg)
    return re.sub(rb'Gradient id="| fill="url\(#', lambda found: found[0] + prefix, svg)
