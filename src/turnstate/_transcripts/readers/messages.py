"""Lists of messages and request bodies, in the providers' own formats."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import Any

from ..._formats import FORMATS, history_key
from ..documents import Node
from ..runs import Run, wire_run
from ..source import Reader, Source
from ..unknown import unknown

_HISTORY_KEYS = tuple(dict.fromkeys(map(history_key, FORMATS)))
_MESSAGE_KEYS = ("role", "type", "parts", "content")
_BARE = {"role", "type", "name", "id"}
_CONTENT = ("content", "parts", "tool_calls", "function_call", "refusal", "audio", "tools")
_WRAPPED = ("data", "payload", "message", "timestamp")
_ITEM_TYPE = re.compile(
    r"\w*(message|reasoning|compaction|_call|_output|_reference|_tools)|mcp_\w+|function_\w+"
)
_BESIDE_A_PROMPT = {"input", "id", "instructions", "tools"}


def _recognises(first: Sequence[Any]) -> bool:
    return True


def _read(source: Source) -> Iterator[Run]:
    # A run without an id is named after the file, and numbered only if it is not alone there.
    found = _conversations(source.documents())
    first = list(islice(found, 2))
    for number, (node, messages) in enumerate(chain(first, found), start=1):
        name = source.stem if len(first) == 1 else f"{source.stem}-{number}"
        if messages and not any(map(_could_be_sent, (message.value for message in messages))):
            _refuse_foreign(node, [message.value for message in messages])
        run = wire_run(node, messages, name, source.format)
        _refuse_foreign(node, run.history)
        yield run


def _could_be_sent(item: Any) -> bool:
    """Whether a provider's API has messages of this shape."""
    if not isinstance(item, dict):
        return True  # The formats' own checks say what is wrong with these.
    if "role" in item:
        return item.keys() <= _BARE or not item.keys().isdisjoint(_CONTENT)
    if isinstance(kind := item.get("type"), str):
        return bool(_ITEM_TYPE.fullmatch(kind)) and item.keys().isdisjoint(_WRAPPED)
    return item.keys() <= {"parts", "content"}


def _refuse_foreign(node: Node, history: list[Any]) -> None:
    # Providers add kinds of item, so a few unknown ones do not make a file foreign.
    foreign = [item for item in history if not _could_be_sent(item)]
    if foreign and len(foreign) * 2 >= len(history):
        raise unknown(node, foreign[0], "messages in a provider's format")


def _is_run(value: Any) -> bool:
    if not isinstance(value, dict) or "role" in value:
        return False
    if any(key in value for key in _HISTORY_KEYS if key != "input"):
        return True
    # Tool calls, which have a type, and the rows of many data sets also have an "input".
    if "input" not in value or "type" in value:
        return False
    is_request = value.keys() <= _BESIDE_A_PROMPT or ("model" in value and "output" not in value)
    return is_request or isinstance(value["input"], list)


def _is_message(value: Any) -> bool:
    return isinstance(value, dict) and not _is_run(value) and any(k in value for k in _MESSAGE_KEYS)


def _conversations(
    documents: Iterator[Node], nested: int = 0
) -> Iterator[tuple[Node, list[Node] | None]]:
    """Where each run starts; with its messages, if they are not inside an object of its own."""
    first = next(documents)
    if _is_message(first.value):
        nodes = [first, *documents]
        for node in nodes:
            if _is_run(node.value) or isinstance(node.value, list):
                raise node.error("a whole run follows single messages; give it a file of its own")
        yield nodes[0], nodes
        return
    for node in chain([first], documents):
        if _is_run(node.value):
            yield node, None
        elif node.value == []:
            raise node.error("there are no messages")
        elif isinstance(node.value, list) and nested < 2:
            yield from _conversations(iter(node.children()), nested + 1)
        elif _is_message(node.value):
            raise node.error("a single message follows whole runs; put it in one of them")
        else:
            keys = " or ".join(map(repr, _HISTORY_KEYS))
            expected = f"a message (an object with 'role') or a run (an object with {keys})"
            raise unknown(node, node.value, expected)


READER = Reader("messages", "messages or requests in a provider's format", _recognises, _read)
