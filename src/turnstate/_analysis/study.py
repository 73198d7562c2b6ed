"""Runs replayed one at a time, under one setting or several, and added up."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path

from .._base.errors import Conflict, InvalidInput
from .._session.internals import one_transaction
from .._session.store import open as open_store
from .._settings.recipe import Prices
from .._transcripts.files import writing
from .._transcripts.runs import Run, distinct
from .baselines import Limits
from .billing import Terms
from .compare import NOTHING, Tally, replay
from .exposure import Exposure, Exposures
from .recording import Recording
from .sample import Census

SWEEP = tuple(Limits(None, history) for history in (8_000, 16_000, 32_000, 64_000, 128_000))
_CHARTED = 12


@dataclass
class Replayed:
    """The figures of one run, without its messages."""

    id: str | int
    file: str
    format: str
    prices: Prices
    head: int
    exposure: dict[str, Exposure]
    tallies: dict[Limits, Tally]


@dataclass
class Study:
    totals: dict[Limits, Tally]
    runs: list[Replayed] = field(default_factory=list)
    largest: list[Replayed] = field(default_factory=list)
    """Only these keep the costs of each call."""
    exposures: Exposures = field(default_factory=Exposures)
    census: Census | None = None
    """If the runs are a sample, what they were taken from."""

    @property
    def any_total(self) -> Tally:
        """For the figures that do not depend on the setting."""
        return next(iter(self.totals.values()))

    def add(self, run: Replayed) -> None:
        for limits, tally in run.tallies.items():
            self.totals[limits] += tally
        self.runs.append(run)
        self.largest.append(run)
        self.largest.sort(key=lambda r: -next(iter(r.tallies.values())).costs["append"].tokens)
        if len(self.largest) > _CHARTED:
            least = self.largest.pop()
            least.tallies = {k: replace(tally, each=()) for k, tally in least.tallies.items()}


def study(
    runs: Iterable[Run],
    settings: Sequence[Limits],
    terms: Terms,
    *,
    requests: Path | None = None,
    store: PathLike[str] | None = None,
    tick: Callable[[], None] = lambda: None,
) -> Study:
    """`requests` and `store` need a single setting. They get everything or, on an error, nothing.

    `tick` is called for each call that is replayed.
    """
    result, strict = Study(dict.fromkeys(settings, NOTHING)), bool(requests or store)
    first = ""
    with ExitStack() as outputs:
        lines = outputs.enter_context(writing(requests)) if requests else None
        kept = outputs.enter_context(open_store(store)) if store else None
        if kept:
            outputs.enter_context(one_transaction(kept))
        taken = {session.id for session in kept.sessions()} if kept else set()
        for run in distinct(runs) if strict else runs:
            name, first = str(run.id), first or run.node.place
            if name in taken:
                raise Conflict(f"{store}: it already has a session {name!r}; use a new store")
            recording, tallies = Recording(run, terms), {}
            for limits in settings:
                with ExitStack() as scratch, run.blamed():
                    where = kept or scratch.enter_context(open_store(":memory:"))
                    tallies[limits] = replay(
                        recording, limits, where, lines=lines, strict=strict, tick=tick
                    )
            biller, exposure = recording.biller, result.exposures.add(run)
            result.add(
                Replayed(
                    run.id, run.node.file, run.format, biller.prices, biller.head, exposure, tallies
                )
            )
        if not result.any_total.calls:
            raise InvalidInput(
                f"{first or 'the input'}: no assistant message answers anything, and so there is"
                " no call to compare"
            )
        if lines:
            lines.flush()  # A full disk must show before the store commits.
    return result
