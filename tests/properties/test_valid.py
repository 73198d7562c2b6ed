"""Guarantee 2: no request breaks a provider's rule."""

import json
import re
from collections import Counter

from hypothesis import strategies as st

from support.histories import enough, for_histories, histories, play
from support.validity import FORMATS, blocks, of_type, problems


def test_every_request_is_valid(new_database):
    seen = Counter()

    def check(app, request):
        assert problems(app.format, request.body) == []
        sent = json.dumps(request.body)
        assert "HALF" not in sent, "a call that was cut off is sent"
        for signature in re.findall(r"SIGN\d+", sent):
            assert app.signatures[signature][0] == app.format, "another provider's reasoning"
        if app.format == "openai-responses":
            check_items(request.body["input"])
        ids = [c["id"] for m in request.body.get("messages", []) for c in m.get("tool_calls", [])]
        assert len(set(ids)) == len(ids)
        seen[app.format] += 1

    @for_histories(histories(), examples=60)
    def _(history):
        play(new_database(), history, check)

    assert min(seen[format] for format in FORMATS) > enough(50)


def check_items(items):
    """An item keeps its id only beside the reasoning that it came with, and keeps its phase."""
    reasoning = {item["encrypted_content"] for item in of_type(items, "reasoning")}
    for item in items:
        if signature := re.match(r"SIGN\d+", item.get("id", "")):
            assert signature[0] in reasoning
            assert item["type"] != "message" or item["phase"] == "commentary"


def unmarked(value):
    if isinstance(value, dict):
        return {key: unmarked(item) for key, item in value.items() if key != "cache_control"}
    return [unmarked(item) for item in value] if isinstance(value, list) else value


def binding(body):
    """What Anthropic binds thinking to, as one list: the tools, the system prompt, each block."""
    body = unmarked(body)
    bound = [sorted(body.get("tools", []), key=lambda t: t["name"]), blocks(body.get("system"))]
    for message in body["messages"]:
        for block in blocks(message["content"]):
            if block["type"] == "tool_result":
                block = {**block, "content": blocks(block.get("content"))}
            if block["type"] != "fallback":  # It is not part of the prompt.
                bound.append({**block, "role": message["role"]})
    return bound


def test_thinking_is_sent_only_after_what_it_was_written_after(new_database):
    returned = []

    def check(app, request):
        bound = binding(request.body) if app.format == "anthropic" else []
        for index, block in enumerate(bound[2:], 2):
            if block["type"] == "thinking" and (body := app.signatures[block["signature"]][1]):
                assert bound[:index] == binding(body)
                assert block["thinking"] == "Let me see."
                returned.append(block)

    @for_histories(histories(formats=st.just("anthropic")), examples=90)
    def _(history):
        play(new_database(), history, check)

    # A few long histories give most of these, so a small run may have none.
    assert len(returned) >= enough(15)
