"""The providers' rules for one request, checked on the body alone.

This is a second opinion on the encoders, so it imports nothing from the library. Rules that need
the conversation's past (whose reasoning it is, what it was bound to) are in `tests/properties`.
"""

import base64
import json
import re
import struct
from collections import Counter
from itertools import groupby, pairwise, takewhile

FORMATS = ("openai-chat", "openai-responses", "anthropic", "gemini", "local-chat")


def problems(format, body):
    """One line for each broken rule; none for a request that a provider would accept."""
    try:
        json.dumps(body, ensure_ascii=False, allow_nan=False).encode()
    except (TypeError, ValueError) as error:
        return [f"the body cannot be sent as JSON: {error}"]
    history = body.get({"openai-responses": "input", "gemini": "contents"}.get(format, "messages"))
    if not history:
        return ["there are no messages"]
    return list(CHECKS[format](history, body))


def blocks(content):
    return [{"type": "text", "text": content}] if isinstance(content, str) else content or []


def of_type(items, *types):
    return [item for item in items if item.get("type") in types]


def repeats(ids):
    return [f"call id {id!r} is not unique" for id, times in Counter(ids).items() if times > 1]


def pairing(calls, results):
    yield from (f"call {id!r} has no result" for id in Counter(calls) - Counter(results))
    yield from (f"result {id!r} has no call" for id in Counter(results) - Counter(calls))


def matching(pattern, what, values):
    for value in values:
        if not isinstance(value, str) or not re.fullmatch(pattern, value, re.DOTALL):
            yield f"{what} {value!r} does not match {pattern}"


def chat(messages, body):
    names = [tool["function"].get("name") for tool in body.get("tools", []) if "function" in tool]
    # The limit is OpenAI's own: a gateway takes longer ids for other vendors' models.
    call_id = ".+" if re.match("(?!openai/).*/", body["model"]) else ".{1,40}"
    calls, results = [], []
    for message in messages:
        role = message.get("role")
        if role not in ("system", "developer", "user", "assistant", "tool"):
            yield f"unknown role {role!r}"
        if role != "user" and of_type(blocks(message.get("content")), "image_url"):
            yield f"an image is in a message of role {role}"
        made = message.get("tool_calls") if role == "assistant" else None
        if made == []:
            yield "tool_calls is empty"
        if not (made or message.get("audio")) and message.get("content") in (None, []):
            yield f"a message of role {role} has no content"
        if role == "tool":
            results.append(message.get("tool_call_id"))
            continue
        yield from pairing(calls, results)
        calls, results = [call.get("id") for call in made or []], []
        yield from repeats(calls)
        yield from matching(call_id, "call id", calls)
        for function in (call["function"] for call in made or [] if "function" in call):
            names.append(function.get("name"))
            if not isinstance(function.get("arguments"), str):
                yield "a call's arguments are not a string"
    yield from pairing(calls, results)
    yield from matching("[A-Za-z0-9_-]{1,64}", "tool name", names)
    yield from breakpoints(body)


def breakpoints(body):
    """Any number may be read, but only in input parts: not in what a model wrote as output."""
    for item in body.get("messages") or body["input"]:
        output = of_type(blocks(item.get("content")), "output_text")
        if any("prompt_cache_breakpoint" in place for place in (item, *output)):
            yield "a cache breakpoint is not on an input part"


def local(messages, body):
    yield from chat(messages, body)
    roles = [message.get("role") for message in messages]
    if "system" in roles[1:] or "developer" in roles:
        yield "there may be only one system message, first"
    if not any(m.get("role") == "user" and m.get("content") for m in messages):
        yield "there is no user message"
    spoken = [m["role"] for m in messages if not m.get("tool_calls")]
    spoken = [role for role in spoken if role in ("user", "assistant")]
    if any(role != ("user", "assistant")[index % 2] for index, role in enumerate(spoken)):
        yield "user and assistant do not alternate"
    if next((role for role in roles if role != "system"), "user") != "user":
        yield "the conversation does not start with a user message"
    for pair in pairwise(roles):
        if pair in (("tool", "user"), ("assistant", "assistant")):
            yield f"{pair[1]} directly follows {pair[0]}"
    for message in messages:
        content, calls = message.get("content"), message.get("tool_calls") or []
        if isinstance(content, list) and of_type(content, "text") == content:
            yield "content that is only text is not a string"
        yield from matching("[A-Za-z0-9]{9}", "call id", [call.get("id") for call in calls])
        if calls and "deepseek" in body["model"].lower() and "reasoning_content" not in message:
            yield "a call has lost its reasoning_content"


