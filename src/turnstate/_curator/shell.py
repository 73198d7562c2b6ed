"""What a shell command does, as far as its text shows: reads, writes, checks or commits.

Whatever is not recognised is taken to act, which is the safe mistake: such a command is noted where
it happened, and never replaced by a later one.
"""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

How = Literal["written", "edited", "deleted"]

_MOST_CHARS = 4_000
_HEREDOC = re.compile(
    r"""<<-?\s?['"]?(\w+)['"]?([^\n]*)\n(.*?)(?:^[ \t]*\1[ \t]*$|\Z)""", re.DOTALL | re.MULTILINE
)
_TOKEN = re.compile(
    r"""\d?>&\d|&&|\|\||[\d&]?>>?|[|;\n&]|(?:"(?:\\.|[^"\\])*+"|'[^']*+'|\\.|[^\s|;&>"'\\])++""",
    re.DOTALL,
)
_PREFIX = re.compile(
    r"(?:\w+=\S* |(?:sudo|time|env|npx|bunx|xargs|do|then|else) |timeout \S+ "
    r"|(?:uv|poetry|pipenv|hatch) run |(?:bundle|pnpm) exec )*(?:\S*/(?=[\w.-]+ ))?"
)
_NEUTRAL = re.compile(
    r"(?:cd|export|echo|printf|set|source|true|pwd|done|fi|for|sleep|#\S*)(?: |$)"
)
_READS = re.compile(
    r"(?:cat|head|tail|less|nl|wc|ls|tree|stat|file|which|diff|sort|uniq|cut|tr|jq|awk|sed|[ef]?grep"
    r"|rg|ag|fd|find(?!.* -(?:delete|exec))|git(?: -C \S+| --no-pager)* (?:status|diff|log|show"
    r"|blame|grep|ls-files|ls-tree|cat-file|rev-parse|reflog))(?: |$)"
)
_CHECKS = re.compile(
    r"(?:py\.?test|tox|nox|ruff|mypy|pyright|flake8|pylint|tsc|eslint|jest|vitest|rspec|phpunit|ctest"
    r"|golangci-lint|shellcheck|python[\d.]* -m (?:pytest|unittest|mypy|ruff|flake8|py_compile)"
    r"|(?:go|cargo|dotnet|swift|mvn|gradlew?|bazel|mix|make|just|task|mise|npm|pnpm|yarn|bun|deno"
    r"|rake)(?: run)? (?:test|lint|vet|build|check|clippy|typecheck|verify|fmt|format)[\w:.-]*"
    r"|(?:(?:python[\d.]*|node|bash|sh) )?(?:\S*[/_])?(?:(?:run)?tests?|repro\w*|verify)"
    r"(?:[_.]\S*))(?: |$)"
)
_COMMIT = re.compile(r"git(?: -[Cc] \S+)* commit(?: |$)")
_STAGING = re.compile(r"git(?: -C \S+)? add ")


class Command(NamedTuple):
    text: str
    """Without the bodies of its here-documents."""
    documents: list[str]
    changes: list[tuple[str, How]]
    check: str | None
    """What it checks, without the filters on its output: the same for each run of one check."""
    commits: bool
    acts: bool
    """It does something that is none of the above, and is not a read."""
    file: str | None
    """The file that it reads, if it names just one."""


def read_command(command: str) -> Command:
    documents: list[str] = []

    def lift(found: re.Match[str]) -> str:
        documents.append(found[3].rstrip("\n"))
        return f"<<{found[1]}{found[2]}"

    text = _HEREDOC.sub(lift, command.strip()).strip()
    changes: list[tuple[str, How]] = []
    checks, folders, files = [], [], set[str]()
    commits, acts = False, len(text) > _MOST_CHARS
    for words, targets in _parts(text[:_MOST_CHARS]):
        changes += targets
        whole = " ".join(words)
        line = _PREFIX.sub("", whole, count=1)
        paths = [
            w.strip("'\"") for w in words[1:] if re.fullmatch(r"['\"]?[\w./~@][\w./@-]*['\"]?", w)
        ]
        if line.startswith(("sed -i", "perl -pi", "tee ")) and paths:
            written = line.startswith("tee") and "-a" not in words
            changes.append((paths[-1], "written" if written else "edited"))
        elif line.startswith("rm ") and paths:
            changes += [(path, "deleted") for path in paths]
        elif _CHECKS.match(line):
            checks.append(whole)
        elif _COMMIT.match(line):
            commits = True
        elif line.startswith("cd "):
            folders.append(line)
        elif _READS.match(line):
            files.update(path for path in paths[-1:] if re.search(r"\w\.[a-z]\w{0,5}$", path))
        elif line and not (_NEUTRAL.match(line) or _STAGING.match(line)):
            acts = True
    acts |= not (changes or checks or commits) and "git add " in text
    check = " && ".join([*folders, *checks]) if checks else None
    only = files.pop() if len(files) == 1 else None
    return Command(text, documents, changes, check, commits, acts, only)


def _parts(text: str) -> Iterator[tuple[list[str], list[tuple[str, How]]]]:
    """Each simple command's words, and the files to which its output goes."""
    words: list[str] = []
    targets: list[tuple[str, How]] = []
    tokens = iter(_TOKEN.findall(text.replace("\\\n", " ")))
    for token in tokens:
        if token in ("&&", "||", "|", ";", "\n", "&"):
            yield words, targets
            words, targets = [], []
        elif token.lstrip("0123456789&") in (">", ">>"):
            target = next(tokens, "").strip("'\"")
            if target.strip() and not target.startswith("/dev/"):
                targets.append((target, "edited" if token.endswith(">>") else "written"))
        elif not re.fullmatch(r"\d?>&\d|<<\w+", token):
            words.append(token)
    yield words, targets
