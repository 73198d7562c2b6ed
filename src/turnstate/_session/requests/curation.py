"""Checking and rebuilding between requests, as if for the model and tools of the latest one."""

from ..._assembly import cache
from ..._assembly.check import Check
from ..._assembly.check import check as check_fitting
from ..._assembly.fitting import Fitting
from ..._events.kinds import Rebuilt, Record
from ..._formats import DEFAULT_FORMAT
from ..._state.gauge import Gauge
from ..._state.state import State
from ..._tokens.meter import Meter
from ..journal import Batch, Journal


def _fitting(journal: Journal, state: State) -> tuple[Fitting, bool]:
    last = state.asked.payload if state.asked else None
    format, model = (last.format, last.model) if last else (DEFAULT_FORMAT, "")
    meter = Meter(journal.code.count, format, model)
    # A request's layers are logged after what usage has taught was applied to them.
    scale = 1 if meter.exact else state.gauges.get(model, Gauge()).scale
    tools = round(last.layers.get("tools", 0) / scale) if last else 0
    fitting = Fitting(state, meter, tools, journal.code.rules, journal.curator, {})
    now = journal.clock()
    return fitting, last is not None and cache.is_warm(state, meter, last.head, fitting.prices, now)


def room_for_results(journal: Journal, state: State) -> tuple[int, Meter]:
    """The tokens that the next request can give to the results of the newest step."""
    fitting = _fitting(journal, state)[0]
    said = (entry for step in state.steps[-1:] if step.role == "assistant" for entry in step.said)
    return fitting.for_newest() - sum(map(fitting.meter.entry, said)), fitting.meter


def check(journal: Journal) -> Check:
    return check_fitting(*_fitting(journal, journal.current().state))


def rebuild(batch: Batch, why: str) -> Record:
    fitting, warm = _fitting(batch.journal, batch.state)
    nothing = Rebuilt(why=why, by="application", before=fitting.tokens, after=fitting.tokens)
    return batch.add(fitting.rebuild_now(why, warm).rebuilt or nothing)
