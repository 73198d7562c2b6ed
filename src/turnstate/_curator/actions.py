"""What each call of a step did, by the role of its tool, and what came of it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, NamedTuple

from .._base.data import digest, dumps
from .._formats.values import as_object, as_text
from .._settings.tool_roles import ToolRole, role_of
from .._state.steps import Entry, Step
from .notes import GAP
from .outputs import MOST_CHARS, Output, output_of
from .shell import How, read_command

FENCE = re.compile(r"```[\w+-]*\n(.*?)```", re.DOTALL)
"""An agent without tool calls puts its command in the last of these."""

WORK_TREE = "the changes that git has yet to commit"
"""Stands for a file in what shows those, so that a commit puts it out of date."""

_PATH = re.compile(
    r"(?:(?:file|notebook|absolute|target)_?)?(?:path|file(?:_?name)?)$", re.IGNORECASE
)
_OLD = re.compile(r"(?:old|original)_?(?:str|string|text|content|code)$|search$", re.IGNORECASE)
_NEW = re.compile(r"new_?(?:str|string|text|content|code|source)$|insert_text$", re.IGNORECASE)
_CODE = re.compile(
    rf"{_OLD.pattern}|{_NEW.pattern}|(?:contents?|(?:file_)?text|edits)$", re.IGNORECASE
)
_WHOLE = ("content", "contents", "file_text", "text")
_PATCHED = re.compile(r"^\*\*\* (Add|Update|Delete) File: (.+)$|^\+\+\+ (?:b/)?(\S+)", re.MULTILINE)
_HOW: dict[str | None, How] = {"Add": "written", "Delete": "deleted"}
_COSMETIC = frozenset(
    ("description", "explanation", "justification", "timeout", "timeout_ms", "yield_time_ms")
)
_WORK_TREE = re.compile(r"git (?:status|diff)(?: +-\S+)*(?: 2>&1)?$")
_INLINE = 300


class FileChange(NamedTuple):
    path: str
    how: How
    added: Sequence[str] = ()
    removed: frozenset[str] = frozenset()
    """Without their indentation."""
    call: str | None = None
    """If one argument holds all that was added: the call as JSON, up to that argument's value."""


class Action(NamedTuple):
    event: int
    """The message that made the call."""
    step: int
    role: ToolRole
    """A shell command gets the role of what it does, and keeps "shell" only if it is a check."""
    name: str
    arguments: Mapping[str, Any]
    label: str
    """The call on one line, without its long arguments."""
    rest: Sequence[str] = ()
    """The long arguments, as lines."""
    subject: str = ""
    """The same for two calls that ask for the same thing."""
    file: str | None = None
    changes: Sequence[FileChange] = ()
    check: str | None = None
    commits: bool = False
    result: Entry | None = None
    output: Output = Output("")

    @property
    def outcome(self) -> int:
        """The event that has the result, or failing that the call."""
        return self.result.seq if self.result else self.event

    @property
    def went_wrong(self) -> bool:
        return self.output.failed or self.output.refusal is not None

    @property
    def applied(self) -> Sequence[FileChange]:
        """A file that a command writes before it runs a failing check is written all the same."""
        if self.result is None or self.output.refusal is not None:
            return ()
        return self.changes if self.check or not self.output.failed else ()

    @property
    def supersedes(self) -> bool:
        """Whether its result stands for every earlier one of the same call."""
        fresh = self.result is not None and not self.went_wrong and not self.output.unchanged
        return self.role == "reads" and fresh


def fingerprint(*values: Any) -> str:
    return digest(dumps(values))


def actions(step: Step, roles: Mapping[str, ToolRole]) -> Iterator[Action]:
    for entry in step.said if step.role == "assistant" else ():
        for output in (result for result in step.results if not result.turn.ids):
            fence = [None, *FENCE.finditer(entry.original.text[-MOST_CHARS:])][-1]
            base = Action(entry.seq, step.seq, "acts", "", {}, "a command")
            yield _answered(_command(base, fence[1]) if fence else base, output)
        for key, call in zip(entry.turn.ids, entry.original.calls, strict=True):
            name = " ".join(call.name.split())[:80]
            role, arguments = role_of(call.name, roles), as_object(call.arguments)
            action = _call(Action(entry.seq, step.seq, role, name, arguments, ""))
            yield _answered(action, next((r for r in step.results if r.turn.ids == (key,)), None))


def _answered(action: Action, result: Entry | None) -> Action:
    if result is None or result.void:
        return action
    is_content = bool(action.name) and action.role in ("reads", "delegates", "instructs", "asks")
    shell = _command_in(action.arguments) is not None
    return action._replace(
        result=result, output=output_of(result, is_content=is_content and not shell)
    )


