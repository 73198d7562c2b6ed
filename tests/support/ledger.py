"""What an application did, and what should follow from it, worked out without the library.

Everything written has a word of its own, such as MARK0007, so "may be sent" is a set of words.
"""

from typing import NamedTuple

AMENDMENTS = ("exclude", "correct")


class Act(NamedTuple):
    seq: int
    name: str
    arguments: tuple


class Entry(NamedTuple):
    sort: str
    value: str
    why: str | None = None
    source: int | None = None


class Ledger:
    def __init__(self):
        self.acts = []

    def add(self, event, name, *arguments):
        self.acts.append(Act(event.seq, name, arguments))

    def live(self):
        acts = []
        for act in self.acts:
            if act.name == "rewind":
                acts = [earlier for earlier in acts if earlier.seq < act.arguments[0]]
            else:
                acts.append(act)
        return acts

    def lasting(self, last, now):
        """Going back to `last` does not bring back what was excluded or corrected since."""
        return [
            act._replace(seq=now)
            for act in self.acts
            if act.name in AMENDMENTS and act.arguments[0] <= last < act.seq
        ]

    def rewind(self, before, now):
        self.acts += [Act(now, "rewind", (before,)), *self.lasting(before - 1, now)]

    def fork(self, at, now):
        self.acts = [act for act in self.acts if act.seq <= at] + self.lasting(at, now)

    def truth(self):
        truth = Truth()
        for act in self.live():
            getattr(truth, act.name)(act.seq, *act.arguments)
        return truth


class Truth:
    def __init__(self):
        self.messages, self.roles = {}, {}
        self.instructions, self.entries, self.threads, self.findings = {}, {}, {}, {}
        self.draft, self.plan, self.steps_done = (), (), set()
        self.lingering = None
        self.gone = {}
        """For each word that was taken out, how."""

    def allowed(self):
        words = {word for some in self.messages.values() for word in some}
        words |= {word for entry in self.entries.values() for word in (entry.value, entry.why)}
        return words | {*self.instructions.values(), *self.draft, *self.plan}

    def _take_out(self, seq, how, lessons=True):
        self.gone |= dict.fromkeys(self.messages.pop(seq, ()), how)
        self._unsource(seq, lessons)

    def _unsource(self, seq, lessons):
        for name, entry in list(self.entries.items()):
            if entry.source == seq and entry.sort == "lesson" and not lessons:
                self.entries[name] = entry._replace(source=None)
            elif entry.source == seq:
                self.gone[self.entries.pop(name).value] = "lost its source"

    # The acts.

    def say(self, seq, role, *words):
        self.messages[seq], self.roles[seq] = set(words), role

    def withhold(self, seq):
        self._take_out(seq, "withheld")

    def exclude(self, seq, target):
        self._take_out(target, "excluded")

    def correct(self, seq, target, word):
        self._take_out(target, "corrected")
        self.messages[target] = {word}

    def instruct(self, seq, name, word):
        if name in self.instructions:
            self.gone[self.instructions[name]] = "replaced"
        self.instructions[name] = word

    def keep(self, seq, name, entry):
        self.remove(seq, name)
        self.entries[name] = entry

    def remove(self, seq, name):
        if old := self.entries.pop(name, None):
            self.gone[old.value] = "replaced"
            self.messages.get(old.source, set()).discard(old.value)

    def done(self, seq, name):
        self.entries.pop(name, None)

    def open(self, seq, name):
        self.threads[name] = seq

    def _close(self, name):
        opened = self.threads[name]
        self.threads = {other: seq for other, seq in self.threads.items() if seq < opened}
        return opened

    def conclude(self, seq, name, word):
        self._close(name)
        self.entries[word], self.findings[word] = Entry("finding", word), seq

    def abandon(self, seq, name, word):
        opened = self._close(name)
        # The person's latest message is still to be answered, so it stays until they speak again.
        typed = [s for s, words in self.messages.items() if words and self.roles.get(s) == "user"]
        latest = max(typed, default=0)
        self.lingering = latest if latest > opened else None
        for inside in [s for s, role in self.roles.items() if s > opened and role != "system"]:
            if inside == latest:
                self._unsource(inside, lessons=False)
            else:
                self._take_out(inside, "abandoned", lessons=False)
        for finding in [finding for finding, at in self.findings.items() if at > opened]:
            self.entries.pop(finding, None)
        self.entries[word] = Entry("lesson", word)

    def move_on(self, seq):
        if self.lingering:
            self._take_out(self.lingering, "abandoned")

    def propose(self, seq, steps):
        self.draft = steps

    def approve(self, seq):
        self.plan, self.draft, self.steps_done = self.draft, (), set()

    def complete(self, seq, step):
        self.steps_done.add(step)
        if len(self.steps_done) == len(self.plan):
            self.plan = ()
