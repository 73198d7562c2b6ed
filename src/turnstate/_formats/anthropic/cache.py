"""Anthropic's cache marks: placing ours, and keeping all of them within the rules."""

from typing import Any

from ..params import setting
from ..parts import Path
from ..paths import get, put, remove
from .read import THINKING

_KEY = "cache_control"
_MOST = 4


def as_blocks(content: Any) -> list[dict[str, Any]]:
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def mark(body: dict[str, Any], ends: list[int]) -> dict[str, Any]:
    """`body` with a mark after each of these numbers of leading messages."""
    theirs = _marked(body)
    automatic = setting(body, _KEY)
    if automatic:  # It marks the end by itself.
        ends = []
    elif theirs:
        ends = ends[-1:]
    # Ours lasts as long as the caller's last, or the conversation would expire before its start.
    lifetime = {"ttl": "1h"} if theirs and _lasts_an_hour(get(body, theirs[-1])) else {}
    for end in ends:
        body = _mark_before(body, end, {"type": "ephemeral", **lifetime})
    if not theirs:
        return body
    # From the end: the latest marks are kept, and none may outlive one that comes before it.
    room = _MOST - bool(automatic)
    hour_follows = _lasts_an_hour(automatic)
    marks = _marked(body) if ends else theirs
    # Marks that a caller moves along pile up in the log, and must not push out those of the head.
    gone = [path for path in marks if path[0] == "messages"][:-1][: max(len(marks) - room, 0)]
    stale = set(gone)
    for path in reversed([path for path in marks if path not in stale]):
        hour = _lasts_an_hour(get(body, path))
        if room and (hour or not hour_follows):
            room -= 1
            hour_follows = hour
        else:
            gone.append(path)
    return remove(body, gone)


def _lasts_an_hour(control: Any) -> bool:
    return isinstance(control, dict) and control.get("ttl") == "1h"


def _marked(body: dict[str, Any]) -> list[Path]:
    """Where the marks are, in the order in which the provider reads the request."""
    found: list[Path] = []
    for key in ("tools", "system"):
        if type(blocks := body.get(key)) is list:
            _find(blocks, (key,), found)
    for n, message in enumerate(body["messages"]):
        if type(blocks := message["content"]) is list:
            _find(blocks, ("messages", n, "content"), found)
    return found


def _find(blocks: list[Any], at: Path, found: list[Path]) -> None:
    for n, block in enumerate(blocks):
        if type(block) is dict:
            if type(inner := block.get("content")) is list:
                _find(inner, (*at, n, "content"), found)
            if block.get(_KEY):
                found.append((*at, n, _KEY))


def _mark_before(body: dict[str, Any], end: int, control: dict[str, str]) -> dict[str, Any]:
    for n in range(end - 1, -3, -1):
        at: Path = ("messages", n, "content") if n >= 0 else ("system" if n == -1 else "tools",)
        blocks = as_blocks(get(body, at)) if at[0] in body else []
        for k in reversed(range(len(blocks))):
            if blocks[k].get(_KEY):
                return body
            if blocks[k].get("type") not in THINKING and not blocks[k].get("defer_loading"):
                return put(body, at, put(blocks, (k, _KEY), control))
    return body
