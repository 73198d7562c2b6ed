"""One rebuild: the steps that stay, and the three sections of the digest for the rest."""

from collections.abc import Iterable, Sequence
from itertools import takewhile

from msgspec.structs import replace

from .._events.kinds import Note
from .._state.digest import Page, introduced, paginate
from .._state.state import State
from .._state.summary import SPOKEN, covered
from .._state.ties import Ties, pinned
from .choose import Chooser
from .current import Latest
from .interface import Curation, Scene
from .keeping import RECENT, Keeping, digest_room, dropped, unseen
from .notes import Source, note, reopened
from .reading import Reading
from .remarks import remarks
from .speech import live_steps
from .status import status, subjects
from .tuning import Tuning
from .verdicts import verdicts

_WRAPPER = 30
_SMALLEST = 400
_SQUEEZED = 0.7
_LARGE = 0.25


def summarised_only(state: State) -> Curation:
    """With no budget, only the steps that the summary covers may leave."""
    steps, through = state.steps, covered(state)
    kept = {step.seq for step in steps[-(state.recipe.recent or RECENT) :]}
    kept |= {s.seq for s in steps if s.role == "system" or s.entries[-1].seq > through}
    kept |= {step.seq for step in live_steps(steps)}
    waiting = {call.step for call in state.open.values() if call.running}
    needed = [*(s for s in steps if s.seq in kept or s.seq in waiting), *pinned(steps)]
    kept = {step.seq for step in Ties(steps).whole(needed)}
    return Curation(dropped(steps, kept), [], [], None, 0)


def plan(scene: Scene, tuning: Tuning) -> Curation:
    return _Planner(scene, tuning).plan()


