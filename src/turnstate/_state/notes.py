"""Changing the digest between rebuilds."""

from collections.abc import Callable

from .._events.kinds import Note
from .digest import page
from .state import State


def revise_notes(state: State, revise: Callable[[Note], Note | None]) -> None:
    pages = []
    for old in state.pages:
        notes = tuple(filter(None, map(revise, old.notes)))
        if notes == old.notes:
            pages.append(old)
            continue
        state.touch(old.position)
        pages += [page(old.position, notes, old.by)] if notes else []
    state.set_pages(pages)
    state.parked = tuple(filter(None, map(revise, state.parked)))
