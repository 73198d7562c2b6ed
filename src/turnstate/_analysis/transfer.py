"""Transcripts into a store, and sessions out of it."""

from collections.abc import Callable, Sequence
from os import PathLike
from typing import Any, NamedTuple

from .._base.errors import Conflict, NotFound
from .._formats import FORMATS
from .._session.chat import Chat
from .._session.events import Event
from .._session.internals import one_transaction
from .._session.store import Store
from .._session.store import open as open_store
from .._transcripts.runs import Run, require_distinct

_KEY = "turnstate-import"
"""Stored with each import. The same key again is harmless, or with other content a conflict."""


class Imported(NamedTuple):
    session: str
    format: str
    events: int
    new: bool


def import_runs(
    path: PathLike[str], runs: Sequence[Run], progress: Callable[[int, int], None]
) -> list[Imported]:
    """Makes a session of each run, all in one transaction. One imported before is left alone."""
    require_distinct(runs)
    results = []
    with open_store(path) as store, one_transaction(store):
        ends = {session.id: session.events for session in store.sessions()}
        for done, run in enumerate(runs, start=1):
            name = str(run.id)
            taken = (
                f"{path} already has a session {name!r} with other content; nothing was imported."
                " Choose another id with --session or --prefix"
            )
            try:
                with run.blamed():
                    events = store.session(name).add(run.body, format=run.format, key=_KEY)
            except Conflict:
                raise run.node.error(taken) from None
            if name in ends and (not events or events[-1].seq > ends[name]):
                raise run.node.error(taken)
            results.append(Imported(name, run.format, len(events), name not in ends))
            progress(done, len(runs))
    return results


def existing(store: Store, name: str) -> Chat:
    """A session that has events. To the library, an unknown id is a new session."""
    if not any(session.id == name for session in store.sessions()):
        raise NotFound(f"there is no session {name!r}; `turnstate sessions` lists them")
    return store.session(name)


def usual_format(chat: Chat) -> str:
    """The wire format that a session used last."""
    formats = (event.data.get("format") for event in reversed(chat.events()))
    return next((name for name in formats if name in FORMATS), "openai-chat")


def event_data(event: Event) -> dict[str, Any]:
    time = event.time.isoformat()
    return {"seq": event.seq, "kind": event.kind, "time": time, "data": event.data}
