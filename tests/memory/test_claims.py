import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from turnstate._memory.claims import Evidence, is_obligation, judge, omissions, supports

MAY_8_2023 = 1_683_550_000


def talk(*turns):
    return [Evidence(n, *turn.split("|", 1), MAY_8_2023) for n, turn in enumerate(turns, 1)]


SHOP = talk(
    "user|Hi, my name is Zanele. My table, order SB4471, is twelve days late. How are you?",
    "assistant|Let me check. The table costs $1,250 and the lamp costs $40.",
    'tool|{"courier": "Swiftline", "eta": "2023-05-12T15:00:00"}',
    "user|Can I change the delivery address to my office?",
    "assistant|I can offer a voucher if you like. I cannot refund the lamp.",
    "user|You will give me a discount! I do not want insurance.",
    "assistant|I will email the invoice by Friday. Shall I cancel the lamp?",
    "user|Yes, go ahead.",
    "assistant|The lamp has been cancelled. Shall I delete the old records?",
    "user|My sister Thandi lives in Durban and my brother Sipho works in Pretoria.",
)


@pytest.mark.parametrize(
    ("line", "needs"),
    [
        ("Zanele's order SB4471 is 12 days late.", {1}),
        ("On 8 May 2023 the user said that the table was late.", {1}),
        ("The table costs 1250 dollars.", {2}),
        ("The lamp costs forty dollars.", {2}),
        ("The courier Swiftline is due on May 12th at 3 pm.", {3}),
        ("The assistant promised to email the invoice by Friday.", {7}),
        ("The user agreed to cancel the lamp.", {7, 8}),
        ("The assistant cancelled the lamp.", {9}),
        ("The assistant offered a voucher.", {5}),
        ("The assistant could not refund the lamp.", {5}),
        ("The user declined insurance.", {6}),
        ("The assistant asked whether to delete the old records.", {9}),
    ],
)
@pytest.mark.parametrize("cites", [(), (4, 99)])
def test_a_true_line_gets_its_real_sources(line, needs, cites):
    judged = judge(line, cites, SHOP)
    assert judged.problem is None
    assert needs <= set(judged.cites)
    assert len(judged.cites) <= len(needs) + 1


@pytest.mark.parametrize(
    ("line", "named"),
    [
        ("The order is 13 days late.", "13"),
        ("Order SB4472 is late.", "SB4472"),
        ("The lamp costs $1,250.", "1,250"),
        ("The lamp costs €40.", "40"),
        ("The courier is due on May 13.", "May 13"),
        ("The courier is due at 3 am.", "3 am"),
        ("Peter said that the table is late.", "Peter"),
        ("The invoice goes by email to Durban.", "Durban"),
        ('The user called the table "a total disgrace".', "a total disgrace"),
        ("The user agreed to delete the old records.", "consent"),
        ("The user agreed to insurance.", "consent"),
        ("The assistant promised a voucher.", "promise"),
        ("The assistant promised a discount.", "promise"),
        ("The assistant will refund the lamp.", "promise"),
        ("The assistant promised to email the invoice by Monday.", "Monday"),
        ("The old records were deleted.", "done"),
        ("The assistant changed the delivery address.", "done"),
        ("The assistant emailed the invoice.", "done"),
        ("The user changed the delivery address.", "done"),
        ("The assistant confirmed the refund.", "promise"),
        ("The user has 12 sisters.", "12"),
        ("The user wants insurance.", "insurance"),
        ("The user enjoys mountain biking.", "biking"),
        ("Here is the summary of the table order:", "Here is"),
        ("I'm sorry, I cannot refund the lamp.", "sorry"),
        ("", "too little"),
        ("table " * 400, "longer"),
    ],
)
def test_an_invention_is_rejected_with_its_words(line, named):
    assert named in judge(line, range(1, 11), SHOP).problem


