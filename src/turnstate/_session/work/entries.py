"""`chat.work`: what is true of the work now, by name."""

from dataclasses import dataclass
from typing import Any, TypedDict, Unpack

from msgspec.structs import replace

from ..._base.data import plain
from ..._base.errors import InvalidInput, NotFound
from ..._events.fingerprints import entry_end_intent, entry_intent
from ..._events.kinds import Cleared, Noted, Record, Struck
from ..._formats.values import as_text
from ..._state.items import Item, Statement
from ..._state.outdated_words import locate, occurrences, texts_of
from ..events import Event, event
from ..inputs import EventRef, name_of, number_of, optional_text
from ..journal import Batch, Journal
from ..messages.reading import in_force


class Options(TypedDict, total=False):
    why: str | None
    """The reason, which is shown with the value."""
    source: EventRef | None
    """The message that stated it. If that is excluded, the entry goes too."""
    quote: str | None
    """Its words there, which leave that message when the value is replaced."""
    default: bool
    """Write only if the name was never set."""
    key: str | None


@dataclass(frozen=True, kw_only=True)
class WorkEntry:
    """The current value of one entry in `chat.work`."""

    kind: str
    """One of "task", "constraint", "decision", "artifact", "todo", "lesson" and "finding". A
    finding is the conclusion of a `Thread`."""
    text: str
    """The value. One that was not a string is given as JSON text."""
    why: str | None
    """The reason that was given with the value, if any."""
    by: str
    """Who set it: "application" or "model"."""
    event: int
    """The number of the event that set it."""


class Work:
    """Named notes that every request includes, however much history is cut. It is `chat.work`.

    Setting a name again replaces its value, even if it was another kind of entry. Each method that
    sets an entry returns the event that holds the current value, and writes nothing if the value is
    unchanged. They all take these keyword options:

    `why` is a reason, which the model sees beside the value.

    `source` is the message that stated the value. If that message is excluded, the entry is dropped
    too.

    `quote` is the words in `source` that stated it, and defaults to the value itself. When the
    value is replaced, later requests leave those words out of that message.

    `default=True` sets the entry only if you have never set that name. The result is None if the
    entry has since been removed.

    `key` makes a retry safe, as it does on `Chat`.
    """

    def __init__(self, journal: Journal) -> None:
        self._journal = journal

    def task(self, text: str, **options: Unpack[Options]) -> Event | None:
        """Sets the overall task, which is the entry named "task"."""
        return self._set("task", "task", text, options)

    def constrain(self, name: str, value: Any, **options: Unpack[Options]) -> Event | None:
        """Sets a rule that the model must follow. `value` is text or any JSON value.

        A constraint without `source=` is sent with the system role, so always give a source for one
        that came from a user, a tool or a model.
        """
        return self._set("constraint", name, value, options)

    def decide(self, name: str, text: str, **options: Unpack[Options]) -> Event | None:
        """Records a decision that has been made."""
        return self._set("decision", name, text, options)

    def artifact(self, name: str, content: Any, **options: Unpack[Options]) -> Event | None:
        """Sets the latest version of something being worked on, as text or any JSON value."""
        return self._set("artifact", name, content, options)

    def todo(self, name: str, text: str, **options: Unpack[Options]) -> Event | None:
        """Adds or replaces an open item. Call `done` when it is finished."""
        return self._set("todo", name, text, options)

    def lesson(self, name: str, text: str, **options: Unpack[Options]) -> Event | None:
        """Records something that was learned, such as an approach that does not work."""
        return self._set("lesson", name, text, options)

    def done(self, name: str, *, key: str | None = None) -> Event | None:
        """Drops a finished entry from later requests. Messages about it stay as they are.

        Returns the logged event, or None if the entry was already gone. Raises `NotFound` if the
        name was never set.
        """
        return self._clear(Cleared(name=name_of("name", name), done=True), key)

    def remove(self, name: str, *, why: str | None = None, key: str | None = None) -> Event | None:
        """Drops an entry that no longer applies, and the words in its `source` that stated it.

        Returns the logged event, or None if the entry was already gone. Raises `NotFound` if the
        name was never set.
        """
        return self._clear(Cleared(name=name_of("name", name), why=optional_text("why", why)), key)

    def entries(self) -> dict[str, WorkEntry]:
        """Returns the current entries, by name."""
        return {
            item.name: WorkEntry(
                kind=item.sort, text=item.text, why=item.why, by=item.by, event=item.seq
            )
            for item in self._journal.current().state.work.values()
            if item.is_entry
        }

    def _set(self, sort: str, name: str, value: Any, options: Options) -> Event | None:
        if unknown := options.keys() - Options.__optional_keys__:
            raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
        value, source = plain(value, f"the value of {name!r}"), options.get("source")
        new = Noted(
            name=name_of("name", name),
            sort=sort,
            text=value if isinstance(value, str) else as_text(value),
            why=optional_text("why", options.get("why")),
            source=None if source is None else number_of(source),
            quote=optional_text("quote", options.get("quote")),
        )
        default, key = options.get("default", False), options.get("key")
        records = self._journal.write(
            lambda b: note(b, new, default=default), key=key, intent=entry_intent(new)
        )
        return event(records[0]) if records else None

    def _clear(self, new: Cleared, key: str | None) -> Event | None:
        def build(batch: Batch) -> list[Record]:
            name = batch.masked(new).name
            if not (old := batch.state.entry(name)):
                if ("work", name) not in batch.state.ever_set:
                    raise NotFound(f"chat.work has no entry {new.name!r}")
                return []
            record = batch.add(new)
            if not new.done:
                _strike(batch, old, None)
            return [record]

        records = self._journal.write(build, key=key, intent=entry_end_intent(new))
        return event(records[0]) if records else None


def note(batch: Batch, new: Noted, *, default: bool = False) -> list[Record]:
    if not new.text.strip():
        raise InvalidInput(f"the value of {new.name!r} is empty; remove the entry instead")
    new = batch.masked(new)
    old = batch.state.entry(new.name)
    if default and ("work", new.name) in batch.state.ever_set:
        return [batch.journal.fetch(old.seq)] if old else []
    new = _quoted(batch, new)
    stated = Statement(new.source, new.quote) if new.source else None
    same = old and (old.sort, old.text, old.why) == (new.sort, new.text, new.why or old.why)
    if old and same and old.by == new.by and (stated is None or stated in old.statements):
        return [batch.journal.fetch(old.seq)]
    record = batch.add(replace(new, why=old.why) if old and same else new)
    if old and old.text != new.text:
        _strike(batch, old, stated)
    return [record]


def _quoted(batch: Batch, new: Noted) -> Noted:
    """With the quote as its source spells it. Without one, the value itself is looked for."""
    if new.source is None:
        if new.quote is not None:
            raise InvalidInput(f"the quote for {new.name!r} needs the source= that it is from")
        return new
    source, message = in_force(batch.journal, new.source)
    quote = locate(message, new.text if new.quote is None else new.quote)
    if new.quote is not None and quote is None:
        raise InvalidInput(f"the quote {new.quote!r:.80} is not in event {source}")
    if new.quote is None and quote:
        alone = any(occurrences(text, quote, whole=True) for text in texts_of(message))
        quote = quote if alone else None
    return replace(new, source=source, quote=quote)


def _strike(batch: Batch, old: Item, spared: Statement | None) -> None:
    for statement in old.statements:
        if statement.quote and statement != spared:
            batch.add(Struck(event=statement.event, quote=statement.quote))
