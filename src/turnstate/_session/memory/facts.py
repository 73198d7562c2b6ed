"""The facts about a person, gathered from their sessions, to list, correct and remove."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import overload

from msgspec.structs import replace

from ..._base.errors import InvalidInput, NotFound
from ..._events.fingerprints import subject_session
from ..._events.kinds import FactsFound, FactValue, Record, Struck
from ..._settings.recipe import Recipe, recipe_data
from ..._state.lifetime import configured
from ..._state.outdated_words import locate_in
from ..._state.shares import shares_facts
from ..._state.state import HeldFact, State
from ..events import Event
from ..inputs import text_of
from ..journal import Batch, Journal
from ..subjects import subject_shares


@dataclass(frozen=True, kw_only=True)
class Fact:
    """Something that is known about the user, such as the city in which they live."""

    name: str
    """What the fact is about, such as "city". A newer fact replaces one of the same name."""
    text: str
    """The value, such as "Durban"."""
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


def facts_in_force(journal: Journal, state: State, subject: str | None = None) -> list[Fact]:
    """The latest value of each name, oldest first."""
    sessions = [(journal.name, state.facts)]
    if subject or shares_facts(state):
        others = subject_shares(journal, subject or state.subject or "")
        sessions = [*((name, shared.facts) for name, shared in others), *sessions]
    latest: dict[str, tuple[str, HeldFact]] = {}
    found = ((session, held) for session, facts in sessions for held in facts.values())
    for session, held in sorted(found, key=lambda pair: (pair[1].value.at, pair[1].by != "model")):
        latest.pop(held.value.name, None)
        latest[held.value.name] = session, held
    return [
        Fact(
            name=name,
            text=held.value.text,
            by=held.by,
            session=session,
            event=held.value.event,
            quote=held.value.quote,
            time=datetime.fromtimestamp(held.value.at, UTC),
        )
        for name, (session, held) in latest.items()
        if held.value.text is not None
    ]


class FactList(Sequence[Fact]):
    """A sequence of `Fact`, oldest first, with methods to correct and remove them.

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

    def correct(self, name: str, text: str) -> Event:
        """Changes the value of the fact with this name, and returns the logged event.

        The model can replace your value only with something that the user says later. Raises
        `NotFound` if there is no such fact.
        """
        if not text_of("the fact", text).strip():
            raise InvalidInput(f"the value of {name!r} is empty; remove the fact instead")
        return self._set(name, " ".join(text.split()))

    def remove(self, name: str) -> Event:
        """Leaves the fact with this name out of later requests, and returns the logged event.

        The message that it came from stays in the log; `store.redact` deletes that. Raises
        `NotFound` if there is no such fact.
        """
        return self._set(name, None)

    def _set(self, name: str, text: str | None) -> Event:
        with self._journal.log.database.writing(self._journal.name):
            old = next((fact for fact in self._read() if fact.name == name), None)
            if old is None:
                raise NotFound(f"there is no fact {name!r}")

            source = self._journal_of(old.session)
            self._journal.code = source.code

            def build(batch: Batch) -> list[Record]:
                if self._subject:
                    _protect(batch, source.refresh().state)
                value = FactValue(name=name, text=text, at=max(batch.at, old.time.timestamp()))
                return [batch.add(FactsFound(facts=[value], by="application"))]

            (record,) = self._journal.write(build)
            if old.event and old.quote and text != old.text:
                source.append(struck(old.event, old.quote, old.text), key=None, time=None)
        self._facts = self._read()
        return Event(record)


def _protect(batch: Batch, source: State) -> None:
    """A correction is masked, and expires, as the conversation that the fact came from is."""
    like = configured(source)
    recipe = recipe_data(Recipe(mask=source.recipe.mask, retention=source.recipe.retention))
    new = replace(like, recipe=recipe, needs=[n for n in like.needs if n == "Mask.detector"])
    if new != configured(batch.state):
        batch.add(new)
        batch.masker = batch.journal.masker(batch.state)


def struck(event: int, quote: str, value: str) -> Struck:
    """Only the old value, where it can be found: its sentence may hold other facts too."""
    return Struck(event=event, quote=locate_in([quote], value) or quote)


def facts_of(journal: Journal, journal_of: Callable[[str], Journal]) -> FactList:
    state = journal.current().state
    if state.subject and shares_facts(state):
        return FactList(journal_of(subject_session(state.subject)), state.subject, journal_of)
    return FactList(journal, None, journal_of)
