"""Known values of what stores keep and later compare. Commit 2135bb4 computed all that it had.

If one of these fails, the change breaks users' stores: add a new version of the definition and
keep the old one. The intents of keyed calls, salts and placeholders are in `test_carried.py`.
"""

import json
from datetime import date
from pathlib import Path

import pytest

import turnstate
from compatibility.conversations import ASIDE, CONVERSATIONS, INPUT, SAID
from support.talk import FORMATS
from turnstate._events import fingerprints
from turnstate._formats import answer, say, split
from turnstate._formats.marks import mark_text
from turnstate._memory import cues, terms

MARKS = json.loads(Path(__file__).with_name("marks-2135bb4.json").read_text())


@pytest.mark.parametrize("format", FORMATS)
def test_each_formats_messages_leave_the_marks_that_they_did(format):
    assert list(map(mark_text, split(format, CONVERSATIONS[format]))) == MARKS[format]


def test_messages_from_no_provider_leave_the_marks_that_they_did():
    messages = [
        say("user", SAID),
        say("assistant", ASIDE),
        say("user", " "),
        say("user", [{"type": "text", "text": "a\ud83d"}]),
        answer("a", None, INPUT, False),
        answer("a", None, "", True),
    ]
    assert list(map(mark_text, messages)) == MARKS["plain"]


@pytest.mark.parametrize(
    ("definition", "arguments", "value"),
    [
        (fingerprints.body_check, [b'{"model":"m"}'], "aaba6c9b"),
        (fingerprints.cache_key, ["café"], "5777a2bd3192d7e3"),
        (fingerprints.retrieved_name, ["Free.", "policy"], "0dcb936cd7260fec"),
        (fingerprints.subject_session, ["x" * 504], "subject:" + "x" * 504),
        (fingerprints.subject_session, ["x" * 505], "subject:1612a06634410044"),
        (fingerprints.lasting_session, ["x"], "subject-facts:x"),
        (fingerprints.lasting_session, ["x" * 505], "subject-facts:1612a06634410044"),
        (fingerprints.scoped_agent, ["a", ["a.b", None, "e-1"]], "a/ffb3baf1cfc9ef96"),
        (fingerprints.indexed_text, ["user", "café \ud83d"], 374826181),
        (fingerprints.salt_text, ["s", None], "salt of session s"),
    ],
    ids=lambda value: getattr(value, "__name__", ""),
)
def test_a_definition_gives_what_it_did(definition, arguments, value):
    assert definition(*arguments) == value


def test_the_key_of_a_regeneration_keeps_its_fingerprint():
    with turnstate.open(":memory:") as store:
        chat = store.session("s")
        chat.user("Hi")
        for key, why in (("a", None), ("b", "too long")):
            chat.assistant("Hello")
            chat.regenerate(why=why, key=key)
        stored = store._log.database.run("SELECT intent FROM write_keys ORDER BY name")
    assert stored == [("f85383f069c3f28d",), ("70bbbda7e6ccaf64",)]


def test_a_request_is_logged_with_the_fingerprint_of_its_tools():
    with turnstate.open(":memory:") as store:
        chat = store.session("s")
        chat.user("Hi")
        tools = [{"type": "function", "function": {"name": name}} for name in "ba"]
        chat.request("openai-chat", model="m", tools=tools)
        assert chat.events()[-1].data["head"] == "121295d46f96c2ec"


def test_opening_system_messages_become_the_blocks_that_they_did():
    with turnstate.open(":memory:") as store:
        events = store.session("s").sync(CONVERSATIONS["openai-chat"][:3])
        assert [event.data.get("name") for event in events] == ["system", "system-2", None]


def test_what_the_search_index_holds_changes_only_with_its_scheme():
    """An index is a cache, so these may change: raise `SCHEME`, and then update them here."""
    assert terms.SCHEME == 3
    found = terms.identifiers("A well-known INV-20-7 in src/part_3.py")
    assert found == ["inv·20·7", "part·3·py", "part·3"]
    found = terms.terms("She bought 2 Cafés, running to ZX-48213 in 東京都")
    assert " ".join(found) == "buy 2 cafe run zx 48213 東 東京 京 京都 都"
    assert terms.speaker_term("ada") == "¶ada"
    assert cues.date_terms(date(2026, 3, 9)) == ["§00000300", "§20260300", "§00000309", "§20260309"]
    assert [cues.cues(text) for text in ("I moved yesterday.", "Where are you?")] == [10, 1]
