"""Telling what a person said from what a program put in the user's role, and what is still live."""

import re
from collections.abc import Iterator, Sequence

from .._formats.parts import Media, Message, Text
from .._state.steps import Step, turns_down

_TAGS = (
    "system-reminder|system_reminder|environment_context|environment_details|user_instructions"
    "|local-command-caveat|local-command-stdout|command-message|ide_opened_file|turn_aborted"
    "|task-notification|subagent_notification|user-prompt-submit-hook|INSTRUCTIONS|skill"
)
_OPENS = re.compile(
    rf"<({_TAGS})>|^# AGENTS\.md instructions for [^\n]*(?=\s*<INSTR)", re.MULTILINE
)
_COMMAND = re.compile(r"</?command-(?:name|args)>")
_KINDS = {
    "report": re.compile(r"\s*<(?:task-notification|subagent_notification)>"),
    "instructions": re.compile(
        r"\s*(?:Base directory for this skill|<skill>|<user_instructions>|<INSTRUCTIONS>"
        r"|<system-reminder>.{0,600}?(?:CLAUDE|AGENTS)\.md)",
        re.DOTALL,
    ),
    "recap": re.compile(
        r"\W*(?:This session is being continued|Another language model started|(?<=<)summary>"
        r"|(?:Here is a |Previous )?(?:summary of (?:the|our) (?:\w+ )?conversation"
        r"|conversation summary)(?: so far| to date)?[*# ]*[:\n])",
        re.IGNORECASE,
    ),
    "notice": re.compile(
        r"\s*(?:\[Request interrupted by user[^\]]*\]\s*$|Stop hook feedback"
        r"|Call id: \S+\n(?:Error|Observation):)"
    ),
}


def passages_of(message: Message) -> Iterator[tuple[str, str]]:
    """The texts of a message in the user's role, each with its sort. The person's are "typed"."""
    for part in message.parts:
        if not isinstance(part, Text) or not part.text.strip():
            continue
        if (sort := _sort(part.text)) in ("recap", "notice"):
            yield sort, part.text.strip()
            continue
        own, at = "", 0
        for start, end in _inserted(part.text):
            own, at, block = own + part.text[at:start], end, part.text[start:end]
            yield _sort(block) or "reminder", block
        if own := _COMMAND.sub("", own + part.text[at:]).strip():
            yield "typed", own


def _inserted(text: str) -> Iterator[tuple[int, int]]:
    """Where a program's blocks are. A tag that is not closed, or that stands in the middle of a
    sentence, is something that the person is talking about."""
    at, unclosed = 0, set[str]()
    while found := _OPENS.search(text, at):
        start, follows, at = found.start(), found.start() == at, found.end()
        if not found[1]:
            yield start, at
        elif found[1] not in unclosed:
            closing = f"</{found[1]}>"
            if (end := text.find(closing, at)) < 0:
                unclosed.add(found[1])
                continue
            at = end + len(closing)
            opens_line = follows or not text[max(start - 40, 0) : start].rpartition("\n")[2].strip()
            if opens_line or text[at : at + 1] in ("", "\n"):
                yield start, at


def _sort(text: str) -> str | None:
    # smolagents may add its complaint to the end of the person's own message.
    if text.startswith(("Error:", "Format error:", "Tool call error:")) and turns_down(text):
        return "notice"
    return next((sort for sort, pattern in _KINDS.items() if pattern.match(text)), None)


def follows_a_call(steps: Sequence[Step], index: int) -> bool:
    """Whether the assistant was still at work when a message arrived."""
    before = next(
        (steps[n] for n in range(index - 1, -1, -1) if steps[n].role == "assistant"), None
    )
    return before is not None and not _ends_turn(before)


def _ends_turn(step: Step) -> bool:
    called = any(entry.turn.ids for entry in step.said)
    return step.role == "assistant" and not step.results and not called


def is_request(steps: Sequence[Step], index: int) -> bool:
    """Whether a step is something that the person asked or said."""
    if steps[index].role != "user":
        return False
    message = steps[index].said[0].original
    pictured = any(isinstance(part, Media) for part in message.parts)
    sorts = {sort for sort, _ in passages_of(message)}
    # Where results cannot hold images, a tool's screenshot comes as the next message.
    return not follows_a_call(steps, index) if pictured else not sorts or "typed" in sorts


def live_steps(steps: Sequence[Step]) -> list[Step]:
    """The messages of the turn in progress, the one that matters most first.

    A turn starts with what the person said after the assistant last finished. Whatever arrives in
    the user's role while the assistant is at work adds to the request, and does not replace it.
    So even a reminder in words that we do not know cannot push the request out.
    """
    asked: list[Step] = []
    others: list[Step] = []
    for index in range(len(steps) - 1, -1, -1):
        if asked and _ends_turn(steps[index]):
            break
        if steps[index].role == "user":
            (asked if is_request(steps, index) else others).append(steps[index])
    return asked + others
