"""A recorded conversation, whatever kind of file it came from."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from .._base.data import digest, dumps, plain
from .._base.errors import CannotCarry, InvalidInput, OverBudget
from .._events.kinds import Usage
from .._formats import detect, history_key, split
from .._formats.parts import Message
from .._session.inputs import moment
from .documents import Node


class Call(NamedTuple):
    """What a recording says about one call to a model."""

    model: str
    time: float | None = None
    """Seconds since 1970."""
    cached_for_an_hour: bool = False
    usage: Usage | None = None
    """As the provider reported it. Its `input` includes the cached tokens."""


@dataclass(frozen=True, kw_only=True)
class Run:
    """One conversation of a file."""

    id: str | int
    """As the file gives it, or made from the file's name."""
    format: str
    body: dict[str, Any]
    """Shaped like a request, with a list of wire messages under the format's key."""
    node: Node
    times: Sequence[float | None] = ()
    """Seconds since 1970 for each entry of `history`, or empty if the file has no times."""
    calls: Sequence[Call] = ()
    """One for each reply, or empty. `read_calls` also finds those that the body lists."""
    parent: str | None = None
    """The id of the run that started this one as its sub-agent."""
    continues: str | None = None
    """The id of the run that this one carries on, after the program summarised or rewound it."""
    inherited: int = 0
    """How many entries at the start of `history` are copies, for which no call was made here."""
    same_id: str | None = None
    """The id that the file gives it, if an earlier run had that id and this one was renamed."""
    title: str | None = None
    reader: str = "messages"
    """The name of the reader that found it."""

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


def make_run(node: Node, id: str, format: str, body: dict[str, Any], **details: Any) -> Run:
    """A checked run from a body that a reader put together. `details` are other fields of `Run`."""
    run = Run(id=id, format=format, body=body, node=node, **details)
    if not _checked(node, [], format, body):
        raise node.error("there are no messages")
    if run.calls and "model" not in body:
        return replace(run, body={**body, "model": run.calls[0].model})
    return run


def seconds(time: Any) -> float | None:
    """A log's time as seconds since 1970, or None if it is missing or is no time."""
    try:
        return None if time is None else moment(time)
    except InvalidInput:
        return None


def distinct(runs: Iterable[Run]) -> Iterator[Run]:
    """Each run once, and with an id of its own: the second with the id `a` becomes `a~2`."""
    seen: set[tuple[str, str]] = set()
    uses: Counter[str] = Counter()
    for run in runs:
        name = given = str(run.id)
        if (content := (given, digest(dumps(run.body)))) in seen:
            continue
        seen.add(content)
        while name in uses:
            uses[given] += 1
            name = f"{given}~{uses[given]}"
        uses[name] = 1
        yield run if name == given else replace(run, id=name, same_id=given)


def wire_run(node: Node, messages: list[Node] | None, name: str, format: str | None) -> Run:
    """A checked run from a request body in a file, or from the `messages` that start at `node`."""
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
