"""Events in words, for the command line and the inspector."""

import json
from collections.abc import Callable, Iterable
from typing import Any

from .._events import kinds
from .._formats import read
from .._session.events import Event
from .._session.internals import payload_of
from .._state.standing import Standing

_BRIEF = 70


def words(event: Event) -> str:
    """What a message says and calls; for another event, what happened."""
    calls = [f"{call.name}({call.raw_arguments})" for call in event.calls]
    said = "\n".join(filter(None, [event.text, *calls]))
    payload = payload_of(event)
    if describe := DESCRIBE.get(type(payload)):
        said = "\n".join(filter(None, [describe(payload), said]))
    if isinstance(payload, kinds.Said) and payload.recap:
        said = f"the caller's summary of earlier messages:\n{said}"
    data = event.data
    return said or json.dumps(data.get("items", data), ensure_ascii=False)


def tag(event: Event, standing: Standing) -> str | None:
    """The label for an event of the operator's timeline."""
    if event.status == "rewound" and standing.lines.tip_of(event.seq):
        return "other branch"
    return "side call" if event.status == "side" else event.status


def brief(text: str) -> str:
    text = " ".join(text.split(maxsplit=_BRIEF)[:_BRIEF])
    return text if len(text) <= _BRIEF else f"{text[: _BRIEF - 3]}..."


def _because(text: str, why: str | None) -> str:
    return f"{text}: {why}" if why else text


def _numbered(head: str, steps: list[str]) -> str:
    return "\n".join([f"{head}:", *(f"{n}. {step}" for n, step in enumerate(steps, 1))])


def _recipe(event: kinds.Configured) -> str:
    settings = [f"{name} {json.dumps(value)}" for name, value in event.recipe.items()]
    subject = [f"subject {event.subject}"] if event.subject else []
    return ", ".join(subject + settings) or "the default settings"


def _request(event: kinds.Requested) -> str:
    purpose = "" if event.purpose == "reply" else f"for {event.purpose}: "
    return f"{purpose}{sum(event.layers.values()):,} tokens to {event.model} ({event.format})"


def _rewind(event: kinds.Rewound) -> str:
    if event.side:
        return "a side call goes on" if event.resumes else "a side call starts"
    if event.resumes:
        return f"the conversation goes on from event {event.before - 1}"
    start = "a new branch from" if event.branch else "to"
    return _because(f"{start} before event {event.before}", event.why)


def _rebuild(event: kinds.Rebuilt) -> str:
    if event.curator == "caller":
        return f"older messages left: {event.why}"
    return f"{event.why}: from {event.before:,} to {event.after:,} tokens"


def _context(event: kinds.Provided) -> str:
    if event.text is None:
        return f"{event.sort} {event.name} is no longer sent"
    return f"{event.sort}{f' from {event.origin}' if event.origin else ''}: {event.text}"


def _derived(event: kinds.Derived, kept: Iterable[str]) -> str:
    rejected = [f"rejected ({item.why}): {item.text}" for item in event.rejected]
    return "\n".join([*(list(kept) or ["nothing new"]), *rejected])


def _summary(event: kinds.Summarised) -> str:
    lines = (f"{x.text} ({', '.join(f'#{cite}' for cite in x.cites)})" for x in event.lines)
    return _derived(event, lines)


def _facts(event: kinds.FactsFound) -> str:
    return _derived(
        event,
        (f"{f.name} removed" if f.text is None else f"{f.name}: {f.text}" for f in event.facts),
    )


def _state(event: kinds.Changed) -> str:
    values = (
        f"{event.name}.{field} = {json.dumps(change.value, ensure_ascii=False)}"
        for field, change in event.changes.items()
    )
    return _derived(event, values)


def _answer(event: kinds.Answered) -> str:
    text = read(event.format, "assistant", event.items).text if event.items else ""
    return _because(f"to request {event.request}", text)


def _scrubbed(event: kinds.Scrubbed) -> str:
    runs = ", ".join(str(a) if a == b else f"{a}-{b}" for a, b in event.events)
    return f"{event.reason}: {f'content of events {runs}' if runs else 'nothing to remove'}"


DESCRIBE: dict[type[kinds.Payload], Callable[[Any], str]] = {
    kinds.Configured: _recipe,
    kinds.Instructed: lambda e: "" if e.items else f"{e.name} withdrawn",
    kinds.HandedOff: lambda e: f"to {e.to}:",
    kinds.Failed: lambda e: f"request {e.request} failed: {e.error}",
    kinds.Excluded: lambda e: _because(f"event {e.event} {e.reason}", e.why),
    kinds.Corrected: lambda e: f"event {e.event} now reads:",
    kinds.Revised: lambda e: f"the caller's list now has this for event {e.event}:",
    kinds.Rewound: _rewind,
    kinds.Forked: lambda e: f"from {e.parent} at event {e.at}",
    kinds.Struck: lambda e: f'"{e.quote}" in event {e.event} has been replaced',
    kinds.Noted: lambda e: f"{e.sort} {e.name}: {e.text}",
    kinds.Cleared: lambda e: _because(f"{e.name} {'done' if e.done else 'removed'}", e.why),
    kinds.ThreadOpened: lambda e: f"{e.name} opened",
    kinds.ThreadClosed: lambda e: f"the thread of event {e.opened} was {e.outcome}",
    kinds.Proposed: lambda e: _numbered(f"revision {e.revision} from the {e.by}", e.steps),
    kinds.Approved: lambda e: _numbered(
        f"revision {e.revision} approved{f' by {e.by}' if e.by else ''}", e.steps
    ),
    kinds.Completed: lambda e: f"step {e.step} of revision {e.revision} done",
    kinds.Rebuilt: _rebuild,
    kinds.Provided: _context,
    kinds.Answered: _answer,
    kinds.Setback: lambda e: f"{e.purpose}: {e.why}",
    kinds.Summarised: _summary,
    kinds.FactsFound: _facts,
    kinds.Noticed: lambda e: _derived(e, [f"read up to event {e.through}"]),
    kinds.Requested: _request,
    kinds.Declared: lambda e: f"{e.name}, version {e.version}: {', '.join(e.fields)}",
    kinds.Changed: _state,
    kinds.Moved: lambda e: f"{e.name}: {e.text}",
    kinds.Missed: lambda e: f"forgotten{f' from event {e.source}' if e.source else ''}: {e.fact}",
    kinds.Described: lambda e: e.title or "no title",
    kinds.Expired: lambda e: "nothing before this reaches a request again",
    kinds.Tombstone: lambda e: f"{e.was}, {e.reason}",
    kinds.Scrubbed: _scrubbed,
}
