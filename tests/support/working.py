"""The steps of a random conversation that use the working set, threads, plans and model tools."""

import json

import turnstate
from support.ledger import Entry

SORTS = {
    "limit": "constrain",
    "route": "decide",
    "file": "artifact",
    "chore": "todo",
    "pitfall": "lesson",
}


class WorkingSteps:
    """A part of `histories.Application`."""

    def keep(self, name, origin, number):
        """Sets an entry: bare, quoted from a new message, or derived from an earlier one."""
        value, why = self.unique("VALUE"), self.unique("WHY")
        source = self.pick(number, ["user"]) if origin == "derived" else None
        if origin == "quoted":
            marker = self.unique("MARK")
            source = self.note(self.chat.user(f"{marker} Use {value} now."), marker, value).seq
        quote = value if origin == "quoted" else None
        write = getattr(self.chat.work, SORTS[name])
        try:
            event = write(name, value, why=why, source=source, quote=quote)
        except turnstate.NotFound:
            assert origin == "derived", "only a source that no longer counts is refused"
            return
        self.markers[event.seq] = why
        self.ledger.add(event, "keep", name, Entry(SORTS[name], value, why, source))

    def clear(self, how, number):
        if names := [name for name in self.chat.work.entries() if name in SORTS]:
            name = names[number % len(names)]
            self.ledger.add(getattr(self.chat.work, how)(name), how, name)

    def use_tool(self, name, arguments, *words):
        function = {"name": name, "arguments": json.dumps(arguments)}
        call = {"id": self.unique("tool"), "type": "function", "function": function}
        (said,) = self.chat.add([{"role": "assistant", "tool_calls": [call]}], format="openai-chat")
        self.ledger.add(said, "say", "assistant", *words)
        return said, self.chat.run_tool(self.chat.pending_calls()[-1])

    def recall(self, number):
        """The model asks for any message, whether or not it may have it."""
        seq = self.pick(number)
        _, result = self.use_tool("memory_recall", {"handle": f"#{seq}"})
        self.recalled |= {word for word in self.markers.values() if word in result.text}
        return seq

    def jot(self, sort):
        value, why = self.unique("VALUE"), self.unique("WHY")
        arguments = {"kind": sort, "name": "jotting", "text": value, "why": why}
        said, result = self.use_tool("memory_note", arguments, value, why)
        if not result.text.startswith("Error"):
            self.ledger.add(result, "keep", "jotting", Entry(sort, value, why, said.seq))

    def retract(self, how, number, copied, digested):
        """Takes back a message after there has been time to derive things from it."""
        seq = self.recall(number) if copied else self.pick(number)
        if digested:
            self.round(("some words ", 20), ["a"], ("some words ", 60))
            self.user(None, ("go on", 1), False)
            self.rebuild()
        self.amend(how, seq)
        self.ask()

    def unsource(self, how, number):
        """Takes back a message that an entry was taken from."""
        if sources := [e.source for e in self.ledger.truth().entries.values() if e.source]:
            self.amend(how, sources[number % len(sources)])

    def amend(self, how, seq):
        if how == "exclude":
            self.exclude_event(seq)
        else:
            self.correct_event(seq, ("some words ", 1))

    def begin(self, name):
        if name not in self.ledger.truth().threads:
            self.ledger.add(self.chat.thread(name), "open", name)

    def end(self, how, number, moves_on):
        if not (names := list(self.ledger.truth().threads)):
            return
        name, word = names[number % len(names)], self.unique("VALUE")
        self.assistant("openai-chat", ("that is all", 1), [], False)
        thread = self.chat.thread(name)
        event = thread.conclude(word) if how == "conclude" else thread.abandon(lesson=word)
        self.ledger.add(event, how, name, word)
        if moves_on:
            said = self.user(None, ("next", 1), False)
            if how == "abandon":
                self.ledger.add(said, "move_on")

    def detour(self, steps, how, moves_on):
        self.begin("detour")
        self.play(steps)
        self.end(how, -1, moves_on)

    def propose(self, length, approved):
        steps = tuple(self.unique("STEP") for _ in range(length))
        revision = self.chat.plan.propose(steps)
        self.ledger.add(self.chat.events()[-1], "propose", steps)
        if approved:
            self.ledger.add(self.chat.plan.approve(revision, by="the owner"), "approve")

    def complete(self, number):
        truth = self.ledger.truth()
        if left := sorted(set(range(1, len(truth.plan) + 1)) - truth.steps_done):
            step = left[number % len(left)]
            self.ledger.add(self.chat.plan.complete(step), "complete", step)

    def handoff(self, role):
        marker = self.unique("MARK")
        event = self.chat.handoff(role, f"{marker} Do your part.")
        self.markers[event.seq] = marker
        self.ledger.add(event, "instruct", "role", marker)

    def rebuild(self):
        self.chat.rebuild(why="a new phase")
