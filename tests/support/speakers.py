"""Messages, responses and streams as each provider writes them, for made-up conversations."""

import base64
import json
import struct
from typing import NamedTuple

PNG = base64.b64encode(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + struct.pack(">II", 64, 64)).decode()
PNG_URL = f"data:image/png;base64,{PNG}"


class Reply(NamedTuple):
    text: str
    calls: list
    """The id and the arguments of each call, all to the tool `find`."""
    signature: str | None
    """Reasoning comes with this, and is named after it."""


def written(id, arguments):
    """Arguments as JSON text. Models do not always close it, and call `b` never does."""
    return json.dumps(arguments).removesuffix("}" if id == "b" else "")


class Chat:
    def user(self, text, image):
        picture = {"type": "image_url", "image_url": {"url": PNG_URL}}
        content = [{"type": "text", "text": text}, picture] if image else text
        return [{"role": "user", "content": content}]

    def assistant(self, reply):
        message = {"role": "assistant", "content": reply.text or None}
        message["tool_calls"] = [
            {
                "id": id,
                "type": "function",
                "function": {"name": "find", "arguments": written(id, a)},
            }
            for id, a in reply.calls
        ]
        return [message]

    def result(self, id, text, image):
        return [{"role": "tool", "tool_call_id": id, "content": text}]

    def response(self, reply):
        finish = "tool_calls" if reply.calls else "stop"
        choice = {"index": 0, "message": self.assistant(reply)[0], "finish_reason": finish}
        return {"object": "chat.completion", "choices": [choice]}

    def broken_stream(self, text):
        half = {"index": 0, "id": "half", "function": {"name": "find", "arguments": '{"q": "HALF'}}
        deltas = [{"role": "assistant", "content": text}, {"tool_calls": [half]}]
        return [{"choices": [{"index": 0, "delta": delta}]} for delta in deltas]

    def tool(self, definition):
        return {"type": "function", "function": definition}


class Responses:
    def parts(self, text, image):
        picture = {"type": "input_image", "image_url": PNG_URL, "detail": "auto"}
        return [{"type": "input_text", "text": text}, picture] if image else text

    def user(self, text, image):
        return [{"role": "user", "content": self.parts(text, image)}]

    def assistant(self, reply):
        items = [
            {"type": "function_call", "call_id": id, "name": "find", "arguments": written(id, a)}
            for id, a in reply.calls
        ]
        if reply.text or not items:
            content = [{"type": "output_text", "text": reply.text, "annotations": []}]
            message = {"type": "message", "role": "assistant", "content": content}
            items.insert(0, {**message, "phase": "commentary"})
        if reply.signature:
            items.insert(
                0, {"type": "reasoning", "summary": [], "encrypted_content": reply.signature}
            )
            items = [{**item, "id": f"{reply.signature}_{n}"} for n, item in enumerate(items)]
        return items

    def result(self, id, text, image):
        return [{"type": "function_call_output", "call_id": id, "output": self.parts(text, image)}]

    def response(self, reply):
        return {"object": "response", "status": "completed", "output": self.assistant(reply)}

    def broken_stream(self, text):
        message = {"type": "message", "id": "msg_cut", "role": "assistant", "content": []}
        half = {"type": "function_call", "call_id": "half", "name": "find", "arguments": ""}
        place = {"output_index": 0, "content_index": 0, "item_id": "msg_cut"}
        return [
            {"type": "response.output_item.added", "output_index": 0, "item": message},
            {"type": "response.output_text.delta", **place, "delta": text},
            {"type": "response.output_item.added", "output_index": 1, "item": half},
            {
                "type": "response.function_call_arguments.delta",
                "output_index": 1,
                "delta": '{"HALF',
            },
        ]

    def tool(self, definition):
        return {"type": "function", **definition}


class Anthropic:
    def blocks(self, text, image):
        source = {"type": "base64", "media_type": "image/png", "data": PNG}
        blocks = [{"type": "text", "text": text}, {"type": "image", "source": source}]
        return blocks if image else text

    def user(self, text, image):
        return [{"role": "user", "content": self.blocks(text, image)}]

    def assistant(self, reply):
        thinking = {"type": "thinking", "thinking": "Let me see.", "signature": reply.signature}
        content = [thinking] if reply.signature else []
        if reply.text or not reply.calls:
            content.append({"type": "text", "text": reply.text})
        for id, arguments in reply.calls:
            content.append({"type": "tool_use", "id": id, "name": "find", "input": arguments})
        return [{"role": "assistant", "content": content}]

    def result(self, id, text, image):
        block = {"type": "tool_result", "tool_use_id": id, "content": self.blocks(text, image)}
        return [{"role": "user", "content": [block]}]

    def response(self, reply):
        finish = "tool_use" if reply.calls else "end_turn"
        return {"type": "message", **self.assistant(reply)[0], "stop_reason": finish}

    def broken_stream(self, text):
        half = {"type": "tool_use", "id": "half", "name": "find", "input": {}}
        start, delta = {"type": "content_block_start"}, {"type": "content_block_delta"}
        return [
            {"type": "message_start", "message": {"role": "assistant", "content": []}},
            {**start, "index": 0, "content_block": {"type": "text", "text": ""}},
            {**delta, "index": 0, "delta": {"type": "text_delta", "text": text}},
            {"type": "content_block_stop", "index": 0},
            {**start, "index": 1, "content_block": half},
            {**delta, "index": 1, "delta": {"type": "input_json_delta", "partial_json": '{"HALF'}},
        ]

    def tool(self, definition):
        schema = definition["parameters"]
        return {key: definition[key] for key in ("name", "description")} | {"input_schema": schema}


class Gemini:
    def pictures(self, image):
        return [{"inlineData": {"mimeType": "image/png", "data": PNG}}] if image else []

    def user(self, text, image):
        return [{"role": "user", "parts": [{"text": text}, *self.pictures(image)]}]

    def named(self, id):
        """Gemini's calls often have no id; `call_0` stands for that."""
        return {"name": "find"} if id == "call_0" else {"name": "find", "id": id}

    def assistant(self, reply):
        calls = [{"functionCall": {**self.named(id), "args": args}} for id, args in reply.calls]
        words = [{"text": reply.text}] if reply.text or not calls else []
        if reply.signature:
            (calls or words)[0]["thoughtSignature"] = reply.signature
        return [{"role": "model", "parts": words + calls}]

    def result(self, id, text, image):
        response = {**self.named(id), "response": {"found": text}}
        if image:
            response["parts"] = self.pictures(image)
        return [{"role": "user", "parts": [{"functionResponse": response}]}]

    def response(self, reply):
        return {"candidates": [{"content": self.assistant(reply)[0], "finishReason": "STOP"}]}

    def broken_stream(self, text):
        return [{"candidates": [{"content": {"role": "model", "parts": [{"text": text}]}}]}]

    def tool(self, definition):
        return {"functionDeclarations": [definition]}


SPEAKERS = {
    "openai-chat": Chat(),
    "openai-responses": Responses(),
    "anthropic": Anthropic(),
    "gemini": Gemini(),
    "local-chat": Chat(),
}
MODELS = {
    "openai-chat": "gpt-5.6",
    "openai-responses": "gpt-5.6",
    "anthropic": "claude-opus-5-5",
    "gemini": "gemini-3.6-flash",
    "local-chat": "mistral-small",
}
