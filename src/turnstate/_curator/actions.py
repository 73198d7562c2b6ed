"""What each call of a step did, by the role of its tool, and what came of it."""

import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, NamedTuple

from .._base.data import digest, dumps
from .._formats.values import as_object, as_text
from .._settings.tool_roles import ToolRole, role_of
from .._state.steps import Entry, Step
from .changes import CODE, OLD, FileChange, changes_of, patched
from .fences import SHELL, last_fence, listed_calls
from .notes import GAP, clipped
from .outputs import MOST_CHARS, Expected, Output, output_of, shell_complained
from .records import record_lines
from .shell import Command, read_command, within

WORK_TREE = "the changes that git has yet to commit"
"""Stands for a file in what shows those, so that a commit puts it out of date."""

_PATH = re.compile(
    r"(?:(?:file|notebook|absolute|target)_?)?(?:path|file(?:_?name)?)$", re.IGNORECASE
)
_APPLIES = re.compile(
    r"(?:cd \S+ && )?(?:apply_patch|git apply|patch)\b(?!.*--(?:check|dry-run|stat|reverse)|.* -R)"
)
_COMMITTED = re.compile(r"^\[[^\]\n]{1,120} [0-9a-f]{7,40}\] .*", re.MULTILINE)
_NOT_COMMITTED = re.compile(r"(?:nothing|no changes) (?:added )?to commit|Aborting|Failed|hook")
_COSMETIC = frozenset(
    ("description", "explanation", "justification", "timeout", "timeout_ms", "yield_time_ms")
)
_WORK_TREE = re.compile(r"git (?:status|diff)(?: +-\S+)*(?: 2>&1)?$")
_INLINE = 300
_FREE_TEXT = ""
"""The name of the one argument of a call that was given text in place of a JSON object."""


class Action(NamedTuple):
    event: int
    """The message that made the call."""
    step: int
    role: ToolRole
    """A shell command gets the role of what it does, and so none keeps "shell"."""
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
    command: Command | None = None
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
        """A file that a command writes before it runs a failing program is written all the same."""
        if self.result is None or self.output.refusal is not None:
            return ()
        if self.command and shell_complained(self.output):
            return ()
        if self.output.failed:
            return [c for c in self.changes if c.early and not self.output.explained]
        return self.changes

    @property
    def commit(self) -> str | None:
        """The commit that it made: git's line about it, or the command if git was quiet."""
        if not self.commits or self.result is None:
            return None
        if made := _COMMITTED.search(self.output.text):
            return made[0]
        doubt = self.went_wrong or self.output.running or self.output.shows_errors(alone=False)
        if doubt or _NOT_COMMITTED.search(self.output.text):
            return None
        return " ".join([self.label, *self.rest[:2]])

    @property
    def checked(self) -> bool:
        """Whether it is a check that the tool really ran."""
        ran = self.result is not None and self.output.refusal is None
        return bool(self.check) and ran and not self.output.explained

    @property
    def check_failed(self) -> bool:
        output, command = self.output, self.command
        if output.code == 0 and command and command.plain:
            return False
        if self.commits and (made := _COMMITTED.search(output.text)):
            # What follows the commit, such as its message or a failed push, is not the check's.
            output = Output(output.text[: made.start()])
        parts = [part for part in (self.check or "").split(" && ") if not part.startswith("cd ")]
        return output.shows_errors(alone=len(parts) == 1)

    @property
    def announces(self) -> bool:
        """Some tools only announce their instructions, which then come in the user's role."""
        said = self.output.text
        brief = len(said) < 200 and "\n" not in said
        return self.role == "instructs" and brief and not self.went_wrong

    @property
    def supersedes(self) -> bool:
        """Whether its result stands for every earlier one of the same call."""
        read = self.role == "reads" and self.result is not None and not self.went_wrong
        return read and not self.output.running and not self.output.unchanged


def fingerprint(*values: Any) -> str:
    return digest(dumps(values))


def actions(step: Step, roles: Mapping[str, ToolRole]) -> Iterator[Action]:
    for entry in step.said if step.role == "assistant" else ():
        base = Action(entry.seq, step.seq, "acts", "", {}, "a command")
        for output in (result for result in step.results if not result.turn.ids):
            yield _answered(_in_text(base, entry.original.text[-MOST_CHARS:], roles), output)
        for key, call in zip(entry.turn.ids, entry.original.calls, strict=True):
            action = _named(base, call.name, _arguments(call.arguments), roles)
            yield _answered(action, next((r for r in step.results if r.turn.ids == (key,)), None))


def _arguments(text: str) -> Mapping[str, Any]:
    given = as_object(text)
    return {_FREE_TEXT: text} if given == {"arguments": text} else given


def _answered(action: Action, result: Entry | None) -> Action:
    if result is None or result.void:
        return action
    command = action.command
    expected: Expected = "any"
    if command and command.searches and not command.check:
        expected = "search" if action.role == "reads" else "any"
    elif action.role in ("reads", "delegates", "instructs", "asks"):
        expected = "content"
    elif action.role == "edits" and not command:
        expected = "edit"
    is_command = command is not None or not action.name
    return action._replace(result=result, output=output_of(result, expected, command=is_command))


def _named(
    action: Action, name: str, arguments: Mapping[str, Any], roles: Mapping[str, ToolRole]
) -> Action:
    short = " ".join(name.split())[:80]
    return _call(action._replace(role=role_of(name, roles), name=short, arguments=arguments))


