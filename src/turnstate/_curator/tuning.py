"""The numbers that steer the standard curator."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Tuning:
    # When a request that fits is rebuilt.
    worth_a_look: float = 0.5
    """The share of the room that it must fill."""
    excess_share: float = 0.4
    least_excess: int = 2_000
    """What a rebuild must free, as a share of the room and in tokens."""

    kept: float = 0.35
    kept_if_forced: float = 0.6
    """At most this much of what leaves comes back as the digest."""

    # Shares of the room.
    fill: float = 0.7
    newest: float = 0.7
    dialogue: float = 0.25
    bulky: float = 0.15
    system: float = 0.15

    # Shares of the digest's room: one new page, all pages before they are made again, and after.
    page: float = 0.5
    full: float = 0.85
    remade: float = 0.7

    scarcity: int = 115_000
    """In a small room each token of digest brings a rebuild nearer, and must be worth more."""
