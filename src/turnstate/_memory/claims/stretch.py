"""A stretch of conversation, read once: its terms, its dates and who its parties are."""

import re
from collections import Counter
from collections.abc import Sequence
from datetime import date as Date
from datetime import timedelta
from math import log
from typing import NamedTuple

from . import numbers
from .words import DAYS, Term, keys, plain, read, sentences, stem, terms

_NAME = r"([A-Z][a-z]{1,30})(?: ([A-Z][a-z]{1,30}))?"
_SELF = re.compile(rf"^{_NAME}: |\b(?:[Mm]y name is|I'm|I am|[Tt]his is|[Cc]all me) {_NAME}")
_OTHER = re.compile(rf"\b(?:Hi|Hey|Hello|Dear|Thanks|Thank you),? {_NAME}[,.!]")
_OPPOSITE = {"user": "assistant", "assistant": "user"}
_SHIFTS = {"yesterday": -1, "last night": -1, "tomorrow": 1, "day after tomorrow": 2}
_SHIFTS |= {"two days ago": -2, "three days ago": -3, "last month": -30, "next month": 30}
_SHIFTS |= {"last year": -365, "a year ago": -365, "next year": 365}


class Evidence(NamedTuple):
    seq: int
    role: str  # "user", "assistant", "tool" or "system"
    text: str
    at: float = 0  # seconds since 1970, or 0 where unknown
    speaker: str | None = None  # the message's name


class Utterance(NamedTuple):
    seq: int
    role: str
    turn: int  # counts changes of speaker, so that a run of tool calls puts nothing far apart
    sentences: list[tuple[str, list[Term]]]
    terms: list[Term]
    keys: set[str]
    dates: set[str]  # borne out by when it was said
    speaker: str | None


class Stretch:
    def __init__(self, evidence: Sequence[Evidence]) -> None:
        self.events: list[Utterance] = []
        self.parties: dict[str, Utterance] = {}  # a speaker's name, and where it is given
        self.roles: dict[str, str] = {}
        turn, speaker = 0, ""
        for event in evidence:
            if event.role in _OPPOSITE and event.role != speaker:
                turn, speaker = turn + 1, event.role
            text = plain(event.text)
            parts = [(sentence, terms(sentence)) for sentence in sentences(text)]
            name = terms(plain(event.speaker or ""))
            found = name + [term for _, part in parts for term in part]
            dates = _dates(event.at, text.lower())
            said = Utterance(
                event.seq, event.role, turn, parts, found, keys(found), dates, event.speaker
            )
            self.events.append(said)
            if event.role in _OPPOSITE:
                for term in name:
                    self.parties.setdefault(term.key, said)
                    self.roles.setdefault(term.key, event.role)
                self._meet(_SELF, text, said, event.role)
                self._meet(_OTHER, text, said, _OPPOSITE[event.role])
        self._counts = Counter(key for said in self.events for key in said.keys)

    def weight(self, key: str) -> float:
        """How well a term tells one event from the rest."""
        return log(1 + (len(self.events) + 1) / (self._counts[key] + 1))

    def _meet(self, pattern: re.Pattern[str], text: str, said: Utterance, role: str) -> None:
        for match in pattern.finditer(text):
            for name in filter(None, match.groups()):
                self.parties.setdefault(stem(name.lower()), said)
                self.roles.setdefault(stem(name.lower()), role)


def _day(day: Date) -> set[str]:
    return keys(read(f"{day.isoformat()} {DAYS[day.weekday()]}"))


def _dates(at: float, text: str) -> set[str]:
    if not 0 < at < 1e11:
        return set()
    today = Date(1970, 1, 1) + timedelta(seconds=at)
    found = keys(read(today.isoformat()))
    for years in re.findall(r"(\w{1,9}) years?\b", text):
        for number in numbers.numbers(years):
            if number.key[1:].isdigit():
                found.add(f"#{today.year - int(number.key[1:])}")
    for weekday, name in enumerate(DAYS):
        if name in text:
            back = (today.weekday() - weekday) % 7 or 7
            ahead = (weekday - today.weekday()) % 7 or 7
            for days in (-back,) if f"last {name}" in text else (-back, ahead):
                found |= _day(today + timedelta(days))
    for phrase, days in _SHIFTS.items():
        if phrase in text:
            if abs(days) == 365:
                found.add(f"#{today.year + days // 365}")
            elif abs(days) == 30:
                day = today.replace(day=15) + timedelta(days)
                found |= {numbers.MONTHS[day.month - 1], f"#{day.year}"}
            else:
                found |= _day(today + timedelta(days))
    for count, unit in re.findall(r"\bin (\w{1,9}) (day|week)s?\b", text):
        for number in numbers.numbers("1" if count == "a" else count):
            if number.key[1:].isdigit() and (days := int(number.key[1:])) < 1_000:
                found |= _day(today + timedelta(days * (7 if unit == "week" else 1)))
    return found
