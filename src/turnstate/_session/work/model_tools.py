"""Tools that an application may give its model. What they write is marked as the model's.

A bad call is the model's mistake, so it gets an error as its result and raises nothing.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from ..._base.data import dumps, loads
from ..._base.errors import Conflict, InvalidInput, NotFound
from ..._events.kinds import Loan, Noted, Proposed, Record, ToolSaid
from ..._formats import answer, check_format
from ..._formats.tools import convert_tools
from ..._formats.values import as_object
from ..._settings.recipe import tightest
from ..._state.items import DRAFT, Key
from ..._state.messages import call_for
from ..._state.steps import OpenCall
from ..._tokens.meter import Meter
from ..events import Call, Event
from ..inputs import name_of, optional_text, text_of
from ..journal import Batch, Journal
from ..memory.search import render
from ..messages.recalling import recalled, share, whole_number
from ..requests.context import prepare_search, search_beyond
from . import plans
from .entries import note

_SEARCH_TOKENS = 1_000
_MODEL_SHARE, _WHOLE_SHARE = 0.25, 0.5
"""The working set cannot be cut, so a model may add to it only while its own entries, and all the
entries together, are within these parts of the budget."""


class _Answer(NamedTuple):
    content: str | list[Any]
    sources: Sequence[int] = ()
    loans: Sequence[Loan] = ()


def _recall(batch: Batch, call: OpenCall, arguments: dict[str, Any]) -> _Answer:
    return _Answer(*recalled(batch, arguments))


def _search(batch: Batch, call: OpenCall, arguments: dict[str, Any]) -> _Answer:
    query = text_of("query", arguments.get("query"))
    tokens = min(max(share(batch.journal, batch.state)[0], 1), _SEARCH_TOKENS)
    hits, loans = search_beyond(batch, query, tokens)
    own = batch.journal.name
    found = render(hits, own) or "Nothing matches among the messages that are no longer shown."
    sources = [hit.event for hit in hits if hit.session == own]
    # With a source, it counts as a copy, which is neither searched nor summarised.
    return _Answer(found, [*sources, call.event] if loans else sources, loans)


def require_room(batch: Batch, text: str, replacing: Key) -> None:
    if budget := tightest(batch.state.recipe):
        count = Meter(batch.journal.code.count, "", "").text
        own = whole = count(text)
        for item in batch.state.work.values():
            size = 0 if item.key == replacing else count(item.line) + 4
            whole += size
            own += size if item.by == "model" or item.key == DRAFT else 0
        if own > budget * _MODEL_SHARE or whole > budget * _WHOLE_SHARE:
            raise InvalidInput("there is no room for that; shorten it, or replace an earlier note")


def _note(batch: Batch, call: OpenCall, arguments: dict[str, Any]) -> _Answer:
    sort, name = arguments.get("kind"), name_of("name", arguments.get("name"))
    if sort not in ("decision", "lesson"):
        raise InvalidInput('kind must be "decision" or "lesson"')
    old = batch.state.entry(name)
    if name == "task" or (old and old.by != "model"):
        raise Conflict(f"{name!r} belongs to the application, and you cannot change it")
    text, why = text_of("text", arguments.get("text")), optional_text("why", arguments.get("why"))
    require_room(batch, f"{name} {text} {why}", Key("entry", name))
    note(batch, Noted(name=name, sort=sort, text=text, why=why, source=call.event, by="model"))
    return _Answer("Noted.")


def _plan(batch: Batch, call: OpenCall, arguments: dict[str, Any]) -> _Answer:
    steps, done = arguments.get("propose"), whole_number(arguments.get("complete"))
    if bool(steps) == bool(done):
        raise InvalidInput("give either propose or complete")
    if done:
        plans.complete(batch, done, "model")
        return _Answer(f"Step {done} is marked as done.")
    listed = plans.checked(steps)
    require_room(batch, "\n".join(listed), DRAFT)
    draft = plans.propose(batch, listed, "model").payload
    assert isinstance(draft, Proposed)
    if batch.state.plan and batch.state.plan.revision == draft.revision:
        return _Answer(f"That is revision {draft.revision}, which is already approved.")
    return _Answer(f"Proposed as revision {draft.revision}. Only the application can approve it.")


class _Tool(NamedTuple):
    run: Callable[[Batch, OpenCall, dict[str, Any]], _Answer]
    description: str
    properties: dict[str, Any]
    required: list[str]


_TEXT = {"type": "string"}
_TOOLS = {
    "memory_recall": _Tool(
        _recall,
        "Read in full an earlier message or result, with its images. The digest and shortened "
        "results mark each message with a number, such as #12.",
        {
            "handle": {**_TEXT, "description": "That number."},
            "offset": {"type": "integer", "description": "Where to go on in a long one."},
        },
        ["handle"],
    ),
    "memory_search": _Tool(
        _search,
        "Search the earlier messages that are no longer shown.",
        {"query": _TEXT},
        ["query"],
    ),
    "memory_note": _Tool(
        _note,
        "Keep a decision or a lesson for the rest of the work. The same name replaces it.",
        {
            "kind": {**_TEXT, "enum": ["decision", "lesson"]},
            "name": _TEXT,
            "text": _TEXT,
            "why": _TEXT,
        },
        ["kind", "name", "text"],
    ),
    "memory_plan": _Tool(
        _plan,
        "Propose a plan for approval, or mark a step of the approved plan as done.",
        {
            "propose": {"type": "array", "items": _TEXT, "description": "The steps, in order."},
            "complete": {"type": "integer", "description": "The step's number, from 1."},
        },
        [],
    ),
}


def _chosen(only: Sequence[str] | None) -> list[str]:
    names = list(_TOOLS if only is None else [only] if isinstance(only, str) else only)
    if unknown := [name for name in names if name not in _TOOLS]:
        raise InvalidInput(f"there is no tool {unknown[0]!r}; there are {', '.join(_TOOLS)}")
    return list(dict.fromkeys(names))


def definitions(format: str, only: Sequence[str] | None) -> list[dict[str, Any]]:
    tools = []
    for name in _chosen(only):
        _, description, properties, required = _TOOLS[name]
        schema = {"type": "object", "properties": properties, "required": required}
        function = {"name": name, "description": description, "parameters": schema}
        tools.append({"type": "function", "function": function})
    return convert_tools(check_format(format), loads(dumps(tools)))


def run(journal: Journal, call: Call, only: Sequence[str] | None) -> Event | None:
    if not isinstance(call, Call):
        raise InvalidInput("run_tool takes one of reply.calls or chat.pending_calls()")
    if call.name not in _chosen(only):
        return None

    def build(batch: Batch) -> list[Record]:
        # What runs is the call in the log, so that nothing else can pass for the model's.
        pending = call_for(batch.state, call.id)
        if pending is None or pending.call.name != call.name:
            raise NotFound(f"the call {call.id!r} to {call.name} is not waiting for a result")
        failed = False
        try:
            got = _TOOLS[call.name].run(batch, pending, as_object(pending.call.arguments))
        except (InvalidInput, NotFound, Conflict) as error:
            got, failed = _Answer(f"Error: {error}"), True
        items = answer(call.id, None, got.content, failed).items
        return [batch.add(ToolSaid(items=items, sources=list(got.sources), loans=list(got.loans)))]

    if call.name == "memory_search":
        prepare_search(journal)
    return Event(journal.write(build)[0])