def _call(action: Action) -> Action:
    arguments, role = action.arguments, action.role
    if role == "shell" and (command := _command_in(arguments)) is not None:
        return _command(action, command)
    path = next((v for k, v in arguments.items() if _PATH.match(k) and isinstance(v, str)), None)
    if role == "edits" and arguments.get("command") == "view":
        role = "reads"
    changes = list(_changes(arguments, path)) if role == "edits" else []
    if role == "shell" or (role == "edits" and not changes):
        role = "acts"
    code = [key for key in arguments if changes and _CODE.match(key)]
    label, rest = _written(action.name, {k: v for k, v in arguments.items() if k not in code})
    added = [key for key in code if not _OLD.match(key)]
    if path and len(added) == 1 and isinstance(arguments[added[0]], str) and not rest:
        # The text that an edit replaced is out of date, here as elsewhere.
        others = {k: GAP if k in code else v for k, v in arguments.items() if k not in added}
        opening = f"{action.name} {as_text(others | {added[0]: None}).removesuffix('null}')}"
        changes = [changes[0]._replace(call=opening)]
    subject = fingerprint(action.name, sorted(arguments.items(), key=lambda pair: pair[0]))
    return action._replace(
        role=role, label=label, rest=rest, subject=subject, file=path, changes=changes
    )


def _command_in(arguments: Mapping[str, Any]) -> str | None:
    command = next((arguments[k] for k in ("command", "cmd", "commands") if k in arguments), None)
    if isinstance(command, list) and all(isinstance(word, str) for word in command):
        if command[1:2] in (["-c"], ["-lc"]):
            return " ".join(command[2:])
        return ("\n" if "commands" in arguments else " ").join(command)
    return command if isinstance(command, str) else None


def _command(action: Action, text: str) -> Action:
    command = read_command(text[:MOST_CHARS])
    bodies = [line for document in command.documents for line in document.split("\n")]
    changes = [FileChange(path, how) for path, how in command.changes]
    acts = command.acts
    if command.text.startswith(("apply_patch", "git apply", "patch ")) and "&&" not in command.text:
        changes = list(_patch(text))
        acts, bodies = not changes, [] if changes else bodies
    elif len(changes) == len(command.documents):
        changes = [
            c._replace(added=d.split("\n")) for c, d in zip(changes, command.documents, strict=True)
        ]
        bodies = []
    elif len(changes) == 1 and not acts:
        changes = [changes[0]._replace(added=text.strip().split("\n"), how=changes[0].how)]
    others = {k: v for k, v in action.arguments.items() if k not in _COSMETIC}
    key = next((k for k in ("command", "cmd", "commands") if k in others), "command")
    if action.name:
        label, rest = _written(action.name, {**action.arguments, key: command.text})
    else:
        first, *rest = command.text.split("\n")
        label, rest = (
            (f"`{first}`", rest) if len(first) <= _INLINE else ("a command", [first, *rest])
        )
        label += " and more" * bool(rest and label[0] == "`")
    role: ToolRole = "edits" if changes else "reads"
    role = "acts" if acts or command.commits else "shell" if command.check else role
    return action._replace(
        role=role,
        label=label,
        rest=[*rest, *bodies],
        subject=fingerprint(action.name, others | {key: text.strip()}),
        file=WORK_TREE if _WORK_TREE.match(command.text) else command.file,
        changes=changes,
        check=command.check,
        commits=command.commits,
    )


def _written(name: str, arguments: Mapping[str, Any]) -> tuple[str, list[str]]:
    """Short arguments as the JSON that they were, and long ones as lines under their names."""
    short: dict[str, Any] = {}
    lines: list[str] = []
    room = 2 * _INLINE
    for key, item in islice(arguments.items(), 40):
        text = item if isinstance(item, str) else as_text(item)
        if len(text) <= min(_INLINE, room):
            room -= len(text)
            short[key] = item
        else:
            first, *more = text[:MOST_CHARS].split("\n")
            lines += [f"{key}: {first}", *more]
    return f"{name} {as_text(short)}" if short or not lines else name, lines


def _changes(arguments: Mapping[str, Any], path: str | None) -> Iterator[FileChange]:
    texts = {key: item for key, item in arguments.items() if isinstance(item, str)}
    if path is None:
        yield from (change for text in texts.values() for change in _patch(text))
        return
    edits = arguments.get("edits")
    each = [e for e in edits if isinstance(e, dict)] if isinstance(edits, list) else [arguments]
    pairs = [(k, v[:MOST_CHARS]) for edit in each for k, v in edit.items() if isinstance(v, str)]
    old = [line for key, text in pairs if _OLD.match(key) for line in text.split("\n")]
    new = [line for key, text in pairs if _NEW.match(key) for line in [*text.split("\n"), GAP]]
    del new[-1:]
    whole = next((texts[key] for key in _WHOLE if key in texts), None)
    if whole is not None and not old and not new:
        appends = arguments.get("append") is True or arguments.get("mode") == "append"
        yield FileChange(path, "edited" if appends else "written", whole[:MOST_CHARS].split("\n"))
    else:
        yield FileChange(path, "edited", new, _gone(old, new))


def _patch(text: str) -> Iterator[FileChange]:
    found = list(_PATCHED.finditer(text[:MOST_CHARS]))
    for head, end in zip(found, [*(f.start() for f in found[1:]), MOST_CHARS], strict=False):
        lines = text[head.end() : end].split("\n")
        new = [line[1:] for line in lines if line[:1] in ("+", " ")]
        old = [line[1:] for line in lines if line[:1] == "-"]
        path = (head[2] or head[3]).strip()
        yield FileChange(path, _HOW.get(head[1], "edited"), new, _gone(old, new))


def _gone(old: Sequence[str], new: Sequence[str]) -> frozenset[str]:
    return frozenset(map(str.strip, old)) - frozenset(map(str.strip, new))
