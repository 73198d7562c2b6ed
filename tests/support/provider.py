"""A scripted provider on loopback that speaks four wire formats, whole and streamed.

    with Provider() as provider:
        provider.script(Say("Looking.", calls=[("weather", {"city": "Paris"})]), Say("Sunny."))
        ...  # point an SDK at provider.url
        provider.bodies  # what it received

It shares no code with the library.
"""

import base64
import json
import threading
from collections import deque
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

INPUT, CACHED, OUTPUT = 120, 100, 7
"""The usage that every reply reports; INPUT includes CACHED."""

SIGNATURE = base64.b64encode(bytes(range(256))).decode()
"""Every byte value, so that it holds the characters on which the two base64 alphabets differ."""


@dataclass
class Say:
    text: str = ""
    calls: list = field(default_factory=list)
    """Pairs of a name and its arguments."""
    reasoning: str | None = None
    """Sent with SIGNATURE, in the formats that sign reasoning."""
    stop_at: str | None = None
    """A stream closes cleanly just before the first event whose JSON holds this."""
    error: dict | None = None
    """Sent as the last event of a stream that stops early."""


@dataclass
class Refuse:
    status: int
    body: dict


class Provider:
    def __init__(self):
        self.bodies = []
        self.calls = []
        """The path, with its query, and the headers of each request."""
        self._script = deque()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.provider = self
        self._thread = threading.Thread(target=self._server.serve_forever, args=(0.005,))
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._thread.join()
        self._server.server_close()

    def script(self, *steps):
        self._script.extend(steps)

    def reset(self):
        self._script.clear()
        self.bodies.clear()
        self.calls.clear()

    def answer(self, path, body):
        """The status, content type and text of the next scripted step."""
        self.bodies.append(body)
        write = next((write for end, write in _ROUTES.items() if path.endswith(end)), None)
        if write is None or not self._script:
            step = Refuse(404, {"error": {"message": f"nothing is scripted for {path}"}})
        else:
            step = self._script.popleft()
        if isinstance(step, Refuse):
            return step.status, "application/json", json.dumps(step.body)
        whole, events = write(step, len(self.bodies))
        if not (body.get("stream") or path.endswith("streamGenerateContent")):
            return 200, "application/json", json.dumps(whole)
        ending = "data: [DONE]\n\n" if write is _chat else ""
        if step.stop_at:
            stop = next(at for at, event in enumerate(events) if step.stop_at in json.dumps(event))
            events, ending = events[:stop] + ([step.error] if step.error else []), ""
        return 200, "text/event-stream", "".join(map(_frame, events)) + ending


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.provider.calls.append((self.path, self.headers))
        status, kind, text = self.server.provider.answer(self.path.partition("?")[0], body)
        data = text.encode()
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass


def _frame(event):
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n"


def _words(text):
    first, *rest = text.split(" ")
    return [first, *(" " + word for word in rest)] if text else []


def _chat(say, number):
    message = {"role": "assistant", "content": say.text or None}
    deltas = [{"role": "assistant", "content": ""}]
    if say.reasoning:
        message["reasoning_content"] = say.reasoning
        deltas += [{"reasoning_content": word} for word in _words(say.reasoning)]
    deltas += [{"content": word} for word in _words(say.text)]
    for index, (name, arguments) in enumerate(say.calls):
        function = {"name": name, "arguments": json.dumps(arguments)}
        call = {"id": f"call_{number}_{index}", "type": "function", "function": function}
        message.setdefault("tool_calls", []).append(call)
        pieces = [{**call, "function": {"name": name, "arguments": ""}}]
        pieces += [{"function": {"arguments": word}} for word in _words(function["arguments"])]
        deltas += [{"tool_calls": [{"index": index, **piece}]} for piece in pieces]
    usage = {"prompt_tokens": INPUT, "completion_tokens": OUTPUT, "total_tokens": INPUT + OUTPUT}
    usage["prompt_tokens_details"] = {"cached_tokens": CACHED}
    head = {"id": f"chatcmpl-{number}", "created": 0, "model": "scripted"}
    end = {"index": 0, "finish_reason": "tool_calls" if say.calls else "stop"}
    choices = [{"index": 0, "delta": delta, "finish_reason": None} for delta in deltas]
    chunks = [{"choices": [choice]} for choice in [*choices, {**end, "delta": {}}]]
    chunks.append({"choices": [], "usage": usage})
    whole = {**head, "object": "chat.completion", "choices": [{**end, "message": message}]}
    events = [{**head, "object": "chat.completion.chunk", **chunk} for chunk in chunks]
    return {**whole, "usage": usage}, events


