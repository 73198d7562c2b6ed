"""The task that tests/agents gives to real agents, and the course that it takes."""

from support.provider import Say

STEPS, BUDGET = 60, 9_000
TASK = "Count the stock on every shelf, and leave shelf 99 alone."
FAILS, IS_LONG, RAMBLES = (7, 8), 11, 15
"""The steps at which a command fails, prints a great deal, and is missing from the reply."""


def listing(shelf):
    rows = 900 if shelf == IS_LONG else 25
    return "\n".join(f"shelf {shelf} bin {n} holds {shelf * n} bolts" for n in range(rows))


def script(say, last):
    for n in range(1, STEPS):
        yield Say("Let me think about that.") if n == RAMBLES else say(n, f"Shelf {n} is next.")
    yield last
