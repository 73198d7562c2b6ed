"""What the proxy does to a call's content: observing, masking, recalling, counting, compacting."""

import json
import time

import pytest

import turnstate
from support.provider import INPUT, Refuse, Say
from support.proxied import proxied
from turnstate import Recipe
from turnstate._formats import wire_format
from turnstate._formats.replies import decode, gather
from turnstate._inspector import what_if
from turnstate._inspector.after_expiry import UnexpiredSession
from turnstate._privacy.masking import PLACEHOLDER
from turnstate._proxy import compaction
from turnstate._proxy.events import ArrayReader, Writer
from turnstate._session.internals import log_of

PATHS = {
    "openai-chat": "/v1/chat/completions",
    "openai-responses": "/v1/responses",
    "anthropic": "/v1/messages",
    "gemini": "/v1beta/models/m:generateContent",
}
COUNTS = {
    "openai-responses": "/v1/responses/input_tokens",
    "anthropic": "/v1/messages/count_tokens",
    "gemini": "/v1beta/models/m:countTokens",
}
EMAIL = "ana.reyes@mailbox.org"
every_format = pytest.mark.parametrize("format", PATHS)
both_ways = pytest.mark.parametrize("stream", [False, True])


def said(format, text, role="user"):
    if format == "gemini":
        return {"role": role.replace("assistant", "model"), "parts": [{"text": text}]}
    return {"role": role, "content": text}


def body_of(format, items):
    more = {"gemini": {}, "anthropic": {"model": "m", "max_tokens": 9}}.get(format, {"model": "m"})
    return {**more, wire_format(format).history_key: items}


def ask(rig, format, items, stream=False):
    path, body = PATHS[format], body_of(format, items)
    if stream and format == "gemini":
        path = path.replace("generate", "streamGenerate") + "?alt=sse"
    elif stream:
        body["stream"] = True
    response = rig.post(path, body, "s")
    assert response.status_code == 200, response.text
    assert "x-turnstate-bypassed" not in response.headers
    if not stream:
        return response, decode(format, response.json())
    lines = [line[5:] for line in response.text.splitlines() if line.startswith("data: {")]
    return response, gather(format, list(map(json.loads, lines)))


def session(rig, response):
    return rig.store.session(response.headers["x-turnstate-session"])


def kinds(chat):
    return [event.kind for event in chat.events()]


def long_list(format, turns=12):
    items = []
    for n in range(turns):
        filler = " ".join(f"word{n}x{k}" for k in range(80))
        items.append(said(format, f"Question {n}. {filler} end{n}."))
        items.append(said(format, f"Answer {n}. {filler}", "assistant"))
    return [*items, said(format, "And now?")]


@pytest.mark.parametrize(("format", "stream"), list(zip(PATHS, [False, True] * 2, strict=True)))
def test_observing_sends_and_logs_the_whole_list_whatever_the_budget(format, stream):
    items = long_list(format)
    with proxied(":memory:", Recipe(budget=1_500), observe=True) as rig:
        rig.provider.script(Say("One."), Say("Two."))
        for _ in range(2):
            response, reply = ask(rig, format, items, stream)
            assert rig.provider.bodies[-1] == json.loads(response.request.content)
            chat = session(rig, response)
            again = chat.replay(int(response.headers["x-turnstate-request"]))
            assert again.body == rig.provider.bodies[-1]
            items = [*items, *reply.message.items, said(format, "Go on.")]
        assert reply.message.text == "Two."
        assert not {"rebuild", "rewind"} & set(kinds(chat))
        assert not rig.store.verify()
        rerun = what_if.play(
            UnexpiredSession(log_of(rig.store), chat.id, time.time), Recipe(budget=1_500), 9
        )
        assert (len(rerun.points), rerun.stopped) == (2, None)


