"""Finding where a session mentions the old value of a fact, so that it can be struck."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from ..._events.kinds import FactValue, Record, Struck
from ..._memory.claims import supports
from ..._state.outdated_words import locate_in, occurrences
from ..._state.state import State
from ..journal import Batch, Journal
from .jobs import unread

_SENTENCE = re.compile(r"(?<=[.!?])\s+|(?<=[\u3002\uff01\uff1f])|\n")
_LIST = re.compile(r"[,;]\s+|\s+(?:and|&)\s+|\u3001")
_UNCOMMON_CHARS = 8
_OTHERS = re.compile(
    r"\b(sister|brother|mother|mum|mom|father|dad|parent|son|daughter|aunt|uncle|cousin|grand\w+"
    r"|friend|colleague|boss|neighbou?r|schwester|bruder|mutter|vater|eltern|freund(?:in)?"
    r"|herman[oa]|madre|padre|amig[oa]|s(?:œ|oe)ur|frère|mère|père|сестра|брат|мама|папа|подруга)s?\b"
    r"|([姉妹兄弟母父]|友達|姐姐|哥哥|妈妈|爸爸|朋友)",
    re.I,
)
_ONESELF = re.compile(r"\b(?:i|we|me|us|you|ich|wir|du|yo|je|nous|я|мы)\b|[私僕]も|我也", re.I)


def sentences_around(text: str, words: str) -> str:
    """The whole sentences that hold these words. A fragment may have lost its "not"."""
    start = text.find(words)
    breaks = list(_SENTENCE.finditer(text))
    first = max((found.end() for found in breaks if found.end() <= start), default=0)
    last = next((found.start() for found in breaks if found.start() >= start + len(words)), None)
    return text[first:last]


def _spellings(text: str, words: str) -> set[str]:
    found = re.findall(re.escape(words), text, re.IGNORECASE)
    return {spelling for spelling in found if occurrences(text, spelling, whole=True)}


def extends(old: str, new: str) -> bool:
    """Whether the new value still states all of the old one, and does not deny it."""
    return all(_spellings(new, part) and supports(part, new) for part in parts_of(old))


def parts_of(value: str) -> list[str]:
    return [part for part in _LIST.split(value.strip('"')) if part.strip()]


def _stems(text: str) -> set[str]:
    return {word[:4] for word in re.findall(r"[^\W_]{4,}", text.casefold())}


def strikes(journal: Journal, state: State, old: FactValue, new: FactValue) -> Iterator[Struck]:
    """What to strike in this session, where `old` was said, now that `new` has replaced it."""
    if not (old.event and old.quote and old.text):
        return
    # The user's own words may name the old value only to end it: "Biscuit died".
    kept = "" if new.quoted and not new.adds else new.text or ""
    gone = [part for part in parts_of(old.text) if not extends(part, kept)]
    if not gone:
        return
    inside = [] if old.quoted else [w for part in gone if (w := locate_in([old.quote], part))]
    if not inside and not (kept and extends(old.quote, kept)) and not old.adds:
        inside = [old.quote]
    others = [held.value for name, held in state.facts.items() if name != old.name]
    beside = [
        f.quote for f in others if f.event == old.event and f.quote and f.quote not in old.quote
    ]
    # Striking the word alone would take it from another fact of the same message too.
    shared = any(words in quote and old.quote not in quote for words in inside for quote in beside)
    for words in [old.quote] if shared else inside:
        yield Struck(event=old.event, quote=words, fact=old.name)

    names = [w for w in re.findall(r"(?<=[^.!?] )\w{3,}", old.quote) if w[0].isupper()]
    values = [old.quote] if old.quoted else gone
    if inside == [old.quote]:
        values = [*values, *(w for w in names if w in old.text and w not in (new.text or ""))]
    cues = _stems(f"{old.name} {old.quote}") - _stems(" ".join(values))
    # Another session's message may have the same number.
    own = state.facts[new.name].value if new.name in state.facts else None
    here = own is not None and (own.event, own.at) == (new.event, new.at)
    people, replying = _people(f"{old.name} {old.quote}"), False
    for said in unread(journal, 0, new.event - 1 if here and new.event else state.seq):
        if said.role == "user":
            replying = said.seq == old.event
        if said.seq == old.event or said.role == "tool" or said.at > new.at:
            continue
        for value in values:
            if any(f.event == said.seq and _spellings(f.text or "", value) for f in others):
                continue
            uncommon = value in names or len(value) >= _UNCOMMON_CHARS
            for words in _about(said.text, value, None if replying or uncommon else cues, people):
                yield Struck(event=said.seq, quote=words, fact=old.name)


def strike_elsewhere(other: Journal, old: FactValue, new: FactValue) -> None:
    """Strikes a replaced value in the session that said it, where a search would still find it."""

    def build(batch: Batch) -> list[Record]:
        held = batch.state.facts.get(old.name)
        if held is None or held.value != old:
            return []
        # The fact itself stays beneath the newer one, whose message may yet be rewound.
        fact = "" if new.text and not old.quoted else old.name
        found = list(strikes(other, batch.state, old, new))
        return [batch.add(replace(strike, fact=fact), masked=True) for strike in found]

    other.write(build)


def in_request_to_forget(journal: Journal, event: int, last: int, value: str) -> Iterator[Struck]:
    """The request and its reply may well repeat the value: "Forget that I live in Durban"."""
    for said in unread(journal, event - 1, last):
        if said.role == "user" and said.seq != event:
            return
        for part in parts_of(value):
            for words in sorted(_spellings(said.text, part)):
                yield Struck(event=said.seq, quote=words, fact="")


def _people(text: str) -> set[str]:
    return {"".join(found).casefold() for found in _OTHERS.findall(text)}


def _about(text: str, value: str, cues: set[str] | None, people: set[str]) -> list[str]:
    """The mentions of a value. With `cues`, only those in a sentence that has one of them.

    "My sister lives in Durban" stays true when the speaker moves, so a sentence that is only about
    somebody other than the fact's `people` is not a mention.
    """
    found = [sentence for sentence in _SENTENCE.split(text) if _spellings(sentence, value)]
    about = [
        sentence
        for sentence in found
        if (cues is None or cues & _stems(sentence))
        and (_people(sentence) <= people or _ONESELF.search(sentence))
    ]
    if about != found:  # Striking the word alone would strike its other uses in the message too.
        return about
    return sorted(_spellings(text, value))
