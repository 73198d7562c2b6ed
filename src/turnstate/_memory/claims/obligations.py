"""Promises, completed actions and consent: where a line claims one, and who made it. English."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from .stretch import Stretch, Utterance
from .words import Term, keys, plain, read, rivals, sentences, stem


def _any(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{pattern})\b", re.I)


_DONE = (
    "booked|reserved|cancell?ed|refunded|reimbursed|deleted|removed|erased|changed|updated|"
    "modified|upgraded|downgraded|issued|sent|emailed|charged|paid|transferred|escalated|waived|"
    "credited|scheduled|rescheduled|processed|added|shipped|ordered|purchased|closed|replaced|"
    "submitted|applied|granted|arranged|deployed|merged|renewed|shared|called"
)
ACTIONS = {stem(verb) for verb in _DONE.replace("l?", "").split("|")} - {"cal"}
_LIGHT = {stem(word) for word in ("issued", "processed", "applied", "arranged", "proceed", "ahead")}
_CLAIM = _any(
    r"(?P<consent>agree[ds]|consent(?:ed|s)|approve[ds]|authori[sz]e[ds]|accept(?:ed|s)|"
    r"confirm(?:ed|s)|okayed|said yes|signed off|(?:g[ai]ve[ns]?|granted) (?:\w+ ){0,2}"
    r"(?:consent|permission|approval|go-ahead))"
    r"|(?P<promise>promise[ds]|commit(?:ted|s) to|guarantee[ds]|assure[ds]|pledge[ds]|vow(?:ed|s)|"
    rf"undertook|will|(?:said|says) (?:that )?\w+ would|is going to)|(?P<done>{_DONE})"
)
_DEED = _any(_DONE)
_REQUEST = _any(r"ask(?:ed|s|ing)|request(?:ed|s|ing)|want(?:ed|s)|would like|needs|demand(?:ed|s)")
# These only decide which lines are shown first, so a language that is missing loses no line.
_OWED_ELSEWHERE = re.compile(
    r"\b(?:verspr[ai]ch|versprochen|zugesagt|bat (?:um|darum)|gebeten|stimmte|zugestimmt"
    r"|promet|promess|pidió|solicit[óo]|aceptó|a (?:promis|demandé|accepté)|(?:по)?обеща|попроси)"
    r"|約束|依頼|同意|承诺|答应|要求",
    re.I,
)
_WHO = _any(r"(?P<user>user|customer|client)(?!')|(?P<assistant>assistant|agent|bot|AI)(?!')")
_CLAUSE = re.compile(r";|, (?=and |but |so |which )| but | and (?=the (?:user|assistant|agent) )")
_UNREAL = _any(r"if|whether|unless|ask(?:ed|s)|want(?:ed|s)|request(?:ed|s)|demand(?:ed|s)")
NEGATIVE = _any(
    r"no|not|never|cannot|\w+n't|unable|neither|nor|nobody|nothing|without|declin\w+|refus\w+|"
    r"reject\w+|den(?:y|ied|ies)|fail\w*|error|turn\w* down|ineligible|unavailable|nope"
)
TENTATIVE = _any(
    r"if|whether|unless|would you|could|can|may(?! \d)|might|maybe|perhaps|shall I|should"
)
COMMITS = _any(r"will|\w+'ll|promise|guarantee|going to|gonna|shall|expect")
_INTENDS = _any(r"plan\w*|want|hop\w+|soon|next|tomorrow|let's|\w+'d|would")
_FUTURE = _any(r"will|\w+'ll|would|to be|once|going to|want|need|please (?!note)\w+")
_SUCCESS = _any(r"success\w*|confirmed|complete[d]?|done|all set|(?:been|was|is) made")
_ASSENT = _any(
    r"^(?:\w+,? )?(?:yes|yeah|yep|yup|sure|ok|okay|alright|fine|agreed|confirmed|correct|perfect|"
    r"absolutely|of course|deal)(?=[,.!]|$| please| that| I)|^yes|go ahead|proceed|go with|"
    r"(?:I|we)(?: \w+)? (?:agree|confirm|accept|approve|consent|authori[sz]e)|please do|let's|"
    r"^do (?:it|that|so)|(?:that|it|this) (?:\w+ )?works?|works for me|sounds (?:good|great)|"
    r"(?:that|it|this|everything)(?:'s| is| looks| would be) (?:good|great|fine|right|correct|ok)"
)
_DEMURS = _any(r"not|no(?! problem| worries)|never|\w+n't|nope|hold on|think about|maybe")
_PROPOSES = _any(r"confirm|proceed|shall|would you|let me know|I can|we can")
# Nouns that look like actions, and that speakers leave unsaid: "cancel it", "change the flight".
_THING = _any("reservations?|bookings?")
_PASSIVE = re.compile(r"\b(?:was|were|been|is|are|got)(?: \w+ly| now| already)? $")
_ACTIVE = re.compile(r"(?:assistant|agent|bot|\band|\bit)(?: has| had| then| also| \w+ly)* $", re.I)


_USER_ACTS = re.compile(r"\b(?:user|customer)(?: has| had| then| also| \w+ly)* $", re.I)


class Claim(NamedTuple):
    kind: str  # "consent", "promise" or "done"
    role: str | None  # None where the line does not say who
    verb: str
    text: str
    about: list[Term]


def is_request(line: str) -> bool:
    """A request stays true even if it was refused."""
    return bool(_REQUEST.search(line))


def is_obligation(line: str) -> bool:
    """Whether a line records a request, a promise or a consent."""
    if is_request(line) or _OWED_ELSEWHERE.search(line):
        return True
    return any(not m["done"] for m in _CLAIM.finditer(line))


def claims(line: str, roles: dict[str, str]) -> Iterator[Claim]:
    role = None
    # What a line quotes is checked as a quotation, and is not the line's own claim.
    for sentence in sentences(re.sub(r'"[^"]{20,}"', "", plain(line))):
        for clause in () if sentence.endswith("?") else _CLAUSE.split(sentence):
            matches = list(_CLAIM.finditer(clause))
            ends = [match.start() for match in matches[1:]] + [len(clause)]
            role = _subject(clause, role, roles)
            for match, end in zip(matches, ends, strict=False):
                before, verb = clause[: match.start()], match[0].lower()
                if NEGATIVE.search(before[-25:]) or _UNREAL.search(before.split(" and ")[-1]):
                    continue
                kind, who, about = match.lastgroup or "", role, clause[match.end() : end]
                if kind == "done":
                    if _PASSIVE.search(before):
                        about = f"{before} {verb} {about}"
                    elif role == "assistant" and _ACTIVE.search(before):
                        about = f"{verb} {about}"
                    elif _USER_ACTS.search(before):  # themselves, or through the assistant
                        who, about = None, f"{verb} {about}"
                    else:
                        continue
                elif kind == "consent" and verb.startswith("confirm") and role != "user":
                    if end < len(clause) or not keys(read(about)[:1]) & ACTIONS:
                        continue
                    kind = "promise"
                elif verb == "accepted" and re.search(r"\b(?:gets|got|was) $", before):
                    continue
                elif kind == "consent" and role == "assistant":
                    kind = "promise"
                if kind != "done":
                    about = clause[match.end() :].split(" after ")[0]
                    if _PASSIVE.search(before) or about.startswith(" be "):
                        about = f"{before} {about}"
                if kind != "consent" and _PASSIVE.search(before):
                    who = None if role == "user" else role
                if verb == "will" and re.match(r" (?:receive|get|be)\b", clause[match.end() :]):
                    who = None
                found = [term for term in read(f"a {about}") if term.key not in roles]
                yield Claim(kind, who, verb, clause.strip(" ."), found)


def _subject(clause: str, earlier: str | None, roles: dict[str, str]) -> str | None:
    words = clause.split()[:3]
    if words and (named := roles.get(stem(words[0].lower()))):
        return named
    match = _WHO.search(" ".join(words)) or _WHO.search(clause)
    return match.lastgroup if match else earlier


def source(claim: Claim, stretch: Stretch) -> list[Utterance]:
    """The events in which the claimed thing was promised, done or agreed to; none if it was not."""
    best: tuple[float, list[Utterance]] = (0, [])
    find = _assents if claim.kind == "consent" else _statements
    wanted = {term.key for term in claim.about if term.kind != "loose"} - _LIGHT
    things = {term.key for term in claim.about if _THING.fullmatch(term.text)}
    wanted = wanted - things or wanted
    deeds = {term.key for term in claim.about if not term.negated} & ACTIONS & wanted
    for events, core, around in find(claim, stretch):
        if wanted and not (wanted & core and deeds <= around and (not deeds or deeds & core)):
            continue
        absent = [term for term in claim.about if term.exact and term.key not in around]
        if any(rivals(term, other) for term in absent for other in events[0].terms):
            continue
        share = len(wanted & around) / len(wanted) if wanted else 1
        if share > 0.5 or (share == 0.5 and len(wanted) > 2):
            best = max(best, (share + len(wanted & core) / 100, events), key=lambda pair: pair[0])
    return best[1]


# The events, the terms of the very words that commit, and the terms that may fill in the detail.
_Sources = Iterator[tuple[list[Utterance], set[str], set[str]]]


def _affirmed(found: list[Term], claim: Claim) -> set[str]:
    denied = {term.key for term in claim.about if term.negated}
    return keys(term for term in found if not term.negated or term.key in denied)


def _statements(claim: Claim, stretch: Stretch) -> _Sources:
    asked: list[Utterance] = []
    asked_about: set[str] = set()
    reported = claim.kind == "done" or claim.verb.startswith("confirm")
    spoken: list[Utterance] = []
    for said in stretch.events:
        role = "assistant" if said.role == "tool" else said.role
        # The user may report what happened to them, but cannot promise for anyone else.
        if role == claim.role or (not claim.role and (role != "user" or claim.kind == "done")):
            around = said.keys | asked_about
            for sentence, found in said.sentences:
                core = _affirmed(found, claim)
                if claim.kind == "promise" and _commits(sentence, claim):
                    yield [said], core, around
                elif reported and _reports(sentence, claim):
                    if _SUCCESS.search(sentence) and not _DEED.search(sentence):
                        yield [*asked, said], core | asked_about, around
                    else:
                        yield [said], core, around
        if said.role in ("user", "assistant") and said.sentences:
            spoken = [*spoken[-1:], said]
            if said.role != (claim.role or "assistant"):
                # A short reply, such as a yes, stands for what it answers.
                asked = spoken if len(said.terms) < 4 else [said]
                asked_about = keys(t for one in asked for t in one.terms[:200] if not t.negated)


def _commits(sentence: str, claim: Claim) -> bool:
    if sentence.endswith("?"):
        return False
    if TENTATIVE.search(sentence) and not TENTATIVE.search(claim.text):
        return False
    plain_future = claim.verb in ("will", "is going to") and claim.role == "user"
    return bool(COMMITS.search(sentence) or (plain_future and _INTENDS.search(sentence)))


def _reports(sentence: str, claim: Claim) -> bool:
    if sentence.endswith("?"):
        return False
    for part in re.split(r", (?:and|but|so) | and (?=the|you|a )", sentence):
        verbs = list(_DEED.finditer(part))
        verb = stem(claim.verb)
        vague = verb in _LIGHT or claim.kind != "done"
        made = [m for m in verbs if vague or keys(read(m[0])) & {verb, *_LIGHT}]
        made = made or list(_SUCCESS.finditer(part))
        if made and not _FUTURE.search(before := part[: made[0].start()]):
            return not (TENTATIVE.search(before) or NEGATIVE.search(before))
    return False


def _assents(claim: Claim, stretch: Stretch) -> _Sources:
    proposal: Utterance | None = None
    for said in stretch.events:
        if said.role == "user":
            own: set[str] = set()
            agrees = False
            for sentence, found in said.sentences:
                head = re.split(r"\bbut\b|, (?:and|as|since)\b", sentence)[0]
                if not sentence.endswith("?") or re.match(r"(?i)yes\b", sentence):
                    agrees |= bool(_ASSENT.search(head)) and not _DEMURS.search(head)
                if not sentence.endswith("?"):
                    own |= _affirmed(found, claim)
            if agrees or claim.verb.startswith("confirm"):
                yield [said], own, own
            if agrees and proposal:
                refused = keys(term for term in said.terms if term.negated) - own
                offered = _offered(proposal, claim) - refused
                yield [proposal, said], own | offered, own | (proposal.keys - refused)
            proposal = None
        elif said.role == "assistant" and said.sentences:
            proposal = said


def _offered(proposal: Utterance, claim: Claim) -> set[str]:
    """What a yes answers: the closing question, or all of a message that asks for confirmation."""
    asks = [p for p in proposal.sentences if p[0].endswith("?") or _PROPOSES.search(p[0])]
    if asks and not any(re.search(r"(?i)confirm|proceed|go ahead|correct", s) for s, _ in asks):
        found = [term for _, part in asks for term in part]
        if len(found) > 1:
            return _affirmed(found, claim)
    return _affirmed(proposal.terms, claim)
