"""Calls that name no session, through a running proxy."""

import json
import re

import pytest

from support.provider import Say
from support.proxied import proxied
from turnstate import Recipe


def user(content):
    return {"role": "user", "content": content}


@pytest.mark.parametrize("stream", [False, True])
def test_a_previous_response_is_resolved_for_its_own_caller(store, stream):
    with proxied(store) as rig:
        rig.provider.script(*(Say(f"Reply {n}.") for n in range(5)))

        def ask(text, headers=None, **more):
            body = {"model": "m", "input": text, "stream": stream, **more}
            return rig.post("/v1/responses", body, headers=headers)

        def id_of(response):
            return re.search(r"resp_\d+", response.text)[0]

        first = ask([{"role": "developer", "content": "Lasting"}, user("One")], instructions="Once")
        second = ask("Two", previous_response_id=id_of(first))
        third = ask("Three", previous_response_id=id_of(second))
        sent = json.dumps(rig.provider.bodies[-1])
        found = re.findall(r"Once|Lasting|One|Two|Three|Reply \d|previous_response_id", sent)
        assert found == ["Lasting", "One", "Reply 0", "Two", "Reply 1", "Three"]
        assert third.headers["x-turnstate-session"] == first.headers["x-turnstate-session"]
        for more in ({"previous_response_id": id_of(first)}, {"conversation": "conv_1"}):
            assert "x-turnstate-bypassed" in ask("Hi", {"authorization": "other"}, **more).headers
            assert rig.provider.bodies[-1] == {"model": "m", "input": "Hi", "stream": stream} | more


@pytest.mark.parametrize("mask", [False, True])
def test_a_list_is_recognised_over_the_wire(store, mask):
    with proxied(store, Recipe(mask=mask), recall=True) as rig:
        rig.provider.script(Say("Looking.", calls=[("ls", {"a": 1})]), Say("Done."))
        body = {
            "model": "m",
            "max_tokens": 9,
            "system": "Be brief.",
            "messages": [user("ann@example.com")],
        }
        content = rig.post("/v1/messages", body).json()["content"]
        result = {"type": "tool_result", "tool_use_id": content[-1]["id"], "content": "a.py"}
        body["messages"] += [{"role": "assistant", "content": content}, user([result])]
        assert "x-turnstate-bypassed" not in rig.post("/v1/messages", body).headers
        assert len(store.sessions()) == 1


def test_a_key_in_the_address_is_a_credential(store):
    with proxied(store) as rig:
        rig.provider.script(Say("One."), Say("Two."))
        body = {"contents": [{"role": "user", "parts": [{"text": "Hi"}]}]}
        for key in "ab":
            rig.post(f"/v1beta/models/m:generateContent?key={key}", body, session="s")
        assert len(store.sessions()) == 2
