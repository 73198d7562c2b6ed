"""Reading a model call's body, within a limit."""

import gzip
import io

import zstandard
from starlette.requests import Request

from .._base.errors import InvalidInput
from .providers import Refusal


def _check(size: int, limit: int) -> None:
    if size > limit:
        raise Refusal(413, f"the request's body is larger than the limit of {limit:,} bytes")


async def read(request: Request, limit: int) -> bytes:
    if (stated := request.headers.get("content-length", "")).isdecimal():
        _check(int(stated), limit)
    body = io.BytesIO()
    async for chunk in request.stream():
        _check(body.tell() + len(chunk), limit)
        body.write(chunk)
    return body.getvalue()


def decompressed(data: bytes, encoding: str, limit: int) -> bytes:
    source: gzip.GzipFile | zstandard.ZstdDecompressionReader
    match encoding.strip().lower():
        case "" | "identity":
            return data
        case "gzip" | "x-gzip":
            source = gzip.GzipFile(fileobj=io.BytesIO(data))
        case "zstd":
            source = zstandard.ZstdDecompressor().stream_reader(data, read_across_frames=True)
        case _:
            raise InvalidInput("the request's content-encoding must be gzip or zstd")
    body = io.BytesIO()
    while piece := source.read(2**20):
        _check(body.tell() + len(piece), limit)
        body.write(piece)
    return body.getvalue()
