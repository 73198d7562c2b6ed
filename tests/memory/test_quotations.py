"""A line in doubt gives way to the speaker's words."""

import random
import re

import pytest

from support.keeper import messages_in
from support.talk import ask, completion, contents
from turnstate import Recipe, Summary

pytestmark = pytest.mark.sqlite_alone

FILLER = "The weather is mild and the road is dry."


def summary_after(store, stretches, lines, **settings):
    """The summary in the next request. `lines` gives the model's line about each message."""

    def model(request):
        found = [(n, lines[text]) for n, _, text in messages_in(request) if text in lines]
        return completion("\n".join(f"- {line} [#{n}]" for n, line in found))

    chat = store.session("s", Recipe(recent=2, summary=Summary(every=1, **settings)))
    lines = {FILLER: "The user said that the weather is mild.", **lines}
    for stretch in stretches:
        for text in [*stretch, FILLER, "Hm.", "Hm."]:
            chat.user(text)
            chat.assistant("OK.")
        chat.maintain(model)
    return next((text for text in contents(ask(chat)) if text.startswith("<summary")), "")


CHANGES = [
    ("Please keep the dinner under £{}.", "actually make that £{}, I got paid"),
    ("Can you book a table for {} people?", "Sorry, we are {} people."),
    ("Das Essen darf {} € kosten.", "Mach lieber {} € daraus."),
    ("Mi presupuesto es de {} euros.", "Mi presupuesto sube a {} euros."),
    ("予算は{}円です。", "やっぱり予算は{}円にします。"),
]


@pytest.mark.parametrize("seed", range(15))
def test_a_changed_value_is_never_shown_without_the_new_one_after_it(store, seed):
    rng = random.Random(seed)
    first, then = CHANGES[seed % len(CHANGES)]
    values = rng.sample(range(200, 999), rng.randint(2, 4))
    said = [first.format(values[0]), *(then.format(value) for value in values[1:])]
    lines = {text: rng.choice([f"User said {text}", "The cap is 7 groats."]) for text in said}
    if rng.random() < 0.5:
        del lines[said[-1]]
    stretches = rng.choice([[said], [[text] for text in said]])
    shown = summary_after(store, stretches, lines, tokens=rng.choice([150, 500]))
    assert str(values[-1]) in shown
    for line in shown.splitlines():
        named = [int(n) for n in re.findall(r"\b\d{3}\b", line) if int(n) in values]
        assert named[-1:] in ([], values[-1:])


def test_the_applications_check_refuses_a_quotation_too(store):
    said, lines = "Ich esse kein Fleisch.", {"Ich esse kein Fleisch.": "Er isst kein Fleisch."}
    shown = summary_after(store, [[said]], lines, check=lambda line: "Fleisch" not in line.text)
    assert ("weather" in shown, "Fleisch" in shown) == (True, False)


def test_of_a_long_message_the_nearest_sentence_is_quoted(store):
    said = (
        "今日は天気がとても良かったです。" * 20
        + "兄は神戸に引っ越しました。"
        + "道は空いていました。"
    )
    shown = summary_after(store, [[said]], {said: "兄は神戸在住。"})
    assert 'The user said: "兄は神戸に引っ越しました。"' in shown


@pytest.mark.parametrize(
    "answer",
    ["<think>{0}</think>{1}", "{0}</think>\n{1}", "{1}\n<thinking>{0}", "<THINK>{0}</THINK>{1}"],
)
def test_thinking_is_no_part_of_an_answer(store, answer):
    chat = store.session("s", Recipe(recent=2, summary=Summary(every=1, prompt="Kurz {bitte}.")))
    for text in ("My sister likes peanuts, but they make me ill.", "Hm.", "Hm."):
        chat.user(text)
        chat.assistant("OK.")
    asked = []
    text = answer.format("\n- The user likes peanuts.\n", "- Peanuts make the user ill.")
    (event,) = chat.maintain(lambda request: asked.append(request) or completion(text))
    assert [line["text"] for line in event.data["lines"]] == ["Peanuts make the user ill."]
    assert asked[0].body["messages"][0]["content"] == "Kurz {bitte}."


def test_a_quoted_omission_does_not_bring_back_a_changed_value(store):
    said = ["Please keep the dinner under £30.", "actually make that £50, I got paid"]
    shown = summary_after(store, [said], {})
    assert ("£30" in shown, "£50" in shown) == (False, True)


def test_a_correction_is_not_joined_to_a_line_about_something_else(store):
    said = ["I take sertraline.", "Sorry, the vet just rang. Biscuit died."]
    shown = summary_after(store, [said], {said[0]: "The user takes sertraline."})
    assert ("takes sertraline. (#" in shown, "Biscuit died" in shown) == (True, True)
