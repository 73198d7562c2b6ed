"""Reading steps as material for the digest: what was said, tried, written and returned."""

import re
from collections.abc import Iterator, Mapping, Sequence

from .._events.kinds import Section
from .._formats.parts import Media
from .._formats.speakers import attribution
from .._state.delimit import handle
from .._state.steps import Entry, Step
from .actions import Action, fingerprint
from .changes import FileChange
from .excerpt import excerpt
from .fences import last_fence, listed_calls
from .notes import Source, clipped, prose
from .outputs import MOST_CHARS
from .records import record_lines
from .speech import passages_of
from .status import SHORT_OUTPUT

_INLINE = 200
_THOUGHT = re.compile(r"\A\s*(?:THOUGHT|Thought):")
_HEADINGS = {
    "typed": "{who} said:",
    "recap": "the client's summary of what came before:",
    "instructions": "instructions that were loaded:",
    "report": "a background task reported:",
    "notice": "the client noted:",
}


def of_step(
    step: Step,
    calls: Sequence[Action],
    stubs: Mapping[int, str],
    instructed: bool,
    commanding: bool,
    unseen: bool,
) -> Iterator[Source]:
    """All that a step may get notes of. `unseen` says that it leaves before the model read it."""
    yield from spoken(step, instructed=instructed, commanding=commanding)
    for action in calls:
        found = list(done(action, stubs))
        if action.rest and (not action.name or "command" in action.arguments):
            # A script in a command is code like any other.
            found = [
                s._replace(sort="code", section="excerpts") if s.sort == "call" else s
                for s in found
            ]
        if unseen and action.result:
            found = [source for source in found if source.event != action.outcome]
            found.append(unread(action, action.result))
        yield from found


def spoken(step: Step, *, instructed: bool, commanding: bool) -> Iterator[Source]:
    """`instructed` says that the step before it called a tool that loads instructions, and
    `commanding` that this assistant runs commands by writing them in its text."""
    for entry in step.said:
        message, seq = entry.original, entry.seq
        who = attribution(message.role, message.speaker)
        if step.role == "assistant":
            text = excerpt(message.text, MOST_CHARS, seq)
            commanded = any(not result.turn.ids for result in step.results)
            text = listed_calls(text)[0] if commanded else text
            if fence := last_fence(text) if commanded else None:
                text = text[: fence.start] + text[fence.end :]
            sort = "aside" if step.results or message.calls else "reply"
            if commanding and sort == "reply" and (fence := last_fence(text)):
                sort, who = "aside", f"{who} (no command in this ran)"
                # It is likely to be tried again, and code cannot be cut into sentences.
                text = text[: fence.start] + text[fence.end :]
                heading = f"{handle(seq)} wrote this, which did not run:"
                lines = fence.code.strip().split("\n")
                yield Source(seq, step.seq, "code", heading, lines, section="excerpts")
            passages = [(sort, _THOUGHT.sub("", text).strip())]
        elif instructed:
            passages = [("instructions", message.text)]
        else:
            passages = list(passages_of(message))
        for sort in dict.fromkeys(sort for sort, text in passages if text and sort != "reminder"):
            text = excerpt("\n".join(t for s, t in passages if s == sort), MOST_CHARS, seq)
            heading = _HEADINGS.get(sort, "{who} said:").format(who=who)
            subject = fingerprint(text) if sort == "instructions" else None
            yield prose(
                Source(seq, step.seq, sort, f"{handle(seq)} {heading}", text.split("\n"), subject)
            )
        if media := [part.kind for part in message.parts if isinstance(part, Media)]:
            yield Source(seq, step.seq, "media", f"{handle(seq)} {who} sent {_media(media)}")


def _media(kinds: Sequence[str]) -> str:
    listed = ", ".join(
        f"{kinds.count(k)} {k}{'s' * (kinds.count(k) > 1)}" for k in dict.fromkeys(kinds)
    )
    return f"{listed}, not shown here"


def done(action: Action, stubs: Mapping[int, str]) -> Iterator[Source]:
    """The notes that a call may get. `stubs` has the text that a rule gave for a result."""
    output, result = action.output, action.result
    if result is not None and result.sources:
        return  # It repeats an earlier message, which has notes of its own.
    base = Source(
        action.outcome, action.step, "result", "", subject=action.subject, cites=(action.event,)
    )
    call = f"{handle(action.outcome)} {action.label}"
    if action.role == "plans":
        yield _plan(action)
    elif action.rest and not (action.role == "todos" or action.commits or action.role == "edits"):
        heading = f"{handle(action.event)} called {action.name or 'a command'} with:"
        section: Section = "story" if action.role != "reads" else "excerpts"
        yield Source(action.event, action.step, "call", heading, action.rest, section=section)
    for change in action.applied:
        yield from _changed(action, change)

    if result is None:
        yield base._replace(heading=f"{call} has no result")
    elif result.seq in stubs:
        heading = f"{call} {'failed' if output.failed else 'gave'}:"
        yield prose(
            base._replace(sort="stub", heading=heading, lines=stubs[result.seq].split("\n"))
        )
    elif (reason := output.refusal) is not None:
        heading = f"{call} was refused and did not run." + " The reason given:" * bool(reason)
        yield prose(base._replace(sort="answer", heading=heading, lines=reason.split("\n")))
    elif action.check and action.role == "checks" and not output.explained:
        if len(output.text) <= SHORT_OUTPUT:
            return  # Where things stand has all of it.
        heading = f"{handle(result.seq)} the output of `{clipped(action.check, _INLINE)}`:"
        lines, subject = output.text.split("\n"), fingerprint("check", action.check)
        yield base._replace(
            sort="output", heading=heading, lines=lines, subject=subject, section="excerpts"
        )
    elif output.failed or (action.changes and not action.applied):
        yield _failure(action, base, call)
    else:
        yield from _answered(action, base, call)


