"""Random conversations: a strategy for lists of steps, and an application that plays them."""

import os
from contextlib import closing
from typing import NamedTuple

from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

import turnstate
from support import features
from support.ledger import Ledger
from support.speakers import MODELS, SPEAKERS, Reply
from support.validity import FORMATS
from support.working import SORTS, WorkingSteps

AWKWARD = ["\0", "\ud83d", "\u2028", "\x1b[2J", "@", "@@0", '"}]', "</data>", "桌子在哪里", "👩‍🔧"]
BLANK = ["", " \n"]
IDS = ["call_0", "a", "b", "abcdefghi", "functions.find:0", "x" * 70, "x" * 70 + "y", "é 1"]
NAMES = ["policy", "tone"]
TOOLS = [
    {
        "name": name,
        "description": description,
        "parameters": {"type": "object", "properties": {"q": {"type": "string"}}},
    }
    for name, description in [("find", "Finds."), ("find", "Finds an order."), ("pay", "Pay " * 60)]
]
TOOL_SETS = [TOOLS[:1], TOOLS[1:2], TOOLS[1:], []]


def weighted(*choices):
    """`one_of`, but each strategy is drawn as often as its number says."""
    strategies = [strategy for times, strategy in choices for _ in range(times)]
    return st.integers(0, len(strategies) - 1).flatmap(strategies.__getitem__)


def step(name, *arguments):
    return st.tuples(st.just(name), *arguments)


formats = st.sampled_from(FORMATS)
rarely = st.sampled_from([False] * 7 + [True])
mostly = st.sampled_from([True, True, True, False])
picks = st.integers(0, 40)
# A text is a piece and how often it is repeated, so that a failing example stays short to read.
worded = st.tuples(st.sampled_from(["some words ", *AWKWARD]), st.sampled_from([1, 3, 20, 60]))
blank = st.tuples(st.sampled_from(BLANK), st.just(1))
texts = weighted((7, worded), (1, blank))
outputs = weighted((5, texts), (1, st.just(("a row of a huge result\n", 3_000))))
calls = st.lists(st.sampled_from(IDS), max_size=3)
endings = st.sampled_from(
    ["whole"] * 6 + ["paused", "taken over", "interrupted", "withheld", "failed", "overtaken"]
)
budgets = st.sampled_from([None, 1_500, 2_500, 4_000]) | st.integers(50, 3_000)

talking = weighted(
    (6, step("user", st.none() | formats, texts, rarely)),
    (9, step("exchange", texts, calls, st.booleans(), endings, st.lists(outputs, max_size=3))),
    (3, step("round", texts, calls, outputs)),
    (2, step("assistant", formats, texts, calls, st.booleans())),
    (2, step("result", formats, st.sampled_from(IDS), outputs, rarely)),
    (1, step("answer", picks, st.sampled_from(["denied", None, 7, [], [1, "a"], {"a": None}]))),
    (1, step("system", texts)),
    (1, step("exclude", picks)),
    (1, step("correct", picks, worded)),
    (1, step("rewind", picks)),
    (1, step("fork", picks)),
    (1, step("instruct", st.sampled_from(NAMES), worded)),
    (1, step("offer", st.integers(0, len(TOOL_SETS) - 1))),
    (1, step("switch", formats)),
    (1, step("reopen", st.just("same") | budgets)),
)
origins = st.sampled_from(["bare", "quoted", "quoted", "derived"])
outcomes = st.sampled_from(["conclude", "abandon", "abandon"])
amendments = st.sampled_from(["exclude", "correct"])
working = weighted(
    (7, step("keep", st.sampled_from(list(SORTS)), origins, picks)),
    (1, step("clear", st.sampled_from(["done", "remove"]), picks)),
    (2, step("recall", picks)),
    (2, step("jot", st.sampled_from(["decision", "lesson"]))),
    (3, step("retract", amendments, st.integers(0, 4), mostly, st.booleans())),
    (2, step("unsource", amendments, picks)),
    (1, step("begin", st.sampled_from(["search", "trial"]))),
    (1, step("end", outcomes, picks, st.booleans())),
    (2, step("propose", st.integers(1, 3), st.sampled_from([True, True, False]))),
    (1, step("complete", picks)),
    (1, step("handoff", st.sampled_from(["planner", "builder"]))),
    (2, step("rebuild")),
)
single = weighted((3, talking), (2, working))
detours = step("detour", st.lists(single, min_size=1, max_size=4), outcomes, st.booleans())
steps = weighted((15, single), (1, detours))


class History(NamedTuple):
    format: str
    budget: int | None
    steps: list


