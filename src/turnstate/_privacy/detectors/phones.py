"""Phone numbers. With no checksum, a country code, a telling form or a word has to show one."""

import re
from collections.abc import Iterator

from .sentences import Reader
from .text import SAYS_OTHER, Found, digits_of

_START = r"(?<![0-9A-Za-z_$€£¥#+])(?<![0-9][.-])(?<![0-9a-f]{4}-)"
_EXTENSION = r"(?P<extension> ?(?:x|ext\.?|extension) ?[0-9]{1,6})?"
_END = r"(?![0-9A-Za-z_%]|[.:-][0-9]|-[0-9a-f]{4})"


def _form(number: str) -> re.Pattern[str]:
    return re.compile(f"{_START}(?P<number>{number}){_EXTENSION}{_END}")


_ANY = _form(r"(?:\+ ?|\(\+?(?=[0-9]{1,5}\)))?[0-9](?:(?:/|[ .()-]{0,3})[0-9]){6,14}")
_INTERNATIONAL = re.compile(
    r"(?<![0-9A-Za-z_+])(?:\(\+(?=\d{1,3}\))|\+ ?|(?<![0-9.-])00(?=[1-9]\d{0,2}[ -]))[1-9]"
)
_GROUP = re.compile(r"[ .()/-]{0,3}[0-9]{1,15}")
_TAIL = re.compile(_EXTENSION + _END)
_TELLING = _form(
    r"(?:1[ .-]?)?\([2-9]\d\d\) ?\d{3}[ .-]?\d{4}"  # North America
    r"|(?:1[ .-])?[2-9]\d\d(?:-\d{3}-|\.\d{3}\.)\d{4}"
    r"|(?<![0-9] )(?:"  # Spaces alone also part the columns of a table.
    r"[2-9]\d\d [2-9]\d\d[ -]\d{4}"
    r"|(?:\(0[1-9]\d{0,3}\) ?|0[1-9]\d{0,3}[ -])\d{3,4}[ -]\d{3,4}"  # With a trunk prefix
    r"|0[1-9]\d{0,2}(?:[ .-]\d\d){3,4}(?<=[0-9 .-]{12})"
    r"|07\d{3} ?\d{6}|0[6-8]\d{8}"  # Mobile numbers
    r"|1[3-9]\d[ -]\d{4}[ -]\d{4}"  # China
    r")(?! [1-9])"
)
NOT_A_PHONE = re.compile(
    r"\(?(?:(?:19|20)\d\d([./-])\d\d?\1\d\d?|\d\d?([./-])\d\d?\2(?:19|20)\d\d)(?![0-9./-])"  # Date
    r"|(?:(?:19|20)\d\d ?[/-] ?(?:19|20)\d\d|(?:19|20)\d\d[01]\d[0-3]\d|\+?\d+\.\d+"
    r"|\d{1,3}(?:[ .]000)+|\d{1,3}(?:\.\d{1,3}){3}|1[5-9]\d{8})\Z"
)
_NAMES = (
    r"(?:tele|cell)?phones?|tel|mobile|cell|fax|whatsapp|landline|hotline|msisdn"
    r"|t[eé]l[eé](?:fono?|foon|fone|phone)|celular|handy"
)
_SAYS_BEFORE = re.compile(
    rf"\b(?:{_NAMES})\b[^.!?\n,]{{0,30}}[\s.]*\Z"
    r"|\b(?:call(?:s|ed|ing)?|ring|dial|text(?:ed)?|sms|messages?|reach(?:ed)?|contact|answer(?:ing)?)"
    r"(?: me| us| him| her| them)?(?: back)?(?:(?: [a-z']+){0,3} (?:at|on|to|from))?:? \Z"
    r"|\b(?:(?:my|his|her|our|their|contact|home|work)(?: new)? number(?: is)?|desk|office)[:\s]+\Z"
    r"|(?:电话|電話|手机|手機|전화|هاتف|телефон).{0,8}\Z"
)
_SAYS_AFTER = re.compile(rf"[ (-]{{1,2}}(?:{_NAMES}|office|home|work)(?![\w:]| \w)", re.IGNORECASE)
_LISTED = re.compile(r" ?(?:[,/;]|,? ?or|and) ?")


def phones(
    text: str, start: int, end: int, previous: Found | None, read: Reader
) -> Iterator[Found]:
    """Those in a run of digits and separators. `previous` is the last one before the run."""
    if end - start < 7:
        return
    opening = start
    while opening > max(start - 3, 0) and text[opening - 1] in "(+ ":
        opening -= 1
    for prefix in _INTERNATIONAL.finditer(text, opening, end):
        if found := _international(text, prefix):
            yield (previous := found)
            opening = found.end
    # Read on to see an extension and where the number ends, but never into the next value.
    reach = end if text[end : end + 1].isdecimal() else end + 20
    for typed in _ANY.finditer(text, opening, reach):
        if typed.start() >= end or NOT_A_PHONE.match(typed["number"]):
            break
        listed = previous and _LISTED.fullmatch(text, previous.end, typed.start())
        words = read(text, *typed.span(), "phone")
        named = _SAYS_BEFORE.search(words) or _SAYS_AFTER.match(text, typed.end())
        if not (listed or named) or SAYS_OTHER.search(words):
            break
        yield (previous := _found(typed.start(), typed, digits_of(typed["number"])))
        opening = typed.end()
    for typed in _TELLING.finditer(text, opening, reach):
        digits, words = digits_of(typed["number"]), read(text, *typed.span(), "phone")
        if typed.start() < end and len(digits) >= 10 and not SAYS_OTHER.search(words):
            yield _found(typed.start(), typed, digits)


def _international(text: str, prefix: re.Match[str]) -> Found | None:
    """The longest reading that its country's numbering plan allows, a valid one for choice."""
    import phonenumbers

    first = end = prefix.end() - 1
    digits, readings = "", []
    while (group := _GROUP.match(text, end)) and len(digits := digits + digits_of(group[0])) <= 16:
        end = group.end()
        tail = _TAIL.match(text, end)
        if len(digits) < 8 or not tail or NOT_A_PHONE.match(text[first:end]):
            continue
        try:
            number = phonenumbers.parse("+" + digits)
        except phonenumbers.NumberParseException:
            continue
        valid = phonenumbers.is_valid_number(number)
        reason = phonenumbers.is_possible_number_with_reason(number)
        # A short signed number is more often a quantity than a number that is not in service.
        if valid or (reason == phonenumbers.ValidationResult.IS_POSSIBLE and len(digits) > 9):
            readings.append((valid, _found(prefix.start(), tail, str(number.national_number))))
    return max(readings)[1] if readings else None


def canonical(national: str) -> str:
    """It has no country code or trunk prefix: people mostly leave them out."""
    national = national.lstrip("0")
    return national.removeprefix("1") if len(national) == 11 else national


def _found(start: int, typed: re.Match[str], national: str) -> Found:
    extension = "x" + digits_of(typed["extension"]) if typed["extension"] else ""
    return Found(start, typed.end(), "phone", canonical(national) + extension)
