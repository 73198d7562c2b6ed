"""Finding values that the application has named, of which only keyed hashes are kept.

Text and values are both cut into words and joined again without case, accents or spacing. A stretch
of whole words that has a value's length is hashed, and compared.
"""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache
from hashlib import blake2s
from itertools import accumulate

from .._base.data import encodable
from .._base.errors import InvalidInput
from .._events.kinds import KnownValue
from .detectors.decoding import INVISIBLE
from .detectors.text import Found, fold

_LONGEST = 300
_UNSPACED = (
    r"\u0e00-\u0fff\u1000-\u109f\u1100-\u11ff\u1780-\u17ff\u3041-\u30fa\u30fc-\u31ff\u3400-\u9fff"
    r"\uac00-\ud7ff\uf900-\ufaff\uff66-\uff9f\U00020000-\U0003ffff"
)
"""Scripts in which a word may touch the next, so that each character counts as one."""
_SPACING = r"\s,.'_/#\u2018\u2019\xb7\u30fb\u3001-"
_ASCII_WORD = re.compile(rf"[a-z0-9]+|[^{_SPACING}]")
"""The same as `_word` for lower-case ASCII, and faster."""
_ACCENTS = {**dict.fromkeys(range(0x300, 0x370)), ord("\u0131"): "i"}


@cache
def _word() -> re.Pattern[str]:
    """A word with its marks, or any other character that is not spacing."""
    marks = "".join(c for c in map(chr, range(0x300, 0xE00)) if unicodedata.category(c)[0] == "M")
    letters = rf"[^\W_{_UNSPACED}]"
    return re.compile(rf"{letters}++(?:[{marks}]++{letters}*+)*+|[^{_SPACING}]")


def _plain(word: str) -> str:
    if word.isascii():
        return word.lower()
    return encodable(unicodedata.normalize("NFKD", word).casefold().translate(_ACCENTS))


def _digest(salt: str, plain: str) -> str:
    return blake2s(plain.encode(), key=salt.encode()[:32], digest_size=6).hexdigest()


def checked(known: object) -> list[tuple[str, str]]:
    """The kind and text of each value. No error quotes a value, since errors get logged."""
    if not isinstance(known, Mapping):
        raise InvalidInput('known must be a dict such as {"name": "Ada Lovelace"}')
    pairs = []
    for kind, given in known.items():
        values = given if isinstance(given, list | tuple) else [given]
        if not isinstance(kind, str) or not re.fullmatch(r"[A-Za-z][A-Za-z0-9_ -]{0,29}", kind):
            raise InvalidInput('each key of known must be a short English label, such as "name"')
        for value in values:
            if not isinstance(value, str | None):
                raise InvalidInput(f"known[{kind!r}] must be a string or a list of strings")
            if value and len(value) > _LONGEST:
                raise InvalidInput(f"known[{kind!r}] is longer than {_LONGEST} characters")
            if value and value.strip():  # A customer's record may have empty fields.
                if sum(map(str.isalnum, value)) < 2:
                    raise InvalidInput(f"known[{kind!r}] must have at least two letters or digits")
                pairs.append((kind, value))
    return pairs


def hashed(kind: str, value: str, salt: str) -> KnownValue:
    words = _word().findall(fold(INVISIBLE.sub("", value)))
    plain = "".join(map(_plain, words))
    one_word = len(words) == 1 and not any(map(str.isdecimal, plain))
    return KnownValue(
        label=kind, salt=salt, length=len(plain), digest=_digest(salt, plain), one_word=one_word
    )


def find_known(text: str, known: Sequence[KnownValue]) -> list[tuple[Found, KnownValue]]:
    """Every mention, including those that lie within a longer one."""
    text = fold(text)
    if text.isascii():
        plain = _ASCII_WORD.findall(text.lower())
    else:
        plain = list(map(_plain, _word().findall(text)))
    joined, places = "".join(plain), list(accumulate(map(len, plain), initial=0))
    edges = set(places)
    alike: dict[tuple[str, int, bool], dict[str, KnownValue]] = defaultdict(dict)
    for value in known:
        alike[value.salt, value.length, value.one_word][value.digest] = value
    hits = []
    for (salt, length, one_word), values in alike.items():
        if one_word:  # "Alan" is not in "a LAN".
            starts = [at for at, word in zip(places, plain, strict=False) if len(word) == length]
        else:
            starts = [at for at in places if at + length in edges]
        digests = {s: _digest(salt, s) for s in {joined[at : at + length] for at in starts}}
        if met := {s: values[digest] for s, digest in digests.items() if digest in values}:
            hits += [(at, met[s], s) for at in starts if (s := joined[at : at + length]) in met]
    words = list(_word().finditer(text)) if hits else []
    found = []
    for at, value, stretch in hits:
        # An accent alone is a word with nothing left of it, so several may have one place.
        first, last = bisect_right(places, at) - 1, bisect_left(places, at + value.length) - 1
        found.append((Found(words[first].start(), words[last].end(), value.label, stretch), value))
    return found
