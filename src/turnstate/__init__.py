"""One log of a conversation with a model, and requests assembled from it."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ._base.errors import (
        Blocked,
        CannotCarry,
        Conflict,
        Erased,
        InvalidInput,
        NotFound,
        OverBudget,
        StoreError,
        TurnstateError,
        WrongKey,
    )
    from ._integrations.clients import wrap
    from ._models.embedder import Embedder
    from ._session.aio import AsyncChat, AsyncStore, aopen
    from ._session.chat import Chat
    from ._session.events import Call, Event, Reply
    from ._session.requests.policy import Move
    from ._session.requests.request import Request
    from ._session.store import Store, open
    from ._session.typed.typed_state import TypedState
    from ._settings.privacy import Mask, Retention
    from ._settings.recipe import Facts, Prices, Recipe, Search, Summary, SummaryLine
    from ._settings.rules import Exchange, Rule, Verdict
else:
    # A name is imported when it is first used, so that nobody pays for parts that they do not use.
    _HOMES = {
        "._base.errors": "Blocked CannotCarry Conflict Erased InvalidInput NotFound "
        "OverBudget StoreError TurnstateError WrongKey",
        "._settings.privacy": "Mask Retention",
        "._settings.recipe": "Facts Prices Recipe Search Summary SummaryLine",
        "._settings.rules": "Exchange Rule Verdict",
        "._integrations.clients": "wrap",
        "._models.embedder": "Embedder",
        "._session.aio": "AsyncChat AsyncStore aopen",
        "._session.chat": "Chat",
        "._session.events": "Call Event Reply",
        "._session.requests.policy": "Move",
        "._session.requests.request": "Request",
        "._session.store": "Store open",
        "._session.typed.typed_state": "TypedState",
    }

    def __getattr__(name: str) -> object:
        for home, names in _HOMES.items():
            if name in names.split():
                return globals().setdefault(name, getattr(import_module(home, __name__), name))
        raise AttributeError(f"module 'turnstate' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__


__all__ = [
    "AsyncChat",
    "AsyncStore",
    "Blocked",
    "Call",
    "CannotCarry",
    "Chat",
    "Conflict",
    "Embedder",
    "Erased",
    "Event",
    "Exchange",
    "Facts",
    "InvalidInput",
    "Mask",
    "Move",
    "NotFound",
    "OverBudget",
    "Prices",
    "Recipe",
    "Reply",
    "Request",
    "Retention",
    "Rule",
    "Search",
    "Store",
    "StoreError",
    "Summary",
    "SummaryLine",
    "TurnstateError",
    "TypedState",
    "Verdict",
    "WrongKey",
    "aopen",
    "open",
    "wrap",
]
