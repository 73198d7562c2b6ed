"""Checks, commits, failures and to-do lists: once, current and true."""

import json

import pytest

from support.digests import at_work, checks, exited, later, run, use

TRACE = 'Traceback (most recent call last):\n  File "a.py", line 1\n' * 9 + "KeyError: 'vat_rate'"


@pytest.mark.parametrize(
    ("command", "result", "failed"),
    [
        ("pytest | tail", "FAILED t.py::a\n1 failed, 2 passed in 1s", True),
        ("pytest | tail", exited(0, "1 failed in 1s"), True),
        ("pytest | tail", "bash: pytest: command not found", True),
        ("npm test | tail", "  3 passing\n  1 failing", True),
        ("pytest", "collected 3\n[Command finished with exit code 2]", True),
        ("ruff check | tail && pytest", "Found 2 errors.\n3 passed in 1s", True),
        ("pytest -s", "ERROR could not connect, as expected\n=== 3 passed in 1s ===", False),
        ("go test ./...", exited(0, "error: logged on purpose\nok"), False),
        ("cargo test", "test result: ok. 3 passed; 0 failed", False),
        ("pytest && git commit -m x", "3 passed in 1s\n[main 1a2b3c4] Fix 2 errors", False),
    ],
)
def test_a_check_is_judged_rightly(command, result, failed):
    chat = at_work()
    run(chat, command, result)
    (line,) = checks(later(chat))
    assert ("failed" in line) == failed


@pytest.mark.parametrize(
    "result",
    [
        "Wall time: 1 seconds\nProcess running with session ID 7\nOutput:\n",
        "Command running in background with ID: b7",
    ],
)
def test_a_running_check_has_not_passed(result):
    chat = at_work()
    run(chat, "pytest", result)
    assert "not finished" in checks(later(chat))[0]


def test_only_the_latest_outcome_of_a_check_that_ran_stands():
    chat = at_work()
    for n in range(3):
        run(chat, f"pytest | tail -{n + 5}", "1 failed in 1s")
        (line,) = checks(later(chat))
    assert "3 times" in line
    run(chat, "pytest", "2 passed in 1s")
    run(chat, "pytest", "<tool_use_error>Sibling tool call errored</tool_use_error>", error=True)
    (line,) = checks(later(chat))
    assert "failed" not in line


@pytest.mark.parametrize(
    ("command", "result", "made"),
    [
        ("git commit -m x", "[main 1a2b3c4] x", True),
        ("git commit -qm x", "", True),
        ("git commit -m x && git push", exited(1, "[main 1a2b3c4] x\nerror: no remote"), True),
        ("git commit -m x | tail", "nothing to commit, working tree clean", False),
        ("git commit -m x || true", "ruff.....Failed\n- hook id: ruff", False),
        ("git commit -m x", exited(1), False),
        ("git commit --dry-run", "On branch main", False),
    ],
)
def test_commits(command, result, made):
    chat = at_work()
    run(chat, command, result)
    assert ("committed:" in later(chat)) == made


def test_what_follows_a_commit_keeps_its_result():
    chat = at_work()
    run(chat, "git commit -m x && gh pr create", "[main 1a2b3c4] x\nhttps://git.example/pull/812")
    assert "pull/812" in later(chat)


@pytest.mark.parametrize(
    ("tool", "arguments", "result"),
    [
        ("Read", {"file_path": "a.md"}, "Error handling\n\nSee ERR_42."),
        ("Read", {"file_path": "a.json"}, {"name": "ERR_42", "error": "Try again"}),
        ("Read", {"file_path": "a.txt"}, "     1→The user doesn't want to proceed. ERR_42"),
        ("Bash", {"command": "cat a.log"}, {"returncode": 0, "output": "Error: ERR_42"}),
        ("Bash", {"command": "git log --oneline"}, "1a2b3c4 Return exit code 1 for ERR_42"),
        ("Bash", {"command": "grep -r ERR_42 src"}, exited(1)),
        ("Bash", {"command": "diff a b"}, exited(1, "< ERR_42")),
        ("metrics", {}, "Error rate of ERR_42: 0.1%"),
        ("get_order", {}, "Order ERR_42 rejected by user"),
        ("get_invite", {}, "User declined the invitation ERR_42"),
    ],
)
def test_a_success_is_not_taken_for_a_failure(tool, arguments, result):
    chat = at_work()
    use(chat, tool, arguments, result)
    text = later(chat)
    assert "ERR_42" in text
    assert "failed" not in text
    assert "refused" not in text


@pytest.mark.parametrize(
    "result",
    [
        TRACE,
        exited(1, TRACE),
        f"<returncode>1</returncode>\n<output>\n{TRACE}\n</output>",
        {"returncode": 1, "output": TRACE},
        json.dumps({"type": "text", "text": TRACE}),
        {"content": [{"type": "text", "text": json.dumps({"exit_code": 1, "stderr": TRACE})}]},
    ],
)
def test_a_failure_is_unwrapped_and_keeps_its_last_line(result):
    chat = at_work()
    run(chat, "python bill.py", result)
    assert "failed: KeyError: 'vat_rate'" in later(chat)


@pytest.mark.parametrize(
    "result",
    [
        {"output": "Paid", "metadata": {"receipt": "TX-48811"}},
        {"content": [{"type": "text", "text": "Paid"}], "structuredContent": {"id": "TX-48811"}},
        "48811\tAnn\n48812\tBo",
    ],
)
def test_unwrapping_loses_no_id(result):
    chat = at_work()
    use(chat, "pay", {}, result)
    assert "48811" in later(chat)


@pytest.mark.parametrize("settled", [True, False])
def test_failures_are_counted_over_rebuilds_until_the_call_works(settled):
    chat = at_work()
    for _ in range(4):
        run(chat, "./deploy", exited(1, "no route"))
        later(chat) if settled else chat.rebuild()
    text = later(chat)
    assert (text.count("no route"), "tried 4 times" in text) == (1, True)
    run(chat, "./deploy", "Live.")
    run(chat, "./deploy", exited(1, "disk full"))
    text = later(chat)
    assert ("no route" in text, "tried" in text, "disk full" in text) == (False, False, True)


@pytest.mark.parametrize(
    ("tool", "key", "words"),
    [
        ("TodoWrite", "todos", "content"),
        ("todowrite", "todos", "content"),
        ("update_plan", "plan", "step"),
    ],
)
def test_only_the_latest_list_that_was_saved_stands(tool, key, words):
    chat = at_work()
    for item, error in (("sweep", False), ("洗碗", False), ("polish", True)):
        use(chat, tool, {key: [{words: item, "status": "pending"}]}, "Noted", error=error)
        text = later(chat)
    assert "sweep" not in text
    assert "[pending] 洗碗" in text
    assert "[pending] polish" not in text
    use(chat, tool, {key: []}, "Noted")
    assert "洗碗" not in later(chat)


def test_single_tasks_keep_their_titles():
    chat = at_work()
    for n, title in enumerate(("Sweep the yard", "Mend the gate"), 1):
        use(chat, "TaskCreate", {"subject": title, "description": "Soon"}, f"Task #{n} created")
    later(chat)
    use(chat, "TaskUpdate", {"taskId": "1", "status": "completed", "description": "Late"}, "Ok")
    use(chat, "TaskUpdate", {"taskId": "2", "status": "deleted"}, "Ok")
    text = later(chat)
    assert "completed:\nSweep the yard" in text
    assert "Mend the gate" not in text
