"""A system prompt that is a little different on every call."""

import json
import random

import pytest

from turnstate._stores.splitting import split

RULES = [f"Rule {n}: fire shelf {n * 7919 % 1000} to cone {n % 13}, é." for n in range(700)]


def stored(store):
    sizes = ("sum(length(payload)) FROM events", "sum(length(data)) FROM blobs")
    return sum(store._log.database.run(f"SELECT {size}")[0][0] for size in sizes)


@pytest.mark.parametrize("format", ["anthropic", "openai-chat", "gemini"])
def test_the_log_grows_with_what_changed(store, format):
    chat, sizes, requests = store.session("s"), [], []
    chat.user("Hello.")
    for n in range(8):
        chat.instruct("\n".join([f"@{n}|", *RULES[:300], f"It is 9:{n * 7}.", *RULES[300:]]))
        requests.append(chat.request(format, model="m"))
        sizes.append(stored(store))
    assert (sizes[-1] - sizes[2]) / 5 < 2_000
    assert [chat.replay(r.id).body for r in requests] == [r.body for r in requests]
    assert store.verify() == []


def test_a_later_prompt_does_not_keep_what_was_redacted_from_an_earlier_one(store):
    chat = store.session("s")
    first = chat.instruct("\n".join([*RULES, "The safe opens with swordfish."]))
    chat.instruct(later := "\n".join([*RULES, "The safe is shut."]))
    store.redact("s", first.seq)
    blobs = store._log.database.run("SELECT data FROM blobs")
    assert not any(b"swordfish" in data for (data,) in blobs)
    assert store.session("s").events()[first.seq].text == later


def test_the_parts_of_a_text_add_up_to_it():
    rng, earlier = random.Random(1), []
    for _ in range(60):
        lines = RULES[rng.randrange(3) : rng.randrange(100, 700)]
        for _ in range(rng.randrange(4)):
            lines[rng.randrange(len(lines))] = "x" * rng.randrange(2_000)
        text = "\n".join(lines)
        parts = [part for part, _ in split(text, earlier)]
        assert "".join(parts) == text
        earlier = [*parts, *earlier][:8]


@pytest.mark.parametrize(("start", "kept"), [("x-anthropic-billing-header:", 2), ("Today:", 0)])
def test_only_an_unsigned_block_may_change_without_voiding_thinking(store, start, kept):
    chat, messages = store.session("s"), [{"role": "user", "content": "Check the kiln."}]
    for n in range(3):
        system = [{"type": "text", "text": text} for text in (f"{start} {n}", "\n".join(RULES))]
        chat.sync({"system": system, "messages": messages}, format="anthropic")
        params = {"thinking": {"type": "adaptive"}}
        request = chat.request("anthropic", model="claude-opus-5-5", params=params)
        content = [
            {"type": "thinking", "thinking": "Look.", "signature": f"c2ln{n}"},
            {"type": "tool_use", "id": f"t{n}", "name": "probe", "input": {}},
        ]
        reply = {"role": "assistant", "content": content}
        chat.record(request, reply | {"model": request.model, "stop_reason": "tool_use"})
        result = {"type": "tool_result", "tool_use_id": f"t{n}", "content": "900"}
        messages += [reply, {"role": "user", "content": [result]}]
    assert request.body["system"][0]["text"] == f"{start} 2"
    assert json.dumps(request.body).count("signature") == kept
    assert bool(request.report.expected_cached) == bool(kept)
