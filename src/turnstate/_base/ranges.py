"""Sets of event numbers, written as runs."""

from collections.abc import Iterable, Sequence

Range = tuple[int, int]
"""The first and last of a run of event numbers."""


def ranges(numbers: Iterable[int]) -> list[Range]:
    runs: list[Range] = []
    for number in sorted(numbers):
        if runs and number <= runs[-1][1] + 1:
            runs[-1] = (runs[-1][0], number)
        else:
            runs.append((number, number))
    return runs


def within(number: int, runs: Iterable[Sequence[int]]) -> bool:
    return any(run[0] <= number <= run[1] for run in runs)
