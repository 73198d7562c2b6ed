"""A call's bill in tokens and in dollars: as the log reports it, and as a request would make it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from .._assembly.cache import usual_prices
from .._formats.price_list import list_price
from .._settings.recipe import Prices
from .._transcripts.calls import Call
from .pricing import HEAD, Cost, Priced, rates, shared_start, size

HOUR_WRITE = 2.0
"""The price of writing to a cache that lasts an hour, as a multiple of the plain price."""
OUTPUT = "Output"
PAUSES, EDITS = "Cache lost to pauses and changes of model", "Cache lost to edits"
_HOUR = 3600
_MILLION = 1e6


class Rate(NamedTuple):
    """US dollars for a million tokens."""

    input: float
    output: float


@dataclass(frozen=True, kw_only=True)
class Terms:
    """What the user says about prices. What they leave as None comes from the log."""

    read: float | None = None
    write: float | None = None
    minimum: int = Prices().minimum
    rate: Rate | None = None
    head: int | None = None
    """The tokens of instructions and tools that the log leaves out."""

    def given(self, usual: Prices) -> Prices:
        read = usual.read if self.read is None else self.read
        write = usual.write if self.write is None else self.write
        return replace(usual, read=read, write=write, minimum=self.minimum)

    def prices(self, format: str, calls: Sequence[Call]) -> Prices:
        """The cache's prices for a run with these calls."""
        if not calls:
            return self.given(Prices())
        model = Counter(call.model for call in calls).most_common(1)[0][0]
        usual = usual_prices(format, model)
        if list_price(model) is None:
            usual = Prices(ttl=usual.ttl)
        if any(call.cached_for_an_hour for call in calls):
            usual = replace(usual, ttl=_HOUR, write=HOUR_WRITE)
        return self.given(usual)

    def rate_of(self, call: Call, tokens: int) -> Rate | None:
        if self.rate:
            return self.rate
        when = {} if call.time is None else {"at": call.time}
        listed = list_price(call.model, tokens=tokens, **when)
        return Rate(listed.input, listed.output) if listed else None


@dataclass(frozen=True)
class Reported:
    """What a log says that its calls used. Calls that report no usage are left out."""

    calls: int = 0
    tokens: int = 0
    output: int = 0
    bill: float = 0
    dollars: float = 0

    def __add__(self, other: "Reported") -> "Reported":
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return Reported(*(a + b for a, b in pairs))


def reported(call: Call, prices: Prices, terms: Terms) -> Reported:
    if not (usage := call.usage) or not usage.input:
        return Reported()
    read, written, output = usage.cache_read or 0, usage.cache_write or 0, usage.output or 0
    bill = max(usage.input - read - written, 0) + prices.read * read + prices.write * written
    rate = terms.rate_of(call, usage.input) or Rate(0, 0)
    dollars = (bill * rate.input + output * rate.output) / _MILLION
    return Reported(1, usage.input, output, bill, dollars)


@dataclass
class Ledger:
    """Where a strategy's money went, by heading."""

    bill: dict[str, float] = field(default_factory=dict)
    dollars: dict[str, float] = field(default_factory=dict)

    def enter(self, heading: str, bill: float, dollars: float) -> None:
        self.bill[heading] = self.bill.get(heading, 0) + bill
        self.dollars[heading] = self.dollars.get(heading, 0) + dollars

    def __add__(self, other: "Ledger") -> "Ledger":
        both = Ledger(dict(self.bill), dict(self.dollars))
        for heading, bill in other.bill.items():
            both.enter(heading, bill, other.dollars[heading])
        return both


@dataclass(frozen=True)
class Biller:
    """Bills the requests of one run."""

    terms: Terms
    prices: Prices
    head: int
    scale: float
    """The provider's tokens for each estimated one."""

    def charge(
        self,
        request: Sequence[Priced],
        previous: Sequence[Priced],
        call: Call,
        *,
        fresh: int,
        warm: bool,
        output: int,
        ledger: Ledger,
    ) -> Cost:
        """Each heading is charged as if what was sent before were still cached.

        What the request costs beyond that is put down to the pause or the edit that lost it.
        `fresh` is the number of messages that are new since the previous call.
        """
        same = shared_start(request, previous)
        tokens = self.head + self.scale * size(request)
        if previous:
            old_head: float = self.head
        else:  # Other conversations of the same agent may have cached its instructions.
            old_head = min(self.head, (call.usage and call.usage.cache_read) or 0)
        cached = old_head + self.scale * size(request[:same])
        read, write = rates(tokens, cached, self.prices)
        bills = {HEAD: read * old_head + write * (self.head - old_head), EDITS: 0.0}
        for index, piece in enumerate(request):
            own = self.scale * piece.tokens
            moved = bool(previous) and same <= index < len(request) - fresh
            price = read if index < same or moved else write
            bills[piece.source] = bills.get(piece.source, 0) + price * own
            if moved:
                bills[EDITS] += (write - read) * own
        bills[PAUSES] = 0 if warm or not previous else (write - read) * cached
        rate = self.terms.rate_of(call, round(tokens)) or Rate(0, 0)
        for heading, bill in bills.items():
            ledger.enter(heading, bill, bill * rate.input / _MILLION)
        ledger.enter(OUTPUT, 0, output * rate.output / _MILLION)
        bill = sum(bills.values())
        dollars = (bill * rate.input + output * rate.output) / _MILLION
        return Cost(round(tokens), bill, 0, round(tokens), dollars)