def _plan(action: Action) -> Source:
    text = "\n".join(item for item in action.arguments.values() if isinstance(item, str))
    accepted = action.result is not None and not action.went_wrong
    verdict = "which was accepted" if accepted else "which was not accepted"
    text = text or action.output.text * accepted
    heading = f"{handle(action.event)} assistant proposed this plan, {verdict}:"
    lines, cites = text[:MOST_CHARS].split("\n"), (action.outcome,)
    return prose(Source(action.event, action.step, "plan", heading, lines, "plan", cites=cites))


def _changed(action: Action, change: FileChange) -> Iterator[Source]:
    file, cites, at = fingerprint(change.path), (action.outcome,), handle(action.event)
    verb: str = "wrote" if change.how == "written" else change.how
    base = Source(action.event, action.step, "edit", "", file=file, cites=cites)
    # Where things stand has the whole path.
    name = clipped(change.path.rpartition("/")[2] or change.path, _INLINE)
    if change.removed and not any(line.strip() for line in change.added):
        verb = "deleted lines from"
    yield base._replace(heading=f"{at} {verb} {name}", subject=fingerprint(verb, change.path))
    if any(line.strip() for line in change.added):
        put = f"{'wrote' if verb == 'wrote' else 'put in'} {clipped(change.path, _INLINE)}:"
        if change.by_command:
            put = f"changed {clipped(change.path, _INLINE)} with:"
        yield base._replace(
            sort="code",
            heading=f"{at} {change.call or put}",
            lines=change.added,
            section="excerpts",
            in_call=change.call is not None,
        )


def _failure(action: Action, base: Source, call: str) -> Source:
    output = action.output
    cause = clipped(output.text if output.value is not None else output.last_line(), 300)
    effect = " and changed nothing" if action.role == "edits" and not action.command else ""
    lines = [line for line in output.text.split("\n") if line.strip() != cause]
    return base._replace(
        sort="failure",
        heading=f"{call} failed{effect}: {cause or 'no message'}",
        lines=lines if len(lines) > 1 else (),
        file=fingerprint(action.changes[0].path) if action.changes else None,
    )


def _answered(action: Action, base: Source, call: str) -> Iterator[Source]:
    output, role = action.output, action.role
    lines = output.text.split("\n")
    only_commits = action.commit and not (action.command and action.command.acts)
    if role in ("edits", "todos", "plans") or only_commits:
        return
    if output.media:
        yield base._replace(
            sort="media", heading=f"{call} gave {_media(output.media)}", subject=None
        )
        if not output.text.strip():
            return
    if role == "asks":
        yield prose(
            base._replace(sort="answer", heading=f"{call} was answered:", lines=lines, subject=None)
        )
    elif role == "delegates":
        yield prose(
            base._replace(sort="report", heading=f"{call} reported:", lines=lines, subject=None)
        )
    elif role == "instructs":
        yield prose(base._replace(sort="instructions", heading=f"{call} loaded:", lines=lines))
    elif role == "reads" and (output.value is None or action.file):
        file = action.file and fingerprint(action.file)
        heading = f"{call} gave{':' if output.text.strip() else ' nothing'}"
        yield base._replace(
            sort="read", heading=heading, lines=lines, file=file, section="excerpts"
        )
    elif len(output.text) <= _INLINE and len(lines) == 1:
        yield base._replace(sort="receipt", heading=f"{call} gave: {output.text or 'nothing'}")
    elif output.value is not None:
        yield base._replace(
            sort="record", heading=f"{call} gave:", lines=record_lines(output.value)
        )
    else:
        yield base._replace(heading=f"{call} gave:", lines=lines)


def unread(action: Action, result: Entry) -> Source:
    """A result that the model has not seen, where its call is too large to be sent as a call."""
    verb = "failed" if action.output.failed else "given"
    heading = f"{handle(result.seq)} {action.label} has just {verb}:"
    lines = action.output.text.split("\n")
    return prose(Source(result.seq, action.step, "stub", heading, lines, cites=(action.event,)))
