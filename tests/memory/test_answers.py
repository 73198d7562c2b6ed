"""Reading what a model answers, in the shapes that models use."""

import json

import pytest

from support.keeper import Keeper
from support.talk import completion
from turnstate import Facts, Recipe, Summary
from turnstate._memory.prompts import read_lines


@pytest.mark.parametrize("cites", ["[#3, #7]", "[#3, 7]", "(#3-7)", "[#3 and #7]", "#3 #7"])
def test_citations_leave_the_line(cites):
    assert read_lines(f"- Order #1042 is late {cites}", [3, 7]) == [
        ("Order #1042 is late", [3, 7], False)
    ]


def test_a_title_does_not_end_a_sentence():
    lines = read_lines("The user met Mrs. Okafor. It went well.", [])
    assert [text for text, *_ in lines] == ["The user met Mrs. Okafor.", "It went well."]


def test_a_return_to_the_known_value_is_the_latest_word(store):
    chat = store.session("s", Recipe(facts=True))
    chat.user("I live in Durban.")
    chat.maintain(Keeper())
    chat.user("I moved to Porto.")
    chat.user("That fell through, so I live in Durban still.")
    chat.maintain(Keeper())
    assert [fact.text for fact in chat.facts()] == ["Durban"]


def test_a_fact_that_loses_its_name_to_another_is_logged(store):
    chat = store.session("s", Recipe(facts=Facts(scope="session")))
    chat.user("I play tennis. I play chess.")
    facts = [{"quote": f"I play {x}", "name": "game", "value": x} for x in ("tennis", "chess")]
    (event,) = chat.maintain(lambda request: completion(json.dumps({"facts": facts})))
    assert [fact.text for fact in chat.facts()] == ["chess"]
    assert [item["text"] for item in event.data["rejected"]] == ["game: tennis"]


def test_a_line_may_be_longer_than_a_short_message(store):
    chat = store.session("s", Recipe(recent=1, summary=Summary(every=1)))
    chat.user("Order 1042 is late.")
    chat.user("Hello?")
    (event,) = chat.maintain(Keeper())
    assert event.kind == "summary"


def test_condensing_reads_the_cited_sentence_in_the_middle_of_a_long_message(store):
    chat = store.session("s", Recipe(recent=1, summary=Summary(tokens=60, every=1)))
    padding, prompts = "It was a long and rather ordinary day. " * 20, []

    def model(request):
        prompts.append(request.body["messages"][-1]["content"])
        return completion(f"- Parcel P{len(prompts):03}X weighs 11 kilos")

    for n in range(1, 12):
        chat.user(f"{padding}Parcel P{n:03}X weighs 11 kilos. {padding}")
        chat.maintain(model)
    first, again, *_ = (prompt for prompt in prompts if "P001X weighs 11 kilos" in prompt)
    assert len(again) < len(first)
