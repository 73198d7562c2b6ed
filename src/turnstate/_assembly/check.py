"""The continuation check: does what a session carries still earn its place?"""

from collections.abc import Mapping
from dataclasses import dataclass

from .._state.items import Key
from .._state.outdated_words import occurrences, texts_of
from .._state.state import State
from .fitting import Fitting
from .layout import lay_out


@dataclass(frozen=True, kw_only=True)
class Check:
    """The result of `chat.check`: which outdated values remain, and what a rebuild would do."""

    constraints_current: bool
    """True if no message in the next request still states an old value of a constraint."""
    artifacts_current: bool
    """True if no message in the next request still states an old value of an artifact."""
    stale: Mapping[str, tuple[int, ...]]
    """For each `chat.work` entry with an old value still in the next request, the numbers of the
    events that state it."""
    unsent: tuple[str, ...]
    """The names of the `chat.work` entries that have changed since the latest request."""
    tokens: int
    """The size of the next request in tokens, if there is no rebuild."""
    would_drop: tuple[tuple[int, int], ...]
    """The events that `chat.rebuild` would take out or reduce to excerpts, as `(first, last)`
    ranges of event numbers."""
    would_save: int
    """How many tokens `chat.rebuild` would take off each later request."""
    would_cost: int
    """The one-off cost of the cache that `chat.rebuild` would lose, in tokens at the normal input
    price."""

    @property
    def ok(self) -> bool:
        """True if the next request states no old value of any `chat.work` entry."""
        return not self.stale


def check(fitting: Fitting, warm: bool) -> Check:
    state = fitting.state
    stale = _stale(state)
    sorts = {state.work[Key("entry", name)].sort for name in stale}
    asked = state.asked.seq if state.asked else 0
    rebuilt = fitting.rebuild_now("a check", warm).rebuilt
    return Check(
        constraints_current="constraint" not in sorts,
        artifacts_current="artifact" not in sorts,
        stale=stale,
        unsent=tuple(i.name for i in state.work.values() if i.seq > asked and i.is_entry),
        tokens=fitting.tokens,
        would_drop=tuple(rebuilt.dropped) if rebuilt else (),
        would_save=rebuilt.before - rebuilt.after if rebuilt else 0,
        would_cost=rebuilt.cost if rebuilt else 0,
    )


def _stale(state: State) -> dict[str, tuple[int, ...]]:
    layout = lay_out(state)
    texts = [(note.event, note.text.partition(" ")[2]) for p in state.pages for note in p.notes]
    for entry in (*layout.system, *layout.entries):
        if entry.seq:
            texts += [(entry.seq, text) for text in texts_of(entry.message)]
    found = {}
    for item in state.work.values():
        own = {statement.event for statement in item.statements}
        # Words that the current value repeats, or that its own source says, are not out of date.
        events = {
            seq
            for seq, text in texts
            for old in item.former
            if seq not in own and old in text
            if occurrences(
                text.replace(item.text, "") if old in item.text else text, old, whole=True
            )
        }
        if events:
            found[item.name] = tuple(sorted(events))
    return found
