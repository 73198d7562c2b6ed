"""Erasure of a subject or a session, redaction of an event, and expiry."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from math import inf

from msgspec.structs import replace

from ..._base.data import dumps
from ..._base.errors import InvalidInput, StoreError
from ..._base.ranges import ranges
from ..._events import delta
from ..._events.fingerprints import lasting_session
from ..._events.kinds import (
    Changed,
    FactsFound,
    Payload,
    Provided,
    Rebuilt,
    Record,
    Requested,
    Revised,
    Scrubbed,
    Tombstone,
    ToolSaid,
)
from ..._privacy.masking import PLACEHOLDER
from ..._privacy.scrubbing import (
    STRUCTURAL,
    Reason,
    after_expiry,
    after_redaction,
    borrowed,
    redacted,
)
from ..._state.lifetime import log_ends
from ..._stores import erasure
from ..._stores.listing import conversations
from ..._stores.log import Damaged, Log
from ..._stores.vault import Vault, expire_values
from ..journal import Journal
from ..messages.principal import principal_of
from ..messages.redacted import marked
from ..requests.replaying import restore
from .copies import copies_of, looks_of, messages_like

Rewrite = Callable[[Record, set[int]], Payload]


@dataclass(frozen=True, kw_only=True)
class Erasure:
    """What `store.erase`, `store.redact` or `store.expire` deleted, or would in a dry run."""

    sessions: tuple[str, ...]
    """The ids of the sessions that were deleted entirely."""
    scrubbed: tuple[str, ...]
    """The ids of the sessions that remain but lost some content."""
    events: int
    """How many events were deleted or lost content."""
    dry_run: bool
    """True if this was a dry run, so that nothing was changed."""


class _DryRun(Exception):
    pass


def run_erasure(
    eraser: "Eraser",
    act: Callable[["Eraser"], None],
    dry_run: bool,
    owe: Callable[[], object],
    *,
    always: bool,
) -> Erasure:
    """In one transaction. A dry run does all the same work, and rolls it back.

    It calls `owe` to record that a purge is owed if anything was removed, or `always`.
    """
    try:
        with eraser.log.database.writing(None):
            act(eraser)
            if dry_run:
                raise _DryRun
            if always or eraser.events or eraser.values:
                owe()
    except _DryRun:
        pass
    gone, scrubbed = tuple(eraser.gone), tuple(dict.fromkeys(eraser.scrubbed))
    return Erasure(sessions=gone, scrubbed=scrubbed, events=eraser.events, dry_run=dry_run)


class Eraser:
    def __init__(self, log: Log, clock: Callable[[], float], vault: Vault | None) -> None:
        self.log, self._clock, self._vault = log, clock, vault
        self.gone: list[str] = []
        self.scrubbed: list[str] = []
        self.events = 0
        self.values = 0
        """How many were deleted from the vault."""
        self.unreadable: dict[str, StoreError] = {}
        """The sessions that expiry had to pass over, and why."""

    def _journal(self, name: str) -> Journal:
        return Journal(self.log, name, self._clock, self._vault)

    def subject(self, subject: str) -> None:
        names = [row[0] for row in self.log.sessions(subject)]
        self._delete(
            [n for name in names for n in (name, *erasure.forks_of(self.log, name))], "erased"
        )

    def session(self, name: str) -> None:
        names = [name, *erasure.forks_of(self.log, name)]
        lenders = [journal for journal in map(self._journal, names) if self._lends(journal)]
        others = [other for journal in lenders for other in self._others(journal, names)]
        self._delete(names, "erased")
        self._scrub_borrowers(others)

    def _delete(self, names: Iterable[str], reason: Reason) -> None:
        names = list(names)
        self._take_back(names, besides=names)
        for name in names:
            if (head := self.log.head(name)).id:
                erasure.delete_session(self.log, name, head, reason, self._clock())
                self.gone.append(name)
                self.events += head.seq

    def event(self, name: str, seq: int) -> None:
        target = self._journal(name).fetch(seq)
        if isinstance(target.payload, Revised):  # It is the same message, in other words.
            target = self._journal(name).fetch(target.payload.event)
        if isinstance(target.payload, Tombstone):
            return
        if isinstance(target.payload, STRUCTURAL):
            kind = target.payload.kind
            raise InvalidInput(
                f"event {seq} is of kind {kind!r}, which cannot be redacted; redact a message"
            )

        holders = self._holders(name, target)
        names, others = [journal.name for journal, _ in holders], []
        for journal, seqs in holders:
            lends = self._lends(journal, after=min(seqs) - 1)
            others += self._others(journal, names) if lends else []
            self._redact(journal, seqs, target)
        self._take_back(names)
        self._scrub_borrowers(others)

    def _holders(self, name: str, target: Record) -> list[tuple[Journal, set[int]]]:
        """The sessions that have an event or copies of it, each with their numbers there.

        One may be a fork, the session from which this one was forked, or a sub-agent's.
        """
        log, seq = self.log, target.seq
        looks, origin = looks_of(self._journal(name), target), erasure.origin_of(log, name)
        found: dict[str, tuple[Journal, set[int]]] = {}
        for journal in map(self._journal, [origin, *erasure.forks_of(log, origin)]):
            if log.head(journal.name).seq >= seq and journal.fetch(seq) == target:
                own = looks | looks_of(journal, target)
                found[journal.name] = journal, copies_of(journal, target, own)
            elif principal_of(log, journal.name) in found:
                found[journal.name] = journal, messages_like(journal, looks)
        return [(journal, seqs) for journal, seqs in found.values() if seqs]

    def _redact(self, journal: Journal, seqs: set[int], target: Record) -> None:
        def rewrite(record: Record, gone: set[int]) -> Payload:
            if record.seq in seqs:
                return redacted(record.payload)
            return after_redaction(record, target.payload, gone)

        self._scrub(journal, rewrite, "erased", since=min(seqs))
        # Its corrections went with it, and they may have held other values.
        kept = _placeholders(journal.records()) - _placeholders([target])
        erasure.keep_only_values(self.log, self.log.head(journal.name).id, kept)

    def expired(self) -> None:
        """One session that cannot be read must not keep the others' data past its time."""
        for journal in map(self._journal, erasure.due(self.log, self._clock())):
            try:
                journal.refresh()
            except StoreError as error:
                self.unreadable[journal.name] = error
                continue
            try:
                self._expire(journal)
            except Damaged as error:  # Any other failure may be a write's, and must undo it all.
                self.unreadable[journal.name] = error

    def _expire(self, journal: Journal) -> None:
        state = journal.current().state
        if (ends := log_ends(state)) is not None and ends <= self._clock():
            self._take_back_facts(journal, until=inf)
            self._delete([journal.name], "expired")
            if state.subject and not conversations(self.log, state.subject, limit=1):
                self._delete([lasting_session(state.subject)], "expired")
        elif state.expired > state.scrubbed:

            def rewrite(record: Record, gone: set[int]) -> Payload:
                return after_expiry(record) if record.seq < state.expired else record.payload

            self._take_back_facts(journal, until=journal.fetch(state.expired).at)
            self._scrub(journal, rewrite, "expired", since=1, until=state.expired)
            self._take_back([journal.name], before=state.expired)
            # The values go too, but for those that were typed again since.
            kept = _placeholders(journal.records(state.expired))
            self.values += expire_values(self.log, self.log.head(journal.name).id, kept)

    def require_all_read(self) -> None:
        if not self.unreadable:
            return
        (name, error), *others = self.unreadable.items()
        more = f" and {len(others):,} more, which store.verify() lists," if others else ""
        raise StoreError(
            f"expiry went through every session but {name!r}{more} as it cannot be read: {error}"
        ) from error

    def _lends(self, journal: Journal, after: int = 0) -> bool:
        """Whether the subject's other sessions may have shown something that came from here."""
        head = self.log.head(journal.name)
        last = next(self.log.backwards(head.id, [FactsFound.kind, Changed.kind], head.seq), None)
        return last is not None and last.seq > after

    def _others(self, journal: Journal, besides: list[str]) -> list[str]:
        subject = journal.refresh().state.subject
        return (
            [row[0] for row in self.log.sessions(subject) if row[0] not in besides]
            if subject
            else []
        )

    def _take_back(
        self, lenders: list[str], *, besides: Collection[str] = (), before: float = inf
    ) -> None:
        """Erases the copies that search has made of these sessions' messages in other sessions."""

        def is_copy(event: Payload) -> bool:
            loans = event.loans if isinstance(event, Provided | ToolSaid) else ()
            return any(loan.session in lenders and loan.event < before for loan in loans)

        def rewrite(record: Record, gone: set[int]) -> Payload:
            if isinstance(event := record.payload, Rebuilt):  # It may have shortened a copy.
                return after_redaction(record, event, gone)
            return redacted(event) if is_copy(event) else event

        for name in erasure.borrowers_of(self.log, lenders):
            if name not in besides:
                head = self.log.head(name)
                shown = self.log.backwards(head.id, [Provided.kind, ToolSaid.kind], head.seq)
                if copies := [record.seq for record in shown if is_copy(record.payload)]:
                    self._scrub(self._journal(name), rewrite, "erased", since=min(copies))

    def _take_back_facts(self, lender: Journal, *, until: float) -> None:
        """Erases the copies of a session's facts that other sessions were shown by some time."""

        def is_copy(record: Record) -> bool:
            event = record.payload
            lent = isinstance(event, Provided) and (event.sort, event.origin) == source
            return lent and record.at <= until

        def rewrite(record: Record, gone: set[int]) -> Payload:
            return redacted(record.payload) if is_copy(record) else record.payload

        source = "fact", lender.name
        for name in self._others(lender, [lender.name]) if self._lends(lender) else ():
            head = self.log.head(name)
            try:
                shown = self.log.backwards(head.id, [Provided.kind], head.seq)
                if copies := [record.seq for record in shown if is_copy(record)]:
                    self._scrub(self._journal(name), rewrite, "erased", since=min(copies))
            except Damaged as error:  # It must not keep the lender past its time.
                self.unreadable[name] = error

    def _scrub_borrowers(self, names: list[str]) -> None:
        for name in dict.fromkeys(names):
            self._scrub(self._journal(name), lambda r, gone: borrowed(r), "erased", since=1)

    def _scrub(
        self, journal: Journal, rewrite: Rewrite, reason: Reason, *, since: int, until: float = inf
    ) -> None:
        gone: set[int] = set()
        changed: dict[int, Record] = {}
        requests = []
        for record in journal.records(since):
            new = rewrite(record, gone)
            if new != record.payload:
                changed[record.seq] = replace(record, payload=marked(self.log, record.payload, new))
                if new.kind != record.payload.kind:
                    gone.add(record.seq)
            elif isinstance(new, Requested):
                requests.append(record)
        for record in requests:
            if rewritten := _request(journal, record, gone, changed, reason, record.seq < until):
                changed[record.seq] = replace(record, payload=rewritten)
        if changed:
            erasure.replace_events(self.log, self.log.head(journal.name), list(changed.values()))
            self.scrubbed.append(journal.name)
            self.events += len(changed)
        if changed or reason == "expired":
            notice = Scrubbed(reason=reason, events=ranges(changed))
            journal.write(lambda batch: [batch.add(notice)])


def _placeholders(records: Iterable[Record]) -> set[str]:
    return {mark for r in records for mark in PLACEHOLDER.findall(dumps(r.payload).decode())}


def _request(
    journal: Journal,
    record: Record,
    gone: set[int],
    changed: dict[int, Record],
    reason: Reason,
    suspect: bool,
) -> Payload | None:
    """A tombstone for a request that held what is gone; a whole copy for one stored against it."""
    request = record.payload
    assert isinstance(request, Requested)
    _, pieces, _ = restore(journal, record.seq)
    digested = reason == "expired" and bool(pieces.lists.get("noted"))
    if suspect and (
        request.purpose != "reply" or digested or not gone.isdisjoint(delta.held_by(pieces))
    ):
        return Tombstone(was=request.kind, reason=reason)
    base = changed.get(request.base or 0)
    if base and isinstance(base.payload, Tombstone):
        return replace(request, base=None, lists=delta.store(pieces, None, ())[0])
    return None
