"""One call of a model, from the framework's history to the logged outcome."""

from dataclasses import dataclass
from typing import Any

from ..._formats import split
from ..._formats.parts import Message, Outcome
from ..._formats.structured import answer_params
from ..._session.chat import Chat
from ..._session.internals import journal_of
from ..._session.requests import replies
from ..._session.requests.exchange import Submission, exchange


@dataclass(frozen=True, kw_only=True)
class Target:
    """What the framework is about to ask for, as far as it bears on assembling."""

    format: str
    model: str
    tools: list[Any]
    schema: dict[str, Any] | None
    params: dict[str, Any]
    cache: bool


class ModelCall:
    def __init__(self, chat: Chat, history: list[Message], target: Target) -> None:
        self._chat = chat
        format, model, tools = target.format, target.model, target.tools
        given = {"max_tokens": None, **target.params}  # The limit is the framework's to choose.
        params = answer_params(format, model, target.schema, 0, given)
        asked = Submission(
            format=format,
            model=model,
            history=history,
            tools=tools,
            params=params,
            cache=target.cache,
        )
        self._request = exchange(chat, asked)
        self.body = self._request.body
        self.view = split(target.format, self.body)

    @property
    def marks_tools(self) -> bool:
        """Anthropic's first cache mark is on the last tool if there are no instructions."""
        return "cache_control" in (self.body.get("tools") or [{}])[-1]

    def record(self, outcome: Outcome) -> None:
        journal = journal_of(self._chat)
        replies.record(journal, replies.identify(journal, self._request), outcome)

    def fail(self, error: BaseException) -> None:
        self._chat.fail(self._request, error)
