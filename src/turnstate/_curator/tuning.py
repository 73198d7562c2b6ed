"""The numbers that steer the standard curator.

They were tuned on recorded coding and support agents. What they say: a person's words matter most,
then what the assistant and its sub-agents concluded. An agent comes back to what it wrote far more
often than to what it read. And everything fades, ids in records most slowly.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple


class Weight(NamedTuple):
    """What the parts of one sort of note are worth."""

    heading: float = 0
    """For each token of the heading, where that says something by itself."""
    words: float = 0
    """For each token of the opening lines."""
    depth: int = 10_000
    """After this many characters, a token is worth half as much."""
    name: float = 1
    """For each id, path or other name."""
    line: float = 0
    """For each line of code."""
    halved: int = 90
    """After this many events, all of these are worth half as much."""
    share: float = 0.1
    """How much of it usually goes into a new page."""


_WEIGHTS = {
    "typed": Weight(words=2, depth=1_200, halved=2_000, share=1),
    "answer": Weight(heading=1, words=2, depth=1_200, halved=2_000, share=1),
    "stub": Weight(heading=0.5, words=1, depth=1_200, halved=600),
    "plan": Weight(words=0.6, halved=1_000, share=0.6),
    "recap": Weight(words=0.6, halved=1_000, share=0.6),
    "instructions": Weight(words=0.4, depth=4_000, name=0.2, halved=300),
    "reply": Weight(words=0.4, depth=3_000, name=0.5, halved=400, share=0.5),
    "report": Weight(heading=0.3, words=0.4, depth=6_000, name=0.5, halved=400, share=0.5),
    "aside": Weight(words=0.3, depth=3_000, name=0.3, halved=300),
    "notice": Weight(words=0.3),
    "media": Weight(heading=0.4, halved=300),
    "edit": Weight(heading=0.25, name=0, halved=200),
    "failure": Weight(heading=0.6, words=0.1, depth=200, name=0.5, halved=150),
    "receipt": Weight(heading=0.25, name=20, halved=400, share=1),
    "record": Weight(heading=0.5, name=40, halved=600, share=0.5),
    "result": Weight(heading=0.15, words=0.2, depth=200, name=1.5, line=0.3, halved=120),
    "call": Weight(words=0.15, depth=600, name=8, line=1),
    "code": Weight(words=0.02, depth=600, name=2.5, line=3, halved=250),
    "read": Weight(words=0.04, depth=100, name=1.2, line=1, halved=45),
    "output": Weight(name=0.6, line=0.3, halved=30),
}
_UNKNOWN = Weight(heading=0.15, words=0.2, depth=600)


@dataclass(frozen=True, kw_only=True)
class Tuning:
    # When a request that fits is rebuilt.
    worth_a_look: float = 0.5
    """The share of the room that it must fill."""
    read_ahead: float = 0.25
    """From this share, each request reads some steps so that the rebuild need not."""
    excess_share: float = 0.4
    cold_excess_share: float = 0.15
    least_excess: int = 2_000
    """What a rebuild must free: a share of the room, less if the cache is cold, and in tokens."""
    kept: float = 0.35
    """About this much of what leaves comes back as the digest."""

    # Shares of the room.
    fill: float = 0.7
    """What a request should come to after a rebuild, at most."""
    digest: float = 0.46
    """The most that the digest may take."""
    dialogue: float = 0.25
    """The newest messages that have no results, which stay as they are."""
    system: float = 0.15
    """System messages from the middle of the conversation."""
    live: float = 0.5
    """What was said during the turn in progress, beyond the request itself."""
    bulky: float = 0.15
    """A new result from this size is sent as a table, if it can be one."""

    # Shares of the digest.
    status: float = 0.25
    """The most that where things stand may take."""
    excerpts: float = 0.42
    """What the story leaves for excerpts, if there are any."""
    remade: float = 0.75
    """What is left of the story when it has outgrown its share, and is made again."""
    first: float = 0.5
    """What people typed goes in ahead of all else, up to this part of the story."""

    # Shares of what leaves.
    most: float = 0.6
    """The most by which the digest grows."""
    page: float = 0.12
    """A new page may have this much even if the story has had its share."""

    small: int = 1_500
    """A digest of up to this size may take most of the room, and has none to spare when remade."""
    least_story: float = 0.06
    least_excerpt: float = 0.025
    """What a token must be worth to be kept at all."""
    scarcity: int = 115_000
    """In a small room each token brings a rebuild nearer, and must be worth this over room²."""
    passage: int = 100
    read_passage: int = 80
    """Code and output, and what was only read, are kept in runs of about this many characters."""
    landmark: float = 0.5
    """What a definition or a heading adds to its passage, for showing what a file holds."""
    short_answer: int = 80
    proposal: float = 3
    """A reply that gets an answer of at most `short_answer` characters is worth this much more."""

    weights: Mapping[str, Weight] = field(default_factory=lambda: _WEIGHTS)

    def weight(self, sort: str) -> Weight:
        return self.weights.get(sort, _UNKNOWN)
