"""The steps that write the summary: of new messages, and of old ones again when it is too long."""

import re
from collections.abc import Callable, Sequence
from itertools import chain

from msgspec.structs import replace

from ..._assembly.maintenance_request import Prompt
from ..._curator.excerpt import excerpt
from ..._curator.keeping import RECENT
from ..._events.kinds import Line, Record, Rejected, Summarised
from ..._memory import prompts
from ..._memory.claims import (
    Evidence,
    Quotation,
    answers,
    confirm,
    is_obligation,
    omissions,
    quotations,
    tells_of_change,
    with_changes,
)
from ..._settings.recipe import SummaryLine, chosen, tightest
from ..._state.state import HeldLine, State
from ..._state.summary import allowance, covered, written
from ..._state.summary_room import best, last_words
from ..._tokens.meter import Meter
from ..journal import Batch, Journal
from .jobs import Job, Unusable, Write, questions, reading_room, reread, take, unread

_EVERY = 2_000
_LINE_CHARS = 400
_MOST_QUOTED = 4
_GIVE_UP = 3
"""After this many failures in a row, a stretch of which no line passes is left with none."""
_CONDENSE_AT, _HOLD_AT_MOST = 1.5, 3
_CONDENSED_LINES = 12
_WHOLE_CHARS = 300


def _counter(journal: Journal) -> Callable[[str], int]:
    return Meter(journal.code.count, "", "").text


