"""Claude Code's session logs, which it keeps under ~/.claude/projects."""

from collections.abc import Iterator, Sequence
from typing import Any

from ..calls import reported_call
from ..documents import Node
from ..runs import Run, seconds
from ..source import Reader, Source
from ..thread import Thread, field, string

_SPEAKERS = ("user", "assistant")
_TITLES = {"summary": "summary", "ai-title": "aiTitle", "custom-title": "customTitle"}
_MARKS = ("parentUuid", "leafUuid", "isSnapshotUpdate")


def _recognises(first: Sequence[Any]) -> bool:
    return any(
        string(entry, "type")
        and (
            any(mark in entry for mark in _MARKS)
            or (entry["type"] == "queue-operation" and "sessionId" in entry)
            or (entry["type"] in _SPEAKERS and field(entry, "message", "role") == entry["type"])
        )
        for entry in first
    )


class _Agent:
    """One agent's entries, put back together as the messages that the API saw."""

    def __init__(self, thread: Thread) -> None:
        self.thread = thread
        self._replies: dict[str, tuple[int, int]] = {}
        """For each reply's id, its place in the history and among the calls."""
        self._lengths: dict[str, int] = {}
        """For each entry since the last summary, the length of the history that ends with it."""

    def take(self, node: Node, entry: Any, *, copied: bool) -> Iterator[Run]:
        uuid, kind = string(entry, "uuid"), entry.get("type")
        if uuid in self._lengths:
            return
        length = self._lengths.get(string(entry, "parentUuid") or "")
        if entry.get("subtype") == "compact_boundary" or entry.get("isCompactSummary"):
            yield from self._restart(0)
            length = 0
        if kind in _SPEAKERS:
            content = field(entry, "message", "content")
            if not isinstance(content, str | list):
                raise node.error("the entry has no message content")
            time = seconds(entry.get("timestamp"))
            if kind == "assistant":
                self._reply(node, entry, _blocks(content), time)
            elif _has_results(content):
                self._results(node, content, time)
            elif content:
                # Results hang from their own call, so only a prompt can show a rewind.
                if length is not None and length < self.thread.answered:
                    yield from self._restart(length)
                self.thread.add(node, {"role": "user", "content": content}, time)
            length = len(self.thread.history)
            if copied:
                self.thread.inherit()
        if uuid and length is not None:
            self._lengths[uuid] = length

    def _restart(self, keep: int) -> Iterator[Run]:
        yield from self.thread.restart(keep)
        self._replies.clear()
        self._lengths = {uuid: n for uuid, n in self._lengths.items() if 0 < n <= keep}

    def _reply(self, node: Node, entry: Any, blocks: list[Any], time: float | None) -> None:
        message, thread = entry["message"], self.thread
        # Claude Code writes its own notices, such as an API error, as replies that no model made.
        if message.get("model") == "<synthetic>" or entry.get("isApiErrorMessage") or not blocks:
            return
        id = string(message, "id")
        call = reported_call(string(message, "model"), time, message.get("usage"))
        if id in self._replies:
            at, number = self._replies[id]
            thread.history[at]["content"] += blocks
            if call.usage:  # The last entry has the fullest count of the output.
                thread.calls[number] = call._replace(time=thread.calls[number].time)
            return
        if id:
            self._replies[id] = len(thread.history), len(thread.calls)
        thread.add(node, {"role": "assistant", "content": blocks}, time, call)

    def _results(self, node: Node, blocks: Any, time: float | None) -> None:
        history = self.thread.history
        if history and _has_results(history[-1]["content"]):
            history[-1] = {"role": "user", "content": history[-1]["content"] + blocks}
        else:
            self.thread.add(node, {"role": "user", "content": blocks}, time)


def _blocks(content: str | list[Any]) -> list[Any]:
    if isinstance(content, list):
        return list(content)
    return [{"type": "text", "text": content}] if content else []


def _has_results(content: Any) -> bool:
    return isinstance(content, list) and any(field(b, "type") == "tool_result" for b in content)


def _read(source: Source) -> Iterator[Run]:
    main = _Agent(Thread(source.stem, "anthropic"))
    helpers: dict[str, _Agent] = {}
    for node in source.entries():
        entry, agent = node.value, main
        session = string(entry, "sessionId") or source.stem
        if key := _TITLES.get(string(entry, "type") or ""):
            main.thread.title = string(entry, key) or main.thread.title
        name = (string(entry, "agentId") or "agent") if entry.get("isSidechain") else None
        if field(entry, "data", "type") == "agent_progress":
            yield from main.take(node, entry, copied=False)
            name, entry = string(entry, "data", "agentId") or "agent", entry["data"].get("message")
            # The sub-agent's own file says the same, and more.
            if f"agent-{name}" in source.beside or not isinstance(entry, dict):
                continue
        if name:
            parent = session if source.stem.startswith("agent-") else source.stem
            thread = Thread(f"{parent}/{name}", "anthropic", parent=parent)
            agent = helpers.setdefault(name, _Agent(thread))
        # A resumed session starts with copies of the entries of the one that it resumes.
        copied = not name and session != source.stem and session in source.beside
        yield from agent.take(node, entry, copied=copied)
    for agent in (main, *helpers.values()):
        yield from agent.thread.restart()


READER = Reader("claude-code", "a Claude Code log", _recognises, _read)
