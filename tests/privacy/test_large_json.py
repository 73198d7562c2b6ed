"""Large JSON is scanned in one piece, and must be masked just as its values would be one by one."""

import json
import random

import turnstate
from support.talk import calling
from turnstate._formats import answer
from turnstate._privacy import masking

KEYS = ["order", "phone", "card", "id", "ssn", "api_key", "version", "note", "ann@example.org"]
VALUES = [
    *("4111 1111 1111 1111", 4111111111111111, "800101 5009 087", "536-22-1234", 536221234),
    *("ann@example.org", "ann%40example.org", "+44 20 7946 0958", "555 0142", "81.2.69.160"),
    *(
        "DE89 3704 0044 0532 0130 00",
        "a8Kd93jLm2Qp7Xv41Zr6Tb",
        "4111 1111",
        "12345678Z",
        "612 345 678",
        "1111 1111",
    ),
    *("order", "my order number is", "call me on", "version", "ssh ", "https://", "", "\0", "x"),
    *("is the order number", "-----BEGIN PRIVATE KEY-----", '["ann\\u0040example.org"]', 7, None),
]


def masked(value):
    masker = masking.Masker(turnstate.Mask(regions=["ES", "DE"]), "salt", None)
    return masker.message(answer("c", None, value)).items, masker.values


def test_it_is_masked_as_its_values_would_be_alone(monkeypatch):
    rng = random.Random(0)
    for _ in range(150):
        value = [
            {rng.choice(KEYS): rng.choice([rng.choice(VALUES), rng.sample(VALUES, 2)])}
            for _ in range(rng.randint(1, 8))
        ]
        value = rng.choice([value, json.dumps(value)])
        monkeypatch.setattr(masking, "_SIFTED_CHARS", 10**9)
        alone = masked(value)
        monkeypatch.setattr(masking, "_SIFTED_CHARS", 0)
        assert masked(value) == alone


def test_only_the_values_that_might_be_personal_are_scanned_alone(monkeypatch):
    scans, spans = [], masking.Masker._spans
    monkeypatch.setattr(masking.Masker, "_spans", lambda *a: scans.append(a) or spans(*a))
    rows = [{"sku": f"OAK-{n}", "stock": n} for n in range(2_000)] + [{"by": "ann@example.org"}]
    with turnstate.open(":memory:") as store:
        chat = store.session("s", turnstate.Recipe(mask=True))
        chat.add([calling("c")])
        scans.clear()
        text = chat.tool_result("c", rows).text
    assert ("ann@" in text, "[EMAIL_" in text) == (False, True)
    assert len(scans) < 10
