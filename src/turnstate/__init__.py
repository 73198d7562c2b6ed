"""Keeps a log of a conversation with a language model, and builds each request from that log.

Start with `turnstate.open`, which returns a `Store`. Its `session` method returns a `Chat`, to
which you add messages and from which you get requests. To keep your own list of messages instead,
pass your client and the chat to `turnstate.wrap`.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ._assembly.check import Check
    from ._assembly.report import Explanation, Omission, Report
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
    from ._events.kinds import Usage
    from ._integrations.clients import wrap
    from ._models.embedder import Embedder
    from ._models.names import NameDetector
    from ._privacy.restoring import Unmasker
    from ._session.admin.erasing import Erasure
    from ._session.admin.verify import Problem
    from ._session.aio import AsyncChat, AsyncStore, aopen
    from ._session.aio.parts import (
        AsyncFactList,
        AsyncPlan,
        AsyncThread,
        AsyncTypedState,
        AsyncWork,
    )
    from ._session.aio.streams import AsyncStream
    from ._session.chat import Chat
    from ._session.events import Call, Event, Reply
    from ._session.memory.facts import Fact, FactList
    from ._session.memory.search import Hit
    from ._session.requests.policy import Move, MoveRecord
    from ._session.requests.request import Request
    from ._session.requests.streams import Stream
    from ._session.store import SessionInfo, Store, open
    from ._session.typed.typed_state import StateChange, TypedState
    from ._session.work.entries import Work, WorkEntry
    from ._session.work.plans import Plan, Revision
    from ._session.work.threads import Thread
    from ._settings.privacy import Mask, Retention
    from ._settings.recipe import Facts, Prices, Recipe, Search, Summary, SummaryLine
    from ._settings.rules import Exchange, Rule, Verdict
else:
    # A name is imported when it is first used, so that nobody pays for parts that they do not use.
    _HOMES = {
        "._assembly.check": "Check",
        "._assembly.report": "Explanation Omission Report",
        "._base.errors": "Blocked CannotCarry Conflict Erased InvalidInput NotFound "
        "OverBudget StoreError TurnstateError WrongKey",
        "._events.kinds": "Usage",
        "._integrations.clients": "wrap",
        "._models.embedder": "Embedder",
        "._models.names": "NameDetector",
        "._session.admin.erasing": "Erasure",
        "._session.admin.verify": "Problem",
        "._session.aio": "AsyncChat AsyncStore aopen",
        "._session.aio.parts": "AsyncFactList AsyncPlan AsyncThread AsyncTypedState AsyncWork",
        "._session.aio.streams": "AsyncStream",
        "._session.chat": "Chat",
        "._session.events": "Call Event Reply",
        "._session.memory.facts": "Fact FactList",
        "._session.memory.search": "Hit",
        "._session.requests.policy": "Move MoveRecord",
        "._session.requests.request": "Request",
        "._session.requests.streams": "Stream",
        "._privacy.restoring": "Unmasker",
        "._session.store": "SessionInfo Store open",
        "._session.typed.typed_state": "StateChange TypedState",
        "._session.work.entries": "Work WorkEntry",
        "._session.work.plans": "Plan Revision",
        "._session.work.threads": "Thread",
        "._settings.privacy": "Mask Retention",
        "._settings.recipe": "Facts Prices Recipe Search Summary SummaryLine",
        "._settings.rules": "Exchange Rule Verdict",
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
    "AsyncFactList",
    "AsyncPlan",
    "AsyncStore",
    "AsyncStream",
    "AsyncThread",
    "AsyncTypedState",
    "AsyncWork",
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
    "NameDetector",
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
    "Unmasker",
    "Usage",
    "Verdict",
    "Work",
    "WorkEntry",
    "WrongKey",
    "aopen",
    "open",
    "wrap",
]
