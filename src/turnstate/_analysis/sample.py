"""A fair sample of a stream of runs, in bounded memory."""

import hashlib
import heapq
from collections.abc import Iterable
from dataclasses import dataclass

from .._transcripts.calls import read_calls
from .._transcripts.runs import Run
from .billing import Reported, Terms, reported
from .recording import call_starts, copied_calls


@dataclass(frozen=True)
class Census:
    """All the runs that were read, whether or not they were replayed."""

    runs: int
    calls: int
    reported: Reported


def sample(runs: Iterable[Run], calls: int, terms: Terms) -> tuple[list[Run], Census | None, int]:
    """Whole runs that have at least `calls` calls between them, or all of them if there are fewer.

    Each run has the same chance, and the same files always give the same sample. Also returns
    what they were chosen from, if any were left out, and their number of calls.
    """
    kept: list[tuple[int, int, int, Run]] = []
    census, held = Census(0, 0, Reported()), 0
    for number, run in enumerate(runs):
        with run.blamed():
            starts = call_starts(run) if run.inherited or not run.calls else []
        count = len(run.calls) or len(starts)
        own = read_calls(run, count)
        count -= copied_calls(run, starts)
        prices = terms.prices(run.format, own)
        usage = sum((reported(call, prices, terms) for call in own), census.reported)
        census = Census(number + 1, census.calls + count, usage)
        lot = int.from_bytes(hashlib.sha256(str(number).encode()).digest()[:8], "big")
        if count:
            heapq.heappush(kept, (lot, number, count, run))
            held += count
            while held - kept[0][2] >= calls:
                held -= heapq.heappop(kept)[2]
    chosen = [run for *_, run in sorted(kept, key=lambda entry: entry[1])]
    return chosen, census if held < census.calls else None, held
