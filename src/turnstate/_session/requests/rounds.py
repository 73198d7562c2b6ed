"""One call from a caller's list, during which turnstate answers the recall tool itself.

This logs and decides, and takes and gives plain JSON. Whoever drives it does the sending:

    rounds = Rounds(chat, submission)
    send `rounds.request`, and give the response to `take`, or each event of its stream to `add`
    while rounds.go_on(): do that again
    give the caller `rounds.response()`, or the events of `rounds.end()`

If sending fails, call `fail`. If a stream breaks or is left, call `stop`.
"""

from dataclasses import replace
from typing import Any

import msgspec

from ..._assembly.offered import RECALL_TOOL, offers_recall
from ..._base.data import plain
from ..._formats import wire_format
from ..._formats.parts import Outcome
from ..._formats.record import Json
from ..._formats.replies import decode, gather
from ..chat import Chat
from ..messages.unseen import Unseen
from ..work.model_tools import definitions
from .exchange import Submission, exchange
from .replies import identify, record

MOST_ROUNDS = 4
"""Replies that may only recall. The request after them does not offer the tool."""


def can_recall(given: Submission) -> bool:
    """False if the caller has a recall tool of its own, or if its call cannot be continued."""
    splice = wire_format(given.format).splice
    suits = splice is not None and splice.suits(dict(given.params or {}))
    return suits and not offers_recall(_tools(given))


def _tools(given: Submission) -> list[Any]:
    tools = plain(given.tools or [], "tools")
    return tools if isinstance(tools, list) else [tools]


class Rounds:
    def __init__(self, chat: Chat, given: Submission) -> None:
        """Follows the list and logs the first request. Ask `can_recall` before."""
        splice = wire_format(given.format).splice
        assert splice is not None
        self._chat, self.splice = chat, splice(RECALL_TOOL)
        added = definitions(given.format, [RECALL_TOOL])
        given = replace(given, tools=_tools(given), added_tools=added)
        self.request = exchange(chat, given)
        self._given = replace(given, history=None, instructions=None, retrieved=())
        self._responses: list[Json] = []
        self._events: list[Json] = []
        self._unseen = Unseen([])
        self._logged = False

    def take(self, response: Json) -> None:
        """Logs a whole response."""
        self._log(decode(self.request.format, response))
        self._responses.append(response)
        self._logged = True

    def add(self, event: Json) -> list[Json]:
        """Takes one event of a stream, with no I/O, and returns those to pass on."""
        self._events.append(event)
        return self.splice.add(event)

    def so_far(self, error: BaseException | None = None) -> None:
        """Logs what has arrived of a stream. If more follows, that takes its place."""
        if not self._logged:
            outcome = gather(self.request.format, self._events)
            self._log(msgspec.structs.replace(outcome, error=error) if error else outcome)

    def stop(self, error: BaseException | None = None) -> None:
        """Logs a stream that has ended, in whatever way."""
        self.so_far(error)
        self._logged = True

    def fail(self, error: Any) -> None:
        """Logs that the request got no reply."""
        self._logged = True
        self._chat.fail(self.request, error)

    def go_on(self) -> bool:
        """Ends a round. If its reply did nothing but recall, `request` becomes the next one."""
        self.stop()
        unseen = self._unseen
        if unseen.last_result is None or len(unseen.earlier) >= MOST_ROUNDS:
            return False
        given = replace(self._given, after=unseen.last_result)
        if len(unseen.earlier) + 1 == MOST_ROUNDS:
            given = replace(given, added_tools=())
        self.request = exchange(self._chat, given)
        self._unseen, self._events, self._logged = unseen.following(), [], False
        self.splice.next_round()
        return True

    def response(self) -> Json | None:
        """What the caller is to get. None says that the provider's own response will do."""
        if not self._unseen.earlier and not self._unseen.recalled:
            return None
        return self.splice.whole(self._responses)

    def end(self) -> list[Json]:
        """The last events of the caller's stream."""
        return self.splice.end()

    def _log(self, outcome: Outcome) -> None:
        journal = self._chat._journal
        self._unseen.read(outcome)
        record(journal, identify(journal, self.request), outcome, unseen=self._unseen)
