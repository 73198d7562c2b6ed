"""For an application's tests: a session that starts from a state, and a model with a script."""

import json
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Any

from ._base.data import strings
from ._base.errors import InvalidInput
from ._formats import wire_format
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
    """Opens a chat in an in-memory store for the length of a `with` block.

    If `state`, an instance of a pydantic model, is given, the chat starts with it as its
    `chat.state` record. Other keyword arguments are passed to `chat.state`.
    """
    if state is None and settings:
        raise InvalidInput(f"{next(iter(settings))}= is for chat.state, so pass state= too")
    with open(":memory:") as store:
        chat = store.session("test", recipe, subject=subject)
        if state is not None:
            chat.state(type(state), **settings).set(state)
        yield chat


@dataclass(frozen=True)
class Say:
    """A reply for `ScriptedModel` that can include tool calls."""

    text: str = ""
    """The text of the reply."""
    _: KW_ONLY
    calls: Sequence[tuple[str, Mapping[str, Any]]] = ()
    """The tool calls, each as a pair of the tool's name and a dict of arguments."""


def patch(quote: str, /, **fields: Any) -> str:
    """Returns a reply for `ScriptedModel` that updates a `chat.state` record in `chat.maintain`.

    The keyword arguments are the fields' new values. `quote` is the words from the conversation
    that support them.
    """
    changes = [{"quote": quote, "field": name, "value": value} for name, value in fields.items()]
    return json.dumps({"changes": changes}, default=str)


_Line = str | Say | Exception


class ScriptExhausted(BaseException):
    """Not an `Exception`, which `maintain` would log as a provider's failure and so hide."""


class ScriptedModel:
    """A fake model for tests, to pass as `call` to `chat.respond` or `chat.maintain`.

    Each call uses the next item of `script`, and returns a response in the request's format. An
    item is a string, a `Say`, an exception to raise, or a function that takes the request and
    returns one of those.

    With `repeat=True` the script starts again when it ends. Otherwise one call too many raises an
    error that `chat.maintain` does not catch, so the test fails.
    """

    def __init__(self, *script: _Line | Callable[[Request], _Line], repeat: bool = False) -> None:
        self._script, self._repeat = deque(script), repeat
        self.requests: list[Request] = []
        """The requests that it has received, in order."""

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
        return wire_format(request.format).replies.compose(say.text, calls)


def text_of(request: Request) -> str:
    """Returns all the strings in a request's body, joined by newlines.

    Use it to assert that some text is or is not sent, whatever the request's format.
    """
    return "\n".join(strings(request.body))


def last_move(chat: Chat) -> str | None:
    """Returns the name of the latest `Move` in the chat, or None if there is none."""
    moves = chat.moves()
    return moves[-1].move.name if moves else None
