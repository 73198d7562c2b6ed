"""Identity, card and account numbers.

One random number in ten passes the Luhn check, so a checksum is not enough. A number must also have
the form of its kind, or follow words that name the kind.
"""

import re
from collections.abc import Iterator
from functools import cache

from .phones import phones
from .sentences import Reader, whole_sentence
from .text import SAYS_OTHER, Found, digits_of

_RUN = re.compile(r"9(?:[ .()/\t-]{0,3}+9){6,}+")
_DATE = re.compile(r"(?:19|20)\d\d-[01]\d-[0-3]\d(?: \d\d)?")
# Not inside a word, a decimal, a UUID or a longer code with dashes.
_START = r"(?<![0-9A-Za-z_$€£¥])(?<![0-9][.-])(?<![0-9][a-f]-)(?<![0-9a-f]{4}-)"
_END = r"(?![0-9A-Za-z_]|[.-][0-9]|-[0-9a-f]{4})"
_GAP = r"(?: ?[.-] ?|[ \t]{1,2})"


def _forms(*forms: str) -> list[re.Pattern[str]]:
    """Patterns that look ahead, so that a reading that fails its checksum hides no other."""
    return [re.compile(rf"(?=[0-9]){_START}(?=({f.replace('~', _GAP)}){_END})") for f in forms]


_ZA_IDS = _forms(r"\d\d~?\d\d~?\d\d~?\d{4}~?[012]~?\d~?\d")
_SSNS = _forms(r"\d{3}~?\d\d~?\d{4}")
_CARDS = _forms(
    r"\d{12,19}|\d{4}~\d{6}~\d{4,5}|\d{8}~\d{8}|\d{6}~\d{13}|\d{4}~\d{4}~\d{4}~\d{1,4}",
    r"(?:\d{4}~){4}\d{1,3}",
)
_ODD_GAP = r"(?:[ -]?\r?\n[ \t]{0,8}| ?[_/\xb7\u2014\u2015\u2022\u205f\u30fb] ?|[ .-])"
# It starts with a digit and only then looks behind, which makes the search several times faster.
_ODD_CARD = re.compile(
    r"[0-9](?<![0-9A-Za-z_]\d)(?<![0-9][ ./-]\d)(?<![0-9a-f]{4}-\d)\d{3}"
    rf"(?:(?:{_ODD_GAP}\d{{4}}){{3}}|{_ODD_GAP}\d{{6}}{_ODD_GAP}\d{{4,5}}){_END}"
)
_ODD_CARD_SIGN = re.compile(rf"9999{_ODD_GAP}9999(?:99)?{_ODD_GAP}9999")
_SSN_FORM = re.compile(r"\d{3}([ .-])\d\d\1\d{4}")
_ISSUED = re.compile(
    r"4\d{12}(?:\d{3}){0,2}|(?:5[0-8]|2[2-7])\d{14}|(?:6\d|35)\d{14,17}"
    r"|3[47]\d{13}|3[0689]\d{12}|(?:1800|2131)\d{11}"
)
_EPOCH = re.compile(r"1[4-9]")
_SAYS_ID = re.compile(r"\b(?:id|identity|identiteits\w*|idnommer)\b")
_SAYS_SSN = re.compile(r"\b(?:ssn|ss ?#|social\b)")
_SAYS_CARD = re.compile(
    r"\b(?:cards?|cc|ccn|pan|visa|mastercard|amex|maestro|tarjeta|carte|cartão|\w*karte|kaart)\b|卡"
)

_IBAN_START = re.compile(
    r"99(?:(?<=\b[A-Za-z]{2}99)|(?<=\b[A-Z]{2} 99))"
    r"(?=(?:[ .-]{0,2}[A-Za-z]){0,12}+(?:[ .-]{0,2}9){2}[ .A-Za-z9-]{8})",
    re.ASCII,
)


