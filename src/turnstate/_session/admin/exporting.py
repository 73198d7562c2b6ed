"""All that is held on one subject."""

from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from ..._base.data import plain
from ..._events.fingerprints import subject_session
from ..._stores.log import Log
from ..._stores.vault import Vault
from ..events import Event
from ..journal import Journal
from ..memory.facts import facts_in_force


def has_vault(log: Log) -> bool:
    return bool(log.setting("vault check"))


def export_subject(
    log: Log, clock: Callable[[], float], vault: Vault | None, subject: str
) -> dict[str, Any]:
    sessions = []
    with log.database.reading():
        for name, *_ in log.sessions(subject):
            events = [
                {
                    "seq": e.seq,
                    "kind": e.kind,
                    "time": e.time.isoformat(),
                    "text": e.text,
                    "data": e.data,
                }
                for e in map(Event, Journal(log, name, clock).records())
            ]
            values = vault.values(log.head(name).id) if vault else None
            sessions.append({"id": name, "events": events, "vault": values})
        own = Journal(log, subject_session(subject), clock)
        facts = [plain(asdict(fact)) for fact in facts_in_force(own, own.refresh().state, subject)]
    return {"subject": subject, "facts": facts, "sessions": sessions}
