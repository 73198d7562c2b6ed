"""What a tool's result says, once it is out of its wrapping: its text, and how the call ended."""

import re
from typing import Any, Literal, NamedTuple

from .._formats.parts import Media
from .._state.steps import Entry
from .excerpt import excerpt
from .wrapping import exit_code, says_failed, unwrap

MOST_CHARS = 60_000
"""Of a longer text, only the start and the end are read."""

Expected = Literal["content", "search", "edit", "any"]
"""What the call should give. In content, such as a file, errors are only words. A search is content
from a command that exits with 1 for "no match" or "they differ"."""

_NUMBERING = re.compile(r"^ *\d+→|^ +\d+\t|^\d{5}\| ", re.MULTILINE)
_BARE_NUMBERING = re.compile(r"^\d+\t", re.MULTILINE)
"""Outside a file's content, this is the first column of a table."""
_HEADER = re.compile(
    r"\A(?:(?:Chunk ID|Wall time|Original token count|Total output lines|Exit code): .*\n"
    r"|Process (?:exited with code|running with session ID) .*\n)+Output:\n?"
    r"|\A(?:Call id: \S+\n)?(?:Observation:\s(?:Execution logs:\n)?|(?=Error:\n))"
)
_FRAME = re.compile(
    r"</?(?:output(?:_head|_tail)?|stdout|stderr|observation|tool_use_error)>"
    r"|<returncode>0</returncode>"
    r"|<(system-reminder|warning)>[^<]{0,2000}</\1>|\x1b\[[\d;]*m|\n?Shell cwd was reset to .*"
    r"|\n?Last output from code snippet:\nNone\s*\Z|\nNow let's retry: .*\s*\Z"
)
_IN_A_FRAME = ("<", "\x1b", "Shell cwd", "Last output", "Now let's")
_IN_NUMBERING = ("→", "\t", "| ")
"""Each match of those patterns has one of these, which are far quicker to look for."""
_EXIT = re.compile(
    r"(?:(?:Chunk ID|Wall time): .*\n|<exception>.*\n)*\s*(?:<returncode>|(?:Error: )?"
    r"\[?(?:(?:process|command) )?exit(?:ed with)?[ _](?:code|status):? )(-?\d{1,10})(?! *\w)",
    re.IGNORECASE,
)
_EXIT_AT_END = re.compile(
    r"^\[?(?:(?:The )?command (?:finished|completed) with exit code|Exit code:) (-?\d{1,10})\b",
    re.IGNORECASE | re.MULTILINE,
)
_RUNNING = re.compile(
    r"(?:(?:Chunk ID|Wall time): .*\n)*(?:Process running with session|Command running in backg)"
)
_OPENS_BADLY = re.compile(
    r"\s*(?:\W{0,3}(?:error|fatal|failed|fehler|erreur|erro|errore|ошибка|错误|エラー|오류)"
    r"(?: ?[:\uff1a!\]]|\.?$| (?:to|while|when|in|executing|calling|reading|writing|editing) )"
    r"|<tool_use_error>|Traceback \(most|An error occurred|MCP error|Command timed out"
    r"|apply_patch verification failed|No replacement was performed)",
    re.IGNORECASE,
)
_NOT_EDITED = re.compile(
    r"(?<![\w/.-])(?:not found|not (?:been )?(?:read|applied|unique)|no (?:match|changes|such)\w*"
    r"|(?:multiple|\d+) matches|(?:could|does|did|can) ?(?:not|n't)|failed|unable|invalid|denied"
    r"|rejected|must|has been modified since)(?![\w/-]|\.\w)",
    re.IGNORECASE,
)
_EDITED = re.compile(
    r"success|applied|\b(?:has been|was) (?:updated|edited|created)", re.IGNORECASE
)
_ERROR = re.compile(
    r"^(?:--- )?FAIL(?:ED)?\b|\b[1-9]\d* (?:failed|failing|failures?|errors?)\b"
    r"|^[\w.]*(?:Error|Exception)\b(?::|$)"
    r"|^(?:panic|fatal|error(?:\[\w+\])?):|^E {2,}\S|^\S+\.\w+:\d+:\d+: (?!warning|note)"
    r"|^(?:\[\S+\] )?ERROR\b|^npm (?:ERR!|error)|^make.*\*\*\*|\berror TS\d+"
    r"|^[1-9]\d* issues:|: (?:command not found|No module named )|\bterminated command after",
    re.MULTILINE,
)
_SAYS_NOTHING = re.compile(
    r"\W*|</?\w+>|<returncode>.*|exit (?:code|status):? -?\d+|FAIL|.*ERROR task failed"
    r"|make.*\*\*\* .*Error \d+|\d+ issues:|\* \w+: \d+",
    re.IGNORECASE,
)
_ALL_PASSED = re.compile(
    r"^(?:=* ?\d+ passed(?:, \d+ (?!failed|error)\w+)* in \S.*|OK)\s*\Z", re.MULTILINE
)
_REFUSED = re.compile(
    r"(?:Error: )?(?:This call was denied|The user doesn't want to (?:proceed|take this action)"
    r"|(?:The )?user (?:has )?(?:rejected|denied|declined|dismissed)(?:\W*$| (?:th\w+ |to run )?"
    r"(?:permission|tool|call|command|edit|operation|question))"
    r"|(?:(?:exec )?command |patch |(?:tool )?call )?(?:rejected|aborted|denied) by (?:the )?user"
    r"|Permission to use .{1,300} has been denied|\[Request interrupted by user)",
    re.IGNORECASE,
)
_COMPLAINT = re.compile(
    r"^(?:<output>)?(?:/\S{1,20}/)?(?:(?:ba|z|da)?sh|\(eval\)|cd|sed|perl|rm|tee|cat|mkdir|grep|rg):"
    r"(?!.*not found)",
    re.MULTILINE,
)
_REASON = re.compile(r"(?:user said|feedback|denied|reason):\s*(.+)", re.IGNORECASE | re.DOTALL)
_UNCHANGED = re.compile(
    r"\b(?:unchanged|no changes?|not (?:been )?(?:changed|modified)|n't (?:been )?changed"
    r"|same (?:content )?as|identical to)\b.{0,60}\b(?:since|last|earlier|previous|above|before)"
    r"|\balready (?:been )?read\b|\W*(?:file )?unchanged\W*$"
    r"|\b(?:see|use|refer to) (?:the |your )?(?:earlier|previous) (?:\w+ )?(?:read|result)",
    re.IGNORECASE,
)
_POINTER_CHARS = 400


