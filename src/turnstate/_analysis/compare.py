"""Recorded runs replayed call by call: turnstate side by side with simpler strategies."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from itertools import pairwise
from os import PathLike
from pathlib import Path
from typing import Any, BinaryIO

from .._assembly.cache import usual_prices
from .._base.data import dumps
from .._base.errors import Conflict, OverBudget
from .._formats import history_key, split
from .._session.chat import Chat
from .._session.internals import one_transaction
from .._session.store import open as open_store
from .._settings.recipe import Prices, Recipe
from .._transcripts.calls import Call, read_calls
from .._transcripts.files import writing
from .._transcripts.runs import Run, require_distinct
from .baselines import Limits, clear, window
from .pricing import Cost, Measurer, Priced, cost

STRATEGIES = ("append", "window", "turnstate", "clear")
LABELS = {
    "append": "Appending",
    "window": "Sliding window",
    "clear": "Clearing results",
    "turnstate": "turnstate",
}
"""In the order in which they are shown."""
HOUR_WRITE = 2.0
"""The price of writing to a cache that lasts an hour, as a multiple of the plain price."""
_HOUR = 3600


@dataclass(frozen=True)
class Tally:
    """What each strategy cost over some calls."""

    calls: int
    costs: dict[str, Cost]
    each: tuple[dict[str, Cost], ...] = ()
    """For one run, the costs of each call."""
    room: int = 0
    """For one run or call, the most tokens that a request could have."""
    prices: Prices | None = None
    """For one run, those that it was billed at."""

    def __add__(self, other: "Tally") -> "Tally":
        costs = {name: self.costs[name] + other.costs[name] for name in STRATEGIES}
        return Tally(self.calls + other.calls, costs)

    def shares(self, strategy: str) -> tuple[float, float]:
        """Its tokens and its bill, as shares of those of appending."""
        own, whole = self.costs[strategy], self.costs["append"]
        tokens = own.tokens / whole.tokens if whole.tokens else 1
        return tokens, own.bill / whole.bill if whole.bill else 1


NOTHING = Tally(0, dict.fromkeys(STRATEGIES, Cost()))


def compare(
    runs: Sequence[Run],
    limits: Limits,
    prices: Prices,
    *,
    hour_write: float = HOUR_WRITE,
    requests: Path | None = None,
    store: PathLike[str] | None = None,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> list[Tally]:
    """A tally for each run. `requests` and `store` get everything or, after an error, nothing.

    `hour_write` takes the place of `prices.write` for a run that was cached for an hour.
    """
    if requests or store:
        require_distinct(runs)
    starts = [call_starts(run) for run in runs]
    recorded = [read_calls(run, len(at)) for run, at in zip(runs, starts, strict=True)]
    done, total = 0, sum(map(len, starts))
    if not total:
        raise runs[0].node.error("there is no assistant message, and so no call to compare")
    tallies = []
    with ExitStack() as outputs:
        lines = outputs.enter_context(writing(requests)) if requests else None
        kept = outputs.enter_context(open_store(store)) if store else None
        if kept:
            outputs.enter_context(one_transaction(kept))
            taken = {session.id for session in kept.sessions()}
            if clash := next((str(run.id) for run in runs if str(run.id) in taken), None):
                raise Conflict(f"{store}: it already has a session {clash!r}; use a new store")
        for run, at, calls in zip(runs, starts, recorded, strict=True):
            with ExitStack() as scratch, run.blamed():
                where = kept or scratch.enter_context(open_store(":memory:"))
                tally, each, room = NOTHING, [], 0
                billed = _prices_for(run, calls, prices, hour_write)
                recipe = Recipe(budget=limits.budget, history=limits.history, prices=billed)
                chat = where.session(str(run.id), recipe)
                for call in _replay(
                    run, dict(zip(at, calls, strict=True)), chat, limits, billed, lines
                ):
                    tally, room = tally + call, call.room
                    each.append(call.costs)
                    progress(done := done + 1, total)
                tallies.append(Tally(tally.calls, tally.costs, tuple(each), room, billed))
        if lines:
            lines.flush()  # A full disk must show before the store commits.
    return tallies


def call_starts(run: Run) -> list[int]:
    """The index of each wire message that starts a reply. In some formats a reply is several."""
    starts = []
    for index, item in enumerate(run.history):
        if any(message.role == "assistant" for message in split(run.format, [item])):
            pair = run.history[max(index - 1, 0) : index + 1]
            if index == 0 or len(split(run.format, pair)) > 1:
                starts.append(index)
    return starts


def _prices_for(run: Run, calls: list[Call], prices: Prices, hour_write: float) -> Prices:
    if any(call.cached_for_an_hour for call in calls):
        return replace(prices, ttl=_HOUR, write=hour_write)
    return replace(prices, ttl=usual_prices(run.format, calls[0].model).ttl) if calls else prices


def _is_warm(before: Call, call: Call, prices: Prices) -> bool:
    pause = 0 if call.time is None or before.time is None else call.time - before.time
    return call.model == before.model and pause <= prices.ttl


def _replay(
    run: Run,
    calls: dict[int, Call],
    chat: Chat,
    limits: Limits,
    prices: Prices,
    lines: BinaryIO | None,
) -> Iterator[Tally]:
    """Before each call, the session is given only what was said up to that call.

    `calls` has each call under the index of its reply.
    """
    key = history_key(run.format)
    stretches: list[Any] = [run.history[a:b] for a, b in pairwise([0, *calls, len(run.history)])]
    stretches[0] = {**run.body, key: stretches[0]}
    measurers = {call.model: Measurer(run.format, call.model) for call in calls.values()}
    previous: dict[str, list[Priced]] = {name: [] for name in STRATEGIES}
    before = Call(run.model)
    for number, (call, stretch) in enumerate(zip(calls.values(), stretches, strict=False)):
        chat.add(stretch, format=run.format, time=call.time)
        measurer = measurers[call.model]
        tools, new = measurer.tools(run.tools), measurer.messages(stretch)
        if not (new or previous["append"]):
            continue  # A greeting that opens a run answered no request.
        try:
            body = chat.request(run.format, model=call.model, tools=run.tools, time=call.time).body
        except OverBudget as error:
            raise OverBudget(f"at call {number}, {error}; raise that limit") from None
        if lines:
            lines.write(dumps({"run": run.id, "call": number, "body": body}) + b"\n")
        said = (previous["append"] or tools) + new
        sent = {
            "append": said,
            "window": window(said, limits.room(said)),
            "turnstate": tools + measurer.messages(body),
            "clear": clear((previous["clear"] or tools) + new, limits),
        }
        cached = previous if _is_warm(before, call, prices) else {}
        yield Tally(
            1,
            {
                name: cost(pieces, cached.get(name, ()), limits.room(pieces), prices)
                for name, pieces in sent.items()
            },
            room=limits.room(said),
        )
        previous, before = sent, call
    chat.add(stretches[-1], format=run.format, time=before.time)
