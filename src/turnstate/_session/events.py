"""Events as callers see them."""

from dataclasses import dataclass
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
    """A tool call that the model made."""

    id: str
    name: str
    raw_arguments: str
    """The JSON text, as the model wrote it."""

    @property
    def arguments(self) -> dict[str, Any]:
        """Raises `InvalidInput` if the model did not write a JSON object."""
        try:
            value = loads(self.raw_arguments.strip() or "{}")
        except (ValueError, RecursionError):
            value = None
        if not isinstance(value, dict):
            raise InvalidInput(
                f"the arguments of call {self.id!r} to {self.name!r} are not a JSON object"
            )
        return value


def message_of(payload: Payload) -> parts.Message | None:
    if isinstance(payload, Said | Instructed | Corrected):
        return read(payload.format, payload.role, payload.items) if payload.items else None
    return None


class Event:
    """One entry of a session's log."""

    status: str | None
    """In a timeline, why it no longer stands as written: "rewound", "excluded" and so on."""

    def __init__(
        self, record: Record, status: str | None = None, correction: Record | None = None
    ) -> None:
        self._record = record
        self._shown = correction or record
        self.status = status

    @property
    def seq(self) -> int:
        """Its number in the session, from 1."""
        return self._record.seq

    @property
    def kind(self) -> str:
        return self._record.payload.kind

    @property
    def time(self) -> datetime:
        return datetime.fromtimestamp(self._record.at, UTC)

    @property
    def data(self) -> dict[str, Any]:
        """All that was logged, as JSON data of the caller's own."""
        data: dict[str, Any] = loads(dumps(self._record.payload))
        return data

    @cached_property
    def _message(self) -> parts.Message | None:
        return message_of(self._shown.payload)

    @property
    def text(self) -> str:
        """The words of a message, without its calls, reasoning or media."""
        return self._message.text if self._message else ""

    @property
    def calls(self) -> list[Call]:
        return [
            Call(id=c.id or made_up_id(self.seq, n), name=c.name, raw_arguments=c.arguments)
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
    """What the assistant said."""

    @property
    def _said(self) -> AssistantSaid:
        assert isinstance(self._record.payload, AssistantSaid)
        return self._record.payload

    @property
    def calls(self) -> list[Call]:
        """None of a withheld reply's calls may run, so it offers none."""
        return [] if self._said.withheld or self.status == "withheld" else super().calls

    @property
    def interrupted(self) -> bool:
        """It stopped early. Its text is kept; a call that it had not finished is not."""
        return self._said.interrupted

    @property
    def usage(self) -> Usage:
        return self._said.usage or Usage()

    @property
    def finish(self) -> str | None:
        """The provider's own word for why it stopped."""
        return self._said.finish


def event(record: Record, status: str | None = None, correction: Record | None = None) -> Event:
    kind = Reply if isinstance(record.payload, AssistantSaid) else Event
    return kind(record, status, correction)
