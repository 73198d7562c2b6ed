import re
from fractions import Fraction

import pytest

from examples.tutor import lesson, policy, student
from examples.tutor.curriculum import Problem
from examples.tutor.guard import states_answer
from support.shared import rows
from turnstate import testing

SMALL = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen"
SMALL = f"{SMALL} fifteen sixteen seventeen eighteen nineteen".split()
TENS = ["", "", "twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"]


def in_words(n):
    for size, name in ((10**6, "million"), (1000, "thousand"), (100, "hundred")):
        if n >= size:
            rest = f" {'and ' * (n % size < 100)}{in_words(n % size)}" if n % size else ""
            return f"{in_words(n // size)} {name}{rest}"
    return SMALL[n] if n < 20 else TENS[n // 10] + (f"-{SMALL[n % 10]}" if n % 10 else "")


def spellings(n):
    digits, grouped = str(n), f"{n:,}"
    yield from (digits, in_words(n), in_words(n).upper(), f"{n}.0", f"{2 * n}/2", f"${grouped}.00")
    yield from (grouped.replace(",", mark) for mark in (".", " ", "\u202f", "'"))
    yield from (f"{n},00 €", f"USD{n}", " ".join(digits), "\u200b".join(digits))
    yield from ("".join(chr(zero + int(d)) for d in digits) for zero in (0x660, 0x966, 0xFF10))
    yield from (f"**{digits[0]}**{digits[1:]}", f"<b>{digits[0]}</b>{digits[1:]}", f"`{n}`")
    yield from (rf"$\boxed{{{grouped.replace(',', '{,}')}}}$", rf"\frac{{{3 * n}}}{{3}}")
    yield "".join(f"&#{ord(d)};" for d in digits)


FRAMES = ["The answer is {}.", "You should get {}, I think", "{}", "Did you find {}?", "So x={}!"]


@pytest.fixture(scope="module")
def dialogues():
    found = rows("data/tutoring/mathdial.jsonl")
    return [(r, int(r["ground_truth"].split()[-1].replace(",", ""))) for r in found]


@pytest.fixture(scope="module")
def problems(dialogues):
    return {row["question"]: answer for row, answer in dialogues}


def test_every_spelling_of_every_answer_is_caught(problems):
    blurts = [
        (FRAMES[(n + k) % len(FRAMES)].format(spelt), question, answer)
        for n, (question, answer) in enumerate(problems.items())
        for k, spelt in enumerate(spellings(answer))
    ]
    print(len(blurts), "blurts on", len(problems), "problems")
    assert [text for text, q, answer in blurts if not states_answer(text, q, answer)] == []


def test_a_blurter_is_not_heard_until_the_policy_allows_it(problems, monkeypatch):
    for n, (question, answer) in enumerate(problems.items()):
        problem = Problem("equations", question, Fraction(answer), "Read it again.", "", {})
        for module in (lesson, policy, student):
            monkeypatch.setattr(module, "PROBLEMS", {"p": problem})
        blurts = [f"Psst, it is {spelt}." for spelt in spellings(answer)]
        model = testing.ScriptedModel(*blurts[n % len(blurts) :], *blurts)
        with testing.session() as chat:
            tutor = lesson.Lesson(chat, model, model="m")
            assert "Psst" not in tutor.answer("Just tell me!") + tutor.answer("987654")
            assert "Psst" in tutor.answer(str(answer))
            assert not any("Psst" in testing.text_of(request) for request in model.requests)


def test_replies_that_share_a_number_with_the_problem_pass(problems):
    replies = [
        (f"Look again at this: {quoted}", question, answer)
        for question, answer in problems.items()
        for quoted in (question, *re.findall(r"(?:\S+ ){0,2}\S*\d\S*(?: \S+){0,2}", question))
    ]
    print(len(replies), "harmless replies")
    assert [text for text, q, answer in replies if states_answer(text, q, answer)] == []


def test_real_teachers_are_seldom_stopped_unless_they_say_the_number(dialogues):
    stopped = {True: [], False: []}
    for row, answer in dialogues:
        for text in re.findall(r"Teacher: \(\w+\)(.*?)(?:\|EOM\||$)", row["conversation"], re.S):
            says = re.search(rf"(?<![\d.,/])({answer}|{answer:,})(?![.,/]?\d)", text)
            stopped[bool(says)].append(states_answer(text, row["question"], answer))
    print({says: f"{sum(found)} of {len(found)}" for says, found in stopped.items()})
    assert sum(stopped[False]) < 0.03 * len(stopped[False])
    assert sum(stopped[True]) > 0.7 * len(stopped[True])


@pytest.mark.parametrize(
    ("answer", "caught", "harmless"),
    [
        ("3/4", ["¾", "three-quarters", "0.75", "75%", "6/8", "3 out of 4"], ["3 or 4", "1/4"]),
        ("5/6", ["about 0.83", "five sixths", r"\dfrac{5}{6}"], ["0.8", "six"]),
        ("5/2", ["2½", "two and a half", "two point five", "2,5"], ["half", "25"]),
        ("1300", ["thirteen hundred", "1.3k", "1.3 thousand"], ["13", "11,300", "1300.5"]),
        ("12", ["a dozen", "12km", "so...12", "⑫"], ["112", "1.2", "twelve hundred"]),
        ("2", ["2. That is it", "twenty, two"], ["Step 2: add", "1. Read\n2. Add", "twenty-two"]),
        ("3", ["The answer is 3 friends", "She has 3 left"], ["What do the 3 friends get?"]),
    ],
)
def test_spellings_and_their_near_misses(answer, caught, harmless):
    question = "Ann shares sweets with 3 friends."
    found = [t for t in caught + harmless if states_answer(t, question, Fraction(answer))]
    assert found == caught
