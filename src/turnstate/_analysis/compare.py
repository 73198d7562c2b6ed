"""A recorded run replayed call by call: turnstate side by side with simpler strategies."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import BinaryIO

from .._base.data import dumps
from .._base.errors import OverBudget
from .._session.store import Store
from .._settings.recipe import Prices, Recipe
from .._transcripts.calls import Call
from .baselines import Limits, clear, window
from .billing import Ledger, Reported, reported
from .pricing import Cost, Priced, size
from .recording import Recording

STRATEGIES = ("append", "window", "turnstate", "clear")
LABELS = {
    "append": "Appending",
    "window": "Sliding window",
    "clear": "Clearing results",
    "turnstate": "turnstate",
}
"""In the order in which they are shown."""


@dataclass(frozen=True)
class Tally:
    """What each strategy cost and kept over some calls, under one setting."""

    calls: int
    costs: dict[str, Cost]
    held: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    ledgers: dict[str, Ledger] = field(default_factory=lambda: defaultdict(Ledger))
    refused: int = 0
    """Calls that turnstate could not fit within the limit. They are billed as the window's."""
    unpriced: Counter[str] = field(default_factory=Counter)
    """For each model without a price in dollars, its number of calls."""
    reported: Reported = field(default_factory=Reported)
    each: tuple[dict[str, Cost], ...] = ()
    """For one run, the costs of each call."""
    room: int = 0
    """For one run, the most tokens that a request could have."""

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(
            self.calls + other.calls,
            {name: self.costs[name] + other.costs[name] for name in STRATEGIES},
            {name: self.held[name] + other.held[name] for name in STRATEGIES},
            {name: self.ledgers[name] + other.ledgers[name] for name in STRATEGIES},
            self.refused + other.refused,
            self.unpriced + other.unpriced,
            self.reported + other.reported,
        )

    @property
    def in_dollars(self) -> bool:
        return self.costs["append"].dollars > 0

    def shares(self, strategy: str) -> tuple[float, float]:
        """Its tokens and its bill, as shares of those of appending."""
        own, whole = self.costs[strategy], self.costs["append"]
        tokens = own.tokens / whole.tokens if whole.tokens else 1
        return tokens, own.bill / whole.bill if whole.bill else 1

    def price(self, strategy: str) -> float:
        """As a share of appending: in dollars if every call has a price, or else of input alone."""
        if self.in_dollars and not self.unpriced:
            return self.costs[strategy].dollars / self.costs["append"].dollars
        return self.shares(strategy)[1]

    def kept(self, strategy: str) -> tuple[float, float]:
        """The shares that its requests held of what next steps used, and of what people said."""
        own, whole = self.held[strategy], self.held["append"]
        used, said = (own[kind] / whole[kind] if whole[kind] else 1 for kind in ("used", "said"))
        return used, said


NOTHING = Tally(0, dict.fromkeys(STRATEGIES, Cost()))


def replay(
    recording: Recording,
    limits: Limits,
    store: Store,
    *,
    lines: BinaryIO | None = None,
    strict: bool = False,
    tick: Callable[[], None] = lambda: None,
) -> Tally:
    """`lines` gets turnstate's requests. With `strict`, a limit that is too small is an error."""
    biller, tally, each = recording.biller, Tally(0, NOTHING.costs), []
    previous: dict[str, list[Priced]] = {name: [] for name in STRATEGIES}
    before, usage = Call(recording.run.model), Reported()
    room = refused = 0
    requests = _assembled(recording, limits, store, lines, strict)
    for number, (ours, moment) in enumerate(zip(requests, recording.moments, strict=True)):
        tick()
        call, new = moment.call, moment.new
        if not (new or previous["append"]):
            continue  # A greeting that opens a run answered no request.
        tools = recording.measurers[call.model].tools(recording.run.tools)
        said = (previous["append"] or tools) + new
        room = limits.room(said)
        sent = {"append": said, "window": window(said, room)}
        sent["turnstate"] = sent["window"] if ours is None else tools + ours
        sent["clear"] = clear((previous["clear"] or tools) + new, limits)
        if number < recording.copied:
            previous, before = sent, call
            continue
        warm, costs = _is_warm(before, call, biller.prices), {}
        for name, pieces in sent.items():
            ledger = tally.ledgers[name]
            cost = biller.charge(
                pieces,
                previous[name],
                call,
                fresh=len(new),
                warm=warm,
                output=moment.output,
                ledger=ledger,
            )
            costs[name] = replace(cost, over=int(size(pieces) > limits.room(pieces)))
            tally.held[name].update(recording.judge.held(pieces, moment.needs))
        if not biller.terms.rate_of(call, 0):
            tally.unpriced[call.model] += 1
        each.append(costs)
        refused += ours is None
        usage += reported(call, biller.prices, biller.terms)
        previous, before = sent, call
    return replace(
        tally,
        calls=len(each),
        costs={name: sum((call[name] for call in each), Cost()) for name in STRATEGIES},
        refused=refused,
        reported=usage,
        each=tuple(each),
        room=round(biller.head + biller.scale * room),
    )


def _is_warm(before: Call, call: Call, prices: Prices) -> bool:
    pause = 0 if call.time is None or before.time is None else call.time - before.time
    return call.model == before.model and pause <= prices.ttl


def _assembled(
    recording: Recording, limits: Limits, store: Store, lines: BinaryIO | None, strict: bool
) -> Iterator[list[Priced] | None]:
    """turnstate's request for each call, if it has one. The session is told nothing in advance."""
    run, begun, time = recording.run, False, None
    recipe = Recipe(budget=limits.budget, history=limits.history, prices=recording.biller.prices)
    chat = store.session(str(run.id), recipe)
    for number, (call, stretch, new, *_) in enumerate(recording.moments):
        chat.add(stretch, format=run.format, time=(time := call.time))
        if not (begun := begun or bool(new)):
            yield None
            continue
        try:
            body = chat.request(run.format, model=call.model, tools=run.tools, time=time).body
        except OverBudget as error:
            if strict:
                raise OverBudget(f"at call {number}, {error}; raise that limit") from None
            yield None
            continue
        if lines:
            lines.write(dumps({"run": run.id, "call": number, "body": body}) + b"\n")
        yield recording.measurers[call.model].messages(body)
    chat.add(recording.ending, format=run.format, time=time)
