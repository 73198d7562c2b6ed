"""One recorded run, measured once and ready to be replayed under any number of limits."""

from itertools import accumulate, pairwise, takewhile
from statistics import median
from typing import Any, NamedTuple

from .._formats import history_key, split
from .._formats.parts import Text, ToolCall
from .._transcripts.calls import Call, read_calls
from .._transcripts.runs import Run
from .billing import Biller, Terms
from .loss import Judge, Needs
from .pricing import NOTES, Measurer, Priced, argument_text, size

_SCALES = 0.8, 2.0
"""Beyond these, the recorded agent did not send what its log holds, so its usage is no guide."""
_TELLING_GROWTH = 1000


class Moment(NamedTuple):
    """One model call."""

    call: Call
    stretch: Any
    """The wire data that was added since the call before."""
    new: list[Priced]
    output: int
    needs: Needs


class Recording:
    def __init__(self, run: Run, terms: Terms) -> None:
        self.run, self.judge = run, Judge()
        starts = call_starts(run)
        calls = read_calls(run, len(starts))
        self.measurers = {m: Measurer(run.format, m) for m in {call.model for call in calls}}
        stretches: list[Any] = [run.history[a:b] for a, b in pairwise([0, *starts, None])]
        stretches[0] = {**run.body, history_key(run.format): stretches[0]}
        self.ending = stretches[-1]
        self.copied = copied_calls(run, starts)
        self.moments: list[Moment] = []
        for call, (stretch, following) in zip(calls, pairwise(stretches), strict=True):
            measurer = self.measurers[call.model]
            new = measurer.messages(stretch)
            reply = takewhile(lambda p: p.role == "assistant", measurer.messages(following))
            # Some logs give the count of output from the start of a stream, which is too low.
            output = max(size(reply), (call.usage and call.usage.output) or 0)
            needs = self.judge.advance(new, _action(run.format, following))
            self.moments.append(Moment(call, stretch, new, output, needs))
        for measurer in self.measurers.values():
            measurer.author = NOTES
        self.biller = Biller(terms, terms.prices(run.format, calls), *self._calibrate(terms.head))

    def _calibrate(self, head: int | None) -> tuple[int, float]:
        """The tokens that the log leaves out, and the provider's count for each estimated token.

        The growth of the reported input gives the second. The first call then gives the first.
        """
        sizes = accumulate(size(moment.new) for moment in self.moments)
        known = [
            (tokens + size(self.measurers[call.model].tools(self.run.tools)), call.usage.input)
            for tokens, (call, *_) in zip(sizes, self.moments, strict=True)
            if call.usage and call.usage.input
        ]
        if not known:
            return head or 0, 1
        estimate, real = known[0]
        ratios = [(r - real) / (e - estimate) for e, r in known if e - estimate >= _TELLING_GROWTH]
        scale = min(max(median(ratios or [1]), _SCALES[0]), _SCALES[1])
        return max(round(real - scale * estimate), 0) if head is None else head, scale


def _action(format: str, stretch: Any) -> str:
    """What the reply that opens `stretch` gave to tools or, if it called none, what it said."""
    reply = takewhile(lambda message: message.role == "assistant", split(format, stretch))
    parts = [part for message in reply for part in message.parts]
    given = [argument_text(part) for part in parts if isinstance(part, ToolCall)]
    return "\n".join(given or [part.text for part in parts if isinstance(part, Text)])


def copied_calls(run: Run, starts: list[int]) -> int:
    """How many of its first replies another run paid for, before a rewind or a resume."""
    return sum(start < run.inherited for start in starts)


def call_starts(run: Run) -> list[int]:
    """The index of each wire message that starts a reply. In some formats a reply is several."""
    starts = []
    for index, item in enumerate(run.history):
        if any(message.role == "assistant" for message in split(run.format, [item])):
            pair = run.history[max(index - 1, 0) : index + 1]
            if index == 0 or len(split(run.format, pair)) > 1:
                starts.append(index)
    return starts
