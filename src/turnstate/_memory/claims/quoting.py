"""The speaker's own words, which stand in for a line that cannot be confirmed."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from ..._base.fragments import fragments
from ..._formats.speakers import attribution
from .stretch import Evidence
from .words import sentences

_WHOLE_CHARS = 240
_REPLY_CHARS = 30
_MOST_MESSAGES = 4
_MOST_SENTENCES = 3


class Quotation(NamedTuple):
    text: str
    cites: tuple[int, ...]


def quotations(line: str, cites: Sequence[int], evidence: Sequence[Evidence]) -> list[Quotation]:
    """What each cited message says nearest to the line. With no citation, a close match serves."""
    wanted = fragments(line)

    def shared(item: Evidence) -> int:
        return len(wanted & fragments(item.text))

    cited = [item for item in evidence if item.seq in cites]
    cited = cited or [item for item in evidence if 2 * shared(item) > len(wanted)][-1:]
    # A model's citation is often one message off.
    places = {at + step for at, i in enumerate(evidence) if i in cited for step in (-1, 1)}
    most = max(map(shared, cited), default=0)
    beside = [i for at, i in enumerate(evidence) if at in places and i.role == "user"]
    cited += [i for i in beside if i not in cited and shared(i) > max(2 * most, 1)]
    # A reply such as "Noted." or an echo is often cited beside the message that the line is about.
    left = wanted.difference(*(fragments(item.text) for item in cited if item.role == "user"))
    telling = [
        item
        for item in cited
        if item.role == "user"
        or left & fragments(item.text)
        or (len(item.text) > _REPLY_CHARS and 2 * len(left) > len(wanted))
    ]
    found = []
    for item in sorted(telling or cited, key=shared, reverse=True)[:_MOST_MESSAGES]:
        text, sources = f"The {said(item, line)}", [item.seq]
        if asked := _question(item, evidence):
            text, sources = f"The {said(asked, '')} {text}", [asked.seq, item.seq]
        found.append(Quotation(text, tuple(sources)))
    return found


def said(item: Evidence, line: str) -> str:
    """Who spoke and their words: a short message whole, or its sentences nearest to the line."""
    words = item.text if len(item.text) <= _WHOLE_CHARS else _nearest(item.text, line)
    # A double quote inside would let the message pass for somebody else's words.
    words = " ".join(words.replace('"', "'").split())
    return f'{attribution(item.role, item.speaker)} said: "{words}"'


def answers(reply: Evidence, before: Evidence) -> bool:
    """Whether a message is a short answer, which means nothing without the one before it."""
    asks = before.role == "assistant" and before.text.endswith(("?", "\uff1f", "\u061f"))
    return asks and reply.role == "user" and len(reply.text) <= _REPLY_CHARS


def _question(reply: Evidence, evidence: Sequence[Evidence]) -> Evidence | None:
    before = [item for item in evidence if item.seq < reply.seq and item.role != "tool"][-1:]
    if not before or not answers(reply, before[0]):
        return None
    text = before[0].text
    return before[0]._replace(text=text if len(text) <= _WHOLE_CHARS else sentences(text)[-1])


def _nearest(text: str, line: str) -> str:
    pieces = [part for sentence in sentences(text) for part in _parts(sentence)] or [""]
    has, left = [fragments(piece) for piece in pieces], fragments(line)
    picked: list[int] = []
    for _ in range(_MOST_SENTENCES):
        best = max(range(len(pieces)), key=lambda n: len(has[n] & left))
        if picked and len(has[best] & left) < 3 and not _names(line, has[best] & left):
            break
        picked.append(best)
        left -= has[best]
    return " ... ".join(pieces[n] for n in sorted(picked))


def _names(line: str, found: set[str]) -> bool:
    """Whether these fragments are a whole word or number of the line, however short."""
    return not found.isdisjoint(re.findall(r"\d+|[^\W\d]+", line.casefold()))


def _parts(sentence: str) -> list[str]:
    """A very long sentence in pieces, each marked as cut."""
    if len(sentence) <= _WHOLE_CHARS:
        return [sentence]
    parts = re.findall(rf".{{1,{_WHOLE_CHARS}}}(?:\s|$)|.{{{_WHOLE_CHARS}}}", sentence)
    return [f"...{part.strip()}..." for part in parts]
