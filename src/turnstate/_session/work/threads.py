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
    """Holds every step from when it was opened until it ends."""

    name: str
    seq: int

    def __init__(self, journal: Journal, name: str, seq: int) -> None:
        self._journal = journal
        self.name = name
        self.seq = seq
        """The event that opened it."""

    def conclude(self, text: str, *, key: str | None = None) -> Event:
        """Its steps leave the request, and this finding stands for them. They can be recalled."""
        return self._close("concluded", "finding", text_of("the conclusion", text), key)

    def abandon(self, *, lesson: str | None = None, key: str | None = None) -> Event:
        """Its steps leave, with all that was taken from them, and only the lesson stays."""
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
