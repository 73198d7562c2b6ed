"""Several replies from Chat Completions as one."""

from collections.abc import Hashable, Iterator
from typing import Any

from ..parts import Path
from ..replies.deltas import Growing
from ..replies.pieces import Piece
from ..replies.reading import Json, child, children, without
from ..replies.splicing import BREAK, Splice
from .replies import Calls


class ChatSplice(Splice):
    input_counts = (("usage", "prompt_tokens"),)
    total_count = "total_tokens"
    last_frame = b"data: [DONE]\n\n"

    def __init__(self, tool: str) -> None:
        self._shown = 0
        self._spoke = False
        self._id: Any = None
        super().__init__(tool)

    @staticmethod
    def suits(params: Json) -> bool:
        # The old `functions` cannot be sent together with `tools`.
        return params.get("n") in (None, 1) and not params.get("functions")

    @staticmethod
    def pieces(event: Json) -> Iterator[Piece]:
        for n, choice in enumerate(children(event, "choices")):
            index, delta = choice.get("index", 0), child(choice, "delta")
            for at, alone, call in _texts(delta):
                only = {"index": index, "delta": alone, "finish_reason": None}
                inner = (at[0], 0, *at[2:]) if at[0] == "tool_calls" else at
                yield Piece(
                    (index, at[0], call),
                    ("choices", n, "delta", *at),
                    (
                        without(event, "usage") | {"choices": [only]},
                        ("choices", 0, "delta", *inner),
                    ),
                    at[-1] == "arguments",
                )

    @staticmethod
    def closes(event: Json, text: tuple[Hashable, ...]) -> bool:
        ended = (one for one in children(event, "choices") if one.get("finish_reason"))
        return any(choice.get("index", 0) == text[0] for choice in ended)

    def begin_round(self) -> None:
        self._calls = Calls()
        self._places: dict[Growing, int | None] = {}
        self._unnamed: dict[Growing, list[Json]] = {}
        self._break = BREAK if self._spoke else ""

    def whole(self, responses: list[Json]) -> Json:
        choices = [children(response, "choices")[0] for response in responses]
        said = [child(choice, "message") for choice in choices]
        calls = [c for c in children(said[-1], "tool_calls") if _name(c) != self.tool]
        message = without(said[-1], "tool_calls") | ({"tool_calls": calls} if calls else {})
        texts = [one["content"] for one in said if one.get("content")]
        if texts and all(isinstance(text, str) for text in texts):
            message["content"] = BREAK.join(texts)
        elif texts:
            lists = ([{"type": "text", "text": t}] if isinstance(t, str) else t for t in texts)
            message["content"] = [block for blocks in lists for block in blocks]
        choice = _finished({**choices[-1], "message": message}, bool(calls))
        return self.with_usage({**responses[-1], "choices": [choice]}, responses)

    def add(self, event: Json) -> list[Json]:
        self._id = self._id or event.get("id")
        self.usage = event.get("usage") or self.usage
        if not self.first:
            event = event | {"id": self._id} if event.get("id") else event
            event = event | {"usage": self.total()} if event.get("usage") else event
        if not (choices := children(event, "choices")):
            return self.ending(event)
        choice, given = choices[0], child(choices[0], "delta")
        finish = choice.get("finish_reason")
        delta = self._delta(given, bool(finish))
        if not self.hidden:
            return [event if delta == given else event | {"choices": [choice | {"delta": delta}]}]
        if finish or event.get("usage"):
            last = _finished(choice | {"delta": {}}, self._shown > 0)
            self.held.append(event | {"choices": [last]})
        going_on = choice | {"delta": delta, "finish_reason": None}
        return [without(event, "usage") | {"choices": [going_on]}] if any(delta.values()) else []

    def _delta(self, given: Json, last: bool) -> Json:
        delta = dict(given) if self.first else without(given, "role")
        if isinstance(text := delta.get("content"), str) and text:
            delta["content"], self._break, self._spoke = self._break + text, "", True
        shown = []
        for fragment in children(given, "tool_calls"):
            call = self._calls.add(fragment)
            self._unnamed.setdefault(call, []).append(fragment)
            shown += self._release(call, False)
        for call in list(self._unnamed) if last else ():
            shown += self._release(call, True)
        if shown:
            return delta | {"tool_calls": shown}
        return without(delta, "tool_calls") if given.get("tool_calls") else delta

    def _release(self, call: Growing, last: bool) -> list[Json]:
        """A name may come in pieces, so a call's fragments wait until it is clear whose it is."""
        if call not in self._places:
            value = call.value()
            name, named = _name(value), last or child(value, "function").get("arguments")
            if self.tool.startswith(name) and not named and not value.get("custom"):
                return []
            self._places[call] = None if name == self.tool else self._shown
            self._shown += name != self.tool
            self.hidden |= name == self.tool
        fragments, place = self._unnamed.pop(call), self._places[call]
        return [] if place is None else [fragment | {"index": place} for fragment in fragments]


def _texts(delta: Json) -> Iterator[tuple[Path, Json, Any]]:
    """Each piece's place, a delta with nothing else, and the number of its call."""
    for key in ("content", "refusal"):
        if isinstance(delta.get(key), str):
            yield (key,), {key: ""}, None
    for n, call in enumerate(children(delta, "tool_calls")):
        for holder, key in (("function", "arguments"), ("custom", "input")):
            if isinstance(child(call, holder).get(key), str):
                alone = {"index": call.get("index", n), holder: {key: ""}}
                yield ("tool_calls", n, holder, key), {"tool_calls": [alone]}, alone["index"]


def _name(call: Json) -> str:
    return str(child(call, "function").get("name") or "")


def _finished(choice: Json, calls: bool) -> Json:
    in_vain = choice.get("finish_reason") == "tool_calls" and not calls
    return choice | {"finish_reason": "stop"} if in_vain else choice
