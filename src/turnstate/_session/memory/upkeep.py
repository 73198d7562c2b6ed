"""`chat.maintain`: the model-backed steps that are due."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from ..._base.data import plain
from ..._base.errors import InvalidInput
from ..._events.kinds import Answered, Record, Setback
from ..._formats import DEFAULT_FORMAT
from ..._formats.parts import Outcome
from ..._formats.replies import decode, describe
from ..._memory.prompts import without_thinking
from ..._state.state import State
from ..events import Event
from ..journal import Batch, Journal, StateAtHead
from ..model_calls import Raised, Steps
from ..requests import assembling
from ..requests.request import Request
from ..typed.updates import update_job
from .extraction import facts_job
from .facts import outlive_replaced
from .jobs import Job, Unusable, Write, reread
from .noticing import notice_job
from .summaries import condense_job, summary_job

_Jobs = list[tuple[str, Callable[[Journal, State], Job | None]]]
_JOBS: _Jobs = [
    ("notice", notice_job),
    ("facts", facts_job),
    ("summary", summary_job),
    ("condense", condense_job),
]
_MOST_CALLS = 25
"""For each kind of step in one call. A long backlog is finished by later ones."""
_FIRST_WAIT, _LONGEST_WAIT = 12, 400


def steps(
    journal: Journal, format: str | None, model: str | None, params: Mapping[str, Any] | None
) -> Steps[list[Event]]:
    asked = journal.current().state.asked
    format = format or (asked.payload.format if asked else DEFAULT_FORMAT)
    model = model or (asked.payload.model if asked else "default")
    journal.require("Summary.check")
    wanted = assembling.ask(journal, format, model, None, params, False)
    ended: list[Event] = []
    jobs: _Jobs = [(f"state:{name}", partial(update_job, name)) for name in list(journal.models)]
    for purpose, make in jobs + _JOBS:
        for _ in range(_MOST_CALLS):
            seen = journal.current()
            job = None if _is_waiting(seen.state, purpose) else make(journal, seen.state)
            if job is None:
                break
            made: list[Request] = []

            def ask(batch: Batch, job: Job = job, made: list[Request] = made) -> list[Record]:
                if _still_holds(batch, job):
                    made.append(
                        assembling.maintenance_request(batch, wanted, job.purpose, job.prompt)
                    )
                return []

            journal.write(ask)
            if made:
                answer = yield made[0]
                ended += map(Event, _finish(journal, job, made[0], answer, seen, purpose))
                if not unerased(journal, seen):
                    return ended
                if job.afterwards:
                    job.afterwards()
    outlive_replaced(journal)
    return ended


def _is_waiting(state: State, purpose: str) -> bool:
    """After a failure a step waits for a number of events, which doubles each time."""
    failures, last = state.setbacks.get(purpose, (0, 0))
    wait: int = min(_FIRST_WAIT * 2 ** min(failures - 1, 16), _LONGEST_WAIT) if failures else 0
    return state.seq - last < wait


def unerased(journal: Journal, seen: StateAtHead) -> bool:
    head = journal.log.head(journal.name)
    return (head.id, head.epoch) == (seen.head.id, seen.head.epoch)


def _still_holds(batch: Batch, job: Job) -> bool:
    return reread(batch.journal, (item.seq for item in job.evidence)) == job.evidence


def _finish(
    journal: Journal, job: Job, request: Request, answer: Any, seen: StateAtHead, purpose: str
) -> Sequence[Record]:
    outcome: Outcome | None = None
    write: Write | str
    try:
        if isinstance(answer, Raised):
            raise Unusable(describe(answer.error))
        outcome = decode(request.format, plain(answer, "the response"))
        write = job.digest(journal.masker(seen.state).text(answer_text(outcome)))
    except (Unusable, InvalidInput) as problem:
        write = str(problem)

    def build(batch: Batch) -> list[Record]:
        if not unerased(journal, seen):
            return []  # The answer may repeat what was erased, so not even it is logged.
        if outcome:
            batch.add(answered(request, outcome))
        overtaken = batch.state.read.get(job.purpose) != seen.state.read.get(job.purpose)
        if overtaken or not _still_holds(batch, job):
            # Nobody is at fault, so the step itself does not have to wait.
            why = "another worker got there first" if overtaken else "its messages have changed"
            return [batch.add(Setback(purpose="discarded", request=request.id, why=why))]
        if isinstance(write, str):
            return [batch.add(Setback(purpose=purpose, request=request.id, why=write))]
        return [write(batch, request.id)]

    return journal.write(build)


def answered(request: Request, outcome: Outcome) -> Answered:
    return Answered(
        request=request.id,
        format=request.format,
        items=outcome.message.items,
        usage=outcome.usage,
        finish=outcome.finish,
    )


def answer_text(outcome: Outcome) -> str:
    if outcome.error is not None:
        raise Unusable(describe(outcome.error))
    if outcome.interrupted:
        raise Unusable("the answer was cut off")
    if not (text := without_thinking(outcome.message.text)).strip():
        raise Unusable("the answer was empty")
    return text
