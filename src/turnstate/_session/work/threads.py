"""`chat.thread`: a stretch of work that collapses into its finding."""

from typing import Literal

from ..._base.errors import Conflict, InvalidInput
from ..._events.fingerprints import thread_end_intent, thread_intent
from ..._events.kinds import Noted, Record, ThreadClosed, ThreadOpened
from ..events import Event, event
from ..inputs import name_of, optional_text, text_of
from ..journal import Batch, Journal
from .entries import note


class Thread:
    """A side task whose messages can later be replaced by its outcome. `chat.thread` returns it.

    Every message from when the thread is opened until it ends belongs to it. It has nothing to do
    with Python's threads.
    """

    name: str
    """The name that was given to `chat.thread`."""
    seq: int
    """The number of the event that opened the thread."""

    def __init__(self, journal: Journal, name: str, seq: int) -> None:
        self._journal = journal
        self.name = name
        self.seq = seq
        """The event that opened it."""

    def conclude(self, text: str, *, key: str | None = None) -> Event:
        """Ends the thread. Later requests have `text` in place of its messages.

        `chat.recall` can still return those messages. Raises `Conflict` if the thread has already
        ended.
        """
        return self._close("concluded", "finding", text_of("the conclusion", text), key)

    def abandon(self, *, lesson: str | None = None, key: str | None = None) -> Event:
        """Ends the thread as a dead end. Later requests have only `lesson`, if you give one.

        Its messages can no longer be recalled or found by search, and whatever was derived from
        them is dropped too, except for lessons. Raises `Conflict` if the thread has already ended.
        """
        return self._close("abandoned", "lesson", optional_text("lesson", lesson), key)

    def _close(
        self,
        outcome: Literal["concluded", "abandoned"],
        sort: str,
        text: str | None,
        key: str | None,
    ) -> Event:
        if text is not None and not text.strip():
            raise InvalidInput(f"the {sort} of the thread {self.name!r} is empty")

        def build(batch: Batch) -> list[Record]:
            state = batch.state
            if state.threads.get(self.name) != self.seq:
                raise Conflict(f"the thread {self.name!r} (event {self.seq}) is no longer open")
            # A message that nobody has answered yet is the start of what comes next.
            last = state.seq
            for step in reversed(state.steps):
                if step.role != "user" or step.seq < self.seq:
                    break
                last = step.seq - 1
            record = batch.add(ThreadClosed(opened=self.seq, last=last, outcome=outcome))
            if text is not None:
                taken = batch.state.entry(self.name)
                free = taken is None or (taken.sort, taken.text) == (sort, text)
                name = self.name if free else f"{self.name} #{self.seq}"
                note(batch, Noted(name=name, sort=sort, text=text))
            return [record]

        intent = thread_end_intent(outcome, self.name, text)
        return event(self._journal.write(build, key=key, intent=intent)[0])


def open_thread(journal: Journal, name: str, key: str | None) -> Thread:
    new = ThreadOpened(name=name_of("the thread's name", name))

    def build(batch: Batch) -> list[Record]:
        seq = batch.state.threads.get(batch.masked(new).name)
        return [journal.fetch(seq) if seq else batch.add(new)]

    (record,) = journal.write(build, key=key, intent=thread_intent(new.name))
    return Thread(journal, getattr(record.payload, "name", new.name), record.seq)
