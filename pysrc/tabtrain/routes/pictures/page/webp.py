"""A WebP's EXIF orientation. Browsers apply that of other formats, but not all apply this one."""

import struct
from contextlib import suppress

from tabtrain.page import dom
from tabtrain.studio.page.files import read_bytes

_FLAGS_AT, _HAS_EXIF = 20, 0x08
_ORIENTATION_TAG = 0x0112


def _orientation(exif: bytes) -> int:
    tiff = exif.removeprefix(b"Exif\0\0")
    order = "<" if tiff.startswith(b"II") else ">"
    with suppress(struct.error):
        (start,) = struct.unpack_from(f"{order}I", tiff, 4)
        for entry in range(*struct.unpack_from(f"{order}H", tiff, start)):
            tag, _, _, value = struct.unpack_from(f"{order}HHIH", tiff, start + 2 + 12 * entry)
            if tag == _ORIENTATION_TAG:
                return int(value)
    return 1


async def split_orientation(blob: dom.Element) -> tuple[dom.Element, int]:
    """The picture, less a WebP's EXIF, and the orientation that is left to apply."""
    head = await read_bytes(blob.slice(0, _FLAGS_AT + 1))
    if head[8:16] != b"WEBPVP8X" or not head[-1] & _HAS_EXIF:
        return blob, 1
    data, at = bytearray(await read_bytes(blob)), 12
    while at + 8 <= len(data):
        kind, size = struct.unpack_from("<4sI", data, at)
        if kind == b"EXIF":
            data[_FLAGS_AT] &= ~_HAS_EXIF
            data[at : at + 4] = b"JUNK"
            plain = dom.window.Blob.new(dom.js_value([data]))
            return plain, _orientation(bytes(data[at + 8 : at + 8 + size]))
        at += 8 + size + size % 2
    return blob, 1
