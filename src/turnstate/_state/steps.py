"""The conversation as steps: the units that stay in a request or leave it whole."""

import re
from collections.abc import Sequence
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import replace

from .._base.data import strings
from .._events.delta import SHARED_CHARS
from .._events.kinds import Record
from .._formats.parts import Message, Reasoning, ToolCall, Turn

_ACTION = re.compile(r"```|</\w[\w-]*>|^(?:Action(?: Input)?|Calling tools):", re.MULTILINE)
_OUTPUT = re.compile(
    r"""\s*(?:
        <(?:returncode|output|stdout|stderr|observation|result|error|exit_code|warning|exception
            |tool_(?:response|result|output)|function_results?)\b
      | \[?(?:observation|(?:tool|command|code|execution)[ _](?:output|result)s?
            |exit[ _]?code|return[ _]?code|stdout)(?:[ ]of[ ][^\n:]{1,80})?\]?[ ]*[:=\n]
      | \[[^\]\n]{1,200}\][ ]result:
      | Call[ ]id:[ ]\S+\n(?:Error|Observation):
      | \{\s*"(?:returncode|exit_code)":
    )""",
    re.VERBOSE | re.IGNORECASE,
)
_RETRY = re.compile(r"\nNow let's retry: [^\n]*\s*\Z")
"""How smolagents ends its report of a step that failed."""
_BAD_FORMAT = re.compile(r"(?:Format|Tool call) error:\s+<error>")
"""How mini-swe-agent says that it could not use a reply."""


class Entry(Struct, kw_only=True):
    """A message as the next request would send it. Only `memo` is ever assigned to."""

    turn: Turn
    original: Message
    """Before any stub."""
    shared: dict[str, str]
    """Its long strings, and where the log holds each."""
    interrupted: bool = False
    correction: int | None = None
    stub: tuple[str, int] | None = None
    """Why it is not whole, and the event that decided so."""
    struck: tuple[Message, tuple[str, ...]] | None = None
    """The message before any words were struck from it, and those words."""
    sources: Sequence[int] = ()
    """The events whose content it repeats."""
    void: bool = False
    """It was excluded, and only holds the place of a result."""
    memo: Any = None

    @property
    def seq(self) -> int:
        return self.turn.seq

    @property
    def message(self) -> Message:
        return self.turn.message

    @property
    def blanked(self) -> bool:
        return self.stub is not None and self.stub[0] == "blanked"

    @property
    def thinks(self) -> bool:
        return any(isinstance(part, Reasoning) for part in self.turn.message.parts)

    def changed(self, **turn: Any) -> "Entry":
        return replace(self, turn=replace(self.turn, **turn), memo=None)


class Step(Struct, frozen=True):
    """A user's or system message; or what the assistant said, with the results that it got."""

    seq: int
    role: Literal["system", "user", "assistant", "tool"]
    said: tuple[Entry, ...]
    results: tuple[Entry, ...] = ()
    lead: tuple[Entry, ...] = ()
    """Our own note of the time that has passed, which is sent before it and leaves with it."""

    @property
    def entries(self) -> tuple[Entry, ...]:
        return self.said + self.results


class OpenCall(Struct, frozen=True):
    """A call that has no real result yet."""

    id: str
    """Unique among the steps in force."""
    call: ToolCall
    event: int
    step: int
    repaired: bool = False
    running: bool = False
    """The conversation may go on without its result, which then stands where it arrives."""


def shared_strings(record: Record) -> dict[str, str]:
    found = enumerate(strings(record.payload.content))
    return {text: f"{record.seq}.{n}" for n, text in found if len(text) >= SHARED_CHARS}


def made_up_id(seq: int, position: int) -> str:
    """For a call that has no id, or one that is taken."""
    return f"call_{seq}_{position}"


def turns_down(text: str) -> bool:
    """Whether it is an agent's complaint about the last reply, which it may not have kept."""
    return bool(_BAD_FORMAT.match(text) or _RETRY.search(text[-400:]))


def is_output(message: Message, before: Step) -> bool:
    """Whether a user message is really the output of a command in the assistant's text.

    Agents without tool calls work this way. Mistaking a person's words for output would let them
    be cut, so both signs are needed: a command before, and a harness's opening words.
    """
    if before.role != "assistant" or before.results or any(e.turn.ids for e in before.said):
        return False
    return turns_down(message.text) or (
        _OUTPUT.match(message.text) is not None
        and _ACTION.search(before.said[-1].original.text) is not None
    )
