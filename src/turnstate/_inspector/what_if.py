"""A session played again under another recipe, in a store of its own in memory."""

import time
from dataclasses import replace as changed
from itertools import groupby
from typing import Any, NamedTuple

from msgspec.structs import replace

from .._analysis.figures import Point, points
from .._assembly.cache import usual_prices
from .._base.errors import Erased, InvalidInput, OverBudget
from .._events import fingerprints, kinds
from .._events.kinds import Configured, Payload, Record, Requested
from .._formats import history_key
from .._formats.cache_marks import marks_in
from .._session.internals import journal_of, raw_estimate
from .._session.journal import Batch, Journal
from .._session.store import open as open_store
from .._settings.recipe import Recipe, recipe_from
from .._state.standing import Standing
from .after_expiry import UnexpiredSession
from .body import settings_of, tools_of, unmarked

REQUESTS = 100
"""How many are replayed unless more are asked for: each costs what it cost to make."""
_MOST_SECONDS = 60
_FIRST = "These are the first {:,} requests. Ask for more to go further."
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


class Rerun(NamedTuple):
    points: list[Point]
    asked: list[int]
    """The logged request that each point stands for."""
    stopped: str | None


def logged_recipes(unexpired: UnexpiredSession) -> list[Recipe]:
    """The latest first, without repeats in a row."""
    latest = unexpired.standing.live(
        unexpired.log.backwards(unexpired.head.id, [Configured.kind], unexpired.head.seq)
    )
    recipes = (r.payload.recipe for r in latest if isinstance(r.payload, Configured))
    return [recipe_from(recipe) for recipe, _ in groupby(recipes)] or [recipe_from({})]


def logged_recipe(unexpired: UnexpiredSession) -> Recipe:
    return logged_recipes(unexpired)[0]


def as_logged(unexpired: UnexpiredSession, most: int) -> Rerun:
    """What unchanged settings give. A replay lacks the recipe's functions, so it could differ."""
    sent = [point for point in points(unexpired.log, unexpired.head) if not point.side]
    stopped = _FIRST.format(most) if len(sent) > most else None
    return Rerun(sent[:most], [point.seq for point in sent[:most]], stopped)


def play(unexpired: UnexpiredSession, recipe: Recipe, most: int) -> Rerun:
    standing, deadline = unexpired.standing, time.monotonic() + _MOST_SECONDS
    # Nothing after the last request could change a figure.
    last = next(
        unexpired.log.backwards(unexpired.head.id, [Requested.kind], unexpired.head.seq), None
    )
    asked: list[int] = []
    stopped = None
    cache = True
    moved = {0: 0}  # Rebuilds come at other places, so every event gets another number.
    scale = 1.0
    now = 0.0
    with open_store(":memory:", clock=lambda: now) as scratch:
        # The text is masked already, and the copy is gone before anything could expire.
        chat = scratch.session("what-if", changed(recipe, mask=None, retention=None))
        copy = journal_of(chat)
        written = copy.refresh().head.seq
        waiting: list[tuple[float, Payload]] = []
        for record in unexpired.log.read(unexpired.head.id, 1, last.seq if last else 0):
            event, now = record.payload, record.at
            if standing.status(record) not in (None, "corrected", "abandoned", "expired"):
                pass
            elif isinstance(event, Requested) and event.purpose == "reply":
                if len(asked) == most:
                    stopped = _FIRST.format(most)
                    break
                if time.monotonic() > deadline:
                    stopped = f"A replay ends after {_MOST_SECONDS} seconds."
                    break
                _write(copy, waiting)
                try:
                    body = unexpired.request(record.seq).body
                    # A request too short to cache has no marks either way, so it tells nothing.
                    least = (recipe.prices or usual_prices(event.format, event.model)).minimum
                    if event.estimate >= least:
                        cache = _was_marked(event, body, unexpired.journal.name)
                    made = chat.request(
                        event.format,
                        model=event.model,
                        tools=_given_tools(event, body),
                        params=settings_of(body),
                        cache=cache,
                    )
                except (OverBudget, Erased, InvalidInput) as error:
                    stopped = f"It ends at request #{record.seq}: {error}."
                    break
                asked.append(record.seq)
                written = made.id
                scale = raw_estimate(made) / max(event.estimate, 1)
            elif (
                isinstance(event, kinds.Rebuilt)
                and event.by == "application"
                and event.curator != "caller"
            ):
                _write(copy, waiting)
                written = chat.rebuild(why=event.why).seq
            elif new := _carried_over(record, standing, moved, scale):
                waiting.append((record.at, new))
            moved[record.seq] = written + len(waiting)
        return Rerun(points(copy.log, copy.refresh().head), asked, stopped)


def _was_marked(event: Requested, body: dict[str, Any], session: str) -> bool:
    """`cache=False` is not stored, and shows only in the want of marks."""
    places = (body.get("tools"), body.get("system"), body[history_key(event.format)])
    keyed = body.get("prompt_cache_key") == fingerprints.cache_key(session)
    return keyed or any(any(marks_in(items)) for items in places)


def _given_tools(event: Requested, body: dict[str, Any]) -> list[Any]:
    """Without the mark that was added to one of them, if any was."""
    tools = tools_of(body) or []
    return tools if fingerprints.tools_head(tools) == event.head else list(unmarked(tools))


def _write(copy: Journal, waiting: list[tuple[float, Payload]]) -> None:
    """In one batch, since each write copies the state, which is large before a first rebuild."""

    def build(batch: Batch) -> list[Record]:
        for at, payload in waiting:
            batch.at = at
            batch.add(payload)
        return []

    copy.write(build)
    waiting.clear()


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
        case kinds.Revised():
            gone = standing.has_left(event.event, event.role) or event.event in standing.corrections
            return None if gone else replace(event, event=moved[event.event])
        case kinds.Rebuilt(curator="caller"):
            notes = [
                replace(note, event=moved[note.event], step=moved.get(note.step, moved[note.event]))
                for note in event.notes
            ]
            return replace(
                event, dropped=[(moved[a], moved[b]) for a, b in event.dropped], notes=notes
            )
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