def _responses(say, number):
    output, events = [], []

    def emit(item, unwritten, *steps):
        place = {"output_index": len(output), "item_id": item["id"]}
        added = {"type": "response.output_item.added", "item": {**item, **unwritten}}
        done = {"type": "response.output_item.done", "item": item}
        events.extend({**event, **place} for event in (added, *steps, done))
        output.append(item)

    if say.reasoning:
        summary = [{"type": "summary_text", "text": say.reasoning}]
        item = {"type": "reasoning", "id": f"rs_{number}", "summary": summary}
        emit({**item, "encrypted_content": SIGNATURE}, {"summary": [], "encrypted_content": "AA"})
    if say.text:
        part = {"type": "output_text", "text": say.text, "annotations": []}
        item = {"type": "message", "id": f"msg_{number}", "role": "assistant", "content": [part]}
        delta = {"type": "response.output_text.delta", "content_index": 0, "logprobs": []}
        emit(
            {**item, "status": "completed"},
            {"status": "in_progress", "content": []},
            {
                "type": "response.content_part.added",
                "content_index": 0,
                "part": {**part, "text": ""},
            },
            *({**delta, "delta": word} for word in _words(say.text)),
        )
    for index, (name, arguments) in enumerate(say.calls):
        text = json.dumps(arguments)
        ids = {"id": f"fc_{number}_{index}", "call_id": f"call_{number}_{index}"}
        emit(
            {
                "type": "function_call",
                **ids,
                "name": name,
                "arguments": text,
                "status": "completed",
            },
            {"status": "in_progress", "arguments": ""},
            *({"type": "response.function_call_arguments.delta", "delta": w} for w in _words(text)),
        )
    usage = {"input_tokens": INPUT, "output_tokens": OUTPUT, "total_tokens": INPUT + OUTPUT}
    usage["input_tokens_details"] = {"cached_tokens": CACHED}
    head = {"id": f"resp_{number}", "object": "response", "created_at": 0, "model": "scripted"}
    whole = {**head, "status": "completed", "output": output, "usage": usage}
    events = [
        {"type": "response.created", "response": {**head, "status": "in_progress", "output": []}},
        *events,
        {"type": "response.completed", "response": whole},
    ]
    return whole, [{**event, "sequence_number": at} for at, event in enumerate(events)]


def _anthropic(say, number):
    content, events = [], []

    def emit(block, unwritten, *deltas):
        start = {"type": "content_block_start", "content_block": {**block, **unwritten}}
        steps = [{"type": "content_block_delta", "delta": delta} for delta in deltas]
        stop = {"type": "content_block_stop"}
        events.extend({**event, "index": len(content)} for event in (start, *steps, stop))
        content.append(block)

    if say.reasoning:
        emit(
            {"type": "thinking", "thinking": say.reasoning, "signature": SIGNATURE},
            {"thinking": "", "signature": ""},
            *({"type": "thinking_delta", "thinking": word} for word in _words(say.reasoning)),
            {"type": "signature_delta", "signature": SIGNATURE},
        )
    if say.text:
        deltas = [{"type": "text_delta", "text": word} for word in _words(say.text)]
        emit({"type": "text", "text": say.text}, {"text": ""}, *deltas)
    for index, (name, arguments) in enumerate(say.calls):
        emit(
            {"type": "tool_use", "id": f"toolu_{number}_{index}", "name": name, "input": arguments},
            {"input": {}},
            *(
                {"type": "input_json_delta", "partial_json": w}
                for w in _words(json.dumps(arguments))
            ),
        )
    usage = {"input_tokens": INPUT - CACHED, "cache_read_input_tokens": CACHED, "output_tokens": 1}
    head = {"id": f"msg_{number}", "type": "message", "role": "assistant", "model": "scripted"}
    end = {"stop_reason": "tool_use" if say.calls else "end_turn", "stop_sequence": None}
    opening = {**head, "content": [], "stop_reason": None, "stop_sequence": None, "usage": usage}
    return {**head, "content": content, **end, "usage": {**usage, "output_tokens": OUTPUT}}, [
        {"type": "message_start", "message": opening},
        {"type": "ping"},
        *events,
        {"type": "message_delta", "delta": end, "usage": {"output_tokens": OUTPUT}},
        {"type": "message_stop"},
    ]


def _gemini(say, number):
    thoughts = [{"text": say.reasoning, "thought": True}] if say.reasoning else []
    # Like Gemini's own, these calls have no id.
    last = [{"functionCall": {"name": name, "args": arguments}} for name, arguments in say.calls]
    if say.reasoning:
        last = last or [{"text": ""}]
        last[0]["thoughtSignature"] = SIGNATURE

    def response(parts, **end):
        candidate = {"content": {"role": "model", "parts": parts}, "index": 0, **end}
        usage = {"promptTokenCount": INPUT, "cachedContentTokenCount": CACHED}
        if end:
            usage |= {"candidatesTokenCount": OUTPUT - 2, "thoughtsTokenCount": 2}
        return {"candidates": [candidate], "usageMetadata": usage, "responseId": f"r{number}"}

    text = [{"text": say.text}] if say.text else []
    parts = [*thoughts, *({"text": word} for word in _words(say.text)), *last]
    events = [*(response([part]) for part in parts), response([{"text": ""}], finishReason="STOP")]
    return response([*thoughts, *text, *last], finishReason="STOP"), events


_ROUTES = {
    "/chat/completions": _chat,
    "/responses": _responses,
    "/messages": _anthropic,
    ":generateContent": _gemini,
    ":streamGenerateContent": _gemini,
}
