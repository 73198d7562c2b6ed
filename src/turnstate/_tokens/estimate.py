"""The default token counter: an estimate that needs no vocabulary.

Tokenizers mostly cut where one kind of character meets another, so ASCII is priced by pairs of
neighbours. Other characters are priced by script, which UTF-8 shows in their first byte. Prices are
written as that many set bits, so that `int.bit_count` adds them up without a loop in Python.
"""

import re
import string
import zlib
from math import ceil

from .._base.data import encodable
from .._formats.images import HEADER, image_size
from .._formats.media import decoded
from .._formats.parts import Media

_KINDS = (
    "aeiou",
    "bcdfghlmnprstwy",
    "jkqvxz",  # rare in English, so a sign of an id or of another language
    string.ascii_uppercase,
    string.digits,
    " ",
    "\t\r\n",
    string.punctuation,
)
_BEYOND_ASCII, _CONTROL = len(_KINDS), len(_KINDS) + 1

# Sixths of a token for a byte (column) after another (row), in the order of `_KINDS`, then bytes
# beyond ASCII, then control codes. Fitted to the larger of o200k_base and cl100k_base on prose,
# chat, JSON, code and random ids; only sums over a text mean anything, not single cells.
_SIXTHS = (
    (0, 0, 4, 8, 4, 4, 8, 5, 0, 6),
    (0, 1, 7, 6, 6, 2, 8, 7, 0, 6),
    (1, 8, 8, 8, 8, 8, 3, 6, 0, 6),
    (0, 1, 8, 3, 7, 4, 3, 8, 0, 6),
    (4, 8, 8, 6, 2, 8, 3, 8, 0, 6),
    (2, 2, 8, 4, 5, 0, 0, 5, 0, 6),
    (8, 8, 3, 8, 4, 8, 1, 3, 0, 6),
    (6, 0, 8, 0, 4, 5, 0, 1, 0, 6),
    (3, 3, 4, 6, 6, 2, 6, 5, 0, 6),
    (6, 6, 6, 6, 6, 6, 6, 6, 0, 6),
)

# Quarters of a token for each byte up to the one named. A character costs its first byte, and half
# a token for each byte that continues it.
_QUARTERS = (
    (0x7F, 0),  # ASCII
    (0xBF, 2),  # continuing bytes
    (0xC5, 2),  # accented Latin
    (0xCD, 6),  # phonetic letters, combining marks
    (0xCF, 3),  # Greek
    (0xD1, 1),  # Cyrillic
    (0xD6, 6),  # rare Cyrillic, Armenian
    (0xD7, 3),  # Hebrew
    (0xD9, 2),  # Arabic
    (0xDF, 6),  # additions to Arabic, Syriac
    (0xE0, 3),  # scripts of India, Thai
    (0xE1, 5),  # Georgian, Ethiopic, Khmer, Vietnamese vowels
    (0xE2, 4),  # punctuation, symbols
    (0xE3, 1),  # kana
    (0xED, 2),  # Chinese characters, Hangul
    (0xEF, 4),  # full-width forms, private use
    (0xFF, 7),  # emoji
)


def _kind(byte: int) -> int:
    other = _CONTROL if byte < 0x80 else _BEYOND_ASCII
    return next((kind for kind, members in enumerate(_KINDS) if chr(byte) in members), other)


def _bits(count: int) -> int:
    return (1 << count) - 1


_KIND = bytes(map(_kind, range(256)))
_PAIR = b"".join(bytes(map(_bits, row)).ljust(16, b"\0") for row in _SIXTHS).ljust(256, b"\0")
_SCRIPT = bytes(_bits(next(n for last, n in _QUARTERS if byte <= last)) for byte in range(256))


def _total(data: bytes, prices: bytes) -> int:
    return int.from_bytes(data.translate(prices), "little").bit_count()


def estimate(text: str) -> int:
    """Roughly how many tokens `text` is; never fewer than one for four characters."""
    try:
        data = text.encode()
    except UnicodeEncodeError:
        data = encodable(text).encode()  # Lone surrogates count as what is sent in their place.
    # A text starts as a line does. The shift puts each byte's kind in the high half of the next.
    kinds = int.from_bytes((b"\n" + data).translate(_KIND), "little")
    pairs = (kinds | kinds << 12).to_bytes(len(data) + 2, "little")[1:-1]
    twelfths = 2 * _total(pairs, _PAIR)
    if len(data) != len(text):
        twelfths += 3 * _total(data, _SCRIPT)
    return (max(twelfths, 3 * len(text)) + 11) // 12


# Media, at about the rate of the dearest provider.
_PIXELS_PER_TOKEN = 750
_SMALLEST_IMAGE = 1_120
"""Some models charge this much for any image, however small."""
_LARGEST_IMAGE = 4_800
"""Providers scale a larger image down."""
_PAGE = 3_000
"""A page is sent both as its text and as a picture."""
_UNSEEN = {"image": 1_600, "document": 3 * _PAGE, "audio": 2_000, "video": 18_000}
"""For content that we cannot measure: a megapixel or so, three pages, a minute."""
_BYTES_PER_TOKEN = {"document": 10, "audio": 100, "video": 200}
"""At low bit rates, which give the most seconds for a size."""
_WAVE_TOKENS_PER_SECOND = 32

_PDF_PAGE = re.compile(rb"/Type\s{0,8}/Page\b")
_PDF_PACKED = re.compile(rb"/ObjStm\b.{0,300}?stream\r?\n", re.DOTALL)
_PDF_UNPACK_STREAMS, _PDF_UNPACK_BYTES = 256, 256 * 1024


def media_tokens(media: Media) -> int:
    """An estimate from the content wherever that is at hand, and a flat figure elsewhere."""
    if media.kind == "image":
        return _image(media)
    encoded = media.data or ""
    data = decoded(encoded if media.kind == "document" else encoded[:HEADER])
    if not data:
        return _UNSEEN[media.kind]
    if media.kind == "document":
        return _document(data)
    size = len(encoded) * 3 // 4
    if data[8:16] == b"WAVEfmt " and (rate := int.from_bytes(data[28:32], "little")):
        return ceil(size / rate) * _WAVE_TOKENS_PER_SECOND
    return ceil(size / _BYTES_PER_TOKEN[media.kind])


def _image(media: Media) -> int:
    width, height = image_size(media)
    if not width * height:
        return _UNSEEN["image"]
    return min(max(ceil(width * height / _PIXELS_PER_TOKEN), _SMALLEST_IMAGE), _LARGEST_IMAGE)


def _document(data: bytes) -> int:
    if data.startswith(b"%PDF"):
        if pages := _pages(data):
            return pages * _PAGE
    else:
        try:
            return estimate(data.decode())
        except UnicodeDecodeError:
            pass
    return max(_PAGE, len(data) // _BYTES_PER_TOKEN["document"])


def _pages(pdf: bytes) -> int:
    """The page objects of a PDF, with those that it keeps in compressed streams."""
    pages = len(_PDF_PAGE.findall(pdf))
    starts = [found.end() for found in _PDF_PACKED.finditer(pdf)]
    for start in starts[:_PDF_UNPACK_STREAMS]:
        packed = pdf[start : start + _PDF_UNPACK_BYTES]
        try:
            objects = zlib.decompressobj().decompress(packed, _PDF_UNPACK_BYTES)
        except zlib.error:
            continue
        pages += len(_PDF_PAGE.findall(objects))
    return pages
