"""Search finds a word in its other forms, in languages other than English."""

import pytest

import turnstate
from turnstate._memory.terms import guesses, terms

SAID = {
    "Katze": "Ich habe zwei Katzen.",
    "Häusern": "Das Haus ist alt.",
    "Wo sind meine Bücher?": "Das Buch liegt im Keller.",
    "canción": "Me gustan las canciones de mi abuela.",
    "cheval": "Nous avons deux chevaux.",
    "gatto": "Ho due gatti molto vecchi.",
    "boeken": "Mijn boek is kapot.",
    "кошка": "Мы гордимся нашими кошками.",
    "猫": "我家有一只猫叫小白。",
    "犬": "私は犬を飼っています。",
    "ラーメン": "昨日ラーメンを食べた。",
}


@pytest.mark.parametrize("query", SAID)
def test_a_word_finds_its_other_forms(query):
    with turnstate.open(":memory:") as store:
        chat = store.session("s")
        for n, text in enumerate(SAID.values(), 1):
            chat.user(text, time=f"2025-03-{n:02}T10:00Z")
        assert SAID[query] in [hit.text for hit in chat.search(query, tokens=60) if hit.matched]


def test_english_has_only_its_english_terms():
    assert terms("The cats were in Los Angeles with my son.") == ["cat", "los", "angel", "son"]
    assert guesses("Where is the cat?") == []
