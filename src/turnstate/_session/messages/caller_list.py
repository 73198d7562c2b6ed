"""A caller's list of messages, read only where it has not been seen before.

Each item is known by a hash of its bytes, which costs a small part of reading and masking it, and
still shows a change that was made in place. Only looks are remembered, never content.
"""

from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import groupby, takewhile
from typing import Any, NamedTuple

import msgspec

from ..._base.data import plain
from ..._base.errors import InvalidInput
from ..._formats import DEFAULT_FORMAT, check_format, detect, split, wire_format
from ..._formats.messages import is_request
from ..._formats.parts import Message
from ..._privacy.masking import Masker
from ..._state.likeness import look
from .intake import read_messages


class Raw(NamedTuple):
    """A list, or a request that holds one, as the caller has it."""

    messages: Any
    format: str | None
    prepare: Callable[[Any], Any] | None = None
    """Takes out of an item what its SDK would not send."""


History = Raw | Sequence[Message]


class _Read(NamedTuple):
    """What is remembered of one item, or of several that make one reply."""

    roles: tuple[str, ...]
    looks: tuple[int | None, ...]
    marks: dict[int, tuple[str, ...]]
    """Filled in for a message only once a redaction makes it needed."""
    earlier: dict[int, frozenset[int | None]]
    """The other looks that earlier masking gave a message. Also filled in only when needed."""


class Seen:
    """What was worked out about the items of earlier lists, under one mask."""

    def __init__(self, mask: Hashable = None) -> None:
        self.mask = mask
        self.format: str | None = None
        self.items: dict[Hashable, _Read] = {}

    def forget_old(self, latest: int) -> None:
        """Keeps enough for a few lists as long as the latest."""
        if len(self.items) > 4 * latest + 8_000:
            self.items = dict(list(self.items.items())[-(2 * latest + 4_000) :])


def _fields(value: Any) -> Any:
    """An SDK's object, by its fields. Anything else has to be read to be known."""
    try:
        return value.__dict__, value.__pydantic_extra__
    except AttributeError:
        raise TypeError from None


_encode = msgspec.msgpack.Encoder(enc_hook=_fields).encode


def number(message: Message) -> int | None:
    """A message's look as a number, which is the same only within one process."""
    return None if (seen := look(message)) is None else hash(seen)


