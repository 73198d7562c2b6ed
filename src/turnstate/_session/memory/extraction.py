"""The step that finds facts in what the user has said."""

from itertools import chain
from typing import Any

from msgspec.structs import replace

from ..._assembly.maintenance_request import Prompt
from ..._events.kinds import FactsFound, FactValue, Record, Rejected
from ..._memory import prompts
from ..._memory.claims import Evidence, supports
from ..._settings.privacy import seconds
from ..._settings.recipe import chosen, tightest
from ..._state.outdated_words import locate_loosely
from ..._state.state import State
from ..._tokens.meter import Meter
from ..journal import Batch, Journal
from .facts import by_importance, fact_name, facts_in_force, in_force, latest_values
from .jobs import Job, Unusable, Write, questions, reading_room, reread, take, unread
from .mentions import (
    extends,
    in_request_to_forget,
    parts_of,
    sentences_around,
    strike_elsewhere,
    strikes,
)

_MOST_KNOWN = 40
_VALUE_CHARS = 200


def facts_job(journal: Journal, state: State) -> Job | None:
    settings = chosen(state.recipe.facts)
    if settings is None:
        return None
    # Only the user's own words are evidence: the assistant may be repeating what it was given.
    outputs = {result.seq for step in state.steps for result in step.results}
    corrected = reread(journal, state.again.get("facts", ()))
    said = chain(corrected, unread(journal, state.read.get("facts", 0), state.seq))
    typed = (item for item in said if item.role == "user" and item.seq not in outputs)
    room = reading_room(tightest(state.recipe)) // 2
    count = Meter(journal.code.count, "", "").text
    evidence, size = take(typed, room, count)
    if not evidence or (len(evidence) < settings.every and size < room):
        return None
    now, latest = journal.clock(), latest_values(journal, state)
    known = {name: held.value for name, (_, held) in latest.items() if in_force(held.value, now)}
    ranked = by_importance(facts_in_force(journal, state))
    most = max(_MOST_KNOWN, sum(fact.pinned or fact.vital for fact in ranked))
    listed = "\n".join(f"{fact.name}: {fact.text}" for fact in reversed(ranked[:most]))
    asked, _ = take(questions(journal, evidence), room // 2, count)
    read = sorted({*asked, *evidence}, key=lambda item: item.seq)
    data = [prompts.tagged("known", listed)] * bool(known) + [prompts.transcript(read)]
    lifetime = seconds(settings.lifetime)

    new: list[FactValue] = []

    def digest(answer: str) -> Write:
        proposed = (prompts.read_json(answer) or {}).get("facts")
        if not isinstance(proposed, list):
            raise Unusable("the answer was not the JSON that was asked for")
        facts: dict[str, FactValue] = {}
        rejected = []
        for item in proposed:
            fact = _checked(item, evidence, known)
            if isinstance(fact, Rejected):
                rejected.append(fact)
                continue
            older, newer = sorted([facts.get(fact.name, fact), fact], key=lambda f: f.event or 0)
            if older.text != newer.text:
                rejected.append(Rejected(f"{older.name}: {older.text}", "a later one has its name"))
            facts[fact.name] = newer
        # Only now, since the latest value may be a return to the known one.
        new[:] = [
            replace(fact, until=fact.at + lifetime) if lifetime and fact.text else fact
            for name, fact in facts.items()
            if lifetime or _is_news(fact, known.get(name))
        ]
        return lambda batch, request: _write(batch, request, evidence[-1].seq, new, rejected)

    def afterwards() -> None:
        for fact in new:
            session, was = latest.get(fact.name, (journal.name, None))
            if not was or session == journal.name or was.value.text == fact.text:
                continue
            held = journal.refresh().state.facts.get(fact.name)
            if held and held.value.event == fact.event and was.value.at <= fact.at:
                strike_elsewhere(Journal(journal.log, session, journal.clock), was.value, fact)

    several = prompts.SEVERAL_PEOPLE * any(item.speaker for item in evidence)
    instructions = (settings.prompt or prompts.FACTS) + several
    events = [item.seq for item in read]
    prompt = Prompt(instructions, "\n".join(data), events, 800, prompts.FACTS_SCHEMA)
    # In full, since the answer is dropped if they no longer match the log.
    return Job("facts", prompt, reread(journal, events), digest, afterwards)


def _is_news(fact: FactValue, old: FactValue | None) -> bool:
    if old is None:
        return True
    return (fact.text or "").casefold() != (old.text or "").casefold() or fact.vital > old.vital


def _checked(
    item: Any, evidence: list[Evidence], known: dict[str, FactValue]
) -> FactValue | Rejected:
    given = item if isinstance(item, dict) else {}
    name, value, quote = (given.get(key) for key in ("name", "value", "quote"))
    forget = given.get("forget") is True
    value = "" if forget else value
    if not (
        isinstance(name, str) and isinstance(value, str | int | float) and isinstance(quote, str)
    ):
        return Rejected(str(item)[:_VALUE_CHARS], "it lacks a name, a value or a quote")
    name, value = fact_name(name), " ".join(str(value).split())
    shown, old = f"{name}: {value}"[: 2 * _VALUE_CHARS], known.get(name)
    if not name or (not value and old is None):
        return Rejected(shown, "there is no such fact" if forget else "it is empty")
    if old and old.pinned:
        return Rejected(shown, "the application pinned this fact")
    for said in reversed(evidence):
        if words := locate_loosely(said.text, quote):
            vital = given.get("vital") is True or bool(old and old.vital)
            fact = FactValue(name=name, event=said.seq, quote=words, at=said.at, vital=vital)
            return fact if forget else _valued(fact, value, said.text, old)
    return Rejected(shown, "the user did not say its quote")


def _valued(fact: FactValue, value: str, message: str, old: FactValue | None) -> FactValue:
    """With the model's value if the quote confirms it, and otherwise with the user's own words."""
    words, was = fact.quote or "", (old and old.text) or ""
    # What is carried over from the old value was confirmed when it was said.
    added = [part for part in parts_of(value) if not (was and extends(part, was))]
    adds = bool(was and added) and extends(was, value)
    carried = bool(added) and len(added) < len(parts_of(value))
    if 0 < len(value) <= _VALUE_CHARS and (
        supports(value, words, fact.at)
        or (carried and all(supports(part, words, fact.at) for part in added))
    ):
        return replace(fact, text=value, adds=adds)
    whole = sentences_around(message, words)
    own = " ".join((whole if len(whole) <= _VALUE_CHARS else words).split())
    text = f'"{own[:_VALUE_CHARS]}{"…" * (len(own) > _VALUE_CHARS)}"'
    # A second allergy in doubtful wording must not cost the first.
    adds = adds and carried and fact.vital
    return replace(fact, text=f"{was}; {text}" if adds else text, quoted=True, adds=adds)


def _write(
    batch: Batch, request: int, through: int, facts: list[FactValue], rejected: list[Rejected]
) -> Record:
    held = {name: fact.value for name, fact in batch.state.facts.items()}
    # It may have been pinned while the model was answering.
    latest = latest_values(batch.journal, batch.state)
    pinned = {name for name, (_, fact) in latest.items() if fact.value.pinned}
    # A corrected message is read late, and must not undo what was said after it.
    facts = [
        fact
        for fact in facts
        if fact.name not in pinned and (fact.event or 0) >= (held.get(fact.name, fact).event or 0)
    ]
    record = batch.add(FactsFound(request=request, through=through, facts=facts, rejected=rejected))
    for fact in facts:
        was = held.get(fact.name, fact)
        if was.event != fact.event and was.text != fact.text:
            for strike in list(strikes(batch.journal, batch.state, was, fact)):
                batch.add(strike)
        gone = latest[fact.name][1].value.text if fact.name in latest else None
        if fact.text is None and fact.event and gone:
            for strike in list(
                in_request_to_forget(batch.journal, fact.event, batch.start.head.seq, gone)
            ):
                batch.add(strike)
    return record
