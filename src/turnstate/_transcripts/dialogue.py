"""Puts a run together from a file that is in no provider's format, one message at a time."""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from typing import Any, TypeVar

from .._base.errors import InvalidInput
from .._events.kinds import Usage
from .._formats.registry import DEFAULT_FORMAT
from .documents import Node
from .runs import Call, Run, make_run, seconds
from .source import Source

Json = dict[str, Any]
T = TypeVar("T")


class Dialogue:
    """Chat Completions messages, with the time of each and a call for each reply."""

    def __init__(self) -> None:
        self.messages: list[Json] = []
        self._times: list[float | None] = []
        self._calls: list[Call] = []

    def add(
        self, message: Json, time: Any = None, model: Any = None, usage: Usage | None = None
    ) -> None:
        self.messages.append(message)
        self._times.append(seconds(time))
        if message["role"] == "assistant":
            self._calls.append(model_call(model, time, usage))

    def run(self, node: Node, id: str, tools: Sequence[Any] = (), **details: Any) -> Run:
        body = {"messages": self.messages} | ({"tools": list(tools)} if tools else {})
        times = self._times if any(self._times) else ()
        return make_run(node, id, DEFAULT_FORMAT, body, times=times, calls=self._calls, **details)


def model_call(model: Any, time: Any, usage: Usage | None) -> Call:
    return Call(
        model if isinstance(model, str) and model else "unknown", seconds(time), usage=usage
    )


def reported(input: Any, output: Any, read: Any = None, written: Any = None) -> Usage | None:
    """Token counts, or None for the zeros that frameworks write when they were told nothing."""
    input, output, read, written = map(_count, (input, output, read, written))
    if not input and not output:
        return None
    return Usage(input=input, output=output, cache_read=read, cache_write=written)


def _count(value: Any) -> int | None:
    """Tables and tracing tools turn 5 into 5.0 or "5"."""
    if value is None:
        return None
    if not (digits := str(value).removesuffix(".0")).isdecimal():
        raise ValueError(f"{value!r:.40} is not a number of tokens")
    return int(digits)


def said(role: str, blocks: Iterable[str | Json], calls: Sequence[Json] = ()) -> Json:
    """A message from pieces of text and content blocks."""
    kept = [block for block in blocks if block]
    content: Any = [b if isinstance(b, dict) else {"type": "text", "text": b} for b in kept]
    if all(isinstance(block, str) for block in kept):
        content = "\n\n".join(map(str, kept))
    return {"role": role, "content": content} | ({"tool_calls": list(calls)} if calls else {})


def reasoned(message: Json, thoughts: Sequence[str | None]) -> Json:
    text = "\n\n".join(filter(None, thoughts))
    return {**message, "reasoning_content": text} if text else message


def tool_call(id: Any, name: Any, arguments: Any) -> Json:
    function = {"name": name, "arguments": written(arguments or {})}
    return {"id": id, "type": "function", "function": function}


def tool_result(id: Any, blocks: Iterable[str | Json]) -> Json:
    return {**said("tool", blocks), "tool_call_id": id}


def function_tools(definitions: Iterable[Json]) -> list[Json]:
    keys = ("name", "description", "parameters")
    flat = (definition.get("function", definition) for definition in definitions)
    return [{"type": "function", "function": {k: d[k] for k in keys if k in d}} for d in flat]


def media(kind: str, *, mime: Any = None, data: Any = None, url: Any = None) -> str | Json:
    """A block for an attachment, or a few words in its place if the file does not hold it."""
    if data and mime:
        url = f"data:{mime};base64,{data}"
    if url and (mime or kind).startswith("image"):
        return {"type": "image_url", "image_url": {"url": url}}
    if data and mime:
        return {"type": "file", "file": {"file_data": url}}
    return f"[{kind}: {url}]" if url else f"[{kind}]"


def written(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def loaded(value: Any) -> Any:
    """A value that some programs write as it is and others as JSON text."""
    return json.loads(value) if isinstance(value, str) else value


@contextmanager
def expecting(node: Node, what: str) -> Iterator[None]:
    """Turns a failure to find one's way in `node` into an error that gives its place."""
    try:
        yield
    except KeyError as error:
        raise node.error(f"expected {what}, but {error!s:.60} is missing or unknown") from None
    except InvalidInput:
        raise
    except (AttributeError, IndexError, RecursionError, TypeError, ValueError) as error:
        raise node.error(f"expected {what}, but a value in it is wrong ({error!s:.100})") from None


def first_record(values: Sequence[Any]) -> Json:
    """The first object in a file, inside any lists; an empty one if something else comes first."""
    value: Any = values
    while isinstance(value, list | tuple) and value:
        value = value[0]
    return value if isinstance(value, dict) else {}


def first_message(values: Sequence[Any]) -> Json:
    record = first_record(values)
    return first_record([record["messages"]]) if "messages" in record else record


def records(source: Source, *, growing: bool = False) -> Iterator[Node]:
    """The entries of a file, whether they are in one list or one after another."""
    for node in source.documents(growing=growing):
        yield from node.children() if isinstance(node.value, list) else [node]


def message_lists(source: Source) -> Iterator[tuple[str, Node, list[Node]]]:
    """The id, start and messages of each conversation in a file that has one or several."""
    for name, (node, messages) in named(source, _lists(source.documents())):
        yield given_id(node.value if node is not messages[0] else None, name), node, messages


def _lists(nodes: Iterator[Node], nested: int = 0) -> Iterator[tuple[Node, list[Node]]]:
    for node in nodes:
        value = node.value
        if isinstance(value, list) and value and nested < 2:
            yield from _lists(iter(node.children()), nested + 1)
        elif isinstance(value, dict) and "messages" in value:
            if not isinstance(value["messages"], list) or not value["messages"]:
                raise node.error("there are no messages")
            yield node, node.child("messages").children()
        else:
            yield node, [node, *nodes]


def named(source: Source, found: Iterator[T]) -> Iterator[tuple[str, T]]:
    """Names each after the file, with a number only if it is not alone there."""
    first = list(islice(found, 2))
    for number, item in enumerate(chain(first, found), start=1):
        yield source.stem if len(first) == 1 else f"{source.stem}-{number}", item


def given_id(record: Any, otherwise: str) -> str:
    id = record.get("id") if isinstance(record, dict) else None
    return str(id) if type(id) in (str, int) and id != "" else otherwise


def branch(parents: dict[str, Any], leaf: str) -> list[str]:
    """The ids from the root of a tree of messages down to `leaf`."""
    path = {leaf: None}
    parent = parents[leaf]
    while parent in parents:
        if parent in path:
            raise ValueError(f"the message {parent!r} is its own ancestor")
        path[parent] = None
        parent = parents[parent]
    return list(reversed(path))