def test_observing_an_input_that_is_one_text_or_follows_a_stored_response():
    with proxied(":memory:", observe=True) as rig:
        rig.provider.script(Say("Hello."), Say("Again."))
        response, _ = ask(rig, "openai-responses", "Hi there.")
        again = session(rig, response).replay(int(response.headers["x-turnstate-request"]))
        assert again.body == {"model": "m", "input": "Hi there."}
        body = {"model": "m", "input": "More.", "previous_response_id": response.json()["id"]}
        response = rig.post("/v1/responses", body, "s")
        again = session(rig, response).replay(int(response.headers["x-turnstate-request"]))
        assert again.body == rig.provider.bodies[-1] == body


@every_format
@both_ways
@pytest.mark.parametrize(("text", "value"), [(EMAIL, EMAIL), ('key: a"b\\c', 'a"b\\c')])
def test_a_mask_is_undone_for_the_caller_and_its_next_list_is_no_edit(format, stream, text, value):
    def labelled(text):  # It finds the value only beside its label.
        return [(5, len(text), "key")] if text.startswith("key: ") else []

    with proxied(":memory:", Recipe(mask=turnstate.Mask(detector=labelled))) as rig:
        items = [said(format, text)]
        rig.provider.script(Say("Noted."))
        items += [*ask(rig, format, items)[1].message.items, said(format, "Repeat it.")]
        (mark,) = PLACEHOLDER.findall(json.dumps(rig.provider.bodies))
        rig.provider.script(Say(f"It is {mark} [", [("send", {"to": mark})], f"Use {mark}."))
        response, reply = ask(rig, format, items, stream)
        assert reply.message.text == f"It is {value} ["
        assert json.dumps(json.dumps(value)[1:-1])[1:-1] in json.dumps(reply.message.items) or (
            json.dumps({"to": value}) in json.dumps(reply.message.items)
        )
        assert json.dumps(reply.message.items).count(mark) == 1  # In the reasoning.
        rig.provider.script(Say("Done."))
        ask(rig, format, [*items, *reply.message.items, said(format, "Thanks.")])
        sent = json.dumps(rig.provider.bodies[-1])
        assert f"It is {mark} [" in sent
        assert json.dumps(value)[1:-1] not in sent
        assert not {"rewind", "revised"} & set(kinds(session(rig, response)))


@every_format
@both_ways
def test_the_proxy_answers_recall_and_reports_the_last_requests_size(format, stream):
    with proxied(":memory:", Recipe(budget=1_500), recall=True) as rig:
        rig.provider.script(
            Say("", [("memory_recall", {"handle": "#4"})]), Say("Found."), Say("Fine.")
        )
        items = long_list(format)
        response, reply = ask(rig, format, items, stream)
        assert (reply.message.text, reply.usage.input) == ("Found.", INPUT)
        assert "recall" not in response.text
        assert ["word1x40" in json.dumps(body) for body in rig.provider.bodies] == [False, True]
        ask(rig, format, [*items, *reply.message.items, said(format, "Thanks.")], stream)
        assert "rewind" not in kinds(session(rig, response))


@pytest.mark.parametrize("format", COUNTS)
def test_a_count_is_of_what_would_be_sent_and_writes_nothing(format):
    items, key = [said(format, EMAIL), *long_list(format)[1:]], wire_format(format).history_key
    with proxied(":memory:", Recipe(budget=1_500, mask=True)) as rig:
        rig.post(COUNTS[format], body_of(format, items), "s")
        assert not rig.store.sessions()
        rig.provider.script(Say("One."))
        response, reply = ask(rig, format, items)
        before = kinds(session(rig, response))
        items += [*reply.message.items, *long_list(format, 3)]
        rig.post(COUNTS[format], body_of(format, items), "s")
        assert kinds(session(rig, response)) == before
        rig.provider.script(Say("Two."))
        ask(rig, format, items)
        counted, sent = rig.provider.bodies[-2:]
        assert counted.get("generateContentRequest", counted)[key] == sent[key]
        file = f"{EMAIL} {'long text ' * 3_000}"
        rig.post(COUNTS[format], body_of(format, [said(format, file)]), "s")
        rig.post("/v1/embeddings", {"model": "m", "input": [file]})
        assert json.dumps(rig.provider.bodies[-2:]).count("long text") == 6_000
        assert EMAIL not in json.dumps(rig.provider.bodies)


