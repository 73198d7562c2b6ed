"""Checking and rebuilding between requests, as if for the model and tools of the latest one."""

from ..._assembly import cache
from ..._assembly.check import Check
from ..._assembly.check import check as check_fitting
from ..._assembly.fitting import Fitting
from ..._events.kinds import Rebuilt, Record
from ..._formats import DEFAULT_FORMAT
from ..._state.state import State
from ..._tokens.meter import Meter
from ..journal import Batch, Journal


def _fitting(journal: Journal, state: State) -> tuple[Fitting, bool]:
    last = state.asked.payload if state.asked else None
    format, model = (last.format, last.model) if last else (DEFAULT_FORMAT, "")
    meter = Meter(journal.code.count, format, model)
    tools = last.layers.get("tools", 0) if last else 0
    fitting = Fitting(state, meter, tools, journal.code.rules, journal.curator, {})
    now = journal.clock()
    return fitting, last is not None and cache.is_warm(state, meter, last.head, fitting.prices, now)


def check(journal: Journal) -> Check:
    return check_fitting(*_fitting(journal, journal.current().state))


def rebuild(batch: Batch, why: str) -> Record:
    fitting, warm = _fitting(batch.journal, batch.state)
    nothing = Rebuilt(why=why, by="application", before=fitting.tokens, after=fitting.tokens)
    return batch.add(fitting.rebuild_now(why, warm).rebuilt or nothing)
