"""Recorded conversations, read from files in the shapes that people keep them in."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any

from .._base.data import plain
from .._base.errors import CannotCarry, InvalidInput, OverBudget
from .._formats import FORMATS, detect, history_key, split
from .._formats.parts import Message
from .documents import Node, parse
from .files import name_of, read_text

_HISTORY_KEYS = tuple(dict.fromkeys(map(history_key, FORMATS)))
_MESSAGE_KEYS = ("role", "type", "parts", "content")


@dataclass(frozen=True, kw_only=True)
class Run:
    """One conversation of a file."""

    id: str | int
    """As the file gives it, or made from the file's name."""
    format: str
    body: dict[str, Any]
    """Shaped like a request, with a list of wire messages under the format's key."""
    node: Node

    @property
    def history(self) -> list[Any]:
        history: list[Any] = self.body[history_key(self.format)]
        return history

    @property
    def model(self) -> str:
        model = self.body.get("model")
        return model if isinstance(model, str) and model else "unknown"

    @property
    def tools(self) -> Any:
        config = self.body.get("config")  # Where Gemini's SDK keeps them.
        nested = config.get("tools") if isinstance(config, dict) else None
        tools = self.body.get("tools") or self.body.get("functions") or nested or []
        return [tools] if isinstance(tools, dict) else tools

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """Adds the run's place to the errors that its content causes."""
        try:
            yield
        except (InvalidInput, OverBudget, CannotCarry) as error:
            raise self.node.error(f"run {self.id!r:.80}: {error}") from None


def read_runs(paths: Iterable[str], format: str | None = None) -> list[Run]:
    """Every run in the files, checked. The path "-" is standard input."""
    runs = []
    for path in paths:
        documents = parse(read_text(path), name_of(path))
        if not documents:
            raise InvalidInput(f"{name_of(path)}: it is empty")
        found = list(_conversations(documents))
        for number, (node, messages) in enumerate(found, start=1):
            name = _stem(path) if len(found) == 1 else f"{_stem(path)}-{number}"
            runs.append(_run(node, messages, name, format))
    return runs


def require_distinct(runs: Iterable[Run]) -> None:
    seen: dict[str, Run] = {}
    for run in runs:
        if (first := seen.setdefault(str(run.id), run)) is not run:
            raise run.node.error(f"the run {run.id!r} has the same id as {first.node.place}")


def _stem(path: str) -> str:
    return "stdin" if path == "-" else PurePath(path.removesuffix(".gz")).stem


def _is_run(value: Any) -> bool:
    if not isinstance(value, dict) or "role" in value:
        return False
    # Only "input" is also a field of a tool call, which has a type.
    return any(key in value and (key != "input" or "type" not in value) for key in _HISTORY_KEYS)


def _is_message(value: Any) -> bool:
    return isinstance(value, dict) and not _is_run(value) and any(k in value for k in _MESSAGE_KEYS)


def _conversations(nodes: list[Node], nested: int = 0) -> Iterator[tuple[Node, list[Node] | None]]:
    """Where each run starts; with its messages, if they are not inside an object of its own."""
    if _is_message(nodes[0].value):
        for node in nodes:
            if _is_run(node.value) or isinstance(node.value, list):
                raise node.error("a whole run follows single messages; give it a file of its own")
        yield nodes[0], nodes
        return
    for node in nodes:
        if _is_run(node.value):
            yield node, None
        elif node.value == []:
            raise node.error("there are no messages")
        elif isinstance(node.value, list) and nested < 2:
            yield from _conversations(node.children(), nested + 1)
        elif _is_message(node.value):
            raise node.error("a single message follows whole runs; put it in one of them")
        else:
            keys = " or ".join(map(repr, _HISTORY_KEYS))
            raise node.error(
                f"expected a message (an object with 'role') or a run (an object with {keys}),"
                f" not {node.value!r:.60}"
            )


def _run(node: Node, messages: list[Node] | None, name: str, format: str | None) -> Run:
    if messages is None:
        body = {key: value for key, value in node.value.items() if key != "type"}
        format = format or detect(body)
        key = history_key(format)
        if key not in body:
            raise node.error(f"a request in the format {format!r} must have {key!r}")
        if isinstance(body[key], list):
            messages = node.child(key).children()
        else:  # Some formats take a lone prompt in place of a list.
            body[key] = [i for m in _checked(node, [], format, {key: body[key]}) for i in m.items]
    else:
        history = [message.value for message in messages]
        format = format or detect(history)
        body = {history_key(format): history}
    if not _checked(node, messages or [], format, body):
        raise node.error("there are no messages")
    given = body.get("id")
    if type(given) not in (str, int, type(None)):
        raise node.child("id").error("a run's id must be a string or a whole number")
    return Run(id=name if given in (None, "") else given, format=format, body=body, node=node)


def _checked(node: Node, messages: list[Node], format: str, body: dict[str, Any]) -> list[Message]:
    try:
        return split(format, plain(body, "the run"))
    except InvalidInput as error:
        culprit = next((message for message in messages if not _reads(format, message)), node)
        raise culprit.error(error) from None


def _reads(format: str, message: Node) -> bool:
    try:
        split(format, plain([message.value]))
    except InvalidInput:
        return False
    return True
