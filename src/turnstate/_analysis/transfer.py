"""Transcripts into a store, and sessions out of it."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import chain, islice
from os import PathLike
from os.path import commonprefix
from typing import Any, NamedTuple

from .._base.errors import Conflict, NotFound
from .._formats import FORMATS
from .._session.chat import Chat
from .._session.describing import MAX_TITLE
from .._session.events import Event
from .._session.internals import journal_of, log_of, one_transaction
from .._session.store import Store
from .._session.store import open as open_store
from .._stores.listing import latest_description
from .._transcripts.importing import log_run
from .._transcripts.runs import Run, distinct

_CHECKED_FIRST = 20
"""How many runs are read before the store is opened, so that a wrong file does not create one."""


class Imported(NamedTuple):
    session: str
    format: str
    events: int
    new: bool
    added: int
    """How many of the events this import wrote."""


def import_runs(path: PathLike[str], runs: Iterable[Run]) -> list[Imported]:
    """Makes a session of each run, all in one transaction. One imported before gets what is new."""
    runs = distinct(runs)
    runs = chain(list(islice(runs, _CHECKED_FIRST)), runs)
    results, parents = [], {}
    bearers: dict[str, dict[str, str]] = defaultdict(dict)
    """For each id, the sessions whose runs had it, each with its file."""
    with open_store(path) as store, one_transaction(store):
        log = log_of(store)
        for run in runs:
            name = str(run.id)
            before = log.head(name)
            try:
                with run.blamed():
                    events = log_run(journal_of(store.session(name)), run)
            except Conflict:
                raise run.node.error(
                    f"{path} already has a session {name!r} with other content; nothing was"
                    " imported. Choose another id with --session or --prefix"
                ) from None
            # A title that was changed or redacted in the store is not put back.
            if run.title and not latest_description(log, before.id):
                store.session(name).describe(title=run.title[:MAX_TITLE])
            added = sum(seq > before.seq for seq in events)
            results.append(Imported(name, run.format, len(events), not before.id, added))
            bearers[run.same_id or name][name] = run.node.file
            if (parent := run.parent or run.continues) and parent != (run.same_id or name):
                parents[name] = parent, run.node.file
        # A sub-agent's file may come before that of its parent.
        for name, (parent, file) in parents.items():
            if owner := log.head(_nearest(bearers[parent], file) or parent).id:
                log.set_parent(log.head(name).id, owner)
    return results


def _nearest(files: dict[str, str], file: str) -> str | None:
    """Of several runs with a parent's id, the parent is the one that is kept beside its child."""
    # By characters, since `s/subagents/a.jsonl` belongs with `s.jsonl`.
    shared = {name: commonprefix([path, file]) for name, path in files.items()}  # noqa: RUF071
    return max(shared, key=lambda name: len(shared[name]), default=None)


def existing(store: Store, name: str) -> Chat:
    """A session that has events. To the library, an unknown id is a new session."""
    if not any(row[0] == name for row in log_of(store).sessions(None)):
        raise NotFound(f"there is no session {name!r}; `turnstate sessions` lists them")
    return store.session(name)


def usual_format(chat: Chat) -> str:
    """The wire format that a session used last."""
    formats = (event.data.get("format") for event in reversed(chat.events()))
    return next((name for name in formats if name in FORMATS), "openai-chat")


def event_data(event: Event) -> dict[str, Any]:
    time = event.time.isoformat()
    return {"seq": event.seq, "kind": event.kind, "time": time, "data": event.data}
