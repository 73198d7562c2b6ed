"""The step that finds facts in what the user has said."""

import re
from itertools import chain
from typing import Any

from ..._assembly.maintenance_request import Prompt
from ..._events.kinds import FactsFound, FactValue, Record, Rejected
from ..._memory import prompts
from ..._memory.claims import Evidence, supports
from ..._settings.recipe import chosen, tightest
from ..._state.outdated_words import locate_in
from ..._state.state import State
from ..._tokens.meter import Meter
from ..journal import Batch, Journal
from .facts import facts_in_force, struck
from .jobs import Job, Unusable, Write, reading_room, reread, take, unread

_MOST_KNOWN = 40
_NAME_CHARS, _VALUE_CHARS = 60, 200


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
    evidence, size = take(typed, room, Meter(journal.code.count, "", "").text)
    if not evidence or (len(evidence) < settings.every and size < room):
        return None
    known = {fact.name: fact.text for fact in facts_in_force(journal, state)}
    listed = "\n".join(f"{name}: {text}" for name, text in list(known.items())[-_MOST_KNOWN:])
    data = [prompts.tagged("known", listed)] * bool(known) + [prompts.transcript(evidence)]
    events = [item.seq for item in evidence]

    def digest(answer: str) -> Write:
        proposed = (prompts.read_json(answer) or {}).get("facts")
        if not isinstance(proposed, list):
            raise Unusable("the answer was not the JSON that was asked for")
        facts: dict[str, FactValue] = {}
        rejected = []
        for item in proposed:
            fact = _checked(item, evidence)
            if isinstance(fact, Rejected):
                rejected.append(fact)
                continue
            older, newer = sorted([facts.get(fact.name, fact), fact], key=lambda f: f.event or 0)
            if older.text != newer.text:
                rejected.append(Rejected(f"{older.name}: {older.text}", "a later one has its name"))
            facts[fact.name] = newer
        # Only now, since the latest value may be a return to the known one.
        new = [
            fact
            for name, fact in facts.items()
            if (fact.text or "").casefold() != known.get(name, "").casefold()
        ]
        return lambda batch, request: _write(batch, request, events[-1], new, rejected)

    instructions = prompts.FACTS + prompts.SEVERAL_PEOPLE * any(item.speaker for item in evidence)
    prompt = Prompt(instructions, "\n".join(data), events, 600, prompts.FACTS_SCHEMA)
    return Job("facts", prompt, evidence, digest)


def fact_name(name: str) -> str:
    return "_".join(re.findall(r"[^\W_]+", name.casefold()))[:_NAME_CHARS]


def _checked(item: Any, evidence: list[Evidence]) -> FactValue | Rejected:
    name, value, quote = (
        item.get(k) if isinstance(item, dict) else None for k in ("name", "value", "quote")
    )
    if not (
        isinstance(name, str) and isinstance(value, str | int | float) and isinstance(quote, str)
    ):
        return Rejected(str(item)[:_VALUE_CHARS], "it lacks a name, a value or a quote")
    name, value = fact_name(name), " ".join(str(value).split())
    shown = f"{name}: {value}"[: 2 * _VALUE_CHARS]
    if not name or not value or len(value) > _VALUE_CHARS:
        return Rejected(shown, "it is empty or too long")
    for said in reversed(evidence):
        if words := locate_in([said.text], quote.strip(' ".')):
            if not supports(value, words):
                return Rejected(shown, "its quote does not bear it out")
            return FactValue(name=name, text=value, event=said.seq, quote=words, at=said.at)
    return Rejected(shown, "the user did not say its quote")


def _write(
    batch: Batch, request: int, through: int, facts: list[FactValue], rejected: list[Rejected]
) -> Record:
    # A corrected message is read late, and must not undo what was said after it.
    latest = {name: held.value.event or 0 for name, held in batch.state.facts.items()}
    facts = [fact for fact in facts if (fact.event or 0) >= latest.get(fact.name, 0)]
    old = [(batch.state.facts.get(fact.name), fact) for fact in facts]
    record = batch.add(FactsFound(request=request, through=through, facts=facts, rejected=rejected))
    for held, fact in old:
        was = held.value if held else None
        if was and was.event and was.event != fact.event and was.quote and was.text:
            batch.add(struck(was.event, was.quote, was.text))
    return record
