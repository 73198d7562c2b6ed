"""Text as the terms under which it is indexed and looked for."""

import re
import unicodedata
from collections.abc import Collection, Iterator
from functools import lru_cache
from itertools import filterfalse

from .languages import ENGLISH, LATIN, is_common, likeliest, of_script

SCHEME = 3
"""Raise it when terms change: an index made under another scheme gets its terms again."""
MAX_INDEXED = 200_000
"""Characters of one message that can be found."""
_LONGEST_TERM = 64
_SAMPLE = 2_000
"""Characters by which the language of a text is judged."""
_SHORT_QUERY = 8

# Thai, kana, Chinese characters and Hangul, where spaces do not mark off a word's stem.
_UNSPACED = "\u0e01-\u0e4e\u3005\u3041-\u30fa\u30fc\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003134f"
_WORD = re.compile(rf"([{_UNSPACED}]+)|(?:[^\W_{_UNSPACED}]|[\u0300-\u036f\u0900-\u0963])+")
_SIGNS = re.compile("[\u00a0-\u00a9\u00ab-\u00b1\u2000-\u206f\u20a0-\u20c0\u2190-\u21ff]")
_PLAIN = bytes(ord(chr(n).lower()) if n < 128 and chr(n).isalnum() else 32 for n in range(256))
_DOTTED = re.compile(r"\w+(?:[-.]\w+)*", re.ASCII)
_CODED = re.compile(r"[\d_]")
_JOINS = re.compile(r"[-._]+")
_JOINED, _OF_LANGUAGE = "·", "§"
_ACCENT = re.compile("[\u0300-\u036f]")
_LABEL = re.compile(r"([^\W\d_][\w.'-]{0,23}(?: [\w.'-]{1,24}){0,2})(?:: |\uff1a)")

_COMMON = """a about after again all also am an and any are as at be been before being both but by
can could d did didn do does doesn doing don during each for from had has have having he her here
hers him his how i if in into is it its just ll m me might more most my no nor not of off on once
only or other our out over re s she should so some such t than that the their them then there these
they this those through to too up us ve very was we were what when where which while who whom whose
why will with would you your"""
_STOP = frozenset(_COMMON.split())

# A stemmer cannot connect these, and a question ("did you buy") seldom has its answer's tense.
_FORMS = """become became|begin began begun|break broke broken|bring brought|build built|buy bought
|catch caught|child children|choose chose chosen|come came|draw drew drawn|drink drank|drive drove
driven|eat ate eaten|fall fell|feel felt|find found|fly flew flown|forget forgot forgotten|get got
gotten|give gave given|go went gone|grow grew grown|hear heard|hold held|keep kept|know knew known
|lose lost|make made|meet met|pay paid|ride rode|run ran|say said|see saw seen|sell sold|send sent
|sing sang sung|sleep slept|speak spoke spoken|spend spent|steal stole stolen|swim swam|take took
taken|teach taught|tell told|think thought|throw threw thrown|wear wore worn|win won|write wrote
written"""
_BASE = {form: row.split()[0] for row in _FORMS.split("|") for form in row.split()}


def _snowball(word: str, language: str) -> str:
    import snowballstemmer

    # A stemmer keeps state, so threads cannot share one.
    stem: str = snowballstemmer.stemmer(language).stemWord(word)
    return "".join(c for c in _folded(stem) if not c.isascii() or c.isalnum())


def _folded(word: str) -> str:
    return _ACCENT.sub("", unicodedata.normalize("NFKD", word).casefold())


@lru_cache(maxsize=50_000)
def word_stem(word: str) -> str:
    """The term that a word has whatever the text around it, so that it always finds itself."""
    if word.isascii() and word.isdigit():
        return word
    if language := of_script(word):
        return _snowball(_ACCENT.sub("", word.lower()), language) or _folded(word)
    word = _folded(word)
    return "" if word in _STOP else _snowball(_BASE.get(word, word), ENGLISH)


@lru_cache(maxsize=50_000)
def _stem_in(word: str, language: str) -> str:
    """A further term, marked with its language so that no English message has it."""
    word = word.lower()
    if len(word) < 3 or not word.isalpha() or of_script(word) or is_common(word, language):
        return ""
    return f"{language[:3]}{_OF_LANGUAGE}{_snowball(word, language)}"


def _plain(text: str) -> str | None:
    """In lower case, with a space for all but letters and digits; or None if it is not ASCII.

    Offsets stay the same. Most text is like this, and string methods split it several times faster.
    """
    text = text if text.isascii() else _SIGNS.sub(" ", text)
    return text.encode().translate(_PLAIN).decode() if text.isascii() else None


def _words(text: str) -> list[str]:
    if (plain := _plain(text[:_SAMPLE])) is not None:
        return plain.split()
    return [found[0].lower() for found in _WORD.finditer(text, 0, _SAMPLE) if not found[1]]


