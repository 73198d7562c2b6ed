import json

import pytest

import turnstate
from support.digests import at_work, crowded, digest, later, run, use
from support.talk import FORMATS, ask, sent


def offered(name, reads):
    function = {"name": name, "parameters": {}, "annotations": {"readOnlyHint": reads}}
    return [{"type": "function", "function": function}]


@pytest.mark.parametrize(
    ("tool", "roles", "tools", "both"),
    [
        ("make_payment", None, None, True),
        ("ueberweisen", None, None, True),
        ("get_ticket", None, None, True),
        ("mcp__bank__list", None, None, True),
        ("mcp__fs__read_file", None, None, False),
        ("balance", {"bal*": "reads"}, None, False),
        ("read", {"read": "acts"}, None, True),
        ("balance", None, offered("balance", True), False),
        ("read", None, offered("read", False), True),
        ("balance", {"bal*": "acts"}, offered("balance", True), True),
        ("ask_user", None, offered("ask_user", True), True),
    ],
)
def test_only_a_known_read_is_superseded(tool, roles, tools, both):
    chat = at_work(4000, tool_roles=roles)
    for receipt in ("TX-48811", "TX-90327"):
        use(chat, tool, {"amount": 50}, {"receipt": receipt})
    text = crowded(chat, 6, tools=tools)
    assert ("TX-48811" in text, "TX-90327" in text) == (both, True)


@pytest.mark.parametrize("command", ["curl -X POST bank/pay", 'echo "$(./pay 50)"'])
def test_a_command_that_may_act_is_not_superseded(command):
    chat = at_work()
    for receipt in ("TX-48811", "TX-90327"):
        run(chat, command, receipt)
    assert "TX-48811" in later(chat)


def test_two_payments_with_one_answer_are_counted():
    chat = at_work()
    for _ in range(2):
        use(chat, "pay", {"amount": 50}, "Paid.")
    assert "2 times" in later(chat)


def test_an_exempt_tool_stays_whole():
    chat = at_work(5000, tool_roles={"policy_*": "exempt"})
    policy = "\n".join(f"rule {n} says to be kind" for n in range(60))
    use(chat, "policy_get", {}, policy)
    assert json.dumps(policy) in crowded(chat)


@pytest.mark.parametrize("pointer", ["File unchanged since last read.", "See the earlier result."])
def test_a_pointer_supersedes_nothing(pointer):
    chat = at_work()
    use(chat, "Read", {"file_path": "a.py"}, "KILN_MAX_CELSIUS = 1287")
    use(chat, "Read", {"file_path": "a.py"}, pointer)
    assert "1287" in later(chat)


@pytest.mark.parametrize("format", FORMATS)
def test_a_call_is_sent_whole_or_not_as_a_call(format):
    chat = at_work(3000)
    source = "\n".join(f"def glaze_{k}(batch):\n    return batch * {k}" for k in range(500))
    use(chat, "write_file", {"path": "a.py", "content": source}, "Written.", format=format)
    text = sent(ask(chat, format))
    assert "a.py" in text
    assert '"name": "write_file"' not in text


def test_the_opening_promises_only_what_the_request_can_do():
    chat = at_work()
    use(chat, "pay", {}, "TX-48811")
    assert "memory_recall" not in later(chat)
    assert "memory_recall" in digest(chat, tools=chat.tools("openai-chat")).splitlines()[0]
    assert "memory_recall" not in digest(chat)


def test_an_unknown_role_is_refused():
    with pytest.raises(turnstate.InvalidInput, match="writes"):
        turnstate.Recipe(tool_roles={"pay": "writes"})


@pytest.mark.parametrize(
    "tool", ["Bash", "Edit", "TodoWrite", "TaskUpdate", "ExitPlanMode", "Read"]
)
def test_odd_arguments_and_results_are_only_data(tool):
    chat = at_work()
    keys = ("command", "file_path", "edits", "content", "todos", "status", "taskId", "plan")
    for value in (None, 1.5, "", [], [None], [[]], [{}], [{}, {}], {"a": {}}, "\n", ["a", 1]):
        use(chat, tool, dict.fromkeys(keys, value), {"output": value, "exit_code": value})
        use(chat, tool, value, {"error": value, "metadata": value})
    assert later(chat).startswith("<digest")
