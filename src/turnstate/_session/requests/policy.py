"""Moves: what the application's policy chooses, for the model to put into words."""

import enum
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any

from ..._base.data import plain
from ..._base.errors import InvalidInput
from ..._events.kinds import AssistantSaid, Moved, UserSaid
from ..._formats.values import as_text
from ..events import Reply
from ..inputs import optional_text, text_of
from ..journal import Journal


@dataclass(frozen=True)
class Move:
    """An instruction for one reply, such as to give a hint, that your own code has chosen.

    Pass it as `move=` to `chat.request` or `chat.respond`. It goes at the end of the request, for
    that turn only.
    """

    name: str
    """A short label, such as "hint", by which you can find the move in `chat.moves`."""
    instruction: str | None = None
    """What the model is told to do. If it is None, the model is told the name."""
    _: KW_ONLY
    why: str | None = None
    """Your reason for the choice. It is logged, and never sent to the model."""

    def __post_init__(self) -> None:
        if not text_of("a move's name", self.name).strip():
            raise InvalidInput("a move needs a name")
        optional_text("a move's instruction", self.instruction)
        optional_text("a move's why", self.why)


class Retry(Move):
    """A move again, with a word on the reply that was withheld."""


@dataclass(frozen=True, kw_only=True)
class MoveRecord:
    """A past `Move`, with the state at that time and the replies to it, from `chat.moves`.

    Use it to trace a bad reply: the state may have been wrong, your code may have chosen the wrong
    move, or the model may not have followed it.
    """

    event: int
    """The number of the move's event."""
    move: Move
    """The move that was chosen."""
    states: Mapping[str, Any]
    """The fields of each `chat.state` record at that time, by the record's name."""
    replies: list[Reply]
    """The replies that followed. Any that a guard rejected have the `status` "withheld"."""


def as_move(move: object) -> Move | None:
    """Any other JSON data, such as the application's own class, is told to the model as it is."""
    if move is None or isinstance(move, Move):
        return move
    value = plain(move, "the move")
    if isinstance(value, str):
        return Move(value)
    return Move(move.name if isinstance(move, enum.Enum) else type(move).__name__, as_text(value))


def moves_of(journal: Journal) -> list[MoveRecord]:
    standing = journal.standing(journal.log.head(journal.name))
    found: list[MoveRecord] = []
    replies: list[Reply] = []
    for record in standing.live(journal.records()):
        event = record.payload
        if isinstance(event, Moved) and not event.retry:
            move = Move(event.name, None if event.text == event.name else event.text, why=event.why)
            replies = []
            found.append(
                MoveRecord(event=record.seq, move=move, states=event.states, replies=replies)
            )
        elif isinstance(event, AssistantSaid):
            replies.append(Reply(record, standing.status(record)))
        elif isinstance(event, UserSaid):
            replies = []
    return found
