"""Wire formats: reading each into one shape, editing that, and writing requests in any of them.

Each format has a folder, which fills in the record that `record.py` describes, and one line below.
The modules beside the folders work for any format. What depends on the model is in `models.py`.
"""

from . import anthropic, chat, gemini, responses
from .content import answer, say
from .detection import detect
from .edits import map_text, with_arguments, with_text, without_reasoning
from .messages import read, split
from .params import check_params
from .record import WireFormat
from .registry import (
    DEFAULT_FORMAT,
    cache_rules,
    check_format,
    format_at,
    history_key,
    register,
    send_rules,
    wire_format,
    wire_formats,
)
from .sendable import binds_thinking, sent_parts
from .writer import encode

register(chat.FORMAT)
register(responses.FORMAT)
register(anthropic.FORMAT)
register(gemini.FORMAT)
register(chat.LOCAL_FORMAT)

FORMATS = tuple(wire.name for wire in wire_formats())

__all__ = [
    "DEFAULT_FORMAT",
    "FORMATS",
    "WireFormat",
    "answer",
    "binds_thinking",
    "cache_rules",
    "check_format",
    "check_params",
    "detect",
    "encode",
    "format_at",
    "history_key",
    "map_text",
    "read",
    "register",
    "say",
    "send_rules",
    "sent_parts",
    "split",
    "wire_format",
    "wire_formats",
    "with_arguments",
    "with_text",
    "without_reasoning",
]
