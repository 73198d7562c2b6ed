import json

import pytest

import turnstate
from support.speakers import PNG, PNG_URL
from support.talk import FORMATS, ask, calling, sent
from support.validity import problems
from turnstate import Recipe

IMAGE = {"type": "image_url", "image_url": {"url": PNG_URL}}
LINES = {"english": "log line {}: all is well", "chinese": "日志第{}行一切正常窑炉温度稳定"}


def new_chat(**settings):
    return turnstate.open(":memory:").session("s", Recipe(**settings))


def step(chat, *calls, usage=None, **options):
    """The model makes some calls at once. Returns the results of those that are ours."""
    request = chat.request("openai-chat", model="m", **options)
    listed = [
        {
            "id": f"c{request.seq}-{n}",
            "type": "function",
            "function": {"name": name, "arguments": json.dumps(given)},
        }
        for n, (name, given) in enumerate(calls)
    ]
    response = {"choices": [{"message": {"role": "assistant", "tool_calls": listed}}]}
    response["usage"] = usage and {"prompt_tokens": usage(request), "completion_tokens": 9}
    return [chat.run_tool(call) for call in chat.record(request, response).calls]


@pytest.mark.parametrize("format", FORMATS)
def test_an_image_comes_back_in_every_format(format):
    chat = new_chat()
    text = [{"type": "text", "text": words} for words in ("Before.", "After.")]
    said = chat.user([text[0], IMAGE, text[1]])
    assert chat.recall(said) == f"Before.\n[attachment 1 of #{said.seq}: image (image/png)]\nAfter."
    assert chat.recall_media(said) == [PNG_URL]
    step(chat, ("memory_recall", {"handle": said.seq}))
    request = ask(chat, format)
    assert problems(format, request.body) == []
    assert sent(request).count(PNG) == 2


def test_many_images_come_in_pages_and_each_once():
    chat = new_chat()
    said = chat.user([IMAGE] * 6)
    (first,) = step(chat, ("memory_recall", {"handle": said.seq}))
    offset = first.text.rpartition(" ")[2].rstrip("]")
    (second,) = step(chat, ("memory_recall", {"handle": said.seq, "offset": offset}))
    assert [json.dumps(page.data).count(PNG) for page in (first, second)] == [4, 2]


def test_an_image_that_cannot_fit_is_named():
    chat = new_chat(budget=900)
    said = chat.user([{"type": "image_url", "image_url": {"url": "https://127.0.0.1/a.png"}}])
    chat.assistant("Seen.")
    chat.user("Again.")
    (page,) = step(chat, ("memory_recall", {"handle": said.seq}))
    assert "no room for this image" in page.text
    assert ask(chat).explain(page).whole


@pytest.mark.parametrize("language", LINES)
@pytest.mark.parametrize("many", [1, 6])
@pytest.mark.parametrize(
    ("settings", "fixed", "scale"),
    [
        ({"budget": 1_500}, 0, None),
        ({"budget": 16_000}, 0, None),
        ({"budget": 14_000}, 5_000, None),
        ({"budget": 36_000}, 5_000, 2),
        ({"history": 2_000}, 5_000, None),
    ],
)
def test_what_was_brought_back_is_not_cut_again(settings, fixed, scale, many, language):
    chat = new_chat(**settings)
    chat.instruct("Be brief. " + "word " * fixed)
    tools = [
        *chat.tools("openai-chat"),
        {"name": "big", "description": "word " * fixed, "parameters": {"type": "object"}},
    ]
    log = "\n".join(LINES[language].format(n) for n in range(1_500))
    chat.user("Read the log.")
    chat.add([calling("a")])
    result = chat.tool_result("a", log)
    usage = scale and (lambda request: scale * chat.events()[-1].data["estimate"])
    if scale:
        step(chat, ("memory_search", {"query": "x"}), tools=tools, usage=usage)
    calls = [("memory_recall", {"handle": result.seq, "offset": 99 * n}) for n in range(many)]
    calls += [("memory_search", {"query": LINES[language]}), ("big", {})]
    *pages, found, _ = step(chat, *calls, tools=tools, usage=usage)
    chat.tool_result(chat.pending_calls()[0].id, log)
    request = chat.request("openai-chat", model="m", tools=tools)
    assert all(request.explain(page).whole for page in (*pages, found))
    assert all(page.text[:10] == log[99 * n :][:10] for n, page in enumerate(pages))
