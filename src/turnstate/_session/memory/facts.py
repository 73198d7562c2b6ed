"""The facts about a person, gathered from their sessions, to list, correct and remove."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from math import inf
from typing import overload

from msgspec.structs import replace

from ..._base.errors import InvalidInput, NotFound
from ..._events.fingerprints import fact_sessions, lasting_session, subject_session
from ..._events.kinds import FactsFound, FactValue, Record
from ..._settings.privacy import seconds
from ..._settings.recipe import Recipe, chosen, recipe_data
from ..._state.lifetime import configured, state_ends
from ..._state.shares import shares_facts
from ..._state.state import HeldFact, State
from ..._stores.subject_index import latest
from ..events import Event
from ..inputs import text_of
from ..journal import Batch, Journal
from ..subjects import subject_shares
from .mentions import strikes

_NAME_CHARS = 60
_DATE = re.compile(r" \(said \d{4}-\d\d-\d\d\)$")


@dataclass(frozen=True, kw_only=True)
class Fact:
    """Something that is known about the user, such as the city in which they live."""

    name: str
    """What the fact is about, such as "city". A newer fact replaces one of the same name."""
    text: str
    """The value, such as "Durban". If the model's wording could not be confirmed, it is the user's
    own words in quotation marks."""
    by: str
    """Who set the value: "model", or "application" if you set or corrected it."""
    session: str
    """The id of the session in which the value is logged."""
    event: int | None
    """The number of the message that it was taken from, or None if you gave the value."""
    quote: str | None
    """The user's words that support it, or None if you gave the value."""
    time: datetime
    """When the value was stated or corrected, in UTC."""
    pinned: bool = False
    """Whether you pinned it, so that it goes into requests first and the model cannot change it."""
    vital: bool = False
    """Whether the model marked it as vital for health or safety. It then goes in before others."""


def fact_name(name: str) -> str:
    return "_".join(re.findall(r"[^\W_]+", name.casefold()))[:_NAME_CHARS]


def by_importance(facts: Sequence[Fact]) -> list[Fact]:
    """Pinned facts, then vital ones, then the rest; the newest first within each."""
    return sorted(facts, key=lambda fact: (fact.pinned, fact.vital))[::-1]


def dated(line: str, fact: Fact) -> str:
    return f"{line} (said {fact.time:%Y-%m-%d})"


def value_in(line: str) -> str:
    """The value in a fact's line of a request."""
    return _DATE.sub("", line.partition(": ")[2])


def _held(journal: Journal, state: State, subject: str | None) -> list[tuple[str, HeldFact]]:
    sessions = [(journal.name, state.facts)]
    if subject or shares_facts(state):
        others = subject_shares(journal, subject or state.subject or "")
        sessions = [*((name, shared.facts) for name, shared in others), *sessions]
    return [(session, held) for session, facts in sessions for held in facts.values()]


def latest_values(
    journal: Journal, state: State, subject: str | None = None
) -> dict[str, tuple[str, HeldFact]]:
    """The last word on each name, with its session, oldest first. It may be a removal."""
    homes = {name: n for n, name in enumerate(fact_sessions(subject or state.subject or ""), 1)}

    def order(pair: tuple[str, HeldFact]) -> tuple[float, bool, int]:
        return pair[1].value.at, pair[1].by != "model", homes.get(pair[0], 0)

    latest: dict[str, tuple[str, HeldFact]] = {}
    for session, held in sorted(_held(journal, state, subject), key=order):
        name = held.value.name
        if held.by != "model" or name not in latest or not latest[name][1].value.pinned:
            latest.pop(name, None)
            latest[name] = session, held
    return latest


def in_force(value: FactValue, now: float) -> bool:
    return value.text is not None and (value.until is None or now < value.until)


def facts_in_force(journal: Journal, state: State, subject: str | None = None) -> list[Fact]:
    """The latest value of each name, oldest first."""
    latest = latest_values(journal, state, subject)
    return [
        Fact(
            name=name,
            text=held.value.text,
            by=held.by,
            session=session,
            event=held.value.event,
            quote=held.value.quote,
            time=datetime.fromtimestamp(held.value.at, UTC),
            pinned=held.value.pinned,
            vital=held.value.vital,
        )
        for name, (session, held) in latest.items()
        if held.value.text is not None
        and (held.value.until is None or in_force(held.value, journal.clock()))
    ]


