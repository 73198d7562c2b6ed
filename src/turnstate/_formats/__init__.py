"""Wire formats: reading each into one shape, editing that, and writing requests in any of them."""

from .content import answer, say
from .detection import detect
from .edits import map_text, with_arguments, with_text, without_reasoning
from .encoding import encode
from .messages import FORMATS, check_format, history_key, read, split
from .models import binds_thinking
from .params import check_params
from .sendable import sent_parts

__all__ = [
    "FORMATS",
    "answer",
    "binds_thinking",
    "check_format",
    "check_params",
    "detect",
    "encode",
    "history_key",
    "map_text",
    "read",
    "say",
    "sent_parts",
    "split",
    "with_arguments",
    "with_text",
    "without_reasoning",
]
