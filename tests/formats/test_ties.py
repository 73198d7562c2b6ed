"""What must stay together, and what must stay at all."""

import json

import pytest

import turnstate
from support import features
from support.features import EPISODES, RESPONSES, assistant, said, user
from support.histories import for_histories, histories_with_features, play
from support.speakers import MODELS
from support.validity import FORMATS, problems

BUDGETS = range(700, 4_000, 300)


@pytest.fixture
def session():
    with turnstate.open(":memory:") as store:
        yield lambda budget=None: store.session(f"s{budget}", turnstate.Recipe(budget=budget))


def sent(chat, format):
    body = chat.request(format, model=MODELS[format]).body
    assert problems(format, body) == []
    return json.dumps(body)


def chatter(count):
    return [m for n in range(count) for m in (user(f"Is {n} in?"), said("It is not in. " * 40))]


@pytest.mark.parametrize("name", ["server_tool", "program", "running", "asynchronous"])
def test_ties_are_whole_at_every_budget(session, name):
    format, episode = EPISODES[name]
    for budget in BUDGETS:
        chat = session(budget)
        chat.add([m for n in range(8) for m in episode(n)] + [user("Total?")], format=format)
        sent(chat, format)


def test_the_checker_finds_half_a_tie():
    for name, key in (("server_tool", "messages"), ("program", "input")):
        format, episode = EPISODES[name]
        body = {"model": MODELS[format], key: [user("Hi."), episode(1)[-1 - (key == "input")]]}
        assert any("not before" in problem for problem in problems(format, body))


def test_a_tie_that_is_too_large_is_cut_and_not_split(session):
    chat, messages = session(700), features.server_tool(1)[:-1]
    messages[2] = user([features.result("a1", "a jar of jam\n" * 2_000)])
    chat.add(messages, format="anthropic")
    assert "server_tool_use" in sent(chat, "anthropic")


def test_unknown_blocks_leave_with_the_id_that_they_share_but_not_with_a_file(session):
    chat = session()
    opens = {"type": "dig", "id": "d1", "file_id": "f"}
    blocks = [opens, {"type": "spoil", "dig_id": "d1"}, {"type": "map", "file_id": "f"}]
    talk = [m for block in blocks for m in (user("Dig."), assistant(block))]
    events = chat.add([*talk, user("Well?")], format="anthropic")
    chat.exclude(events[1], why="it is wrong")
    body = sent(chat, "anthropic")
    assert "spoil" not in body
    assert '"map"' in body


@pytest.mark.parametrize(
    "name", ["compaction", "compaction_item", "effort", "tool_addition", "configuration"]
)
def test_what_is_pinned_outlasts_rebuilds(session, name):
    format, episode = EPISODES[name]
    for budget in BUDGETS[::2]:
        chat = session(budget)
        chat.add([*chatter(1), *episode(1), *chatter(1), *episode(2)], format=format)
        for _ in range(2):
            chat.add([*chatter(budget // 150), user("And now?")], format=format)
            body = sent(chat, format)
            assert "KEPT2" in body
            assert "KEPT1" in body or name != "tool_addition"


def test_a_compaction_replaces_the_past_only_in_its_own_format(session):
    chat = session()
    chat.add([user("Locker 212."), said("Noted."), *features.compaction(1)], format="anthropic")
    assert "212" not in sent(chat, "anthropic")
    assert "212" in sent(chat, "openai-chat")


def test_a_rule_for_one_turn_does_not_become_an_instruction(session):
    chat = session()
    once = {"role": "system", "content": "One word.", "clear_at": "next_user_message"}
    chat.add([user("Where?"), once, said("Lisbon."), user("Why?")], format="anthropic")
    assert chat.preview("anthropic", model="claude-sonnet-5-5").body["messages"][1] == once
    assert "One word" not in json.dumps(chat.preview("anthropic", model="claude-haiku-4-5").body)


@pytest.mark.parametrize("name", ["running", "asynchronous"])
def test_a_late_result_comes_last_in_every_format(session, name):
    chat, (own, episode) = session(), EPISODES[name]
    chat.add(episode(1), format=own)
    for format in FORMATS:
        body = sent(chat, format)
        assert body.index("BAKED1") > body.index("woke" if name == "running" else "simmering")


def test_a_running_call_waits_through_rebuilds(session):
    chat, (*start, late) = session(1_000), features.asynchronous(1)
    chat.add([*start, *chatter(12), user("Well?")], format=RESPONSES)
    assert "function_call_output" not in sent(chat, RESPONSES)
    assert [call.id for call in chat.pending_calls()] == ["a1"]
    chat.add([said("Soon."), late], format=RESPONSES)
    assert "BAKED1" in sent(chat, RESPONSES)
    assert not chat.pending_calls()


def test_random_histories_with_these_features_are_valid(tmp_path_factory):
    def check(app, request):
        assert problems(app.format, request.body) == []

    @for_histories(histories_with_features(), 12)
    def run(history):
        play(str(tmp_path_factory.mktemp("ties") / "log.db"), history, check)
