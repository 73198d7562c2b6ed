"""Finds the requests and promises that a summary leaves out. English only."""

import re
from collections.abc import Sequence

from ..._formats.speakers import attribution
from .obligations import ACTIONS, COMMITS, TENTATIVE, is_obligation
from .stretch import Evidence, Stretch
from .words import Term, keys, read, stem

OMISSION = re.compile(r'The (?:user|assistant)(?: "[^"]*")? (?:asked|promised): "')
"""How the lines that are made here begin."""
_LONGEST_QUOTE = 240
_ASKS = re.compile(
    r"\b(?:(?:can|could|would|will) you(?! believe| imagine| ever| rather| like| say)|please"
    r"|(?:is it|would it be) possible|is there (?:a|any) way|help me|(?:want|need|like) you to"
    r"|remind me|don't forget|make sure)\b",
    re.I,
)
# These are as often small talk, so they count only with something that can be done for one.
_WISHES = re.compile(
    r"\b(?:(?:can|could|may) (?:i|we)|(?:i|we)(?:'d| would)(?: \w+)? (?:like|prefer)"
    r"|(?:i|we)(?: \w+)? (?:want|need)|i(?:'m| am| was) (?:looking|hoping) (?:to|for))\b",
    re.I,
)
_ORDERS = re.compile(
    r"(?:(?:also|and|then|now|just),? )?(?:cancel|change|book|send|delete|remove|add|update|refund"
    r"|fix|stop|schedule|move|find|reserve|transfer) (?:the|my|me|an?|it|that|this|all|our)\b",
    re.I,
)
_FILLER = re.compile(
    r"\b(?:let me|(?:'ll|will|to) (?:now |first |just |also )?(?:need|check|look|search|see"
    r"|retrieve|verify|calculate|proceed|have to|be (?:happy|glad|here)|help|assist|try))\b",
    re.I,
)
_SPEAKER = re.compile(r"\b(?:I|we)(?:'ll| will| promise| guarantee|(?:'m| am) going to)\b", re.I)
_DEEDS = ACTIONS | {stem(word) for word in ("return", "deliver", "receive", "contact", "exchange")}
_COURTESY = {stem(word) for word in ("help", "know", "proceed", "ahead", "possible", "great")}


def omissions(
    lines: Sequence[tuple[str, Sequence[int]]], evidence: Sequence[Evidence]
) -> list[tuple[str, tuple[int, ...]]]:
    """A quoting line for each request and promise that no line covers, most important first."""
    written = [(keys(read(line)), set(cites), is_obligation(line)) for line, cites in lines]
    missed: dict[frozenset[str], tuple[tuple[bool, bool, int], str, int]] = {}
    for said in Stretch(evidence).events:
        for sentence, found in said.sentences:
            about = frozenset(term.key for term in found) - _COURTESY
            deeds = about & _DEEDS
            if not about or not (opening := _opening(said.role, sentence, found, bool(deeds))):
                continue
            if any(
                len(about & has) >= len(about) * (0.3 if said.seq in cites else 0.6)
                and (deeds & has if deeds else owed)
                for has, cites, owed in written
            ):
                continue
            quote = sentence.replace('"', "'")
            if len(quote) > _LONGEST_QUOTE:
                quote = quote[:_LONGEST_QUOTE].rsplit(" ", 1)[0] + "..."
            if said.speaker:
                opening = opening.replace(said.role, attribution(said.role, said.speaker), 1)
            rank = (bool(deeds), said.role == "assistant", said.seq)
            missed[about] = (rank, f'{opening}: "{quote}"', said.seq)
    return [(line, (seq,)) for _, line, seq in sorted(missed.values(), reverse=True)]


def _opening(role: str, sentence: str, found: list[Term], deed: bool) -> str | None:
    if role == "user":
        asks = _ASKS.search(sentence) or _ORDERS.match(sentence)
        return "The user asked" if asks or (deed and _WISHES.search(sentence)) else None
    if role != "assistant" or sentence.endswith("?") or all(term.negated for term in found[-2:]):
        return None
    if _FILLER.search(sentence) or TENTATIVE.search(sentence):
        return None
    promises = _SPEAKER.search(sentence) or (deed and COMMITS.search(sentence))
    return "The assistant promised" if promises else None
