"""Finding the session that a framework's call belongs to."""

from collections.abc import Callable
from typing import Generic, TypeAlias, TypeVar

from .._base.errors import InvalidInput
from .._session.aio import AsyncChat, AsyncStore
from .._session.chat import Chat
from .._session.internals import sync_chat, sync_store
from .._session.store import Store
from .._settings.recipe import Recipe

Context = TypeVar("Context")

Source: TypeAlias = Chat | AsyncChat | Store | AsyncStore | Callable[[Context], Chat | AsyncChat]


class Sessions(Generic[Context]):
    """One chat; a store, with the framework's own ids; or a function of the framework's context."""

    def __init__(self, source: Source[Context], recipe: Recipe | None) -> None:
        self._source = sync_store(source)
        self._recipe = recipe
        if isinstance(self._source, Store):
            return
        if not (callable(source) or isinstance(source, Chat | AsyncChat)):
            raise InvalidInput(
                "expected a chat, a function that returns one, or a store from turnstate.open, "
                f"not {type(source).__name__}"
            )
        if recipe is not None:
            raise InvalidInput(
                "recipe= works only with a store; for a chat, pass it to store.session"
            )

    def find(self, context: Context, id: str | None, subject: str | None = None) -> Chat:
        source = self._source
        if not isinstance(source, Store):
            return sync_chat(source(context) if callable(source) else source)
        if id is None:
            raise InvalidInput(
                "this run has no conversation id to name its session; give it one (in LangChain, "
                'config={"configurable": {"thread_id": ...}}), or pass a chat in place of the store'
            )
        return source.session(id, self._recipe, subject=subject)
