"""One session's log, arranged for asking what was known at each request."""

from bisect import bisect_left
from functools import cache
from typing import NamedTuple, TypeVar

from ..._assembly.report import report
from ..._base.caching import read_once
from ..._events import kinds
from ..._events.kinds import Payload, Record
from ..._formats import read
from ..._formats.parts import Message
from ..._session.journal import Journal
from ..._session.messages.reading import shown_status
from ..._settings.recipe import Recipe, recipe_from
from ..._state.lifetime import horizon
from ..._state.standing import Standing
from .matching import keys_of

P = TypeVar("P", bound=Payload)


class PastMessage(NamedTuple):
    seq: int
    role: str
    """A message's role; "definition" for instructions; "work" for what the application gave."""
    text: str


def words(message: Message) -> str:
    return "\n".join([message.text, *(call.arguments for call in message.calls)])


class Past:
    def __init__(self, journal: Journal) -> None:
        self.journal = journal
        self.records = list(journal.records())
        self.keys = cache(keys_of)
        """Kept no longer than this object, so that nothing outlives an erasure."""
        now = self.standing(len(self.records) + 1)
        self._own = own = [r for r in self.records if shown_status(r, now) != "side"]
        """Without side calls, which quote the conversation but are not meant to remember it."""
        self.requests = [
            r
            for r in own
            if isinstance(r.payload, kinds.Requested) and r.payload.purpose == "reply"
        ]
        self.forked = max((seq for seq, _ in self.all(kinds.Forked)), default=0)
        self._turns = [r.seq for r in own if isinstance(r.payload, kinds.UserSaid)]

    def all(self, kind: type[P], before: int | None = None) -> list[tuple[int, P]]:
        records = self.records if before is None else self.records[: before - 1]
        return [(r.seq, r.payload) for r in records if isinstance(r.payload, kind)]

    @read_once
    def expired(self) -> int:
        return horizon(self.journal.refresh().state, self.journal.clock())

    @read_once
    def sayings(self) -> list[PastMessage]:
        """As they were written, whatever became of them."""
        found = []
        for record in self._own:
            match event := record.payload:
                case kinds.Revised():
                    pass  # Nobody said it again.
                case kinds.Said() | kinds.Corrected() | kinds.Instructed() if event.items:
                    role = "definition" if isinstance(event, kinds.Instructed) else event.role
                    text = words(read(event.format, event.role, event.items))
                    found.append(PastMessage(record.seq, role, text))
                case kinds.Noted() | kinds.Provided(sort="retrieved" | "state") if event.text:
                    found.append(PastMessage(record.seq, "work", event.text))
        return found

    def question(self, request: int) -> PastMessage | None:
        """The user's message that a request was to answer."""
        said = (s for s in reversed(self.sayings) if s.seq < request and s.role == "user")
        return next(said, None)

    def turns(self, since: int, until: int) -> int:
        """How many messages the user sent in between."""
        return bisect_left(self._turns, until) - bisect_left(self._turns, since + 1)

    def recipe(self, at: int) -> Recipe:
        given = self.all(kinds.Configured, at)
        return recipe_from(given[-1][1].recipe) if given else Recipe()

    def standing(self, at: int) -> Standing:
        return Standing([record for record in self.records[: at - 1] if record.payload.target])

    def share(self, request: Record) -> float:
        assert isinstance(request.payload, kinds.Requested)
        return report(request.payload, {}).definition_share