class FactList(Sequence[Fact]):
    """A sequence of `Fact`, oldest first, with methods to add, correct and remove them.

    `store.facts` and `chat.facts` return it. It is read when you get it and after each change that
    you make through it, so get a new one to see changes made elsewhere.
    """

    def __init__(self, journal: Journal, subject: str | None, journal_of: Callable[[str], Journal]):
        self._journal, self._subject, self._journal_of = journal, subject, journal_of
        self._facts = self._read()

    def _read(self) -> list[Fact]:
        return facts_in_force(self._journal, self._journal.current().state, self._subject)

    def __len__(self) -> int:
        return len(self._facts)

    def __iter__(self) -> Iterator[Fact]:
        return iter(self._facts)

    @overload
    def __getitem__(self, index: int) -> Fact: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Fact]: ...
    def __getitem__(self, index: int | slice) -> Fact | Sequence[Fact]:
        return self._facts[index]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and self._facts == list(other)

    def __repr__(self) -> str:
        return repr(self._facts)

    def set(self, name: str, value: str, *, pinned: bool = False) -> Event:
        """Adds a fact, or changes the one with this name, and returns the logged event.

        The name is stored in lower case with underscores between its words. A pinned fact goes
        into requests before all others, and the model can neither replace nor remove it.

        A fact that a person's sessions share does not expire with any one of them. It goes when the
        last one does.
        """
        if not (key := fact_name(text_of("the fact's name", name))):
            raise InvalidInput(f"a fact's name needs a letter or a digit, and {name!r} has none")
        if not isinstance(pinned, bool):
            raise InvalidInput(f"pinned must be True or False, not {pinned!r:.60}")
        return self._set(key, _value(name, value), pinned)

    def correct(self, name: str, text: str) -> Event:
        """Changes the value of the fact with this name, and returns the logged event.

        The model can replace your value only with something that the user says later. Raises
        `NotFound` if there is no such fact.
        """
        return self._set(name, _value(name, text))

    def remove(self, name: str) -> Event:
        """Leaves the fact with this name out of later requests, and returns the logged event.

        The message that it came from stays in the log; `store.redact` deletes that. Raises
        `NotFound` if there is no such fact.
        """
        return self._set(name, None)

    def _set(self, name: str, text: str | None, pinned: bool | None = None) -> Event:
        """Without `pinned`, the fact must exist, and stays as pinned as it was."""
        journal = self._journal
        with journal.log.database.writing(journal.name):
            state, now = journal.current().state, journal.clock()
            last = latest_values(journal, state, self._subject).get(name)
            old = last[1].value if last and in_force(last[1].value, now) else None
            if old is None and pinned is None:
                raise NotFound(f"there is no fact {name!r}")
            source = self._source(state, old)
            home = self._home(name, adding=pinned is not None)
            home.code = source.code
            like = source.current().state
            at = max(now, last[1].value.at) if last else now
            if pinned is None:
                pinned = bool(old and old.pinned and text)
            settings = chosen(like.recipe.facts)
            lifetime = seconds(settings.lifetime) if settings else None
            if old and not old.pinned:
                lifetime = old.until - old.at if old.until else None
            until = at + lifetime if lifetime and not pinned else None
            vital = bool(old and old.vital)
            value = FactValue(name=name, text=text, at=at, pinned=pinned, vital=vital, until=until)

            def build(batch: Batch) -> list[Record]:
                if self._subject and like.seq:
                    _protect(batch, like, self._subject, expires=home is journal)
                elif self._subject and not batch.state.subject:
                    batch.add(replace(configured(batch.state), subject=self._subject))
                return [batch.add(FactsFound(facts=[value], by="application"))]

            struck = list(strikes(source, like, old, value)) if old else []
            if home is journal and source is not journal:
                # The subject's own session has no messages to keep it from expiring, so the
                # conversation gets a copy, which lasts as long as the conversation does.
                source.write(lambda batch: [batch.add(FactsFound(facts=[value], by="application"))])
            (record,) = home.write(build)
            for strike in struck:
                source.append(strike, key=None, time=None)
        self._facts = self._read()
        return Event(record)

    def _home(self, name: str, *, adding: bool) -> Journal:
        """Where a value is logged. What the application added stays apart from what can expire."""
        if not self._subject:
            return self._journal
        lasting = self._journal_of(lasting_session(self._subject))
        held = lasting.refresh().state.facts.get(name)
        return lasting if adding or (held and held.value.text is not None) else self._journal

    def _source(self, state: State, old: FactValue | None) -> Journal:
        """The conversation that holds the old value, or else the latest one."""
        journal, subject = self._journal, self._subject
        if not subject:
            return journal
        held = _held(journal, state, subject) if old else []
        names = [s for s, h in held if old and (h.value.name, h.value.at) == (old.name, old.at)]
        if holders := [self._journal_of(n) for n in names if n not in fact_sessions(subject)]:
            return max(holders, key=lambda other: other.refresh().state.touched)
        if old and lasting_session(subject) not in names:
            return journal
        newest = latest(journal.log.database, subject, 1)
        return self._journal_of(newest[0].name) if newest else journal


def _value(name: str, text: str) -> str:
    if not text_of("the fact", text).strip():
        raise InvalidInput(f"the value of {name!r} is empty; remove the fact instead")
    return " ".join(text.split())


def _protect(batch: Batch, source: State, subject: str, *, expires: bool) -> None:
    """A value is masked as the conversation is, and a correction also expires as it does."""
    like = replace(configured(source), subject=subject)
    retention = source.recipe.retention if expires else None
    recipe = recipe_data(Recipe(mask=source.recipe.mask, retention=retention))
    new = replace(like, recipe=recipe, needs=[n for n in like.needs if n == "Mask.detector"])
    if new != configured(batch.state):
        batch.add(new)
        batch.masker = batch.journal.masker(batch.state)


def outlive_replaced(journal: Journal) -> None:
    """Has a fact that the application added end no later than a value here that replaced it.

    Otherwise the older value would return when this conversation expires.
    """
    state = journal.refresh().state
    if not (state.subject and state.facts and shares_facts(state) and (ends := state_ends(state))):
        return
    lasting = Journal(journal.log, lasting_session(state.subject), journal.clock)

    def replaced(there: State) -> list[FactValue]:
        both = there.facts.keys() & state.facts.keys()
        pairs = ((there.facts[name].value, state.facts[name].value) for name in sorted(both))
        return [
            replace(old, until=ends)
            for old, new in pairs
            if old.text and not old.pinned and old.at < new.at and ends < (old.until or inf)
            if old.text.casefold() not in (new.text or "").casefold()
        ]

    def build(batch: Batch) -> list[Record]:
        found = FactsFound(facts=replaced(batch.state), by="application")
        return [batch.add(found, masked=True)] if found.facts else []

    if replaced(lasting.refresh().state):
        lasting.write(build)


def facts_of(journal: Journal, journal_of: Callable[[str], Journal]) -> FactList:
    state = journal.current().state
    if state.subject and shares_facts(state):
        return FactList(journal_of(subject_session(state.subject)), state.subject, journal_of)
    return FactList(journal, None, journal_of)
