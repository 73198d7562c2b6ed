"""What a message or a query says beyond its terms: dates, and signs of being worth finding.

Apart from question marks and dates in figures, these know English only. In another language they
find nothing, and rank nothing up or down.
"""

import re
from datetime import date, timedelta

ASKS, PERSONAL, SPECIFIC, DATED = 1, 2, 4, 8
_SIGNS = {
    ASKS: re.compile("[?\uff1f\u061f]"),
    PERSONAL: re.compile(r"\b(?:i|me|my|we|our)\b", re.I),
    # A figure, or a name that is not just the listener's at the end of a greeting.
    SPECIFIC: re.compile(r"\d|(?<=[a-z] )(?<![Hh]ey )(?<![Hh]i )(?<!hanks )[A-Z]\w"),
    DATED: re.compile(
        r"\b(?:yesterday|today|tonight|tomorrow|last|next|ago|recently|lately"
        r"|(?:weekend|week|month|year)s?)\b",
        re.I,
    ),
}
_WHEN = re.compile(
    r"\b(?:when (?:d[io]|w[aei]|is|are|ha)|how long|(?:what|which) (?:da|month|year))", re.I
)
_READ = 2_000
"""Characters, from the start."""


def cues(text: str) -> int:
    return sum(cue for cue, sign in _SIGNS.items() if sign.search(text, 0, _READ))


def asks_when(query: str) -> bool:
    return bool(_WHEN.search(query, 0, _READ))


_NAMES = "january february march april may june july august september october november december"
_MONTHS = {
    spelling: number
    for number, name in enumerate(_NAMES.split(), 1)
    for spelling in (name, name[:3])
}
_DAY = r"(\d{1,2})(?:st|nd|rd|th)?\b"
_WRITTEN = re.compile(
    rf"(?:\b{_DAY} (?:of )?)?\b({'|'.join(_MONTHS)})\b(?: {_DAY})?(?:,? ?(\d{{4}})\b)?", re.I | re.A
)
_NUMERIC = re.compile(r"(?<!\d)(\d{4})[-/年](\d{1,2})(?:[-/月](\d{1,2}))?(?!\d)")
_TOLD_WITHIN = 8
"""Days. People tell of a thing some time after it happened."""


def _date_term(month: int, day: int = 0, year: int = 0) -> str:
    # No word gives a term with this mark in it.
    return f"§{year:04}{month:02}{day:02}"


def date_terms(day: date) -> list[str]:
    """The terms of a message that was said on `day`."""
    return [_date_term(day.month, d, y) for d in (0, day.day) for y in (0, day.year)]


def periods(query: str) -> list[list[str]]:
    """For each date in a query, sets of date terms: the date itself, and the time soon after."""
    dates = [(int(y), int(m), int(d or 0)) for y, m, d in _NUMERIC.findall(query, 0, _READ)]
    for found in _WRITTEN.finditer(query, 0, _READ):
        before, name, after, year = found.groups()
        # Alone, "may" and "mar" are other words.
        if before or after or year or (len(name) > 3 and name.istitle()):
            dates.append((int(year or 0), _MONTHS[name.lower()], int(before or after or 0)))
    sets = []
    for year, month, day in dates[:4]:
        try:
            start = date(year or 2000, month, day or 28)
            days = [start + timedelta(n) for n in range(-1, _TOLD_WITHIN + 1)]
        except (ValueError, OverflowError):
            continue
        exact = _date_term(month, day, year)
        sets += [[exact], [exact, *(_date_term(d.month, d.day, year and d.year) for d in days)]]
    return sets
