"""Whether a text or a request states a fact. It compares words, as the claims check does."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from ..._base.data import strings
from ..._memory.claims.words import Term, keys, read

_LAYER = re.compile(r'<(digest|summary|facts|found) about="[^"]*">\n(.*?)\n</\1>', re.DOTALL)
_HANDLES = re.compile(r"^\[?#\d+|\((?:#\d+(?:, )?)+\)$")
_NOT_CONTENT = ("model", "tools", "prompt_cache_key")
_MOST_CHARS = 200_000


def terms_of(text: str) -> list[Term]:
    return read(text[:_MOST_CHARS])


def is_telling(term: Term) -> bool:
    """A name, an id or a long number, which seldom turns up by chance."""
    return term.exact and term.kind != "day" and len(term.text) >= 3 and not _spelled(term)


def _spelled(term: Term) -> bool:
    return term.kind != "name" and term.text.isalpha()


class Wanted(NamedTuple):
    """A fact, as the terms that a text must have to state it."""

    core: frozenset[str]
    topic: frozenset[str]
    specific: bool
    """Its core is names and numbers, and all are needed."""
    telling: bool

    @classmethod
    def of(cls, terms: list[Term], given: frozenset[str] = frozenset()) -> "Wanted":
        """`given` are the question's terms: a text with only those does not answer it."""
        new = [term for term in terms if term.key not in given] or terms
        exact = [term for term in new if term.exact]
        core = frozenset(term.key for term in exact or new)
        topic = frozenset(term.key for term in terms) - core
        return cls(core, topic, bool(exact), any(map(is_telling, exact)))

    def is_in(self, has: frozenset[str]) -> bool:
        found = len(self.core & has)
        if not self.specific:
            return found > len(self.core) / 2
        return found == len(self.core) and (
            self.telling or not self.topic or bool(self.topic & has)
        )

    def topic_is_in(self, has: frozenset[str]) -> bool:
        return len(self.topic & has) > len(self.topic) / 2


def keys_of(text: str) -> frozenset[str]:
    return frozenset(keys(terms_of(text)))


def passages(body: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """Each message of a request, and each line of its memories, with the name of its layer."""
    for text in strings({key: value for key, value in body.items() if key not in _NOT_CONTENT}):
        for layer, lines in _LAYER.findall(text):
            yield from ((layer, _HANDLES.sub("", line)) for line in lines.splitlines())
        yield "messages", _LAYER.sub("", text)