@pytest.mark.parametrize(
    "answer", ["No.", "I'm not sure.", "Is that okay to do?", "Okay, but don't delete them."]
)
def test_only_assent_is_consent(answer):
    asked, line = "assistant|Shall I delete the old records?", "The user agreed to delete records."
    assert judge(line, (), talk(asked, "user|Sure.")) == ((1, 2), None)
    assert judge(line, (1, 2), talk(asked, f"user|{answer}")).problem


@pytest.mark.parametrize(
    ("when", "true", "false"),
    [
        ("tomorrow", "Tuesday 9 May", "10 May"),
        ("on Friday", "12 May 2023", "13 May"),
        ("in two weeks", "22 May", "23 May"),
    ],
)
def test_a_date_that_was_worked_out(when, true, false):
    said = talk(f"user|My interview is {when}.")
    assert judge(f"The user has an interview on {true}.", (), said) == ((1,), None)
    assert judge(f"The user has an interview on {false}.", (), said).problem


def test_omitted_requests_and_promises_are_quoted_once():
    missed = omissions([("The table is late.", (1, 4))], SHOP)
    assert missed == [
        ('The assistant promised: "I will email the invoice by Friday."', (7,)),
        ('The user asked: "Can I change the delivery address to my office?"', (4,)),
    ]
    assert all(judge(line, cites, SHOP) == (cites, None) for line, cites in missed)
    assert omissions(missed, SHOP) == []
    assert omissions([("The user wants the delivery address changed.", ())], SHOP) == missed[:1]


def test_obligations():
    assert is_obligation("The user asked to cancel.")
    assert is_obligation("The assistant promised a refund.")
    assert is_obligation("Zanele agreed to wait.")
    assert is_obligation("Der Assistent versprach eine Erstattung.")
    assert not is_obligation("The table costs $40.")


@pytest.mark.parametrize(
    ("true", "false", "quote"),
    [
        ("Cape Town", "Durban", "I've moved to Cape Town."),
        ("has 2 children", "has 3 children", "I have two kids."),
        ("not vegetarian", "vegetarian", "I am not a vegetarian."),
        ("2,500", "205", "It was two thousand five hundred."),
        ("19:30", "7 pm", "Come at half past seven in the evening."),
    ],
)
def test_supports(true, false, quote):
    assert supports(true, quote)
    assert not supports(false, quote)
    assert not supports("", quote)


PIECES = "will |agreed |was sent |May |2024-99-99|9|:|.|,|\"|'|万|月|日|pm|\0|\ud800|²|٣|\n| |one|A"
TEXT = st.lists(st.sampled_from(PIECES.split("|")) | st.text(max_size=3)).map("".join)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(TEXT, TEXT)
def test_any_text_gets_either_sources_or_a_reason(line, said):
    evidence = talk(f"assistant|{said}", f"user|{said}{line}")
    judged = judge(line, (7,), evidence)
    assert bool(judged.cites) != bool(judged.problem)
    assert set(judged.cites) <= {1, 2}
    assert all(set(cites) <= {1, 2} for _, cites in omissions([(line, ())], evidence))


@pytest.mark.parametrize(
    ("value", "quote", "expected"),
    [
        ("Berlin", "Ich wohne nicht in Berlin", False),
        ("Москва", "Я не живу в Москве", False),
        ("Казань", "Я живу в Казани", True),
        ("Рязань", "Я живу в Казани", False),
    ],
)
def test_a_value_may_be_declined_but_not_denied(value, quote, expected):
    assert supports(value, quote) is expected


def test_a_line_about_health_needs_every_word_to_have_been_said():
    said = talk("user|I am allergic to nuts. I had surgery on my left knee.")
    lines = ["is allergic to nuts", "is allergic to eggs", "had surgery on the right knee"]
    assert [judge(f"The user {line}.", [1], said).problem is None for line in lines] == [1, 0, 0]
    assert not supports("allergic to eggs", "I am allergic to nuts")
