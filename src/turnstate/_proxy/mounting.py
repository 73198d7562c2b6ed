"""Making a proxy from what an application passes."""

from collections.abc import Collection

from starlette.types import ASGIApp

from .._base.access import LOOPBACK
from .._base.errors import InvalidInput
from .._session.aio import AsyncStore
from .._session.internals import sync_store
from .._session.store import Store
from .._settings.recipe import Recipe
from .server import Proxy
from .settings import MAX_BODY, Settings


def app(
    store: Store | AsyncStore,
    *,
    recipe: Recipe | None = None,
    upstream: str | None = None,
    observe: bool = False,
    recall: bool = False,
    token: str | None = None,
    hosts: Collection[str] = LOOPBACK,
    max_body: int = MAX_BODY,
) -> ASGIApp:
    """Returns an ASGI application that sends model calls through the store's sessions.

    Each request's path is appended to `upstream`. Without one, each protocol goes to its provider.
    `observe=True` forwards requests unchanged and only logs them. `recall=True` gives the model a
    tool for reading what was cut, which the proxy answers by itself. `hosts` lists the names
    allowed in the Host header, and any that is not local needs a `token`, which callers send in
    the `x-turnstate-token` header. A model call of more than `max_body` bytes, before or after
    decompression, is refused with status 413.
    """
    source = sync_store(store)
    if not isinstance(source, Store):
        raise InvalidInput(f"store must be what turnstate.open returns, not {type(store).__name__}")
    if type(max_body) is not int or max_body < 1:
        raise InvalidInput("max_body must be a number of bytes above zero")
    settings = Settings(
        recipe=recipe or Recipe(),
        upstream=upstream,
        observe=observe,
        recall=recall,
        token=token,
        hosts=hosts,
        max_body=max_body,
    )
    return Proxy(source, settings)
