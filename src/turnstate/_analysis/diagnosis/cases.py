"""The moments at which an earlier fact was needed, and what became of it each time."""

from bisect import bisect_left
from dataclasses import dataclass, replace
from typing import Literal

from ..._base.errors import Erased
from ..._events import kinds
from ..._events.kinds import Record
from ..._memory.claims.words import Term
from ..._session.journal import Journal
from ..._session.requests.replaying import replay
from ..._session.requests.request import Request
from .blame import Blame, Loss, blame, ignored
from .matching import Wanted, is_telling, passages, terms_of
from .past import Past, PastMessage, words

_LEAST_TURNS = 3
"""A detail that returns sooner is the same topic going on, and tests no memory."""
_MOST_PROBES = 200
_ON_PURPOSE = frozenset(("replaced", "removed", "done", "passed", "concluded"))

Outcome = Literal["sent", "never_sent", "taken_out", "unknown"]


@dataclass(frozen=True, kw_only=True)
class Case:
    session: str
    event: int
    """The flag; or for a probe, the message in which the detail came up again."""
    fact: str
    outcome: Outcome = "unknown"
    cause: str = ""
    mechanism: str | None = None
    change: str | None = None
    request: int | None = None
    source: int | None = None
    distance: int | None = None
    """The user's messages since it was last said."""
    times_said: int = 0
    specific: bool = False
    gist_sent: bool = False
    definition_share: float | None = None

    def put_down_to(self, found: Blame) -> "Case":
        return replace(self, mechanism=found.mechanism, cause=found.cause, change=found.change)


def flagged(past: Past, after: int) -> list[Case]:
    cases = []
    for record in past.records[after:]:
        event, case = record.payload, Case(session=past.journal.name, event=record.seq, fact="")
        if isinstance(event, kinds.Missed) and record.seq > past.expired:
            cases.append(_miss(past, replace(case, fact=event.fact), event))
        elif getattr(event, "was", event.kind) == kinds.Missed.kind:
            cases.append(replace(case, cause="the flag was erased or has expired"))
    return cases


def _miss(past: Past, case: Case, miss: kinds.Missed) -> Case:
    terms = terms_of(miss.fact)
    if not terms:
        return replace(case, cause="the fact has no words to look for")
    said = _statements(past, terms, miss.source, case.event)
    requests = [request for request in past.requests if request.seq < case.event]
    # A complaint repeats the fact, so the request that failed is the one before the complaint.
    if requests and len(said) > 1 and (last := past.question(requests[-1].seq)) in said[1:]:
        requests = [r for r in requests if said[0].seq < r.seq < last.seq] or requests
    if not requests:
        return replace(case, cause="no request came before the flag")
    record = requests[-1]
    gone = (seq for seq, e in past.all(kinds.Tombstone, case.event) if e.was == "request")
    if any(seq > record.seq for seq in gone):
        return replace(case, cause="the request was erased or has expired")
    said = [saying for saying in said if saying.seq < record.seq]
    if said:
        # Words that the flag added are in no request, however well the fact was kept.
        used = frozenset().union(*(past.keys(saying.text) for saying in said))
        terms = [term for term in terms if term.key in used] or terms
    question = past.question(record.seq)
    asked = past.keys(question.text) if question and question not in said else frozenset()
    wanted = Wanted.of(terms, asked)
    others = (s for s in past.sayings if s.seq < record.seq and s.role == "user" and s not in said)
    if any(wanted.is_in(past.keys(saying.text)) for saying in others):
        # The name also came up without the fact, so its being in the request shows nothing.
        wanted = wanted._replace(telling=False)
    case = _examine(past, case, record, wanted, said, None)
    if case.outcome == "sent":
        definition = any(saying.role == "definition" for saying in said)
        return case.put_down_to(ignored(past, record, definition=definition))
    return case


def _statements(
    past: Past, terms: list[Term], source: int | None, before: int
) -> list[PastMessage]:
    """Where a fact was said. The assistant counts only if it was the first to say it."""
    wanted = Wanted.of(terms)
    earlier = [saying for saying in past.sayings if (source or 0) <= saying.seq < before]
    found = [s for s in earlier if s.seq == source or wanted.is_in(past.keys(s.text))]
    # A name alone may be someone else's.
    found = [s for s in found if s.seq == source or wanted.topic & past.keys(s.text)] or found
    return [s for s in found if s.role != "assistant" or found[0].role == "assistant"]


