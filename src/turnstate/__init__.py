"""One log of a conversation with a model, and requests assembled from it."""

from typing import TYPE_CHECKING, Any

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
from ._models.embedder import Embedder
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

if TYPE_CHECKING:
    from ._session.aio import AsyncChat, AsyncStore, aopen
else:

    def __getattr__(name: str) -> Any:
        # asyncio is slow to import, and many programs do not need it.
        if name in ("AsyncChat", "AsyncStore", "aopen"):
            from ._session import aio

            return getattr(aio, name)
        raise AttributeError(f"module 'turnstate' has no attribute {name!r}")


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
]