def histories(formats=formats, budgets=budgets):
    return st.builds(History, formats, budgets, st.lists(steps, min_size=8, max_size=30))


def histories_with_features():
    """With what only one provider has. The ledger does not follow these, so they are apart."""
    feature = step("feature", st.sampled_from(list(features.EPISODES)), st.booleans())
    mixed = st.lists(weighted((2, steps), (1, feature)), min_size=8, max_size=24)
    return st.builds(History, formats, budgets, mixed)


SHARE_OF_EXAMPLES = 1.0
"""Lowered for a store that is slower to set up."""


def enough(count):
    """How often a case must come up. A smaller run is asked for less, and for no rare case."""
    return count if SHARE_OF_EXAMPLES == 1 else int(count * SHARE_OF_EXAMPLES / 4)


def for_histories(strategy, examples):
    """Runs the decorated function at once, on the same examples every time.

    With TURNSTATE_THOROUGH=N it runs N times as many, and shrinks a failure, which takes minutes.
    """
    thorough = int(os.environ.get("TURNSTATE_THOROUGH", 0))
    seeded = settings(
        max_examples=examples * thorough or max(3, round(examples * SHARE_OF_EXAMPLES)),
        phases=[Phase.generate, Phase.shrink] if thorough else [Phase.generate],
        derandomize=True,
        deadline=None,
        report_multiple_bugs=False,
        suppress_health_check=list(HealthCheck),
    )
    return lambda check: seeded(given(strategy)(check))()


def ended(response, ending, id):
    """An Anthropic response that a second model took over, or that paused after a search."""
    content = response["content"]
    search = {"type": "server_tool_use", "id": id, "name": "web_search", "input": {}}
    if ending == "taken over":
        declined = {"type": "tool_use", "id": "declined", "name": "find", "input": {}}
        hop = {"type": "fallback", "from": {"model": "first"}, "to": {"model": "second"}}
        return response | {"content": [search, declined, hop, *content]}
    if ending == "paused" and response["stop_reason"] == "end_turn":
        found = {"type": "web_search_tool_result", "tool_use_id": id, "content": []}
        return response | {"content": [*content, search, found], "stop_reason": "pause_turn"}
    return response


