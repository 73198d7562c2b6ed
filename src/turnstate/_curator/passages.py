"""A source cut into the passages that compete for the digest. Nothing here depends on its age."""

from msgspec import Struct

from .._base.caching import read_once
from .._tokens.meter import Meter
from . import worth
from .notes import Source, shown
from .tuning import Tuning

FIRST = ("typed", "answer", "stub")
"""The sorts that go into the digest ahead of all others."""
_REPEATABLE = 60


class Addition(Struct, gc=False):
    """What a heading or a run of lines adds to a request."""

    tokens: int
    features: set[str]
    core: "tuple[slice, int] | None" = None
    """The lines that are left when it is trimmed, and their tokens."""


class Passage(Struct, gc=False):
    """Some lines of a source; or with none, only its heading."""

    lines: tuple[int, ...]
    features: set[str]
    tokens: int
    opening: tuple[str, ...]
    extra: int
    """As the first of its source to be kept: all that it brings in, and the tokens of the rest."""
    start: int = 0
    rest: int = 0
    """The characters of the source before it, and after it."""
    words: str = ""
    """Prose that has been kept once is worth nothing again."""
    substance: float = 1
    landmark: bool = False
    under: int | None = None
    """The line that starts the definition in which it stands, without which it means little."""
    definition: Addition | None = None
    """What that line adds."""


_NOTHING = Addition(0, set())
Weighed = dict[tuple[str, ...], Addition]
"""Runs of lines that have been looked at before."""


class Passages:
    """Each part is worked out when it is first asked for, and then kept."""

    def __init__(self, source: Source, meter: Meter, tuning: Tuning, weighed: Weighed) -> None:
        self.source, self.weighed = source, weighed
        self._meter, self._tuning = meter, tuning

    @read_once
    def heading(self) -> Addition:
        source = self.source
        return Addition(self._meter.text(source.heading) + 2, worth.heading_features(source))

    @read_once
    def whole(self) -> set[str]:
        """The features of all its lines, read as one text."""
        return worth.features(self.source.lines, self.source.sort)

    @read_once
    def features(self) -> set[str]:
        """Those of the heading and of every passage."""
        return self.heading.features.union(*(passage.features for passage in self.all))

    @read_once
    def all(self) -> list[Passage]:
        source, tuning = self.source, self._tuning
        sort, heading, found = source.sort, self.heading, []
        landmarks = worth.landmarks(source) if sort in ("read", "code") else []
        starts, at, length = set(landmarks), 0, sum(map(len, source.lines))
        chars = tuning.read_passage if sort == "read" else tuning.passage
        for run in worth.passages(source, chars, starts):
            lines = tuple([shown(source, n) for n in run])
            added, start = self._weigh(lines), at
            features, tokens = added.features, added.tokens
            at += sum(map(len, lines))
            if features and sort in ("read", "output", "result") and 0 < start < at < length:
                core, tokens = added.core = added.core or self._trim(run, lines, added)
                run, lines = run[core], lines[core]
            text, under = "\n".join(lines), worth.under(source, run, landmarks)
            above = _NOTHING if under is None else self._weigh((shown(source, under),))
            found.append(
                Passage(
                    tuple(run),
                    features,
                    tokens,
                    tuple(features.union(heading.features, above.features)),
                    heading.tokens + above.tokens,
                    start,
                    max(length - at, 0),
                    # A short answer means something new each time that it is given.
                    text.strip() if sort not in FIRST or len(text) > _REPEATABLE else "",
                    worth.substance(text) if sort == "aside" else 1,
                    run[0] in starts,
                    under,
                    None if under is None else above,
                )
            )
        return found

    def prepare(self) -> int:
        """Works out all that a rebuild may ask for, and returns the tokens that were read."""
        _ = self.features, self.whole
        return sum(passage.tokens for passage in self.all)

    def _trim(self, run: list[int], lines: tuple[str, ...], whole: Addition) -> tuple[slice, int]:
        core = worth.trimmed([self.source.lines[n] for n in run], whole.features)
        same = len(lines[core]) == len(lines)
        return core, whole.tokens if same else self._meter.text("\n".join(lines[core])) + 2

    def _weigh(self, lines: tuple[str, ...]) -> Addition:
        if (known := self.weighed.get(lines)) is None:
            tokens = self._meter.text("\n".join(lines)) + 2
            known = self.weighed[lines] = Addition(tokens, worth.features(lines, self.source.sort))
        return known
