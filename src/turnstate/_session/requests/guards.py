"""`chat.respond`: a reply is checked before anyone sees it."""

from collections.abc import Callable, Sequence

from ..._assembly.assemble import Ask
from ..._base.data import plain
from ..._base.errors import Blocked, InvalidInput
from ..._events.kinds import AssistantSaid, Record
from ..._formats.parts import Outcome
from ..._formats.replies import decode
from ..._settings.recipe import require_number
from ..events import Reply
from ..inputs import optional_text
from ..journal import Journal
from ..model_calls import Raised, Steps
from . import assembling, replies
from .policy import Move, Retry

Guard = Callable[[Reply], str | None]
"""Returns why a reply must be withheld, or None."""

# The guard's own reason is not passed on: it may hold the very thing that must not be said.
_AGAIN = "A first reply broke the rules and was not shown. Keep to them more strictly."


def guarded(
    journal: Journal,
    wanted: Ask,
    move: Move | None,
    guards: Sequence[Guard],
    retries: int,
    fallback: str | None,
) -> Steps[Reply]:
    require_number("retries", retries, least=0, whole=True)
    optional_text("fallback", fallback)
    if not isinstance(guards, list | tuple) or not all(map(callable, guards)):
        raise InvalidInput("guards must be a list of functions")
    first = f"{move.instruction or move.name}\n" if move else ""
    again = Retry(move.name if move else "retry", first + _AGAIN)
    for attempt in range(retries + 1):
        told = again if attempt else move
        request = assembling.request(journal, wanted, journal.clock(), None, None, told)
        sent, response = replies.identify(journal, request), (yield request)
        if isinstance(response, Raised):
            replies.fail(journal, sent, response.error, None, None)
            raise response.error
        outcome = decode(wanted.format, plain(response, "the response"))
        why: str | None = "a guard raised an error"
        try:
            why = _objection(guards, outcome, journal.clock())
        finally:
            reply = replies.record(journal, sent, outcome, withheld=why)
        if why is None:
            return reply
    if fallback is None:
        raise Blocked(f"guards withheld {retries + 1} replies; the last because: {why}")
    return Reply(journal.append(AssistantSaid(items=[{"content": fallback}]), key=None, time=None))


def _objection(guards: Sequence[Guard], outcome: Outcome, now: float) -> str | None:
    message = outcome.message
    said = AssistantSaid(
        format=message.format, items=message.items, interrupted=outcome.interrupted
    )
    for guard in guards:
        why: object = guard(Reply(Record(0, now, said)))
        if why is not None:
            if not isinstance(why, str) or not why:
                name = getattr(guard, "__name__", type(guard).__name__)
                raise InvalidInput(f"the guard {name} returned {why!r:.40}, not a reason or None")
            return why
    return None
