"""Recorded exchanges with real providers, in the shapes that their SDKs use."""

import json

import pytest

from support.shared import SHARED, rows

RECORDED = ("openai-chat", "openai-responses", "anthropic", "gemini")


def accepted():
    """A test parameter `(format, row)` for each exchange that its provider accepted."""
    if not (SHARED / "data/wire").exists():
        absent = pytest.mark.skip(reason="data/wire is absent: set TURNSTATE_SHARED")
        return [pytest.param(None, None, marks=absent)]
    return [
        pytest.param(format, row, id=f"{format}-{index}")
        for format in RECORDED
        for index, row in enumerate(rows(f"data/wire/{format}.jsonl"))
        if row["status"] == 200
    ]


def arguments(format, row):
    """The recorded HTTP body as the keyword arguments of the SDK's call."""
    body = row["request"]
    if format != "gemini":
        return body
    config = {}
    if "systemInstruction" in body:
        config["system_instruction"] = body["systemInstruction"]
    if tools := body.get("tools"):
        config["tools"] = tools if isinstance(tools, list) else [tools]
    return {"model": row["model"], "contents": body["contents"], "config": config}


def chunks(row):
    lines = row["response_sse"].replace("\r\n", "\n").split("\n")
    data = [line.removeprefix("data:").strip() for line in lines if line.startswith("data:")]
    return [json.loads(item) for item in data if item != "[DONE]"]
