"""Shapes of request that real coding agents send."""

import json

from support.provider import Say
from support.proxied import proxied
from support.stocktaking import listing
from support.validity import problems
from turnstate import Recipe


def delivered(text, *more):
    content = [{"type": "input_text", "text": text}, *more]
    return {"type": "agent_message", "author": "/a", "recipient": "/a/b", "content": content}


def test_a_task_and_a_report_from_other_agents_outlast_rebuilds(tmp_path):
    task = delivered("A new task:", {"type": "encrypted_content", "encrypted_content": "c2VhbGVk"})
    items = [{"role": "user", "content": "<environment_context>sh</environment_context>"}, task]
    with proxied(tmp_path / "log.db", Recipe(history=3_000)) as rig:
        for n in range(12, 28):
            rig.provider.script(Say(calls=[("count", {"shelf": n})]))
            body = {"model": "gpt-5", "input": items}
            (call,) = rig.post("/v1/responses", body, session="s").json()["output"]
            result = {"call_id": call["call_id"], "output": listing(n) * 4}
            items += [call, {"type": "function_call_output", **result}]
            items += [delivered("The annex is in order.")] * (n == 13)
        last = rig.provider.bodies[-1]
        assert "rewind" not in [event.kind for event in rig.store.session("s").events()]
    assert "<digest" in json.dumps(last)
    assert task in last["input"]
    assert "The annex is in order." in json.dumps(last)
    assert problems("openai-responses", last) == []


def test_a_call_for_a_title_that_comes_first_rewinds_nothing(tmp_path):
    headers = {"x-session-id": "o", "user-agent": "opencode/1"}
    said = [{"role": "user", "content": "Fix the title generator."}]
    call = {"model": "claude-opus-5-6", "max_tokens": 9, "messages": said}
    title = {**call, "system": "Act as a title generator."}
    work = {**call, "system": "Write code.", "tools": [{"name": "sh", "input_schema": {}}]}
    with proxied(tmp_path / "log.db") as rig:
        rig.provider.script(Say("A title"), Say("Fixed."))
        replies = [rig.post("/v1/messages", body, headers=headers) for body in (title, work)]
        assert [reply.headers["x-turnstate-session"] for reply in replies] == ["o/title", "o"]
        assert "rewind" not in [event.kind for event in rig.store.session("o").events()]
