"""Which steps stay in the request as messages, and which of those are shortened."""

from collections.abc import Mapping, Sequence

from .._base.ranges import Range
from .._events.kinds import Stub
from .._settings.rules import Verdict
from .._state.delimit import handle
from .._state.rebuilds import stubbed
from .._state.steps import Entry, Step
from .._state.summary import covered
from .._state.ties import Ties, pinned
from .actions import Action
from .excerpt import recalled_size, shrink, table_of
from .fences import last_fence
from .interface import Scene
from .speech import is_request, live_steps
from .tuning import Tuning

RECENT = 2
"""Steps kept word for word if the recipe names no number, and if they leave room for the digest."""

_CORE = 0.03
"""The share of the room that the digest keeps even beside a message that needs all of it."""
_BESIDE = 0.15
"""The share of the room to which an old step is cut when it stays for the sake of one block."""


def unseen(steps: Sequence[Step]) -> list[Step]:
    """The steps that hold something that came after the model last spoke, newest first."""
    spoke = next((s.said[-1].seq for s in reversed(steps) if s.role == "assistant"), 0)
    return [step for step in reversed(steps) if step.entries[-1].seq > spoke or step is steps[-1]]


def digest_room(room: int, tuning: Tuning) -> float:
    """More of a small room, where the ids alone can take that much."""
    return max(tuning.digest * room, min(tuning.small, 0.8 * room))


