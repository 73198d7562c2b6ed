"""Codex's rollouts, which it keeps under ~/.codex/sessions."""

from collections.abc import Iterator, Sequence
from typing import Any

from ..._base.errors import InvalidInput
from ..._formats import split
from ..calls import reported_call
from ..documents import Node
from ..runs import Call, Run, seconds
from ..source import Reader, Source
from ..thread import Thread, field, string

_FORMAT = "openai-responses"
_LOCAL = ("internal_chat_message_metadata_passthrough",)


def _recognises(first: Sequence[Any]) -> bool:
    return any(
        field(entry, "type") in ("session_meta", "response_item", "turn_context", "event_msg")
        and isinstance(entry.get("payload"), dict)
        for entry in first
    )


class _Rollout:
    def __init__(self, source: Source) -> None:
        self.thread = Thread(source.stem, _FORMAT)
        self._model, self._introduced, self._replying = "unknown", False, False
        self._prompts: list[int] = []
        """Where in the history each turn starts."""

    def take(self, node: Node) -> Iterator[Run]:
        kind, payload = node.value.get("type"), node.value.get("payload")
        time, thread = seconds(node.value.get("timestamp")), self.thread
        if kind == "session_meta" and not self._introduced:
            self._introduce(payload)
        elif kind == "turn_context":
            self._model = string(payload, "model") or self._model
        elif kind == "response_item":
            self._add(node, payload, time)
        elif kind == "token_usage_record":
            self._bill(field(payload, "usage"))
        elif field(payload, "type") == "token_count":
            self._bill(field(payload, "info", "last_token_usage"))
        elif field(payload, "type") == "thread_rolled_back":
            turns = payload.get("num_turns")
            if isinstance(turns, int) and turns > 0 and self._prompts:
                yield from thread.restart(self._prompts[-turns:][0])
                del self._prompts[-turns:]
                self._replying = False
        elif kind == "compacted":
            yield from thread.restart()
            self._prompts, self._replying = [], False
            kept = field(payload, "replacement_history")
            if not isinstance(kept, list):
                summary = string(payload, "message")
                kept = [{"role": "user", "content": summary}] if summary else []
            for item in kept:
                self._add(node, item, time)
            thread.inherit()
            self._replying = False

    def _introduce(self, meta: Any) -> None:
        thread, self._introduced = self.thread, True
        thread.id = string(meta, "id") or thread.id
        spawn = field(meta, "source", "subagent", "thread_spawn")
        thread.parent = string(meta, "parent_thread_id") or string(spawn, "parent_thread_id")
        thread.title = string(meta, "agent_nickname")
        if text := string(meta, "base_instructions", "text") or string(meta, "instructions"):
            thread.head = {"instructions": text}

    def _add(self, node: Node, item: Any, time: float | None) -> None:
        if not isinstance(item, dict):
            raise node.error("the entry has no item")
        if item.get("type") == "ghost_snapshot":  # A note about git, which no model is sent.
            return
        item = {key: value for key, value in item.items() if key not in _LOCAL}
        try:
            messages = split(_FORMAT, [item])
        except InvalidInput as error:
            raise node.error(error) from None
        role, thread = messages[0].role if messages else None, self.thread
        # Some versions repeat the instructions as the first message.
        if role == "system" and messages[0].text == thread.head.get("instructions"):
            thread.head = {}
        if role == "user":
            self._prompts.append(len(thread.history))
        starts = role == "assistant" and not self._replying
        thread.add(node, item, time, Call(self._model, time) if starts else None)
        self._replying = role == "assistant"

    def _bill(self, usage: Any) -> None:
        # The same counts are written more than once, and only the first is sure to be this call's.
        calls = self.thread.calls
        if calls and calls[-1].usage is None:
            calls[-1] = reported_call(calls[-1].model, calls[-1].time, usage)


def _read(source: Source) -> Iterator[Run]:
    rollout = _Rollout(source)
    for node in source.entries():
        yield from rollout.take(node)
    yield from rollout.thread.restart()


READER = Reader("codex", "a Codex rollout", _recognises, _read)
