"""Finds numbers, dates, times and ids, and gives every spelling of a value the same key."""

import re
from collections.abc import Iterator
from typing import NamedTuple

MONTHS = re.findall(
    r"\w+", "january february march april may june july august september october november december"
)
_SMALL = re.findall(
    r"\w+",
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen",
)
_TENS = re.findall(r"\w+", "twenty thirty forty fifty sixty seventy eighty ninety")
_ORDINALS = re.findall(r"\w+", "first second third fourth fifth sixth seventh eighth ninth tenth")
_VALUES = {
    **{word: n for n, word in enumerate(_SMALL)},
    **{word: 20 + 10 * n for n, word in enumerate(_TENS)},
    **{word: n + 1 for n, word in enumerate(_ORDINALS)},
    **{digit: n for n, digit in enumerate("零一二三四五六七八九")},
    "两": 2,
    "兩": 2,
    "twice": 2,
}
_SCALES = {"dozen": 12, "hundred": 100, "thousand": 1000, "k": 1000, "million": 10**6}
_SCALES |= {"billion": 10**9, "十": 10, "百": 100, "千": 1000, "万": 10**4, "萬": 10**4}
_SCALES |= {"亿": 10**8, "億": 10**8}
_CURRENCIES = {"$": "$", "dollar": "$", "buck": "$", "usd": "$", "€": "€", "euro": "€"}
_CURRENCIES |= {"eur": "€", "£": "£", "gbp": "£", "%": "%", "percent": "%"}

_MONTH = "(?:" + "|".join(f"{m[:3]}(?:{m[3:]})?" for m in MONTHS) + "|sept)"
_WORD = "(?:" + "|".join([*_SMALL, *_TENS, *_ORDINALS, "twice"]) + r")\b"
_SCALE = r"(?:dozen|hundred|thousand|million|billion)\b"
_HAN = "[零一二三四五六七八九两兩十百千万萬亿億]"
_DAY = r"\d{1,2}(?:st|nd|rd|th)?\b(?!:\d)"
_HOUR = rf"(?:\d{{1,2}}|{'|'.join(_SMALL[1:13])})"
_HALF = r" ?(?:[ap]\.?m\b|(?:o.clock )?in the (?:morning|afternoon|evening))"
_NUMBER = re.compile(
    rf"""(?P<iso>\b\d{{4}}[-/]\d\d?[-/]\d\d?(?:T|\b))
    |(?P<han_date>(?:\d\d?|{_HAN}{{1,2}})月(?:\d\d?|{_HAN}{{1,3}})[日号號])
    |\b(?:(?P<date>{_MONTH}\.?[ ](?:the[ ])?{_DAY}|{_DAY}[ ](?:of[ ])?{_MONTH}\b)
      |(?P<time>(?:(?:half|quarter)[ ]past[ ])?
        {_HOUR}(?::\d\d){{0,2}}(?:{_HALF.replace(" ", "[ ]")})|\d\d?(?::\d\d){{1,2}}\b)
      |(?P<phone>\d{{2,4}}(?:-\d{{2,4}}){{1,3}}-\d{{3,4}}\b)
      |(?P<digits>\d{{1,15}}(?:,\d{{3}}){{0,5}}(?:\.\d{{1,9}})?
        (?:[ ]{_SCALE}|k\b|[百千万萬亿億]|(?:st|nd|rd|th|s|kg|km|lbs?|[gm]b|mg|ml|h)?\b))
      |(?P<id>[a-z_]*+\d\w*+)
      |(?P<words>(?:{_WORD}|{_SCALE})(?:(?:[ ]|-){_SCALE}(?:[ ](?:and[ ])?{_WORD})?
        |(?<=ty)[ -]{_WORD}){{0,8}}))
    |(?P<clock>(?<=T)\d\d:\d\d(?::\d\d)?)
    |(?P<han>{_HAN}{{1,16}})""",
    re.I | re.X | re.A,
)
_UNIT = re.compile(r" ?(%|€|percent|dollar|buck|usd|euro?|gbp)", re.I)
# Words that are as often a pronoun or a turn of speech: they back a number, and claim none.
_LOOSE = {"one", "first", "second", "一", "十", "千万", "万一"}


