"""Responses calls that name an earlier response instead of sending the history."""

from dataclasses import replace
from typing import Any

from .._base.data import dumps
from .._base.errors import NotFound
from .._events.kinds import AssistantSaid, Instructed, Said, ToolSaid
from .._session.journal import Journal
from .._stores import clues
from .callers import Caller
from .incoming import Incoming

_RESPONSES = "openai-responses"
_INSTRUCTED = "instructed"


class HistoryAtProvider(NotFound):
    """The log lacks a call's history, so the call can only be sent on as it is."""


def clues_for(caller: Caller, call: Incoming, ids: set[str]) -> dict[str, str]:
    if call.wire.name != _RESPONSES:
        return {}
    trail = _INSTRUCTED * bool(call.body.get("instructions"))
    return {caller.clue("response", id): trail for id in ids}


def resolve(caller: Caller, call: Incoming) -> tuple[Incoming, str | None]:
    """The call with its history written out, and the session in which that was found."""
    if call.wire.name != _RESPONSES:
        return call, None
    if call.body.get("conversation"):
        # Its items can be changed by other calls, and the provider must add this turn to them.
        raise HistoryAtProvider("the provider keeps the history of a call that has `conversation`")
    if not (previous := call.body.get("previous_response_id")):
        return call, None
    clue = caller.clue("response", previous)
    found = clues.find(caller.log, clue, taken=False) or clues.find(caller.log, clue, taken=True)
    if not found:
        raise HistoryAtProvider("the log has no response with this `previous_response_id`")
    name, _, seq, trail = found[0]
    body = {key: value for key, value in call.body.items() if key != "previous_response_id"}
    new = body.get("input") or []
    new = new if isinstance(new, list) else [{"role": "user", "content": new}]
    body["input"] = [*_history(caller.journal(name), seq, trail == _INSTRUCTED), *new]
    return replace(call, data=dumps(body)), name


def _history(journal: Journal, last: int, instructed: bool) -> list[Any]:
    """The list that the caller would have kept, up to and with a reply."""
    head = journal.refresh().head
    line = journal.standing(head).lines.ending_at(last).stretches(1, last)
    blocks: dict[str, list[Any]] = {}
    items: list[Any] = []
    for record in (r for stretch in sorted(line) for r in journal.log.read(head.id, *stretch)):
        event = record.payload
        if isinstance(event, Instructed) and (event.format == _RESPONSES or not event.items):
            blocks[event.name] = event.items
        elif isinstance(event, Said) and event.format == _RESPONSES:
            unseen = isinstance(event, AssistantSaid | ToolSaid) and event.unseen
            items += [] if unseen else event.items
    # A system message carries over to the next response, and `instructions` does not.
    carried = list(filter(None, blocks.values()))[instructed:]
    return [*(item for block in carried for item in block), *items]
