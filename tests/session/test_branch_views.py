"""What reads a log that has side calls, resumed branches and revisions."""

import pytest
from click.testing import CliRunner

import turnstate
from support.inspected import Reader
from support.keeper import Keeper
from support.talk import completion
from turnstate._analysis import figures
from turnstate._cli import main
from turnstate._formats import split
from turnstate._inspector import what_if
from turnstate._inspector.after_expiry import UnexpiredSession
from turnstate._session.requests.exchange import Submission, exchange


def said(role, text):
    return {"role": role, "content": text}


def call(chat, history, answer):
    request = exchange(
        chat, Submission(format="openai-chat", model="m", history=split("openai-chat", history))
    )
    chat.record(request, completion(answer))
    return request


def title(chat, n=0):
    history = [said("system", "Write a title of three words."), said("user", f"Zebra talk {n}")]
    return call(chat, history, "Zebra Title Here")


def converse(chat, turns=3, padding=""):
    history = [said("system", "You look after an orchard for its owner.")]
    for n in range(turns):
        history.append(said("user", f"Where is plum tree P{n}X?{padding}"))
        request = call(chat, history, f"In row {n}.")
        history.append(said("assistant", f"In row {n}."))
        title(chat, n)
    return history, request


def found(chat, query):
    return [hit.text for hit in chat.search(query) if hit.matched]


def test_side_calls_are_told_apart(store):
    chat = store.session("case")
    history, request = converse(chat)
    assert [e.text for e in chat.timeline()] == [m["content"] for m in history[1:]]
    assert chat.transcript("openai-chat")["messages"] == history
    assert chat.fork("copy").transcript("openai-chat")["messages"] == history
    every = chat.timeline(audience="operator")
    side = [e for e in every if "Zebra" in e.text]
    assert {e.status for e in side} == {"side"}
    assert "rewound" not in {e.status for e in every}
    assert "side call" in request.explain(side[0]).detail
    assert "3 side calls" in Reader(store).get("charts").text
    assert ">side call<" in Reader(store).get("timeline").text
    assert store.verify() == []


def test_side_calls_change_no_figure_of_the_conversation(store, monkeypatch):
    def figures_of(name):
        converse(store.session(name, turnstate.Recipe(budget=2_000)), 8, " Tell me more." * 100)
        points = figures.points(store._log, store._log.head(name))
        return figures.totals([point for point in points if not point.side])

    beside = figures_of("a")
    monkeypatch.setitem(globals(), "title", lambda *_: None)
    # Event numbers in the digest are higher, which costs a few tokens.
    assert tuple(beside) == pytest.approx(tuple(figures_of("b")), rel=0.002)
    assert beside.rebuilds


def test_the_command_line_names_side_calls_and_branches(tmp_path):
    with turnstate.open(path := str(tmp_path / "s.db")) as store:
        history, _ = converse(chat := store.session("s"))
        chat.sync([*history[:-2], said("user", "And the pears?")])
    output = CliRunner().invoke(main, ["log", path, "s"]).output
    assert "[side call] Zebra talk 0" in output
    assert "[other branch] Where is plum tree P2X?" in output


def test_a_side_call_embeds_nothing_of_the_conversation_again(store):
    texts = []

    def embed(batch):
        texts.extend(batch)
        return [[1.0, len(text) % 7] for text in batch]

    chat = store.session("s", turnstate.Recipe(search=turnstate.Search(embed=embed)))
    for _ in range(2):
        converse(chat) if not texts else title(chat, 9)
        assert not any("Zebra" in hit.text for hit in chat.search("zebra plum"))
    store._log.database.run("UPDATE search_marks SET scheme = scheme - 1")
    assert "Where is plum tree P0X?" in found(chat, "P0X")
    assert texts.count("user: Where is plum tree P0X?") == 1


@pytest.mark.parametrize("length", [1, 40])
def test_hits_come_from_the_branch_that_the_list_is_on(store, length):
    chat, start = store.session("s"), [said("user", "Hello there."), said("assistant", "Hello.")]

    def branch(fruit):
        roles = ["user", "assistant"] * length
        return [*start, *(said(role, f"{fruit} {n}") for n, role in enumerate(roles))]

    chat.sync(branch("quince"))
    for fruit in ["medlar", "quince", "medlar", "quince"]:
        chat.sync(branch(fruit))
        assert {text.split()[0] for text in found(chat, "quince medlar")} == {fruit}
    assert [e.text for e in chat.events()].count("quince 0") == 1


def test_a_summary_is_kept_though_a_side_call_came_while_it_was_written(store):
    chat = store.session("s", turnstate.Recipe(budget=2400, summary=turnstate.Summary(every=500)))
    converse(chat, 8, " It was a long and rather ordinary day." * 20)
    keeper = Keeper()

    def slowly(request):
        title(chat, request.id)
        return keeper(request)

    assert {event.kind for event in chat.maintain(slowly)} == {"summary"}
    assert not any("Zebra" in str(request.body) for request in keeper.requests)


def test_a_blanked_result_is_whole_in_the_transcript_and_blank_in_a_rerun(store):
    chat, history = store.session("s"), [said("user", "Read them.")]
    for n in range(12):
        function = {"name": "read", "arguments": f'{{"path": "part_{n}.py"}}'}
        result = "\n".join(f"def glaze_{n}_{k}(batch): return {k}" for k in range(40))
        history += [
            {
                "role": "assistant",
                "tool_calls": [{"id": f"c{n}", "type": "function", "function": function}],
            },
            said("tool", result) | {"tool_call_id": f"c{n}"},
        ]
        if n > 1:
            history[-5] = history[-5] | {"content": "(cleared)"}
        chat.sync(history)
        last = chat.request("openai-chat", model="m")
    assert "(cleared)" not in str(chat.transcript("openai-chat"))
    for name in ("glaze_0_3", "glaze_3_0", "glaze_7_31"):
        assert any(f"{name}(" in hit.text for hit in chat.search(f"What is {name}?", tokens=150))
    rerun = what_if.play(UnexpiredSession(store._log, "s", store._clock), turnstate.Recipe(), 20)
    assert rerun.points[-1].tokens == last.report.tokens
