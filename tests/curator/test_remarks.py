"""What the digest concludes about checks and failed calls, and commands that stand in text."""

import pytest

from support.digests import at_work, checks, digest, exited, later, run, use
from support.talk import ask
from turnstate._curator.fences import last_fence

STALE = "failed before later changes to files"
UNCHECKED = "no check has run since"
UNMENDED = "has not worked since"


def edit(chat, result="Ok", **options):
    arguments = {"file_path": "tax.py", "old_string": result, "new_string": "rate = 2"}
    return use(chat, "Edit", arguments, result, **options)


def failing(chat):
    return run(chat, "pytest", "FAILED test_tax.py::test_rate\n1 failed", error=True)[1]


def line_with(words, text):
    return next((line for line in text.split("\n") if words in line), "")


def test_a_failure_from_before_an_edit_is_said_to_be_old_until_it_is_run_again():
    chat = at_work()
    result = failing(chat)
    assert STALE not in later(chat)
    edit(chat)
    assert line_with(STALE, later(chat)).startswith(f"#{result.seq} ")
    failing(chat)
    assert STALE not in later(chat)


@pytest.mark.parametrize("check", ["pytest", "mypy src"])
def test_a_check_that_is_still_in_the_request_counts(check):
    chat = at_work()
    run(chat, "pytest", "3 passed")
    run(chat, "ruff check .", "All checks passed!")
    edit(chat)
    assert UNCHECKED in later(chat)
    use(chat, "glob", {"pattern": "*.py"}, "so that a rebuild saves something\n" * 60)
    run(chat, "ls")
    run(chat, check, "fine")
    chat.rebuild()
    text = digest(chat)
    assert "file tax.py" in text
    assert UNCHECKED not in text


def test_a_failed_edit_is_not_listed_once_its_file_has_been_edited():
    chat = at_work()
    run(chat, "pytest", "3 passed")
    edit(chat, "String to replace not found in file.", error=True)
    assert UNMENDED in later(chat)
    edit(chat)
    for _ in range(2):  # The second time, the edit that worked has left too.
        assert UNMENDED not in later(chat)


def test_an_old_failure_is_listed_only_if_it_was_repeated():
    chat = at_work()
    edit(chat)
    use(chat, "pay", {"n": 1}, "Declined", error=True)
    for _ in range(2):
        _, result = use(chat, "ship", {"n": 1}, "No courier", error=True)
    assert line_with(UNMENDED, later(chat)).count("#") == 2
    for _ in range(35):
        run(chat, "ls")
    assert line_with(UNMENDED, later(chat)).startswith(f"#{result.seq} failed")


@pytest.mark.parametrize(
    "before",
    [
        "``` restructuredtext\n:type x: int\n```\n",
        "```python title=a.py\nx = 1\n```\n",
        "```python\nx = 1\n",
        "```python\nx = 1\n``\n",
        "```python\nx = 1\n````\n",
        "x = 1\n```\n",
    ],
)
def test_prose_after_an_odd_fence_is_not_a_command(before):
    text = f"{before}Let's check the folder.\n\n```bash\nls src\n```"
    fence = last_fence(text)
    assert (fence.language, fence.code) == ("bash", "ls src\n")
    assert text[: fence.start].endswith("Let's check the folder.\n\n")


def test_a_command_may_write_a_fenced_block():
    command = "cat <<'EOF' > a.md\n```python\nx = 1\n```\nEOF\n"
    assert last_fence(f"Now the page.\n```bash\n{command}```").code == command


def test_a_command_that_was_turned_down_stays_to_be_put_right():
    chat = at_work(4000)
    for n in range(6):
        chat.assistant(f"```bash\ncat part_{n}.py\n```")
        code = "\n".join(f"glaze_{n}_{k} = fire({k})" for k in range(100))
        chat.user(f"<returncode>0</returncode>\n<output>\n{code}\n</output>")
        ask(chat)
    script = "\n".join(f"print(kiln.load_{k})" for k in range(200))
    reply = f"```bash\nls\n```\nOr rather:\n```bash\ncat <<EOF > a.py\n{script}\nEOF\n```"
    chat.assistant(reply)
    chat.user("Give one command at a time.")
    chat.rebuild()
    assert ask(chat).body["messages"][-2]["content"] == reply
    for _ in range(3):
        chat.assistant("```bash\nls\n```")
        chat.user("<returncode>0</returncode>\n<output>\n</output>")
    chat.rebuild()
    assert "wrote this, which did not run:\ncat <<EOF > a.py" in digest(chat)


def test_a_check_that_prints_an_error_and_exits_with_zero_is_told_as_that():
    chat = at_work()
    run(chat, "pytest", exited(0, "Error: two columns"))
    assert "exited with code 0, but printed an error" in checks(later(chat))[0]