def responses(items, body):
    if isinstance(items, str):
        return
    calls, results = [], []
    # A server that keeps the conversation holds calls that the request does not show.
    kept = body.get("previous_response_id") or body.get("conversation")
    for item, following in zip(items, [*items[1:], {"role": "nobody"}], strict=True):
        kind = item.get("type", "message")
        if kind == "function_call":
            calls.append(item.get("call_id"))
            if not isinstance(item.get("arguments"), str):
                yield "a call's arguments are not a string"
        elif kind == "function_call_output":
            results.append(item.get("call_id"))
            searched = [search.get("call_id") for search in of_type(items, "tool_search_call")]
            if results[-1] not in calls and (kept or results[-1] in searched):
                calls.append(results[-1])
            elif results[-1] not in calls:
                yield f"result {results[-1]!r} has no call before it"
            if not isinstance(item.get("output"), str | list):
                yield "a call's output is neither a string nor a list"
        elif kind == "reasoning":
            by_model = following.get("role", "assistant") == "assistant"
            by_model = by_model and following.get("type") != "function_call_output"
            if not by_model or ("id" in item and "id" not in following):
                yield "a reasoning item lacks its following item"
            if body.get("store") is False and not item.get("encrypted_content"):
                yield "a reasoning item that is not stored has no encrypted_content"
        elif kind == "message":
            wrong = "input" if item.get("role") == "assistant" else "output"
            if of_type(blocks(item.get("content")), f"{wrong}_text", f"{wrong}_image"):
                yield f"an {wrong} part is in a message of role {item.get('role')}"
    running = {item.get("call_id") for item in items if item.get("async")} - set(results)
    yield from pairing([id for id in calls if id not in running], results)
    if not kept:
        yield from programs(items)
    yield from repeats(calls)
    yield from matching(".{1,64}", "call id", calls)
    yield from breakpoints(body)


def programs(items):
    started = set()
    for item in items:
        if item.get("type") == "program":
            started.add(item["call_id"])
        needs = item["call_id"] if item.get("type") == "program_output" else None
        if (needs := needs or (item.get("caller") or {}).get("caller_id")) and needs not in started:
            yield f"program {needs!r} is not before what refers to it"


def server_tools(turns):
    """A server's call may lack its result only while the turn that made it is still going on."""
    started, waiting = set(), set()
    for role, content in turns:
        if role == "user" and waiting and not of_type(content, "tool_result"):
            yield f"server calls {sorted(waiting)} have no result"
            waiting = set()
        for block in content if role == "assistant" else ():
            if block.get("type") in ("server_tool_use", "mcp_tool_use"):
                started.add(block["id"])
                waiting.add(block["id"])
            waiting.discard(block.get("tool_use_id"))
            for id in (block.get("tool_use_id"), (block.get("caller") or {}).get("tool_id")):
                if id and id not in started:
                    yield f"server call {id!r} is not before what refers to it"


def claude(model):
    """A model's family and version, such as ("opus", (4, 8))."""
    found = re.search(r"claude-([a-z]+)-(\d+)(?:-(\d)\b)?", model)
    return (found[1], (int(found[2]), int(found[3] or 0))) if found else (None, None)


