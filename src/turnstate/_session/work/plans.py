"""`chat.plan` and `chat.handoff`: what has been agreed, and whose turn it is to act."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ..._base.errors import Conflict, InvalidInput, NotFound
from ..._events.fingerprints import approval_intent, handoff_intent, plan_intent, plan_step_intent
from ..._events.kinds import Approved, Author, Completed, HandedOff, Proposed, Record
from ..._state.items import DRAFT
from ..events import Event, event
from ..inputs import name_of, optional_text, text_of
from ..journal import Batch, Journal
from ..messages.intake import instruct


@dataclass(frozen=True, kw_only=True)
class Revision:
    """One version of a plan, as returned by `Plan.approved` and `Plan.draft`."""

    revision: int
    """The version's number, which `Plan.approve` takes."""
    steps: tuple[str, ...]
    """The text of each step, in order."""
    done: frozenset[int] = frozenset()
    """The numbers of the finished steps, counting from 1."""


class Plan:
    """Proposes, approves and tracks a list of steps for the model to follow. It is `chat.plan`.

    Every request includes the approved plan until all its steps are done or another is approved.
    The latest draft is included too, marked as not approved.
    """

    def __init__(self, journal: Journal) -> None:
        self._journal = journal

    def propose(self, steps: Sequence[str], *, key: str | None = None) -> int:
        """Logs a draft of the plan, and returns its revision number for `approve`.

        If the steps are those of the current draft or the approved plan, nothing is written and
        that revision's number is returned.
        """
        listed = checked(steps)
        (record,) = self._journal.write(
            lambda batch: [propose(batch, listed, "application")],
            key=key,
            intent=plan_intent(listed),
        )
        assert isinstance(record.payload, Proposed)
        return record.payload.revision

    def approve(self, revision: int, *, by: str | None = None, key: str | None = None) -> Event:
        """Makes a proposed revision the approved plan, in place of any earlier one.

        `by` records who approved it. Raises `NotFound` if there is no such revision.
        """
        if type(revision) is not int:
            raise InvalidInput(f"revision must be a number from `propose`, not {revision!r:.60}")
        by = optional_text("by", by)

        def build(batch: Batch) -> list[Record]:
            if batch.state.plan and batch.state.plan.revision == revision:
                return [next(_live(self._journal, Approved.kind))]
            draft = _proposal(self._journal, revision).payload
            assert isinstance(draft, Proposed)
            return [batch.add(Approved(revision=revision, steps=draft.steps, by=by))]

        return event(self._journal.write(build, key=key, intent=approval_intent(revision, by))[0])

    def complete(self, step: int, *, key: str | None = None) -> Event:
        """Marks a step of the approved plan as done. Steps count from 1.

        Raises `Conflict` if no plan has been approved, and `NotFound` if it has no such step.
        """
        records = self._journal.write(
            lambda batch: [complete(batch, step, "application")],
            key=key,
            intent=plan_step_intent(step),
        )
        return event(records[0])

    def approved(self) -> Revision | None:
        """Returns the approved plan with its progress, or None if none has been approved."""
        plan = self._journal.current().state.plan
        return Revision(revision=plan.revision, steps=plan.steps, done=plan.done) if plan else None

    def draft(self) -> Revision | None:
        """Returns the proposal that is waiting for approval, or None if there is none."""
        item = self._journal.current().state.work.get(DRAFT)
        draft = item and self._journal.fetch(item.seq).payload
        if not isinstance(draft, Proposed):
            return None
        return Revision(revision=draft.revision, steps=tuple(draft.steps))


def checked(steps: object) -> list[str]:
    listed = list(steps) if isinstance(steps, list | tuple) else []
    if not listed or not all(isinstance(step, str) and step.strip() for step in listed):
        raise InvalidInput("a plan's steps must be a list of one or more texts")
    return [text_of("a step", step) for step in listed]


def _live(journal: Journal, kind: str) -> Iterator[Record]:
    head = journal.log.head(journal.name)
    return journal.standing(head).live(journal.log.backwards(head.id, [kind], head.seq))


def _proposal(journal: Journal, revision: int) -> Record:
    for record in _live(journal, Proposed.kind):
        if isinstance(record.payload, Proposed) and record.payload.revision == revision:
            return record
    raise NotFound(f"the plan has no revision {revision}")


def propose(batch: Batch, steps: list[str], by: Author) -> Record:
    journal, head, plan = batch.journal, batch.start.head, batch.state.plan
    steps = batch.masker.value(steps)
    # Even after a later draft: a handler that repeats its set-up must not lose the progress.
    if plan and list(plan.steps) == steps:
        return _proposal(journal, plan.revision)
    latest = next(_live(journal, Proposed.kind), None) if batch.state.draft else None
    if latest and isinstance(latest.payload, Proposed) and latest.payload.steps == steps:
        return latest
    # A rewound revision's number is not used again: someone may be about to approve it.
    last = next(journal.log.backwards(head.id, [Proposed.kind], head.seq), None)
    number = last.payload.revision if last and isinstance(last.payload, Proposed) else 0
    return batch.add(Proposed(revision=number + 1, steps=steps, by=by))


def complete(batch: Batch, step: object, by: Author) -> Record:
    plan = batch.state.plan
    if plan is None:
        raise Conflict("no plan has been approved")
    if type(step) is not int or not 1 <= step <= len(plan.steps):
        raise NotFound(f"the approved plan has steps 1 to {len(plan.steps)}, and no step {step!r}")
    if step in plan.done:
        earlier = _live(batch.journal, Completed.kind)
        return next(
            r for r in earlier if isinstance(r.payload, Completed) and r.payload.step == step
        )
    return batch.add(Completed(revision=plan.revision, step=step, by=by))


def hand_off(
    journal: Journal, role: str, instructions: str, default: bool, key: str | None
) -> Event | None:
    text = f"Your role is now: {name_of('role', role)}\n{text_of('instructions', instructions)}"
    new = HandedOff(name="role", to=role, items=[{"content": text.strip()}])
    intent = handoff_intent(role, instructions)
    records = journal.write(lambda b: instruct(b, new, default=default), key=key, intent=intent)
    return event(records[0]) if records else None
