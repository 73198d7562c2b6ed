"""A store that the release wrote is not only read: its conversations go on."""

import gzip
import json

import pytest

import turnstate
from compatibility import write_carried as old
from compatibility.conversations import CONVERSATIONS
from support.talk import ask, sent
from turnstate import Recipe
from turnstate._session.requests import assembling, replies

EXPECTED = json.loads(old.EXPECTED.read_text())
SORTS = {"typed", "aside", "reply", "call", "command", "result", "record", "failure", "stub"}


@pytest.fixture
def store(tmp_path):
    path = tmp_path / "store.db"
    path.write_bytes(gzip.decompress(old.STORE.read_bytes()))
    with turnstate.open(path, clock=lambda: old.NOW + 60) as store:
        yield store


def retry_everything(store, mask):
    chat = store.session(f"keys {mask}")
    before = len(chat.events())
    assert old.keyed_calls(chat) == EXPECTED["keys"][mask]
    assert len(chat.events()) == before


@pytest.mark.parametrize("mask", [False, True])
def test_every_keyed_call_is_known_when_it_is_retried(store, mask):
    retry_everything(store, mask)


def test_the_retries_cover_every_call_that_takes_a_key():
    surface = old.STORE.with_name("surface.txt").read_text().splitlines()
    keyed = {line.split("(")[0].split(".")[-1] for line in surface if "(key = " in line}
    assert "user" in keyed
    keyed -= {"regenerate"}  # The release that wrote these keys did not have it.
    assert keyed <= {key.split()[1] for key in EXPECTED["keys"][0]}


@pytest.fixture
def tools_converted_otherwise(monkeypatch):
    convert = assembling.convert_tools

    def otherwise(format, tools):
        converted = convert(format, tools)
        return converted if converted == tools else [{**t, "novel": True} for t in converted]

    monkeypatch.setattr(assembling, "convert_tools", otherwise)


def test_retries_outlast_changes_in_how_tools_and_errors_are_read(
    store, tools_converted_otherwise, monkeypatch
):
    monkeypatch.setattr(replies, "overflow", lambda error: None)
    retry_everything(store, False)


def test_a_new_key_outlasts_a_change_in_tool_conversion(store, request):
    chat = store.session("new")
    chat.user("Hello")
    first = chat.request("anthropic", model="m", tools=old.TOOLS, key="k")
    request.getfixturevalue("tools_converted_otherwise")
    assert chat.request("anthropic", model="m", tools=old.TOOLS, key="k").body == first.body


@pytest.mark.parametrize("change", [{"model": "other"}, {"tools": [{"name": "other"}]}])
def test_an_old_key_still_refuses_another_request(store, change):
    key = [key for key in EXPECTED["keys"][0] if key.endswith("request")][4]
    same = {"model": "m", "tools": old.TOOLS, "params": {"temperature": 0.5}, "key": key}
    chat = store.session("keys False")
    assert [chat.request("gemini", **same).id] == EXPECTED["keys"][0][key]
    with pytest.raises(turnstate.Conflict):
        chat.request("gemini", **same | change)


@pytest.mark.parametrize("mask", [False, True])
@pytest.mark.parametrize("format", CONVERSATIONS)
def test_a_list_that_still_has_redacted_messages_does_not_bring_them_back(store, format, mask):
    chat, messages = store.session(f"{format} {mask}"), old.with_personal_data(format)
    assert chat.sync(messages, format=format) == []
    # An edit before them rewinds the log, and they must stay out of what is logged again.
    edited = json.loads(json.dumps(messages).replace("Hello", "Good day"))
    assert "tombstone" in [event.kind for event in chat.sync(edited, format=format)]
    chat.user("And now?")
    assert "Good day" in sent(ask(chat, format))
    assert "hunter2" not in json.dumps([event.data for event in chat.events()])


def test_rebuilds_go_on_over_old_digest_pages(store):
    chat = old.digested(store)
    standing = []
    for data in (event.data for event in chat.events() if event.kind == "rebuild"):
        standing = [n for n in standing if n["step"] < data.get("since", 1e9)] + data["notes"]
    assert {note["sort"] for note in standing} == SORTS
    for start in (2, 4, 6):
        old.work_on(chat, range(start, start + 2))
        chat.rebuild()
        body = sent(ask(chat))
        assert old.WISH in body
        assert f"{old.BOOKING}1" in body
    assert old.bodies(chat)[: len(EXPECTED["bodies"])] == EXPECTED["bodies"]
    assert store.verify() == []


def test_an_old_search_index_finds_old_and_new_messages(store):
    chat = old.digested(store)
    chat.user("Are the refunds through?")
    found = " ".join(hit.text for hit in chat.search("refunded"))
    assert old.WISH in found
    assert "Are the refunds through?" in found


def test_a_person_keeps_their_placeholders_in_old_and_new_sessions(store):
    chat = store.session("person")
    (first,) = (event.text for event in chat.events() if event.kind == "user")
    assert first.count("[") == 3
    assert chat.user(old.PERSONAL).text == first
    assert store.session("new", Recipe(mask=True), subject="ada").user(old.PERSONAL).text == first


def test_an_item_that_is_retrieved_again_is_the_same_item(store):
    chat = store.session("person")
    last = chat.events()[-1]
    assert chat.retrieved("Returns are free.", cite="policy").seq == last.seq


def test_an_erased_session_is_still_known_to_be_erased(store):
    with pytest.raises(turnstate.Erased):
        store.session("erased").replay(1)