def numbers(text: str, shape: str, read: Reader) -> Iterator[Found]:
    phone = None
    for run in _RUN.finditer(shape):
        if _DATE.fullmatch(text, *run.span()):
            continue  # By far the commonest run, and no kind would take it.
        free, gaps = run.start(), []
        for found in sorted(_checked(text, run, read), key=lambda found: found.start):
            gaps.append((free, found.start))
            free = max(free, found.end)
            yield found
        for start, end in [*gaps, (free, run.end())]:
            for found in phones(text, start, end, phone, read):
                yield (phone := found)


def _checked(text: str, run: re.Match[str], read: Reader) -> Iterator[Found]:
    if run[0].count("9") < 9:
        return
    for kind, forms, fits in (
        ("za_id", _ZA_IDS, _is_za_id),
        ("card", _CARDS, _is_card),
        ("ssn", _SSNS, _is_ssn),
    ):
        # The patterns must see a little past the run, to tell where a number ends.
        spans = [
            m.span(1) for form in forms for m in form.finditer(text, run.start(), run.end() + 5)
        ]
        if (
            kind == "card"
            and run.span() not in spans
            and _SAYS_CARD.search(read(text, *run.span(), kind))
        ):
            spans.append(run.span())  # Once it is called a card, any grouping will do.
        for start, end in spans:
            typed, words = text[start:end], read(text, start, end, kind)
            if not SAYS_OTHER.search(words) and fits(typed, digits := digits_of(typed), words):
                yield Found(start, end, kind, digits)


def oddly_grouped_cards(text: str, shape: str) -> Iterator[Found]:
    """Cards that are broken over two lines, or have rarer marks between their groups."""
    if not _ODD_CARD_SIGN.search(shape):
        return
    for card in _ODD_CARD.finditer(text):
        # More line breaks than one make it a column of numbers.
        if card[0].count("\n") < 2:
            words, digits = whole_sentence(text, *card.span(), "card"), digits_of(card[0])
            if not SAYS_OTHER.search(words) and _is_card(card[0], digits, words):
                yield Found(*card.span(), "card", digits)


def _is_za_id(typed: str, digits: str, words: str) -> bool:
    # Unnamed, it needs the customary 8 or 9, and must not read as a time in milliseconds.
    if not _SAYS_ID.search(words) and (digits[11] not in "89" or _EPOCH.match(digits)):
        return False
    from stdnum import luhn
    from stdnum.exceptions import ValidationError
    from stdnum.za import idnr

    try:
        idnr.get_birth_date(digits)  # `idnr.validate` refuses the 2 that marks a refugee.
    except ValidationError:
        return False
    return luhn.is_valid(digits)


def _is_card(typed: str, digits: str, words: str) -> bool:
    if not 12 <= len(digits) <= 19 or digits[0] == "0" or typed.count(".") == 1:
        return False
    if not _ISSUED.fullmatch(digits) and not _SAYS_CARD.search(words):
        return False
    from stdnum import luhn

    return luhn.is_valid(digits)


def _is_ssn(typed: str, digits: str, words: str) -> bool:
    if _SAYS_SSN.search(words):
        return True  # There is no checksum, and a mistyped number is still nearly the real one.
    if not _SSN_FORM.fullmatch(typed):
        return False
    from stdnum.us import ssn

    return ssn.is_valid(digits)


def ibans(text: str, shape: str) -> Iterator[Found]:
    for check in _IBAN_START.finditer(shape):
        start = check.start() - (3 if text[check.start() - 1] == " " else 2)
        form = _iban_form(text[start : start + 2].upper())
        if form and (typed := form.match(text, start)):
            from stdnum import iban

            compact = "".join(filter(str.isalnum, typed[0])).upper()
            if iban.is_valid(compact, check_country=False):
                yield Found(*typed.span(), "iban", compact)


@cache
def _iban_form(country: str) -> re.Pattern[str] | None:
    """Each country has one length, which says where the number stops and the sentence goes on."""
    from stdnum import numdb

    layout = numdb.get("iban").info(country)[0][1].get("bban")
    if not layout:
        return None
    length = 2 + sum(map(int, re.findall(r"\d+", layout)))
    return re.compile(rf"..(?:[ .-]{{0,2}}[A-Za-z0-9]){{{length}}}(?![A-Za-z0-9])")
