"""What a passage holds that a later step could need, and how likely that is."""

import re
from bisect import bisect_right
from collections.abc import Container, Iterable, Iterator, Sequence

from .excerpt import LANDMARK
from .names import names
from .notes import GAP, PROSE, Source

WRITTEN, READ = "\n", "\r"
"""These start a feature that is a line of code. Other features are names."""

_SHORTEST_LINE = 20
_CODE = re.compile(r"[(){}=;\[\]`#]|^\s|//")
_VALUE = re.compile(r"[\d/@]|^[A-Z]+$")
_TIMESTAMP = re.compile(r"\d{4}-\d\d-\d\dT")
_PARAGRAPH = 300
_LONGEST_DEFINITION = 150

# An agent that thinks aloud mostly says what it is about to look at. These signs are English, and
# only shift the order: text in another language is ranked by its place and its names.
_ABOUT_TO_LOOK = re.compile(
    r"\W*(?:(?:now|first|next|so|ok|okay|good|great|perfect|also|then|but)\W+)*"
    r"(?:let me|let's|i'll|i will|i need to|i should|i want to)\s+(?:\w+\s+)?"
    r"(?:check|look|read|see|search|find|run|verify|examine|inspect|view|try|start|explore|grep)\b",
    re.IGNORECASE,
)
_GUESS = re.compile(
    r"\?\s*$|^\W*(?:maybe|perhaps|wait|hmm|if|unless|i apologi[sz]e)\b", re.IGNORECASE
)
_FINDING = re.compile(
    r"\b(?:because|since|so that|means|confirm\w*|cause[sd]?|issue|problem|bug|fix\w*|fail\w*"
    r"|pass(?:e[sd]|ing)?|instead|must|should|need|cannot|never|only|already|not)\b|n't\b",
    re.IGNORECASE,
)


def features(lines: Sequence[str], sort: str) -> set[str]:
    """What these lines hold that a later step might reuse: their names, and whole lines of code."""
    text = "\n".join(lines)
    named = names(text)
    if sort == "record":
        # Neither the keys of a record nor its timestamps are what later calls are made of.
        values = filter(_VALUE.search, named)
        return {name for name in values if f"{name}=" not in text and not _TIMESTAMP.match(name)}
    found = set(named)
    if sort not in PROSE:
        code: Iterable[str] = lines if sort == "code" else filter(_CODE.search, lines)
        mark = WRITTEN if sort in ("code", "call") else READ
        found.update([mark + line for line in map(str.strip, code) if len(line) >= _SHORTEST_LINE])
    return found


def covers(held: set[str]) -> set[str]:
    """What the agent wrote makes a reading of it needless, but not the other way round: the
    reading is the first to go."""
    return held | {READ + feature[1:] for feature in held if feature[0] == WRITTEN}


def heading_features(source: Source) -> set[str]:
    return set(names(source.heading.partition(" ")[2]))


def landmarks(source: Source) -> list[int]:
    """The lines that start a definition or a section."""
    return [n for n, line in enumerate(source.lines) if LANDMARK.match(line)]


def under(source: Source, run: Sequence[int], starts: Sequence[int]) -> int | None:
    """The nearest of `starts` above an indented passage."""
    place = bisect_right(starts, run[0]) - 1
    if place < 0 or starts[place] == run[0] or source.lines[run[0]][:1] not in (" ", "\t"):
        return None
    return starts[place] if run[0] - starts[place] < _LONGEST_DEFINITION else None


def passages(source: Source, chars: int, starts: Container[int]) -> Iterator[list[int]]:
    """Runs of lines that read as a whole. They end at a blank line where one is near."""
    limit = (
        0 if source.sort in ("record", "aside") else _PARAGRAPH if source.sort in PROSE else chars
    )
    run: list[int] = []
    size = 0
    for n, line in enumerate(source.lines):
        blank = not line.strip()
        if run and (
            line == GAP or n in starts or size + len(line) > (limit / 3 if blank else limit)
        ):
            yield run
            run, size = [], 0
        if not blank and line != GAP:
            run.append(n)
            size += len(line)
    if run:
        yield run


def trimmed(lines: Sequence[str], found: set[str]) -> slice:
    """Without the long lines at either end that hold nothing of note."""

    def matters(line: str) -> bool:
        return len(line) < 30 or READ + line.strip() in found or any(name in line for name in found)

    first = next((i for i, line in enumerate(lines) if matters(line)), 0)
    last = next((i for i in range(len(lines), first, -1) if matters(lines[i - 1])), None)
    return slice(first, last)


def substance(sentence: str) -> float:
    """How much more or less than the usual sentence one of the assistant's asides says."""
    if _ABOUT_TO_LOOK.match(sentence):
        return 0.15
    if _GUESS.search(sentence):
        return 0.4
    if sentence[0] in " \t`" and sentence[-1] not in ".: ":
        return 0.2  # Quoted code.
    return 1.5 if _FINDING.search(sentence) else 1
