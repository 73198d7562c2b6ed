"""A client's request for a summary of its conversation, with which it will start a new list."""

import re
from dataclasses import replace

from .._base.data import dumps, loads
from .._formats import split
from .._formats.parts import Opaque, Text
from .._formats.record import Json
from .._session.requests.exchange import exchange
from .._session.store import open as open_store
from .._settings.recipe import Recipe
from .incoming import Incoming, outgoing

PATH = "/responses/compact"
ROOM = 160_000
"""The tokens of history that a model is taken to have room for, unless the recipe allows more."""
_ASKING = re.compile(
    r"detailed summary of (?:the|this|our) (?:\w+ portion of the )?conversation"
    r"|checkpoint compaction|anchored summary|<prior-summary>|<state_snapshot>",
    re.IGNORECASE,
)
_NAMED = re.compile(r'"request_kind"\s*:\s*"compact')


def asks_for_compaction(call: Incoming) -> bool:
    """By its path, by Codex's header, or by what its last message says outside tools' results."""
    if call.path.endswith(PATH) or _NAMED.search(call.headers.get("x-codex-turn-metadata", "")):
        return True
    items = call.body.get(call.wire.history_key)
    messages = split(call.wire.name, items[-1:]) if isinstance(items, list) else []
    return any(
        (isinstance(part, Text) and _ASKING.search(part.text))
        or (isinstance(part, Opaque) and part.name == "compaction_trigger")
        for message in messages
        if message.role == "user"
        for part in message.parts
    )


def shortened(call: Incoming, body: Json, recipe: Recipe) -> Json | None:
    """`body` cut only as far as a model needs, or None if it fits as it is.

    A client behind the proxy compacts late, when its list may have outgrown any model.
    """
    room = max(ROOM, recipe.budget or 0, recipe.history or 0)
    if len(call.data) <= room:
        return None
    with open_store(":memory:") as scratch:
        chat = scratch.session("compaction", Recipe(budget=room, tool_roles=recipe.tool_roles))
        request = exchange(chat, replace(call, data=dumps(body)).submission())
        if request.report.rebuild is None:
            return None
        return with_conversation(call, body, loads(outgoing(request)))


def with_conversation(call: Incoming, body: Json, assembled: Json) -> Json:
    """The caller's body with our messages, since these paths refuse the settings that we add."""
    keys = {call.wire.history_key, call.wire.system_key, "tools"}
    own = {key: value for key, value in body.items() if key not in keys | {"system_instruction"}}
    return own | {key: value for key, value in assembled.items() if key in keys}
