"""From a draft to a request in its format."""

from .anthropic.write import AnthropicWriter
from .chat.local import LocalWriter
from .chat.write import ChatWriter
from .gemini.write import GeminiWriter
from .messages import check_format
from .parts import Draft, Encoded
from .responses.write import ResponsesWriter
from .writer import Writer

_WRITERS: dict[str, type[Writer]] = {
    "openai-chat": ChatWriter,
    "openai-responses": ResponsesWriter,
    "anthropic": AnthropicWriter,
    "gemini": GeminiWriter,
    "local-chat": LocalWriter,
}


def encode(draft: Draft) -> Encoded:
    """The keyword arguments of the official SDK's call, and what it took to make them valid."""
    return _WRITERS[check_format(draft.format)](draft).write()
