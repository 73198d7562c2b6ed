"""For an application's tests: a session that starts from a state, and a model with a script."""

import json
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Any

from ._base.data import strings
from ._base.errors import InvalidInput
from ._session.chat import Chat
from ._session.requests.request import Request
from ._session.store import open
from ._settings.recipe import Recipe

if TYPE_CHECKING:
    from pydantic import BaseModel

__all__ = ["Say", "ScriptedModel", "last_move", "patch", "session", "text_of"]


@contextmanager
def session(
    state: "BaseModel | None" = None,
    *,
    recipe: Recipe | None = None,
    subject: str = "subject",
    **settings: Any,
) -> Iterator[Chat]:
    """A session in memory that holds `state`. The `settings` are those of `chat.state`."""
    if state is None and settings:
        raise InvalidInput(f"{next(iter(settings))}= is a setting of a state, and none was given")
    with open(":memory:") as store:
        chat = store.session("test", recipe, subject=subject)
        if state is not None:
            chat.state(type(state), **settings).set(state)
        yield chat


@dataclass(frozen=True)
class Say:
    """A scripted reply with tool calls, each a name and its arguments."""

    text: str = ""
    _: KW_ONLY
    calls: Sequence[tuple[str, Mapping[str, Any]]] = ()


def patch(quote: str, /, **fields: Any) -> str:
    """A scripted answer to the update step: these fields change, on the evidence of `quote`."""
    changes = [{"quote": quote, "field": name, "value": value} for name, value in fields.items()]
    return json.dumps({"changes": changes}, default=str)


_Line = str | Say | Exception


class ScriptExhausted(BaseException):
    """Not an `Exception`, which `maintain` would log as a provider's failure and so hide."""


class ScriptedModel:
    """Stands for `call` in `respond` and `maintain`, and answers in each request's own format.

    Each call takes the next line of the script: text, a `Say`, an exception to raise, or a
    function from the request to one of those. With `repeat`, the script starts again at its end.
    """

    def __init__(self, *script: _Line | Callable[[Request], _Line], repeat: bool = False) -> None:
        self._script, self._repeat = deque(script), repeat
        self.requests: list[Request] = []
        """Those that it was sent, in order."""

    def __call__(self, request: Request) -> dict[str, Any]:
        self.requests.append(request)
        if not self._script:
            raise ScriptExhausted(f"the script has no line for call {len(self.requests)}")
        entry = self._script.popleft()
        if self._repeat:
            self._script.append(entry)
        line = entry(request) if callable(entry) else entry
        if isinstance(line, Exception):
            raise line
        if not isinstance(line, str | Say):
            raise InvalidInput(f"a script's line is text, a Say or an exception, not {line!r:.60}")
        say = Say(line) if isinstance(line, str) else line
        calls = [(f"call_{request.id}_{n}", c[0], dict(c[1])) for n, c in enumerate(say.calls)]
        return _RESPONSES[request.format](say.text, calls)


def text_of(request: Request) -> str:
    """Every string in a request's body, unescaped and one to a line, whatever its format."""
    return "\n".join(strings(request.body))


def last_move(chat: Chat) -> str | None:
    """The name of the latest move."""
    moves = chat.moves()
    return moves[-1].move.name if moves else None


_Calls = list[tuple[str, str, dict[str, Any]]]


def _chat(text: str, calls: _Calls) -> dict[str, Any]:
    message: dict[str, Any] = {"role": "assistant", "content": text}
    if calls:
        message["tool_calls"] = [
            {"id": id, "type": "function", "function": {"name": name, "arguments": json.dumps(a)}}
            for id, name, a in calls
        ]
    choice = {"index": 0, "message": message, "finish_reason": "tool_calls" if calls else "stop"}
    return {"object": "chat.completion", "choices": [choice]}


def _responses(text: str, calls: _Calls) -> dict[str, Any]:
    content = [{"type": "output_text", "text": text, "annotations": []}]
    output = [{"type": "message", "role": "assistant", "content": content}] if text else []
    output += [
        {"type": "function_call", "call_id": id, "name": name, "arguments": json.dumps(a)}
        for id, name, a in calls
    ]
    return {"object": "response", "status": "completed", "output": output}


def _anthropic(text: str, calls: _Calls) -> dict[str, Any]:
    content: list[dict[str, Any]] = [{"type": "text", "text": text}] if text else []
    content += [{"type": "tool_use", "id": id, "name": name, "input": a} for id, name, a in calls]
    stop = "tool_use" if calls else "end_turn"
    return {"type": "message", "role": "assistant", "content": content, "stop_reason": stop}


def _gemini(text: str, calls: _Calls) -> dict[str, Any]:
    parts: list[dict[str, Any]] = [{"text": text}] if text else []
    parts += [{"functionCall": {"id": id, "name": name, "args": a}} for id, name, a in calls]
    return {"candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}]}


_RESPONSES = {
    "openai-chat": _chat,
    "local-chat": _chat,
    "openai-responses": _responses,
    "anthropic": _anthropic,
    "gemini": _gemini,
}
