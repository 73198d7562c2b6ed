"""What a request draws from outside its session's state: facts, typed state, hits and the like."""

from collections.abc import Callable, Iterator
from typing import Any

from msgspec.structs import replace

from ..._assembly.assemble import Assembly
from ..._base.errors import InvalidInput
from ..._events.fingerprints import retrieved_name
from ..._events.kinds import Loan, Moved, Payload, Provided, Record
from ..._privacy.masking import Masker
from ..._settings.recipe import chosen, require_number, tightest
from ..._state.items import MOVE, Key, key_of
from ..._state.state import State
from ..._state.typed import shown
from ..._tokens.meter import Meter
from ..inputs import optional_text, text_of
from ..journal import Batch, Journal
from ..memory.conversations import catch_up_subject
from ..memory.facts import by_importance, dated, facts_in_force, latest_values
from ..memory.mentions import strikes
from ..memory.search import Hit, chosen_embedder, find, find_across, render
from ..messages.reading import Recalled
from ..typed.values import current
from . import borrowing
from .earlier_reads import earlier_read
from .policy import Move, Retry

_SHORT_QUOTE = 40


class Sources:
    """Does the I/O that assembling a request needs, and hands over the results as events."""

    def __init__(self, journal: Journal, move: Move | None = None, *, locked: bool = False) -> None:
        self._locked = locked
        self._loans: list[Loan] = []
        self._endings: list[Loan] = []
        self._journal = journal
        self._move = move
        self._looked_up: dict[int, Recalled | None] = {}
        self.masker: Masker | None = None
        """Holds the values that were taken out of what it handed over, for the vault."""

    def updates(self, state: State, meter: Meter) -> list[Payload]:
        values = {name: current(self._journal, state, name) for name in state.declared}
        # Another session of the subject may have no mask, so what it shares is masked here.
        self.masker = self._journal.masker(state)
        shown = {name: self.masker.value(value) for name, value in values.items()}
        facts = self._facts(state, meter, self.masker)
        borrowed = list(borrowing.updates(self._journal, state, meter.text))
        endings = [new.loans for new in borrowed if new.sort == "endings"]
        self._endings = (
            endings[0] if endings else borrowing.loans_of(self._journal, state, borrowing.ENDINGS)
        )
        outdated = borrowing.outdated_results(self._journal, state)
        moves = self._moves(state, shown, self.masker)
        return [*outdated, *borrowed, *facts, *_states(state, shown), *moves]

    def still_stand(self, state: State) -> bool:
        """Whether what it took from other conversations has not been erased or changed since."""
        return borrowing.still_stand(self._journal, state.subject, self._endings + self._loans)

    def _moves(
        self, state: State, values: dict[str, dict[str, Any]], masker: Masker
    ) -> list[Payload]:
        if self._move is None:
            return []
        move, old = self._move, state.work.get(MOVE)
        new = Moved(
            name=move.name,
            text=move.instruction or move.name,
            why=move.why,
            states=values,
            retry=isinstance(move, Retry),
        )
        new = masker.payload(new)
        return [] if old and old.text == new.text else [new]

    def _facts(self, state: State, meter: Meter, masker: Masker) -> list[Payload]:
        """The facts to show, as many as have room, as changes to those that are shown."""
        settings, budget = chosen(state.recipe.facts), tightest(state.recipe)
        there = {i.name: i.text for i in state.work.values() if i.sort == "fact"}
        wanted: dict[str, Provided] = {}
        quoted: dict[tuple[str, int | None, str], str] = {}
        facts = facts_in_force(self._journal, state) if settings else []
        if settings:
            room = min(settings.tokens, budget // 5 if budget else settings.tokens)
            for fact in by_importance(facts):
                # One sentence often stands for several facts, and is worth its room once.
                first = quoted.get((fact.session, fact.event, fact.text))
                value = f"see the words under {first}" if first else fact.text
                text = dated(masker.text(f"{fact.name}: {value}"), fact)
                if (cost := meter.text(text) + 1) > room:
                    continue
                room -= cost
                if fact.text.startswith('"') and len(fact.text) > _SHORT_QUOTE:
                    quoted.setdefault((fact.session, fact.event, fact.text), fact.name)
                own = fact.session == self._journal.name
                wanted[fact.name] = Provided(
                    name=fact.name,
                    sort="fact",
                    text=text,
                    sources=[fact.event] if own and fact.event else [],
                    origin=None if own else fact.session,
                )
        return [
            *(self._outdated(state) if settings and state.facts else ()),
            *(Provided(name=name, sort="fact") for name in there if name not in wanted),
            *(new for new in reversed(wanted.values()) if there.get(new.name) != new.text),
        ]

    def _outdated(self, state: State) -> Iterator[Payload]:
        """Strikes what was said here of a fact that another session has since replaced."""
        for name, (_, held) in latest_values(self._journal, state).items():
            if name in state.facts and (own := state.facts[name].value).text != held.value.text:
                done = self._journal.standing(self._journal.refresh().head).strikes
                for strike in strikes(self._journal, state, own, held.value):
                    if strike.quote not in done.get(strike.event, ()):
                        yield strike

    def bring_back(self, assembly: Assembly) -> bool:
        """Gives it what its reads that answer "unchanged" point to. Returns whether it took any."""
        pointers, roles = assembly.pointers()
        took = False
        for pointer in pointers:
            if pointer.outcome not in self._looked_up:
                self._looked_up[pointer.outcome] = earlier_read(self._journal, pointer, roles)
            if found := self._looked_up[pointer.outcome]:
                text = self.masker.text(found.text) if self.masker else found.text
                took |= assembly.restore(pointer, found.seq, text)
        return took

    def wanted(self, state: State) -> int:
        """A search is made once for each message of the user's, so that hits keep their place."""
        settings, last = chosen(state.recipe.search), state.steps[-1] if state.steps else None
        if settings is None or last is None or last.role != "user":
            return 0
        if any(item.sort == "found" for item in state.work.values()):
            return 0
        return settings.tokens

    def find(self, state: State, meter: Meter, tokens: int) -> Payload | None:
        journal, subject, settings = self._journal, _searched(state), chosen(state.recipe.search)
        if settings and (endings := state.work.get(borrowing.ENDINGS)):
            tokens = min(tokens, settings.tokens - meter.text(endings.text))
        if tokens <= 0 or not (subject or state.cut or state.gone):
            return None
        query = state.steps[-1].said[0].message.text
        if subject:
            hits, self._loans = find_across(
                journal,
                subject,
                query,
                tokens=tokens,
                count=meter.text,
                embed=chosen_embedder(journal),
                skip=_holds(state),
                shown=self._endings,
                # A masker of its own keeps another session's values out of this one's vault.
                mask=journal.masker(state).text,
                locked=self._locked,
            )
        else:
            hits = find(journal, query, tokens=tokens, count=meter.text, skip=_holds(state))
        if not hits:
            return None
        sources = [hit.event for hit in hits if hit.session == journal.name]
        text = render(hits, journal.name)
        return Provided(name="", sort="found", text=text, sources=sources, loans=self._loans)


def _searched(state: State) -> str | None:
    """The subject whose sessions are searched, if it is more than this one."""
    settings = chosen(state.recipe.search)
    return state.subject if settings and settings.scope == "subject" else None


def _states(state: State, values: dict[str, dict[str, Any]]) -> Iterator[Payload]:
    for name, declared in state.declared.items():
        old, text = state.work.get(Key("state", name)), shown(declared, values[name])
        if text != (old.text if old else None):
            yield Provided(name=name, sort="state", text=text)


def _holds(state: State) -> Callable[[int], bool]:
    """Whether the request has an event's words already."""
    held = {entry.seq for step in state.steps for entry in step.entries if not entry.blanked}
    notes = (note for page in state.pages for note in page.notes)
    held |= {note.event for note in notes if note.sort != "call" and "…" not in note.text}
    held |= {seq for item in state.work.values() if item.sort == "found" for seq in item.sources}
    return held.__contains__


def search(journal: Journal, query: str, tokens: int) -> list[Hit]:
    require_number("tokens", tokens, least=1, whole=True)
    state = journal.current().state
    query, count = journal.masker(state).text(query), Meter(journal.code.count, "", "").text
    if subject := _searched(state):
        embed = chosen_embedder(journal)
        return find_across(journal, subject, query, tokens=tokens, count=count, embed=embed)[0]
    return find(journal, query, tokens=tokens, count=count, skip=lambda seq: False)


def prepare_search(journal: Journal) -> None:
    """Indexes the other sessions that `search_beyond` will read, which it cannot do in a write."""
    if subject := _searched(journal.current().state):
        catch_up_subject(journal, subject, others=True)


def search_beyond(batch: Batch, query: str, tokens: int) -> tuple[list[Hit], list[Loan]]:
    """Finds what the request does not hold, and says which of it is from other sessions."""
    journal, state = batch.journal, batch.state
    mask, count = journal.masker(state).text, Meter(journal.code.count, "", "").text
    if not (subject := _searched(state)):
        return find(journal, mask(query), tokens=tokens, count=count, skip=_holds(state)), []
    shown = (borrowing.loans_of(journal, state, key) for key in (borrowing.ENDINGS, Key("found")))
    return find_across(
        journal,
        subject,
        mask(query),
        tokens=tokens,
        count=count,
        embed=chosen_embedder(journal),
        skip=_holds(state),
        shown=[loan for loans in shown for loan in loans],
        mask=mask,
        locked=True,
    )


def retrieved(text: str, cite: str | None) -> Provided:
    if not text_of("the retrieved text", text).strip():
        raise InvalidInput("the retrieved text is empty")
    cite = optional_text("cite", cite)
    return Provided(name="", sort="retrieved", text=text, origin=cite)


def provide(batch: Batch, new: Provided) -> Record:
    new = batch.masked(new)
    new = replace(new, name=retrieved_name(new.text, new.origin))
    old = batch.state.work.get(key_of(new.sort, new.name))
    return batch.fetch(old.seq) if old else batch.add(new)
