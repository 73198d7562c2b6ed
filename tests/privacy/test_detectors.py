import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.personal import AWKWARD, coverage
from support.shared import rows
from turnstate._base.errors import InvalidInput
from turnstate._privacy.detectors import KINDS, find


def written_in(zero, text):
    return "".join(chr(zero + int(c)) if c.isdigit() else c for c in text)


def wide(text):
    return "".join("\u3000" if c == " " else chr(ord(c) + 0xFEE0) for c in text)


# Keys are put together here so that no secret scanner takes this file for a leak.
RANDOM = "a1B2c3D4e5F6g7H8i9J0" * 2
PEM = "-----BEGIN RSA " + f"PRIVATE KEY-----\n{RANDOM}\n{RANDOM}==\n-----END RSA PRIVATE KEY-----"
SPELLINGS = [
    ("za_id", ["8001015009087", "800101 5009 087", "800101-5009-08-7", "80 01 01 5009 087"]),
    ("ssn", ["536-90-4399", "536 90 4399", "536.90.4399", "536\u201390\u20134399"]),
    ("card", [gap.join(["4111", *["1111"] * 3]) for gap in ("", " ", "-", ".", "\xa0", " - ")]),
    ("card", ["378282246310005", "3782 822463 10005", "3782 8224 6310 005"]),
    ("iban", ["GB82WEST12345698765432", "gb82 west 1234 5698 7654 32", "GB82-WEST-12345698765432"]),
    ("iban", ["DE89370400440532013000", "DE 89 3704 0044 0532 0130 00"]),
    ("email", ["ann.o'neil+x@mail.example.co.za", "Ann.O'Neil+x@Mail.Example.CO.ZA"]),
    ("email", ["josé@münchen.example"]),
    ("phone", ["+27 82 490 1693", "+27824901693", "082 490 1693", "+27 (0)82 490-1693"]),
    ("phone", ["0027 82 490 1693", "0824901693", "(082) 490 1693", "(+27) 82 490 1693"]),
    ("phone", ["(415) 555-2671", "415.555.2671", "1-415-555-2671", "+1 415 555 2671"]),
    ("phone", ["+86 138 1234 5678", "138-1234-5678"]),
    ("ip", ["203.0.113.7", "203.000.113.007"]),
    ("ip", ["2001:db8::8a2e:370:7334", "2001:0DB8:0:0:0:8A2E:0370:7334"]),
    ("api_key", [PEM, PEM.replace("\n", "\\n"), PEM.replace("\n", "\r\n")]),
    *[("api_key", [start + RANDOM]) for start in ("sk-proj-", "ghp_", "xoxb-", "AIza", "sk_live_")],
    ("api_key", ["AKIA" + RANDOM[:16].upper()]),
    ("api_key", [f"eyJ{RANDOM}.eyJ{RANDOM}.{RANDOM}"]),
]
SETTINGS = [
    "{}",
    "It is {}.",
    "({}), yes",
    "我的是{}谢谢",
    '{{"a": "x\\n{}\\n"}}',
    "'{}'",
    "x={}&y",
]


def values(text, kinds=KINDS):
    return [(found.kind, text[found.start : found.end]) for found in find(text, kinds)]


def masked(text):
    for found in reversed(find(text)):
        text = f"{text[: found.start]}[{found.kind.upper()}_bcdfgh]{text[found.end :]}"
    return text


@pytest.mark.parametrize(("kind", "spellings"), SPELLINGS)
def test_every_way_of_typing_a_value_is_found_whole_and_is_one_value(kind, spellings):
    if kind != "api_key" and spellings[0].isascii():
        spellings = [*spellings, wide(spellings[0]), written_in(0x660, spellings[0])]
    for typed in spellings:
        for setting in SETTINGS:
            assert values(setting.format(typed)) == [(kind, typed)]
    assert len({find(typed)[0].canonical for typed in spellings}) == 1


def test_different_values_stay_different():
    firsts = [spellings[0] for _, spellings in SPELLINGS if not spellings[0].startswith("0027")]
    assert len({find(typed)[0].canonical for typed in firsts}) == len(firsts)


