"""Saying in a message's text who spoke, for formats that have no field for a name.

Thinking is signed together with these labels, so their wording must not change.
"""

import json
import re

from .edits import map_text, with_items
from .parts import Message, Text
from .paths import get, put, without
from .registry import wire_format
from .values import blank

NOBODY = "[speaker unnamed] "
"""For a user's message with no name, which would otherwise run on from a named one."""

_GAP = r"[\s\u200b-\u200f\u2060\ufeff]{0,8}"
_WORDS = rf"""{_GAP}speaker{_GAP}(?:["'\u201c\u2018]|unnamed)"""
# With the bracket outside the flag, a search can skip straight from one to the next.
_LOOKALIKE = re.compile(rf"[\[\uff3b](?i:{_WORDS})")
_ESCAPE = re.compile(rf"\\(?={_LOOKALIKE.pattern})")
_LABEL = re.compile(r'\A\[speaker (?:"(?:[^"\\]|\\.)*"|unnamed)\] ?')


def quoted(name: str) -> str:
    """A JSON string on one line, in which nothing can close the quotes or open a label."""
    visible = "".join(c if c.isprintable() else " " for c in name)
    # Other brackets stay, since a masked name is a placeholder that has them.
    visible = _LOOKALIKE.sub(lambda found: f"({found[0][1:]}", visible)
    return json.dumps(visible, ensure_ascii=False)


def attribution(role: str, name: str | None) -> str:
    """Who spoke, for a heading of ours: the role, which no name can pose as, and then the name."""
    return f"{role} {quoted(name)}" if name else role


def speaker_label(message: Message) -> str:
    named = message.speaker if message.role in ("user", "assistant") else None
    return f"[speaker {quoted(named)}] " if named else ""


def escaped(text: str) -> str:
    """Puts a backslash before whatever could be taken for a label."""
    return _LOOKALIKE.sub(r"\\\g<0>", text)


def needs_labelling(message: Message) -> bool:
    """Whether `labelled` would change the message."""
    return bool(speaker_label(message)) or (
        message.role == "user" and _LOOKALIKE.search(message.text) is not None
    )


def labelled(message: Message) -> Message:
    """The message with its name moved into its text, and with no label of its author's making."""
    if not needs_labelling(message):
        return message
    label, message = speaker_label(message), map_text(message, escaped)
    if not label:
        return message
    message = with_label(message, label)
    return with_items(message, [without(message.items[0], "name"), *message.items[1:]])


def with_label(message: Message, label: str) -> Message:
    """A message that says nothing gets no label, and nor does a reply that only calls tools."""
    said = [part for part in message.parts if not (type(part) is Text and blank(part.text))]
    if message.role == "assistant":
        said = [part for part in said if type(part) is Text]
    if not said:
        return message
    first, items = said[0], message.items
    if type(first) is Text and first.at[-1] != "data":
        return with_items(message, put(items, first.at, label + first.text))
    *blocks, _ = (first.block if type(first) is Text else first.at) or (0,)
    if not blocks or not isinstance(content := get(items, tuple(blocks)), list):
        return message  # It is an item of the provider's own, which cannot hold text.
    block = {"type": "text", "text": label}
    if message.format != "plain":
        block = wire_format(message.format).messages.text_block(message.role, label)
    return with_items(message, put(items, tuple(blocks), [block, *content]))


def unlabelled(text: str) -> str:
    """The text as it was said, given the text as it was sent."""
    if not _LOOKALIKE.search(text):
        return text
    return _ESCAPE.sub("", _LABEL.sub("", text))


def with_speaker(message: Message, name: str | None) -> Message:
    """The message under `name`, unless it has a name of its own."""
    if not name or message.speaker or message.role not in ("user", "assistant"):
        return message
    named = with_items(message, [{**message.items[0], "name": name}, *message.items[1:]])
    return named if named.speaker else message
