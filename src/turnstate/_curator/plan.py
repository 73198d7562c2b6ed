"""One rebuild: which steps stay, which are shortened, and what the digest keeps of the rest."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import takewhile

from .._base.ranges import Range
from .._events.kinds import Note, Stub
from .._state.delimit import handle
from .._state.digest import Page, paginate
from .._state.rebuilds import stubbed
from .._state.state import State
from .._state.steps import Entry, Step
from .._state.summary import SPOKEN, covered
from .choose import Chooser, latest_results
from .excerpt import compact, shrink
from .interface import Curation, Scene
from .notes import reread
from .sources import RETURNED, Source, sources
from .tuning import Tuning
from .verdicts import verdicts

_MOST_STEPS = 400
"""Of a long history that leaves all at once, only the newest steps are read for the digest."""
_WRAPPER = 30
_SMALLEST = 400
RECENT = 2
"""Steps kept word for word if the recipe names no number, and if they leave room for the digest."""


def live_request(steps: Sequence[Step]) -> Step | None:
    return next((step for step in reversed(steps) if step.role == "user"), None)


def digest_room(room: int) -> float:
    """About half of the room; more of a small one, where the ids alone can take that much."""
    return max(0.57 * room, min(1_500, 0.8 * room))


def plan(scene: Scene, tuning: Tuning, forced: bool) -> Curation:
    return _Planner(scene, tuning).plan(tuning.kept_if_forced if forced else tuning.kept)


def summarised_only(state: State) -> Curation:
    """With no budget, only the steps that the summary covers may leave."""
    steps, through = state.steps, covered(state)
    kept = {step.seq for step in steps[-(state.recipe.recent or RECENT) :]}
    kept |= {s.seq for s in steps if s.role == "system" or s.entries[-1].seq > through}
    kept |= {live.seq} if (live := live_request(steps)) else set()
    return Curation(_runs(steps, kept), [], [], None, 0)


class _Planner:
    def __init__(self, scene: Scene, tuning: Tuning) -> None:
        state, self.tuning = scene.state, tuning
        self.state, self.meter, self.room = state, scene.meter, scene.room
        self.steps, self.pages = state.steps, state.pages
        self.verdicts = verdicts(state.steps, scene.rules)
        self.kept: set[int] = set()
        self.stubs: list[Stub] = []
        self.size = 0

    def plan(self, kept: float) -> Curation:
        self._keep_what_must_stay()
        self._keep_the_newest()
        texts = {seq: v.stub for seq, v in self.verdicts.items() if v.stub is not None}
        read = [s for step in self.steps[-_MOST_STEPS:] for s in sources(step, texts)]
        frozen = self._frozen_pages(latest_results(read))
        self._stub_in_place(read)
        notes = self._digest(read, frozen, kept)
        since = self.pages[frozen].position if self.pages[frozen:] else None
        return Curation(_runs(self.steps, self.kept), self.stubs, notes, since, self.size)

    def _keep(self, step: Step, share: float | None = None) -> bool:
        """Keeps a step, unless that would fill more than `share` of the room."""
        if step.seq not in self.kept:
            tokens = self.meter.step(step)
            if share is not None and self.size + tokens > share * self.room:
                return False
            self.kept.add(step.seq)
            self.size += tokens
        return True

    def _keep_what_must_stay(self) -> None:
        if live := live_request(self.steps):
            self._keep(live)
        free = self.room - self.size
        for newest in self.steps[-1:]:
            # A result that the model has yet to see may have most of the room, but not all that
            # the digest needs: what leaves the digest does not come back.
            wanted = self._tokens(self.pages) + self.meter.steps(self.steps[:-1]) / 4
            most = max(free * self.tuning.newest, free * 0.9 - wanted)
            tokens = self.meter.step(newest)
            self._keep(newest)
            if newest.role == "assistant" and tokens > most:
                self.stubs, smaller = shrink(newest, max(int(most), 0), self.meter)
                self.size -= tokens - smaller
            elif tokens > self.tuning.bulky * self.room:
                for result in newest.results:
                    table = compact(result)
                    if not result.stub and table != result.original.text:
                        self._stub(result, "table", table)
        for step in reversed(self.steps):
            if any(r.seq in self.verdicts and self.verdicts[r.seq].keep for r in step.results):
                self._keep(step, 0.9)
        spare = self.size / max(self.room, 1) + self.tuning.system
        for step in reversed(self.steps):
            if step.role == "system":
                self._keep(step, min(spare, 0.9))
        opening = next((step for step in self.steps if step.role == "user"), None)
        if (
            opening
            and opening.seq > covered(self.state)
            and self.meter.step(opening) < 0.4 * self.room
        ):
            self._keep(opening, 0.8)

    def _keep_the_newest(self) -> None:
        """The recipe's recent steps, and before them any plain dialogue that is cheap to keep."""
        older = self._tokens(self.pages) + self.meter.steps(self.steps) / 3
        reserved = min(digest_room(self.room), older) / max(self.room, 1)
        recent, window = self.state.recipe.recent, 0
        for age, step in enumerate(reversed(self.steps)):
            if step.seq in self.kept:
                continue
            window += self.meter.step(step)
            if age < (recent or RECENT):
                stays = self._keep(step, 0.9 if recent else self.tuning.fill - reserved)
            elif step.seq <= covered(self.state):
                return
            else:
                cheap = not step.results and window <= self.tuning.dialogue * self.room
                stays = cheap and self._keep(step, self.tuning.fill - reserved)
            if not stays:
                return

    def _tokens(self, pages: Iterable[Page]) -> int:
        return sum(self.meter.entry(page.entry) for page in pages)

    def _allowance(self) -> float:
        return min(digest_room(self.room), 0.97 * (self.room - self.size))

    def _frozen_pages(self, latest: Mapping[str, int]) -> int:
        """How many pages stay as they are, and so stay cached. When full, all are made again."""
        frozen = list(takewhile(lambda page: not _is_outdated(page, latest), self.pages))
        if not frozen:
            return 0
        # A former live request among the pages waits for them: moving it would cost the cache.
        among = [s for s in self.steps if s.seq < frozen[-1].position and s.seq not in self.kept]
        if self._tokens(frozen) + self.meter.steps(among) > self.tuning.full * self._allowance():
            return 0
        if any(step.role != "user" for step in among):
            return 0
        for step in among:
            self._keep(step)
        return len(frozen)

    def _stub_in_place(self, read: Sequence[Source]) -> None:
        """Among the steps that stay: what a rule has a stub for, and outdated snapshots."""
        latest = latest_results(read)
        entries = {e.seq: e for s in self.steps[:-1] if s.seq in self.kept for e in s.results}
        for source in read:
            entry, verdict = entries.get(source.event), self.verdicts.get(source.event)
            if not entry or entry.stub or source.sort not in RETURNED:
                continue
            newer = latest.get(source.subject or "", 0)
            if verdict and verdict.stub is not None:
                why, text = "rule", f"{verdict.stub}\n[recall {handle(entry.seq)} for all of it]"
            elif newer > entry.seq and not verdict:
                why, text = "superseded", f"[superseded by the later result {handle(newer)}]"
            else:
                continue
            self._stub(entry, why, text.strip())

    def _stub(self, entry: Entry, why: str, text: str) -> None:
        stub = Stub(event=entry.seq, why=why, text=text)
        saved = self.meter.entry(entry) - self.meter.entry(stubbed(entry, stub))
        if saved > 0:
            self.stubs.append(stub)
            self.size -= saved

    def _digest(self, read: Sequence[Source], frozen: int, kept: float) -> list[Note]:
        shortened = {stub.event for stub in self.stubs if stub.why != "table"}
        old = [[reread(note) for note in page.notes] for page in self.pages]
        held = [s for page in old[:frozen] for s in page]
        held += [s for s in read if s.step in self.kept and s.event not in shortened]
        leaving = [s for page in old[frozen:] for s in page]
        # What was said needs no note where the summary covers it.
        through = covered(self.state)
        leaving += [
            s
            for s in read
            if s.step not in self.kept and (s.event > through or s.sort not in SPOKEN)
        ]
        leaving.sort(key=lambda source: source.step)

        have, allowance = self._tokens(self.pages[:frozen]), self._allowance()
        share = self.tuning.remade if self.pages[frozen:] else self.tuning.page
        gone = self.meter.steps(step for step in self.steps if step.seq not in self.kept)
        tokens = min(allowance - have, share * digest_room(self.room))
        tokens = min(tokens, self._tokens(self.pages[frozen:]) + max(kept * gone, _SMALLEST))
        self.size += have
        chooser = Chooser(leaving, held, self.state.seq, self.meter)
        while notes := chooser.notes(
            tokens - _WRAPPER, self.tuning.scarcity / max(self.room, 1) ** 2
        ):
            size = self.size + self._tokens(paginate(notes, sorted(self.kept), 0))
            if size <= self.room:
                self.size = size
                break
            tokens = 0.9 * tokens - (size - self.room)
        return notes


def _is_outdated(page: Page, latest: Mapping[str, int]) -> bool:
    return any(note.sort in RETURNED and note.subject in latest for note in page.notes)


def _runs(steps: Sequence[Step], kept: set[int]) -> list[Range]:
    """The steps that are not kept, as ranges in which no kept step begins."""
    found: list[Range] = []
    follows = False
    for index, step in enumerate(steps):
        if step.seq not in kept:
            last = max(entry.seq for entry in step.entries)
            if index + 1 < len(steps):
                last = min(last, steps[index + 1].seq - 1)
            found.append((found.pop()[0] if follows else step.seq, last))
        follows = step.seq not in kept
    return found
