"""Real values come back wherever a stream happens to be cut."""

import json

import pytest

from turnstate._formats import wire_format
from turnstate._formats.paths import get
from turnstate._privacy.restoring import Unmasker
from turnstate._proxy.showing import Showing

VALUES = {"[KEY_bcdfgh]": 'a"b'}
TEXT = "x[[KEY_bcdfgh][KEY_zzzzzz] [KEY_bc"
REAL = TEXT.replace("[KEY_bcdfgh]", 'a"b')


def chat(delta, finish=None):
    return {"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}


def gemini(part, **more):
    return {"candidates": [{"content": {"parts": [part]}, **more}]}


def partial(text):
    value = {"jsonPath": "$.to", "stringValue": text, "willContinue": True}
    return gemini({"functionCall": {"partialArgs": [value], "willContinue": True}})


def block(**delta):
    return {"type": "content_block_delta", "index": 0, "delta": delta}


def item(kind, **more):
    return {"type": f"response.{kind}", "output_index": 0, **more}


STOP, DONE = {"type": "content_block_stop", "index": 0}, item("output_item.done")
STREAMS = [
    ("openai-chat", lambda t: chat({"content": t}), chat({}, "stop"), False),
    (
        "openai-chat",
        lambda t: chat({"tool_calls": [{"index": 1, "function": {"arguments": t}}]}),
        chat({}, "tool_calls"),
        True,
    ),
    ("anthropic", lambda t: block(type="text_delta", text=t), STOP, False),
    ("anthropic", lambda t: block(type="input_json_delta", partial_json=t), STOP, True),
    ("openai-responses", lambda t: item("output_text.delta", delta=t), DONE, False),
    ("openai-responses", lambda t: item("function_call_arguments.delta", delta=t), DONE, True),
    ("gemini", lambda t: gemini({"text": t}), gemini({"text": ""}, finishReason="STOP"), False),
    ("gemini", partial, gemini({"functionCall": {}}), False),
]


def test_text_that_cannot_become_a_placeholder_does_not_wait():
    restorer = Unmasker(VALUES)
    assert [restorer.feed(t) for t in ("a [Link", " [KE", "Y_bcdfgh]")] == ["a [Link", " ", 'a"b']


@pytest.mark.parametrize(("format", "event", "last", "is_json"), STREAMS)
def test_every_cut_gives_the_same_text(format, event, last, is_json):
    rules = wire_format(format).splice
    for size in range(1, len(TEXT) + 1):
        showing = Showing(rules, VALUES, 0)
        events = [event(TEXT[at : at + size]) for at in range(0, len(TEXT), size)]
        shown = [one for given in (*events, last) for one in showing.add(given)]
        text = "".join(get(one, piece.at) for one in shown for piece in rules.pieces(one))
        assert text == (json.dumps(REAL)[1:-1] if is_json else REAL)
        assert showing.end() == []