class _Planner:
    def __init__(self, scene: Scene, tuning: Tuning) -> None:
        self.state, self.meter, self.room, self.tuning = (
            scene.state,
            scene.meter,
            scene.room,
            tuning,
        )
        self.steps, self.warm = scene.state.steps, scene.warm
        self.reading = Reading.of(scene, tuning)
        self.reading.forget(self.state)
        self.actions = self.reading.actions(self.steps)
        self.verdicts = verdicts(self.steps, scene.rules)
        self.keeping = Keeping(scene, tuning, self.verdicts, self.actions)
        texts = {seq: v.stub for seq, v in self.verdicts.items() if v.stub is not None}
        new = {step.seq for step in unseen(self.steps)} - self.keeping.kept
        self.read = list(self.reading.sources(self.steps, self.actions, texts, new))
        self.latest = Latest(self.actions, self.read)
        self.keeping.stub_outdated(self.latest.reads)

    def plan(self) -> Curation:
        keeping = self.keeping
        # A large message is there only for a while, so the digest is chosen as if it were not.
        large = keeping.asked if keeping.asked > _LARGE * self.room else 0
        lasting = max(keeping.size - keeping.passing - large, 0)
        usual = min(digest_room(self.room, self.tuning), 0.97 * (self.room - lasting))
        frozen = self._frozen_pages(usual)
        notes = self._digest(frozen, usual, None)
        free = (self.room - keeping.size) * (_SQUEEZED if large else 1)
        if (size := self._size(frozen, notes)) > keeping.size + free:
            # What gives way now is parked, and returns at a later rebuild.
            if self._tokens(frozen) > _SQUEEZED * free:
                notes, frozen = [*(n for page in frozen for n in page.notes), *notes], []
            notes = self._squeezed(frozen, notes, free)
            size = self._size(frozen, notes)
        thawed = self.state.pages[len(frozen) :]
        since = thawed[0].position if thawed else None
        return Curation(
            dropped(self.steps, keeping.kept), keeping.stubs, notes, since, size, self._end()
        )

    def _end(self) -> int:
        """The position after all that has left."""
        left = (step.seq + 1 for step in self.steps if step.seq not in self.keeping.kept)
        return max(
            [*left, *(page.position + (page.section == "story") for page in self.state.pages)],
            default=0,
        )

    def _tokens(self, pages: Iterable[Page]) -> int:
        return sum(self.meter.entry(page.entry) for page in pages)

    def _size(self, frozen: Sequence[Page], notes: Sequence[Note]) -> int:
        pages = paginate(notes, sorted(self.keeping.kept), self._end(), 0)
        return self.keeping.size + self._tokens(introduced([*frozen, *pages], self.state.recall))

    def _story_room(self, tokens: float) -> float:
        """The story may have it all, unless there is code or output to quote."""
        pages = self.state.pages
        others = any(s.section == "excerpts" for s in self.read)
        others |= any(page.section == "excerpts" for page in pages)
        return tokens * (1 - self.tuning.excerpts * others)

    def _frozen_pages(self, tokens: float) -> list[Page]:
        """The pages of the story that stay as they are, and so stay cached."""
        state, keeping = self.state, self.keeping
        parked = (n.step for n in state.parked if n.section == "story")
        first_parked = min(parked, default=state.seq + 1)

        def stays(page: Page) -> bool:
            whole = page.section == "story" and page.notes[-1].step < first_parked
            return whole and not any(map(self.latest.outdates, page.notes))

        frozen = list(takewhile(stays, state.pages))
        # Pages are replaced from a position on, so those that share one go together.
        while frozen and any(p.position == frozen[-1].position for p in state.pages[len(frozen) :]):
            frozen.pop()
        if not frozen:
            return []
        # A former request among the pages waits for them: moving it would cost the cache.
        among = [s for s in self.steps if s.seq < frozen[-1].position and s.seq not in keeping.kept]
        size = self._tokens(frozen) + self.meter.steps(among)
        # Old pages must not keep out what was said since, which matters more.
        full = size + self._next_page(frozen[-1].position) > self._story_room(tokens)
        if full or keeping.size + size > self.room * 0.97 or any(s.role != "user" for s in among):
            return []
        for step in among:
            keeping.keep(step)
        return frozen

    def _next_page(self, after: int) -> float:
        """Roughly the tokens that the story needs for the steps that leave now."""
        kept, through = self.keeping.kept, covered(self.state)
        new = (s for s in self.read if s.step > max(after, through) and s.step not in kept)
        shares = ((self.tuning.weight(s.sort).share, s) for s in new if s.section == "story")
        return sum(share * (len(s.heading) + sum(map(len, s.lines))) for share, s in shares) / 3.5

    def _leaving(self) -> int:
        return self.meter.steps(step for step in self.steps if step.seq not in self.keeping.kept)

    def _material(self, frozen: Sequence[Page]) -> tuple[list[Source], list[Source], list[Source]]:
        """What may be noted, what the request holds anyway, and where things stand."""
        kept, through = self.keeping.kept, covered(self.state)
        shortened = {stub.event for stub in self.keeping.stubs if stub.why != "table"}
        notes = [n for page in self.state.pages[len(frozen) :] for n in page.notes]
        notes += self.state.parked
        # A note that was shortened for lack of room gives way to its parked self.
        fuller = {(n.event, n.sort, n.subject, n.file) for n in notes if n.parked}
        old = [
            self.reading.reopened(n)
            for n in notes
            if n.parked or (n.event, n.sort, n.subject, n.file) not in fuller
        ]
        held = [self.reading.reopened(n) for page in frozen for n in page.notes]
        held += [s for s in self.read if s.step in kept and s.event not in shortened]
        # What was said needs no note where the summary covers it.
        new = [
            s
            for s in self.read
            if s.step not in kept and (s.event > through or s.sort not in SPOKEN)
        ]
        leaving = sorted([s for s in old if s.section != "status"] + new, key=lambda s: s.step)
        left = [action for action in self.actions if action.step not in kept]
        standing = status([source for source in old if source.section == "status"], left)
        return sorted(self.latest.current(leaving), key=lambda s: s.step), held, standing

    def _digest(
        self, frozen: Sequence[Page], tokens: float, given: Sequence[Note] | None
    ) -> list[Note]:
        """The notes that follow `frozen`, chosen from the steps or from `given`."""
        tuning = self.tuning
        leaving, held, standing = self._material(frozen)
        if given is not None:
            leaving = [self.reading.reopened(n) for n in given if n.section != "status"]
        else:
            before = (
                self._tokens(self.state.pages) + sum(len(n.text) for n in self.state.parked) // 3
            )
            tokens = min(tokens, before + max(tuning.most * self._leaving(), _SMALLEST))
        stands, parked = self._standing(standing, tuning.status * max(tokens, 1_200), tokens)
        chooser = Chooser(leaving, [*held, *stands], self.state.seq, self.reading.passages, tuning)
        chooser.count_uses(filter(self.latest.outdates, self.read))
        have, known = self._tokens(frozen), set(chooser.held)
        free = tokens - have - sum(self.meter.text(note(s).text) + 1 for s in stands) - _WRAPPER
        story_room = self._story_room(tokens)
        if not frozen and self.state.pages and given is None and tokens > tuning.small:
            story_room *= tuning.remade
        story = chooser.notes(
            "story",
            min(free, max(story_room - have, tuning.page * self._leaving())),
            max(tuning.least_story, tuning.scarcity / max(self.room, 1) ** 2),
            known,
        )
        free -= sum(self.meter.text(n.text) + 1 for n in story) + 2 * _WRAPPER
        excerpts = chooser.notes("excerpts", free, tuning.least_excerpt, known)
        told = [*(n for page in frozen for n in page.notes), *story]
        failures = [reopened(n) for n in told if n.sort == "failure"]
        if stands:
            stands += list(remarks(stands, standing, failures, self.actions, self.state.seq))
        return [
            *story,
            *excerpts,
            *map(note, stands),
            *(replace(note(s), parked=True) for s in parked),
        ]

    def _standing(
        self, standing: Sequence[Source], share: float, most: float
    ) -> tuple[list[Source], list[Source]]:
        """What is shown of where things stand, and what is only remembered for the next time."""
        kept = self.keeping.kept
        newer = {s for action in self.actions if action.step in kept for s in subjects(action)}
        tokens, shown = min(share, most - 2 * _WRAPPER), set[str | None]()
        for source in sorted(standing, key=lambda s: (s.sort not in ("list", "task"), -s.event)):
            cost = self.meter.text(note(source).text) + 1
            room = max(tokens, most / 2 if not shown else 0)
            if source.subject not in newer and cost <= room:
                tokens -= cost
                shown.add(source.subject)
        return [s for s in standing if s.subject in shown], [
            s for s in standing if s.subject not in shown
        ]

    def _squeezed(self, frozen: Sequence[Page], full: Sequence[Note], tokens: float) -> list[Note]:
        while tokens > _WRAPPER:
            notes = [n for n in self._digest(frozen, 0.97 * tokens, full) if not n.parked]
            if (over := self._size(frozen, notes) - self.room) <= 0:
                break
            tokens = 0.9 * tokens - over
        else:
            notes = []
        same = set(notes)
        return [
            *notes,
            *(replace(n, parked=True) for n in full if n not in same and n.sort != "remark"),
        ]
