"""What the arguments of an editing tool, or a patch, do to files."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from .notes import GAP
from .outputs import MOST_CHARS
from .shell import How, within

OLD = re.compile(r"(?:old|original)_?(?:str|string|text|content|code)?$|search$", re.IGNORECASE)
_NEW = re.compile(
    r"new_?(?:str|string|text|content|code|source)?$|replace$|insert_text$", re.IGNORECASE
)
CODE = re.compile(
    rf"{OLD.pattern}|{_NEW.pattern}|(?:contents?|(?:file_)?text|edits)$", re.IGNORECASE
)
_WHOLE = ("content", "contents", "file_text", "text")
_PATCHED = re.compile(
    r"^\*\*\* (Add|Update|Delete) File: (.+)(?:\n\*\*\* Move to: (.+))?"
    r"|^(?:--- (?:a/)?(\S+).*\n)?\+\+\+ (?:b/)?(\S+)",
    re.MULTILINE,
)
_HOW: dict[str | None, How] = {"Add": "written", "Delete": "deleted"}


class FileChange(NamedTuple):
    path: str
    how: How
    added: Sequence[str] = ()
    removed: frozenset[str] = frozenset()
    """Without their indentation."""
    call: str | None = None
    """If one argument holds all that was added: the call as JSON, up to that argument's value."""
    by_command: bool = False
    """`added` is the command that made the change, and not the file's text."""
    early: bool = False
    """It was made even if the command went on to fail."""


def changes_of(arguments: Mapping[str, Any], path: str | None) -> Iterator[FileChange]:
    texts = {key: item for key, item in arguments.items() if isinstance(item, str)}
    if arguments.get("dryRun") is True or arguments.get("dry_run") is True:
        return
    if path is None:
        yield from (change for text in texts.values() for change in patched(text))
        return
    edits = arguments.get("edits")
    each = [e for e in edits if isinstance(e, dict)] if isinstance(edits, list) else [arguments]
    pairs = [(k, v[:MOST_CHARS]) for edit in each for k, v in edit.items() if isinstance(v, str)]
    old = [line for key, text in pairs if OLD.match(key) for line in text.split("\n")]
    new = [line for key, text in pairs if _NEW.match(key) for line in [*text.split("\n"), GAP]]
    del new[-1:]
    whole = next((texts[key] for key in _WHOLE if key in texts), None)
    if whole is not None and not old and not new:
        appends = arguments.get("append") is True or arguments.get("mode") == "append"
        yield FileChange(path, "edited" if appends else "written", whole[:MOST_CHARS].split("\n"))
    else:
        yield FileChange(path, "edited", new, _gone(old, new))


def patched(text: str) -> Iterator[FileChange]:
    found = list(_PATCHED.finditer(text[:MOST_CHARS]))
    for head, end in zip(found, [*(f.start() for f in found[1:]), MOST_CHARS], strict=False):
        lines = text[head.end() : end].split("\n")
        hunks = [line for line in lines if line[:1] in ("+", " ", "@")]
        new = [GAP if line[0] == "@" else line[1:] for line in hunks]
        del new[: new[:1] == [GAP]]
        old = [line[1:] for line in lines if line[:1] == "-"]
        path, how = head[2] or head[5], _HOW.get(head[1], "edited")
        if head[3]:
            yield FileChange(within("", path.strip()), "deleted")
            path = head[3]
        elif path == "/dev/null":
            path, how = head[4] or path, "deleted"
        yield FileChange(within("", path.strip()), how, new, _gone(old, new))


def _gone(old: Sequence[str], new: Sequence[str]) -> frozenset[str]:
    return frozenset(map(str.strip, old)) - frozenset(map(str.strip, new))
