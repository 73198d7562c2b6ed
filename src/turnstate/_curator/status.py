"""Where things stand: what the calls so far add up to, each thing once and as it is now."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from .._formats.values import as_text
from .._state.delimit import handle
from .actions import Action, fingerprint
from .changes import FileChange
from .notes import Source, clipped

_LIST = "to-do list"
_ID = re.compile(r"#(\w+)|\bid\W{1,4}([\w-]+)", re.IGNORECASE)
_ERROR = re.compile(r"\s*[\w.]*(?:Error|Exception):")
_WORDS = ("content", "subject", "step", "title", "text", "task", "description")
_FINISHED = ("completed", "done", "cancelled")
SHORT_OUTPUT = 400
_MOST = {"check": 6, "commit": 8, "finished": 12}
"""Of these sorts, only so many of the latest are kept."""


def status(old: Iterable[Source], actions: Iterable[Action]) -> list[Source]:
    """`old` is what an earlier rebuild made of the calls before `actions`."""
    now = {source.subject: source for source in old if source.subject}
    for action in actions:
        for new in _updates(action, now):
            now.pop(new.subject or "", None)
            if new.heading:
                now[new.subject or ""] = new._replace(section="status")
    found: list[Source] = []
    for source in sorted(now.values(), key=lambda source: -source.event):
        if sum(s.sort == source.sort for s in found) < _MOST.get(source.sort, 200):
            found.append(source)
    return sorted(found, key=_place)


def subjects(action: Action) -> set[str | None]:
    """What an action brings up to date in whole, so that an older note of it says nothing more."""
    return {new.subject for new in _updates(action, {}) if new.sort in ("check", "list")}


def _place(source: Source) -> tuple[bool, int]:
    return source.sort in ("list", "task", "finished"), source.event


def _updates(action: Action, now: Mapping[str, Source]) -> Iterator[Source]:
    base = Source(action.outcome, action.step, "", "", cites=(action.event,))
    for change in action.applied:
        yield _file(action, change, now)
    if action.result is None or action.output.refusal is not None:
        return
    if what := action.commit:
        heading = f"{handle(action.outcome)} committed: {clipped(what, 200)}"
        yield base._replace(
            sort="commit", heading=heading, subject=fingerprint("commit", action.outcome)
        )
    if action.checked:
        yield _check(action, base, now)
    if action.role == "todos" and not action.output.failed:
        yield from _todos(action, now)


def _file(action: Action, change: FileChange, now: Mapping[str, Source]) -> Source:
    file = fingerprint(change.path)
    old = now.get(file)
    sort, times = change.how, 0
    if change.how == "edited":
        sort = "written" if old and old.sort == "written" else "edited"
        times = (old.times if old else 0) + 1
    edited = f"edited {'once' if times == 1 else f'{times} times'}"
    how = f"written, then {edited}" if sort == "written" and times else edited if times else sort
    heading = f"{handle(action.event)} file {clipped(change.path, 300)}: {how}"
    return Source(
        action.event, action.step, sort, heading, subject=file, times=times, cites=(action.outcome,)
    )


def _check(action: Action, base: Source, now: Mapping[str, Source]) -> Source:
    output, subject = action.output, fingerprint("check", action.check)
    old, times = now.get(subject), 0
    if action.check_failed:
        times = (old.times if old else 0) + 1
        verdict = "failed" + f" (tried {times} times)" * (times > 1)
    elif output.running:
        verdict = "was started, and had not finished"
    elif output.code == 0 and _ERROR.match(output.last_line()):
        verdict = "exited with code 0, but printed an error"
    else:
        filtered = action.command is not None and "|" in action.command.text.replace("||", "")
        verdict = "showed no error" + " in the part of its output that was kept" * filtered
    if len(output.text) <= SHORT_OUTPUT:
        lines, quoted = [line for line in output.text.split("\n") if line.strip()], "Its output:"
    else:
        errors = output.first_errors(3) if times else []
        lines = [clipped(line, 240) for line in dict.fromkeys([*errors, output.last_line()])]
        quoted = "From its output:"
    # Where a command does more than check, any part of it may be what failed.
    whole = action.command.text if action.command and action.role == "acts" and times else None
    short = f"`{clipped(whole or action.check or '', 200)}`"
    call = short if action.rest or action.changes else action.label
    heading = f"{handle(base.event)} check {call} {verdict}."
    heading += f" {quoted}" if lines else ""
    return base._replace(sort="check", heading=heading, lines=lines, subject=subject, times=times)


def _todos(action: Action, now: Mapping[str, Source]) -> Iterator[Source]:
    """Some tools take the whole list each time, and others one item."""
    arguments, at = action.arguments, handle(action.event)
    base = Source(action.event, action.step, "list", "", cites=(action.outcome,))
    id = next((arguments[key] for key in ("taskId", "task_id", "id") if key in arguments), None)
    single = id is not None or any(key in arguments for key in _WORDS)
    items = next((v for v in arguments.values() if isinstance(v, list) and (v or not single)), None)
    if items is not None and (not single or isinstance(items[0], dict)):
        lines = [f"- {_item(item)}" for item in items[:200]]
        yield base._replace(heading=f"{at} {_LIST}:" if lines else "", lines=lines, subject=_LIST)
        return
    if not single:
        lines = [line for item in arguments.values() for line in str(item).split("\n")]
        yield base._replace(heading=f"{at} {_LIST}:", lines=lines, subject=_LIST)
        return
    if id is None:
        found = _ID.search(action.output.text)
        id = (found[1] or found[2]) if found else action.outcome
    subject, state = fingerprint("task", str(id)), arguments.get("status")
    old = now.get(subject)
    words = [clipped(arguments[key], 500) for key in _WORDS if isinstance(arguments.get(key), str)]
    lines = words or list(old.lines if old else [])
    if old and words and not any(key in arguments for key in _WORDS[:-1]):
        lines = [*old.lines[:1], *words]  # Only the description is new.
    cites = (*(old.cites if old else ()), action.event, action.outcome)
    if old and state is None:
        yield old._replace(lines=lines, cites=cites)
        return
    number, said = clipped(str(id), 40), clipped(str(state or "pending"), 40)
    heading = f"{at} to-do {number} is {said}:"
    yield (old or base)._replace(
        cites=cites,
        sort="finished" if state in _FINISHED else "task",
        heading="" if state == "deleted" or not lines else heading,
        lines=lines[:1] if state in _FINISHED else lines,
        subject=subject,
    )


def _item(item: Any) -> str:
    if not isinstance(item, dict):
        return clipped(str(item), 500)
    text = next((item[key] for key in _WORDS if isinstance(item.get(key), str)), as_text(item))
    return f"[{clipped(str(item.get('status', 'pending')), 40)}] {clipped(text, 500)}"
