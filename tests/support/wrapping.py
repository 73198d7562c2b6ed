"""An application with its own list, which calls a model through an official client."""

import inspect

import anthropic
import openai

from support.talk import words

FORMATS = ["openai-chat", "openai-responses", "anthropic"]
SCHEMA = {"type": "object", "properties": {"page": {"type": "integer"}}}
TOOLS = {
    "openai-chat": [{"type": "function", "function": {"name": "read", "parameters": SCHEMA}}],
    "openai-responses": [{"type": "function", "name": "read", "parameters": SCHEMA}],
    "anthropic": [{"name": "read", "input_schema": SCHEMA}],
}
HELLO = {"role": "user", "content": "Hello"}


def connect(provider, format, asynchronous=False):
    options = {"api_key": "unused", "max_retries": 0}
    if format == "anthropic":
        kind = anthropic.AsyncAnthropic if asynchronous else anthropic.Anthropic
        return kind(base_url=provider.url, **options)
    kind = openai.AsyncOpenAI if asynchronous else openai.OpenAI
    return kind(base_url=f"{provider.url}/v1", **options)


def resource(client, format):
    if format == "anthropic":
        return client.messages
    return client.responses if format == "openai-responses" else client.chat.completions


def arguments(format, messages):
    if format == "anthropic":
        return {"model": "m", "system": "Be brief.", "messages": messages, "max_tokens": 99}
    if format == "openai-responses":
        return {"model": "m", "instructions": "Be brief.", "input": messages}
    return {"model": "m", "messages": [{"role": "system", "content": "Be brief."}, *messages]}


async def settled(value):
    return await value if inspect.isawaitable(value) else value


async def ask(client, format, messages, streamed):
    calls, given = resource(client, format), arguments(format, messages) | {"tools": TOOLS[format]}
    if not streamed:
        return await settled(calls.create(**given))
    final = {"openai-chat": "completion", "openai-responses": "response"}.get(format, "message")
    manager = calls.stream(**given)
    if hasattr(manager, "__aenter__"):
        async with manager as stream:
            return await getattr(stream, f"get_final_{final}")()
    with manager as stream:
        return getattr(stream, f"get_final_{final}")()


def answered(format, response):
    """What an application appends: the reply, and a result for each of its calls."""
    page = words(250, f"w{response.id[-2:]}")
    if format == "anthropic":
        ids = [block.id for block in response.content if block.type == "tool_use"]
        results = [{"type": "tool_result", "tool_use_id": id, "content": page} for id in ids]
        said = [{"role": "assistant", "content": response.content}]
        return said + ([{"role": "user", "content": results}] if ids else [])
    if format == "openai-responses":
        ids = [item.call_id for item in response.output if item.type == "function_call"]
        results = [{"type": "function_call_output", "call_id": id, "output": page} for id in ids]
        return [*response.output, *results]
    message = response.choices[0].message
    ids = [call.id for call in message.tool_calls or ()]
    return [message, *({"role": "tool", "tool_call_id": id, "content": page} for id in ids)]


def kinds(chat):
    return [event.kind for event in chat.events()]
