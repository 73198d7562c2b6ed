"""Vectors from any embedder: checked, stored as bytes, and compared with or without numpy."""

import math
import operator
import struct
from collections.abc import Callable, Sequence

Embed = Callable[[list[str]], Sequence[Sequence[float]]]

SAMPLE = "Which of the 3 parcels did she send home yesterday?"
"""Its vector shows when the same function has begun to call another model."""


class EmbedderFailed(Exception):
    """The application's embedder raised, or gave something other than vectors."""


def name_of(embed: Embed) -> str:
    """Its `name` if it has one, or else where it was defined."""
    if isinstance(name := getattr(embed, "name", None), str):
        return name
    source = embed if hasattr(embed, "__qualname__") else type(embed)
    return f"{getattr(source, '__module__', '')}.{getattr(source, '__qualname__', '')}"


def embedded(embed: Embed, texts: list[str], size: int | None = None) -> list[bytes]:
    """A vector of length 1 for each text. All take the same number of bytes, `size` if given."""
    try:
        vectors = [_packed([*map(float, vector)]) for vector in embed(list(texts))]
    except Exception as error:
        raise EmbedderFailed(f"{type(error).__name__}: {error}") from error
    if len(vectors) != len(texts):
        raise EmbedderFailed(f"it gave {len(vectors)} vectors for {len(texts)} texts")
    if any(len(vector) != (size or len(vectors[0])) for vector in vectors):
        raise EmbedderFailed("its vectors differ in width")
    return vectors


def _packed(vector: list[float]) -> bytes:
    length = math.hypot(*vector)
    if not vector or not math.isfinite(length):
        raise ValueError("a vector is empty or not finite")
    return struct.pack(f"<{len(vector)}f", *(value / (length or 1) for value in vector))


def alike(one: bytes, other: bytes | None) -> bool:
    """Allows for the little by which one model's answers vary."""
    return other is not None and (one == other or cosines(one, [other])[0] > 0.99)


def cosines(query: bytes, vectors: Sequence[bytes]) -> list[float]:
    try:
        import numpy
    except ImportError:
        unpack = struct.Struct(f"<{len(query) // 4}f").unpack
        wanted = unpack(query)
        return [sum(map(operator.mul, wanted, unpack(vector))) for vector in vectors]
    matrix = numpy.frombuffer(b"".join(vectors), "<f4").reshape(len(vectors), -1)
    found: list[float] = (matrix @ numpy.frombuffer(query, "<f4")).tolist()
    return found
