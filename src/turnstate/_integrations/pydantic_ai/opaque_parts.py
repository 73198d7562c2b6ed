"""Parts with no counterpart on the wire, such as a server tool's trace, kept whole as JSON."""

from functools import cache
from typing import Any

from pydantic import ConfigDict, TypeAdapter
from pydantic_ai.messages import ModelRequestPart, ModelResponsePart

from ..translation.model_input import Block

_TYPE = "pydantic_ai"
_BYTES = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")


@cache
def _adapter(in_reply: bool) -> TypeAdapter[Any]:
    return TypeAdapter(ModelResponsePart if in_reply else ModelRequestPart, config=_BYTES)


def pack(part: ModelRequestPart | ModelResponsePart, *, in_reply: bool) -> Block:
    data = _adapter(in_reply).dump_python(part, mode="json", exclude={"timestamp"})
    return {"type": _TYPE, "part": data}


def is_packed(block: Any) -> bool:
    return isinstance(block, dict) and block.get("type") == _TYPE


def unpack(block: Block, *, in_reply: bool) -> Any:
    return _adapter(in_reply).validate_python(block["part"])
