"""Today's detectors find more than the first release's did, and that is no edit."""

import gzip

import pytest

import turnstate
from compatibility.write_masked import MESSAGES, OTHER, STORE, TEXTS, keyed_calls
from support.talk import ask, sent


@pytest.fixture
def released(tmp_path):
    (tmp_path / "masked.db").write_bytes(gzip.decompress(STORE.read_bytes()))
    with turnstate.open(tmp_path / "masked.db") as store:
        yield store


@pytest.mark.parametrize("mask", [True, turnstate.Mask(regions=["ES"])])
def test_a_list_is_recognised_and_what_is_new_gets_todays_masking(released, mask):
    chat = released.session("synced", turnstate.Recipe(mask=mask))
    assert chat.sync(MESSAGES) == chat.sync(MESSAGES[2:]) == []
    (new,) = chat.sync([*MESSAGES, MESSAGES[0]])
    assert ("4111" in chat.events()[1].text, "4111" in new.text) == (True, False)
    assert chat.sync([*MESSAGES, MESSAGES[0]]) == []


def test_another_value_in_the_same_place_is_still_an_edit(released):
    edited = {**MESSAGES[-1], "content": TEXTS[-1].replace("2671", "2672")}
    assert released.session("synced").sync([*MESSAGES[:-1], edited])[-1].kind == "assistant"


def test_a_list_that_was_left_is_taken_up_again(released):
    chat = released.session("synced")
    chat.sync(OTHER)
    assert {event.kind for event in chat.sync(MESSAGES)} == {"rewind"}


@pytest.mark.parametrize("name", ["excluded", "redacted"])
def test_what_was_removed_stays_removed(released, name):
    chat = released.session(name)
    assert chat.sync(MESSAGES) == []
    chat.sync([*OTHER[2:], *MESSAGES, OTHER[2]])
    assert "Write to" not in sent(ask(chat))


def test_a_retry_is_harmless_and_other_content_is_not(released):
    chat = released.session("keyed")
    assert keyed_calls(chat) == [event.seq for event in chat.events()[1:]]
    with pytest.raises(turnstate.Conflict):
        chat.user(TEXTS[0].replace("4111 1111 1111 1111", "3782 822463 10005", 1), key="said 0")