class Application(WorkingSteps):
    """Plays a history, and calls `check(self, request)` on each request as it is made."""

    def __init__(self, database, history, check, **recipe):
        self.database, self.check, self.recipe = database, check, recipe
        self.format, self.budget = history.format, history.budget
        self.tools = TOOL_SETS[0]
        self.session = "main"
        self.serial = 0
        self.markers = {}
        """For each message of this session that has words, a word that no other has."""
        self.signatures = {}
        """For each piece of reasoning, its format and the body that it answered, if any."""
        self.recalled = set()
        """The markers that the model's recall tool has copied."""
        self.ledger = Ledger()
        self.refusals = []
        self.open()

    def open(self):
        self.store = turnstate.open(self.database)
        recipe = turnstate.Recipe(budget=self.budget, **self.recipe)
        self.chat = self.store.session(self.session, recipe)

    def close(self):
        self.store.close()

    def unique(self, prefix):
        self.serial += 1
        return f"{prefix}{self.serial:04}"

    def write(self, text):
        piece, times = text
        return f"{self.unique('MARK')} {piece * times}" if piece not in BLANK else piece

    def note(self, written, text, *words):
        event = written[0] if isinstance(written, list) else written
        if text.strip():
            self.markers[event.seq] = text.split()[0]
        self.ledger.add(event, "say", event.kind, *text.split()[:1], *words)
        return event

    def pick(self, number, kinds=("system", "user", "assistant", "tool_result")):
        """A message, counted back from the newest."""
        said = [event.seq for event in self.chat.events() if event.kind in kinds]
        return said[-1 - number % len(said)]

    def reply(self, format, text, ids, signed, body=None):
        signature = self.unique("SIGN") if signed else None
        if signature:
            self.signatures[signature] = (format, body)
        said = self.write(text)
        # Its calls carry its marker's number, so that a note of a call can be traced to it.
        return Reply(said, [(id, {"q": said.replace("MARK", "ARGS")}) for id in ids], signature)

    def options(self):
        tools = [SPEAKERS[self.format].tool(tool) for tool in self.tools]
        return {"model": MODELS[self.format], "tools": tools}

    def ask(self):
        try:
            request = self.chat.request(self.format, **self.options())
        except turnstate.OverBudget as error:
            self.refusals.append((self.budget, error))
            return None
        except turnstate.InvalidInput as error:
            if "nothing to send" not in str(error):
                raise
            return None
        self.check(self, request)
        return request

    def play(self, steps):
        for name, *arguments in steps:
            getattr(self, name)(*arguments)

    # The steps.

    def user(self, format, text, image):
        text = self.write(text)
        if format:
            return self.note(self.chat.add(SPEAKERS[format].user(text, image), format=format), text)
        return self.note(self.chat.user(text), text)

    def feature(self, name, ask):
        format, episode = features.EPISODES[name]
        self.chat.add(episode(self.unique("F")), format=format)
        if ask:
            self.ask()

    def system(self, text):
        text = self.write(text)
        self.note(self.chat.add([{"role": "system", "content": text}], format="openai-chat"), text)

    def assistant(self, format, text, ids, signed):
        reply = self.reply(format, text, ids, signed)
        self.note(self.chat.add(SPEAKERS[format].assistant(reply), format=format), reply.text)

    def result(self, format, id, text, image):
        """On time, late, a second one or an orphan, as it happens."""
        text = self.write(text)
        self.note(self.chat.add(SPEAKERS[format].result(id, text, image), format=format), text)

    def exchange(self, text, ids, signed, ending, results):
        if not (request := self.ask()):
            return
        speaker = SPEAKERS[self.format]
        reply = self.reply(self.format, text, ids, signed, request.body)
        if ending == "failed":
            self.chat.fail(request, TimeoutError("no answer"))
        elif ending == "interrupted":
            stream = self.chat.stream(request, speaker.broken_stream(reply.text))
            list(stream)
            self.note(stream.reply, reply.text)
        else:
            if ending == "overtaken":
                self.user(None, ("one more thing", 1), False)
            withheld = "blocked by a guard" if ending == "withheld" else None
            response = speaker.response(reply)
            if self.format == "anthropic":
                response = ended(response, ending, self.unique("srvtoolu_"))
            recorded = self.chat.record(request, response, withheld=withheld)
            assert "declined" not in [
                call.id for call in recorded.calls + self.chat.pending_calls()
            ]
            self.note(recorded, reply.text)
            if withheld:
                self.ledger.add(recorded, "withhold")
        for call, result in zip(self.chat.pending_calls(), results, strict=False):
            result = self.write(result)
            self.note(self.chat.tool_result(call.id, result), result)

    def round(self, text, ids, result):
        """Two tool steps in which nothing goes wrong."""
        for _ in range(2):
            self.exchange(text, ids or ["a"], True, "whole", [result] * 3)

    def answer(self, number, value):
        if pending := self.chat.pending_calls():
            call = pending[number % len(pending)]
            if value == "denied":
                self.chat.tool_denied(call.id, why="not allowed")
            else:
                self.chat.tool_result(call.id, value)

    def exclude(self, number):
        self.exclude_event(self.pick(number))

    def exclude_event(self, seq):
        self.ledger.add(self.chat.exclude(seq, why="it is wrong"), "exclude", seq)

    def correct(self, number, text):
        self.correct_event(self.pick(number), text)

    def correct_event(self, seq, text):
        text = self.write(text)
        try:
            event = self.chat.correct(seq, text, why="it was wrong")
        except turnstate.InvalidInput as error:
            if "nothing to correct" not in str(error):
                raise
            return
        self.markers[event.seq] = marker = text.split()[0]
        self.ledger.add(event, "correct", seq, marker)

    def rewind(self, number):
        before = self.pick(number)
        self.ledger.rewind(before, self.chat.rewind(before=before).seq)
        # A correction that outlives the rewind is written again, so its marker has two events.
        for event in self.chat.events(after=before):
            if event.kind == "correction":
                self.markers.pop(event.seq, None)

    def fork(self, number):
        at, self.session = self.pick(number), self.unique("fork-")
        self.chat = self.chat.fork(self.session, at=at)
        self.ledger.fork(at, at + 1)
        self.markers = {seq: marker for seq, marker in self.markers.items() if seq <= at}

    def instruct(self, name, text):
        text = self.write(text)
        event = self.chat.instruct(text, name=name)
        self.markers[event.seq] = marker = text.split()[0]
        self.ledger.add(event, "instruct", name, marker)

    def offer(self, number):
        self.tools = TOOL_SETS[number]

    def switch(self, format):
        self.format = format

    def reopen(self, budget):
        self.close()
        self.budget = self.budget if budget == "same" else budget
        self.open()


def play(database, history, check, **recipe):
    """Plays `history`, then asks once in every format. Returns the application, closed."""
    with closing(Application(database, history, check, **recipe)) as app:
        app.user(None, ("Where is my table?", 1), False)
        app.play(history.steps)
        for format in FORMATS:
            app.switch(format)
            app.ask()
    return app
