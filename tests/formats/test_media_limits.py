"""Old images leave before a provider's limit on their number or bytes is reached."""

import base64
import json
import struct

import pytest

import turnstate
from turnstate._formats import models

OLD_CLAUDE, CLAUDE = "claude-sonnet-4-5", "claude-sonnet-5-5"


def image(side=10, size=0):
    png = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + struct.pack(">II", side, side) + bytes(size)
    data = base64.b64encode(png).decode()
    return {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": data}}


def text(words):
    return {"type": "text", "text": words}


def images_in(request):
    return json.dumps(request.body).count("iVBORw0KGgo")


@pytest.fixture
def chat():
    return turnstate.open(":memory:").session("s")


@pytest.fixture
def small(monkeypatch):
    """Makes every limit on bytes 100,000, so that a test need not move megabytes."""
    for name in ("_ANTHROPIC_MEDIA", "_OPENAI_MEDIA", "_GEMINI_MEDIA"):
        monkeypatch.setattr(models, name, getattr(models, name)._replace(size=100_000))


def test_cuts_for_the_number_are_seldom_logged_and_oldest_first(chat):
    said, requests = [], []
    for n in range(16):
        said.append(chat.user([text(f"before {n}"), *[image()] * 10, text(f"after {n}")]))
        requests.append(chat.request("anthropic", model=OLD_CLAUDE))
        chat.assistant("Seen.")
    assert list(map(images_in, requests)) == [*range(10, 101, 10), *range(50, 101, 10)]
    assert [n for n, request in enumerate(requests) if request.report.rebuild] == [10]
    notes = f"[image of #{said[0].seq} left out]\n" * 10
    assert requests[-1].body["messages"][0]["content"][0]["text"] == f"before 0\n{notes}after 0"
    assert [requests[-1].explain(event).reason for event in said[5:7]] == ["media", "sent"]
    assert requests[-1].explain(said[0]).handle == f"#{said[0].seq}"
    assert all(chat.replay(request.id).body == request.body for request in requests)


@pytest.mark.parametrize(("side", "left"), [(2000, 21), (2001, 10)])
def test_large_images_are_kept_few(chat, side, left):
    for _ in range(21):
        chat.assistant("Next.")
        chat.user([image(side)])
    assert images_in(chat.request("anthropic", model=CLAUDE)) == left


@pytest.mark.parametrize(
    ("format", "model"),
    [
        ("anthropic", CLAUDE),
        ("openai-chat", "gpt-5"),
        ("openai-responses", "gpt-5"),
        ("gemini", "gemini-2.5-pro"),
    ],
)
def test_screenshots_leave_for_the_size_of_the_whole_request(chat, small, format, model):
    chat.instruct("Look closely. " * 3_000)
    chat.user("Watch the screen.")
    requests = []
    for n in range(12):
        call = {"type": "tool_use", "id": f"c{n}", "name": "look", "input": {}}
        chat.add([{"role": "assistant", "content": [call]}], format="anthropic")
        chat.tool_result(f"c{n}", [image(size=5_000)])
        requests.append(chat.request(format, model=model))
    assert max(len(json.dumps(request.body)) for request in requests) <= 100_000
    assert min(map(images_in, requests)) == 1
    assert 1 <= sum(bool(request.report.rebuild) for request in requests) <= 2


def test_what_the_model_has_not_seen_stays_or_is_refused(chat, small):
    chat.user([image(size=30_000)])
    chat.assistant("Seen.")
    chat.user([image(size=30_000)])
    chat.user([image(size=30_000)])
    assert images_in(chat.request("anthropic", model=CLAUDE)) == 2
    last = chat.user([image(size=40_000)])
    with pytest.raises(turnstate.CannotCarry, match=rf"takes 100,000.*event {last.seq} take"):
        chat.request("anthropic", model=CLAUDE)
    assert list(chat.events())[-1].seq == last.seq
    assert images_in(chat.request("openai-chat", model="a-local-model")) == 3
