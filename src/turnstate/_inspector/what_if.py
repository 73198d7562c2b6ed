"""A session played again under another recipe, in a store of its own in memory."""

import time
from dataclasses import replace as changed
from typing import Any, NamedTuple

from msgspec.structs import replace

from .._events import kinds
from .._events.data import loads
from .._events.errors import Erased, InvalidInput, OverBudget
from .._events.kinds import Payload, Record, Requested
from .._events.recipe import Recipe
from .._session.journal import Journal
from .._session.requests import restore
from .._session.store import open as open_store
from .._stores.log import Head
from .._workset.standing import Standing
from .body import tools_of
from .figures import Point, points

MOST_REQUESTS = 300
MOST_SECONDS = 5
RECIPES = {
    "agent": Recipe.agent,
    "support": Recipe.support,
    "companion": Recipe.companion,
    "archive": Recipe.archive,
}
_AS_THEY_ARE = (
    *(kinds.Instructed, kinds.Cleared, kinds.ThreadOpened, kinds.Expired),
    *(kinds.Proposed, kinds.Approved, kinds.Completed, kinds.Moved),
)


class Outcome(NamedTuple):
    points: list[Point]
    asked: list[int]
    """The logged request that each point stands for."""
    stopped: str | None


def play(journal: Journal, head: Head, recipe: Recipe) -> Outcome:
    standing, deadline = journal.standing(head), time.monotonic() + MOST_SECONDS
    asked: list[int] = []
    stopped = None
    tools: dict[tuple[str, str], Any] = {}
    moved = {0: 0}  # Rebuilds come at other places, so every event gets another number.
    scale = 1.0
    with open_store(":memory:") as scratch:
        # The text is masked already, and the copy is gone before anything could expire.
        chat = scratch.session("what-if", changed(recipe, mask=None, retention=None))
        copy = chat._journal
        for record in journal.log.read(head.id, 1, head.seq):
            event = record.payload
            if len(asked) == MOST_REQUESTS or time.monotonic() > deadline:
                stopped = f"A replay ends after {MOST_REQUESTS} requests or {MOST_SECONDS} seconds."
                break
            if standing.status(record) not in (None, "corrected", "abandoned", "expired"):
                pass
            elif isinstance(event, Requested) and event.purpose == "reply":
                try:
                    if (key := (event.format, event.head)) not in tools:
                        tools[key] = tools_of(loads(restore(journal, record.seq)[1].data))
                    made = chat.request(
                        event.format, model=event.model, tools=tools[key], time=record.at
                    )
                except (OverBudget, Erased, InvalidInput) as error:
                    stopped = f"It ends at request #{record.seq}: {error}."
                    break
                asked.append(record.seq)
                scale = made._logged.estimate / max(event.estimate, 1)
            elif new := _carried_over(record, standing, moved, scale):
                copy.append(new, key=None, time=record.at)
            moved[record.seq] = copy.refresh().head.seq
        return Outcome(points(copy.log, copy.refresh().head), asked, stopped)


def _carried_over(
    record: Record, standing: Standing, moved: dict[int, int], scale: float
) -> Payload | None:
    """An event for the copy; None for what assembling will decide again."""
    event = record.payload
    correction = standing.corrections.get(record.seq)
    if isinstance(event, kinds.Said) and correction:
        assert isinstance(correction.payload, kinds.Corrected)
        event = replace(event, format=correction.payload.format, items=correction.payload.items)
    match event:
        case kinds.AssistantSaid():
            counted = event.usage and event.usage.input
            usage = kinds.Usage(input=round(counted * scale)) if counted else None
            return replace(event, request=event.request and moved[event.request], usage=usage)
        case kinds.ToolSaid():
            return None if event.repair else replace(event, sources=[])
        case kinds.Noted():
            return replace(event, source=event.source and moved[event.source])
        case kinds.Struck():
            return replace(event, event=moved[event.event])
        case kinds.ThreadClosed():
            return replace(event, opened=moved[event.opened], last=moved[event.last])
        case kinds.Provided(sort="state" | "retrieved"):
            return replace(event, sources=[])
        case kinds.Summarised():
            return replace(
                event,
                through=moved[event.through],
                lines=[replace(x, cites=tuple(moved[c] for c in x.cites)) for x in event.lines],
                retired=[(moved[seq], index) for seq, index in event.retired],
            )
        case kinds.FactsFound():
            facts = [replace(fact, event=fact.event and moved[fact.event]) for fact in event.facts]
            return replace(event, through=moved[event.through], facts=facts)
    return event if isinstance(event, (kinds.Said, *_AS_THEY_ARE)) else None
