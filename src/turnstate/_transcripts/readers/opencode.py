"""What `opencode export` writes."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from ..._events.kinds import Usage
from ..._formats.replies.reading import reported, tokens, total
from ..documents import Node
from ..runs import Call, Run, seconds
from ..source import Reader, Source
from ..thread import Thread, field, string


def _recognises(first: Sequence[Any]) -> bool:
    messages = field(first[0], "messages")
    return isinstance(messages, list) and any(string(m, "info", "role") for m in messages[:1])


def _read(source: Source) -> Iterator[Run]:
    for export in source.documents():
        if not _recognises([export.value]):
            raise export.error("expected another session that opencode exported")
        info = export.value.get("info")
        # A session can change provider, so it is put in the format that most of them take.
        thread = Thread(string(info, "id") or source.stem, "openai-chat")
        thread.parent, thread.title = string(info, "parentID"), string(info, "title")
        for node in export.child("messages").children():
            info, parts = field(node.value, "info"), field(node.value, "parts")
            if not isinstance(parts, list) or field(info, "role") not in ("user", "assistant"):
                raise node.error("a message needs 'parts', and 'info' with a role")
            time = _time(field(info, "time", "created"))
            if info["role"] == "user":
                if content := _prompt(parts):
                    thread.add(node, {"role": "user", "content": content}, time)
                continue
            for step in _steps(parts):
                _reply(thread, node, step, time)
            if info.get("summary") is True and (summary := _text(parts)):
                yield from thread.restart()
                thread.add(node, {"role": "user", "content": summary}, time)
                thread.inherit()
        yield from thread.restart()


def _time(milliseconds: Any) -> float | None:
    return seconds(milliseconds / 1000) if type(milliseconds) is int else None


def _of(parts: list[Any], kind: str) -> list[Any]:
    return [part for part in parts if field(part, "type") == kind and not part.get("ignored")]


def _text(parts: list[Any]) -> str:
    return "\n".join(text for part in _of(parts, "text") if (text := string(part, "text")))


def _prompt(parts: list[Any]) -> str | list[Any]:
    text = _text(parts) or ("Summarise the conversation." if _of(parts, "compaction") else "")
    images = [
        {"type": "image_url", "image_url": {"url": url}}
        for part in _of(parts, "file")
        if (url := string(part, "url") or "").startswith("data:image/")
    ]
    return [*([{"type": "text", "text": text}] if text else []), *images] if images else text


def _steps(parts: list[Any]) -> list[list[Any]]:
    """The parts of each model call. Older versions keep several calls in one message."""
    steps: list[list[Any]] = [[]]
    for part in parts:
        if field(part, "type") == "step-start":
            steps.append([])
        steps[-1].append(part)
    return steps


def _reply(thread: Thread, node: Node, parts: list[Any], time: float | None) -> None:
    info, tools = node.value["info"], _of(parts, "tool")
    message: dict[str, Any] = {"role": "assistant", "content": _text(parts) or None}
    if thoughts := [text for part in _of(parts, "reasoning") if (text := string(part, "text"))]:
        message["reasoning_content"] = "\n".join(thoughts)
    if tools:
        message["tool_calls"] = [_tool_call(tool) for tool in tools]
    elif not message["content"]:
        return
    usage = _usage((_of(parts, "step-finish") or [info])[-1].get("tokens"))
    thread.add(node, message, time, Call(string(info, "modelID") or "unknown", time, usage=usage))
    for tool in tools:
        state = tool.get("state")
        if field(state, "status") in ("completed", "error"):
            output = string(state, "output") or string(state, "error") or ""
            result = {"role": "tool", "tool_call_id": tool.get("callID"), "content": output}
            thread.add(node, result, _time(field(state, "time", "end")) or time)


def _tool_call(tool: Any) -> dict[str, Any]:
    arguments = json.dumps(field(tool, "state", "input") or {}, ensure_ascii=False)
    function = {"name": tool.get("tool"), "arguments": arguments}
    return {"id": tool.get("callID"), "type": "function", "function": function}


def _usage(counts: Any) -> Usage | None:
    fresh, output = tokens(counts, "input"), tokens(counts, "output")
    read, written = (tokens(field(counts, "cache"), key) for key in ("read", "write"))
    return reported(
        Usage(
            input=None if fresh is None else total(fresh, read, written),
            output=None if output is None else total(output, tokens(counts, "reasoning")),
            cache_read=read,
            cache_write=written,
        )
    )


READER = Reader("opencode", "an opencode export", _recognises, _read)
