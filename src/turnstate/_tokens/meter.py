"""The size of messages in tokens, for one format and model."""

import json
from collections.abc import Callable, Iterable
from typing import Any, assert_never

from .._base.caching import short_cache
from .._base.data import dumps, encodable
from .._base.errors import InvalidInput
from .._formats import sent_parts
from .._formats.parts import Media, Opaque, Part, Reasoning, Result, Text, ToolCall
from .._formats.values import as_object, as_text, parse
from .._state.steps import Entry, Step
from .embedded import contents
from .estimate import estimate, media_tokens
from .tools import deferred, preamble, shown

MESSAGE = 4
"""Tokens that a chat template spends on a message's role and delimiters."""
_CALL = 8
_SEALED_CHARS = 5


class Meter:
    def __init__(
        self,
        count: Callable[[str], int] | None,
        format: str,
        model: str,
        tools: list[Any] | None = None,
    ) -> None:
        """With the request's `tools`, a deferred one counts in the message that loads it."""
        self.count = count
        self._deferred = deferred(tools or [])
        self._key: object = f"{format} {model}" if count is None else (count, format, model)
        if self._deferred:
            self._key = (self._key, hash(dumps(self._deferred)))
        self.exact = count is not None
        self.format = format
        self.model = model

    def text(self, text: str) -> int:
        if self.count is None:
            return estimate(text)
        tokens = self.count(encodable(text))
        if not isinstance(tokens, int) or tokens < 0:
            kind = tokens if isinstance(tokens, int) else type(tokens).__name__
            raise InvalidInput(f"Recipe.count must return a number of tokens, not {kind}")
        return tokens

    def definitions(self, data: bytes) -> int:
        """Tools or a schema, given as JSON. Providers render them less compactly."""
        return MESSAGE + self.text(_spaced(data))

    def tools(self, tools: list[Any]) -> int:
        """What a request's tools cost before any deferred one is loaded."""
        return preamble(self.model) + self.definitions(dumps(shown(tools))) if tools else 0

    def _opaque(self, part: Opaque) -> int:
        rest, media, names = contents(part)
        loaded = (self._deferred[name] for name in names if name in self._deferred)
        return (
            self.text(json.dumps(rest, ensure_ascii=False))
            + sum(map(media_tokens, media))
            + sum(self.definitions(dumps(tool)) for tool in loaded)
        )

    def part(self, part: Part) -> int:
        match part:
            case Text():
                return self.text(part.text)
            case ToolCall():
                arguments = part.arguments
                if not part.parsed and not isinstance(parse(arguments), dict):
                    arguments = as_text(as_object(arguments))  # As most formats have to send it.
                return _CALL + self.text(part.name) + self.text(arguments)
            case Result():
                return MESSAGE + sum(map(self.part, part.parts))
            case Reasoning():
                return max(self.text(part.text), part.sealed // _SEALED_CHARS)
            case Media():
                return media_tokens(part)
            case Opaque():
                return self._opaque(part)
            case _:
                assert_never(part)

    def entry(self, entry: Entry) -> int:
        memo: tuple[object, int] | None = entry.memo
        if memo is None or memo[0] != self._key:
            parts = sent_parts(entry.turn, self.format, self.model)
            # Blocks that a format joins into one text get a separator each.
            tokens = MESSAGE + sum(map(self.part, parts)) + 2 * max(len(parts) - 1, 0)
            memo = entry.memo = (self._key, tokens)
        return memo[1]

    def step(self, step: Step) -> int:
        return sum(map(self.entry, step.lead + step.said + step.results))

    def steps(self, steps: Iterable[Step]) -> int:
        return sum(map(self.step, steps))


@short_cache(16, longest=500_000)
def _spaced(data: bytes) -> str:
    return json.dumps(json.loads(data), ensure_ascii=False)