def guesses(query: str) -> list[str]:
    """The terms of a query in each language, if it is too short to show which it is in."""
    words = _words(unicodedata.normalize("NFKC", query[:_SAMPLE]))
    if len(words) > _SHORT_QUERY or likeliest(words) == [ENGLISH]:
        return []
    found = (_stem_in(word[:_LONGEST_TERM], language) for word in words for language in LATIN)
    return list(dict.fromkeys(filter(None, found)))


def located(text: str) -> Iterator[tuple[int, str]]:
    """Each term with its offset. Unspaced scripts give their characters and pairs of them."""
    languages = _languages(text)
    for found in _WORD.finditer(text, 0, MAX_INDEXED):
        if found[1]:
            run = found[1]
            for i, character in enumerate(run):
                if character >= "\u3400" or len(run) == 1:  # One kana or letter means nothing.
                    yield found.start() + i, character
                if i + 1 < len(run):
                    yield found.start() + i, run[i : i + 2]
        else:
            yield from ((found.start(), stem) for stem in _stems(found[0], languages))


def _languages(text: str) -> list[str]:
    return [language for language in likeliest(_words(text)) if language != ENGLISH]


def _stems(word: str, languages: list[str]) -> list[str]:
    if not (stem := word_stem(word := word[:_LONGEST_TERM])):
        return []
    return [stem, *filter(None, (_stem_in(word, language) for language in languages))]


def _stemmed(text: str, *, any_language: bool = False) -> tuple[str, dict[str, str]] | None:
    """Text that needs only one term for each word: as `_plain` gives it, and those terms."""
    if (plain := _plain(text[:MAX_INDEXED])) is None:
        return None
    if not any_language and _languages(plain):
        return None
    words = dict.fromkeys(plain.split())
    cut = (word[:_LONGEST_TERM] for word in words)
    long = max(map(len, words), default=0) > _LONGEST_TERM
    return plain, dict(zip(words, map(word_stem, cut if long else words), strict=True))


def terms(text: str) -> list[str]:
    """Without repeats, in order."""
    text = unicodedata.normalize("NFKC", text[:MAX_INDEXED])
    if stemmed := _stemmed(text):
        return list(dict.fromkeys(filter(None, stemmed[1].values())))
    return list(dict.fromkeys(term for _, term in located(text)))


def _wanted(text: str, wanted: Collection[str]) -> list[tuple[int, str]]:
    """The offsets of some terms, in order."""
    if not (stemmed := _stemmed(text, any_language=_OF_LANGUAGE not in "".join(wanted))):
        return [(at, term) for at, term in located(text) if term in wanted]
    plain, found = f" {stemmed[0]} ", []
    for word, term in [pair for pair in stemmed[1].items() if pair[1] in wanted]:
        at = -1
        while (at := plain.find(f" {word} ", at + 1)) >= 0:
            found.append((at, term))
    return sorted(found)


def _located_identifiers(text: str) -> Iterator[tuple[int, str]]:
    for found in _DOTTED.finditer(text, 0, MAX_INDEXED):
        whole = found[0]
        if whole.isalnum() or len(whole) > 4 * _LONGEST_TERM:
            continue
        for name in dict.fromkeys([whole, *whole.split("."), *re.split("[-.]", whole)]):
            term = _JOINS.sub(_JOINED, name.strip("_").lower())
            if _JOINED in term and _CODED.search(name):
                yield found.start(), term[-_LONGEST_TERM:]


def identifiers(text: str) -> list[str]:
    """A term for each name such as `part_3` or `INV-20-7`, whose words alone say little."""
    coded = " ".join(filter(_CODED.search, filterfalse(str.isalpha, text[:MAX_INDEXED].split())))
    return list(dict.fromkeys(term for _, term in _located_identifiers(coded)))


def is_identifier(term: str) -> bool:
    return _JOINED in term


def label(text: str) -> str | None:
    """The name in a transcript's "Name: text"."""
    found = _LABEL.match(text)
    return found[1] if found else None


def around(text: str, weights: dict[str, float], size: int) -> str:
    """At most about `size` characters of `text`, where the wanted terms lie thickest."""
    if len(text) <= size:
        return text
    marks = _wanted(text, weights)
    if any(map(is_identifier, weights)):
        marks = sorted([*marks, *(m for m in _located_identifiers(text) if m[1] in weights)])
    best, middle = 0.0, 0
    inside: dict[str, int] = {}
    for at, term in marks:
        inside[term] = at
        first = at - size * 2 // 3
        inside = {t: place for t, place in inside.items() if place >= first}
        if (worth := sum(weights[t] for t in inside)) > best:
            best, middle = worth, (min(inside.values()) + at) // 2
    start = max(0, min(middle - size // 2, len(text) - size))
    return "…" * (start > 0) + text[start : start + size] + "…" * (start + size < len(text))


def speaker_term(term: str) -> str:
    """Marks the messages of someone with this term in their name. No word has the sign in it."""
    return f"¶{term}"


def without(text: str, unwanted: Collection[str]) -> str:
    """The text less the words that give these terms."""
    kept = (word for word in text.split() if not (own := terms(word)) or {*own} - {*unwanted})
    return " ".join(kept)
