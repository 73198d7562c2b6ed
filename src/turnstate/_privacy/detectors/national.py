"""National ids, and phone numbers as they are written within a country."""

import re
import sys
from collections.abc import Collection, Iterator
from functools import cache, lru_cache
from importlib import import_module
from typing import Any

from .id_table import IDS, Id, Needs
from .phones import NOT_A_PHONE, canonical
from .sentences import says_other, whole_sentence
from .text import Found, digits_of, lead

_GAP = r"(?: ?[A-Za-z]|[ ./+-])"
# The shape of every id holds such a run, and none reaches further beyond it than the margin.
_RUN = re.compile(r"9(?:9999++(?:~9++)*+|(?:~?+9){4,}+|999(?=[A-Za-z]))".replace("~", _GAP))
_MARGIN = 10
_UNMISTAKABLE = re.compile(
    r"9(?:\.999\.999|\.9999\.9999|9{5}[ ./-]?9999[ ./-]?9999|9[A-Za-z]99 ?[A-Za-z]9"
    r"|(?<=[A-Za-z]{4}9)9{5})"
)
"""Every id that needs neither a region nor a name has one of these shapes."""
_DAY = re.compile(r"(?:19|20)\d\d[/-][01]\d[/-][0-3]\d(?:[ T]\d\d)?")
_START = r"(?<![0-9A-Za-z_$€£¥+])(?<![0-9][.,/-])(?<![0-9a-f]{4}-)"
_END = r"(?![0-9A-Za-z_%]|[./-][0-9]|-[0-9a-f]{4})"
_STARTS, _ENDS = re.compile(_START), re.compile(_END)
_SAYS_ID = re.compile(
    r"\b(?:(?:my|his|her|tax|national|personal) (?:id|number)|id (?:number|no|card)"
    r"|identi(?:ty|dade?|té)|c[eé]dula|documento|\w*ausweis\w*)\b"
)
_DATE_OR_TIME = re.compile(
    r"1[5-9]\d{8}(?:\d{3})?|(?:19|20)\d\d-?[01]\d-?[0-3]\d(?: \d\d)?"
    r"|\d+\.\d+|\d{1,3}(?:\.\d{1,3}){3}"
)
_PHONE_RUN = re.compile(r"9(?:[ .()/-]{0,3}+9){6,}+")


def _names(pattern: str) -> str:
    """A name is a whole word, except in scripts that have no spaces."""
    return rf"(?<![a-zà-ÿа-я])(?:{pattern})(?![a-zà-ÿа-я])"


_ANY_NAME = re.compile(_names("|".join(dict.fromkeys(row.names for row in IDS))))


@cache
def _named(row: Id) -> re.Pattern[str]:
    return re.compile(_names(row.names))


@lru_cache(512)
def _any_form(rows: tuple[Id, ...]) -> re.Pattern[str]:
    forms = "|".join(row.form for row in rows).replace("~", "[ ./-]?")
    # It looks ahead, so that a reading that fails its checksum hides no other.
    return re.compile(rf"{_START}(?=({forms}){_END})", re.IGNORECASE | re.ASCII)


@cache
def _expected(regions: tuple[str, ...], anywhere: bool) -> tuple[Id, ...]:
    return tuple(r for r in IDS if r.region in regions or (anywhere and r.needs is Needs.NOTHING))


@lru_cache(1024)
def _called(words: str) -> tuple[Id, ...]:
    """The ids that these words name."""
    if len(words) < 2 or not _ANY_NAME.search(words):
        return ()
    return tuple(row for row in IDS if _named(row).search(words))


def national_ids(
    text: str, shape: str, regions: Collection[str], anywhere: bool
) -> Iterator[Found]:
    """With `anywhere`, also those of other regions that are named or cannot be mistaken."""
    expected = _expected(tuple(regions), anywhere)
    # In a table or a log the same few shapes come again and again, so each is judged once.
    judged: dict[str, tuple[Id, ...]] = {}
    end = 0
    for run in _RUN.finditer(shape):
        passage = shape[end : run.end()]
        start, end = run.span()
        if (rows := judged.get(passage)) is None:
            named = _called(lead(shape, start)) if anywhere else ()
            possible = regions or named or _UNMISTAKABLE.search(passage[start - end - 4 :])
            rows = judged[passage] = expected + named if possible else ()
        if not rows or _DAY.fullmatch(text, start, end):
            continue
        window = max(start - _MARGIN, 0), end + _MARGIN + 6
        if not _any_form(rows).search(text, *window):
            continue
        for row in rows:
            for match in _any_form((row,)).finditer(text, *window):
                first, last = match.span(1)
                within = first < end and start < last <= end + _MARGIN
                if within and _is_meant(row, match[1], lead(text, first), row.region in regions):
                    compact = "".join(filter(str.isalnum, match[1])).upper()
                    if _is_valid(row.module, match[1], compact):
                        yield Found(first, last, "national_id", compact)


def _is_meant(row: Id, typed: str, words: str, listed: bool) -> bool:
    if _named(row).search(words):
        # A label after the name may be the number's own, and only a checksum can outweigh it.
        return row.needs is not Needs.WORD or not says_other(words)
    if says_other(words) or not (listed or row.needs is Needs.NOTHING):
        return False
    if _SAYS_ID.search(words):
        return True
    return row.needs is not Needs.WORD and not _DATE_OR_TIME.fullmatch(typed)


def _is_valid(name: str, typed: str, compact: str) -> bool:
    module = import_module(f"stdnum.{name}")
    if name == "cn.ric":  # Its list of birthplaces lacks some that are on people's cards.
        return bool(module.calc_check_digit(compact) == compact[-1])
    return bool(module.is_valid(compact) or module.is_valid(typed))


def local_phones(text: str, shape: str, regions: Collection[str]) -> Iterator[Found]:
    """Numbers that are in service in one of the regions, written without a country code."""
    for run in _PHONE_RUN.finditer(shape):
        first = run.start() - text.endswith("(", 0, run.start())
        typed = text[first : run.end()]
        if NOT_A_PHONE.match(typed) and len(typed) < 14:
            continue
        from phonenumbers import PhoneNumberMatcher

        for region in regions:
            for match in PhoneNumberMatcher(typed, region, max_tries=sys.maxsize):
                start, end = first + match.start, first + match.end
                whole = _STARTS.match(text, start) and _ENDS.match(text, end)
                if (
                    whole
                    and _is_complete(match.raw_string, match.number)
                    and not NOT_A_PHONE.match(match.raw_string)
                    and not says_other(whole_sentence(text, start, end, "phone"))
                ):
                    yield Found(start, end, "phone", canonical(str(match.number.national_number)))


def _is_complete(typed: str, number: Any) -> bool:
    """Whether it has its leading zero, which people leave out of mobile numbers only."""
    from phonenumbers import PhoneNumberFormat, PhoneNumberType, format_number, number_type

    dialled = digits_of(format_number(number, PhoneNumberFormat.NATIONAL))
    mobile = (PhoneNumberType.MOBILE, PhoneNumberType.FIXED_LINE_OR_MOBILE)
    return digits_of(typed).endswith(dialled) or number_type(number) in mobile