def _in_text(action: Action, text: str, roles: Mapping[str, ToolRole]) -> Action:
    """What a reply without tool calls asked for."""
    said, calls = listed_calls(text)
    made = [
        _fenced(action, "python", given)
        if name == "python_interpreter" and isinstance(given, str)
        else _named(action, name, given if isinstance(given, dict) else {"input": given}, roles)
        for name, given in calls
    ]
    if len(made) > 1:  # Their results come as one text, which cannot be told apart.
        return action._replace(
            name="several tools",
            label=clipped(" and ".join(one.label for one in made), 2 * _INLINE),
            rest=[line for one in made for line in one.rest],
            subject=fingerprint(calls),
            changes=[change for one in made for change in one.changes],
        )
    if made:
        return made[0]
    fence = last_fence(said)
    return _fenced(action, fence.language, fence.code) if fence else action


def _fenced(action: Action, language: str, code: str) -> Action:
    if SHELL.fullmatch(language):
        return _command(action, code)
    lines = code.strip().split("\n")
    if len(lines) == 1 and len(lines[0]) <= _INLINE:
        return action._replace(label=f"`{lines[0]}`", subject=fingerprint(code))
    return action._replace(label=f"{language[:20]} code", rest=lines, subject=fingerprint(code))


def _call(action: Action) -> Action:
    arguments, role = action.arguments, action.role
    if role == "shell" and (command := _command_in(arguments)) is not None:
        return _command(action, command)
    paths = (v for k, v in arguments.items() if _PATH.match(k) and isinstance(v, str) and v)
    path = next((v if "://" in v else within("", v) for v in paths), None)
    if role == "edits" and arguments.get("command") == "view":
        role = "reads"
    changes = list(changes_of(arguments, path)) if role == "edits" else []
    if role == "shell" or (role == "edits" and not changes):
        role = "acts"
    code = [key for key in arguments if changes and CODE.match(key)]
    label, rest = _written(action.name, {k: v for k, v in arguments.items() if k not in code})
    added = [key for key in code if not OLD.match(key)]
    if path and len(added) == 1 and isinstance(arguments[added[0]], str) and not rest:
        # The text that an edit replaced is out of date, here as elsewhere.
        others = {k: GAP if k in code else v for k, v in arguments.items() if k not in added}
        opening = f"{action.name} {as_text(others | {added[0]: None}).removesuffix('null}')}"
        changes = [changes[0]._replace(call=opening)]
    subject = fingerprint(action.name, sorted(arguments.items(), key=lambda pair: pair[0]))
    return action._replace(
        role=role,
        label=label,
        rest=rest,
        subject=subject,
        file=path,
        changes=changes,
        check=label if role == "checks" else None,
    )


def _command_in(arguments: Mapping[str, Any]) -> str | None:
    command = next((arguments[k] for k in ("command", "cmd", "commands") if k in arguments), None)
    if isinstance(command, list) and all(isinstance(word, str) for word in command):
        if command[1:2] in (["-c"], ["-lc"]):
            return " ".join(command[2:])
        if command[:1] == ["apply_patch"] or "commands" in arguments:
            return "\n".join(command)
        return shlex.join(command)
    return command if isinstance(command, str) else None


def _command(action: Action, text: str) -> Action:
    command = read_command(text[:MOST_CHARS])
    changes = [
        FileChange(w.path, w.how, w.text.split("\n") if w.text else (), early=w.early)
        for w in command.changes
    ]
    if _APPLIES.match(command.text[:300]) and (patch := list(patched(text))):
        changes = patch
        if "*** Begin Patch" in command.text:  # An argument, whose lines are not commands.
            command = read_command("apply_patch")
        rest_of_it = read_command(command.text.partition("\n")[2])
        command = command._replace(documents=[], acts=rest_of_it.acts)
    elif len(changes) == 1 and not (command.acts or command.check or command.commits):
        (only,) = changes
        if not only.added and only.how != "deleted":
            changes = [only._replace(added=text.strip().split("\n"), by_command=True)]
    acts = command.acts
    bodies = [line for document in command.documents for line in document.split("\n")]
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
    role = "acts" if acts or command.commits else "checks" if command.check else role
    return action._replace(
        role=role,
        label=label,
        rest=[*rest, *bodies],
        subject=fingerprint(action.name, others | {key: text.strip()}),
        file=WORK_TREE if _WORK_TREE.match(command.text) else command.file,
        changes=changes,
        check=command.check,
        commits=command.commits,
        command=command,
    )


def _written(name: str, arguments: Mapping[str, Any]) -> tuple[str, list[str]]:
    """Short arguments as the JSON that they were, and long ones as lines under their names."""
    if arguments.keys() == {_FREE_TEXT} and isinstance(free := arguments[_FREE_TEXT], str):
        # Written as JSON, its quotes and line breaks would be escaped once more than the model did.
        code = free[:MOST_CHARS].strip("\n").split("\n")
        return (
            (f"{name} `{code[0]}`", []) if len(free) <= _INLINE and not code[1:] else (name, code)
        )
    short: dict[str, Any] = {}
    lines: list[str] = []
    room = 2 * _INLINE
    for key, item in islice(arguments.items(), 40):
        text = item if isinstance(item, str) else as_text(item)
        nested = isinstance(item, list | dict) and key != "command"
        if len(text) <= min(_INLINE // 3 if nested else _INLINE, room):
            room -= len(text)
            short[key] = item
        elif nested and (rows := record_lines({key: item})):
            lines += rows
        else:
            first, *more = text[:MOST_CHARS].split("\n")
            lines += [f"{key}: {first}", *more]
    return f"{name} {as_text(short)}" if short or not lines else name, lines
