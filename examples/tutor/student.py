"""What the tutor knows about a student, and how a message changes it. No model takes part."""

from fractions import Fraction
from typing import Literal

from pydantic import BaseModel

from .curriculum import PROBLEMS, Problem
from .numerals import numbers, tokens


class Student(BaseModel):
    shown: list[str] = []
    """Concepts whose latest problem was solved with no wrong attempt."""
    shaky: list[str] = []
    misconception: str | None = None
    """The one that explains most of the errors in the concept at hand."""
    errors: dict[str, int] = {}
    """How many wrong answers each misconception explains."""
    covered: dict[str, int] = {}
    """How many times each problem was finished."""
    problem: str | None = None
    last: Literal["right", "wrong", "no attempt"] | None = None
    wrong: int = 0
    asked: int = 0
    """Wrong attempts, and messages with no attempt, at this problem."""


BOOKKEEPING = ["errors", "covered", "problem", "last", "wrong", "asked"]
"""Fields for the policy, which the model has no use for."""


def attempt_in(text: str, problem: Problem) -> Fraction | None:
    """The one number that a message offers. A list of guesses offers none."""
    words = tokens(text.rpartition("=")[2])
    found = [n for n in numbers(words) if words[n.start : n.end] != ["one"] or len(words) == 1]
    if sum(word.isalpha() for word in words) > 2 or len(found) > 1:
        given = {n.value for n in numbers(tokens(problem.question))} - {problem.answer}
        found = [n for n in found if n.value not in given]
    values = {-n.value if words[: n.start][-1:] == ["-"] else n.value for n in found}
    return values.pop() if len(values) == 1 else None


def observe(student: Student, text: str) -> Student:
    assert student.problem is not None
    problem, new = PROBLEMS[student.problem], student.model_copy(deep=True)
    attempt = attempt_in(text, problem)
    if attempt is None:
        new.last, new.asked = "no attempt", new.asked + 1
    elif attempt != problem.answer:
        new.last, new.wrong = "wrong", new.wrong + 1
        new.shown = [concept for concept in new.shown if concept != problem.concept]
        new.shaky = sorted({*new.shaky, problem.concept})
        if cause := problem.mistakes.get(attempt):
            new.errors[cause] = new.errors.get(cause, 0) + 1
    else:
        new.last = "right"
        if not new.wrong:
            new.shaky = [concept for concept in new.shaky if concept != problem.concept]
            new.shown = sorted({*new.shown, problem.concept})
            new.errors = {k: n for k, n in new.errors.items() if k not in problem.mistakes.values()}
    new.misconception = _best_explanation(new.errors, problem.concept)
    return new


def start(student: Student, problem: str) -> Student:
    cause = _best_explanation(student.errors, PROBLEMS[problem].concept)
    fresh = {"problem": problem, "last": None, "wrong": 0, "asked": 0, "misconception": cause}
    return student.model_copy(update=fresh)


def finish(student: Student) -> Student:
    assert student.problem is not None
    covered = student.covered | {student.problem: student.covered.get(student.problem, 0) + 1}
    return student.model_copy(update={"covered": covered, "problem": None})


def _best_explanation(errors: dict[str, int], concept: str) -> str | None:
    causes = [c for p in PROBLEMS.values() if p.concept == concept for c in p.mistakes.values()]
    return max((c for c in causes if c in errors), key=errors.__getitem__, default=None)
