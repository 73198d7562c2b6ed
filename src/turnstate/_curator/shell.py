"""What a shell command does, as far as its text shows: reads, writes, checks or commits.

Whatever is not recognised is taken to act, which is the safe mistake: such a command is noted where
it happened, and never replaced by a later one.
"""

import posixpath
import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

How = Literal["written", "edited", "deleted"]

_MOST_CHARS = 4_000
_HEREDOC = re.compile(
    r"""(?<!<)<<-? ?['"]?([A-Za-z_]\w{0,60}+)['"]?([^\n]{0,300}+)\n(.*?)(?:^[ \t]*\1[ \t]*$|\Z)""",
    re.DOTALL | re.MULTILINE,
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
_COMMIT = re.compile(r"git(?: -[Cc] \S+)* commit(?!.* --dry-run)(?: |$)")
_IN_PLACE = re.compile(r"(?:sed|perl)(?: -\w+)* (?:-[a-zA-Z]{0,3}i|--in-place)")
_SEARCHES = re.compile(r"(?:[ef]?grep|rg|ag|diff|which|git (?:grep|diff))(?: |$)")
_PLAIN_PATH = re.compile(r"[\w./~@][\w./@ -]*")
_STAGING = re.compile(r"git(?: -C \S+)? add ")


class Write(NamedTuple):
    path: str
    how: How
    text: str | None = None
    """What went into the file, where the command spells it out."""
    early: bool = False
    """It comes before anything that runs a program, so that program's failure does not undo it."""


class Command(NamedTuple):
    text: str
    """Without the bodies of its here-documents."""
    documents: list[str]
    """The here-documents that went to a program, and not into a file."""
    changes: list[Write]
    check: str | None
    """What it checks, without the filters on its output: the same for each run of one check."""
    commits: bool
    acts: bool
    """It does something that is none of the above, and is not a read."""
    file: str | None
    """The file that it reads, if it names just one."""
    searches: bool
    """Its last part exits with 1 to say "no match" or "they differ"."""
    plain: bool
    """Its exit code is that of all its parts: there is no pipe, `;` or `||` to hide a failure."""


def read_command(command: str) -> Command:
    documents: list[str] = []

    def lift(found: re.Match[str]) -> str:
        documents.append(found[3].rstrip("\n"))
        return f"<<{found[1]}{found[2]}"

    text = _HEREDOC.sub(lift, command.strip()).strip()
    changes: list[Write] = []
    checks: list[str] = []
    folders, files, folder, line = [], set[str](), "", ""
    commits, acts, ran = False, len(text) > _MOST_CHARS, False
    for words, targets in _parts(text[:_MOST_CHARS]):
        if not words and not targets:
            continue
        fed = any(word.startswith("<<") for word in words)
        whole = " ".join(word for word in words if not word.startswith("<<"))
        line = _PREFIX.sub("", whole, count=1)
        operands = [w.strip("'\"") for w in _TOKEN.findall(line)[1:] if not w.startswith("-")]
        paths = [word for word in operands if _PLAIN_PATH.fullmatch(word)]
        if own := _own_changes(line, operands, paths):
            targets = [*targets, *own]
        elif _CHECKS.match(line):
            checks.append(whole)
        elif _COMMIT.match(line):
            commits = True
        elif line.startswith("cd "):
            folders.append(line)
            folder = posixpath.join(folder, *operands[:1])
        elif _READS.match(line) and not _IN_PLACE.match(line):
            named = (path for path in paths[-1:] if re.search(r"\w\.[a-z]\w{0,5}$", path))
            files.update(within(folder, path) for path in named)
        elif line and not (_NEUTRAL.match(line) or _STAGING.match(line)):
            acts = True
            ran |= not line.startswith("mkdir ")
        ran |= bool(checks) or commits
        copied = fed and documents and len(targets) == 1 and re.match(r"cat$|tee ", line)
        body = documents.pop(0) if copied else None
        changes += [Write(within(folder, path), how, body, not ran) for path, how in targets]
    if not ran:  # Then a failure can only be that of a change.
        changes = [change._replace(early=False) for change in changes]
    if not (changes or checks or commits):
        acts |= "git add " in text or _runs_inside(text)
    check = " && ".join([*folders, *checks]) if checks else None
    only = files.pop() if len(files) == 1 else None
    searches = _SEARCHES.match(line) is not None
    plain = not {"|", "||", ";", "\n", "&"} & set(_TOKEN.findall(text[:_MOST_CHARS]))
    return Command(text, documents, changes, check, commits, acts, only, searches, plain)


def within(folder: str, path: str) -> str:
    """One spelling for each file, as far as the text allows."""
    return posixpath.normpath(path if path[:1] in "~$" else posixpath.join(folder, path))


def _runs_inside(text: str) -> bool:
    inner = re.findall(r"\$\(([^()]{0,200})", text[:_MOST_CHARS])
    return any(not (_READS.match(line) or _NEUTRAL.match(line)) for line in inner)


def _own_changes(line: str, operands: list[str], paths: list[str]) -> list[tuple[str, How]]:
    """The files that a command changes by itself, without a redirection."""
    if _IN_PLACE.match(line):
        # The first operand is the script. Of the others, further scripts do not end as files do.
        rest = [word for word in operands if word][1:]
        return [
            (path, "edited") for path in rest if path in paths and not path.endswith(("/", "/g"))
        ]
    if line.startswith("tee "):
        return [(path, "edited" if " -a " in line else "written") for path in paths]
    if line.startswith("rm ") and paths == operands:
        return [(path, "deleted") for path in paths]
    return []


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
            compares = words[:1] == ["[["] or words[1:2] == ["[["] or "((" in "".join(words[:2])
            if target.strip() and not target.startswith(("/dev/", "(", "&")) and not compares:
                targets.append((target, "edited" if token.endswith(">>") else "written"))
        elif not re.fullmatch(r"\d?>&\d", token):
            words.append(token)
    yield words, targets
