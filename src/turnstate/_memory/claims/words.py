"""Reads text as sentences of terms: the words, names and numbers that carry its content."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ..languages import of_script
from ..terms import word_stem
from .numbers import MONTHS, numbers


def _listed(words: str) -> frozenset[str]:
    return frozenset(words.split())


# Function words, and the words with which a summary reports speech.
_EMPTY = _listed(
    """a about above after again all also already am an and another any anything are around as at
    be because been before being both but by can could did do does doing done during each either
    else even ever every few for from further get gets getting got had has have having he her here
    hers herself him himself his how however i if in into is it its itself just let like made make
    makes many may me might mine more most much must my myself now of off ok okay on once only onto
    or other our out over own per please really same shall she should since so some something still
    such sure than thank thanks that the their theirs them themselves then there these they this
    those though through to too toward towards under until up upon us very via was we well were
    what when where whether which while who whom whose why will with within would yes yet you your
    user users customer assistant agent client ai bot said say says saying ask asks asked asking
    told tell tells mention mentions mentioned state stated inform informed informs note noted
    explain explained explains want wants wanted wish wishes wished request requests requested
    inquired provided gave named called need needs needed hi hello hey mr mrs ms dr id promise
    promised promises agree agreed agrees going go goes went take takes took taking"""
)
_NEGATIONS = _listed(
    """no not never cannot unable without neither nor none nobody nothing dont cant nicht kein keine
    keinen keinem keiner nie ohne nunca ni jamais pas sans não niet geen не нет ни без никогда"""
)
_ENGLISH = (_EMPTY | {"not", "never"}) - _listed(
    "a ai also am an as bot client do he her i id in me mine note ok okay on or per so via was will"
)
_ALIKE = (
    "buy bought purchase|book reserve reservation|cancel cancellation|change modify update switch "
    "modification|delete remove erase removal deletion|refund reimburse reimbursement|send sent|"
    "pay paid payment|bag baggage luggage|kid child children|mom mother mum|dad father|meet met|"
    "start begin began|join register enrol enroll|cost price fare|deliver delivery|fly flight flew|"
    "run ran|win won|lose lost|write wrote written|find found|see saw seen|leave left depart "
    "departure|photo picture pic|dog puppy pup|friend buddy pal|give given|speak spoke talk|"
    "grandma grandmother|teach taught|eat ate|feel felt|arrive arrival|choose chose select pick|"
    "replace replacement|confirm confirmation|compensate compensation|trip travel|break broke|"
    "monday mon|tuesday tue tues|wednesday weds|thursday thu thurs|friday fri"
)
DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_HAN = "\u3400-\u9fff"
_TOKEN = re.compile(
    rf"(?P<kana>[\u30a1-\u30fa\u30fc]{{2,}})|(?P<han>[{_HAN}]+)"
    rf"|[^\W\d_\u3040-\u30ff{_HAN}]+(?:'[a-z]+)?|(?P<stop>[,;:()])"
)
_HAN_EMPTY = re.compile("用户|用戶|客户|助手|助理|顧客|[的了是在我你他她们和私]")
_BREAK = re.compile(
    r"(?<=[.!?])(?<!\b[A-Z]\.)(?<!\b[DM][rs]\.)(?<!Mrs\.)(?<!\bSt\.)\s|\n|(?<=[。\uff01\uff1f\u0964\u061f])"
    r"|(?<=[!?])(?=[\u3040-\u9fff])"
)
_IDIOM = re.compile(r" (?:wait|believe|only|just|doubt|wonder|worries|problem)\b")
_PLAIN = str.maketrans("\u2018\u2019\u201c\u201d\u300c\u300d", '\'\'""""', "*`")


class Term(NamedTuple):
    key: str
    text: str
    kind: str  # "word", "name", "day" (of the week, or a month), or a kind of number
    negated: bool = False
    also: tuple[str, ...] = ()
    opens: bool = False  # is the first term of a clause

    @property
    def exact(self) -> bool:
        """Whether a paraphrase has to keep this term."""
        return self.kind not in ("word", "loose")


def rivals(one: Term, other: Term) -> bool:
    """Whether two terms are different values of one kind, so that one could replace the other."""
    if other.kind == "name" and other.opens and not one.opens:
        return False  # Its capital may only mark the start of a sentence.
    alike = one.kind == other.kind and (one.kind != "id" or len(one.key) == len(other.key))
    return alike and one.key != other.key


def plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text).translate(_PLAIN)


def is_english(text: str) -> bool:
    """Whether enough of the words are common ones that only English has."""
    words = re.findall(r"[\u3040-\u9fff]|[^\W\d_]+", text)
    common = sum(word == "I" or word.lower() in _ENGLISH for word in words)
    return common > 0 and common >= 0.15 * len(words)


def sentences(text: str) -> list[str]:
    return [part.strip() for part in _BREAK.split(text) if part.strip()]


def _root(word: str) -> str:
    word = re.sub(r"(?<=..)(?:ies|ied)$", "y", word[:40])
    word = re.sub(r"(?<=...)(?:ings?|ed|(?<!s)s)$", "", word)
    word = re.sub(r"(?<=....)(?:ation|ment|ion|ship|ful|ly)$", "", word)
    return re.sub(r"(?<=..)(.)\1$", r"\1", re.sub(r"(?<=...)e$", "", word))


_SAME = {_root(w): _root(group.split()[0]) for group in _ALIKE.split("|") for w in group.split()}


# Each of these bears out "changed", but "changed" bears out none of them.
_CHANGES = {_root(word) for word in ("upgrade", "downgrade", "reschedule", "rebook", "move")}


def stem(word: str) -> str:
    if word in MONTHS:
        return word
    root = _root("".join(c for c in unicodedata.normalize("NFD", word) if not "\u0300" <= c < "Ͱ"))
    return _SAME.get(root, root)


def keys(found: Iterable[Term]) -> set[str]:
    return {key for term in found for key in (term.key, *term.also)}


def terms(sentence: str) -> list[Term]:
    """The terms of one sentence of plain text, in order."""
    found: list[Term] = []
    at = 0
    for number in numbers(sentence):
        found += _words(sentence, at, number.start)
        said = sentence[number.start : number.end]
        found.append(Term(number.key, said, number.kind, False, number.also))
        at = number.end
    found += _words(sentence, at, len(sentence))
    kept, reach, opens = [], 0, True
    for term in found:
        if term.kind in ("not", "stop"):
            reach = 4 if term.kind == "not" else 0
            opens |= term.kind == "stop"
        else:
            kept.append(Term(term.key, term.text, term.kind, reach > 0, term.also, opens))
            reach, opens = reach - 1, False
    return kept


def read(text: str) -> list[Term]:
    return [term for sentence in sentences(plain(text)) for term in terms(sentence)]


def _words(sentence: str, start: int, end: int) -> Iterator[Term]:
    for match in _TOKEN.finditer(sentence, start, end):
        said = match[0]
        word = said.lower().partition("'")[0]
        if match["stop"] or word in ("but", "and", "so", "because"):
            yield Term("", said, "stop")
        elif match["han"]:
            yield from _han(said)
        elif match["kana"]:
            if said not in ("ユーザー", "アシスタント"):
                yield Term(said, said, "name")
        elif word in _NEGATIONS or said.lower().endswith("n't"):
            if not _IDIOM.match(sentence, match.end()):
                yield Term("", said, "not")
        elif (word not in _EMPTY or (said == "May" and match.start())) and len(word) > 1:
            named = said[0].isupper() and (match.start() > 0 or _opens_with_name(sentence, said))
            dated = word in DAYS or (named and word in MONTHS)
            key, kind = stem(word), "day" if dated else "name" if named else "word"
            also = (stem("change"),) if key in _CHANGES else ()
            if said[0].isupper() and of_script(word):  # A name is declined: "в Казани".
                key, also = word_stem(word), (key,)
            elif of_script(word):
                also = (word_stem(word),)
            yield Term(key, said, kind, False, also)


def _opens_with_name(sentence: str, word: str) -> bool:
    """A capital says nothing at the start of a sentence; a verb or a possessive after it does."""
    if re.search(r"(?:ing|ed|ly|tion|ment)$", word) or stem(word.lower()) in _SAME:
        return False
    follows = r" (?:[A-Z][a-z]|and [A-Z]|(?:is|was|has|had|will|said|told|[a-z]+(?:ed|s))\b)"
    return word.endswith("'s") or bool(re.match(follows, sentence[len(word) : len(word) + 30]))


def _han(text: str) -> Iterator[Term]:
    """Without spaces, pairs of characters stand in for words."""
    for run in _HAN_EMPTY.split(text):
        for at in range(max(len(run) - 1, bool(run))):
            yield Term(run[at : at + 2], run[at : at + 2], "word", False, tuple(run[at : at + 2]))
