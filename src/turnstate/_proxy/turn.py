"""One call's dealings with the log: the request to send, and what came of it. It sends nothing."""

from typing import Any

from .._formats.record import Json
from .._session.chat import Chat
from .._session.requests.exchange import exchange
from .._session.store import Store
from .incoming import Incoming, outgoing
from .sessions import session_for
from .settings import Settings


class Turn:
    def __init__(self, chat: Chat, call: Incoming) -> None:
        self.chat = chat
        self.request = exchange(chat, call.submission())
        self._events: list[Json] = []

    def body(self) -> bytes | None:
        """What to send. None says that the caller's own bytes go."""
        return outgoing(self.request)

    def headers(self) -> dict[str, str]:
        return {"x-turnstate-session": self.chat.id, "x-turnstate-request": str(self.request.id)}

    def take(self, response: Json) -> None:
        self.chat.record(self.request, response)

    def add(self, event: Json) -> None:
        """Takes one event of a stream, with no I/O."""
        self._events.append(event)

    def stop(self) -> None:
        """Logs a stream that has ended, in whatever way."""
        _ = self.chat.stream(self.request, self._events).reply

    def fail(self, error: Any) -> None:
        self.chat.fail(self.request, error)


def begin(store: Store, settings: Settings, call: Incoming) -> Turn:
    return Turn(session_for(store, settings, call), call)
