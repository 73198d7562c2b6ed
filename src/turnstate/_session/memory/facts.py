"""The facts about a person, gathered from their sessions, to list, correct and remove."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import overload

from msgspec.structs import replace

from ..._base.errors import InvalidInput, NotFound
from ..._events.fingerprints import subject_session
from ..._events.kinds import FactsFound, FactValue, Record
from ..._settings.privacy import seconds
from ..._settings.recipe import Recipe, chosen, recipe_data
from ..._state.lifetime import configured
from ..._state.shares import shares_facts
from ..._state.state import HeldFact, State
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
    """Who set the value: "model", or "application" if you corrected it."""
    session: str
    """The id of the session in which the value is logged."""
    event: int | None
    """The number of the message that it was taken from, or None if you corrected it."""
    quote: str | None
    """The user's words that support it, or None if you corrected it."""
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
    home = subject_session(subject or state.subject or "")

    def order(pair: tuple[str, HeldFact]) -> tuple[float, bool, bool]:
        return pair[1].value.at, pair[1].by != "model", pair[0] == home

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
            journal.code = source.code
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
                if self._subject:
                    _protect(batch, like, self._subject)
                return [batch.add(FactsFound(facts=[value], by="application"))]

            struck = list(strikes(source, like, old, value)) if old else []
            if source.name != journal.name:
                # The subject's own session has no messages to keep it from expiring, so the
                # conversation gets a copy, which lasts as long as the conversation does.
                pins = [h.value for h in state.facts.values() if h.value.pinned]
                copies = [*(pin for pin in pins if pin.name != name), value]
                source.write(lambda batch: [batch.add(FactsFound(facts=copies, by="application"))])
            (record,) = journal.write(build)
            for strike in struck:
                source.append(strike, key=None, time=None)
        self._facts = self._read()
        return Event(record)

    def _source(self, state: State, old: FactValue | None) -> Journal:
        """The conversation that holds the old value, or for a new fact the latest one."""
        journal = self._journal
        if not self._subject:
            return journal
        if old:
            held = _held(journal, state, self._subject)
            names = [s for s, h in held if (h.value.name, h.value.at) == (old.name, old.at)]
        else:
            names = [row[0] for row in journal.log.sessions(self._subject)]
        others = (self._journal_of(name) for name in names if name != journal.name)
        sharing = (other for other in others if shares_facts(other.refresh().state))
        return max(sharing, key=lambda other: other.refresh().state.touched, default=journal)


def _value(name: str, text: str) -> str:
    if not text_of("the fact", text).strip():
        raise InvalidInput(f"the value of {name!r} is empty; remove the fact instead")
    return " ".join(text.split())


def _protect(batch: Batch, source: State, subject: str) -> None:
    """A correction is masked, and expires, as the conversation that the fact came from is."""
    like = replace(configured(source), subject=subject)
    recipe = recipe_data(Recipe(mask=source.recipe.mask, retention=source.recipe.retention))
    new = replace(like, recipe=recipe, needs=[n for n in like.needs if n == "Mask.detector"])
    if new != configured(batch.state):
        batch.add(new)
        batch.masker = batch.journal.masker(batch.state)


def facts_of(journal: Journal, journal_of: Callable[[str], Journal]) -> FactList:
    state = journal.current().state
    if state.subject and shares_facts(state):
        return FactList(journal_of(subject_session(state.subject)), state.subject, journal_of)
    return FactList(journal, None, journal_of)
