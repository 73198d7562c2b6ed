"""How a request is stored: as its difference from an earlier one, pointing to logged text.

A request is a few named lists. "frame" has a [key, JSON text] pair for each key of the body, with
null for the key of the history; "history" has the messages; the others are its account. Each list
is stored as edits: [start, count] copies from the same list of the base request, and {"new": x}
adds x. In a new message, "@12.3" stands for the string at index 3 in the content of event 12.
After "@" and a newline comes a text in which a line "@12.3-5" stands for strings 3 to 5, as lines.

Reading it back takes no encoder, so a request stays the same whatever later releases would send.
"""

import re
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from .._base.data import dumps, encodable, loads, map_strings, refer, resolve, strings
from .fingerprints import body_check
from .kinds import Record, Requested

SHARED_CHARS = 40
"""From this length, a stored request points to a logged string instead of copying it."""

_HOLDING = ("held", "noted", "cited", "found", "copied")
_POINTER = re.compile(r"^@(\d+)\.(\d+)(?:-(\d+))?$", re.MULTILINE)


class Pieces(NamedTuple):
    """A request cut up so that equal pieces are equal keys: bytes of JSON, or tuples."""

    lists: dict[str, list[Hashable]]
    data: bytes
    """The body."""


class Base(NamedTuple):
    """A logged request that the next can be stored against."""

    seq: int
    depth: int
    """How many requests must be read to rebuild it."""
    lists: dict[str, list[Hashable]]


def held_by(pieces: Pieces) -> Iterator[int]:
    """The events of which a request held anything."""
    account: dict[str, list[Any]] = pieces.lists
    return (seq for name in _HOLDING for a, b in account.get(name, []) for seq in range(a, b + 1))


def _wire(value: Any) -> bytes:
    data = dumps(value)
    if b"\\ud" in data:  # Perhaps a lone surrogate, which no HTTP client could send.
        data = dumps(map_strings(value, encodable, keys=True))
    return data


def cut_up(body: dict[str, Any], history: str, account: Mapping[str, list[Any]]) -> Pieces:
    listed = isinstance(body.get(history), list)  # A caller's own body may have one text there.
    items = [_wire(item) for item in body[history]] if listed else []
    frame = [
        (key, None if listed and key == history else _wire(value)) for key, value in body.items()
    ]
    lists: dict[str, list[Any]] = {"frame": frame, "history": items, **account}
    return Pieces(lists, _join(frame, items))


def _join(frame: Iterable[tuple[str, bytes | None]], items: list[bytes]) -> bytes:
    history = b"[" + b",".join(items) + b"]"
    pairs = (_wire(key) + b":" + (history if data is None else data) for key, data in frame)
    return b"{" + b",".join(pairs) + b"}"


def store(
    pieces: Pieces, base: Base | None, sources: Sequence[Mapping[str, str]]
) -> tuple[dict[str, list[Any]], Base | None]:
    """The lists to log, and the base that they need. `sources` say where the log holds strings."""
    # Starting afresh this often keeps both a replay and the disk in proportion to one request.
    if base and base.depth > max(2 * len(pieces.lists["history"]), 32):
        base = None

    def place(text: str) -> str | None:
        if len(text) < SHARED_CHARS:
            return None
        return next((known[text] for known in reversed(sources) if text in known), None)

    writers: dict[str, Callable[[Any], Any]] = {
        "frame": lambda pair: [encodable(pair[0]), pair[1] and pair[1].decode()],
        "history": lambda data: refer(loads(data), place),
    }
    stored = {
        name: _edits(new, base.lists.get(name, []) if base else [], writers.get(name, list))
        for name, new in pieces.lists.items()
        if new
    }
    return stored, base


def _edits(new: list[Hashable], old: list[Hashable], write: Callable[[Any], Any]) -> list[Any]:
    same = len(old) if new[: len(old)] == old else 0
    edits: list[Any] = [[0, same]] if same else []
    index = {} if same else {piece: n for n, piece in reversed(list(enumerate(old)))}
    for piece in new[same:]:
        run = edits[-1] if edits and isinstance(edits[-1], list) else None
        if run and sum(run) < len(old) and old[sum(run)] == piece:
            run[1] += 1
        elif piece in index:
            edits.append([index[piece], 1])
        else:
            edits.append({"new": write(piece)})
    return edits


def restore(chain: Sequence[Requested], pick: Callable[[set[int]], Mapping[int, Record]]) -> Pieces:
    """Rebuilds the last request of `chain`, in which each is the base of the next.

    Raises ValueError if the result is not what was sent.
    """
    lists: dict[str, list[Any]] = {}
    for request in chain:
        lists = {
            name: replayed(edits, lists.get(name, [])) for name, edits in request.lists.items()
        }
    pointers = (s for s in strings(lists.get("history")) if s[:1] == "@" and s[1:2] != "@")
    events = pick({int(found[1]) for s in pointers for found in _POINTER.finditer(s)})
    texts = {seq: strings(record.payload.content) for seq, record in events.items()}

    def pointed(found: re.Match[str]) -> str:
        return "\n".join(texts[int(found[1])][int(found[2]) : int(found[3] or found[2]) + 1])

    def text_of(name: str) -> str:
        return _POINTER.sub(pointed, name[1:] if name[:1] == "\n" else "@" + name)

    items = [dumps(resolve(item, text_of)) for item in lists.pop("history", [])]
    frame = [(key, text and text.encode()) for key, text in lists.pop("frame", [])]
    data = _join(frame, items)
    if body_check(data) != chain[-1].check:
        raise ValueError("it does not rebuild to the bytes that were sent")
    account: dict[str, list[Any]] = {k: list(map(tuple, pieces)) for k, pieces in lists.items()}
    return Pieces({"frame": list(frame), "history": list(items), **account}, data)


def replayed(edits: list[Any], old: list[Any]) -> list[Any]:
    new = []
    for edit in edits:
        new += [edit["new"]] if isinstance(edit, dict) else old[edit[0] : edit[0] + edit[1]]
    return new
