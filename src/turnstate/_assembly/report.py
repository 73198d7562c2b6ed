"""What a request holds and what it leaves out, read from what was logged with it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from .._base.errors import NotFound, StoreError
from .._base.ranges import within
from .._events.kinds import (
    AssistantSaid,
    Corrected,
    Payload,
    Record,
    Requested,
    Revised,
    Rewound,
    Span,
    Summarised,
    Tombstone,
)
from .._state.delimit import handle
from .removal import Removal

LAYERS = ("tools", "instructions", "summary", "facts", "carried", "recent", "search", "tail")
_WORDS = {
    "sent": "sent whole",
    "later": "it came after this request",
    "record": "a record of what happened, not content for a model",
    "cut": "left out by a rebuild",
    "past": "left out long before this request",
    "excluded": "excluded",
    "corrected": "its correction is sent instead",
    "replaced": "replaced",
    "rewound": "rewound",
    "withheld": "withheld",
    "empty": "it has no content",
    "no_call": "it is a result whose call is not in the conversation",
    "call_left": "it is a result whose call was taken out",
    "tied": "it shares an id with a message that was taken out, and is not valid without it",
    "compacted": "the provider's compaction stands for it",
    "not_carried": "nothing in it can go to this provider",
    "digest": "it was cut at a rebuild, and the digest has an excerpt of it",
    "found": "it had been cut, and search brought it back",
    "summarised": "it was cut at a rebuild, and the summary cites it",
    "waiting": "none of its lines is shown: their messages are still there, or have been taken out",
    "passed": "it was only for an earlier turn",
    "no_room": "the request had no room for it",
    "unread": "the job of maintain that made this request did not read it",
    "dropped": "the caller took it out of its own list",
    "blanked": "the caller's own list has shortened it",
    "flagged": "flagged as an injected instruction",
    "expired": "it has expired",
    "erased": "it was erased",
    "table": "sent as a table, which has the same values in less room",
    "superseded": "a later result of the same call is sent instead",
    "rule": "one of the recipe's rules gave text to send instead",
    "struck": "sent without the words that stated a replaced value",
    "source_left": "the message that it came from was taken out",
    "concluded": "its thread was concluded",
    "abandoned": "its thread was abandoned",
    "done": "done",
    "removed": "removed",
    "restored": "it only said that an earlier result still holds, so that result was sent instead",
    "restored_in_part": "it only said that an earlier result still holds, so part of that was sent",
    "copied": "it had been cut, and a later result repeats it or part of it",
    "media": "sent without its images and attachments, to stay within the provider's limits",
    "oversized": "too large, so its start and end were sent",
}
# These cover whole stretches, so an event's own reason is the better answer.
_BROAD = {"concluded": 1, "abandoned": 1, "cut": 2, "expired": 2, "past": 3}


@dataclass(frozen=True, kw_only=True)
class Omission:
    """A range of events that a request left out or shortened, with the reason."""

    first: int
    """The number of the first event in the range."""
    last: int
    """The number of the last event in the range, inclusive."""
    reason: str
    """A short code, such as "cut" or "excluded". The manual's page on requests lists them."""
    by: int | None
    """The number of the event that caused this, such as a rebuild or an exclusion, if any."""


@dataclass(frozen=True, kw_only=True)
class Report:
    """The size of a request and what it leaves out, as given by `request.report`."""

    tokens: int
    """The number of input tokens, by `Recipe.count` or the built-in estimate."""
    budget: int | None
    """The most input tokens that the request was allowed, or None if there was no limit. Under
    `Recipe.history`, this is that figure plus the request's instructions and tools."""
    layers: Mapping[str, int]
    """The tokens in each part of the request, which add up to `tokens`. The keys are "tools",
    "instructions", "summary", "facts", "carried" (task, plan, decisions and excerpts of older
    messages), "recent" (messages sent word for word), "search" and "tail" (what changes often, such
    as open items and retrieved text)."""
    definition_share: float
    """The fraction of the input that is instructions, from 0 to 1."""
    expected_cached: int
    """How many tokens the provider is expected to read from its cache."""
    rebuild: int | None
    """If older messages were shortened for this request, the number of that rebuild's event."""
    unsummarised: tuple[int, int] | None
    """The first and last number of the events that were cut before `chat.maintain` summarised them,
    or None if the summary is not behind."""
    outgrown: tuple[str, ...]
    """The names of the `chat.state` records that are larger than their `share` of the budget. They
    are still sent whole."""
    left_out: tuple[Omission, ...]
    """The events that are not in the request."""
    shortened: tuple[Omission, ...]
    """The events that are in the request only in part."""


@dataclass(frozen=True, kw_only=True)
class Explanation:
    """Says whether one event is in one request, and why. `request.explain` returns it."""

    event: int
    """The number of the event."""
    sent: bool
    """True if the request includes the event, whole or in part."""
    whole: bool
    """True if the request includes the event unchanged."""
    reason: str
    """A short code, such as "sent" or "cut". The manual's page on requests lists them."""
    detail: str
    """The reason in words, to show to a person."""
    by: int | None = None
    """The number of the event that caused this, such as a rebuild or an exclusion, if any. If one
    rebuild left an excerpt of the message and a later one dropped that, it is the later one."""
    handle: str | None = None
    """If the content was cut only to save tokens, a reference such as "#12" with which
    `chat.recall` returns all of it."""

    def __str__(self) -> str:
        return f"event {self.event}: {self.detail}"