def anthropic(messages, body):
    family, version = claude(body["model"])
    turns = [
        (role, [block for message in run for block in blocks(message.get("content"))])
        for role, run in groupby(messages, lambda message: message.get("role"))
    ]
    roles = [role for role, _ in turns]
    lenient = version and version <= (4, 5)
    compacted = [n for n, (_, content) in enumerate(turns) if of_type(content, "compaction")]
    if any(
        block.get("signature")
        for n in compacted
        if n
        for block in of_type(turns[n][1], "compaction")
    ):
        yield "a signed compaction is not first"
    yield from server_tools(turns)
    if roles[0] != "user" and 0 not in compacted and not (lenient and roles[0] == "assistant"):
        yield "the conversation does not start with a user message"
    if roles[-1] == "assistant":
        yield from anthropic_ending(turns[-1][1], body, lenient)
    for message in messages:
        yield from anthropic_fallback(blocks(message.get("content")))
    if "temperature" in body:
        yield "the SDK has no temperature"
    if not all(message.get("content") or message.get("output_config") for message in messages):
        yield "a message has no content"
    calls, running = [], set()
    for index, (role, content) in enumerate(turns):
        if role == "system":
            since = {"fable": (0,), "mythos": (0,), "opus": (4, 8)}.get(family, (5, 5))
            if not version or version < since:
                yield "this model takes no system message"
            if roles[index - 1 : index + 2] not in (["user", role], ["user", role, "assistant"]):
                yield "a system message is not between a user and an assistant"
        elif role not in ("user", "assistant"):
            yield f"unknown role {role!r}"
        results = of_type(content, "tool_result")
        if content[: len(results)] != results:
            yield "results do not come first in their message"
        if role != "user" and results:
            yield f"a result is in a message of role {role}"
        if role != "assistant" and of_type(content, "tool_use", "thinking", "redacted_thinking"):
            yield f"the model's own block is in a message of role {role}"
        first = []
        for result in results:
            if (id := result.get("tool_use_id")) not in running:
                first.append(id)
            running = running | {id} if result.get("status") == "running" else running - {id}
        yield from pairing(calls, first)
        calls = [call.get("id") for call in of_type(content, "tool_use")]
    yield from pairing(calls, [])
    everything = [*body.get("tools", []), *blocks(body.get("system") or None)]
    for block in (block for _, content in turns for block in content):
        if block.get("type") == "tool_result":
            inner = block.get("content", "")
            if not isinstance(inner, str | list):
                yield "a result's content is neither a string nor a list"
            everything += inner if isinstance(inner, list) else []
        everything.append(block)
    yield from anthropic_blocks(everything)
    yield from anthropic_images(of_type(everything, "image"))
    yield from anthropic_markers([*everything, body])


def anthropic_ending(content, body, takes_prefill):
    """Only a turn in which the server ran a tool, or compacted, can have been paused."""
    if not of_type(content, "server_tool_use", "mcp_tool_use", "compaction"):
        if not takes_prefill:
            yield "the conversation ends with the assistant"
        elif body.get("thinking", {}).get("type", "disabled") != "disabled":
            yield "a prefill is sent with thinking on"
    if any(block["text"][-1:].isspace() for block in of_type(content[-1:], "text")):
        yield "the assistant's last text ends in white space"


def anthropic_fallback(content):
    hops = [index for index, block in enumerate(content) if block.get("type") == "fallback"]
    before = content[: hops[-1]] if hops else []
    if of_type(before, "tool_use", "thinking", "redacted_thinking", "connector_text"):
        yield "a block of a model that declined is before a fallback"
    answered = {block.get("tool_use_id") for block in content}
    if any(call["id"] not in answered for call in of_type(before, "server_tool_use")):
        yield "a server tool's call before a fallback has no result"


def anthropic_blocks(everything):
    toolsets = {
        call.get("id"): call.get("toolset_name") for call in of_type(everything, "tool_use")
    }
    for result in of_type(everything, "tool_result"):
        if result.get("toolset_name") != toolsets.get(result.get("tool_use_id")):
            yield "a result does not name its call's toolset"
    if any("estimated_tokens" in block for block in of_type(everything, "thinking")):
        yield "thinking has a field that only a stream has"
    ids = [call.get("id") for call in of_type(everything, "tool_use")]
    yield from repeats(ids)
    yield from matching("[a-zA-Z0-9_-]+", "call id", ids)
    if not all(isinstance(call.get("input"), dict) for call in of_type(everything, "tool_use")):
        yield "a call's input is not an object"
    if not all(block["text"].strip() for block in of_type(everything, "text")):
        yield "a text is blank"
    if not all(block.get("signature") for block in of_type(everything, "thinking")):
        yield "thinking has no signature"


