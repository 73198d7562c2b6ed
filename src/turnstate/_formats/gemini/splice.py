"""Several replies from generateContent as one, with keys as they are on the wire."""

from typing import Any

from ..replies.reading import Json, child, children, without
from ..replies.splicing import Splice, with_usage

_USAGE, _SIGNATURE = "usageMetadata", "thoughtSignature"


class GeminiSplice(Splice):
    @staticmethod
    def suits(params: Json) -> bool:
        holders = ("config", "generationConfig", "generation_config")
        settings = [params, *(child(params, key) for key in holders)]
        keys = ("candidateCount", "candidate_count")
        return all(given.get(key) in (None, 1) for given in settings for key in keys)

    def begin_round(self) -> None:
        self._signature: Any = None
        self._hiding = False

    def whole(self, responses: list[Json]) -> Json:
        parts = []
        for response in responses:
            self.begin_round()
            parts += self._shown(_parts(response))
        return with_usage(_with_parts(responses[-1], parts), responses, _USAGE)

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


def _candidate(response: Json) -> Json:
    return next(iter(children(response, "candidates")), {})


def _parts(response: Json) -> list[Json]:
    return children(child(_candidate(response), "content"), "parts")


def _with_parts(response: Json, parts: list[Json]) -> Json:
    if not (candidate := _candidate(response)):
        return response
    content = {"role": "model", **child(candidate, "content"), "parts": parts}
    return response | {"candidates": [candidate | {"content": content}]}
