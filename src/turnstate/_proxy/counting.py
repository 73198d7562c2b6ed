"""Calls that carry a conversation but get no reply for the log, such as a count of its tokens."""

from collections.abc import Mapping

from .._base.data import dumps, loads
from .._formats import format_at, split
from .._formats.record import Json
from .._session.internals import log_of
from .._session.store import Store
from .compaction import with_conversation
from .incoming import Incoming
from .masks import Masked, sessionless_masker
from .settings import Settings
from .turn import begin
from .undoing import undone

_COUNTS = {
    "/v1/messages/count_tokens": "/v1/messages",
    "/responses/input_tokens": "/responses",
    ":countTokens": ":generateContent",
}
_WRAPPER = "generateContentRequest"
_SAID = ("messages", "input", "contents", "content", "prompt", "requests", "items", "batch")


def is_count(path: str) -> bool:
    return path.endswith(tuple(_COUNTS))


def other_body(
    store: Store, settings: Settings, path: str, headers: Mapping[str, str], query: str, data: bytes
) -> bytes | None:
    """What to send for a POST that is no model call. None says that the caller's bytes go."""
    if not data.lstrip().startswith(b"{"):
        return None
    body, masker = loads(data), sessionless_masker(settings.recipe)
    for count, asking in _COUNTS.items():
        if path.endswith(count) and (wire := format_at(asking)):
            inner = body.get(_WRAPPER, body)
            call = Incoming(wire, path.removesuffix(count) + asking, headers, dumps(inner), query)
            if not settings.observe and _has_replies(call):
                inner = _as_we_would_send(store, settings, call)
            elif masker:
                inner = Masked(call, masker, repr(settings.recipe.mask)).body
            else:
                return None
            if _WRAPPER in body or (count[0] == ":" and inner.keys() != {"contents"}):
                model = "models/" + path.removesuffix(count).rpartition("/")[2]
                inner = {_WRAPPER: {"model": model} | inner}
            return dumps(inner)
    return dumps(masker.wire(body)) if masker and any(key in body for key in _SAID) else None


def _has_replies(call: Incoming) -> bool:
    """Clients also count a file or their tools, in one message that must not be cut."""
    items = call.body.get(call.wire.history_key)
    items = items if isinstance(items, list) else []
    return any(m.role == "assistant" for item in items for m in split(call.wire.name, [item]))


def _as_we_would_send(store: Store, settings: Settings, call: Incoming) -> Json:
    with undone(log_of(store), "counting tokens"):
        assembled = loads(begin(store, settings, call).body() or call.data)
    return with_conversation(call, call.body, assembled)
