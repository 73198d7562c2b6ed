"""Finding the command of an agent that has no tool calls, and writes it in its reply."""

import ast
import json
import re
from typing import Any, NamedTuple

SHELL = re.compile(r"|.*(?:sh|shell|console|command)")
"""The languages that mean a shell command."""

_MARK = re.compile(r"(?<!`)`{3,}+[ \t]*+([\w+-]*+)[ \t\r]*+(?:\n|\Z)")
_HEREDOC = re.compile(r"[^`]{0,300}<<")
_TAGS = {"code": "python", "execute_ipython": "python", "execute_bash": "bash"}
_TAG = re.compile(rf"^<({'|'.join(_TAGS)})>", re.MULTILINE)
_LISTED = "Calling tools:\n"


class Fence(NamedTuple):
    start: int
    end: int
    language: str
    code: str


def listed_calls(text: str) -> tuple[str, list[tuple[str, Any]]]:
    """A reply without the list of calls that smolagents adds to it, and their names and arguments.

    The list is a Python literal on the last line.
    """
    said, found, listed = text.rpartition(_LISTED)
    if not found or not listed.startswith("[{'id': "):
        return text, []
    try:
        functions = [call["function"] for call in ast.literal_eval(listed.strip())]
        calls = [(str(function["name"]), function["arguments"]) for function in functions]
        json.dumps(calls)  # A literal can hold what JSON cannot.
    except (ValueError, SyntaxError, TypeError, LookupError, MemoryError, RecursionError):
        return text, []
    return said, calls


def last_fence(text: str) -> Fence | None:
    """The last block of code, between backticks or in tags. Either kind may quote the other."""
    found = filter(None, (_last_marked(text), _last_tagged(text)))
    return max(found, key=lambda fence: fence.end, default=None)


def _last_tagged(text: str) -> Fence | None:
    """The closing tag is often a stop sequence, and so missing."""
    last = None
    while opened := _TAG.search(text, last.end if last else 0):
        closing = f"</{opened[1]}>"
        stop = text.find(closing, opened.end())
        if stop < 0 and "```" in text[opened.end() :]:
            break
        stop, end = (len(text), len(text)) if stop < 0 else (stop, stop + len(closing))
        last = Fence(opened.start(), end, _TAGS[opened[1]], text[opened.end() : stop])
    return last


def _last_marked(text: str) -> Fence | None:
    """A mark that names a language never closes a block, so one stray or missing mark earlier in
    the text does not turn the prose between two blocks into code."""
    last, opened, nested = None, None, 0
    for mark in _MARK.finditer(text):
        if opened is None:
            opened = mark
        elif mark[1] and _is_shell(opened[1]) and _HEREDOC.match(text, opened.end()):
            nested += 1  # The command writes a document that has blocks of its own.
        elif mark[1]:
            opened = mark
        elif nested:
            nested -= 1
        else:
            last = Fence(opened.start(), mark.end(), opened[1], text[opened.end() : mark.start()])
            opened = None
    # The last block may lack its closing mark, or have words after it on the same line.
    if opened and (opened[1] or last is None):
        code, closed, rest = text[opened.end() :].partition("```")
        if closed or (code.strip() and _is_shell(opened[1])):
            return Fence(opened.start(), len(text) - len(rest), opened[1], code)
    return last


def _is_shell(language: str) -> bool:
    return bool(language and SHELL.fullmatch(language))
