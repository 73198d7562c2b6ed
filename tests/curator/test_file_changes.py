import pytest

from support.digests import at_work, exited, files, later, run, use
from support.talk import FORMATS, calling

EDIT = {"filePath": "a.py", "oldString": "rate = old_rate_1", "newString": "rate = new_rate_2"}
PATCH = "*** Begin Patch\n*** Update File: a.py\n@@\n-x = a\n+x = a > b && c\n*** End Patch"


@pytest.mark.parametrize("format", FORMATS)
def test_edits_add_up_over_rebuilds(format):
    chat = at_work()
    use(chat, "Write", {"file_path": "./a.py", "content": "x = 1"}, "Created.", format=format)
    for _ in range(3):
        use(chat, "edit", EDIT, "Edit applied successfully.", format=format)
        use(chat, "edit", EDIT, "Nope", error=True, format=format)
        text = later(chat)
    assert files(text) == {"a.py": "written, then edited 3 times"}


@pytest.mark.parametrize(
    "result",
    [
        "<tool_use_error>String to replace not found in file.\nString: x</tool_use_error>",
        "oldString not found in content",
        "Found multiple matches for oldString. Provide more surrounding lines.",
        "File has not been read yet. Read it first before writing to it.",
        "No changes to apply: oldString and newString are identical.",
        "Could not find the text in a.py",
        "Fehler: Text fehlt",
        "错误\uff1a找不到文本",
        "The user rejected permission to use this specific tool call.",
        "Permission to use Edit has been denied.",
        "patch rejected by user",
        "[Request interrupted by user for tool use]",
        {"content": [{"type": "text", "text": "Nothing matched"}], "isError": True},
        {"status": "error", "detail": "locked"},
    ],
)
def test_an_edit_that_did_not_happen_does_not_read_as_applied(result):
    chat = at_work()
    use(chat, "read", {"filePath": "a.py"}, "def bill(order_id):\n    rate = old_rate_1")
    use(chat, "edit", EDIT, result)
    text = later(chat)
    assert files(text) == {}
    assert "new_rate_2" not in text
    assert "old_rate_1" in text
    assert "failed" in text or "refused" in text


def test_an_unanswered_edit_and_a_dry_run_change_nothing():
    chat = at_work()
    use(chat, "mcp__fs__edit_file", {**EDIT, "dryRun": True}, "A diff")
    chat.add([calling("lost", name="edit", **EDIT)])
    chat.user("Stop.")
    assert files(later(chat)) == {}


@pytest.mark.parametrize(
    "result",
    [
        "The file /src/failed/invalid.py has been updated. You must read it again.",
        "Edit applied successfully.\n\nLSP errors detected:\nERROR [3:1] name not found",
        "",
    ],
)
def test_an_edit_that_mentions_trouble_is_applied(result):
    chat = at_work()
    use(chat, "mcp__fs__edit_file", EDIT, result)
    assert files(later(chat)) == {"a.py": "edited once"}


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("apply_patch", PATCH),
        ("apply_patch", {"patchText": PATCH}),
        ("shell", {"command": ["apply_patch", PATCH]}),
        ("shell", {"command": ["bash", "-lc", f"apply_patch <<'EOF'\n{PATCH}\nEOF"]}),
        ("exec_command", {"cmd": f"apply_patch <<'EOF'\n{PATCH}\nEOF"}),
    ],
)
@pytest.mark.parametrize("code", [0, 1])
def test_patches(tool, arguments, code):
    chat = at_work()
    result = {"output": "Done", "metadata": {"exit_code": code, "duration_seconds": 0.1}}
    use(chat, tool, arguments, result, format="openai-responses")
    assert files(later(chat)) == ({} if code else {"a.py": "edited once"})


def test_a_patch_that_moves_a_file():
    chat = at_work()
    moving = PATCH.replace("@@", "*** Move to: b.py\n@@")
    use(chat, "apply_patch", moving, "Success.", format="openai-responses")
    assert files(later(chat)) == {"a.py": "deleted", "b.py": "edited once"}


@pytest.mark.parametrize(
    ("command", "result", "expected"),
    [
        ("sed -i '' 's/a/b/g' a.py b.py", "", {"a.py": "edited once", "b.py": "edited once"}),
        ("sudo rm -f a.py", "", {"a.py": "deleted"}),
        ("ls | xargs rm", "", {}),
        ("cd /tmp && echo x > a.py", "", {"/tmp/a.py": "written"}),
        ("cat > a.py <<'E'\nx\nE\npython a.py", exited(1, "NameError: x"), {"a.py": "written"}),
        ("pytest && rm a.py", exited(1, "1 failed"), {}),
        ("cd no && rm a.py && pytest", exited(1, "bash: cd: no: No such file"), {}),
        ("sed -i s/a/b/ a.py; echo done", "sed: can't read a.py: No such file", {}),
        ("if [[ $a > $b ]]; then echo yes; fi", "yes", {}),
        ("git apply --check <<E\n--- a/a.py\n+++ b/a.py\n+x\nE", "", {}),
        ("git apply <<E\n--- a/a.py\n+++ /dev/null\n-x\nE", "", {"a.py": "deleted"}),
        (["rg", "a > b", "src"], "", {}),
    ],
)
def test_what_a_command_does_to_files(command, result, expected):
    chat = at_work()
    run(chat, command, result)
    use(chat, "pay", {}, "TX-1")
    text = later(chat)
    assert "TX-1" in text
    assert files(text) == expected


def test_a_script_is_not_what_it_writes():
    chat = at_work()
    run(chat, "python <<E > out.txt\nprint(total_of(order_77))\nE")
    text = later(chat)
    assert "total_of(order_77)" in text
    assert "wrote out.txt:" not in text


@pytest.mark.parametrize(("language", "expected"), [("bash", {"b": "written"}), ("py", {})])
def test_only_a_shell_fence_is_read_as_a_command(language, expected):
    chat = at_work()
    chat.assistant(f"Thought: compare.\n```{language}\necho = a > b\n```")
    chat.user("Observation:\nExecution logs:\n")
    use(chat, "pay", {}, "TX-1")
    text = later(chat)
    assert "TX-1" in text
    assert files(text) == expected


@pytest.mark.parametrize("more", ["", '\ntext("done")', '\ntext("done")' * 40])
@pytest.mark.parametrize("error", [False, True])
def test_a_call_in_free_text_is_quoted_as_the_model_wrote_it(more, error):
    code = r'await tools.deploy({"note": "to \"blue\""})'
    chat = at_work()
    use(chat, "exec", code + more, "Release R-4711.", error=error, format="openai-responses")
    text = later(chat)
    assert code in text
    assert "R-4711" in text
    assert '"arguments"' not in text
