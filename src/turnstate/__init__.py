"""One log of a conversation with a model, and requests assembled from it."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ._assembly.check import Check
    from ._assembly.report import Explanation, Omission, Report
    from ._events.errors import (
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
    from ._events.kinds import Usage
    from ._events.privacy import Mask, Retention
    from ._events.recipe import Facts, Prices, Recipe, Search, Summary, SummaryLine
    from ._events.rules import Exchange, Rule, Verdict
    from ._integrations.clients import wrap
    from ._models.embedder import Embedder
    from ._session.aio import AsyncChat, AsyncStore, aopen
    from ._session.chat import Chat
    from ._session.erasing import Erasure
    from ._session.events import Call, Event, Reply
    from ._session.facts import Fact, FactList
    from ._session.moves import Move, MoveRecord
    from ._session.plans import Plan, Revision
    from ._session.requests import Request
    from ._session.search import Hit
    from ._session.store import SessionInfo, Store, open
    from ._session.streams import Stream
    from ._session.threads import Thread
    from ._session.typed import StateChange, TypedState
    from ._session.verify import Problem
    from ._session.work import Work, WorkEntry
else:
    # A name is imported when it is first used, so that nobody pays for parts that they do not use.
    _HOMES = {
        "._assembly.check": "Check",
        "._assembly.report": "Explanation Omission Report",
        "._events.errors": "Blocked CannotCarry Conflict Erased InvalidInput NotFound "
        "OverBudget StoreError TurnstateError WrongKey",
        "._events.kinds": "Usage",
        "._events.privacy": "Mask Retention",
        "._events.recipe": "Facts Prices Recipe Search Summary SummaryLine",
        "._events.rules": "Exchange Rule Verdict",
        "._integrations.clients": "wrap",
        "._models.embedder": "Embedder",
        "._session.aio": "AsyncChat AsyncStore aopen",
        "._session.chat": "Chat",
        "._session.erasing": "Erasure",
        "._session.events": "Call Event Reply",
        "._session.facts": "Fact FactList",
        "._session.moves": "Move MoveRecord",
        "._session.plans": "Plan Revision",
        "._session.requests": "Request",
        "._session.search": "Hit",
        "._session.store": "SessionInfo Store open",
        "._session.streams": "Stream",
        "._session.threads": "Thread",
        "._session.typed": "StateChange TypedState",
        "._session.verify": "Problem",
        "._session.work": "Work WorkEntry",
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
    "Check",
    "Conflict",
    "Embedder",
    "Erased",
    "Erasure",
    "Event",
    "Exchange",
    "Explanation",
    "Fact",
    "FactList",
    "Facts",
    "Hit",
    "InvalidInput",
    "Mask",
    "Move",
    "MoveRecord",
    "NotFound",
    "Omission",
    "OverBudget",
    "Plan",
    "Prices",
    "Problem",
    "Recipe",
    "Reply",
    "Report",
    "Request",
    "Retention",
    "Revision",
    "Rule",
    "Search",
    "SessionInfo",
    "StateChange",
    "Store",
    "StoreError",
    "Stream",
    "Summary",
    "SummaryLine",
    "Thread",
    "TurnstateError",
    "TypedState",
    "Usage",
    "Verdict",
    "Work",
    "WorkEntry",
    "WrongKey",
    "aopen",
    "open",
    "wrap",
]
