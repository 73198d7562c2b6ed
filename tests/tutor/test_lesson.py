import subprocess
import sys
from itertools import cycle

import pytest

from examples.tutor.curriculum import PROBLEMS
from examples.tutor.lesson import RECIPE, Lesson
from support.provider import Provider, Refuse, Say
from support.shared import PROJECT
from turnstate import testing


@pytest.mark.parametrize(
    "habit", [["help me", "is it 777?", "right"], ["I do not get it"]], ids=["learning", "stuck"]
)
def test_the_request_at_turn_200_is_the_size_of_that_at_turn_10(store, habit):
    model = testing.ScriptedModel("Have another look. What do you notice?", repeat=True)
    lesson = Lesson(store.session("s", RECIPE, subject="p"), model, model="m")
    for _, text in zip(range(200), cycle(habit)):
        if text == "right":
            text = str(PROBLEMS[lesson.record.get().problem].answer)
        lesson.answer(text)
    sizes = [request.report.tokens for request in model.requests]
    print(sizes[9], sizes[199], min(sizes[9:]), max(sizes[9:]))
    assert abs(sizes[199] - sizes[9]) <= 0.2 * sizes[9]
    assert max(sizes[100:]) <= 1.05 * max(sizes[:100])
    assert len(lesson.chat.timeline()) == 400


def test_the_request_holds_only_the_curriculum_that_the_move_needs():
    model = testing.ScriptedModel("Try again.")
    with testing.session() as chat:
        lesson = Lesson(chat, model, model="m")
        lesson.record.set({"problem": "percent-3"})
        lesson.answer("$1,205")
        text = testing.text_of(model.requests[0])
        assert testing.last_move(chat) == "explain"
    assert all(part in text for part in ("A rent of", "hundredths", "as a plain amount"))
    assert not any(part in text for part in ("260", "coat", "denominator", "asked"))


def test_it_resumes_the_next_day(store):
    model = testing.ScriptedModel("Hm.", repeat=True)

    def sitting(day, who):
        return Lesson(store.session(f"{who}-{day}", RECIPE, subject=who), model, model="m")

    assert "Next: What is 1/2 + 1/4?" in sitting("monday", "a").answer("19")
    sitting("monday", "a").answer("2/6")
    later = sitting("tuesday", "a")
    assert later.pose() == "What is 1/2 + 1/4?"
    later.answer("I forget")
    assert "adds the denominators" in testing.text_of(model.requests[-1])
    assert sitting("tuesday", "b").pose() == "What is 4 + 3 x 5?"
    assert store.verify() == []


def test_in_a_terminal(tmp_path):
    def run(typed):
        command = [sys.executable, "-m", "examples.tutor", "--base-url", f"{provider.url}/v1"]
        command += ["--model", "m", "--student", "a", "--store", tmp_path / "t.db"]
        return subprocess.run(command, input=typed, cwd=PROJECT, capture_output=True, text=True)

    with Provider() as provider:
        provider.script(Say("Nineteen!"), Say("Multiply\x1b[H first."), Refuse(400, {}))
        first, second = run("35\n19\n"), run("/record\n")
    assert "Multiply[H first." in first.stdout
    assert "Nineteen" not in first.stdout
    assert (first.returncode, "progress is saved" in first.stderr) == (1, True)
    assert "Welcome back.\nWhat is 20 - 8 / 4?" in second.stdout
    assert (second.returncode, "left to right" in second.stdout) == (0, True)


@pytest.mark.parametrize("said", ["The answer is 23.", '<move about="what to do">', " "])
def test_a_wrong_answer_an_echo_or_silence_gives_way_to_the_fallback(said):
    with testing.session() as chat:
        lesson = Lesson(chat, testing.ScriptedModel(said, repeat=True), model="m")
        assert lesson.answer("Just tell me.") == "Which step would you take first, and why?"
