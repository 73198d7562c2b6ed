"""The runs in files, archives and folders, one at a time."""

import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain

from .._base.errors import InvalidInput
from .archives import Opener, is_zip, members
from .documents import Node, stream
from .files import name_of, opened
from .readers import READERS
from .runs import Run
from .source import Skipped, Source, stem_of
from .unknown import NotATranscript

_ENDINGS = (".json", ".jsonl", ".ndjson", ".traj", ".gz", ".zip")
_SAMPLE = 20
"""How many of a file's first values decide its kind."""


def iter_runs(
    paths: Iterable[str],
    format: str | None = None,
    *,
    skipped: list[Skipped] | None = None,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Iterator[Run]:
    """Every run in the files and folders, checked. The path "-" is standard input.

    A file that was named and cannot be read is an error, and so is a folder with no run in it.
    Whatever else is left out is appended to `skipped`. `progress` gets the number of files done
    and their total.
    """
    skipped = [] if skipped is None else skipped
    listed = [(path, _files(path, skipped) if _is_folder(path) else [path]) for path in paths]
    total, done = sum(len(files) for _, files in listed), 0
    beside = frozenset(stem_of(file) for _, files in listed for file in files)
    for path, files in listed:
        found, before = False, len(skipped)
        for file in files:
            for name, opener in _members(file):
                try:
                    for run in _read(name, opener, format, skipped, beside):
                        found = True
                        yield run
                except InvalidInput as error:
                    if name == name_of(path):
                        if isinstance(error, NotATranscript):
                            raise InvalidInput(f"{error}.{_accepted()}") from None
                        raise
                    skipped.append(Skipped(name, str(error)))
            done += 1
            progress(done, total)
        if not found:
            reasons = "".join(f"\n  {skip.reason}" for skip in skipped[before : before + 5])
            raise InvalidInput(
                f"{name_of(path)}: no conversation was found in it.{_accepted()}{reasons}"
            )


def read_runs(paths: Iterable[str], format: str | None = None) -> list[Run]:
    """All of `iter_runs` at once, for inputs that are known to be small."""
    return list(iter_runs(paths, format))


def _accepted() -> str:
    return f" These can be read: {'; '.join(reader.description for reader in READERS)}."


def _is_folder(path: str) -> bool:
    return path != "-" and os.path.isdir(path)


def _files(folder: str, skipped: list[Skipped]) -> list[str]:
    def unlisted(error: OSError) -> None:
        reason = f"{error.filename}: cannot be read ({error.strerror})"
        skipped.append(Skipped(error.filename, reason))

    files = []
    for parent, folders, names in os.walk(folder, onerror=unlisted):
        folders[:] = sorted(name for name in folders if name != ".git")
        for name in sorted(names):
            path = os.path.join(parent, name)
            if name.lower().endswith(_ENDINGS) and os.path.isfile(path):
                files.append(path)
            else:
                skipped.append(Skipped(path, f"{path}: it is not a JSON, gzip or zip file"))
    return files


def _members(path: str) -> Iterator[tuple[str, Opener]]:
    """The name of each file at `path`, and how to open it. Only an archive has several."""
    if path != "-" and is_zip(path):
        yield from members(path)
    else:
        yield name_of(path), partial(opened, path)


def _read(
    name: str, opener: Opener, format: str | None, skipped: list[Skipped], beside: frozenset[str]
) -> Iterator[Run]:
    with opener() as file:
        first, documents = _peek(stream(file, name))
        if not first:
            raise InvalidInput(f"{name}: it is empty")
        values = [node.value for node in first]
        reader = next(reader for reader in READERS if reader.recognises(values))
        for run in reader.read(Source(name, documents, skipped, format, beside)):
            yield replace(run, reader=reader.name)


def _peek(documents: Iterator[Node]) -> tuple[list[Node], Iterator[Node]]:
    """The first values, and all of them. An error after the first is raised in its turn."""
    first: list[Node] = []
    try:
        for node in documents:
            first.append(node)
            if len(first) == _SAMPLE:
                break
    except InvalidInput as error:
        if not first:
            raise
        documents = _raising(error)
    return first, chain(first, documents)


def _raising(error: InvalidInput) -> Iterator[Node]:
    yield from ()
    raise error