class CallerList:
    """`roles` and `looks` are at hand for every message. A message itself is read on demand."""

    def __init__(self, history: History, seen: Seen, masker: Masker) -> None:
        self._seen, self._masker = seen, masker
        self.roles: list[str] = []
        self.looks: list[int | None] = []
        self._homes: list[tuple[_Read, int, Any]] = []
        self._read: dict[int, Message] = {}
        self._format = DEFAULT_FORMAT
        self._prepare: Callable[[Any], Any] | None = None
        if not isinstance(history, Raw):
            for message in history:
                self._add_message(message)
        elif not self._add_raw(history):
            self.roles, self.looks, self._homes, self._read = [], [], [], {}
            whole = history.prepare(history.messages) if history.prepare else history.messages
            for message in read_messages(whole, history.format):
                self._add_message(message)
        seen.forget_old(len(self.looks))

    def __len__(self) -> int:
        return len(self.looks)

    def __getitem__(self, index: int) -> Message:
        """The message, masked."""
        if index not in self._read:
            self._read[index] = self._masker.message(self._unmasked(index))
        return self._read[index]

    def _unmasked(self, index: int) -> Message:
        _, place, source = self._homes[index]
        return source if isinstance(source, Message) else self._split(source)[place]

    def _earlier(self, index: int) -> Iterator[Message]:
        return self._masker.earlier(lambda masker: masker.message(self._unmasked(index)))

    def earlier_looks(self, index: int) -> frozenset[int | None]:
        """The other looks that the message has if it was logged when less was masked."""
        read, place, _ = self._homes[index]
        if place not in read.earlier:
            read.earlier[place] = frozenset(map(number, self._earlier(index))) - {self.looks[index]}
        return read.earlier[place]

    def marks(self, index: int, make: Callable[[Message], tuple[str, ...]]) -> tuple[str, ...]:
        read, place, _ = self._homes[index]
        if place not in read.marks:
            forms = (self[index], *self._earlier(index))
            read.marks[place] = tuple({mark for form in forms for mark in make(form)})
        return read.marks[place]

    def _split(self, items: Any) -> list[Message]:
        return split(
            self._format, plain(self._prepare(items) if self._prepare else items, "messages")
        )

    def _add_message(self, message: Message) -> None:
        key = _key((message.format, message.role, message.items))
        self._add(key, message)

    def _add(self, key: Hashable, source: Message | list[Any]) -> None:
        """This runs for every item of every list, so it does little for one that is known."""
        if (read := self._seen.items.get(key)) is None:
            messages = [source] if isinstance(source, Message) else self._split(source)
            masked = [self._masker.message(message) for message in messages]
            self._read.update(enumerate(masked, len(self.looks)))
            read = _Read(tuple(m.role for m in masked), tuple(map(number, masked)), {}, {})
            if key is not None:
                self._seen.items[key] = read
        self.roles += read.roles
        self.looks += read.looks
        if len(read.roles) == 1:
            self._homes.append((read, 0, source))
        else:
            self._homes += [(read, place, source) for place in range(len(read.roles))]

    def _add_raw(self, raw: Raw) -> bool:
        """False if the list has to be read as a whole, which also gives any error its place."""
        data, self._prepare = raw.messages, raw.prepare
        if raw.format is None and not isinstance(data, list):
            return False
        try:
            self._format = check_format(raw.format or self._detected(data))
            wire = wire_format(self._format)
            if isinstance(data, dict) and is_request(data):
                for message in self._split({**data, wire.history_key: []}):
                    self._add_message(message)
                data = data.get(wire.history_key)
            if not isinstance(data, list) or None in (keys := list(map(_key, data))):
                return False
            if not self._is_divisible(data, keys):
                return False
            for key, items in (
                self._groups(data, keys) if wire.messages.runs else zip(keys, data, strict=True)
            ):
                self._add((self._format, key), items if wire.messages.runs else [items])
        except InvalidInput:
            return False
        self._seen.format = self._format
        return True

    def _detected(self, data: list[Any]) -> str:
        """New items only confirm the format of a list that has grown, or they do not."""
        known, last = self._seen.items, self._seen.format
        if last and data and (last, _key(data[0])) in known:
            new = takewhile(lambda item: (last, _key(item)) not in known, reversed(data))
            if detect(plain(list(new), "messages")) in (last, DEFAULT_FORMAT):
                return last
        return detect(plain(data, "messages"))

    def _is_divisible(self, data: list[Any], keys: list[Hashable]) -> bool:
        """Some formats take loose parts, which make one message together."""
        known, expand = self._seen.items, wire_format(self._format).messages.expand
        new = [
            item for item, key in zip(data, keys, strict=True) if (self._format, key) not in known
        ]
        new = plain(self._prepare(new) if self._prepare else new, "messages")
        return bool(expand(new) == new)

    def _groups(
        self, data: list[Any], keys: list[Hashable]
    ) -> Iterator[tuple[Hashable, list[Any]]]:
        """In these formats one reply can be several items in a row."""
        known = self._seen.items

        def is_reply(pair: tuple[Hashable, Any]) -> bool:
            if (self._format, pair[0]) not in known:
                masked = [self._masker.message(message) for message in self._split([pair[1]])]
                read = _Read(tuple(m.role for m in masked), tuple(map(number, masked)), {}, {})
                known[self._format, pair[0]] = read
            return known[self._format, pair[0]].roles == ("assistant",)

        for reply, group in groupby(zip(keys, data, strict=True), is_reply):
            pairs = list(group)
            if reply and len(pairs) > 1:
                yield tuple(key for key, _ in pairs), [item for _, item in pairs]
            else:
                yield from ((key, [item]) for key, item in pairs)


def _key(item: Any) -> Hashable:
    try:
        data = _encode(item)
    except (TypeError, ValueError, OverflowError, RecursionError):
        return None
    return hash(data), len(data)
