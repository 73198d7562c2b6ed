"""Taking out of the digest's material what later calls have made untrue, or only repeat."""

import re
from collections.abc import Iterable, Iterator, Sequence

from .._events.kinds import Note
from .actions import WORK_TREE, Action, fingerprint
from .notes import GAP, Source

_RESULTS = ("read", "record", "receipt", "result")
_REPEATING = ("receipt", "result", "record", "edit")
_SHORTEST_LINE = 12
_COUNT = re.compile(r"\A\((?:tried )?\d+ times\) ")


class Latest:
    """What some calls have replaced. Each table gives the last event that did so."""

    def __init__(self, actions: Iterable[Action], sources: Iterable[Source]) -> None:
        self.reads: dict[str, int] = {}
        self._succeeded: dict[str | None, int] = {}
        self._restated: dict[str | None, int] = {}
        self._files: dict[str | None, int] = {}
        self._lines: dict[str | None, dict[str, int]] = {}
        for action in actions:
            if action.supersedes:
                self.reads[action.subject] = action.outcome
            if action.result and not action.went_wrong:
                self._succeeded[action.subject] = action.outcome
            if action.check and action.result and action.output.refusal is None:
                self._restated[fingerprint("check", action.check)] = action.outcome
            if action.commit:
                self._files[fingerprint(WORK_TREE)] = action.event
            for change in action.applied:
                file = fingerprint(change.path)
                if change.how != "edited":
                    self._files[file] = action.event
                lines = {line: action.event for line in change.removed if line[_SHORTEST_LINE:]}
                # A search's hits name no one file, so they lose the lines of any.
                for key in (file, None):
                    self._lines.setdefault(key, {}).update(lines)
        for source in sources:
            if source.sort in ("plan", "instructions", "failure") and source.subject:
                self._restated[source.subject] = source.event

    def outdates(self, old: Source | Note) -> bool:
        if old.sort in _RESULTS and self.reads.get(old.subject or "", 0) > old.event:
            return True
        if old.sort in ("plan", "instructions", "output", "failure"):
            again = self._restated.get(old.subject, 0)
            worked = self._succeeded.get(old.subject, 0) if old.sort == "failure" else 0
            return max(again, worked) > old.event
        return old.section == "excerpts" and self._files.get(old.file, 0) > old.event

    def current(self, sources: Sequence[Source]) -> list[Source]:
        """What still holds of `sources`, with repeats counted."""
        # A failure waits for the next of its call to leave too, which then carries the count on.
        found = _counted([s for s in sources if not self._gone(s)])
        return [self._revised(s) if s.section == "excerpts" else s for s in found]

    def _gone(self, source: Source) -> bool:
        if source.sort == "failure":
            return self._succeeded.get(source.subject, 0) > source.event
        return self.outdates(source)

    def _revised(self, source: Source) -> Source:
        gone = self._lines.get(source.file)
        if not gone or gone.keys().isdisjoint(map(str.strip, source.lines)):
            return source
        lines = [GAP if gone.get(line.strip(), 0) > source.event else line for line in source.lines]
        return source._replace(lines=lines)


def _counted(sources: Sequence[Source]) -> Iterator[Source]:
    """A failure counts the earlier ones of its call. Other calls count only a run of their like."""
    tried: dict[str | None, int] = {}
    last = {source.subject: source for source in sources if source.sort == "failure"}
    run: list[Source] = []
    for source in sources:
        if source.sort == "failure" and source.subject:
            yield from _merged(run)
            run = []
            tried[source.subject] = times = tried.get(source.subject, 0) + source.times
            if source is last[source.subject]:
                yield _times(source, times, "tried ") if times > 1 else source
        elif source.sort not in _REPEATING:
            if source.section == "story":
                yield from _merged(run)
                run = []
            yield source
        elif run and _likeness(run[-1]) == _likeness(source):
            run.append(source)
        else:
            yield from _merged(run)
            run = [source]
    yield from _merged(run)


def _likeness(source: Source) -> object:
    return source.subject or source.event, _said(source), list(source.lines)


def _merged(run: Sequence[Source]) -> Iterator[Source]:
    yield from [_times(run[-1], sum(s.times for s in run), "")] if run[1:] else run


def _times(source: Source, times: int, verb: str) -> Source:
    at = source.heading.partition(" ")[0]
    return source._replace(heading=f"{at} ({verb}{times} times) {_said(source)}", times=times)


def _said(source: Source) -> str:
    """The heading without its handle and its count."""
    return _COUNT.sub("", source.heading.partition(" ")[2])
