"""What a request shows of the subject's other conversations, for as long as it stands there."""

from collections.abc import Callable, Iterator, Sequence

from ..._events.kinds import Excluded, Loan, Provided, ToolSaid
from ..._settings.recipe import chosen, tightest
from ..._state.items import Key
from ..._state.state import State
from ..journal import Journal
from ..memory.conversations import Conversations, Passage
from ..memory.search import hit_of, render

ENDINGS = Key("endings")
_LONGEST, _SHORTEST = 800, 40
"""Characters of each message."""


def loans_of(journal: Journal, state: State, key: Key) -> list[Loan]:
    item = state.work.get(key) if state.subject else None
    event = journal.fetch(item.seq).payload if item else None
    return event.loans if isinstance(event, Provided) else []


def still_stand(journal: Journal, subject: str | None, loans: Sequence[Loan]) -> bool:
    if not (subject and loans):
        return True
    with journal.log.database.reading():
        return [p.loan for p in Conversations(journal, subject).passages(loans)] == list(loans)


def outdated_results(journal: Journal, state: State) -> Iterator[Excluded]:
    """Takes out the search tool's results that repeat what has since changed at its source."""
    for step in state.steps if state.subject else ():
        calls = {entry.seq for entry in step.said}
        for result in step.results:
            if not result.void and not calls.isdisjoint(result.sources):
                event = journal.fetch(result.seq).payload
                loans = event.loans if isinstance(event, ToolSaid) else []
                if not still_stand(journal, state.subject, loans):
                    yield Excluded(event=result.seq, why="what it found has been taken back")


def updates(journal: Journal, state: State, count: Callable[[str], int]) -> Iterator[Provided]:
    """Chooses the endings for a first request, and takes back what has changed at its source."""
    if not state.subject:
        return
    if not still_stand(journal, state.subject, loans_of(journal, state, Key("found"))):
        yield Provided(name="", sort="found")
    settings, loans = chosen(state.recipe.search), loans_of(journal, state, ENDINGS)
    new = Provided(name="", sort="endings")
    if settings and settings.endings:
        if still_stand(journal, state.subject, loans) and (loans or state.asked):
            return
        with journal.log.database.reading():
            others = Conversations(journal, state.subject)
            endings = [others.passages(loans)] if loans else others.endings(settings.endings)
        budget = tightest(state.recipe)
        room = min(settings.tokens // 2, budget // 5 if budget else settings.tokens)
        new = _fitted(journal, state, endings, room, count) or new
    if loans or new.text:
        yield new


def _fitted(
    journal: Journal,
    state: State,
    endings: list[list[Passage]],
    room: int,
    count: Callable[[str], int],
) -> Provided | None:
    """Messages are shortened first, and then the oldest conversations are left out."""
    mask = journal.masker(state).text
    for kept in range(len(endings), 0, -1):
        passages = [passage for ending in reversed(endings[:kept]) for passage in ending]
        texts, size = [mask(passage.said.text) for passage in passages], _LONGEST
        while passages and size >= _SHORTEST:
            cut = (text if len(text) <= size else f"{text[:size]}…" for text in texts)
            text = render(list(map(hit_of, passages, cut)), journal.name)
            if count(text) <= room:
                loans = [passage.loan for passage in passages]
                return Provided(name="", sort="endings", text=text, loans=loans)
            size = size * 2 // 3
    return None
