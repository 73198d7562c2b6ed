"""Several replies from the Messages API as one."""

from collections.abc import Hashable, Iterator
from typing import Any

from ..replies.pieces import Piece
from ..replies.reading import Json, child, children
from ..replies.splicing import Splice


class AnthropicSplice(Splice):
    input_counts = (("usage", "input_tokens"), ("message", "usage", "input_tokens"))

    def __init__(self, tool: str) -> None:
        super().__init__(tool)
        self._shown = 0
        self._calls = False

    @staticmethod
    def pieces(event: Json) -> Iterator[Piece]:
        for key in ("text", "partial_json"):
            if isinstance(child(event, "delta").get(key), str):
                at = ("delta", key)
                yield Piece((event.get("index"),), at, (event, at), key != "text")

    @staticmethod
    def closes(event: Json, text: tuple[Hashable, ...]) -> bool:
        if event.get("type") == "content_block_stop":
            return text == (event.get("index"),)
        return event.get("type") in ("message_delta", "message_stop", "error")

    def begin_round(self) -> None:
        self._places: dict[Any, int | None] = {}

    def whole(self, responses: list[Json]) -> Json:
        blocks = [b for r in responses for b in children(r, "content") if self._shows(b)]
        return self.with_usage({**self._stopped(responses[-1]), "content": blocks}, responses)

    def add(self, event: Json) -> list[Json]:
        kind, index = event.get("type"), event.get("index")
        if kind == "message_start":
            return self._started(event)
        if kind == "message_delta":
            counts = {key: n for key, n in child(event, "usage").items() if n is not None}
            self.usage = (self.usage or {}) | counts
            if self.hidden or not self.first:
                delta = self._stopped(child(event, "delta"))
                event = {**event, "delta": delta, "usage": self.total()}
        if kind in ("message_delta", "message_stop"):
            return self.ending(event)
        if kind == "content_block_start":
            self._places[index] = self._place(child(event, "content_block"))
        if (place := self._places.get(index, index)) == index:
            return [event]
        return [] if place is None else [{**event, "index": place}]

    def _started(self, event: Json) -> list[Json]:
        message = child(event, "message")
        self.usage = child(message, "usage")
        blocks = children(message, "content")
        shown = [(at, block) for block in blocks if (at := self._place(block)) is not None]
        if not self.first:
            return [
                made
                for at, block in shown
                for made in (
                    {"type": "content_block_start", "index": at, "content_block": block},
                    {"type": "content_block_stop", "index": at},
                )
            ]
        if self.hidden:
            return [{**event, "message": {**message, "content": [block for _, block in shown]}}]
        return [event]

    def _place(self, block: Json) -> int | None:
        if not self._shows(block):
            self.hidden = True
            return None
        self._shown += 1
        return self._shown - 1

    def _shows(self, block: Json) -> bool:
        if block.get("type") != "tool_use":
            return True
        shown = block.get("name") != self.tool
        self._calls |= shown
        return shown

    def _stopped(self, end: Json) -> Json:
        in_vain = end.get("stop_reason") == "tool_use" and not self._calls
        return {**end, "stop_reason": "end_turn"} if in_vain else end