class Keeping:
    """Gives the room to steps in the order of their claims on it."""

    def __init__(
        self,
        scene: Scene,
        tuning: Tuning,
        verdicts: Mapping[int, Verdict],
        actions: Sequence[Action],
    ) -> None:
        self._state, self._meter, self._room = scene.state, scene.meter, scene.room
        self._steps, self._tuning = scene.state.steps, tuning
        self._verdicts, self._actions = verdicts, actions
        self._digest = sum(self._meter.entry(page.entry) for page in scene.state.pages)
        self.kept: set[int] = set()
        self.stubs: list[Stub] = []
        self.size = 0
        self.passing = 0
        """The part of `size` that is kept only because the model has yet to see it."""
        self._ties = Ties(self._steps)
        self._pinned = {step.seq for step in pinned(self._steps)}
        live = live_steps(self._steps)
        if live:
            self.keep(live[0])
        self._keep_pinned()
        self._keep_unseen(live)
        self._keep_running()
        self._keep_what_was_asked_for(live)
        self.asked = self._meter.steps(step for step in live if step.seq in self.kept)
        """The part of `size` that is kept because it is the turn in progress."""
        self._keep_the_newest()

    def keep(self, step: Step, share: float | None = None) -> bool:
        """Keeps a step and those tied to it, unless that would fill over `share` of the room."""
        if step.seq not in self.kept:
            tie = self._ties.whole([step])
            tokens = self._meter.steps(tie)
            if share is not None and self.size + tokens > share * self._room:
                return False
            self.kept.update(member.seq for member in tie)
            self.size += tokens
        return True

    def _keep_pinned(self) -> None:
        """What a format pins always stays, but the text and results beside it may be cut."""
        new = {step.seq for step in self._ties.whole(unseen(self._steps))}
        for step in self._steps:
            if step.seq in self._pinned and step.seq not in new:
                self._keep_shortened(step, must=True)

    def _keep_running(self) -> None:
        """Without its call, a result that is still to come could not be sent."""
        waiting = {call.step for call in self._state.open.values() if call.running}
        for step in reversed(self._steps):
            if step.seq in waiting:
                self._keep_shortened(step, must=False)

    def _keep_shortened(self, step: Step, *, must: bool) -> None:
        if step.seq not in self.kept:
            tie = self._ties.whole([step])
            stubs, size = self._shrunk(tie, int(_BESIDE * self._room))
            if must or self.size + size <= 0.9 * self._room:
                self._take(tie, stubs, size)

    def _shrunk(self, tie: Sequence[Step], tokens: int) -> tuple[list[Stub], int]:
        """The stubs that bring some steps near to `tokens`, and the size that they then have."""
        stubs, size = [], 0
        for done, step in enumerate(sorted(tie, key=self._meter.step)):
            share, whole = max(tokens - size, 0) // (len(tie) - done), self._meter.step(step)
            cuts = step.role == "assistant" and whole > share
            more, part = shrink(step, share, self._meter) if cuts else ([], whole)
            stubs += more
            size += part
        return stubs, size

    def _take(self, tie: Sequence[Step], stubs: list[Stub], size: int) -> None:
        self.kept.update(step.seq for step in tie)
        self.stubs += stubs
        self.size += size

    def _keep_unseen(self, live: Sequence[Step]) -> None:
        new = [step for step in unseen(self._steps) if step.seq not in self.kept]
        before = self.size
        # The request that is being worked on comes before a result, which can be recalled.
        asked = [step for step in live if step not in new][:3]
        for step in asked:
            self.keep(step, self._tuning.live)
        before = self.size
        for step in sorted(new, key=self._meter.step):
            if step.seq in self.kept:
                continue
            if self._meter.step(step) > self._tuning.bulky * self._room:
                for result in step.results:
                    whole = not result.stub and not result.sources
                    if whole and (table := table_of(result, self._room)):
                        self._stub(result, "table", table)
            cuttable = step.role == "assistant" or step.seq in self._pinned
            if not self.keep(step, 1 - _CORE) and cuttable:
                self._cut(step)
        self.passing = self.size - before

    def _cut(self, step: Step) -> None:
        """It cannot be whole, so it need not crowd out the digest. If even its calls are too
        large, it is left to the digest: a model would copy a mark that it saw in its own call."""
        tie = self._ties.whole([step])
        own = {entry.seq for member in tie for entry in member.entries}
        self.size += sum(map(self._saved, (stub for stub in self.stubs if stub.event in own)))
        self.stubs = [stub for stub in self.stubs if stub.event not in own]
        free = self._room - self.size
        wanted = self._digest + self._meter.steps(self._steps[:-1]) / 4
        spared = recalled_size(step, self._meter)
        least = (free + min(spared, free)) / 2
        stubs, size = self._shrunk(tie, int(max(least, free * 0.9 - wanted, 0)))
        calls = sum(self._meter.part(c) for entry in step.said for c in entry.message.calls)
        must = any(member.seq in self._pinned for member in tie)
        if size <= free or must or (calls < 200 and len(tie) == 1):
            self._take(tie, stubs, size)

    def _keep_what_was_asked_for(self, live: Sequence[Step]) -> None:
        steps, tuning, room = self._steps, self._tuning, max(self._room, 1)
        lasting = self.size - self.passing
        for step in live:
            self.keep(step, min(tuning.live + self.passing / room, 1 - _CORE))
        exempt = {action.step for action in self._actions if action.role == "exempt"}
        for step in reversed(steps):
            rulings = (self._verdicts.get(result.seq) for result in step.results)
            if step.seq in exempt or any(verdict and verdict.keep for verdict in rulings):
                self.keep(step, 0.9)
        spare = self.size / room + tuning.system
        for step in reversed(steps):
            if step.role == "system":
                self.keep(step, min(spare, 0.9))
        # The opening request, and the project's notes that came before it.
        start = next((n for n in range(len(steps)) if is_request(steps, n)), -1)
        opening = [s for s in steps[start::-1] if s.role == "user"] if start >= 0 else []
        for step in opening[:4]:
            small = lasting < 0.6 * room and self._meter.step(step) < 0.4 * room
            digested = any(page.position < step.seq for page in self._state.pages)
            if small and step.seq > covered(self._state) and not digested:
                self.keep(step, min(0.8 + self.passing / room, 1 - _CORE))

    def _keep_the_newest(self) -> None:
        """The recipe's recent steps, and before them any plain dialogue that is cheap to keep."""
        tuning = self._tuning
        older = self._digest + self._meter.steps(self._steps) / 3
        share = tuning.fill - min(digest_room(self._room, tuning), older) / max(self._room, 1)
        recent, window = self._state.recipe.recent, 0
        for age, step in enumerate(reversed(self._steps)):
            if step.seq in self.kept:
                continue
            window += self._meter.step(step)
            if age < (recent or RECENT):
                stays = self.keep(
                    step, 0.9 if recent or (age == 1 and self._sent_back()) else share
                )
            elif step.seq <= covered(self._state):
                return
            else:
                cheap = not step.results and window <= tuning.dialogue * self._room
                stays = cheap and self.keep(step, share)
            if not stays:
                return

    def _sent_back(self) -> bool:
        """Whether the newest message turns down a command that the assistant wrote in its text.
        The assistant needs that command whole to put it right."""
        reply, answer = self._steps[-2:]
        unrun = reply.role == "assistant" and not reply.results and answer.role == "user"
        commanding = any(not action.name for action in self._actions)
        return unrun and commanding and any(last_fence(e.original.text) for e in reply.said)

    def stub_outdated(self, reads: Mapping[str, int]) -> None:
        """Among the steps that stay: what a rule has a stub for, and reads that were made again."""
        new = {step.seq for step in unseen(self._steps)}
        for action in self._actions:
            entry = action.result
            if not entry or entry.stub or action.step not in self.kept or action.step in new:
                continue
            verdict, newer = self._verdicts.get(entry.seq), reads.get(action.subject, 0)
            if verdict and verdict.stub is not None:
                self._stub(
                    entry, "rule", f"{verdict.stub}\n[in place of {handle(entry.seq)}]".strip()
                )
            elif newer > entry.seq and not verdict:
                self._stub(entry, "superseded", f"[superseded by the later result {handle(newer)}]")

    def _stub(self, entry: Entry, why: str, text: str) -> None:
        stub = Stub(event=entry.seq, why=why, text=text)
        if (saved := self._saved(stub)) > 0:
            self.stubs.append(stub)
            self.size -= saved

    def _saved(self, stub: Stub) -> int:
        found = self._state.find(stub.event)
        assert found
        return self._meter.entry(found[1]) - self._meter.entry(stubbed(found[1], stub))


def dropped(steps: Sequence[Step], kept: set[int]) -> list[Range]:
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
