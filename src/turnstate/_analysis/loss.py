"""What a shortened request no longer holds, judged from the run itself.

The recorded next step shows some of what the model needed: the names and the lines that it took
from earlier in the conversation. What people said is counted at every later call.
"""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from .pricing import PEOPLE, Priced

_WORD = re.compile(r"\w[\w./@-]{2,}\w")
_NOT_PROSE = re.compile(r"[\d_/.@]|[a-z][A-Z]")
_SHORTEST_LINE = 24
_SENTENCE_END = re.compile(r"\n|(?<=[.?!])\s")
_MOST_TAKEN = 200
_MOST_SENTENCES = 8
"""Of one message, so that a pasted document does not outweigh everything else that was said."""


class Needs(NamedTuple):
    """What one call's request should hold."""

    used: list[str]
    said: int
    """How many of the run's sentences from people came before the call."""


class Judge:
    """Follows one run, and counts what any request of it holds."""

    def __init__(self) -> None:
        self._given = ""
        self._history: list[str] = []
        self._sentences: list[str] = []
        self._found: dict[str, tuple[int, list[int]]] = {}
        """For a message's text: how many sentences were looked for, and which ones it has."""

    def advance(self, new: Sequence[Priced], next_step: str) -> Needs:
        """Takes the messages since the last call, and what the model did at this one."""
        for piece in new:
            if piece.role == "system":
                self._given += piece.text
                continue
            self._history.append(piece.text)
            if piece.source == PEOPLE:
                sentences = filter(None, map(str.strip, _SENTENCE_END.split(piece.text)))
                self._sentences += _spread([s for s in sentences if " " in s], _MOST_SENTENCES)
        names = {word for word in _WORD.findall(next_step) if _NOT_PROSE.search(word)}
        lines = {s for s in map(str.strip, next_step.splitlines()) if len(s) >= _SHORTEST_LINE}
        used = [
            value
            for value in _spread(sorted(names | lines), _MOST_TAKEN)
            if value not in self._given and any(value in text for text in reversed(self._history))
        ]
        return Needs(used, len(self._sentences))

    def held(self, request: Sequence[Priced], needs: Needs) -> Counter[str]:
        texts = [piece.text for piece in reversed(request)]
        said = {n for text in texts for n in self._sentences_in(text, needs.said)}
        used = sum(any(value in text for text in texts) for value in needs.used)
        return Counter(used=used, said=sum(n < needs.said for n in said))

    def _sentences_in(self, text: str, count: int) -> list[int]:
        checked, found = self._found.get(text, (0, []))
        if checked < count:
            found += (n for n in range(checked, count) if self._sentences[n] in text)
            self._found[text] = count, found
        return found


def _spread(values: list[str], most: int) -> list[str]:
    count = min(len(values), most)
    return [values[n * len(values) // count] for n in range(count)]