class Number(NamedTuple):
    start: int
    end: int
    kind: str  # "number", "year", "date", "time", "id", "loose", or a currency's sign
    key: str
    also: tuple[str, ...] = ()  # the less exact values that this one bears out


def numbers(text: str) -> Iterator[Number]:
    for match in _NUMBER.finditer(text):
        said, (start, end) = match[0].lower(), match.span()
        parts = re.findall(r"\d+", said)
        match match.lastgroup:
            case "iso":
                yield Number(start, start + 4, "year", f"#{parts[0]}")
                yield Number(start + 5, end, "date", *date(int(parts[1]), int(parts[2])))
            case "han_date":
                month, day = (int(_value(part)) for part in said[:-1].split("月"))
                yield Number(start, end, "date", *date(month, day))
            case "date":
                month = next(n for n, name in enumerate(MONTHS, 1) if name[:3] in said)
                yield Number(start, end, "date", *date(month, int(parts[0])))
            case "time" | "clock":
                yield Number(start, end, "time", *_time(said))
            case "phone":
                whole = "#" + "".join(parts).lstrip("0")
                yield Number(start, end, "id", whole, tuple(f"#{int(p)}" for p in parts))
            case "id":
                pieces = re.findall(r"[a-z]+|\d+", said)
                also = tuple(f"#{p.lstrip('0')}" if p.isdigit() else p for p in pieces)
                yield Number(start, end, "id", "#" + said, also)
            case _:
                unit = _UNIT.match(text, end)
                sign = _CURRENCIES.get(unit[1].lower() if unit else text[start - 1 : start])
                kind = sign or ("loose" if said in _LOOSE else "number")
                if not sign and re.fullmatch(r"(?:19|20)\d\d", said):
                    kind = "year"
                key = "#" + f"{_value(said):.9f}".rstrip("0").rstrip(".")
                if said in _ORDINALS or re.search(r"\d(?:st|nd|rd|th)$", said):
                    yield Number(start, end, kind, key + "th", (key,))
                else:
                    yield Number(start, unit.end() if unit else end, kind, key)


def date(month: int, day: int) -> tuple[str, tuple[str, ...]]:
    return f"#{month}/{day}", (f"#{day}th", *MONTHS[month - 1 : month])


def _time(said: str) -> tuple[str, tuple[str, ...]]:
    past, _, said = said.rpartition(" past ")
    parts = re.findall(r"\d+", said)
    hour = int(parts[0]) if parts else _VALUES.get(re.split(r"\W|[ap]\.?m", said)[0], 0)
    minute = parts[1] if len(parts) > 1 else {"half": "30", "quarter": "15"}.get(past, "00")
    if re.search(r"p\.?m|afternoon|evening", said):
        hour = hour % 12 + 12
    elif re.search(r"a\.?m|morning", said):
        hour %= 12
    elif hour <= 12:  # Said without its half of the day, so it bears out either.
        return f"#{hour}:{minute}?", (f"#{hour}:{minute}", f"#{hour % 12 + 12}:{minute}")
    plain = hour % 12 or 12
    return f"#{hour}:{minute}", (f"#{plain}:{minute}?", *([f"#{plain}"] if minute == "00" else []))


def _value(said: str) -> float:
    parts = re.findall(r"[\d.]+|[a-z]+|\w", said.replace(",", ""))
    total = group = last = 0.0
    for part in parts:
        if (scale := _SCALES.get(part, 0)) >= 10**4:
            total, group, last = total + ((group + last) or 1) * scale, 0, 0
        elif scale:
            group, last = group + (last or 1) * scale, 0
        elif part[0].isdigit():
            last = float(part)
        elif part in _VALUES:  # Han digits in a row are positional, as in a year.
            last = last * (1 if part.isascii() else 10) + _VALUES[part]
    return total + group + last
