"""Calls to the recall tool that turnstate answers by itself, and that the caller never sees.

The log has every reply as the model gave it. The caller's list has them joined into one message,
without those calls and their results.
"""

from collections.abc import Sequence

from msgspec.structs import replace

from ..._assembly.offered import RECALL_TOOL
from ..._events.kinds import AssistantSaid, Record
from ..._formats.parts import Message, Outcome, ToolCall
from ..events import message_of
from ..journal import Batch
from .recalling import result_of
from .redacted import mark_of


def as_held(replies: Sequence[Message]) -> Message:
    """The message that the caller has for these replies. Only its parts are right."""
    parts = (part for reply in replies for part in reply.parts)
    shown = (p for p in parts if not (isinstance(p, ToolCall) and p.name == RECALL_TOOL))
    return replace(replies[-1], parts=tuple(shown))


class Unseen:
    """What has to be logged with one reply of such a call."""

    def __init__(self, earlier: list[int]) -> None:
        self.earlier = earlier
        """The events of the replies before this one."""
        self.recalled = False
        self.goes_on = False
        """The reply is whole, and calls nothing but the recall tool."""
        self.last_result: int | None = None
        """Once such a reply is answered, the event that the next request follows."""
        self._reply = 0

    def read(self, outcome: Outcome) -> None:
        names = {call.name for call in outcome.message.calls}
        self.recalled = RECALL_TOOL in names
        self.goes_on = names == {RECALL_TOOL} and not outcome.interrupted and not outcome.error

    def following(self) -> "Unseen":
        return Unseen([*self.earlier, self._reply])

    def noted(self, batch: Batch, said: AssistantSaid) -> AssistantSaid:
        """The masked reply, with what it takes to know it in the caller's list."""
        if not self.recalled and not self.earlier:
            return said
        events = [*(batch.fetch(seq).payload for seq in self.earlier), said]
        held = as_held([message for event in events if (message := message_of(event))])
        mark = mark_of(batch.journal.log, held)
        return replace(said, unseen=self.recalled, follows=self.earlier, mark=mark)

    def answer(self, batch: Batch, reply: Record) -> None:
        self._reply = reply.seq
        for call in list(batch.state.open.values()):
            if call.event == reply.seq and call.call.name == RECALL_TOOL:
                result = batch.add(replace(result_of(batch, call), unseen=True))
                self.last_result = result.seq if self.goes_on else None
