"""Images that a model generated, which come in a block of their own and not as content."""

from .edits import without_blocks, without_reasoning
from .parts import Message, Opaque

DRAWN = "image_generation_call"


def without_drawings(message: Message) -> Message:
    """Reasoning goes too, because it is refused without the item that followed it."""
    gone = [part.at for part in message.parts if type(part) is Opaque and part.name == DRAWN]
    return without_reasoning(without_blocks(message, gone)) if gone else message