@pytest.mark.parametrize(
    ("before", "typed", "after", "kind"),
    [
        ("my SSN is ", "536904399", "", "ssn"),
        ("card ", "675984103431", "", "card"),
        ("card ", "41 11 11 11 11 11 11 11", "", "card"),
        ("ID ", "1501015009083", "", "za_id"),
        ("call me on ", "450 0840", "", "phone"),
        ('"phoneNumber": "', "0214901693", '"', "phone"),
        ("", "781 1704", " (fax)", "phone"),
        ("我的手机是", "13812345678", "", "phone"),
        ("API_KEY='", RANDOM, "'", "api_key"),
        ("Authorization: Bearer ", RANDOM, "", "api_key"),
    ],
)
def test_a_doubtful_value_needs_a_word_that_names_it(before, typed, after, kind):
    assert values(before + typed + after) == [(kind, typed)]
    assert values(f"we got {typed} today") == []


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("4111 1111 1111 1111 12/27 123", "[CARD_bcdfgh] 12/27 123"),
        ("2024 4111 1111 1111 1111", "2024 [CARD_bcdfgh]"),
        ("415-555-2671 4111111111111111", "[PHONE_bcdfgh] [CARD_bcdfgh]"),
        ("call 450 0840 or 450 0841", "call [PHONE_bcdfgh] or [PHONE_bcdfgh]"),
        ("415-555-2671,415-555-2672", "[PHONE_bcdfgh],[PHONE_bcdfgh]"),
        ("tel 0214901693 / 0214901694", "tel [PHONE_bcdfgh] / [PHONE_bcdfgh]"),
        ("+1 415 555 2671 24 hours a day", "[PHONE_bcdfgh] 24 hours a day"),
        ("+1-903-140-4508x769", "[PHONE_bcdfgh]"),
        ("BE68 5390 0754 7034 from May", "[IBAN_bcdfgh] from May"),
        ("203.0.113.7:8080 [2001:db8::1]:80", "[IP_bcdfgh]:8080 [[IP_bcdfgh]]:80"),
        ("4155552671@example.com", "[EMAIL_bcdfgh]"),
        ("hello...ann@example.com", "hello...[EMAIL_bcdfgh]"),
        (PEM.split("\n-----END")[0] + "\nIs it valid?", "[API_KEY_bcdfgh]\nIs it valid?"),
    ],
)
def test_a_value_is_told_from_its_neighbours(text, left):
    assert masked(text) == left


@pytest.mark.parametrize(
    "text",
    [
        "4111 1111 1111 1112, 8001015009088, 8013015009082, GB83WEST12345698765432, 000-12-3456",
        "order 4111111111111111, Order #415-555-2671, order 112-4567890-1234567, ORD-536-90-4399",
        "call me on 2024-05-15, call on 15.05.2024, call at 10:30:45, phone bought 2019-2021",
        "2024-05-15 10:30:00.123456+02:00, 01-02-2024 10:30, 1700000000, 1701015009081",
        "$1,234,567.89, R 1 250 000, the phone costs 12999.99, +1234567.89, 0.4111111111111111",
        "version 1.2.3.4, v10.2.3.4, pkg==4.5.1.48, 1.2.3.4.5, Chrome/120.0.0.0, 999.1.1.1",
        "commit da39a3ee5e6b4b0d3255bfef95601890afd80709, 41111111-1111-1111-8111-411111111111",
        "550e8400-e29b-41d4-a716-446655440000, 00:1a:2b:3c:4d:5e, ISBN 978-0-306-40615-7",
        "@app.route('/')\n+@pytest.mark.slow\\n@functools.cache, x@self.weight, logo@2x.png",
        "git@github.com:a/b.git, ssh root@example.com, me@example.com:/srv, pkg@1.2.3",
        "a::b, face::add, rows[2000::2], ::1, 127.0.0.1, 0.0.0.0, 255.255.255.0",
        "sk-learn-compatible-estimators, api_key = settings.OPENAI_API_KEY_FOR_V2",
        "-----BEGIN PRIVATE KEY----- starts one, and -----END PRIVATE KEY----- ends it",
        "the call at 1700000000, mobile order total 12345678",
        "100 200 300 4000 5000, @@ -1234,56 +1234,78 @@",
        " ".join(f"[{kind.upper()}_bcdfgh] 4500840" for kind in KINDS),
    ],
)
def test_what_only_looks_like_personal_data_is_left_alone(text):
    assert values(text) == []


def test_only_the_kinds_asked_for_are_found():
    text = "ann@example.com, 203.0.113.7"
    assert values(text, ["ip"]) == [("ip", "203.0.113.7")]
    with pytest.raises(InvalidInput, match="'mail' is no kind"):
        find(text, ["mail"])


PIECES = [typed for _, spellings in SPELLINGS for typed in spellings]
PIECES += ["call", "card", "order", "ssn", "fax", "12", "450 0840", "536904399", "\ud800"] * 4


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.tuples(st.sampled_from(PIECES), st.sampled_from([" ", ", ", "\n"])), max_size=6))
def test_finds_are_in_order_and_masked_text_has_none(pieces):
    text = "".join(piece + gap for piece, gap in pieces)
    edges = [edge for found in find(text) for edge in found[:2]]
    assert edges == sorted(edges)
    assert values(masked(text)) == []


def calls_made(text):
    calls = 0

    def count(frame, event, argument):
        nonlocal calls
        calls += 1

    sys.setprofile(count)
    try:
        find(text)
    finally:
        sys.setprofile(None)
    return calls


@pytest.mark.parametrize("unit", AWKWARD)
def test_calls_grow_in_step_with_awkward_text(unit):
    """Backtracking inside one pattern makes no calls; the benchmark shows that."""
    find(unit * 100)
    assert calls_made(unit * 400) <= 5 * calls_made(unit * 100)


def test_ordinary_text_imports_neither_library():
    code = (
        "import sys; from turnstate._privacy.detectors import find;"
        "find('Order 1042 of 2024-05-15 came in 20 boxes, at 10:30, for $12.50');"
        "print(sorted({'stdnum', 'phonenumbers'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


def test_labelled_values_are_covered():
    covered, labelled, _ = coverage(rows("data/pii/synth.jsonl"))
    assert len(labelled) == 6
    for kind, total in labelled.items():
        assert covered[kind] / total >= (0.8 if kind == "phone" else 0.98), kind
