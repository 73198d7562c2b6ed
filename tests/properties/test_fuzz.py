"""Whatever a provider sends or a file holds, it is read, or refused with one of our own errors.

With TURNSTATE_THOROUGH=N each test tries N times as many inputs.
"""

import json
import os
import random
from collections import Counter
from contextlib import suppress

import pytest

import turnstate
from support import exchanges
from support.histories import TOOLS
from support.mutation import Mutator
from support.shared import SHARED, rows
from support.speakers import MODELS, SPEAKERS, Reply
from support.validity import FORMATS
from turnstate._analysis.baselines import Limits
from turnstate._analysis.billing import Terms
from turnstate._analysis.study import study
from turnstate._analysis.transfer import import_runs
from turnstate._formats import history_key
from turnstate._transcripts.reading import read_runs

REPLIES = [Reply("One moment.", [("a", {"q": "oak"}), ("b", {})], "SIGN"), Reply("Yes.", [], None)]
SOURCES = [(format, "made up") for format in FORMATS]
SOURCES += [(format, "recorded") for format in exchanges.RECORDED]


def recorded(format):
    if not (SHARED / "data/wire").exists():
        pytest.skip("data/wire is absent: set TURNSTATE_SHARED")
    return rows(f"data/wire/{format}.jsonl")


def short(seeds):
    return [seed for seed in seeds if seed and len(json.dumps(seed)) < 8_000]


def responses(format, source):
    if source == "recorded":
        return short(row.get("response") for row in recorded(format))
    return [SPEAKERS[format].response(reply) for reply in REPLIES]


def streams(format, source):
    if source == "recorded":
        whole = [exchanges.chunks(row) for row in recorded(format) if row.get("response_sse")]
        return short(chunks if len(chunks) < 14 else chunks[:7] + chunks[-7:] for chunks in whole)
    return [SPEAKERS[format].broken_stream("One moment.")]


def bodies(format, source):
    if source == "recorded":
        return short(row["request"] for row in recorded(format))
    speaker = SPEAKERS[format]
    history = [*speaker.user("Where is it?", True), *speaker.assistant(REPLIES[0])]
    history += [*speaker.result("a", "Found.", True), *speaker.assistant(REPLIES[1])]
    tools = [speaker.tool(TOOLS[0])]
    return [{"id": "run", "model": MODELS[format], "tools": tools, history_key(format): history}]


def fuzz(seeds, attempt, times):
    """`attempt(mutator, seed)` must both succeed and be refused, or the inputs prove little."""
    mutator, ends = Mutator(random.Random(0), seeds), Counter()
    for number in range(times * int(os.environ.get("TURNSTATE_THOROUGH") or 1)):
        mutator.rng.seed(number)
        try:
            attempt(mutator, mutator.rng.choice(seeds))
        except turnstate.TurnstateError:
            ends["refused"] += 1
        except Exception as error:
            error.add_note(f"input number {number}")
            raise
        else:
            ends["read"] += 1
    assert ends.keys() == {"read", "refused"}


def carry_on(chat, formats):
    try:
        for call in chat.pending_calls():
            with suppress(turnstate.InvalidInput):
                assert isinstance(call.arguments, dict)
            chat.tool_result(call.id, "Found.")
        chat.user("And now?")
        assert chat.timeline()[-1].text == "And now?"
        for format in formats:
            with suppress(turnstate.CannotCarry):
                assert "And now?" in json.dumps(chat.request(format, model=MODELS[format]).body)
    except turnstate.TurnstateError as error:
        raise AssertionError("the session cannot go on") from error


def answering(format, store, log):
    """Logs a damaged reply. Read or refused, it must not break the session, in any format."""

    def attempt(mutator, seed):
        chat = store.session(str(mutator.rng.getrandbits(64)))
        chat.user("Where is it?")
        request = chat.request(format, model=MODELS[format])
        try:
            log(chat, request, mutator.data(seed))
        finally:
            carry_on(chat, [format, mutator.rng.choice(FORMATS)])

    return attempt


@pytest.fixture
def memory():
    with turnstate.open(":memory:") as store:
        yield store


@pytest.mark.parametrize(("format", "source"), SOURCES)
def test_damaged_responses(memory, format, source):
    fuzz(responses(format, source), answering(format, memory, turnstate.Chat.record), 60)
    assert memory.verify() == []


@pytest.mark.parametrize(("format", "source"), SOURCES)
def test_damaged_streams(memory, format, source):
    def log(chat, request, chunks):
        return chat.stream(request, chunks).reply

    fuzz(streams(format, source), answering(format, memory, log), 60)
    assert memory.verify() == []


def test_damaged_errors(memory):
    counts = {"n_prompt_tokens": 9_000, "n_ctx": 8_192}
    errors = [
        {"type": "error", "error": {"message": "prompt is too long: 9000 tokens > 8192 maximum"}},
        {"error": {"code": "context_length_exceeded", "message": "The limit is 8192 tokens."}},
        {"error": {"code": 400, "type": "exceed_context_size_error", **counts}},
    ]

    def log(chat, request, error):
        assert chat.fail(request, error).data["error"] is not None
        chat.record(request, error)

    fuzz(errors, answering("openai-chat", memory, log), 100)


@pytest.mark.parametrize(("format", "source"), SOURCES)
def test_damaged_transcripts(tmp_path, format, source):
    path = tmp_path / "runs.jsonl"

    def attempt(mutator, body):
        rng, history = mutator.rng, body[history_key(format)]
        values = rng.choice([[body], [body], [[body]], [history], list(history)])
        in_bytes = rng.random() < 0.3
        values = values if in_bytes else mutator.data(values)
        indent = rng.choice([None, 1])
        lines = values if isinstance(values, list) else [values]
        text = "\n".join(json.dumps(value, indent=indent) for value in lines)
        path.write_bytes(mutator.file(text) if in_bytes else text.encode())
        runs = read_runs([str(path)], rng.choice([None, None, format]))
        if rng.random() < 0.2:
            assert len(import_runs(":memory:", runs)) == len(runs)
        else:
            study(runs, [Limits(rng.choice([300, 8_000]), None)], Terms())

    fuzz(bodies(format, source), attempt, 50)
