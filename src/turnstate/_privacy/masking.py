"""Putting placeholders in the place of personal data, in text, JSON, messages and events."""

import hmac
import re
from collections.abc import Callable, Collection, Container, Iterable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

import msgspec
from msgspec.structs import replace

from .._base.data import encodable
from .._base.errors import InvalidInput
from .._events import kinds
from .._formats import read, without_reasoning
from .._formats.parts import Media, Message, Reasoning, Result, Text, ToolCall
from .._formats.values import as_text, parse
from .._settings.privacy import KINDS, Detector, Mask
from .fields import Decision, to_mask
from .model_detector import MOST_PASSES, ModelDetector
from .sifting import LEAST_NUMBER, Named, sift

if TYPE_CHECKING:
    from .detectors import Found

P = TypeVar("P", bound=kinds.Payload)
S = TypeVar("S", bound=msgspec.Struct)
T = TypeVar("T")

_LETTERS = "bcdfghjkmnpqrstvwxyz"
PLACEHOLDER = re.compile(rf"\[[A-Z][A-Z0-9_]{{0,40}}_[{_LETTERS}]{{6}}\]")
_SEALED = frozenset(("signature", "thoughtSignature", "thought_signature", "encrypted_content"))
_BASE64_URL = re.compile(r"data:[\w/+.-]{0,100};base64,[\w+/=\r\n-]*")
_PROTOCOL = ("role", "type")
_WORKING = (*KINDS, "national_id")
"""Kinds that would not work in a tool with invisible characters in them. A name may need them."""
_NAMED_CHARS = 200
"""The longest value that its key is taken to name."""


