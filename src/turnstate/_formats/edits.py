"""Editing a message of any format, through the paths of its parts. The original is not changed."""

from collections.abc import Callable
from typing import Any

from . import plain
from .messages import read
from .parts import Media, Message, Opaque, Path, Reasoning, Text
from .paths import get, put, remove
from .registry import edit_rules, wire_format
from .values import as_object, parse


def with_items(message: Message, items: list[Any]) -> Message:
    return read(message.format, message.role, items, message.joined)


def with_text(message: Message, text: str) -> Message:
    """The message with `text` in place of all its text and media.

    Unknown blocks go too where they are content: in a user's message and in a result.
    """
    if message.role == "tool":
        return _with_result(message, text)
    if message.format == "plain":
        name = {"name": message.speaker} if message.speaker else {}
        return with_items(message, [{"content": text, **name}])
    # A text document is an attachment, so the new text does not go inside one.
    texts = [part for part in message.parts if isinstance(part, Text)]
    kept = next((part for part in texts if part.at[-1] != "data"), None)
    items = message.items if kept is None else put(message.items, kept.at, text)
    content = (Media, Opaque) if message.role == "user" else (Media,)
    gone = [part.block or part.at for part in texts if part is not kept]
    gone += [part.at for part in message.parts if isinstance(part, content)]
    items = _prune(message, items, gone)
    if kept is None:
        items = wire_format(message.format).messages.add_text(message.role, items, text)
    return with_items(message, items)


def _prune(message: Message, items: list[Any], gone: list[Path]) -> list[Any]:
    """Removes blocks, and where a message has several items, any item that this empties."""
    items = remove(items, gone)
    if any(len(path) == 1 for path in gone):
        return items
    edited = {index for index, *_ in gone if isinstance(index, int)}
    return edit_rules(message.format).drop_emptied(items, edited)


def _with_result(message: Message, text: str) -> Message:
    result = message.result
    if not result.content_at:
        items = plain.result(result.call_id, result.name, text, result.error)
        return read("plain", "tool", items, message.joined)
    return with_items(message, edit_rules(message.format).set_result(message.items, result, text))


def map_text(message: Message, change: Callable[[str], str]) -> Message:
    """The message with `change` applied to each text. JSON that still parses stays JSON."""
    items = message.items
    for part in message.content:
        if not isinstance(part, Text) or (text := change(part.text)) == part.text:
            continue
        value: Any = text
        if part.parsed and (result_value := edit_rules(message.format).result_value):
            value = result_value(text, message.result.error)
        elif part.parsed:
            value = parse(text)
            if value is None or type(value) is not type(get(items, part.at)):
                return with_text(message, text)
        items = put(items, part.at, value)
    return message if items is message.items else with_items(message, items)


def with_arguments(message: Message, call_index: int, json_text: str) -> Message:
    call = message.calls[call_index]
    value: Any = as_object(json_text) if call.parsed else json_text
    if call.arguments_at[-1] == "actions":  # A computer call's steps are a list.
        steps = parse(json_text)
        value = steps if isinstance(steps, list) else []
    elif call.arguments_at == call.at:  # Its arguments are among its own fields.
        value = get(message.items, call.at) | value
    return with_items(message, put(message.items, call.arguments_at, value))


def without_reasoning(message: Message) -> Message:
    gone = [part.at for part in message.parts if isinstance(part, Reasoning)]
    if not gone:
        return message
    if drop_reasoning := edit_rules(message.format).drop_reasoning:
        return with_items(message, drop_reasoning(message.items))
    return without_blocks(message, gone)


def without_blocks(message: Message, gone: list[Path]) -> Message:
    return with_items(message, _prune(message, message.items, gone))
