"""Several replies from the Responses API as one."""

from collections.abc import Hashable, Iterator
from typing import Any

from ..replies.pieces import Piece
from ..replies.reading import Json, child, children
from ..replies.splicing import Splice
from .replies import ENDS, item_key


class ResponsesSplice(Splice):
    input_counts = (("usage", "input_tokens"), ("response", "usage", "input_tokens"))
    total_count = "total_tokens"

    def __init__(self, tool: str) -> None:
        super().__init__(tool)
        self._shown = 0
        self._number: int | None = None
        self._ended: list[Json] = []

    @staticmethod
    def suits(params: Json) -> bool:
        return not params.get("background")

    @staticmethod
    def pieces(event: Json) -> Iterator[Piece]:
        kind = str(event.get("type"))
        sealed = "reasoning" in kind or kind.endswith("audio.delta")
        if isinstance(event.get("delta"), str) and not sealed:
            text = (item_key(event), kind, event.get("content_index"))
            yield Piece(text, ("delta",), (event, ("delta",)), "arguments" in kind)

    @staticmethod
    def closes(event: Json, text: tuple[Hashable, ...]) -> bool:
        kind = str(event.get("type"))
        return kind in ENDS or (kind.endswith(".done") and item_key(event) == text[0])

    def begin_round(self) -> None:
        self._places: dict[Any, int | None] = {}

    def whole(self, responses: list[Json]) -> Json:
        items = [i for r in responses for i in children(r, "output") if not self._hides(i)]
        named = {"id": responses[0]["id"]} if "id" in responses[0] else {}
        return self.with_usage({**responses[-1], **named, "output": items}, responses)

    def add(self, event: Json) -> list[Json]:
        return [self._numbered(shown) for shown in self._shown_of(event)]

    def end(self) -> list[Json]:
        return [self._numbered(event) for event in super().end()]

    def _shown_of(self, event: Json) -> list[Json]:
        if event.get("type") in ENDS:
            self._ended.append(response := child(event, "response"))
            self.hidden |= any(map(self._hides, children(response, "output")))
            if self.hidden or not self.first:
                event = {**event, "response": self.whole(self._ended)}
            return self.ending(event)
        if "response" in event:  # It says that a response has begun.
            return [event] if self.first else []
        key = item_key(event)
        if "item" in event and key not in self._places:
            hides = self._hides(child(event, "item"))
            self._places[key] = None if hides else self._shown
            self._shown += not hides
            self.hidden |= hides
        if key not in self._places:
            return [event]
        if (place := self._places[key]) is None:
            return []
        return [
            event if event.get("output_index") in (None, place) else event | {"output_index": place}
        ]

    def _hides(self, item: Json) -> bool:
        return item.get("type") == "function_call" and item.get("name") == self.tool

    def _numbered(self, event: Json) -> Json:
        if not isinstance(given := event.get("sequence_number"), int):
            return event
        self._number = given if self._number is None else self._number + 1
        return event if given == self._number else {**event, "sequence_number": self._number}
