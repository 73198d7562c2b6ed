"""Events as callers see them."""

from copy import deepcopy
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from typing import Any

from .._base.data import dumps, loads
from .._base.errors import InvalidInput
from .._events.kinds import AssistantSaid, Corrected, Instructed, Payload, Record, Said, Usage
from .._formats import parts, read
from .._state.steps import made_up_id


@dataclass(frozen=True, kw_only=True)
class Call:
    """A tool call that the model made. Answer it with `chat.tool_result` or `chat.tool_denied`."""

    id: str
    """The id to pass to `chat.tool_result`. turnstate makes one up if the provider gave none."""
    name: str
    """The name of the tool."""
    raw_arguments: str
    """The arguments as JSON text, which may be malformed."""
    toolset_name: str | None = None
    """The Anthropic toolset that the tool belongs to, such as "computer"."""
    namespace: str | None = None
    """The OpenAI namespace that the tool belongs to. Tools in two namespaces can share a name."""
    caller: dict[str, Any] | None = field(default=None, hash=False)
    """What made the call, as the provider put it, such as a program that the model is running."""

    @property
    def arguments(self) -> dict[str, Any]:
        """The arguments as a dict. Raises `InvalidInput` if they are not a JSON object."""
        try:
            value = loads(self.raw_arguments.strip() or "{}")
        except (ValueError, RecursionError):
            value = None
        if not isinstance(value, dict):
            raise InvalidInput(
                f"the arguments of call {self.id!r} to {self.name!r} are not a JSON object"
            )
        return value


def call_of(call: parts.ToolCall, id: str) -> Call:
    return Call(id=id, name=call.name, raw_arguments=call.arguments, **deepcopy(call.origin or {}))


def message_of(payload: Payload) -> parts.Message | None:
    if isinstance(payload, Said | Instructed | Corrected):
        return read(payload.format, payload.role, payload.items) if payload.items else None
    return None


class Event:
    """One entry in a session's log, such as a message, a request or a correction.

    Any method that takes an event also takes its number, `seq`.
    """

    status: str | None
    """On events from `chat.timeline`, what has since happened to the event, such as "corrected",
    "excluded", "rewound" or "withheld". It is None if nothing has. The events of a call beside the
    conversation, such as one for its title, have "side"."""

    def __init__(
        self, record: Record, status: str | None = None, correction: Record | None = None
    ) -> None:
        self._record = record
        self._shown = correction or record
        self.status = status

    @property
    def seq(self) -> int:
        """The event's number in its session, counting from 1."""
        return self._record.seq

    @property
    def kind(self) -> str:
        """What the event records, such as "user", "assistant", "tool_result" or "request"."""
        return self._record.payload.kind

    @property
    def time(self) -> datetime:
        """When the event happened, in UTC."""
        return datetime.fromtimestamp(self._record.at, UTC)

    @property
    def data(self) -> dict[str, Any]:
        """Everything that was logged for the event, as a new dict that you may change."""
        data: dict[str, Any] = loads(dumps(self._record.payload))
        return data

    @cached_property
    def _message(self) -> parts.Message | None:
        return message_of(self._shown.payload)

    @property
    def text(self) -> str:
        """The message's text, without tool calls, reasoning or media. Other events give ""."""
        return self._message.text if self._message else ""

    @property
    def calls(self) -> list[Call]:
        """The tool calls in the message, if it has any."""
        return [
            call_of(c, c.id or made_up_id(self.seq, n))
            for n, c in enumerate(self._message.calls if self._message else ())
        ]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Event) and self._record == other._record

    def __hash__(self) -> int:
        return hash((self.seq, self._record.at))

    def __repr__(self) -> str:
        words = f" {self.text[:60]!r}" if self.text else ""
        return f"<{type(self).__name__} {self.seq} {self.kind}{words}>"


class Reply(Event):
    """An `Event` that is a message from the assistant."""

    @property
    def _said(self) -> AssistantSaid:
        assert isinstance(self._record.payload, AssistantSaid)
        return self._record.payload

    @property
    def calls(self) -> list[Call]:
        """The tool calls that the model made. It is empty for a withheld reply."""
        return [] if self._said.withheld or self.status == "withheld" else super().calls

    @property
    def interrupted(self) -> bool:
        """True if the reply stopped early. Its text is kept, but unfinished tool calls are not."""
        return self._said.interrupted

    @property
    def usage(self) -> Usage:
        """The token counts that the provider reported."""
        return self._said.usage or Usage()

    @property
    def finish(self) -> str | None:
        """Why the model stopped, as the provider put it, such as "stop" or "tool_use"."""
        return self._said.finish


def event(record: Record, status: str | None = None, correction: Record | None = None) -> Event:
    kind = Reply if isinstance(record.payload, AssistantSaid) else Event
    return kind(record, status, correction)
