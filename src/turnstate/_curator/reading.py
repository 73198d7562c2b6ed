"""Reading each step and each note once, so that a rebuild has only to choose among them.

All of it is a cache. It lives beside the state, in memory only, and changes no request.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from .._events.kinds import Note
from .._settings.tool_roles import ToolRole
from .._state.state import State
from .._state.steps import Step
from .._state.ties import with_last_results
from .._tokens.meter import Meter
from . import sources
from .actions import Action, actions
from .interface import Scene
from .notes import Source, reopened
from .passages import Passages, Weighed
from .tuning import Tuning

_MOST_STEPS = 400
"""Of a long history that leaves all at once, only so many of the newest calls are read."""
_MOST_SAID = 4_000
_AHEAD = 5_000
"""The most tokens that one request reads for a later rebuild, unless a single step has more."""
_WORTH_AHEAD = 32_000
"""With less than this in the request, a rebuild is quick, and may as well do its own reading."""


@dataclass
class _Shelf:
    """What is known of one step or note."""

    passages: dict[int, Passages] = field(default_factory=dict)
    """By the identity of the source, which its passages keep alive."""
    weighed: dict[str, Weighed] = field(default_factory=dict)
    done: bool = False


@dataclass
class _ReadStep:
    step: Step
    actions: list[Action] | None = None
    shelf: _Shelf = field(default_factory=_Shelf)
    sources: tuple[object, list[Source]] | None = None
    """With the circumstances under which they were made."""

    def is_of(self, step: Step) -> bool:
        """Thinking may have been marked as lost since, which changes nothing that is read."""
        old = self.step
        return old is step or (
            [id(entry.original) for entry in old.said] == [id(e.original) for e in step.said]
            and [*map(id, old.results)] == [*map(id, step.results)]
        )


class Reading:
    def __init__(self, meter: Meter, roles: Mapping[str, ToolRole], tuning: Tuning) -> None:
        self._meter, self._roles, self._tuning = meter, roles, tuning
        self.rules = meter.count, roles, tuning
        self._steps: dict[int, _ReadStep] = {}
        self._notes: dict[Note, Source] = {}
        self._shelves: dict[int, _Shelf] = {}
        """Those of the notes, by the identity of their sources."""
        self._cut: int | None = None

    @staticmethod
    def of(scene: Scene, tuning: Tuning) -> "Reading":
        """What has been read of this session so far, if that was by the same rules."""
        scratch, rules = scene.state.scratch, (scene.meter.count, scene.roles, tuning)
        known: Reading | None = scratch.reading
        if known is None or known.rules != rules:
            known = scratch.reading = Reading(scene.meter, scene.roles, tuning)
        return known

    def actions(self, steps: Sequence[Step]) -> list[Action]:
        found = []
        for step in with_last_results(steps[-_MOST_STEPS:]):
            known = self._step(step)
            if known.actions is None:
                known.actions = list(actions(step, self._roles))
            found += known.actions
        return found

    def _step(self, step: Step) -> _ReadStep:
        known = self._steps.get(step.seq)
        if known is None or not known.is_of(step):
            known = self._steps[step.seq] = _ReadStep(step)
        return known

    def sources(
        self, steps: Sequence[Step], made: Sequence[Action], stubs: Mapping[int, str], new: set[int]
    ) -> Iterator[Source]:
        """`stubs` has the texts that rules gave, and `new` the steps that leave unseen."""
        by_step: dict[int, list[Action]] = {}
        for action in made:
            by_step.setdefault(action.step, []).append(action)
        instructed, commanding = False, any(not action.name for action in made)
        for step in with_last_results(steps[-_MOST_SAID:]):
            calls, known = by_step.get(step.seq, []), self._step(step)
            how = instructed and step.role == "user", commanding, step.seq in new
            key = how, [stubs.get(action.outcome) for action in calls]
            if (found := known.sources) is None or found[0] != key:
                found = known.sources = key, list(sources.of_step(step, calls, stubs, *how))
                known.shelf = self._shelf_for(found[1])
            yield from found[1]
            instructed = any(action.announces for action in calls)

    def reopened(self, note: Note) -> Source:
        if (source := self._notes.get(note)) is None:
            source = self._notes[note] = reopened(note)
            self._shelves[id(source)] = self._shelf_for([source])
        return source

    def _shelf_for(self, found: Sequence[Source]) -> _Shelf:
        shelf = _Shelf()
        shelf.passages = {id(source): self._passages(source, shelf) for source in found}
        return shelf

    def _passages(self, source: Source, shelf: _Shelf) -> Passages:
        weighed = shelf.weighed.setdefault(source.sort, {})
        return Passages(source, self._meter, self._tuning, weighed)

    def passages(self, source: Source) -> Passages:
        """A source that has lost lines since it was read still shares its other passages."""
        step = self._steps.get(source.step)
        shelf = self._shelves.get(id(source)) or (step.shelf if step else _Shelf())
        return shelf.passages.get(id(source)) or self._passages(source, shelf)

    def forget(self, state: State) -> None:
        """Lets go of what has left the request."""
        self._cut, steps, shelves = state.cut, self._steps, self._shelves
        self._steps = {s.seq: known for s in state.steps if (known := steps.get(s.seq))}
        notes = (note for page in state.pages for note in page.notes)
        self._notes = {n: s for n in (*notes, *state.parked) if (s := self._notes.get(n))}
        kept = map(id, list(self._notes.values()))
        self._shelves = {key: shelf for key in kept if (shelf := shelves.get(key))}

    def ahead(self, scene: Scene) -> None:
        """Does a bounded share of the next rebuild's work, once that rebuild is in sight."""
        state, first = scene.state, self._cut is None
        if self._cut != state.cut:
            self.forget(state)
        # A process that makes only one request would gain nothing.
        if first or scene.size < max(_WORTH_AHEAD, self._tuning.read_ahead * scene.room):
            return
        state.scratch.is_full = True
        shelves = [self._shelves.get(id(self.reopened(n))) for p in state.pages for n in p.notes]
        steps, tokens = state.steps[-_MOST_STEPS:], _AHEAD
        for count, step in enumerate(steps):
            known = self._steps.get(step.seq)
            if not (known and known.shelf.done) and (tokens := tokens - self._meter.step(step)) < 0:
                steps = steps[: count + 1]
                break
        for _ in self.sources(steps, self.actions(steps), {}, set()):
            pass
        shelves += [known.shelf for step in steps if (known := self._steps.get(step.seq))]
        tokens = _AHEAD
        for shelf in (shelf for shelf in shelves if shelf and not shelf.done):
            for passages in shelf.passages.values():
                tokens -= passages.prepare()
            shelf.done = True
            if tokens < 0:
                break
