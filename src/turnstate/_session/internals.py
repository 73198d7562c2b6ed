"""What the package's other folders may use of a store, chat, request or event, beyond its API.

Private attributes of those classes are read only inside `_session`, and ruff's SLF001 enforces
that. Code elsewhere calls a function from here, so the attributes can change without breaking it.
None of this is public.
"""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any, TypeVar

from .._base.errors import InvalidInput
from .._events.kinds import Payload
from .._stores.log import Log
from .aio import AsyncChat, AsyncStore
from .chat import Chat
from .events import Event
from .inputs import name_of
from .journal import Journal
from .requests.request import Request
from .store import Store

T = TypeVar("T")


def sync_chat(chat: object) -> Chat:
    """Returns the synchronous chat behind an `AsyncChat`, or a `Chat` as it is."""
    if isinstance(chat, AsyncChat):
        return chat._sync
    if not isinstance(chat, Chat):
        raise InvalidInput(f"expected a chat from store.session(...), not {type(chat).__name__}")
    return chat


def sync_store(store: AsyncStore | T) -> Store | T:
    """Returns the synchronous store behind an `AsyncStore`, and anything else as it is."""
    return store._sync if isinstance(store, AsyncStore) else store


def log_of(store: Store) -> Log:
    """Returns the stored events of all the store's sessions."""
    return store._log


def clock_of(store: Store) -> Callable[[], float]:
    """Returns the function that tells the store the time, in seconds since 1970."""
    return store._clock


def one_transaction(store: Store) -> AbstractContextManager[None]:
    """Makes all that this thread writes inside the `with` block land together or not at all."""
    return store._atomic()


def journal_of(chat: Chat) -> Journal:
    """Returns the journal through which the chat reads its state and writes its events."""
    return chat._journal


def session_journal(store: Store, session: str) -> Journal:
    """Returns the journal of a session, without opening the session or writing to it."""
    return store._journal(session)


def sibling_chat(chat: Chat, session: str) -> Chat:
    """Returns another session of the chat's store, without writing to it."""
    return Chat(chat._journal_of(name_of("the session id", session)), chat._journal_of)


def payload_of(event: Event) -> Payload:
    """Returns the event as it was logged, before any correction."""
    return event._record.payload


def body_bytes(request: Request) -> bytes:
    """Returns the request's body as JSON, byte for byte as it was assembled."""
    return request._pieces.data


def raw_estimate(request: Request) -> int:
    """Returns the request's size in tokens, before anything learned from usage was applied."""
    return request._logged.estimate


def held_by(request: Request) -> list[int]:
    """Returns the numbers of the events that the request includes, whole or shortened, in order."""
    runs: list[Any] = request._pieces.lists.get("held", [])
    return [seq for first, last in runs for seq in range(first, last + 1)]


def ends_with_lost_result(request: Request) -> bool:
    """Whether a tool result, newer than all that is sent, was left out because it has no call."""
    gone: list[Any] = request._pieces.lists.get("gone", [])
    lost = [last for _, last, reason, _ in gone if reason == "no_call"]
    return bool(lost) and max(lost) > max(held_by(request), default=0)