class Output(NamedTuple):
    text: str
    value: Any = None
    """Where it is JSON data, and not only text in a wrapper."""
    failed: bool = False
    media: tuple[str, ...] = ()
    code: int | None = None
    """A command's exit code, where the result gives it."""
    refusal: str | None = None
    """If the call was not allowed to run, the reason that was given, which may be empty."""
    running: bool = False
    """The command had not ended yet."""
    explained: bool = False
    """It is a tool's own complaint, which starts with the cause."""

    @property
    def unchanged(self) -> bool:
        """It only says that an earlier result still holds."""
        brief = len(self.text) <= _POINTER_CHARS and self.text.count("\n") < 3
        return brief and _UNCHANGED.search(self.text) is not None

    def shows_errors(self, *, alone: bool) -> bool:
        """For a check, whose exit code is lost when its output goes through a pipe.

        `alone` says that the command did nothing else, so that its closing line covers it all.
        """
        passed = alone and _ALL_PASSED.search(self.text[-300:])
        return self.failed or (not passed and _ERROR.search(self.text) is not None)

    def last_line(self) -> str:
        """The last line that says something; of a failure, the last that names an error."""
        lines = [line.strip() for line in self.text[-20_000:].split("\n")]
        said = [line for line in lines if not _SAYS_NOTHING.fullmatch(line[:400])]
        if said and self.explained:
            return said[0]
        errors = (line for line in reversed(said) if _ERROR.search(line) and line != "Error:")
        if flagged := next(errors, None):
            return flagged
        opens = said[1:] and _OPENS_BADLY.match(said[0])
        return " ".join(said[: 1 + said[0].endswith(":")]) if opens else "".join(said[-1:])

    def first_errors(self, most: int) -> list[str]:
        lines = (line.strip() for line in self.text.split("\n") if _ERROR.search(line.strip()))
        return [line for line in dict.fromkeys(lines) if not _SAYS_NOTHING.fullmatch(line[:400])][
            :most
        ]


def output_of(entry: Entry, expected: Expected = "any", *, command: bool = False) -> Output:
    message = entry.original
    whole, value, failed, code = unwrap(message.text)
    failed |= message.role == "tool" and message.result.error
    content = expected in ("content", "search")
    if code is None and (command or not content):
        code = _exit_in(whole, command=command) if content or value is None else exit_code(value)
    body = _HEADER.sub("", excerpt(whole, MOST_CHARS, entry.seq))
    text = _FRAME.sub("", body) if _has_any(body, _IN_A_FRAME) else body
    text = (_NUMBERING.sub("", text) if _has_any(text, _IN_NUMBERING) else text).strip("\n")
    if content and not command and text.startswith("1\t"):
        text = _BARE_NUMBERING.sub("", text)
    refusal = None
    if code is None and _REFUSED.match(body):
        refusal = found[1].strip() if (found := _REASON.search(text)) else ""
    if code is None:
        failed |= _reads_as_failure(body, value, expected)
    elif code == 1 and expected == "search" and not _COMPLAINT.search(text):
        failed = False
    else:
        failed |= code != 0
    media = tuple(part.kind for part in message.content if isinstance(part, Media))
    explained = body.startswith("<tool_use_error>") or (failed and expected == "edit")
    running = command and _RUNNING.match(whole) is not None
    return Output(text, value, failed, media, code, refusal, running, explained)


def _has_any(text: str, signs: tuple[str, ...]) -> bool:
    return any(map(text.__contains__, signs))


def _exit_in(text: str, *, command: bool) -> int | None:
    found = _EXIT.match(text[:300]) or (command and _EXIT_AT_END.search(text[-200:]))
    return int(found[1]) if found else None


def _reads_as_failure(text: str, value: Any, expected: Expected) -> bool:
    """Most formats have no flag for a failure, so the words have to tell."""
    if expected in ("content", "search"):
        if value is not None:
            return says_failed(value) and value.keys() <= {"error", "message", "code", "status"}
        brief = len(text) < 500 and text.strip().count("\n") < 3
        return (brief or text.startswith("<tool_use")) and _OPENS_BADLY.match(text) is not None
    if says_failed(value) or _OPENS_BADLY.match(text):
        return True
    first = text.lstrip().partition("\n")[0][:400]
    trouble = _NOT_EDITED.search(first) if expected == "edit" and value is None else None
    return trouble is not None and not _EDITED.search(first, 0, trouble.start())


def shell_complained(output: Output) -> bool:
    """Whether the shell or one of its file commands says that it could not do its part."""
    return _COMPLAINT.search(output.text) is not None