@every_format
@both_ways
def test_a_list_near_the_size_limit_is_reported_at_its_own_size(format, stream):
    items = long_list(format)
    with proxied(":memory:", Recipe(budget=1_500), max_body=30_000) as rig:
        rig.provider.script(Say("One."), Say("Two."))
        assert ask(rig, format, items[:5], stream)[1].usage.input == INPUT
        response, reply = ask(rig, format, items, stream)
        assert reply.usage.input >= len(response.request.content) // 4 > 3_750


@every_format
def test_a_compaction_sees_the_history_and_the_session_goes_on_from_its_summary(format):
    items = [said(format, EMAIL), *long_list(format)[1:]]
    with proxied(":memory:", Recipe(budget=1_500, mask=True)) as rig:
        rig.provider.script(Say("One."), Say("We did twelve things."), Say("Two."))
        response, reply = ask(rig, format, items)
        chat = session(rig, response)
        before = chat.preview(format, model="m").body
        asking = said(format, "Please write a detailed summary of our conversation.")
        response, summary = ask(rig, format, [*items, *reply.message.items, asking], True)
        sent = rig.provider.bodies[-1]
        assert ["word3x40" in json.dumps(body) for body in rig.provider.bodies] == [False, True]
        assert EMAIL not in json.dumps(sent)
        assert chat.replay(int(response.headers["x-turnstate-request"])).body == sent
        assert chat.preview(format, model="m").body == before
        start = said(format, f"Summary of the conversation:\n{summary.message.text}")
        assert session(rig, ask(rig, format, [start])[0]).id == chat.id
        assert "twelve things" in json.dumps(rig.provider.bodies[-1])
        assert "Question" not in json.dumps(rig.provider.bodies[-1])
        assert "rewind" not in kinds(chat)
        assert not rig.store.verify()


def test_a_compaction_does_not_see_an_excluded_message():
    items = [said("anthropic", "Hello."), *long_list("anthropic", 3)[1:]]
    items[-1] = said("anthropic", "The code is 4711.")
    with proxied(":memory:", Recipe(budget=9_000)) as rig:
        rig.provider.script(Say("One."), Say("We did three things."), Say("Two."))
        response, reply = ask(rig, "anthropic", items)
        chat = session(rig, response)
        chat.exclude([e for e in chat.events() if e.kind == "user"][-1].seq, why="private")
        asking = said("anthropic", "Please write a detailed summary of our conversation.")
        _, summary = ask(rig, "anthropic", [*items, *reply.message.items, asking])
        start = said("anthropic", f"Summary of the conversation:\n{summary.message.text}")
        assert session(rig, ask(rig, "anthropic", [start])[0]).id == chat.id
        sent = [json.dumps(body) for body in rig.provider.bodies]
        assert ["4711" in body for body in sent] == [True, False, False]
        assert "Hello." in sent[1]
        assert "three things" in sent[2]


