"""What each page shows. A view takes the query, and returns the values for its template."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import Any
from urllib.parse import unquote

from .._analysis import figures
from .._analysis.wording import tag
from .._assembly.report import Omission
from .._base.errors import Erased, InvalidInput, NotFound
from .._events.kinds import KINDS, AssistantSaid, Record, Requested, UserSaid
from .._session import events
from .._session.inputs import name_of
from .._session.internals import clock_of, log_of
from .._session.memory.facts import facts_in_force
from .._session.messages.reading import seen_by_person, shown_status
from .._session.requests.request import Request
from .._session.store import Store
from .._stores.browsing import find_sessions
from .._stores.codec import microseconds
from . import body, charts, event_history, what_if
from .after_expiry import UnexpiredSession
from .charts import Series
from .memory import memory_at, typed_states

Query = Mapping[str, str]
Values = dict[str, Any]
PAGE = 50
_MOST_BLOCKS = 400
_MOST_ROWS = 20


def number(query: Query, name: str, default: int = 0) -> int:
    text = query.get(name, "").strip().lstrip("#")
    if text and not (text.isascii() and text.isdigit() and len(text) < 13):
        raise InvalidInput(f"{name} must be a whole number, not {text!r:.40}")
    return int(text) if text else default


def sessions(store: Store, query: Query) -> Values:
    search, page = query.get("q", "").strip(), max(number(query, "page"), 1)
    log, clock = log_of(store), clock_of(store)
    total, found = find_sessions(log, search, limit=PAGE, offset=(page - 1) * PAGE)
    rows, now = [], microseconds(clock())
    for name, subject, length, updated, due in found:
        with suppress(Erased):
            if due is not None and due <= now:
                UnexpiredSession(log, name, clock)
            rows.append((name, subject, length, updated))
    return {
        "rows": rows,
        "expired": len(found) - len(rows),
        "total": total,
        "q": search,
        "page": page,
        "pages": -(-total // PAGE),
    }


class Session:
    """The views of one session, as it was when this was made."""

    def __init__(self, store: Store, query: Query) -> None:
        # A form would change the line breaks in a name, so it sends the name quoted.
        name = query.get("session") or unquote(query.get("quoted", ""))
        self.name = name_of("the session id", name)
        self._unexpired = unexpired = UnexpiredSession(log_of(store), self.name, clock_of(store))
        self._query, self._log, self.head = query, unexpired.log, unexpired.head
        self.mark = "-".join(map(str, (*self.head, unexpired.standing.expired)))
        """It changes whenever a page would."""

    def tag(self, event: events.Event) -> str | None:
        return tag(event, self._unexpired.standing)

    def charts(self) -> Values:
        every = figures.points(self._log, self.head)
        points = [point for point in every if not point.side]
        if not points:
            return {"totals": None}
        bills = [
            Series("appending", "append", [p.appended_bill for p in points]),
            Series("as sent", "turnstate", [p.bill for p in points]),
        ]
        latest = [(seq, p.seq) for p in points for seq in p.rebuilds][: -_MOST_ROWS - 1 : -1]
        rebuilds = self._log.pick(self.head.id, [seq for seq, _ in latest])
        return {
            "totals": figures.totals(points),
            "side": figures.totals([point for point in every if point.side]),
            "budget": points[-1].budget,
            "tokens": charts.tokens(points),
            "others": [charts.bill(bills), charts.definition_share(points)],
            "rebuilds": [(rebuilds[seq], request) for seq, request in latest],
        }

    def timeline(self) -> Values:
        person, head = self._query.get("audience") == "user", self.head
        standing = self._unexpired.standing
        kinds = [UserSaid.kind, AssistantSaid.kind] if person else list(KINDS)

        def shown(records: Iterator[Record], most: int) -> list[events.Event]:
            everything = (
                events.event(record, shown_status(record, standing)) for record in records
            )
            return list(islice(seen_by_person(records, standing) if person else everything, most))

        def up_to(last: int, most: int) -> list[events.Event]:
            return shown(self._log.backwards(head.id, kinds, last), most)[::-1]

        first, last = number(self._query, "from"), number(self._query, "to")
        if first:
            page = shown(self._log.read(head.id, first, head.seq), PAGE)
        else:
            page = up_to(last or head.seq, PAGE)
        return {
            "events": page,
            "audience": "user" if person else None,
            "live": not (first or last),
            "older": bool(page and up_to(page[0].seq - 1, 1)),
            "newer": bool(page and up_to(head.seq, 1)[0].seq > page[-1].seq),
        }

    def _reply_request(self, records: Iterator[Record]) -> int | None:
        """The first of the conversation's own, and so not that of a side call."""
        standing = self._unexpired.standing
        asked = ((r.seq, r.payload) for r in records if shown_status(r, standing) != "side")
        return next(
            (n for n, e in asked if isinstance(e, Requested) and e.purpose == "reply"), None
        )

    def _request_up_to(self, last: int) -> int | None:
        return self._reply_request(self._log.backwards(self.head.id, [Requested.kind], last))

    def replayed(self) -> Request:
        seq = number(self._query, "n") or self._request_up_to(self.head.seq)
        if seq is None:
            raise NotFound("this session has no requests")
        return self._unexpired.request(seq)

    def request(self) -> Values:
        request = self.replayed()
        blocks, before = body.blocks(request), self._request_up_to(request.id - 1)
        earlier = None
        side = shown_status(self._unexpired.journal.fetch(request.id), self._unexpired.standing)
        if before and request.purpose == "reply" and side != "side":
            with suppress(Erased):
                earlier = self._unexpired.request(before)
        report = request.report
        omissions: dict[tuple[str, int | None], list[Omission]] = {}
        for run in sorted((*report.left_out, *report.shortened), key=lambda run: -run.first):
            omissions.setdefault((run.reason, run.by), []).insert(0, run)
        deciding = self._log.pick(self.head.id, {by for _, by in omissions if by})
        later = self._log.read(self.head.id, request.id + 1, self.head.seq)
        return {
            "request": request,
            "side": side == "side",
            "blocks": blocks,
            "skipped": range(_MOST_ROWS, len(blocks) - _MOST_BLOCKS),
            "before": before,
            "after": self._reply_request(later),
            "earlier": earlier,
            "difference": body.difference(body.blocks(earlier), blocks) if earlier else None,
            "omissions": omissions,
            "whys": {seq: getattr(r.payload, "why", None) for seq, r in deciding.items()},
        }

    def _record(self) -> Record:
        return self._unexpired.journal.fetch(number(self._query, "n", self.head.seq))

    def event(self) -> Values:
        record = self._record()
        event = events.event(record, shown_status(record, self._unexpired.standing))
        content = record.payload.for_model
        found = event_history.holders(self._log, self.head, record) if content else None
        fates = []
        for stretch in found.stretches[:_MOST_ROWS] if found else ():
            with suppress(Erased):
                fates.append((stretch, self._unexpired.request(stretch.first).explain(event)))
        data = event.data
        if isinstance(record.payload, Requested):
            del data["lists"]  # They have pieces of its body, which may have expired.
        return {
            "event": event,
            "data": data,
            "content": content,
            "fates": fates,
            "more": bool(found and len(found.stretches) > _MOST_ROWS),
            "readers": found.readers[:_MOST_ROWS] if found else [],
        }

    def memory(self) -> Values:
        seq = self._record().seq
        state = memory_at(self._unexpired, seq)
        # What other sessions share is known only as it is now.
        partial = bool(state.subject) and seq < self.head.seq
        if partial:
            state.subject = None
        items = state.work.values()
        return {
            "at": seq,
            "partial": partial,
            "entries": [item for item in items if item.is_entry],
            "plans": [item for item in items if item.sort in ("plan", "draft", "progress")],
            "states": typed_states(self._unexpired, state),
            "facts": facts_in_force(self._unexpired.journal, state),
            "lines": state.lines,
        }

    def what_if(self) -> Values:
        name, budget = self._query.get("recipe", ""), number(self._query, "budget")
        if name and name not in what_if.RECIPES:
            raise InvalidInput(f"recipe must be one of {', '.join(what_if.RECIPES)}")
        logged = what_if.logged_recipe(self._unexpired)
        history = number(self._query, "history") or None
        recipe = what_if.RECIPES[name](prices=logged.prices, history=history) if name else logged
        recipe = replace(recipe, budget=budget or recipe.budget, history=history or recipe.history)
        most = number(self._query, "requests") or what_if.REQUESTS
        values: Values = {
            "recipes": what_if.RECIPES,
            "recipe": name,
            "budget": budget or "",
            "most": most,
            "usual": recipe.budget,
            "history": history or "",
            "usual_history": recipe.history,
            "outcome": None,
        }
        if not (name or budget or history or "requests" in self._query):
            return values
        values["outcome"] = outcome = what_if.play(self._unexpired, recipe, most)
        if outcome.points:
            asked, head = set(outcome.asked), self.head._replace(seq=outcome.asked[-1])
            real = [p for p in figures.points(self._log, head) if p.seq in asked]
            sizes = Series("as sent", "append", [p.tokens for p in real])
            bills = [
                Series("as sent", "append", [p.bill for p in real]),
                Series("what if", "turnstate", [p.bill for p in outcome.points]),
            ]
            values["charts"] = [charts.tokens(outcome.points, sizes), charts.bill(bills)]
            values["totals"], values["real"] = map(figures.totals, (outcome.points, real))
        return values
