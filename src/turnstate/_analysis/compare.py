"""Recorded runs replayed call by call: appending, a sliding window and turnstate, side by side."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import pairwise
from os import PathLike
from pathlib import Path
from typing import Any, BinaryIO

from .._base.data import dumps
from .._base.errors import Conflict, OverBudget
from .._formats import history_key, split
from .._session.chat import Chat
from .._session.internals import one_transaction
from .._session.store import open as open_store
from .._settings.recipe import Prices, Recipe
from .._transcripts.files import writing
from .._transcripts.runs import Run, require_distinct
from .yardstick import Cost, Priced, Yardstick, cost, size

STRATEGIES = ("append", "window", "turnstate")
LABELS = {"append": "Appending", "window": "Sliding window", "turnstate": "turnstate"}


@dataclass(frozen=True)
class Tally:
    """What each strategy cost over some calls."""

    calls: int
    costs: dict[str, Cost]
    each: tuple[dict[str, Cost], ...] = ()
    """For one run, the costs of each call."""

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
    budget: int,
    prices: Prices,
    *,
    requests: Path | None = None,
    store: PathLike[str] | None = None,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> list[Tally]:
    """A tally for each run. `requests` and `store` get everything or, after an error, nothing."""
    recipe = Recipe(budget=budget, prices=prices)
    if requests or store:
        require_distinct(runs)
    starts = [call_starts(run) for run in runs]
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
        for run, calls in zip(runs, starts, strict=True):
            with ExitStack() as scratch, run.blamed():
                where = kept or scratch.enter_context(open_store(":memory:"))
                tally, each = NOTHING, []
                chat = where.session(str(run.id), recipe)
                for call in _replay(run, calls, chat, budget, prices, lines):
                    tally += call
                    each.append(call.costs)
                    progress(done := done + 1, total)
                tallies.append(Tally(tally.calls, tally.costs, tuple(each)))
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


def _replay(
    run: Run, calls: list[int], chat: Chat, budget: int, prices: Prices, lines: BinaryIO | None
) -> Iterator[Tally]:
    """Before each call, the session is given only what was said up to that call."""
    key, yardstick = history_key(run.format), Yardstick(run.format, run.model)
    stretches: list[Any] = [run.history[a:b] for a, b in pairwise([0, *calls, len(run.history)])]
    stretches[0] = {**run.body, key: stretches[0]}
    tools = yardstick.tools(run.tools)
    said: list[Priced] = []
    previous: dict[str, list[Priced]] = {name: [] for name in STRATEGIES}
    for number, stretch in enumerate(stretches[:-1]):
        chat.add(stretch, format=run.format)
        said += yardstick.messages(stretch)
        if not said:
            continue  # A greeting that opens a run answered no request.
        try:
            body = chat.request(run.format, model=run.model, tools=run.tools).body
        except OverBudget as error:
            raise OverBudget(f"at call {number}, {error}; raise the budget") from None
        if lines:
            lines.write(dumps({"run": run.id, "call": number, "body": body}) + b"\n")
        sent = {
            "append": tools + said,
            "window": tools + window(said, budget - size(tools)),
            "turnstate": tools + yardstick.messages(body),
        }
        yield Tally(1, {name: cost(sent[name], previous[name], budget, prices) for name in sent})
        previous = sent
    chat.add(stretches[-1], format=run.format)


def window(said: list[Priced], room: int) -> list[Priced]:
    """All up to the first user message, and the newest whole steps that fit; at least one."""
    first = next((i for i, piece in enumerate(said) if piece.role == "user"), -1) + 1
    room -= size(said[:first])
    start = None
    for index in reversed(range(first, len(said))):
        room -= said[index].tokens
        if room < 0 and start is not None:
            return said[:first] + said[start:]
        if said[index].role == "assistant":
            start = index
    return said
