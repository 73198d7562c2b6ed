"""One sitting: record what the student said, choose a move, and have the model phrase it."""

from collections.abc import Callable
from typing import Any

import turnstate

from .curriculum import PROBLEMS
from .guard import is_fit_to_show, keeps_secret
from .policy import choose, may_reveal, next_problem
from .student import BOOKKEEPING, Student, finish, observe, start

INSTRUCTIONS = (
    "You are a kind maths tutor. Reply in one or two short sentences of plain text. "
    "Never give the answer to the problem unless you are told to: the student must find it."
)
RECIPE = turnstate.Recipe(budget=2_000)


class Lesson:
    def __init__(
        self,
        chat: turnstate.Chat,
        call: Callable[[turnstate.Request], Any],
        *,
        model: str,
        format: str = "local-chat",
        params: dict[str, Any] | None = None,
    ) -> None:
        self.chat = chat
        self.record = chat.state(Student, scope="subject", hidden=BOOKKEEPING)
        self._call, self._model, self._format, self._params = call, model, format, params
        self._last_reply = ""
        chat.instruct(INSTRUCTIONS)

    def pose(self) -> str:
        """The open problem, or else a new one. Code words it, so that no number is garbled."""
        seen, student = self.record.seq, self.record.get()
        if student.problem in PROBLEMS and may_reveal(student):
            student = finish(student)
        if student.problem not in PROBLEMS:
            student = start(student, next_problem(student))
            self.record.set(student, if_seq=seen, why="a new problem")
        assert student.problem is not None
        return PROBLEMS[student.problem].question

    def answer(self, text: str) -> str:
        """The reply to a message, followed by the next problem if this one is over."""
        self.chat.instruct(f"The problem: {self.pose()}", name="problem")
        # The record is the memory, so each turn is a thread that leaves the prompt when it ends.
        # The log keeps it. One name and one finding serve them all, and nothing piles up.
        self.chat.thread("earlier turns").conclude("The student's record sums them up.")
        self.chat.thread("earlier turns")
        said = self.chat.user(text)
        if self._last_reply:
            self.chat.retrieved(self._last_reply[:300], cite="your last reply")
        seen, student = self.record.seq, observe(self.record.get(), text)
        self.record.set(student, if_seq=seen, source=said, why=student.last)
        assert student.problem is not None
        problem, choice = PROBLEMS[student.problem], choose(student)
        guards = [] if may_reveal(student) else [keeps_secret(problem.question, problem.answer)]
        reply = self.chat.respond(
            self._call,
            self._format,
            model=self._model,
            params=self._params,
            move=choice.move,
            guards=[*guards, is_fit_to_show],
            fallback=choice.fallback,
        )
        self._last_reply = reply.text
        return f"{reply.text}\n\nNext: {self.pose()}" if may_reveal(student) else reply.text
