"""What the curator has read before a rebuild is a cache: it saves work, and changes no request."""

import json
import random

import turnstate
from support.talk import ask
from turnstate._curator import passages, reading

RECIPE = turnstate.Recipe(budget=24_000)


def step(chat, rng, n):
    path = f"src/part_{rng.randrange(4)}.py"
    lines = [f"value_{rng.randrange(60)} = compute_{k}(argument, {k})" for k in range(70)]
    name, arguments, result = "Read", {"file_path": path, "offset": n}, "\n".join(lines)
    if rng.random() < 0.3:
        name, result = "Edit", "Done."
        arguments = {"file_path": path, "old_string": "\n".join(lines[:9]), "new_string": lines[9]}
    call = {"id": f"c{n}", "function": {"name": name, "arguments": json.dumps(arguments)}}
    chat.add([{"role": "assistant", "tool_calls": [{"type": "function", **call}]}])
    return chat.tool_result(f"c{n}", result)


def test_a_rebuild_is_the_same_whether_or_not_steps_were_read_ahead(tmp_path, monkeypatch):
    weighed, weigh = [], passages.worth.features
    monkeypatch.setattr(passages.worth, "features", lambda *a: weighed.append(a) or weigh(*a))
    monkeypatch.setattr(reading, "_WORTH_AHEAD", 0)
    rng, work = random.Random(0), []
    with turnstate.open(tmp_path / "s.db") as store:
        chat = store.session("s", RECIPE)
        chat.user("Tidy the parts.")
        for n in range(70):
            result = step(chat, rng, n)
            if n % 9 == 4:
                chat.correct(result, "It was something else.")
            weighed.clear()
            with turnstate.open(tmp_path / "s.db") as fresh:
                expected = fresh.session("s").preview("openai-chat", model="m").body
            cold = len(weighed)
            request = ask(chat, model="m")
            assert request.body == expected
            if request.report.rebuild:
                work.append((len(weighed) - cold, cold))
    assert len(work) >= 2
    assert all(warm < cold / 3 for warm, cold in work), work
