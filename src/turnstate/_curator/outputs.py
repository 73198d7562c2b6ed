"""What a tool's result says, once it is out of its wrapping: its text, and how the call ended."""

import re
from typing import Any, NamedTuple

from .._formats.parts import Media
from .._formats.values import parse
from .._state.steps import Entry
from .excerpt import excerpt

MOST_CHARS = 60_000
"""Of a longer text, only the start and the end are read."""

_TEXT_KEYS = (
    "output",
    "stdout",
    "stderr",
    "text",
    "content",
    "result",
    "output_head",
    "output_tail",
)
_CODE_KEYS = ("returncode", "return_code", "exit_code", "exitCode")
_WRAPPING = frozenset(
    (
        *_TEXT_KEYS,
        *_CODE_KEYS,
        *("type", "isError", "is_error", "metadata", "annotations", "_meta", "structuredContent"),
        *("exception_info", "elided_chars", "warning", "interrupted", "isImage", "outcome"),
    )
)
_NUMBERING = re.compile(r"^ *\d+(?:→|\t(?=\s*\D))|^ +\d+\t|^\d{5}\| ", re.MULTILINE)
_FRAME = re.compile(
    r"</?(?:output|stdout|stderr|observation|tool_use_error)>|<returncode>0</returncode>"
    r"|<(system-reminder|warning)>[^<]{0,2000}</\1>|\x1b\[[\d;]*m"
    r"|\A(?:(?:Chunk ID|Wall time|Original token count|Total output lines): .*\n"
    r"|(?:Exit code:|Process exited with code) -?\d+\n)+Output:\n"
)
_EXIT = re.compile(r"<returncode>(-?\d+)|exit(?:ed with)? (?:code|status):? (-?\d+)", re.IGNORECASE)
_OPENS_BADLY = re.compile(
    r"\s*(?:\W{0,3}(?:error|fatal|failed)\b(?!\w*\s*[=(.])|<tool_use_error>|Traceback \(most"
    r"|apply_patch verification failed|No replacement was performed)",
    re.IGNORECASE,
)
_ERROR = re.compile(
    r"^(?:--- )?FAIL(?:ED)?\b|\b[1-9]\d* (?:failed|errors?)\b|^[\w.]*(?:Error|Exception)\b(?::|$)"
    r"|^(?:panic|fatal|error(?:\[\w+\])?):|^E {2,}\S|^\S+\.\w+:\d+:\d+: (?!warning|note)"
    r"|^(?:\[\S+\] )?ERROR\b|^npm (?:ERR!|error)|^make.*\*\*\*|\berror TS\d+",
    re.MULTILINE,
)
_SAYS_NOTHING = re.compile(
    r"\W*|</?\w+>|<returncode>.*|exit (?:code|status):? -?\d+|FAIL|.*ERROR task failed"
    r"|make.*\*\*\* .*Error \d+",
    re.IGNORECASE,
)
_REFUSED = re.compile(
    r"(?:Error: )?(?:This call was denied|The user (?:doesn't want to|(?:has )?(?:rejected|denied"
    r"|declined|dismissed))|(?:[\w ]{1,20} )?(?:rejected|aborted|denied) by (?:the )?user"
    r"|User (?:rejected|denied|declined))",
    re.IGNORECASE,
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

    @property
    def refusal(self) -> str | None:
        """If the call was not allowed to run, the reason that was given, which may be empty."""
        if not _REFUSED.match(self.text):
            return None
        return found[1].strip() if (found := _REASON.search(self.text)) else ""

    @property
    def unchanged(self) -> bool:
        """It only says that an earlier result still holds."""
        brief = len(self.text) <= _POINTER_CHARS and self.text.count("\n") < 3
        return brief and _UNCHANGED.search(self.text) is not None

    @property
    def shows_errors(self) -> bool:
        """For a check, whose exit status is lost when its output goes through a pipe."""
        return self.failed or _ERROR.search(self.text) is not None

    def last_line(self) -> str:
        """The last line that says something; of a failure, the last that names an error."""
        lines = [line.strip() for line in self.text[-20_000:].split("\n")]
        said = [line for line in lines if not _SAYS_NOTHING.fullmatch(line)]
        errors = (line for line in reversed(said) if _ERROR.search(line))
        if flagged := next(errors, None):
            return flagged
        return said[0] if said and _OPENS_BADLY.match(said[0]) else said[-1] if said else ""

    def first_errors(self, most: int) -> list[str]:
        lines = (line.strip() for line in self.text.split("\n") if _ERROR.search(line.strip()))
        return [line for line in dict.fromkeys(lines) if not _SAYS_NOTHING.fullmatch(line)][:most]


def output_of(entry: Entry, *, is_content: bool = False) -> Output:
    """`is_content` says that the text is a file or the like, in which errors are only words."""
    message = entry.original
    text, value, failed = _unwrap(message.text, depth=4)
    failed |= message.role == "tool" and message.result.error
    failed |= _OPENS_BADLY.match(text) is not None and (not is_content or len(text) < 500)
    if not is_content and (code := _EXIT.search(text, 0, 120)):
        failed |= int(code[1] or code[2]) != 0
    text = _NUMBERING.sub("", _FRAME.sub("", excerpt(text, MOST_CHARS, entry.seq))).strip("\n")
    media = tuple(part.kind for part in message.content if isinstance(part, Media))
    return Output(text, value, failed, media)


def _unwrap(text: str, depth: int) -> tuple[str, Any, bool]:
    """The innermost text, its value if it is JSON, and whether any layer says that it failed."""
    readable = text.lstrip()[:1] in ("{", "[") and len(text) < 10 * MOST_CHARS
    value = parse(text) if readable else None
    inner = _text_in(value) if depth else None
    if inner is None:
        return text, value, _says_failed(value)
    text, deeper, failed = _unwrap(inner, depth - 1)
    return text, deeper, failed or _says_failed(value)


def _text_in(value: Any) -> str | None:
    """None unless `value` is only a wrapper: anything else in it might be an id."""
    if isinstance(value, list) and value:
        items = [_text_in(item) if isinstance(item, dict) else None for item in value]
        return None if None in items else "\n".join(filter(None, items))
    if not isinstance(value, dict) or not value.keys() <= _WRAPPING:
        return None
    inner = (value[key] for key in (*_TEXT_KEYS, "exception_info") if value.get(key) is not None)
    texts = [item if isinstance(item, str) else _text_in(item) for item in inner]
    return "\n".join(filter(None, texts)) if texts and None not in texts else None


def _says_failed(value: Any) -> bool:
    if isinstance(value, list):
        return any(_says_failed(item) for item in value if _text_in(item) is not None)
    if not isinstance(value, dict):
        return False
    return bool(
        any(value.get(key) not in (None, 0, "0") for key in _CODE_KEYS)
        or any(value.get(key) for key in ("isError", "is_error", "error"))
        or any(value.get(key) is False for key in ("ok", "success"))
        or any(_says_failed(value.get(key)) for key in ("metadata", "outcome"))
    )
