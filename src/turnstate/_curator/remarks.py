"""What follows from where things stand. Remarks have no subject, and so are made afresh."""

from collections.abc import Iterator, Sequence

from .._state.delimit import handle
from .actions import Action, fingerprint
from .notes import Source

_RECENT = 60
"""In events, of which a call takes about three."""
_MOST_FAILURES = 5


def remarks(
    shown: Sequence[Source],
    standing: Sequence[Source],
    failures: Sequence[Source],
    actions: Sequence[Action],
    now: int,
) -> Iterator[Source]:
    """`standing` includes what is not `shown`, and `actions` the calls that stay in the request."""
    files = [source for source in standing if source.sort in ("written", "edited", "deleted")]
    changed = {source.subject: source.event for source in files}
    changed |= {fingerprint(c.path): action.event for action in actions for c in action.applied}
    last_change = max(changed.values(), default=0)
    checks = [source.event for source in standing if source.sort == "check"]
    checks += [action.outcome for action in actions if action.checked]

    if stale := [s for s in shown if s.sort == "check" and s.times and s.event < last_change]:
        yield _remark(
            stale, "failed before later changes to files and was not run again, so it may pass now"
        )
    if checks and files and files[-1].event == last_change > max(checks):
        yield _remark(files[-1:], "was the last change to a file, and no check has run since")
    unmended = [
        source
        for source in failures
        if (source.times > 1 or now - source.event <= _RECENT)
        and not (source.file and changed.get(source.file, 0) > source.event)
    ]
    if unmended:
        yield _remark(
            unmended[-_MOST_FAILURES:],
            "failed, as noted above, and the same call has not worked since",
        )


def _remark(about: Sequence[Source], words: str) -> Source:
    events = tuple(source.event for source in about)
    heading = f"{', '.join(map(handle, events))} {words}"
    return Source(events[-1], about[-1].step, "remark", heading, section="status", cites=events)
