"""What to do next: plain functions of the student's record."""

from typing import NamedTuple

from turnstate import Move

from .curriculum import CONCEPTS, PROBLEMS
from .student import Student

MOST_ATTEMPTS = 4


class Choice(NamedTuple):
    move: Move
    fallback: str
    """Said in place of the model's words, if those are withheld."""


def may_reveal(student: Student) -> bool:
    """Only attempts earn the answer. Asking for it never does."""
    return student.last == "right" or student.wrong >= MOST_ATTEMPTS


def choose(student: Student) -> Choice:
    assert student.problem is not None
    problem = PROBLEMS[student.problem]
    concept = CONCEPTS[problem.concept]
    verdict = "That is not right yet. " if student.last == "wrong" else ""

    def say(name: str, words: str) -> Choice:
        why = f"{student.wrong} wrong attempts and {student.asked} requests for help"
        told = f"Tell the student this in your own words, and nothing more: {words}"
        return Choice(Move(name, told, why=why), words)

    if student.last == "right":
        return say("confirm", f"That is right. {problem.solution}")
    if may_reveal(student):
        return say("solution", f"Here is how it goes. {problem.solution}")
    stuck = student.wrong + student.asked
    if student.wrong == MOST_ATTEMPTS - 1 or stuck >= 4:
        return say("worked example", f"{verdict}Here is a similar problem. {concept.example}")
    if (student.last == "wrong" and student.misconception) or stuck == 3:
        return say("explain", f"{verdict}{concept.idea}")
    if stuck == 2 or (problem.concept in student.shaky and not student.wrong):
        return say("hint", f"{verdict}{problem.hint}")
    return say("question", f"{verdict}Which step would you take first, and why?")


def next_problem(student: Student) -> str:
    """Of the problems done least often: a shaky concept first, and one that is shown last."""

    def order(name: str) -> tuple[int, bool, bool]:
        concept = PROBLEMS[name].concept
        return student.covered.get(name, 0), concept not in student.shaky, concept in student.shown

    return min(PROBLEMS, key=order)
