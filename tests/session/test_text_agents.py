"""The shapes of agents that keep commands and their output as text. tests/agents has real ones."""

import json

import pytest

import turnstate
from support.digests import later
from support.talk import ask, calling, completion

RETRY = "Error:\nValueError: no such shelf\nNow let's retry: another way.\n"
BAD_FORMAT = "Format error:\n\n<error>\nNo action.\n</error>"
ROWS = "\n".join(f"bin {n} holds bolts" for n in range(30))


def user(text):
    return {"role": "user", "content": text}


def assistant(text):
    return {"role": "assistant", "content": text}


def listed(*calls):
    functions = [{"name": name, "arguments": arguments} for name, arguments in calls]
    return f"Calling tools:\n{[{'id': 'c', 'type': 'function', 'function': f} for f in functions]}"


def started(budget=20_000):
    return turnstate.open(":memory:").session("s", turnstate.Recipe(budget=budget))


CODE = "Thought: Next.\n<code>\ncount(3)\n"
SHAPES = [
    (f"{CODE}</code>", f"Observation:\n{ROWS}", "`count(3)` gave"),
    (CODE, f"Call id: c\n{RETRY}", "`count(3)` failed: ValueError: no such shelf"),
    (
        f"{CODE}</code>\n{listed(('python_interpreter', 'count(3)'))}",
        f"Call id: c\nObservation:\nExecution logs:\n{ROWS}",
        "`count(3)` gave",
    ),
    (listed(("count", {"shelf": 3})), f"Observation:\n{ROWS}", 'count {"shelf": 3} gave'),
    (listed(("a", {}), ("b", {"n": 1})), f"Observation:\n{ROWS}", 'a {} and b {"n": 1} gave'),
    ("Calling tools:\n[{'id': 'c', 'function': {1}}]", f"Observation:\n{ROWS}", "a command gave"),
    (listed(("count", {"shelf": b"3"})), f"Observation:\n{ROWS}", "a command gave"),
    ("<execute_bash>./count 3</execute_bash>", f"Observation:\n{ROWS}", "`./count 3` gave"),
    ("```bash\n./count 3\n```", json.dumps({"returncode": 2, "output": "no"}), "3` failed: no"),
    (
        "```bash\n./count 3\n```",
        "<exception>late</exception>\n<returncode>-1</returncode>\n<output>\n</output>",
        "`./count 3` failed",
    ),
]


@pytest.mark.parametrize(("reply", "output", "noted"), SHAPES, ids=range(len(SHAPES)))
def test_the_digest_names_the_command_and_its_outcome(reply, output, noted):
    chat = started()
    chat.sync([user("Count the stock."), assistant(reply), user(output)])
    assert noted in later(chat)


def test_a_long_observation_is_cut_to_fit():
    chat, reply = started(2_000), assistant(listed(("count", {})))
    chat.sync([user("Count the stock."), reply, user(f"Observation:\n{ROWS * 100}")])
    assert ask(chat).report.tokens <= 2_000


OPENING = [user("Count the stock."), assistant(listed(("count", {}))), user("Observation:\n3")]


@pytest.mark.parametrize(
    ("then", "rewinds"),
    [
        ([*OPENING, user(BAD_FORMAT)], False),
        ([*OPENING, assistant("Next."), user(RETRY)], False),
        ([*OPENING[:2], user(f"Observation:\n3\n{RETRY}")], False),
        ([*OPENING, user("Error: I meant the other room.")], True),
    ],
)
def test_a_reply_that_the_agent_could_not_use_is_left_out(then, rewinds):
    chat = started()
    chat.sync(OPENING)
    chat.record(ask(chat), completion(calling("c1", text="Next.")))
    for messages in (then, [*then, assistant("Again."), user("Thanks.")]):
        chat.sync(messages)
        assert ask(chat).body["messages"] == messages
    assert ("rewind" in [event.kind for event in chat.events()]) == rewinds


def test_a_call_that_is_tried_again_is_not_taken_for_the_one_that_was_left_out():
    chat, failed = started(), [*OPENING[:2], user(f"Observation:\n3\n{RETRY}")]
    for messages in (OPENING, failed):
        chat.sync(messages)
        chat.record(ask(chat), completion(calling("c1", name="count")))
    chat.sync([*failed, *OPENING[1:]])
    assert ask(chat).body["messages"] == [*failed, *OPENING[1:]]
    assert "rewind" not in [event.kind for event in chat.events()]
