"""An agent at work, for tests of what the digest says about it."""

import json
import re
from itertools import count

import turnstate
from support.talk import ask

_IDS = count()


def at_work(budget=20_000, **recipe):
    chat = turnstate.open(":memory:").session("s", turnstate.Recipe(budget=budget, **recipe))
    chat.user("Fix the invoice.")
    return chat


def use(chat, tool, arguments, result, *, error=False, format="openai-chat"):
    """Adds a call in a format's own shape, and its result. Returns both events."""
    id = f"call{next(_IDS)}"
    function = {"name": tool, "arguments": json.dumps(arguments)}
    if format == "openai-responses" and isinstance(arguments, str):
        message = {"type": "custom_tool_call", "call_id": id, "name": tool, "input": arguments}
    elif format == "openai-responses":
        message = {"type": "function_call", "call_id": id, **function}
    elif format == "anthropic":
        block = {"type": "tool_use", "id": id, "name": tool, "input": arguments}
        message = {"role": "assistant", "content": [block]}
    elif format == "gemini":
        part = {"functionCall": {"id": id, "name": tool, "args": arguments}}
        message = {"role": "model", "parts": [part]}
    else:
        call = {"id": id, "type": "function", "function": function}
        message = {"role": "assistant", "tool_calls": [call]}
    return chat.add([message], format=format)[-1], chat.tool_result(id, result, error=error)


def run(chat, command, result="", **options):
    return use(chat, "Bash", {"command": command}, result, **options)


def exited(code, output=""):
    """As Codex frames a command's output."""
    return (
        f"Chunk ID: 1f\nWall time: 0.2 seconds\nProcess exited with code {code}\nOutput:\n{output}"
    )


def digest(chat, **options):
    messages = ask(chat, **options).body["messages"]
    texts = (message.get("content") for message in messages)
    return "\n".join(t for t in texts if isinstance(t, str) and t.startswith("<digest"))


def later(chat, **options):
    """The digest, once what came before is no longer recent."""
    use(chat, "glob", {"pattern": "*.tmp"}, "so that a rebuild saves something\n" * 60)
    for _ in range(2):
        use(chat, "glob", {"pattern": "*.tmp"}, "")
    chat.rebuild()
    return digest(chat, **options)


def crowded(chat, steps=12, **options):
    """The whole request, after enough reading to fill a small budget a few times."""
    for n in range(steps):
        code = "\n".join(f"def glaze_{n}_{k}(batch):\n    return batch * {k}" for k in range(60))
        use(chat, "read_file", {"path": f"kiln/part_{n}.py"}, code)
        request = ask(chat, **options)
    return json.dumps(request.body, ensure_ascii=False)


def files(text):
    """What the digest says was done to each file."""
    return dict(re.findall(r"^#\d+ file (.+): (.+)$", text, re.MULTILINE))


def checks(text):
    return re.findall(r"^#\d+ check .*", text, re.MULTILINE)
