"""Following a list of messages that the caller keeps.

A list is a branch, not an overwrite. It is laid along the line of the log that it agrees with best
(`alignment`), which may be one that an earlier list left. If it parts from that line, a new line
starts there, and the old one stays to be come back to (`branches`). Then what is new is appended,
unless it is a copy of something that was removed (`removed`).

Nothing is read twice: the caller's items are remembered by their bytes (`caller_list`), and the
log's messages by their looks (`logged_list`). Both are only caches.
"""

from collections.abc import Hashable, Sequence
from itertools import takewhile
from typing import NamedTuple

from msgspec.structs import replace

from ..._base.ranges import ranges
from ..._curator.speech import passages_of
from ..._events.fingerprints import tools_head
from ..._events.kinds import Excluded, Note, Rebuilt, Record, Revised
from ..._formats import read
from ..._formats.parts import Message, ToolCall
from ..._formats.paths import put
from ..._settings.recipe import chosen
from ..._state.alignment import Aligner, Alignment, Logged, LoggedList
from ..._state.delimit import handle
from ..._state.likeness import canonical, rewords
from ..._state.messages import call_for
from ..._state.state import State
from ..events import message_of
from ..journal import Batch
from .branches import carry_entries, go_back, resume
from .caller_list import CallerList, History, Seen
from .intake import said
from .logged_list import ANY_RESULT, REDACTED, LoggedMessages
from .opening import for_another_job, opening_of, restate_opening
from .recalling import stand_in_look
from .redacted import marks_of
from .removed import Removed

_MOST_LINES = 4
"""How many other lines a list is tried against."""
NO_TOOLS = tools_head([])
_SUMMED_UP = "the caller put its own summary in their place"


class Job(NamedTuple):
    """What else a caller has said about its call, which shows whether it is a side call."""

    instructions: str | None
    has_tools: bool


class _Memory(NamedTuple):
    seen: Seen
    logged: LoggedMessages


class _Match(NamedTuple):
    found: Alignment
    line: LoggedList
    tip: int | None = None
    """None for the line that the session is on."""


def sync(batch: Batch, history: History) -> list[Record]:
    first = len(batch.records)
    follow(batch, history, None)
    return batch.records[first:]


def follow(batch: Batch, history: History, job: Job | None) -> int | None:
    """Makes the session that of the list. For a side call, it returns the tip to go back to."""
    return _Following(batch, history, job).run()