def summary_job(journal: Journal, state: State) -> Job | None:
    settings, budget = chosen(state.recipe.summary), tightest(state.recipe)
    if settings is None:
        return None
    recent = state.steps[-(state.recipe.recent or RECENT) :]
    last = max(recent[0].seq - 1 if recent else 0, state.cut)
    room = reading_room(budget)
    corrected = reread(journal, state.again.get("summary", ()))
    evidence, size = take(
        chain(corrected, unread(journal, covered(state), last)), room, _counter(journal)
    )
    every = min(settings.every or min(_EVERY, (budget or 4 * _EVERY) // 4), room)
    if _rebuild_is_near(journal, state):
        every //= 4  # Lines that come just after a rebuild would break the cache a second time.
    if not evidence or (size < every and not corrected and state.cut < evidence[0].seq):
        return None
    through = max(last if size < room else evidence[-1].seq, covered(state))
    # A "yes" that opens this stretch answers the end of the last one.
    opening = [item for item in evidence[:1] if item.role == "user"]
    asked = [q.seq for q in questions(journal, opening) if answers(opening[0], q)]
    evidence = reread(journal, asked) + evidence
    failures = state.setbacks.get("summary", (0, 0))[0]

    def digest(answer: str) -> Write:
        lines, rejected = _checked(journal, answer, evidence)
        if not lines and failures < _GIVE_UP:
            raise Unusable(_nothing_passed(rejected))
        missed = omissions([(line.text, line.cites) for line in lines], evidence)
        lines += _quoted(journal, missed[:_MOST_QUOTED], evidence)
        lines, changed = _current(journal, lines, state.lines, evidence)
        return lambda batch, request: _write(batch, request, through, lines, rejected, changed)

    return _job(state, evidence, min(max(size // 600, 3), 6), digest)


def _rebuild_is_near(journal: Journal, state: State) -> bool:
    """Whether one more exchange like the last would take the request over its budget."""
    last = state.asked.payload if state.asked else None
    if last is None or not last.budget:
        return False
    growth = Meter(journal.code.count, last.format, last.model).steps(state.steps[-2:])
    return sum(last.layers.values()) + growth > last.budget


def condense_job(journal: Journal, state: State) -> Job | None:
    """Fewer lines for a stretch, from the messages that its lines cite and never from the lines."""
    if not allowance(state) or _size(state.lines) <= _CONDENSE_AT * allowance(state):
        return None
    loose = [held for held in state.lines if not (held.line.obligation or held.line.change)]
    # Always the stretch that has been shortened least, so that no part is worn down.
    level = min((held.line.level for held in loose), default=0)
    old = [held for held in loose if held.line.level == level][:_CONDENSED_LINES]
    if len(old) < _CONDENSED_LINES // 2:
        old = sorted(loose, key=lambda held: held.line.level)[:_CONDENSED_LINES]
    evidence = reread(journal, {cite for held in old for cite in held.line.cites})
    if len(old) < 4 or not evidence:
        return None
    chars = min(3 * reading_room(tightest(state.recipe)) // len(evidence), 500)
    shown = [item._replace(text=_relevant(item, old, chars)) for item in evidence]

    def digest(answer: str) -> Write:
        lines, rejected = _checked(journal, answer, evidence)
        if not lines:
            raise Unusable(_nothing_passed(rejected))
        lines, _ = _current(journal, lines, (), evidence)
        needed = last_words(old, [*lines, *(h.line for h in state.lines if h not in old)])
        leaving = [held for held in old if held not in needed]
        if sum(line.tokens for line in lines) > 0.75 * _size(leaving):
            raise Unusable("the new lines were not much shorter than the old")
        lines = [replace(line, level=level + 1) for line in lines]
        return lambda batch, request: _write(batch, request, 0, lines, rejected, leaving)

    return _job(state, shown, len(old) // 3, digest)._replace(evidence=evidence)


def _relevant(item: Evidence, lines: Sequence[HeldLine], chars: int) -> str:
    """A short message whole; of a long one, the sentence nearest to each line that cites it.

    Its start and end would cost more, and might lack the very thing for which it was cited.
    """
    pieces = prompts.sentences(item.text)
    if len(item.text) <= _WHOLE_CHARS or not pieces:
        return excerpt(item.text, chars, item.seq)
    words = [_words(piece) for piece in pieces]

    def nearest(line: set[str]) -> int:
        return max(range(len(pieces)), key=lambda n: len(words[n] & line))

    picked = {nearest(_words(h.line.text)) for h in lines if item.seq in h.line.cites}
    return excerpt(" … ".join(pieces[n] for n in sorted(picked)), chars, item.seq)


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w{4,}|\d+", text.casefold()))


def _job(state: State, evidence: list[Evidence], lines: int, digest: Callable[[str], Write]) -> Job:
    instructions, data = prompts.SUMMARY.format(lines=lines), prompts.transcript(evidence)
    if (settings := chosen(state.recipe.summary)) and settings.prompt:
        instructions = settings.prompt
    ask = f"{data}\n{prompts.SUMMARY_ASK.format(lines=lines)}"
    prompt = Prompt(instructions, ask, [item.seq for item in evidence], 200 + 80 * lines)
    return Job("summary", prompt, evidence, digest)


def _size(lines: Sequence[HeldLine]) -> int:
    return sum(held.line.tokens for held in lines)


def _line(journal: Journal, text: str, cites: Sequence[int]) -> Line:
    text = " ".join(text.split())
    line = Line(text=text, cites=tuple(sorted(cites)), tokens=0, obligation=is_obligation(text))
    return replace(line, tokens=_counter(journal)(written(line)) + 1)


def _checked(
    journal: Journal, answer: str, evidence: list[Evidence]
) -> tuple[list[Line], list[Rejected]]:
    # Even one good line is longer than a message of a few words.
    if len(answer) > max(sum(len(item.text) + 12 for item in evidence), _LINE_CHARS):
        raise Unusable("the answer was longer than the messages")
    lines: dict[str, Line] = {}
    rejected = []
    for text, cites, marked in prompts.read_lines(answer, [item.seq for item in evidence]):
        judged = confirm(text[:_LINE_CHARS], cites, evidence)
        change = marked or tells_of_change(text)
        line = replace(_line(journal, text, judged.cites), change=change)
        problem = "it is too long" if len(text) > _LINE_CHARS else judged.problem
        if problem:
            for quote in _quoted(journal, quotations(text, cites, evidence), evidence):
                quote = lines.get(quote.text, quote)
                owed = quote.obligation or line.obligation
                lines[quote.text] = replace(quote, obligation=owed, change=quote.change or change)
        if problem := problem or _vetoed(journal, line, evidence):
            rejected.append(Rejected(text, problem))
        else:
            lines.setdefault(line.text, line)
    return list(lines.values()), rejected


def _quoted(
    journal: Journal, quotes: Sequence[tuple[str, Sequence[int]]], evidence: list[Evidence]
) -> list[Line]:
    lines = [replace(_line(journal, text, cites), by="rule") for text, cites in quotes]
    return [line for line in lines if not _vetoed(journal, line, evidence)]


def _current(
    journal: Journal, new: list[Line], held: Sequence[HeldLine], evidence: list[Evidence]
) -> tuple[list[Line], list[HeldLine]]:
    """The lines to write, each joined to what changed it; and the held lines that they replace."""
    old = {Quotation(h.line.text, h.line.cites): h for h in held}
    fresh = {Quotation(line.text, line.cites): line for line in _once(new)}
    current = with_changes([*old, *(key for key in fresh if key not in old)], evidence)
    joined = [key for key in current if key not in old and key not in fresh]
    known = {item.seq for item in evidence}
    earlier = reread(journal, {cite for key in joined for cite in key.cites} - known)
    owed = {
        cite for line in (*new, *(h.line for h in held)) if line.obligation for cite in line.cites
    }
    # If the application refuses the newer words, the outdated line still goes.
    lines = [fresh[key] for key in current if key in fresh] + [
        replace(line, obligation=not owed.isdisjoint(line.cites), change=True)
        for line in _quoted(journal, joined, earlier + evidence)
    ]
    return _once(lines), [h for key, h in old.items() if key not in current]


def _once(lines: list[Line]) -> list[Line]:
    """Without the quotations whose words another line already quotes from the same message."""
    kept: list[Line] = []
    for line in sorted(lines, key=lambda line: -len(line.text)):
        words = line.text.partition(': "')[2].removesuffix('"') if line.by == "rule" else ""
        if not any(words and words in k.text and {*line.cites} <= {*k.cites} for k in kept):
            kept.append(line)
    return [line for line in lines if line in kept]


def _vetoed(journal: Journal, line: Line, evidence: list[Evidence]) -> str | None:
    settings = chosen(journal.code.summary)
    if settings is None or settings.check is None:
        return None
    sources = {item.seq: item.text for item in evidence if item.seq in line.cites}
    try:
        passed = settings.check(SummaryLine(text=line.text, sources=sources))
    except Exception as error:  # A line that could not be checked has not passed.
        raise Unusable(f"the application's check raised {error!r:.200}") from error
    return None if passed else "the application's check refused it"


def _nothing_passed(rejected: list[Rejected]) -> str:
    return (
        f"no line passed the check ({rejected[0].why})" if rejected else "the answer had no lines"
    )


def _write(
    batch: Batch,
    request: int,
    through: int,
    lines: list[Line],
    rejected: list[Rejected],
    retired: list[HeldLine],
) -> Record:
    held = [old for old in batch.state.lines if old not in retired]
    known = {old.line.text for old in held}
    lines = [line for line in lines if line.text not in known]
    # If no model ever shortens it, the state must still not grow for ever.
    room = _HOLD_AT_MOST * allowance(batch.state) - sum(line.tokens for line in lines)
    kept = best(held, room)
    return batch.add(
        Summarised(
            request=request,
            through=through,
            lines=lines,
            rejected=rejected,
            retired=[(old.event, old.index) for old in batch.state.lines if old not in kept],
        )
    )
