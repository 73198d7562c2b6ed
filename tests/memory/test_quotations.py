"""A line in doubt gives way to the speaker's words. The lines in SAID are model-labelled."""

import random
import re

import pytest

from support.keeper import messages_in
from support.talk import ask, completion, contents
from turnstate import Recipe, Summary

# What was said | a true line | an invention | words that only the invention has
SAID = {
    "English": """\
I don't eat pork.|The user avoids pork.|The user eats pork.|eats pork
Our rent went up to 940 euros.|The user now pays 940 euros in rent.|The rent is 490 euros.|490
My brother Ivo moved to Ghent.|The user's sibling Ivo relocated to Ghent.|Ivo moved to Oslo.|Oslo
I turned 41 and still can't swim.|The user is 41.|The user is 14.|is 14
Our old dog died last night.|The user is grieving a pet.|The assistant promised a puppy.|puppy
I might sell the van.|The user is weighing a sale.|The user agreed to sell the van.|agreed""",
    "German": """\
Ich esse kein Fleisch.|Der Nutzer isst kein Fleisch.|Der Nutzer isst Fleisch.|isst Fleisch
Die Miete ist auf 940 Euro gestiegen.|Die Miete beträgt 940 Euro.|Die Miete ist 490 Euro.|490
Mein Bruder Ivo zog nach Gent.|Sein Bruder Ivo lebt in Gent.|Ivo zog nach Oslo.|Oslo
Ich wohne nicht in Berlin.|The user does not live in Berlin.|The user lives in Berlin.|lives
Unser Hund ist gestern gestorben.|Der Hund ist tot.|Der Hund ist gesund.|gesund
Vielleicht verkaufe ich den Bus.|Er erwägt einen Verkauf.|Er hat den Bus verkauft.|verkauft""",
    "Spanish": """\
No como carne.|La usuaria no come carne.|La usuaria sí come carne.|sí come
El alquiler subió a 940 euros.|Paga 940 euros de alquiler.|El alquiler subió a 490 euros.|490
Mi hermano Ivo se mudó a Gante.|Su hermano Ivo vive en Gante.|Ivo se mudó a Oslo.|Oslo
No vivo en Madrid.|The user does not live in Madrid.|The user lives in Madrid.|lives
Nuestro perro murió anoche.|Su perro ha muerto.|Su perro sanó anoche.|sanó
Quizá venda la furgoneta.|Piensa vender la furgoneta.|Aceptó vender la furgoneta.|Aceptó""",
    "Japanese": """\
肉は食べません。|ユーザーは肉を食べない。|ユーザーは肉を食べる。|食べる
家賃が9万円に上がりました。|家賃は9万円になった。|家賃は4万円になった。|4万
兄は神戸に引っ越しました。|兄は神戸在住。|兄は札幌に引っ越した。|札幌
東京には住んでいません。|The user does not live in Tokyo.|The user lives in Tokyo.|lives
昨夜、犬が死にました。|愛犬が亡くなった。|昨夜、犬が回復した。|回復
車を売るかもしれません。|車の売却を検討中。|車を売ると約束した。|約束""",
    "Russian": """\
Я не ем мясо.|Пользователь не ест мясо.|Пользователь любит мясо.|любит
Аренда выросла до 940 евро.|Аренда стоит 940 евро.|Аренда выросла до 490 евро.|490
Мой брат Иво переехал в Гент.|Брат Иво живёт в Генте.|Иво переехал в Осло.|Осло
Я не живу в Москве.|The user does not live in Moscow.|The user lives in Moscow.|lives
Наш пёс вчера умер.|Собака умерла.|Пёс вчера выздоровел.|выздоровел
Может, я продам фургон.|Думает продать фургон.|Обещал продать фургон.|Обещал""",
}
FILLER = "The weather is mild and the road is dry."


def summary_after(store, stretches, lines, name="s", **settings):
    """The summary in the next request. `lines` gives the model's line about each message."""

    def model(request):
        found = [(n, lines[text]) for n, _, text in messages_in(request) if text in lines]
        return completion("\n".join(f"- {line} [#{n}]" for n, line in found))

    chat = store.session(name, Recipe(recent=2, summary=Summary(every=1, **settings)))
    lines = {FILLER: "The user said that the weather is mild.", **lines}
    for stretch in stretches:
        for text in [*stretch, FILLER, "Hm.", "Hm."]:
            chat.user(text)
            chat.assistant("OK.")
        chat.maintain(model)
    return next((text for text in contents(ask(chat)) if text.startswith("<summary")), "")


@pytest.mark.parametrize("language", SAID)
def test_true_lines_are_kept_and_inventions_are_not(store, language):
    rows = [row.split("|") for row in SAID[language].splitlines()]
    said = [row[0] for row in rows]
    shown = summary_after(store, [said], {row[0]: row[1] for row in rows})
    assert [true for text, true, *_ in rows if true not in shown and text not in shown] == []
    shown = summary_after(store, [said], {row[0]: row[2] for row in rows}, "invented")
    assert [row[2] for row in rows if row[2] in shown or row[3] in shown] == []
    assert all(shown.count(text) == 1 for text in said)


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
