"""What the caller gets in place of the provider's own answer: real values, and its list's size."""

from collections.abc import Hashable, Mapping
from contextlib import suppress

from .._formats.paths import get, put
from .._formats.record import Json
from .._formats.replies.pieces import Piece
from .._formats.replies.splicing import Splice
from .._privacy.restoring import Unmasker, restored


class Showing:
    """For one call. `values` are by placeholder, and `tokens` is the least input to report."""

    def __init__(self, rules: type[Splice], values: Mapping[str, str], tokens: int) -> None:
        self._rules, self._values, self._tokens = rules, values, tokens
        self._open: dict[tuple[Hashable, ...], tuple[Unmasker, Piece]] = {}
        self._number = -1

    @property
    def changes(self) -> bool:
        return bool(self._values or self._tokens)

    def whole(self, data: Json) -> Json:
        return self._sized(restored(data, self._values) if self._values else data)

    def add(self, event: Json) -> list[Json]:
        """The events to pass on for one of a stream."""
        if not self._values:
            return [self._sized(event)]
        shown, last = self.whole(event), {}
        for piece in self._rules.pieces(event):
            restorer = self._open.get(piece.text, (Unmasker(self._values, json=piece.json),))[0]
            self._open[piece.text], last[piece.text] = (restorer, piece), piece.at
            shown = put(shown, piece.at, restorer.feed(get(event, piece.at)))
        before = []
        for text in [text for text in self._open if self._rules.closes(event, text)]:
            if text in last:
                rest = self._open.pop(text)[0].end()
                shown = put(shown, last[text], get(shown, last[text]) + rest)
            else:
                before += self._close(text)
        return [self._numbered(one) for one in (*before, shown)]

    def end(self) -> list[Json]:
        """What is still kept back when a stream stops short."""
        return [self._numbered(one) for text in list(self._open) for one in self._close(text)]

    def _close(self, text: tuple[Hashable, ...]) -> list[Json]:
        restorer, piece = self._open.pop(text)
        return [put(*piece.alone, rest)] if (rest := restorer.end()) else []

    def _numbered(self, event: Json) -> Json:
        if not isinstance(given := event.get("sequence_number"), int):
            return event
        self._number = max(given, self._number + 1)
        return event | {"sequence_number": self._number}

    def _sized(self, data: Json) -> Json:
        for path in self._rules.input_counts if self._tokens else ():
            with suppress(LookupError, TypeError):  # Most events report no usage.
                more = max(self._tokens - get(data, path), 0)
                for at in (path, (*path[:-1], self._rules.total_count or "")):
                    data = put(data, at, get(data, at) + more)
        return data
