"""Lists of messages and request bodies, in the providers' own formats."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import Any

from ..._formats import FORMATS, history_key
from ..documents import Node
from ..runs import Run, wire_run
from ..source import Reader, Source

_HISTORY_KEYS = tuple(dict.fromkeys(map(history_key, FORMATS)))
_MESSAGE_KEYS = ("role", "type", "parts", "content")


def _recognises(first: Sequence[Any]) -> bool:
    return True


def _read(source: Source) -> Iterator[Run]:
    # A run without an id is named after the file, and numbered only if it is not alone there.
    found = _conversations(source.documents())
    first = list(islice(found, 2))
    for number, (node, messages) in enumerate(chain(first, found), start=1):
        name = source.stem if len(first) == 1 else f"{source.stem}-{number}"
        yield wire_run(node, messages, name, source.format)


def _is_run(value: Any) -> bool:
    if not isinstance(value, dict) or "role" in value:
        return False
    # Only "input" is also a field of a tool call, which has a type.
    return any(key in value and (key != "input" or "type" not in value) for key in _HISTORY_KEYS)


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
            raise node.error(
                f"expected a message (an object with 'role') or a run (an object with {keys}),"
                f" not {node.value!r:.60}"
            )


READER = Reader("messages", "messages or requests in a provider's format", _recognises, _read)
