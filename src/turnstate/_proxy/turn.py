"""One call's dealings with the log: the request to send, and what came of it. It sends nothing.

send `turn.body()`, and give the response to `take`, or each event of its stream to `add`
while turn.go_on(): do that again
if `turn.rewrites`, the caller gets `response()`, or the events from `add` and then from `end`
"""

from dataclasses import replace
from typing import Any

from .._base.data import dumps, loads
from .._events.kinds import Payload, Setback, Tombstone
from .._formats.parts import Outcome
from .._formats.record import Json
from .._formats.replies import decode, describe, gather
from .._session.internals import journal_of
from .._session.memory.upkeep import answered
from .._session.requests.assembling import ask
from .._session.requests.exchange import exchange
from .._session.requests.replies import identify, record
from .._session.requests.request import Request
from .._session.requests.rounds import Rounds, can_recall
from .._session.requests.verbatim import verbatim
from .._session.store import Store
from .._stores.log import Head
from .compaction import PATH, asks_for_compaction, shortened, with_conversation
from .incoming import Incoming, outgoing
from .masks import Masked
from .sessions import Placed
from .settings import Settings
from .showing import Showing
from .undoing import undone


class Turn:
    def __init__(self, placed: Placed, settings: Settings, arrived: Incoming) -> None:
        self._placed, call = placed, placed.call
        self._arrived = arrived.body
        self.chat, self._journal = placed.chat, journal_of(placed.chat)
        self._events: list[Json] = []
        self._response: Json = {}
        self._rounds: Rounds | None = None
        self._ended = False
        self.taken = False
        """Whether the latest request has had a whole response."""
        (head, state), masked = self._journal.current(), None
        if state.recipe.mask:
            rules = repr(state.recipe.mask), repr(settings.recipe.mask), state.known
            masked = Masked(call, self._journal.masker(state), rules)
            call = masked.call
        self._own = masked.body if masked else None
        """What goes in place of the caller's bytes, when the session does not assemble it."""
        compacting = asks_for_compaction(call)
        # The caller's list still holds what was taken back, and a summary would keep it.
        if compacting and not settings.observe and self._has_taken_back(head):
            if call.path.endswith(PATH):  # Its answer is no reply, so it cannot be a turn.
                self._own = self._as_assembled(call)
                call = replace(call, data=dumps(self._own))
            else:
                compacting = False
        self._assembled = not (compacting or settings.observe)
        self.request = self._compact(settings, call) if compacting else self._ask(settings, call)
        # Our requests stay small, so a client that goes by their usage would never compact.
        outgrown = self._assembled and len(call.data) > settings.max_body // 2
        assert call.wire.splice
        self.last_frame = call.wire.splice.last_frame
        self._tokens = len(call.data) // 4 if outgrown else 0
        self._showing = Showing(call.wire.splice, masked.values if masked else {}, self._tokens)

    def _has_taken_back(self, head: Head) -> bool:
        standing = self._journal.standing(head)
        if standing.exclusions or standing.corrections or standing.strikes:
            return True
        return any(isinstance(record.payload, Tombstone) for record in self._journal.records(1))

    def _as_assembled(self, call: Incoming) -> Json:
        with undone(self._journal.log, self._journal.name):
            assembled = loads(outgoing(exchange(self.chat, call.submission())))
        return with_conversation(call, call.body, assembled)

    def _ask(self, settings: Settings, call: Incoming) -> Request:
        given = call.submission()
        if settings.observe:
            return exchange(self.chat, replace(given, as_sent=self._own or self._arrived))
        if not (settings.recall and can_recall(given)):
            return exchange(self.chat, given)
        self._rounds = Rounds(self.chat, given)
        self._rounds.splice.sums = False
        return self._rounds.request

    def _compact(self, settings: Settings, call: Incoming) -> Request:
        """The session does not follow this list, so it is as it was if no summary comes of it."""
        if not settings.observe:
            self._own = shortened(call, self._own or call.body, settings.recipe) or self._own
        given = call.submission()
        wanted = ask(self._journal, given.format, given.model, given.tools, None, False)
        return verbatim(self._journal, wanted, self._own or self._arrived, "compaction")

    @property
    def rewrites(self) -> bool:
        """False says that the caller gets the provider's own bytes."""
        return self._rounds is not None or self._showing.changes

    def body(self) -> bytes | None:
        """What to send. None says that the caller's own bytes go."""
        if self._assembled:
            return outgoing(self.request)
        return dumps(self._own) if self._own else None

    def headers(self) -> dict[str, str]:
        own = {"x-turnstate-session": self.chat.id, "x-turnstate-request": str(self.request.id)}
        return own | ({"x-turnstate-usage": "whole-list"} if self._tokens else {})

    def take(self, response: Json) -> None:
        self._response, self._ended, self.taken = response, True, True
        self._placed.heard(response)
        if self._rounds:
            self._rounds.take(response)
        else:
            self._log(decode(self.request.format, response))
        self._placed.answered(self.request.id, self._showing.whole)

    def add(self, event: Json) -> list[Json]:
        """Takes one event of a stream, with no I/O, and returns those to pass on."""
        self._placed.heard(event.get("response"))
        if self._rounds:
            return [shown for one in self._rounds.add(event) for shown in self._showing.add(one)]
        self._events.append(event)
        return self._showing.add(event)

    def stop(self) -> None:
        """Logs a stream that has ended, in whatever way."""
        if self._rounds:
            self._rounds.stop()
        elif not self._ended:
            self._ended = True
            self._log(gather(self.request.format, self._events))
        self._placed.answered(self.request.id, self._showing.whole)

    def fail(self, error: Any) -> None:
        self._ended = True
        if self._rounds:
            self._rounds.fail(error)
        elif self.request.purpose == "reply":
            self.chat.fail(self.request, error)
        else:
            why = str(describe(error))
            self._append(Setback(purpose=self.request.purpose, request=self.request.id, why=why))

    def go_on(self) -> bool:
        """True if the reply did nothing but recall, and `body` is now the next request."""
        if not (self._rounds and self._rounds.go_on()):
            return False
        self.request, self.taken = self._rounds.request, False
        return True

    def response(self) -> Json:
        return self._showing.whole((self._rounds and self._rounds.response()) or self._response)

    def end(self) -> list[Json]:
        held = self._rounds.end() if self._rounds else []
        return [*(one for event in held for one in self._showing.add(event)), *self._showing.end()]

    def _log(self, outcome: Outcome) -> None:
        if self.request.purpose == "reply":
            record(self._journal, identify(self._journal, self.request), outcome)
        else:
            self._append(answered(self.request, outcome))

    def _append(self, event: Payload) -> None:
        self._journal.append(event, key=None, time=None)


def begin(store: Store, settings: Settings, call: Incoming) -> Turn:
    return Turn(Placed(store, settings, call), settings, call)
