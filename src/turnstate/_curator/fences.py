"""Finding the command of an agent that has no tool calls, and writes it in a fenced block."""

import re
from typing import NamedTuple

SHELL = re.compile(r"|.*(?:sh|shell|console|command)")
"""The languages that mean a shell command."""

_MARK = re.compile(r"(?<!`)`{3,}+[ \t]*+([\w+-]*+)[ \t\r]*+(?:\n|\Z)")
_HEREDOC = re.compile(r"[^`]{0,300}<<")


class Fence(NamedTuple):
    start: int
    end: int
    language: str
    code: str


def last_fence(text: str) -> Fence | None:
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