class _Following:
    def __init__(self, batch: Batch, history: History, job: Job | None) -> None:
        journal, state = batch.journal, batch.state
        own = chosen(journal.code.mask)
        mask = state.recipe.mask and (repr(state.recipe.mask), state.salt, own and own.detector)
        memory: _Memory = journal.lists or _Memory(Seen(mask), LoggedMessages(journal.log))
        journal.lists = memory = (
            memory if memory.seen.mask == mask else memory._replace(seen=Seen(mask))
        )
        self._batch, self._job, self._logged = batch, job, memory.logged
        self._given = given = CallerList(history, memory.seen, batch.masker)
        self._opening = opening_of(state, given)
        stand_in, skipped = hash(stand_in_look(batch)), len(self._opening)
        self._looks: list[Hashable | None] = [*[None] * skipped, *given.looks[skipped:]]
        if stand_in in given.looks:
            self._looks = [ANY_RESULT if look == stand_in else look for look in self._looks]
        self._committed = journal.standing(batch.start.head)
        self._standing = self._committed
        """That of the line which is being tried."""

    def run(self) -> int | None:
        batch, given = self._batch, self._given
        if not any(self._looks):
            self._append(Alignment(), Removed(batch, self._logged, self._committed))
            return None
        self._logged.catch_up(batch.start.head, self._committed, len(given) + 16)
        match, home, left = self._match(), batch.state.seq, batch.state
        found, side = match.found, self._is_side(match)
        if match.tip is not None:
            resume(batch, match.tip, "the caller came back to this list", side=side)
        if not found.replied and found.rewind is not None and self._is_recap(found):
            self._drop(1, batch.state.seq + 1, [])
            found, side = Alignment(), False
        elif found.rewind is not None:
            why = "a call beside the conversation" if side else "the caller's list was edited"
            go_back(batch, found.rewind, why, branch=True, side=side)
            if not found.agreed and not side and len(match.line.items) > 4:
                carry_entries(batch, left, 0)
        passed = takewhile(lambda item: item.optional, match.line.items[found.at :])
        removed = Removed(
            batch, self._logged, self._committed, {item.seq for item in passed if found.agreed}
        )
        if match.tip is not None:
            removed.reach_copies()
        self._follow_habits(found, match.line, removed)
        self._append(found, removed)
        return home if side else None

    # Finding the line

    def _match(self) -> _Match:
        best = self._on(None)
        if not self._logged.complete and (
            best.found.rewind is not None or not best.found.agreed or self._committed.lines.branched
        ):
            self._logged.read_all()
            best = self._on(None)
        for tip in self._other_tips(best.found):
            other = self._on(tip)
            if (other.found.agreed, other.found.rewind is None) > (
                best.found.agreed,
                best.found.rewind is None,
            ):
                best = other
        asked = self._batch.state.asked
        if (
            best.tip is None
            and best.found.agreed
            and not best.found.replied
            and asked
            and self._is_another_job()
        ):
            # A call that only quotes the person, such as one for a title, is not a trimmed list.
            first = next((item.seq for item in best.line.items if not item.optional), None)
            if (self._job and self._batch.state.instructions) or best.found.at > best.found.agreed:
                return _Match(Alignment(rewind=first), best.line)
        return best

    def _on(self, tip: int | None) -> _Match:
        logged = self._logged
        self._standing = self._committed if tip is None else self._committed.at_tip(tip)
        if REDACTED in logged.by_look:
            self._recognise_redacted()
        line = logged.current(self._standing) if tip is None else logged.line(self._standing)
        found = Aligner(line, self._looks, self._given.roles, self).align()
        if found.rewind is not None and not found.agreed and found.at == 0:
            found = Alignment(rewind=found.rewind)
        return _Match(found, line, tip)

    def _recognise_redacted(self) -> None:
        given, log = self._given, self._batch.journal.log
        for index, role in enumerate(given.roles):
            for mark in given.marks(index, lambda message: marks_of(log, message)):
                for seq in self._logged.by_look.get((role, mark), ()):
                    self._logged.alias(seq, given.looks[index])

    def _other_tips(self, found: Alignment) -> list[int]:
        """The lines that have the newest of the messages that this one lacks."""
        lines, tips = self._committed.lines, dict[int, None]()
        if not lines.branched:
            return []
        first = found.known if found.rewind is None and found.replied else 0
        for look in reversed(self._looks[first:]):
            for seq in self._logged.by_look.get(look, [])[: -_MOST_LINES - 1 : -1]:
                if self._committed.is_rewound(seq) and (tip := lines.tip_of(seq)):
                    tips[tip] = None
            if len(tips) >= _MOST_LINES:
                break
        return list(tips)[:_MOST_LINES]

    def rewords(self, logged: Logged, index: int) -> bool:
        record = self._standing.revisions.get(logged.seq) or self._batch.fetch(logged.seq)
        if (old := message_of(record.payload)) is None:
            # Only its place is left to know a redacted message by. Doubt must not bring it back.
            listed = any(look in self._looks for look in logged.looks if look != ANY_RESULT)
            return not listed and index + 1 < len(self._looks) and logged.role != "assistant"
        forms = (
            (old, message_of(self._batch.fetch(logged.seq).payload))
            if record.seq != logged.seq
            else (old,)
        )
        return any(form and rewords(form, self._given[index]) for form in forms)

    def was_cut_before(self, logged: Logged) -> bool:
        opener = self._standing.lines.opened_by(logged.seq)
        if opener is None or not opener.branch or opener.resumes:
            return False
        earlier = (seq for seq in self._logged.nodes if opener.before <= seq < logged.seq)
        return all(map(self._standing.is_rewound, earlier))

    # Side calls

    def _is_another_job(self) -> bool:
        texts = [message.text for message in self._opening]
        texts += [self._job.instructions] if self._job and self._job.instructions else []
        return for_another_job(self._batch.state, texts)

    def _is_side(self, match: _Match) -> bool:
        """A list for another job, unless it has become the conversation."""
        state, found, job = self._batch.state, match.found, self._job
        if job is None or state.asked is None:
            return False
        waiting = any(not call.repaired for call in state.open.values())
        if match.tip is not None and found.agreed:
            carried_on = found.replied and found.rewind is None
            return self._committed.lines.is_side(match.tip) and (waiting or not carried_on)
        if found.agreed or found.rewind is None:
            return False
        had_tools = state.asked.payload.head != NO_TOOLS
        if job.has_tools and not had_tools:
            return False  # The call for a title came first.
        return waiting or had_tools != job.has_tools or self._is_another_job()

    # The caller's habits

    def _is_recap(self, found: Alignment) -> bool:
        """Whether the list starts afresh from a summary, in known words or in the model's own."""
        steps, given = self._batch.state.steps, self._given
        last = (
            "".join(steps[-1].said[-1].original.text.split())
            if steps and steps[-1].role == "assistant"
            else ""
        )
        for index in range(found.known, min(found.known + 20, len(given))):
            if given.roles[index] == "user":
                text = "".join(given[index].text.split())
                quoted = (
                    len(last) > max(200, 0.6 * len(text))
                    and last[-200:] in text
                    and not self._is_another_job()
                )
                if quoted or any(sort == "recap" for sort, _ in passages_of(given[index])):
                    return True
        return False

    def _follow_habits(self, found: Alignment, line: LoggedList, removed: Removed) -> None:
        batch, given = self._batch, self._given
        standing = batch.standing
        for place, index in found.reworded:
            seq, message = line.items[place].seq, given[index]
            if line.items[place].optional or seq in standing.corrections:
                self._logged.alias(seq, given.looks[index])  # It stays removed in any wording.
            else:
                new = Revised(
                    event=seq, role=message.role, format=message.format, items=message.items
                )
                batch.add(new, masked=True)
        for seq in found.dropped:
            batch.add(Excluded(event=seq, reason="dropped"))
        if found.recap:
            logged = [
                batch.add(replace(said(given[n]), recap=True), masked=True)
                for n in found.recap
                if not removed.fate(given, n)
            ]
            self._drop(*found.replaced, logged)

    def _drop(self, first: int, before: int, recap: Sequence[Record]) -> None:
        """Takes out the steps that a summary stands for. Search and recall still find them."""
        state = self._batch.state
        steps = [s for s in state.steps if first <= s.seq and s.entries[-1].seq < before]
        runs = [(steps[0].seq, steps[-1].entries[-1].seq)] if steps else []
        place = steps[0].seq if steps else before
        notes = []
        for record in recap:
            message = message_of(record.payload)
            heading = f"{handle(record.seq)} the client's summary of what came before:"
            text = f"{heading}\n{message.text if message else ''}"
            notes.append(Note(event=record.seq, step=place, sort="recap", text=text))
        size = sum(state.asked.payload.layers.values()) if state.asked else 0
        dropped = [*runs, *ranges(record.seq for record in recap)]
        event = Rebuilt(
            why=_SUMMED_UP,
            by="application",
            curator="caller",
            dropped=dropped,
            notes=notes,
            before=size,
            after=0,
        )
        self._batch.add(event if recap else replace(event, since=0, end=0), masked=True)

    # What is new

    def _append(self, found: Alignment, removed: Removed) -> None:
        batch, given = self._batch, self._given
        # With no system message at all, the list was trimmed or leaves instructions to `instruct`.
        if self._opening:
            restate_opening(batch, self._opening)
        first = max(found.known, len(self._opening))
        for index in range(first, len(given)):
            message = given[index]
            if given.looks[index] is None and not _is_new(batch.state, message):
                continue
            if message.role == "assistant":
                _retire_interrupted(batch)
            elif message.role == "tool" and not call_for(
                batch.state, message.result.call_id, message.result.name
            ):
                message = _answering(batch.state, message, self._call_of(message, first))
            removed.append(given, index, message)
        if len(given) > len(self._opening) and given.roles[-1] != "assistant":
            # A retry. Sent again, the broken reply would be continued, and only its end come back.
            _retire_interrupted(batch)

    def _call_of(self, result: Message, known: int) -> ToolCall | None:
        replies = (
            n
            for n in range(known - 1, max(known - 64, -1), -1)
            if self._given.roles[n] == "assistant"
        )
        calls = (call for n in replies for call in self._given[n].calls)
        return next((call for call in calls if call.id == result.result.call_id), None)


def _is_new(state: State, message: Message) -> bool:
    """For a message that says nothing, such as reasoning alone, which alignment passes over."""
    latest = state.steps[-1].said if state.steps else ()
    return bool(message.parts) and all(e.original.items != message.items for e in latest)


def _retire_interrupted(batch: Batch) -> None:
    last = batch.state.steps[-1].entries[-1] if batch.state.steps else None
    if last and last.interrupted:
        batch.add(Excluded(event=last.seq, reason="replaced", why="it was interrupted"))


def _answering(state: State, message: Message, call: ToolCall | None) -> Message:
    """A result for a call that the log has under another id gets the log's id."""
    result = message.result
    if call is None or not result.id_at:
        return message
    wanted = call.name, canonical(call.arguments)
    for waiting in state.open.values():
        if (waiting.call.name, canonical(waiting.call.arguments)) == wanted:
            items = put(message.items, result.id_at, waiting.id)
            return read(message.format, "tool", items, message.joined)
    return message
