"""Text from users, tools and models is shown as data between tags that it cannot close."""

import re

from msgspec.structs import replace

from .._events.kinds import Role
from .._formats import read
from .._formats.parts import Turn
from .steps import Entry

_TAGS = (
    "digest",
    "working-set",
    "artifact",
    "summary",
    "facts",
    "found",
    "retrieved",
    "state",
    "move",
    "sent-on",
)
_LOOKALIKE = re.compile(rf"<(?=\s{{0,20}}/?\s{{0,20}}(?:{'|'.join(_TAGS)})\b)", re.IGNORECASE)


def handle(seq: int) -> str:
    """What a model or an application passes to `recall`."""
    return f"#{seq}"


def delimited(tag: str, about: str, text: str) -> Entry:
    """A message for the model to read. `about` is our own words, and says what `text` is."""
    assert tag in _TAGS
    return written("user", f'<{tag} about="{about}">\n{_LOOKALIKE.sub("&lt;", text)}\n</{tag}>')


def pointing(entry: Entry, text: str, place: str) -> Entry:
    """Lets a stored request point to where the log has `text`, unless that had to be escaped."""
    top, _, rest = entry.message.text.partition("\n")
    inside, _, bottom = rest.rpartition("\n")
    if inside != text:
        return entry
    return replace(entry, shared={entry.message.text: f"\n{top}\n@{place}\n{bottom}"})


def written(role: Role, text: str) -> Entry:
    """A message that is no one event."""
    message = read("plain", role, [{"content": text}])
    return Entry(turn=Turn(message), original=message, shared={})
