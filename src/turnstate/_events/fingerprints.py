"""The exact input of every hash and derived name that a store keeps.

A later release computes each of these again and compares it with what is stored, so a definition
here never changes. Each is spelled out from plain values, and takes nothing from the name of a
function, the fields of a class or the shape of a value that other code is free to alter. All are
version 1 unless they say otherwise. To change one, add the next version, write that, and go on
accepting the old one. `tests/compatibility/test_fingerprints.py` holds their known values.

The text behind a redacted message's mark needs a message's parts, and is in `_formats/marks.py`.
"""

import zlib
from collections.abc import Iterable, Sequence
from typing import Any, Literal

from .._base.data import digest, dumps, encodable
from .kinds import Cleared, Instructed, Noted, Refusal, Said

# Writes with `key=`. An intent is the JSON data that tells a retry from another use of its key.
# A call that gains an argument adds it to its intent only where it is not at its default.

Intent = list[Any] | dict[str, Any]


def write_key(intent: Intent | None) -> str:
    """What is stored beside a key. Personal data in `intent` must already be masked."""
    return digest(dumps(intent))


def _present(**fields: Any) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}


def message_intent(said: Said) -> Intent:
    """For `user`, `assistant` and `tool_result`."""
    format = None if said.format == "plain" else said.format
    return [said.kind, _present(format=format, items=said.items)]


def denial_intent(call_id: str, why: str | None) -> Intent:
    text = f"This call was denied: {why}" if why else "This call was denied."
    result = {"call_id": call_id, "content": text, "error": True}
    return ["tool_result", {"items": [result], "denied": True}]


def list_intent(call: Literal["add", "sync"], items: Iterable[list[Any]]) -> Intent:
    """`items` holds the wire data of each message."""
    return [call, list(items)]


def instructions_intent(block: Instructed) -> Intent:
    return _present(items=block.items, name=block.name, version=block.version)


def handoff_intent(role: str, instructions: str) -> Intent:
    text = f"Your role is now: {role}\n{instructions}".strip()
    return {"items": [{"content": text}], "name": "role", "to": role}


def request_intent(
    format: str,
    model: str,
    tools: list[Any],
    params: dict[str, Any],
    move: tuple[str, str | None, str | None] | None,
) -> Intent:
    """Version 2 takes the tools as the caller gave them. Version 1 took them once converted."""
    chosen = move and {"name": move[0], "instruction": move[1], "why": move[2]}
    return ["request", format, model, tools, params, chosen]


def reply_intent(request: int, items: list[Any], withheld: str | None) -> Intent:
    return ["reply", request, items, withheld]


def failure_intent(request: int, error: str, refusal: Refusal | None) -> Intent:
    overflow = refusal and _present(
        model=refusal.model, estimate=refusal.estimate, counted=refusal.counted, limit=refusal.limit
    )
    return _present(request=request, error=error, overflow=overflow)


def exclusion_intent(call: Literal["exclude", "flag"], event: int, why: str | None) -> Intent:
    return [call, event, why]


def correction_intent(event: int, content: Any, why: str | None) -> Intent:
    return ["correct", event, content, why]


def rewind_intent(before: int, why: str | None) -> Intent:
    return ["rewind", _present(before=before, why=why)]


def regeneration_intent(why: str | None) -> Intent:
    return ["regenerate", why]


def rebuild_intent(why: str | None) -> Intent:
    return ["rebuild", why or "the application asked"]


def retrieved_intent(text: str, cite: str | None) -> Intent:
    return ["retrieved", _present(name="", sort="retrieved", text=text, origin=cite)]


def miss_intent(fact: str, source: int | None) -> Intent:
    return ["miss", _present(fact=fact, source=source)]


def entry_intent(new: Noted) -> Intent:
    return _present(
        name=new.name, sort=new.sort, text=new.text, why=new.why, source=new.source, quote=new.quote
    )


def entry_end_intent(end: Cleared) -> Intent:
    return _present(name=end.name, done=end.done or None, why=end.why)


def thread_intent(name: str) -> Intent:
    return ["thread", {"name": name}]


def thread_end_intent(
    outcome: Literal["concluded", "abandoned"], name: str, text: str | None
) -> Intent:
    return [outcome, name, text]


def plan_intent(steps: Sequence[str]) -> Intent:
    return ["plan", list(steps)]


def approval_intent(revision: int, by: str | None) -> Intent:
    return ["approve", repr(revision), by]


def plan_step_intent(step: int) -> Intent:
    return ["step", repr(step)]


def state_intent(
    name: str, patch: dict[str, Any], why: str | None, source: int | None, quote: str | None
) -> Intent:
    return ["state", name, patch, why, source, quote]


# Requests


def body_check(body: bytes) -> str:
    """`Requested.check`, which a replay must arrive at."""
    return f"{zlib.crc32(body):08x}"


def tools_head(tools: Iterable[Any]) -> str:
    """`Requested.head`. Reordering the tools does not void thinking, but other changes do."""
    return digest(b"".join(sorted(map(dumps, tools))))


def prefix_part(values: list[Any]) -> str:
    """`Caching.order`, `schema` and `instructions`. The order of `values` counts."""
    return body_check(dumps(values)) if values else ""


def cache_key(session: str) -> str:
    """What a provider files the session's cached prompts under."""
    return digest(session.encode())


# Names by which something stored is found again


def block_name(number: int) -> str:
    """The block of instructions for a list's opening system message, counting from 1."""
    return "system" if number == 1 else f"system-{number}"


def retrieved_name(text: str | None, origin: str | None) -> str:
    return digest(dumps([text, origin]))


def subject_session(subject: str) -> str:
    """The session that holds the corrections to a subject's facts, out of reach of rewinds."""
    name = f"subject:{subject}"
    return name if len(name) <= 512 else f"subject:{digest(dumps(subject))}"


def lasting_session(subject: str) -> str:
    """The session that holds the facts that the application set, which has no time limit."""
    name = f"subject-facts:{subject}"
    return name if len(name) <= 512 else f"subject-facts:{digest(dumps(subject))}"


def fact_sessions(subject: str) -> tuple[str, str]:
    """A subject's sessions that are not conversations."""
    return subject_session(subject), lasting_session(subject)


def scoped_agent(agent: str, scope: Sequence[str | None]) -> str:
    """The name of an agent that sees only one branch or invocation of a conversation."""
    return f"{agent}/{digest(dumps(scope))}"


def indexed_text(speaker: str, text: str) -> int:
    """Tells the search index whether a message still says what was indexed."""
    return zlib.crc32(encodable(f"{speaker}\n{text}").encode())


# Texts that are hashed with the store's own secret, by `Log.fingerprint`


def salt_text(session: str, subject: str | None) -> str:
    """For the salt of placeholders, which a subject's sessions share."""
    return f"salt of subject {subject}" if subject else f"salt of session {session}"


def erased_text(session: str) -> str:
    """For the record that a session was erased."""
    return f"session {session}"
