"""What the summary keeps when its lines do not all fit."""

import random

import pytest

from support.keeper import Keeper, messages_in
from support.talk import ask, completion, contents, sent
from turnstate import Recipe, Summary
from turnstate._events.kinds import Line
from turnstate._state.state import HeldLine
from turnstate._state.summary_room import best

THINGS = [
    "kettle",
    "ladder",
    "violin",
    "garden",
    "parrot",
    "bicycle",
    "curtain",
    "lantern",
    "sandal",
    "teapot",
    "harbour",
]
DOINGS = ["mended", "painted", "borrowed", "admired", "sketched", "washed", "measured", "carried"]
# The old value, what was said and the model's line; then the same for the new value.
CHANGES = [
    "Munich|I live in Munich.|The user lives in Munich."
    "|Cologne|We have settled in Cologne.|The user has settled in Cologne. [change]",
    "Munich|I live in Munich.|The user lives in Munich."
    "|Cologne|I moved to Cologne.|The user moved to Cologne.",
    "green|My favourite colour is green.|The user's favourite colour is green."
    "|amber|My favourite colour is amber.|The user's favourite colour is amber.",
    "München|Ich wohne in München.|Sie wohnt in München."
    "|Köln|Seit Montag bin ich in Köln zu Hause.|Sie ist nach Köln gezogen.",
    "東京|東京に住んでいます。|ユーザーは東京在住。|大阪|先週から大阪です。|大阪在住。[change]",
]


def summary_of(store, lines, tokens):
    """Says each key of `lines` in turn, to a model that summarises it as its value."""

    def model(request):
        found = [(n, lines[text]) for n, _, text in messages_in(request) if text in lines]
        return completion("\n".join(f"- {line} [#{n}]" for n, line in found[:6]))

    chat = store.session("s", Recipe(recent=2, summary=Summary(every=60, tokens=tokens)))
    for text in [*lines, *["Hm."] * 6]:
        chat.user(text)
        chat.assistant("That is good to know, and thank you for telling me about it.")
        chat.maintain(model, format="openai-chat", model="m")
    return next(text for text in contents(ask(chat)) if text.startswith("<summary"))


@pytest.mark.parametrize("seed", range(10))
def test_an_old_value_is_never_shown_without_the_new_one(store, seed):
    rng = random.Random(seed)
    old, said, line, new, said_later, line_later = CHANGES[seed % len(CHANGES)].split("|")
    pairs = rng.sample([(doing, thing) for doing in DOINGS for thing in THINGS], 30)
    rows = [(f"I {a} the {b}.", f"The user {a} the {b}.") for a, b in pairs]
    rows.insert(rng.randint(6, 14), (said_later, line_later))
    shown = summary_of(store, dict([(said, line), *rows]), rng.choice([120, 200]))
    assert len(shown.splitlines()) < 20
    assert shown.find(new) > shown.find(old) or old not in shown
    assert new in shown or seed % len(CHANGES) == 2
    assert "[change]" not in shown


def test_repeated_trivia_do_not_push_out_what_was_said_once(store):
    once = [f"Ich habe {thing}." for thing in ("zwei Kinder", "eine Erdnussallergie", "Asthma")]
    buses = [f"Der Bus {n} hatte heute wieder Verspätung." for n in range(30)]
    said = [*buses[:3], *once, *buses[3:]]
    shown = summary_of(store, {text: text for text in said}, 150)
    assert [text for text in once if text not in shown] == []


def test_a_yes_keeps_its_question_from_the_stretch_before(store):
    def model(request):
        return completion(f"- Sie stimmte zu. [#{messages_in(request)[-1][0]}]")

    chat = store.session("s", Recipe(recent=1, summary=Summary(every=1)))
    chat.user("Bitte kündige mein Abo.")
    chat.assistant("Soll ich es zum 3. März kündigen?")
    chat.user("Ja, einverstanden.")
    chat.maintain(Keeper(), format="openai-chat", model="m")
    chat.user("Tschüss.")
    chat.maintain(model, format="openai-chat", model="m")
    assert '3. März kündigen?\\" The user said: \\"Ja, einverstanden.' in sent(ask(chat))


def test_a_japanese_promise_does_not_wait_for_room_for_lines_that_only_end_alike():
    texts = ["明日返金いたします。", "資料を送付いたします。", "住所を確認いたします。"]
    lines = [
        HeldLine(9, n, Line(text=text, cites=(n + 1,), tokens=30, obligation=n == 0), "")
        for n, text in enumerate(texts)
    ]
    assert best(lines, 40) == lines[:1]
