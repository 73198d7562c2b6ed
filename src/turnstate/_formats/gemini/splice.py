"""Several replies from generateContent as one, with keys as they are on the wire."""

from collections.abc import Hashable, Iterator
from typing import Any

from ..parts import Path
from ..replies.pieces import Piece
from ..replies.reading import Json, child, children, without
from ..replies.splicing import Splice

_USAGE, _SIGNATURE = "usageMetadata", "thoughtSignature"


class GeminiSplice(Splice):
    input_counts = ((_USAGE, "promptTokenCount"),)
    total_count = "totalTokenCount"

    @staticmethod
    def suits(params: Json) -> bool:
        holders = ("config", "generationConfig", "generation_config")
        settings = [params, *(child(params, key) for key in holders)]
        keys = ("candidateCount", "candidate_count")
        return all(given.get(key) in (None, 1) for given in settings for key in keys)

    @staticmethod
    def pieces(event: Json) -> Iterator[Piece]:
        for n, candidate in enumerate(children(event, "candidates")):
            index = candidate.get("index", 0)
            for place, part in enumerate(children(child(candidate, "content"), "parts")):
                for at, alone, inner, name in _texts(part):
                    only = {"index": index, "content": {"role": "model", "parts": [alone]}}
                    yield Piece(
                        (index, name),
                        ("candidates", n, "content", "parts", place, *at),
                        ({"candidates": [only]}, ("candidates", 0, "content", "parts", 0, *inner)),
                    )

    @staticmethod
    def closes(event: Json, text: tuple[Hashable, ...]) -> bool:
        for candidate in children(event, "candidates"):
            if candidate.get("index", 0) != text[0]:
                continue
            parts = children(child(candidate, "content"), "parts")
            calls = [child(part, "functionCall") for part in parts if "functionCall" in part]
            values = [value for call in calls for value in children(call, "partialArgs")]
            going_on = [v.get("willContinue") for v in values if v.get("jsonPath") == text[1]]
            if candidate.get("finishReason") or (calls and not (going_on and going_on[-1])):
                return True
        return False

    def begin_round(self) -> None:
        self._signature: Any = None
        self._hiding = False

    def whole(self, responses: list[Json]) -> Json:
        parts = []
        for response in responses:
            self.begin_round()
            parts += self._shown(_parts(response))
        return self.with_usage(_with_parts(responses[-1], parts), responses, _USAGE)

    def add(self, event: Json) -> list[Json]:
        self.usage = event.get(_USAGE) or self.usage
        if not self.first and event.get(_USAGE):
            event = event | {_USAGE: self.total()}
        parts = self._shown(_parts(event))
        if not self.hidden:
            return [event]
        if not (candidate := _candidate(event)):
            return self.ending(event)
        if candidate.get("finishReason"):
            self.held.append(_with_parts(event, [{"text": ""}]))
            event = event | {"candidates": [without(candidate, "finishReason")]}
        return [_with_parts(event, parts)] if any(any(p.values()) for p in parts) else []

    def _shown(self, parts: list[Json]) -> list[Json]:
        shown = []
        for part in parts:
            if "functionCall" not in part:
                shown.append(part)
                continue
            # The later pieces of a call whose arguments are streamed have no name.
            if name := child(part, "functionCall").get("name"):
                self._hiding = name == self.tool
            if self._hiding:
                self.hidden, self._signature = True, self._signature or part.get(_SIGNATURE)
            else:  # Only a reply's first call is signed, and it is refused without that.
                shown.append({_SIGNATURE: self._signature, **part} if self._signature else part)
                self._signature = None
        return shown


def _texts(part: Json) -> Iterator[tuple[Path, Json, Path, Any]]:
    """Each piece's place, a part with nothing else, its place there, and its argument's path."""
    if isinstance(part.get("text"), str) and not part.get("thought"):
        yield ("text",), {"text": ""}, ("text",), None
    for n, value in enumerate(children(child(part, "functionCall"), "partialArgs")):
        if isinstance(value.get("stringValue"), str):
            call = {"partialArgs": [value], "willContinue": True}
            at, inner = (("functionCall", "partialArgs", k, "stringValue") for k in (n, 0))
            yield at, {"functionCall": call}, inner, value.get("jsonPath")


def _candidate(response: Json) -> Json:
    return next(iter(children(response, "candidates")), {})


def _parts(response: Json) -> list[Json]:
    return children(child(_candidate(response), "content"), "parts")


def _with_parts(response: Json, parts: list[Json]) -> Json:
    if not (candidate := _candidate(response)):
        return response
    content = {"role": "model", **child(candidate, "content"), "parts": parts}
    return response | {"candidates": [candidate | {"content": content}]}
