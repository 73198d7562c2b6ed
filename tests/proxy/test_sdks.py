"""The official SDKs, pointed at the proxy."""

import json

import anthropic
import openai
import pytest
from google import genai

from support.provider import Say
from support.proxied import KEY, proxied

ASK = [{"role": "user", "content": "Where is my order?"}]
SAID = "It comes on Friday."


@pytest.fixture(scope="module")
def rig(tmp_path_factory):
    with proxied(tmp_path_factory.mktemp("sdks") / "log.db") as rig:
        yield rig


def chat(url, headers, stream):
    with openai.OpenAI(base_url=f"{url}/v1", api_key=KEY, default_headers=headers) as client:
        got = client.chat.completions.create(model="gpt-5.6", messages=ASK, stream=stream)
        if stream:
            return "".join(choice.delta.content or "" for c in got for choice in c.choices)
        return got.choices[0].message.content


def responses(url, headers, stream):
    with openai.OpenAI(base_url=f"{url}/v1", api_key=KEY, default_headers=headers) as client:
        got = client.responses.create(model="gpt-5.6", input=ASK, stream=stream)
        return (list(got)[-1].response if stream else got).output_text


def messages(url, headers, stream):
    with anthropic.Anthropic(base_url=url, api_key=KEY, default_headers=headers) as client:
        given = {"model": "claude-sonnet-4-6", "max_tokens": 50, "messages": ASK}
        if not stream:
            return client.messages.create(**given).content[0].text
        with client.messages.stream(**given) as events:
            return events.get_final_text()


def gemini(url, headers, stream):
    with genai.Client(api_key=KEY, http_options={"base_url": url, "headers": headers}) as client:
        given = {"model": "gemini-3.6-flash", "contents": ASK[0]["content"]}
        if stream:
            return "".join(c.text or "" for c in client.models.generate_content_stream(**given))
        return client.models.generate_content(**given).text


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("ask", [chat, responses, messages, gemini])
def test_a_call_is_answered_and_logged(rig, ask, stream):
    rig.provider.script(Say(SAID))
    name = f"{ask.__name__}-{stream}"
    assert ask(rig.url, {"x-turnstate-session": name}, stream) == SAID
    assert ASK[0]["content"] in json.dumps(rig.provider.bodies[-1])
    assert rig.store.session(name).events()[-1].text == SAID
    headers = rig.provider.calls[-1][1]
    assert any(KEY in value for value in headers.values())
    assert "x-turnstate-session" not in headers


@pytest.mark.parametrize("system", ["systemInstruction", "system_instruction"])
def test_gemini_is_sent_in_its_wire_form(rig, system):
    rig.provider.script(Say(SAID))
    instructions = {"parts": [{"text": "Be brief."}]}
    body = {
        "contents": [{"role": "user", "parts": [{"text": "Hello."}]}],
        "generationConfig": {"maxOutputTokens": 50, "thinkingConfig": {"thinkingBudget": 0}},
        "tools": [{"functionDeclarations": [{"name": "track", "description": "Finds it."}]}],
        "toolConfig": {"functionCallingConfig": {"mode": "AUTO"}},
        "safetySettings": [{"category": "HARM_CATEGORY_HARASSMENT", "threshold": "OFF"}],
        "newSetting": 1,
    }
    path = "/v1beta/models/gemini-3.6-flash:generateContent"
    got = rig.post(path, {**body, system: instructions}, system)
    request = rig.store.session(system).replay(int(got.headers["x-turnstate-request"]))
    assert request.body["model"] == "gemini-3.6-flash"
    assert rig.provider.calls[-1][0] == path
    assert rig.provider.bodies[-1] == {**body, "systemInstruction": instructions}