class Masker:
    """For one write. It collects the values that it takes out, for the vault."""

    def __init__(
        self,
        mask: Mask | None,
        salt: str,
        detector: Detector | None,
        known: Sequence[kinds.KnownValue] = (),
        *,
        first_release: bool = False,
    ) -> None:
        self._mask, self._salt, self._detector, self._known = mask, salt, detector, known
        self._first_release = first_release
        self.known_met: set[kinds.KnownValue] = set()
        """The known values that it has come across."""
        self._clean: Container[Named] = ()
        """Texts in large JSON that are known to hold nothing."""
        self.values: dict[str, tuple[str, str]] = {}
        """By placeholder: the value as it was typed, and in its one true spelling."""

    def earlier(self, masking: Callable[["Masker"], T]) -> Iterator[T]:
        """What `masking` gave under the first release, and before each known value was added.

        Something that was logged then and comes again now has to be recognised.
        """
        if self._mask is None:
            return
        like = partial(Masker, self._mask, self._salt, self._detector)
        yield masking(like(first_release=True))
        if self._known:
            masking(probe := like(self._known))
            for count, value in enumerate(self._known):
                if value in probe.known_met:
                    yield masking(like(self._known[:count]))

    def text(self, text: str, key: str = "") -> str:
        """`key` is the text's name in JSON data, which may be all that says what it is."""
        masked = self._once(text, key)
        if masked is not text and isinstance(self._detector, ModelDetector):
            for _ in range(MOST_PASSES):
                if (masked := self._once(text := masked, key)) == text:
                    break
        return masked

    def _once(self, text: str, key: str) -> str:
        if self._mask is None or len(text) < 2:
            return text
        pieces, at = [], 0
        for found in self._spans(self._mask, text, key):
            name = self._placeholder(found)
            self.values[name] = text[found.start : found.end], found.canonical
            if found.kind in _WORKING and not self.values[name][0].isascii():
                from .detectors.decoding import INVISIBLE

                self.values[name] = INVISIBLE.sub("", self.values[name][0]), found.canonical
            pieces += [text[at : found.start], name]
            at = found.end
        return "".join([*pieces, text[at:]]) if pieces else text

    def _spans(self, mask: Mask, text: str, key: str) -> Iterator["Found"]:
        from . import detectors  # Slow to import, and only a mask needs them.

        def find(text: str) -> list["Found"]:
            if self._first_release:
                return detectors.find_as_first_released(text, mask.kinds)
            return detectors.find(text, mask.kinds, mask.regions)

        found = find(text)
        if key and len(text) <= _NAMED_CHARS:
            lead = f"{key[-_NAMED_CHARS:]}: "
            named = (f for f in find(lead + text) if f.start >= len(lead))
            found += [f._replace(start=f.start - len(lead), end=f.end - len(lead)) for f in named]
        if mask.patterns or self._detector or self._known:
            own = partial(self._own, mask)
            found += own(text) if self._first_release else detectors.however_encoded(text, own)
        if not found:
            return
        # Masking twice changes nothing, even if a pattern would match a placeholder.
        done = {n for mark in PLACEHOLDER.finditer(text) for n in range(*mark.span())}
        allowed = {f.canonical for value in mask.allow for f in find(value)}
        at = 0
        for item in sorted(found, key=lambda item: (item.start, -item.end)):
            if item.canonical in allowed or text[item.start : item.end] in mask.allow:
                continue
            if item.end > max(item.start, at) and item.start not in done:
                rest = item._replace(start=at, canonical=text[at : item.end])
                yield item if item.start >= at else rest
                at = item.end

    def _own(self, mask: Mask, text: str) -> list["Found"]:
        """What the application's patterns, detector and known values find."""
        from .detectors import Found

        spans = [(*m.span(), k) for k, p in mask.patterns.items() for m in re.finditer(p, text)]
        found = []
        if self._known:
            from .known import find_known

            for mention, value in find_known(text, self._known):
                found.append(mention)
                self.known_met.add(value)
        for span in (*spans, *(self._detector(text) if self._detector else ())):
            start, end, kind = _checked(span, len(text))
            found.append(Found(start, end, str(kind), " ".join(text[start:end].casefold().split())))
        return found

    def _placeholder(self, found: "Found") -> str:
        # Letters, so that it is never read as a number; and few, so that it does not give the
        # value away to someone who tries every number.
        digest = hmac.digest(self._salt.encode(), encodable(found.canonical).encode(), "sha256")
        number = int.from_bytes(digest)
        tag = "".join(_LETTERS[number // 20**place % 20] for place in range(6))
        label = re.sub(r"[^A-Z0-9]+", "_", found.kind.upper()).strip("_0123456789") or "VALUE"
        # An encoded value has a name of its own, so that each form is unmasked as it was written.
        ending = ("", "_ENCODED", "_ENCODED_TWICE")[found.encoded]
        return f"[{label[: 40 - len(ending)]}{ending}_{tag}]"

    def value(self, value: Any, *, built: bool = False) -> Any:
        """JSON data, with its keys and numbers. With `built`, it may hold events."""
        if self._mask is None:
            return value
        return self._walk(msgspec.to_builtins(value) if built else value, ())

    def _data(self, value: Any, chars: int) -> Any:
        """JSON data that is `chars` long as text."""
        mask = self._mask
        # The application's own patterns and detector may count on seeing each value alone.
        wide = chars > _SIFTED_CHARS and type(value) in (dict, list)
        if mask and wide and not mask.patterns and not self._detector:
            clean, rest = sift(
                value, _NAMED_CHARS, lambda text: (f[:2] for f in self._spans(mask, text, ""))
            )
            if not rest:
                return value
            self._clean = clean
        return self._walk(value, ())

    def _walk(self, value: Any, spared: Collection[str], wire: bool = False, name: str = "") -> Any:
        if type(value) is str:
            if (value, name) in self._clean or value in spared or _BASE64_URL.fullmatch(value):
                return value
            # JSON in a string has to stay JSON, and its escapes must hide nothing.
            inner = parse(value) if value[:1] in ("{", "[") else None
            if inner is None:
                return self.text(value, name)
            masked = self._data(inner, len(value))
            return value if masked == inner else as_text(masked)
        if type(value) is dict:
            return dict(self._field(key, item, spared, wire) for key, item in value.items())
        if type(value) in (list, tuple):
            return [self._walk(item, spared, wire, name) for item in value]
        if type(value) is int and value >= LEAST_NUMBER:
            digits = str(value)
            masked = digits if (digits, name) in self._clean else self.text(digits, name)
            return value if masked == digits else masked
        return value

    def _field(self, key: str, item: Any, spared: Collection[str], wire: bool) -> tuple[str, Any]:
        if not wire:
            name = key if (key, "") in self._clean else self.text(key)
            return name, self._walk(item, spared, name=key)
        # The format's own words must survive a pattern or a detector that matches any word.
        fixed = key in _SEALED or (key in _PROTOCOL and type(item) is str and item.isidentifier())
        masked = item if fixed else self._walk(item, spared, key not in _DATA)
        return key if key.isidentifier() else self.text(key), masked

    def message(self, message: Message) -> Message:
        if self._mask is None:
            return message
        # Signed reasoning cannot be edited, so it goes whole if it holds a value.
        thoughts = [part.text for part in message.parts if isinstance(part, Reasoning)]
        if any(self.text(thought) != thought for thought in thoughts):
            message = without_reasoning(message)
        parsed = any(isinstance(part, Text) and part.parsed for part in message.content)
        if parsed and message.format == "plain":  # A tool's own data, and not content blocks.
            size = len(message.text)
            items = [{**m, "content": self._data(m["content"], size)} for m in message.items]
        else:
            items = self._walk(message.items, _spared(message), wire=True)
        same = items == message.items
        return message if same else read(message.format, message.role, items, message.joined)

    def wire(self, data: Any, messages: Iterable[Message] = ()) -> Any:
        """Part of a request as a provider takes it. `messages` are those that it reads as."""
        spared = {text for message in messages for text in _spared(message)}
        return self._walk(self._unsigned(data), spared, wire=True)

    def _unsigned(self, data: Any) -> Any:
        """Without the reasoning that holds a value, since it cannot be edited."""
        if type(data) is dict:
            return {key: self._unsigned(item) for key, item in data.items()}
        if type(data) is not list:
            return data
        return [
            self._unsigned(item)
            for item in data
            if not (is_reasoning(item) and self._walk(item, (), wire=True) != item)
        ]

    def name(self, name: str, stored: Container[str]) -> str:
        """Masks a name by which something is found again, unless it is `stored` as it is.

        A name that was logged unmasked must go on finding what it named.
        """
        return name if name in stored else self.text(name)

    def payload(self, event: P) -> P:
        """Masks an event as `fields.DECISIONS` says, and refuses one that is not covered there."""
        return event if self._mask is None else self._struct(event)

    def _struct(self, struct: S) -> S:
        changes = {}
        for name, decision in to_mask(type(struct)):
            if not (value := getattr(struct, name)):
                continue
            if decision is Decision.MASKED:
                changes[name] = self.value(value)
            elif decision is Decision.MESSAGE:
                event: Any = struct
                role: Any = getattr(event, "role", "assistant")
                changes[name] = self.message(read(event.format, role, value)).items
            elif isinstance(value, dict):
                changes[name] = {key: self._struct(item) for key, item in value.items()}
            elif isinstance(value, list):
                changes[name] = [self._struct(item) for item in value]
            else:
                changes[name] = self._struct(value)
        return replace(struct, **changes) if changes else struct


def is_reasoning(block: Any) -> bool:
    """Whether a block or an event, in any format, is reasoning or is otherwise signed as text."""
    if type(block) is not dict:
        return False
    kind = str(block.get("type"))
    signed = "thinking" in kind or "reasoning" in kind or kind.startswith("compaction")
    return signed or block.get("thought") is True


def _spared(message: Message) -> set[str]:
    """The ids and the files in a message, which a mask must leave alone."""
    spared = set()
    for part in (*message.parts, *message.content):
        if isinstance(part, ToolCall):
            spared |= {part.id, part.name}
        elif isinstance(part, Result):
            spared.add(part.call_id)
        elif isinstance(part, Media):
            spared |= {part.data, part.file_id}
    return set(filter(None, spared))


def _checked(span: Any, length: int) -> tuple[int, int, Any]:
    match span:
        case (int(start), int(end), kind) if 0 <= start <= end <= length:
            return start, end, kind
    raise InvalidInput(
        "Mask.detector must give (start, end, kind), within the text, for each value"
    )


_SIFTED_CHARS = 20_000
_DATA = ("input", "args", "response")
"""Below these keys lies a tool's own data, where a key named "signature" is like any other."""

NO_MASK = Masker(None, "", None)
