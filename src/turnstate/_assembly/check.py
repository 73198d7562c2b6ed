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
    constraints_current: bool
    """No message in the next request still states a constraint's replaced value."""
    artifacts_current: bool
    stale: Mapping[str, tuple[int, ...]]
    """For each entry of the working set, the events in which a replaced value still stands."""
    unsent: tuple[str, ...]
    """The entries that have changed since the latest request."""
    tokens: int
    """The next request's size if it is not rebuilt."""
    would_drop: tuple[tuple[int, int], ...]
    """The ranges of events that a rebuild would leave to the digest."""
    would_save: int
    """Tokens, in each later request."""
    would_cost: int
    """For the cache that it breaks, in tokens at the plain price."""

    @property
    def ok(self) -> bool:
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
