"""What a message says about other messages: the ids that it shares, and what it keeps in force."""

from typing import Any, NamedTuple

from .parts import Message, Opaque, Result, ToolCall
from .paths import get
from .registry import send_rules

HISTORY = "history"
"""What a provider's compaction pins: it is the provider's only copy of what came before."""


class Links(NamedTuple):
    defines: set[str]
    refers: set[str]
    """Those that the message has not itself defined by then."""


def links(message: Message) -> Links:
    """The ids in blocks that turnstate does not understand, and those of the calls' callers.

    Only an id that some block defines makes a tie, so two uses of one file or container do not.
    """
    found = Links(set(), set())
    for part in message.parts:
        if type(part) is Opaque and isinstance(part.block, dict):
            block = part.block
            named = {*_references(block), *_references(block.get("caller"))}
            found.refers.update(named - found.defines)
            found.defines.update(_strings(block.get("id"), block.get("call_id")))
        elif type(part) is ToolCall:
            found.defines.update(_strings(part.id))
            if caller := _block(message, part).get("caller"):
                found.refers.update({*_references(caller)} - found.defines)
    return found


def _strings(*values: Any) -> list[str]:
    return [value for value in values if isinstance(value, str) and value]


def _references(holder: Any) -> list[str]:
    if not isinstance(holder, dict):
        return _strings(holder)
    return _strings(*(value for key, value in holder.items() if key.endswith("_id")))


def _block(message: Message, part: ToolCall | Result) -> dict[str, Any]:
    block = get(message.items, part.at) if part.at else None
    return block if isinstance(block, dict) else {}


def pins(message: Message) -> list[str]:
    """Names for what a message keeps in force until a later one in its format sets the same."""
    return [] if message.format == "plain" else send_rules(message.format).pins(message)


def stays_open(message: Message, part: ToolCall | Result) -> bool:
    """Whether the conversation may go on after this call or result, with a result still to come."""
    if message.format == "plain":
        return False
    return send_rules(message.format).stays_open(_block(message, part))


def settings_in(value: Any, name: str) -> list[str]:
    """A name for each setting in nested objects, so that each is replaced on its own."""
    if not isinstance(value, dict):
        return [] if value is None else [name]
    return [found for key, inner in value.items() for found in settings_in(inner, f"{name}.{key}")]