@pytest.mark.parametrize("way", ["exclude", "correct", "redact"])
@pytest.mark.parametrize("path", ["/v1/responses/compact", "/v1/responses"])
def test_no_kind_of_compaction_sees_what_was_taken_back(way, path):
    format = "openai-responses"
    items = [said(format, EMAIL), *long_list(format, 3)[1:-1], said(format, "The code is 4711.")]
    with proxied(":memory:", Recipe(budget=9_000, mask=True)) as rig:
        rig.provider.script(Say("One."), Say("We did three things."))
        response, reply = ask(rig, format, items)
        chat = session(rig, response)
        event = [e for e in chat.events() if e.kind == "user"][-1]
        if way == "redact":
            rig.store.redact(chat.id, event.seq)
        else:
            getattr(chat, way)(event, *["No code."] * (way == "correct"), why="private")
        before = kinds(chat)
        asking = said(format, "Please write a detailed summary of our conversation.")
        body = body_of(format, [*items, *reply.message.items, asking])
        response = rig.post(path, body, chat.id)
        sent = rig.provider.bodies[-1]
        assert [word in json.dumps(sent) for word in ("4711", EMAIL, "One.")] == [0, 0, 1]
        assert chat.replay(int(response.headers["x-turnstate-request"])).body == sent
        if path.endswith("compact"):
            assert sent.keys() == body.keys()
            assert kinds(chat).count("user") == before.count("user")
        assert not rig.store.verify()


def test_a_compaction_that_no_model_could_read_is_cut_to_fit(monkeypatch):
    monkeypatch.setattr(compaction, "ROOM", 9_000)
    body = body_of("openai-responses", long_list("openai-responses", 30))
    with proxied(":memory:", Recipe(budget=1_500)) as rig:
        response = rig.post("/v1/responses/compact", body, "s")
        (sent,) = rig.provider.bodies
        assert sent.keys() == body.keys()
        assert 6_000 < len(json.dumps(sent)) < len(json.dumps(body)) / 2
        assert (
            session(rig, response).replay(int(response.headers["x-turnstate-request"])).body == sent
        )


def test_a_refusal_in_a_later_round_ends_the_stream_with_the_providers_error():
    body = body_of("anthropic", long_list("anthropic")) | {"stream": True}
    error = {"type": "overloaded_error", "message": "Busy."}
    with proxied(":memory:", Recipe(budget=1_500), recall=True) as rig:
        rig.provider.script(
            Say("", [("memory_recall", {"handle": "#4"})]), Refuse(529, {"error": error})
        )
        last = rig.post("/v1/messages", body, "s").text.rpartition("data: ")[2]
        assert json.loads(last) == {"type": "error", "error": error}


def test_a_rewritten_gemini_stream_without_events_is_still_one_array():
    writer = Writer(ArrayReader())
    assert json.loads(writer.write([{"a": 1}]) + writer.write([{}]) + writer.end()) == [
        {"a": 1},
        {},
    ]


@pytest.mark.parametrize("client", ["codex", "opencode"])
def test_other_lists_that_start_from_a_summary_carry_on_in_the_session(client):
    format, items = "openai-responses", long_list("openai-responses")
    sealed = {"type": "compaction", "id": "cmp_1", "encrypted_content": "twelve-things"}
    summary = [said(format, "Where are we?"), said(format, "twelve-things", "assistant")]
    with proxied(":memory:", Recipe(budget=1_500)) as rig:
        rig.provider.script(Say("", [("shell", {"command": "ls"})]))
        chat = session(rig, ask(rig, format, items)[0])
        if client == "codex":
            answer = {"id": "resp_9", "object": "response.compaction", "output": [items[0], sealed]}
            rig.provider.script(Say())
            rig.provider.answer, scripted = (
                lambda path, body: (200, "application/json", json.dumps(answer)),
                rig.provider.answer,
            )
            start = rig.post("/v1/responses/compact", body_of(format, items), "s").json()["output"]
            rig.provider.answer = scripted
        else:
            rig.provider.script(Say("twelve-things"), Say())
            ask(rig, format, [said(format, "Write an anchored summary of this.")])
            start = summary
        assert kinds(chat)[-2:] == ["request", "answer"]
        response, _ = ask(rig, format, [*start, said(format, "Go on.")])
        assert session(rig, response).id == chat.id
        sent = json.dumps(rig.provider.bodies[-1])
        assert ("twelve-things" in sent, "Answer 11" in sent) == (True, False)