def report(request: Requested, account: Mapping[str, list[Any]]) -> Report:
    def omissions(name: str) -> tuple[Omission, ...]:
        spans = list(account.get(name, []))
        if name == "partial":
            spans += [Span(first, last, "digest") for first, last in account.get("noted", [])]
        spans.sort(key=lambda span: span[:2])
        return tuple(Omission(first=a, last=b, reason=why, by=by) for a, b, why, by in spans)

    tokens = sum(request.layers.values())
    return Report(
        tokens=tokens,
        budget=request.budget,
        layers={**dict.fromkeys(LAYERS, 0), **request.layers},
        definition_share=request.layers.get("instructions", 0) / max(tokens, 1),
        expected_cached=request.cached,
        rebuild=request.rebuild,
        unsummarised=next(iter(account.get("late", [])), None),
        outgrown=tuple(name for (name,) in account.get("outgrown", [])),
        left_out=omissions("gone"),
        shortened=omissions("partial"),
    )


def explain(
    record: Record,
    last: int,
    account: Mapping[str, list[Any]],
    fetch: Callable[[int], Record],
    removal: Callable[[Record], Removal],
) -> Explanation:
    """For a request that was assembled from the events up to `last`."""
    seq, event = record.seq, record.payload
    sent = within(seq, account.get("held", []))
    spans = [Span(*span) for span in account.get("partial" if sent else "gone", [])]
    span = _reason(spans, seq)
    if seq > last:
        span = Span(seq, seq, "later")
    elif not sent and _is_noted(record, spans, account.get("found", [])):
        sent, span = True, Span(seq, seq, "found")
    elif not sent and _is_noted(record, spans, account.get("copied", [])):
        sent, span = True, Span(seq, seq, "copied", span.by if span else None)
    elif not sent and _is_noted(record, spans, account.get("noted", [])):
        sent, span = True, Span(seq, seq, "digest", span.by if span else None)
    elif not sent and _is_noted(record, spans, account.get("cited", [])):
        span = Span(seq, seq, "summarised")
    elif sent:
        span = span or Span(seq, seq, "sent")
    elif isinstance(event, Tombstone):
        span = Span(seq, seq, event.reason)
    elif not event.for_model:
        span = Span(seq, seq, "record")
    elif isinstance(event, Corrected) and not (span and span.reason == "rewound"):
        # It shares the fate of the message that it corrects, unless a newer correction took over.
        others = [s for s in spans if not (s.reason == "corrected" and (s.by or 0) <= seq)]
        span = _reason(others, event.event) or Span(seq, seq, "past")
    if span is None and isinstance(event, Summarised):
        span = Span(seq, seq, "waiting")
    if span is None:
        raise StoreError(f"the request records no reason for leaving out event {seq}")

    cut = note_dropped = None
    if span.reason in ("cut", "past", "digest", "summarised", "found", "copied"):
        cut, note_dropped = removal(record)
    if cut and span.reason != "found":
        span = span._replace(reason="cut" if span.reason == "past" else span.reason, by=cut)

    reason, detail = span.reason.partition(":")[0], in_words(span.reason)
    if span.by is not None:
        cause = _cause(span.by, fetch)
        why = cause.withheld if isinstance(cause, AssistantSaid) else getattr(cause, "why", None)
        if isinstance(cause, Rewound) and cause.branch:
            detail, why = _elsewhere(cause), None if cause.resumes or cause.side else why
        elif isinstance(cause, Revised) and reason == "corrected":
            detail = "the caller's own list has another version of it, which is sent instead"
        detail += (f" (event {span.by})" if span.by != seq else "") + (f": {why}" if why else "")
    if note_dropped and reason in ("cut", "summarised"):
        detail += f"; a later rebuild (event {note_dropped}) dropped its excerpt from the digest"
        span = span._replace(by=note_dropped)
    recallable = reason in ("cut", "concluded", "summarised") or (sent and span.by is not None)
    return Explanation(
        event=seq,
        sent=sent,
        whole=reason == "sent",
        reason=reason,
        detail=detail,
        by=span.by,
        handle=handle(event.event if isinstance(event, Corrected) else seq) if recallable else None,
    )


def in_words(reason: str) -> str:
    part = reason.partition(":")[2]
    return f"sent without its {part}" if part else _WORDS.get(reason, reason)


def _is_noted(record: Record, gone: list[Span], noted: list[Any]) -> bool:
    """A note has the number of the first message, but the words of its latest correction."""
    event = record.payload
    seq = event.event if isinstance(event, Corrected) else record.seq
    corrections = [span.by or 0 for span in gone if (span.first, span.reason) == (seq, "corrected")]
    return within(seq, noted) and record.seq == max(corrections, default=seq)


def _reason(spans: list[Span], seq: int) -> Span | None:
    covering = [span for span in reversed(spans) if span.first <= seq <= span.last]
    return min(covering, key=lambda span: _BROAD.get(span.reason, 0), default=None)


def _elsewhere(turn: Rewound) -> str:
    if turn.side:
        return "this request is a side call, which has only its own messages"
    return f"it belongs to {'a side call or ' * turn.resumes}another branch of the conversation"


def _cause(seq: int, fetch: Callable[[int], Record]) -> Payload | None:
    try:
        return fetch(seq).payload
    except NotFound:
        return None  # The curation of a preview is not in the log.
