"""Keeping a log in step with the SDK's runs: which session a call belongs to, and its reply."""

import threading
from dataclasses import dataclass
from itertools import count
from typing import Any

from ..._base.data import dumps, loads, plain
from ..._session.chat import Chat
from ..._session.internals import journal_of
from ..._session.requests.exchange import Submission, exchange
from ..._session.requests.request import Request
from ..agents import INSTRUCTIONS, beside
from . import items
from .history import History
from .items import FORMAT, Item


@dataclass(frozen=True)
class OpenRequest:
    chat: Chat
    request: Request


class Ledger:
    """`chat` holds what the SDK saves to its session, and the calls whose input is just that.

    Any other call (of an agent used as a tool, or after a filter) goes to a session beside it.
    A `run` is any object that is the same throughout one run.
    """

    def __init__(self, chat: Chat) -> None:
        self.chat = chat
        self._lock = threading.Lock()
        self._history = History(journal_of(chat))
        self._known: list[Item] = []
        """The session as the SDK has it: what it read, and what it has saved since."""
        self._run: object = None
        self._others: dict[tuple[object, str], str] = {}
        """The sessions beside `chat` that are in use, by run and agent."""
        self._waiting: tuple[Request, Item] | None = None
        """A reply that the SDK has yet to save. A guardrail may still stop it."""

    def read(self, limit: int | None, *, for_run: bool) -> list[Item]:
        with self._lock:
            found = self._history.items()
            if limit is not None and limit >= 0:
                found = found[max(len(found) - limit, 0) :]
            if for_run:
                self._known = found
            copy: list[Item] = loads(dumps(found))
        return copy

    def pop(self) -> Item | None:
        with self._lock:
            popped: Item | None = plain(items.pop(self.chat, self._history.items))
        return popped

    def save(self, given: Any) -> None:
        new = plain(given, "items")
        messages = items.messages_of(new)
        with self._lock:
            if self._waiting and messages and messages[0].role == "assistant":
                request, response = self._waiting
                self.chat.record(request, response | {"output": messages.pop(0).items})
                self._waiting = None
            if messages:
                self.chat.add([item for m in messages for item in m.items], format=FORMAT)
            self._known += new

    def ask(
        self, run: object, agent: str, instructions: str | None, input: Any, **settings: Any
    ) -> OpenRequest:
        with self._lock:
            # It is usually what the SDK read and saved, and comparing is cheaper than copying.
            given = self._known if input == self._known else plain(input, "the model's input")
            if self._run in (None, run) and (run, agent) not in self._others and self._is(given):
                self._drop_waiting()
                chat, history, self._run = self.chat, None, run
            else:
                chat = beside(self.chat, self._name(run, agent))
                history = items.messages_of(given)
        block = INSTRUCTIONS, instructions or ""
        asked = Submission(format=FORMAT, history=history, instructions=block, **settings)
        return OpenRequest(chat, exchange(chat, asked))

    def answer(self, asked: OpenRequest, response: Item) -> None:
        if asked.chat is not self.chat:
            asked.chat.record(asked.request, response)
            return
        with self._lock:
            self._waiting = asked.request, response

    def end(self, run: object) -> None:
        with self._lock:
            self._others = {key: name for key, name in self._others.items() if key[0] is not run}
            if self._run is run:
                self._run = None
                self._drop_waiting()

    def _is(self, given: list[Item]) -> bool:
        """Whether a model's input is the session's history."""
        if given is self._known or items.gist(given) == items.gist(self._known):
            return True
        # A run that is resumed brings its history with it, unmasked, and reads no session.
        if items.gist(items.masked(self.chat, given)) != items.gist(self._history.items()):
            return False
        self._known = given
        return True

    def _name(self, run: object, agent: str) -> str:
        """Runs of one agent at the same time each need a session."""
        if (run, agent) not in self._others:
            names = (agent if n == 1 else f"{agent}/{n}" for n in count(1))
            self._others[run, agent] = next(n for n in names if n not in self._others.values())
        return self._others[run, agent]

    def _drop_waiting(self) -> None:
        waiting, self._waiting = self._waiting, None
        if waiting:
            self.chat.record(*waiting, withheld="the run did not save it")
