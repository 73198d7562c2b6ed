"""One conversation in each wire format, with every role and every kind of part.

The values that the release derived from these are stored beside them, so they never change.
"""

PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="  # noqa: E501
URL = "https://example.org/hunter2.png"
SAID = ' It\'s "hunter2",\n\n\tcafé 密码 \\ '
ARGUMENTS = '{"word": "hunter2", "also": [1, 2.5, null, {"b": true, "a": "x"}]}'
INPUT = {"word": "hunter2", "also": [1, 2.5, None, {"b": True, "a": "x"}]}
ASIDE = "Trying  hunter2\nnow."


def _call(id, arguments):
    return {"id": id, "type": "function", "function": {"name": "log_in", "arguments": arguments}}


def _text(text, type="text"):
    return {"type": type, "text": text}


CONVERSATIONS = {
    "openai-chat": [
        {"role": "system", "content": "Be brief."},
        {"role": "developer", "content": "Be kind."},
        {"role": "user", "content": "Hello"},
        {"role": "assistant", "content": None, "refusal": "Not without hunter2."},
        {
            "role": "user",
            "content": [
                _text(SAID),
                {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{PNG}"}},
                {"type": "image_url", "image_url": {"url": URL}},
                {"type": "file", "file": {"file_id": "file-1"}},
                {"type": "input_audio", "input_audio": {"data": "UklGRg==", "format": "wav"}},
                {"type": "novelty", "novelty": 1},
            ],
        },
        {
            "role": "assistant",
            "content": ASIDE,
            "tool_calls": [_call("a", ARGUMENTS), _call("b", '{"hunter2'), _call("c", "")],
        },
        {"role": "tool", "tool_call_id": "a", "content": '{"result": {"ok": "hunter2"}}'},
        {"role": "tool", "tool_call_id": "b", "content": [_text("hunter2"), _text("failed")]},
        {"role": "tool", "tool_call_id": "c", "content": '["hunter2", 1]'},
        {"role": "system", "content": "Never repeat hunter2."},
        {"role": "assistant", "content": "Done."},
    ],
    "local-chat": [
        {"role": "user", "content": "Hello"},
        {"role": "assistant", "content": "<think>Hmm.</think>Is it hunter2?"},
        {"role": "user", "content": SAID},
        {"role": "assistant", "reasoning_content": "Hmm.", "tool_calls": [_call("a", INPUT)]},
        {"role": "tool", "tool_call_id": "a", "name": "log_in", "content": "hunter2 is right"},
        {"role": "assistant", "content": "Done."},
    ],
    "openai-responses": [
        {"role": "user", "content": "Hello"},
        {"role": "developer", "content": "Never repeat hunter2."},
        {
            "role": "user",
            "content": [
                _text(SAID, "input_text"),
                {"type": "input_image", "image_url": URL},
                {"type": "input_file", "file_id": "file-1"},
            ],
        },
        {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "c2VhbGVk"},
        {"type": "web_search_call", "id": "ws_1", "status": "completed"},
        {"type": "message", "role": "assistant", "content": [_text(ASIDE, "output_text")]},
        {"type": "function_call", "call_id": "a", "name": "log_in", "arguments": ARGUMENTS},
        {"type": "custom_tool_call", "call_id": "b", "name": "shell", "input": "echo hunter2"},
        {"type": "function_call_output", "call_id": "a", "output": '{"output": "hunter2"}'},
        {"type": "custom_tool_call_output", "call_id": "b", "output": "hunter2\n\nexit 0"},
        {"role": "assistant", "content": "Done."},
    ],
    "anthropic": [
        {"role": "user", "content": "Hello"},
        {"role": "assistant", "content": "Is it hunter2?"},
        {
            "role": "user",
            "content": [
                {**_text(SAID), "cache_control": {"type": "ephemeral"}},
                {
                    "type": "image",
                    "source": {"type": "base64", "media_type": "image/png", "data": PNG},
                },
                {"type": "document", "source": {"type": "file", "file_id": "file_1"}},
                {
                    "type": "document",
                    "source": {"type": "text", "media_type": "text/plain", "data": "Terms"},
                },
                {"type": "search_result", "source": "s", "title": "t", "content": [_text("Hit")]},
            ],
        },
        {
            "role": "assistant",
            "content": [
                {"type": "thinking", "thinking": "Hmm.", "signature": "c2ln"},
                {"type": "server_tool_use", "id": "s", "name": "web_search", "input": {}},
                _text(ASIDE),
                {"type": "tool_use", "id": "a", "name": "log_in", "input": INPUT},
            ],
        },
        {
            "role": "user",
            "content": [
                {
                    "type": "tool_result",
                    "tool_use_id": "a",
                    "is_error": True,
                    "content": [
                        _text("hunter2 is wrong"),
                        {"type": "image", "source": {"type": "url", "url": URL}},
                    ],
                },
                _text("Try hunter2 again"),
            ],
        },
        {"role": "assistant", "content": "Done."},
    ],
    "gemini": [
        {"role": "user", "parts": [{"text": "Hello"}]},
        {"role": "model", "parts": [{"text": "Is it "}, {"text": "hunter2?"}]},
        {
            "role": "user",
            "parts": [
                {"text": SAID},
                {"inlineData": {"mimeType": "image/png", "data": PNG}},
                {"file_data": {"mime_type": "image/png", "file_uri": URL}},
            ],
        },
        {
            "role": "model",
            "parts": [
                {"text": "Hmm.", "thought": True},
                {"executableCode": {"language": "PYTHON", "code": "1"}},
                {"functionCall": {"name": "log_in", "args": INPUT}, "thoughtSignature": "c2ln"},
                {"function_call": {"name": "check"}},
            ],
        },
        {
            "role": "user",
            "parts": [
                {"functionResponse": {"name": "log_in", "response": {"result": "hunter2"}}},
                {"function_response": {"name": "check", "response": {"z": "hunter2", "a": 1}}},
            ],
        },
        {"role": "model", "parts": [{"text": "Done."}]},
    ],
}
