"""Finds the few events that a line rests on, and says what in it they do not bear out."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from .obligations import NEGATIVE, claims, is_request, source
from .stretch import Evidence, Stretch, Utterance
from .words import Term, is_english, keys, plain, read, rivals

LONGEST_LINE = 2_000
_MOST_EVENTS = 4
_LEAST_SHARED = 0.25
_CLEAR_LEAD = 0.27
_BESIDE = 2
_BARE_ANSWER = 6  # a message of so few terms takes its subject from the question
_REACH = 8  # how many terms away a word still says what a name or a number belongs to
_CHATTER = re.compile(
    r"\W*(?:here(?: is|'s| are)\b|(?:sure|certainly|of course|okay)[,!.]|as an ai\b|sorry\b"
    r"|i(?:'m| am) (?:sorry|unable|not able)|i (?:can't|cannot|apologi[sz]e|hope this)"
    r"|let me know|(?:\w+ ){0,2}summary(?: of [\w ]{1,40})?\W*$)",
    re.I,
)
_QUOTED = re.compile(r"\"([^\"]+)\"|(?<!\w)'([^']{3,300})'(?!\w)")
_KOREAN = re.compile(r"[가-힣][가-힣 ]+")
_KOREAN_DENIAL = re.compile(r"\b[안못]|[않없]|아[니닌닙녜냐]|말고")
_HEALTH = re.compile(r"\b(?:allerg|intoleran|diagnos|prescri|medicat|dos(?:e|age)|surger)", re.I)
"""In a line about health one wrong word can do harm, so every word must have been said."""
_SIGNS = ("$", "€", "£", "%")
_UNSOURCED = {
    "consent": "nobody gave this consent",
    "promise": "nobody made this promise",
    "done": "nothing shows that this was done",
}


class Judged(NamedTuple):
    cites: tuple[int, ...]
    problem: str | None


def confirm(line: str, cites: Sequence[int], evidence: Sequence[Evidence]) -> Judged:
    """Judges a line if it and its sources are English.

    Shared words and numbers cannot tell "isst Fleisch" from "isst kein Fleisch", so they confirm
    nothing in a language whose negations and promises are unknown here.
    """
    spoken = [item for item in evidence if item.role != "tool"]
    english = is_english(" ".join(item.text for item in spoken))

    def readable(text: str) -> bool:
        # A few words may hold no common one, and are taken for the conversation's language.
        return is_english(text) or (english and plain(text).isascii())

    if readable(line):
        judged = judge(line, cites, evidence)
        if all(readable(item.text) for item in spoken if item.seq in (judged.cites or cites)):
            return judged
    return Judged((), "only English lines about English messages can be confirmed")


def judge(line: str, cites: Sequence[int], evidence: Sequence[Evidence]) -> Judged:
    """Checks a line against the stretch that it summarises. `cites` only settles ties."""
    if len(line) > LONGEST_LINE:
        return Judged((), f"the line is longer than {LONGEST_LINE} characters")
    line = plain(line).strip()
    if _CHATTER.match(line):
        return Judged((), f'not about the conversation: "{line[:60]}"')
    stretch = Stretch(evidence)
    found = read(line)
    content = [term for term in found if term.key not in stretch.parties] or found
    chosen: list[Utterance] = []
    for claim in claims(line, stretch.roles):
        if not (events := source(claim, stretch)):
            return Judged((), f'{_UNSOURCED[claim.kind]}: "{claim.text[:120]}"')
        chosen += events
    sourced = bool(chosen)  # and finding a source has already weighed its negations
    for quote in _quotations(line):
        holders = [said for said in stretch.events if quote in _letters(said)]
        if not holders:
            return Judged((), f'nobody said "{quote.strip()[:120]}"')
        chosen.append(max(holders, key=lambda said: said.seq in cites))
    if denied := {term.key for term in content if term.negated}:
        chosen += [s for s in stretch.events if denied & keys(t for t in s.terms if t.negated)][-1:]
    chosen = _gather(content, chosen, set(cites), stretch)
    problem = (
        _unsupported(content, chosen, 1 if _HEALTH.search(line) else _LEAST_SHARED)
        or (None if sourced else _reversed(line, content, _speaking(line, chosen)))
        or _apart(content, chosen)
        or _misplaced(content, chosen, stretch)
    )
    for term in found:
        if term.key in stretch.parties and not any(term.key in said.keys for said in chosen):
            chosen.append(stretch.parties[term.key])
    return Judged(() if problem else tuple(sorted({said.seq for said in chosen})), problem)


def supports(value: str, quote: str, at: float = 0) -> bool:
    """Whether a short value or fact is borne out by the sentence quoted for it, said at `at`."""
    if len(value) > LONGEST_LINE:
        return False
    # Korean joins its particles to a word, so a value is seldom a whole word of its sentence.
    if _KOREAN.fullmatch(value) and f" {value}" in f" {quote}":
        return not _KOREAN_DENIAL.search(quote.replace(value, ""))
    events = Stretch([Evidence(0, "user", quote, at)]).events
    if not (found := read(value)):
        return bool(_squeezed(value).strip()) and _squeezed(value) in _letters(events[0])
    if len(found) == 1:
        found = [found[0]._replace(kind="name")] if found[0].kind == "word" else found
    # The day of speaking bears out no value by itself, only one that was worked out from it.
    if keys(found).isdisjoint(events[0].dates - _days_of(at)):
        events = [events[0]._replace(dates=set())]
    least = 0.5 if is_english(quote) and not _HEALTH.search(f"{value} {quote}") else 1
    return not (_unsupported(found, events, least) or _reversed(plain(value), found, events))


def _days_of(at: float) -> set[str]:
    return Stretch([Evidence(0, "user", "", at)]).events[0].dates


def _squeezed(text: str) -> str:
    words = " ".join(re.findall(r"[^\W_]+", plain(text).lower()))
    return f" {words} " if words.isascii() else words


def _letters(said: Utterance) -> str:
    return " " + _squeezed(" ".join(sentence for sentence, _ in said.sentences)) + " "


def _quotations(line: str) -> list[str]:
    quotes = (double or single for double, single in _QUOTED.findall(line))
    return [_squeezed(p) for quote in quotes for p in quote.split("...") if _squeezed(p).strip()]


def _gather(
    content: list[Term], chosen: list[Utterance], cited: set[int], at: Stretch
) -> list[Utterance]:
    """Adds the events that cover most of what is left, if they belong with those chosen."""
    wanted = {term.key: at.weight(term.key) * (1.5 if term.exact else 1) for term in content}
    exact = {term.key for term in content if term.exact}
    chosen = list({said.seq: said for said in chosen}.values())
    while len(chosen) < _MOST_EVENTS:
        left = {key for key in wanted if not any(key in said.keys for said in chosen)}
        best, most = None, 0.0
        for said in at.events:
            shared = wanted.keys() & said.keys
            new = shared & left
            near = any(abs(said.turn - other.turn) <= 2 for other in chosen)
            # A far event has to be about the line, not merely hold the name or number it lacks.
            if chosen and not (
                (near and (len(shared) > 1 or not new & exact or _answers(said, chosen)))
                or len(shared - (new & exact)) >= 2
            ):
                continue
            gain = sum(wanted[key] for key in sorted(new)) * (1.2 if near else 1)
            gain *= (1.2 if said.seq in cited else 1) * (0.8 if said.role == "tool" else 1)
            if gain > most:
                best, most = said, gain
        if best is None:
            break
        chosen.append(best)
    return chosen


def _answers(said: Utterance, chosen: list[Utterance]) -> bool:
    return any(abs(said.turn - other.turn) <= 1 for other in chosen)


def _unsupported(content: list[Term], chosen: list[Utterance], least: float) -> str | None:
    have = {key for said in chosen for key in said.keys}
    dates = {key for said in chosen for key in said.dates}
    for term in content:
        dated = term.key in dates or (term.kind == "date" and _in_parts(term, have, dates))
        if term.exact and term.key not in have and not dated:
            return f'"{term.text}" is not in the events that the line rests on'
        if term.kind in _SIGNS:
            kinds = {t.kind for said in chosen for t in said.terms if t.key == term.key}
            if term.kind not in kinds and kinds <= set(_SIGNS):
                return f'"{term.text}" was said in another unit'
    counted = [term for term in content if term.key in have or term.key not in dates]
    missing = [term.text for term in counted if term.key not in have]
    if not content or len(counted) - len(missing) < least * len(counted):
        return f'too little of it was said: "{" ".join(missing[:8])}"'
    return None


def _in_parts(date: Term, have: set[str], dates: set[str]) -> bool:
    """A month in one turn, or the month of speaking, and "the 20th" in another make a date."""
    return date.also[0] in have and all(key in have or key in dates for key in date.also[1:])


def _speaking(line: str, chosen: list[Utterance]) -> list[Utterance]:
    """Whose denials count. The assistant's refusal does not unsay the user's request."""
    asking = [said for said in chosen if said.role == "user"] if is_request(line) else []
    return asking or chosen


def _reversed(line: str, content: list[Term], chosen: list[Utterance]) -> str | None:
    """Catches a line that affirms what was only denied, or denies where nobody did."""
    spoken = [term for said in chosen for term in said.terms]
    affirmed = keys(term for term in spoken if not term.negated)
    denied = {term.key for term in spoken if term.negated} - affirmed
    if not NEGATIVE.search(line):
        if wrong := [term.text for term in content if term.key in denied]:
            return f'"{" ".join(wrong)}" was denied, not stated'
    elif not any(NEGATIVE.search(s) for said in chosen for s, _ in said.sentences):
        wrong = [term.text for term in content if term.negated and term.key in affirmed]
        if wrong and not any(s.endswith("?") for said in chosen for s, _ in said.sentences):
            return f'"{" ".join(wrong)}" was stated, not denied'
    return None


def _apart(content: list[Term], chosen: list[Utterance]) -> str | None:
    """Catches a name or number that was never in one sentence with its neighbours in the line.

    It doubts some true lines too, which costs only room: their messages are quoted instead.
    """
    for place, term in enumerate(content):
        near = {t.key for t in content[max(place - _BESIDE, 0) : place + _BESIDE + 1]} - {term.key}
        if not (term.exact and near) or any(term.key in said.dates for said in chosen):
            continue
        holders = [said for said in chosen if term.key in said.keys]
        if any(said.role == "tool" or len(said.terms) <= _BARE_ANSWER for said in holders):
            continue
        stated = [keys(terms) for said in holders for _, terms in said.sentences]
        stated = [has for has in stated if term.key in has]
        if stated and not any(near & has for has in stated):
            return f'"{term.text}" was said of something else'
    return None


def _misplaced(content: list[Term], chosen: list[Utterance], stretch: Stretch) -> str | None:
    """Catches a name or number whose neighbours in the line were said of another of its kind."""
    own = {term.key for term in content}
    for place, term in enumerate(content):
        if not term.exact:
            continue
        around = _around(content, place)
        around.pop(term.key, None)
        ties: dict[str, float] = {}
        others = []
        for said in chosen:
            for at, other in enumerate(said.terms):
                if term.key == other.key or term.key in other.also:
                    for key, pull in _around(said.terms, at).items():
                        ties[key] = max(pull, ties.get(key, 0))
                elif rivals(term, other) and not (other.key in own or other.key in stretch.parties):
                    others.append((other, _around(said.terms, at)))
        for other, near in others if ties else ():
            leads = [pull * (near.get(key, 0) - ties.get(key, 0)) for key, pull in around.items()]
            # What ties the term to its neighbours counts double: a doubtful line is let through.
            if sum(lead if lead > 0 else 2 * lead for lead in leads) > _CLEAR_LEAD:
                return f'"{term.text}" stands where "{other.text}" was said'
    return None


def _around(found: list[Term], place: int) -> dict[str, float]:
    """The neighbours of a term, each with how closely it is tied to it."""
    pulls: dict[str, float] = {}
    for side in (-1, 1):
        tie = 1.0
        for step in range(1, _REACH + 1):
            if not 0 <= (at := place + side * step) < len(found):
                break
            if found[at + (side < 0)].opens:
                tie *= 0.3
            pulls[found[at].key] = max(pulls.get(found[at].key, 0), tie / step**0.5)
    return pulls