def probed(past: Past, after: int) -> list[Case]:
    """A name or a number comes up again: did that turn's request hold an earlier mention?"""
    mentions: dict[str, list[PastMessage]] = {}
    returns: list[tuple[PastMessage, Term, list[PastMessage]]] = []
    for saying in past.sayings:
        if saying.role not in ("user", "assistant", "tool"):
            continue
        for key, term in {t.key: t for t in terms_of(saying.text) if is_telling(t)}.items():
            earlier = mentions.setdefault(key, [])
            far = earlier and past.turns(earlier[-1].seq, saying.seq + 1) >= _LEAST_TURNS
            if far and saying.role != "tool" and saying.seq > after:
                returns.append((saying, term, earlier.copy()))
            earlier.append(saying)
    numbers = [request.seq for request in past.requests]
    cases = []
    for saying, term, earlier in returns[-_MOST_PROBES:]:
        at = bisect_left(numbers, saying.seq) - (saying.role == "assistant")
        if 0 <= at < len(numbers) and past.question(numbers[at]) == past.question(saying.seq + 1):
            case = Case(session=past.journal.name, event=saying.seq, fact=term.text)
            sentence = [t for t in terms_of(earlier[0].text) if not t.exact]
            wanted = Wanted.of([term, *sentence])
            cases.append(_examine(past, case, past.requests[at], wanted, earlier, saying))
    return cases


def _examine(
    past: Past,
    case: Case,
    record: Record,
    wanted: Wanted,
    said: list[PastMessage],
    again: PastMessage | None,
) -> Case:
    """`again` is a mention that does not count as the request's holding the fact."""
    try:
        request = replay(past.journal, record.seq)
    except Erased:
        return replace(case, cause="the request was erased or has expired")
    case = replace(
        case,
        request=record.seq,
        source=said[0].seq if said else None,
        distance=past.turns(said[-1].seq, record.seq) if said else None,
        times_said=len(said),
        specific=wanted.specific,
        definition_share=past.share(record),
    )
    question = past.question(record.seq)
    own = again.text.strip() if again and again == question else ""
    held = [(layer, past.keys(text.replace(own, ""))) for layer, text in passages(request.body)]
    if any(wanted.is_in(has) for _, has in held) or _sent_whole(request, said):
        return replace(case, outcome="sent", cause="it was in the request")
    if not said:
        return _from_elsewhere(past, case, record, wanted)
    reasons = [_taken_out(past, request, saying, wanted) for saying in said]
    if all(reasons):
        return replace(case, outcome="taken_out", cause=f"event {said[-1].seq} was {reasons[-1]}")
    standing = [saying for saying, reason in zip(said, reasons, strict=True) if not reason]
    asked = past.keys(question.text) if question else frozenset()
    gist = any(layer != "messages" and wanted.topic_is_in(has) for layer, has in held)
    case = replace(case, outcome="never_sent", gist_sent=gist)
    return case.put_down_to(blame(Loss(past, request, wanted, standing, asked)))


def _sent_whole(request: Request, said: list[PastMessage]) -> bool:
    """This settles it even where the flag has other words than its source."""
    return any(request.explain(saying.seq).whole for saying in said)


def _taken_out(past: Past, request: Request, saying: PastMessage, wanted: Wanted) -> str | None:
    """Why a statement no longer counted at the request, if it did not."""
    record, standing = past.records[saying.seq - 1], past.standing(request.id)
    if status := standing.status(record):
        return status
    now = standing.message(record) if saying.seq in standing.strikes else None
    if now and not wanted.is_in(past.keys(words(now))):
        # If a model's choice of name struck it, that was nobody's intention.
        noted = (fact for _, e in past.all(kinds.FactsFound, request.id) for fact in e.facts)
        by_model = any(fact.event == saying.seq for fact in noted)
        return None if by_model else "replaced by a newer value"
    reason = request.explain(saying.seq).reason
    if reason in _ON_PURPOSE or saying.role in ("definition", "work"):
        return f"no longer in force ({reason})"
    return None


def _from_elsewhere(past: Past, case: Case, request: Record, wanted: Wanted) -> Case:
    """Only facts cross from one of a subject's sessions to another."""
    journal = past.journal
    subject = journal.refresh().state.subject
    for name, *_ in journal.log.sessions(subject) if subject else ():
        other = Past(Journal(journal.log, name, journal.clock))
        earlier = (s for s in other.sayings if other.records[s.seq - 1].at <= request.at)
        typed = (s for s in earlier if s.role == "user" and name != journal.name)
        if any(wanted.is_in(past.keys(saying.text)) for saying in typed):
            change = 'use Facts(scope="subject") and chat.maintain in both, with enough tokens'
            found = Blame("facts", "it was said in another of the subject's sessions", change)
            return replace(case, outcome="never_sent").put_down_to(found)
    return replace(case, cause="no earlier message has these words; give source= to flag_miss")