def anthropic_images(images):
    if len(images) > 600:
        yield "there are more than 600 images"
    limit = 2_000 if len(images) > 20 else 8_000
    for source in of_type([image["source"] for image in images], "base64"):
        yield from matching("image/(jpeg|png|gif|webp)", "image type", [source.get("media_type")])
        start = base64.b64decode(source["data"][:32] + "==")
        # Only a PNG is measured: the tests make no other large image.
        if start.startswith(b"\x89PNG") and max(struct.unpack(">II", start[16:24])) > limit:
            yield f"an image is larger than {limit} pixels"


def anthropic_markers(places):
    marked = [place for place in places if place.get("cache_control")]
    if len(marked) > 4:
        yield "there are more than four cache markers"
    if of_type(marked, "thinking", "redacted_thinking"):
        yield "a cache marker is on thinking"
    long_lived = [place["cache_control"].get("ttl") == "1h" for place in marked]
    if long_lived != sorted(long_lived, reverse=True):
        yield "a longer cache lifetime follows a shorter one"


def camel(part):
    return {re.sub("_(.)", lambda m: m[1].upper(), k): v for k, v in part.items() if v is not None}


def gemini(contents, body):
    found = re.search(r"gemini-(\d+(?:\.\d+)?)", body["model"])
    version = float(found[1]) if found else 99
    system = camel(body.get("config") or {}).get("systemInstruction")
    if isinstance(system, dict) and not system.get("parts"):
        yield "the system instruction has no parts"
    turns = []
    for content in contents:
        role, parts = content.get("role"), [camel(part) for part in content.get("parts") or []]
        if role not in ("user", "model"):
            yield f"unknown role {role!r}"
        if not parts:
            yield "a turn has no parts"
        if not all(parts):
            yield "a part has no fields"
        if fields(parts, "functionResponse" if role == "model" else "functionCall"):
            yield f"a call or a response is in a turn of the wrong role, {role}"
        # The service reads calls in neighbouring turns as one step.
        if turns and fields(turns[-1][1], "functionCall") and fields(parts, "functionCall"):
            turns[-1][1].extend(parts)
        else:
            turns.append((role, parts))
    strict = version >= 3.6 or (version == 3.5 and "flash-lite" in body["model"])
    if turns[-1][0] == "model" and strict:
        yield "the conversation ends with the model"
    for (role, before), (_, parts) in pairwise([(None, []), *turns, (None, [])]):
        if fields(parts, "functionCall") and role != "user":
            yield "a call does not follow a user turn"
        answers = fields(parts, "functionResponse")
        yield from pairing(*(identities(x) for x in (fields(before, "functionCall"), answers)))
        if answers and "functionResponse" not in parts[-1]:
            yield "something comes after the responses in their turn"
        if not all(isinstance(answer.get("response"), dict) for answer in answers):
            yield "a response is not an object"
        if not all(
            isinstance(call.get("args", {}), dict) for call in fields(parts, "functionCall")
        ):
            yield "a call's args are not an object"
    current = takewhile(lambda t: t[0] == "model" or fields(t[1], "functionResponse"), turns[::-1])
    for _, parts in current if version >= 3 else ():
        first = next((part for part in parts if "functionCall" in part), None)
        if first and not first.get("thoughtSignature"):
            yield "a step's first call has no thought signature"


def fields(parts, name):
    return [part[name] for part in parts if name in part]


def identities(calls):
    return [(call.get("name"), call.get("id")) for call in calls]


CHECKS = dict(zip(FORMATS, (chat, responses, anthropic, gemini, local), strict=True))
