"""The size of an image, read from its header."""

import struct
from contextlib import suppress

from .media import decoded
from .parts import Media

HEADER = 256 * 1024
"""The most characters of base64 in which to look; a JPEG's size comes after its metadata."""
_JPEG_FRAMES = frozenset(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}


def image_size(media: Media) -> tuple[int, int]:
    """The width and height of an inline PNG, GIF, JPEG or WebP image; zeros if they are unknown."""
    encoded = media.data or ""
    # Every request looks at every image, so no more is decoded than is needed.
    for length in (256, 16 * 1024, HEADER):
        with suppress(struct.error, IndexError):
            if head := decoded(encoded[:length]):
                return _size(head)
    return 0, 0


def _size(data: bytes) -> tuple[int, int]:
    width = height = 0
    if data.startswith(b"\x89PNG") and data[12:16] == b"IHDR":
        width, height = struct.unpack_from(">II", data, 16)
    elif data.startswith(b"GIF8"):
        width, height = struct.unpack_from("<HH", data, 6)
    elif data.startswith(b"\xff\xd8"):
        at = 2
        while data[at] == 0xFF and data[at + 1] not in _JPEG_FRAMES:
            at += 2 + struct.unpack_from(">H", data, at + 2)[0]
        if data[at] == 0xFF:
            height, width = struct.unpack_from(">HH", data, at + 5)
    elif data[8:16] == b"WEBPVP8 ":
        width, height = (side & 0x3FFF for side in struct.unpack_from("<HH", data, 26))
    elif data[8:16] == b"WEBPVP8L":
        sides = int.from_bytes(data[21:25], "little")
        width, height = (sides & 0x3FFF) + 1, (sides >> 14 & 0x3FFF) + 1
    elif data[8:16] == b"WEBPVP8X":
        width, height = (int.from_bytes(data[at : at + 3], "little") + 1 for at in (24, 27))
    return width, height
