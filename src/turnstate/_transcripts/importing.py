"""Writing a run into a session, so that doing it again adds only what is new.

Each message is written under a key made from its position. The store then tells a repeat from
other content, and does not bring back a message that was redacted in between.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from msgspec.structs import replace

from .._base.errors import Conflict, InvalidInput
from .._events.fingerprints import list_intent
from .._events.kinds import AssistantSaid, Record, Rewound
from .._formats import history_key, split
from .._formats.parts import Message
from .._session.journal import Batch, Journal
from .._session.messages import intake
from .calls import read_calls
from .runs import Call, Run

_KEY = "turnstate-import"
"""Version 0.1 wrote a whole run under this one key."""


class _Said(NamedTuple):
    message: Message
    opening: bool
    time: float | None
    call: Call | None


def log_run(journal: Journal, run: Run) -> list[int]:
    """The numbers of the run's events. Raises `Conflict` if the session has other content."""
    said = list(_said(run))
    start, events = _imported_whole(journal, run, [each.message for each in said])
    if not start and journal.log.head(journal.name).id and not _versions(journal, 0):
        raise Conflict("the session was not made by an import")
    rewound = False
    for index, each in enumerate(said[start:], start):
        versions = _versions(journal, index)
        version = len(versions) if rewound else max(len(versions) - 1, 0)
        try:
            events += _write(journal, each, index, version)
        except Conflict:
            if run.reader == "messages" or not _was_unfinished(journal, each, versions[-1]):
                raise
            rewind = Rewound(before=versions[-1][0], why="the log has more of this reply")
            journal.append(rewind, key=None, time=each.time)
            rewound = True
            events += _write(journal, each, index, version + 1)
    return events


def _key(index: int, version: int) -> str:
    return f"{_KEY}-{index}-{version}"


def _versions(journal: Journal, index: int) -> list[Sequence[int]]:
    """The events that each earlier import wrote for the message at this position."""
    found: list[Sequence[int]] = []
    session = journal.log.head(journal.name).id
    while used := journal.log.keyed(session, _key(index, len(found))):
        found.append(used[1])
    return found


def _was_unfinished(journal: Journal, said: _Said, events: Sequence[int]) -> bool:
    """Whether the logged message is the last reply, which the agent may still have been writing."""
    if not events or said.message.role != "assistant":
        return False
    end = journal.log.head(journal.name).seq
    kinds = (journal.fetch(seq).payload.kind for seq in range(events[0], end + 1))
    return next(kinds) == "assistant" and all(kind == "tool_result" for kind in kinds)


def _write(journal: Journal, said: _Said, index: int, version: int) -> list[int]:
    intent = list_intent("add", [said.message.items])
    build = partial(_add, said)
    records = journal.write(build, key=_key(index, version), intent=intent, time=said.time)
    return [record.seq for record in records]


def _add(said: _Said, batch: Batch) -> list[Record]:
    if said.opening:
        return intake.add(batch, [said.message])
    message = batch.masker.message(said.message)
    event = intake.said(message)
    if said.call is None or not isinstance(event, AssistantSaid):
        return [intake.append(batch, message)]
    model = None if said.call.model == "unknown" else said.call.model
    return [batch.add(replace(event, usage=said.call.usage, model=model), masked=True)]


def _imported_whole(journal: Journal, run: Run, messages: list[Message]) -> tuple[int, list[int]]:
    """How many of the messages are logged under the one key of old, and as which events."""
    used = journal.log.keyed(journal.log.head(journal.name).id, _KEY)
    if not used:
        return 0, []
    for reading in (messages, _as_written(run)):
        for count in (len(reading), len(used[1])):
            with suppress(Conflict):
                intent = list_intent("add", (message.items for message in reading[:count]))
                journal.write(lambda batch: [], key=_KEY, intent=intent)
                return count, list(used[1])
    raise Conflict("the session has other content")


def _as_written(run: Run) -> list[Message]:
    """Version 0.1 took an agent's file for a plain request, and kept its notes on each message."""
    body, key = run.node.value, history_key(run.format)
    if isinstance(body, dict) and isinstance(body.get(key), list):
        with suppress(InvalidInput):
            return intake.read_messages({**body, key: body[key][: len(run.history)]}, run.format)
    return []


def _said(run: Run) -> Iterator[_Said]:
    messages = intake.read_messages(run.body, run.format)
    outside = len(messages) - len(split(run.format, {history_key(run.format): run.history}))
    opening = len(intake.opening_of(messages))
    calls: Iterator[Call] = iter(())
    with suppress(InvalidInput):  # The messages are worth having without their calls.
        calls = iter(read_calls(run, sum(message.role == "assistant" for message in messages)))
    times = dict(enumerate(run.times))
    time = next((time for time in run.times if time is not None), None)
    position = 0
    for index, message in enumerate(messages):
        call = next(calls, None) if message.role == "assistant" else None
        if index >= outside and not message.joined:
            time = times.get(position) or (call.time if call else None) or time
            position += len(message.items)
        yield _Said(message, index < opening, time, call)
