"""A state as bytes, so that a long log need not be folded from its start.

A snapshot is only a cache. One that is damaged, or from another release, is passed over.
"""

import zlib
from functools import cache
from typing import Any, NamedTuple

import msgspec

from .._base.data import digest, dumps, loads
from .._settings.recipe import recipe_data, recipe_from
from .items import Item
from .state import State
from .steps import Entry

_FOLD = 11
"""Raise it when the same events would fold into another state."""
_EVERY = 28
_FIELDS = [name for name in State.__struct_fields__ if name not in ("recipe", "work", "scratch")]
_SHAPE = [_FOLD, *(kind.__struct_fields__ for kind in (State, Entry, Item))]
_MARK = digest(dumps(_SHAPE)).encode()


class Taken(NamedTuple):
    state: State
    tip: int


@cache
def _stored() -> Any:
    """A state, with its recipe as data and the checksum of its last event."""
    kept = [(f.name, f.type) for f in msgspec.structs.fields(State) if f.name in _FIELDS]
    others = [("recipe", dict[str, Any]), ("work", list[Item]), ("tip", int)]
    return msgspec.defstruct("Stored", [*kept, *others])


def is_due(state: State, last: int, size: int) -> bool:
    """Until something has left, the state is the whole log. A large one is written less often."""
    shorter = state.cut or state.expired
    return bool(shorter) and state.seq - last >= _EVERY + size // 4_000


def write(state: State, tip: int) -> bytes:
    fields = {name: getattr(state, name) for name in _FIELDS}
    value = {**fields, "recipe": recipe_data(state.recipe), "tip": tip}
    value["work"] = list(state.work.values())  # Its keys are not text, which JSON insists on.
    # A remembered size may name the application's counter. Without that, it matches nothing.
    try:
        data = b"m" + msgspec.msgpack.encode(value, enc_hook=lambda function: None)
    except (UnicodeEncodeError, OverflowError):
        data = b"j" + dumps(msgspec.to_builtins(value, enc_hook=lambda function: None))
    return _MARK + zlib.compress(data, 1)


def read(data: bytes) -> Taken | None:
    if not isinstance(data, bytes) or not data.startswith(_MARK):
        return None
    try:
        plain = zlib.decompress(data[len(_MARK) :])
        if plain[:1] == b"m":
            stored = msgspec.msgpack.decode(plain[1:], type=_stored())
        else:
            stored = msgspec.convert(loads(plain[1:]), _stored())
    except (zlib.error, ValueError, msgspec.DecodeError):
        return None
    fields = {name: getattr(stored, name) for name in _FIELDS}
    fields["work"] = {item.key: item for item in stored.work}
    return Taken(State(recipe=recipe_from(stored.recipe), **fields), stored.tip)
