"""From constructed states alone: no transcript, and no model."""

from fractions import Fraction
from itertools import product

import pytest

from examples.tutor.curriculum import PROBLEMS
from examples.tutor.guard import states_answer
from examples.tutor.policy import choose, may_reveal, next_problem
from examples.tutor.student import Student, attempt_in, observe


@pytest.mark.parametrize(
    ("state", "move"),
    [
        ({"last": "no attempt", "asked": 1}, "question"),
        ({"last": "no attempt", "asked": 1, "shaky": ["adding fractions"]}, "hint"),
        ({"last": "no attempt", "asked": 2}, "hint"),
        ({"last": "no attempt", "asked": 99}, "worked example"),
        ({"last": "wrong", "wrong": 1}, "question"),
        ({"last": "wrong", "wrong": 1, "misconception": "adds across"}, "explain"),
        ({"last": "wrong", "wrong": 3, "misconception": "adds across"}, "worked example"),
        ({"last": "wrong", "wrong": 4}, "solution"),
        ({"last": "right", "wrong": 2}, "confirm"),
    ],
)
def test_the_move_follows_from_the_record(state, move):
    assert choose(Student(problem="fractions-1", **state)).move.name == move


@pytest.mark.parametrize("name", PROBLEMS)
def test_a_move_holds_the_answer_only_when_it_is_earned(name):
    problem = PROBLEMS[name]
    for wrong, asked, cause in product(range(5), range(5), (None, "some")):
        student = Student(problem=name, last="wrong", wrong=wrong, asked=asked, misconception=cause)
        move, fallback = choose(student)
        told = states_answer(f"{move.instruction} {fallback}", problem.question, problem.answer)
        assert told == may_reveal(student) == (wrong == 4)


def test_new_ground_comes_first_and_a_shaky_concept_before_others():
    assert next_problem(Student(shaky=["percentages"], covered={"percent-1": 1})) == "percent-2"
    assert next_problem(Student(shown=["order of operations"])) == "fractions-1"


@pytest.mark.parametrize(
    ("text", "attempt"),
    [
        ("3/4", "3/4"),
        ("I think it's three quarters.", "3/4"),
        ("1/2 + 1/4 = .75", "3/4"),
        ("1/2 plus 1/4 is 2/6", "1/3"),
        ("-3/4", "-3/4"),
        ("1/2", "1/2"),
        ("what do I do with the 1/2?", None),
        ("this one is hard", None),
        ("is it 3/4 or 2/3 or 5/8?", None),
        ("1/0", None),
        ("9" * 5_000 + " or 3", None),
    ],
    ids=lambda value: str(value)[:30],
)
def test_an_attempt_is_read_from_a_message(text, attempt):
    assert attempt_in(text, PROBLEMS["fractions-1"]) == (attempt and Fraction(attempt))


def test_errors_are_diagnosed_and_a_clean_answer_clears_them():
    student = observe(Student(problem="fractions-1", shown=["adding fractions"]), "2/6")
    assert (student.shown, student.shaky) == ([], ["adding fractions"])
    assert "denominators" in student.misconception
    assert observe(student, "3/4").shaky == ["adding fractions"]
    later = observe(student.model_copy(update={"problem": "fractions-2", "wrong": 0}), "5/6")
    assert (later.shown, later.shaky, later.misconception) == (["adding fractions"], [], None)
