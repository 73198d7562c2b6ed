"""A conversation: the calls that an application makes."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Any, Literal, TypeVar

from .._assembly.check import Check
from .._base.data import plain
from .._events import fingerprints
from .._events.kinds import Instructed, Record, Rewound, ToolSaid
from .._formats import answer, say
from .._formats.replies import decode
from .admin.unmasking import unmask
from .events import Call, Event, Reply, event
from .inputs import EventRef, Time, moment, name_of, number_of, optional_text, text_of
from .journal import Batch, Journal
from .memory import misses
from .memory.facts import FactList, facts_of
from .memory.search import Hit
from .messages import amend, intake, reading, sync
from .model_calls import drive
from .requests import assembling, context, curation, replies
from .requests.guards import Guard, guarded
from .requests.policy import Move, MoveRecord, as_move, moves_of
from .requests.replaying import replay
from .requests.request import Request
from .requests.streams import Stream
from .typed.declaring import open_state
from .typed.typed_state import Model, TypedState
from .typed.values import Migration, Schema
from .work import model_tools
from .work.entries import Work
from .work.plans import Plan, hand_off
from .work.threads import Thread, open_thread

Chunk = TypeVar("Chunk")


class Chat:
    """One session of a store. It holds nothing that the log does not, and any thread may use it.

    Every write takes `key=`, which makes a retry harmless, and returns its event.
    """

    def __init__(self, journal: Journal, journal_of: Callable[[str], Journal]) -> None:
        self._journal = journal
        self._journal_of = journal_of

    def __repr__(self) -> str:
        return f"<Chat {self.id!r}>"

    @property
    def id(self) -> str:
        return self._journal.name

    @property
    def subject(self) -> str | None:
        """Whom the conversation is about."""
        return self._journal.current().state.subject

    # Messages

    def instruct(
        self,
        text: str,
        *,
        name: str = "system",
        version: str | int | None = None,
        default: bool = False,
        key: str | None = None,
    ) -> Event | None:
        """Sets a named block of instructions, in place of any of that name. "" withdraws it.

        An unchanged block writes nothing, and with `default` neither does a name that was ever
        set. Then the event in force is returned, or None if there is none.
        """
        items = [{"content": text}] if text_of("instructions", text).strip() else []
        version = str(version) if isinstance(version, int) else optional_text("version", version)
        new = Instructed(name=name_of("name", name), items=items, version=version)
        intent = fingerprints.instructions_intent(new)
        records = self._journal.write(
            lambda batch: intake.instruct(batch, new, default=default), key=key, intent=intent
        )
        return event(records[0]) if records else None

    def user(self, content: Any, *, key: str | None = None, time: Time | None = None) -> Event:
        """Appends what the person said: text, or content blocks in any provider's shape."""
        said = intake.said(say("user", plain(content, "content")))
        return Event(self._journal.append(said, key=key, time=time))

    def assistant(self, content: Any, *, key: str | None = None, time: Time | None = None) -> Reply:
        """Appends an assistant's message that did not come from a request, such as a greeting."""
        said = intake.said(say("assistant", plain(content, "content")))
        return Reply(self._journal.append(said, key=key, time=time))

    def add(
        self,
        messages: Any,
        *,
        format: str | None = None,
        key: str | None = None,
        time: Time | None = None,
    ) -> list[Event]:
        """Appends messages, as dicts or SDK objects; or those of a whole request body."""
        return self._take("add", intake.add, messages, format, key, time)

    def sync(
        self,
        messages: Any,
        *,
        format: str | None = None,
        key: str | None = None,
        time: Time | None = None,
    ) -> list[Event]:
        """Follows the caller's own list: appends what is new, and rewinds where it was edited."""
        return self._take("sync", sync.sync, messages, format, key, time)

    def _take(
        self,
        call: Literal["add", "sync"],
        how: Callable[[Batch, list[Any]], list[Record]],
        messages: Any,
        format: str | None,
        key: str | None,
        time: Time | None,
    ) -> list[Event]:
        given = intake.read_messages(messages, format)
        intent = fingerprints.list_intent(call, (message.items for message in given))
        records = self._journal.write(lambda b: how(b, given), key=key, intent=intent, time=time)
        return [event(record) for record in records]

    # Requests

    def request(
        self,
        format: str,
        *,
        model: str,
        tools: Sequence[Any] | None = None,
        params: Mapping[str, Any] | None = None,
        cache: bool = True,
        move: Move | str | None = None,
        key: str | None = None,
        time: Time | None = None,
    ) -> Request:
        """Assembles the next request and logs it. `cache=False` adds no cache breakpoints."""
        wanted = assembling.ask(self._journal, format, model, tools, params, cache)
        return assembling.request(self._journal, wanted, self._now(time), key, time, as_move(move))

    def preview(
        self,
        format: str,
        *,
        model: str,
        tools: Sequence[Any] | None = None,
        params: Mapping[str, Any] | None = None,
        cache: bool = True,
        move: Move | str | None = None,
        time: Time | None = None,
    ) -> Request:
        """What `request` would return, with nothing written."""
        wanted = assembling.ask(self._journal, format, model, tools, params, cache)
        return assembling.preview(self._journal, wanted, self._now(time), as_move(move))

    def _now(self, time: Time | None) -> float:
        return self._journal.clock() if time is None else moment(time)

    def record(
        self,
        request: EventRef,
        response: Any,
        *,
        withheld: str | bool | None = None,
        key: str | None = None,
        time: Time | None = None,
    ) -> Reply:
        """Logs the provider's response. One that is `withheld` reaches no later request."""
        sent = replies.identify(self._journal, request)
        why = (
            "by the application"
            if withheld is True
            else optional_text("withheld", withheld or None)
        )
        outcome = decode(sent.request.format, plain(response, "the response"))
        return replies.record(self._journal, sent, outcome, withheld=why, key=key, time=time)

    def stream(
        self, request: EventRef, chunks: Iterable[Chunk], *, key: str | None = None
    ) -> Stream[Chunk]:
        """Passes a streamed response on, and logs it when it ends."""
        return Stream(self._journal, request, chunks, key)

    def fail(
        self, request: EventRef, error: Any, *, key: str | None = None, time: Time | None = None
    ) -> Event:
        """Logs a request's error. If it says "too long", the next request is smaller."""
        sent = replies.identify(self._journal, request)
        return Event(replies.fail(self._journal, sent, error, key, time))

    def replay(self, request_id: EventRef) -> Request:
        """A past request, with the very body that it had."""
        return replay(self._journal, number_of(request_id))

    # The tool loop

    def pending_calls(self) -> list[Call]:
        """The calls that have no result yet, oldest first."""
        waiting = [c for c in self._journal.current().state.open.values() if not c.repaired]
        own = [c.call.id for c in waiting]
        return [
            Call(
                id=c.call.id if c.call.id and own.count(c.call.id) == 1 else c.id,
                name=c.call.name,
                raw_arguments=c.call.arguments,
            )
            for c in waiting
        ]

    def tool_result(
        self,
        call_id: str,
        content: Any,
        *,
        error: bool = False,
        key: str | None = None,
        time: Time | None = None,
    ) -> Event:
        """Answers a call with text, any JSON value, or content blocks."""
        message = answer(text_of("call_id", call_id), None, plain(content, "content"), bool(error))
        return Event(self._journal.append(intake.said(message), key=key, time=time))

    def tool_denied(
        self,
        call_id: str,
        *,
        why: str | None = None,
        key: str | None = None,
        time: Time | None = None,
    ) -> Event:
        """Tells the model that its call was not allowed to run."""
        reason = f": {why}" if optional_text("why", why) else "."
        message = answer(text_of("call_id", call_id), None, f"This call was denied{reason}", True)
        said = ToolSaid(format=message.format, items=message.items, denied=True)
        intent = fingerprints.denial_intent(call_id, why)
        return self._write(lambda b: [b.add(said)], key, intent, time)

    # Changing the past

    def exclude(self, event: EventRef, *, why: str | None = None, key: str | None = None) -> Event:
        """Takes an event out of later requests. A call takes its results with it."""
        seq, why = number_of(event), optional_text("why", why)
        intent = fingerprints.exclusion_intent("exclude", seq, why)
        return self._write(lambda b: amend.exclude(b, seq, why), key, intent)

    def correct(
        self, event: EventRef, content: Any, *, why: str | None = None, key: str | None = None
    ) -> Event:
        """Puts other content in a message's place in later requests."""
        seq, new, why = number_of(event), plain(content, "content"), optional_text("why", why)
        intent = fingerprints.correction_intent(seq, new, why)
        return self._write(lambda b: amend.correct(b, seq, new, why), key, intent)

    def rewind(self, *, before: EventRef, why: str | None = None, key: str | None = None) -> Event:
        """Takes the conversation back to just before an event. The log keeps what was undone."""
        new = Rewound(before=number_of(before), why=optional_text("why", why))
        intent = fingerprints.rewind_intent(new.before, new.why)
        return self._write(lambda b: [amend.rewind(b, new)], key, intent)

    def flag(self, event: EventRef, *, why: str | None = None, key: str | None = None) -> Event:
        """Marks a message as an injected instruction. It leaves as an excluded one does."""
        seq, why = number_of(event), optional_text("why", why)
        intent = fingerprints.exclusion_intent("flag", seq, why)
        return self._write(lambda b: amend.exclude(b, seq, why, "flagged"), key, intent)

    def _write(
        self,
        build: Callable[[Batch], list[Record]],
        key: str | None,
        intent: fingerprints.Intent,
        time: Time | None = None,
    ) -> Event:
        return event(self._journal.write(build, key=key, intent=intent, time=time)[0])

    def fork(self, new_id: str, *, at: EventRef | None = None) -> "Chat":
        """A new session that has this one's events up to and including `at`, or all of them."""
        child = self._journal_of(name_of("the session id", new_id))
        amend.fork(self._journal, child, None if at is None else number_of(at))
        return Chat(child, self._journal_of)

    # The working set

    @property
    def work(self) -> Work:
        """The task, constraints, decisions, artifacts, open items and lessons in force."""
        return Work(self._journal)

    @property
    def plan(self) -> Plan:
        """Drafts, the approved plan and its progress."""
        return Plan(self._journal)

    def thread(self, name: str, *, key: str | None = None) -> Thread:
        """Opens a stretch of work that will collapse into its finding, or finds the open one."""
        return open_thread(self._journal, name, key)

    def handoff(
        self, role: str, instructions: str, *, default: bool = False, key: str | None = None
    ) -> Event | None:
        """Gives the conversation to another role, whose instructions replace the last role's."""
        return hand_off(self._journal, role, instructions, default, key)

    def check(self) -> Check:
        """Whether replaced values linger in the next request, and what a rebuild would do."""
        return curation.check(self._journal)

    def rebuild(self, *, why: str | None = None, key: str | None = None) -> Event:
        """Digests the older steps now. The person's timeline does not change."""
        reason = optional_text("why", why) or "the application asked"
        intent = fingerprints.rebuild_intent(why)
        return self._write(lambda b: [curation.rebuild(b, reason)], key, intent)

    def tools(self, format: str, *, only: Sequence[str] | None = None) -> list[dict[str, Any]]:
        """Definitions of the tools with which a model can recall, take notes and plan."""
        return model_tools.definitions(format, only)

    def run_tool(self, call: Call, *, only: Sequence[str] | None = None) -> Event | None:
        """Answers a pending call to one of `tools`. For any other call it returns None."""
        return model_tools.run(self._journal, call, only)

    # Typed state and policy

    def state(
        self,
        model: type[Model],
        *,
        name: str | None = None,
        scope: Literal["session", "subject"] | None = None,
        hidden: Collection[str] | None = None,
        protected: Collection[str] | None = None,
        update: bool | None = None,
        share: float | None = None,
        version: int = 1,
        migrations: Mapping[int, Migration] | None = None,
    ) -> TypedState[Model]:
        """The application's own record, a pydantic model, which every request shows.

        The replying model never sees `hidden` fields. With `update`, `maintain` has a model keep
        the fields that are not `protected` up to date. A setting left out stays as it was.
        """
        settings = {
            "scope": scope,
            "hidden": hidden,
            "protected": protected,
            "update": update,
            "share": share,
        }
        return open_state(self._journal, Schema(model, version, migrations or {}), name, settings)

    def respond(
        self,
        call: Callable[[Request], Any],
        format: str,
        *,
        model: str,
        tools: Sequence[Any] | None = None,
        params: Mapping[str, Any] | None = None,
        move: Move | str | None = None,
        guards: Sequence[Guard] = (),
        retries: int = 1,
        fallback: str | None = None,
    ) -> Reply:
        """Requests, calls and records a reply that every guard lets through, or the fallback."""
        wanted = assembling.ask(self._journal, format, model, tools, params, True)
        steps = guarded(self._journal, wanted, as_move(move), guards, retries, fallback)
        return drive(steps, call)

    def moves(self) -> list[MoveRecord]:
        """Each move in force, with the state that it was chosen from and the replies to it."""
        return moves_of(self._journal)

    # Memory

    def maintain(
        self,
        call: Callable[[Request], Any],
        *,
        format: str | None = None,
        model: str | None = None,
        params: Mapping[str, Any] | None = None,
    ) -> list[Event]:
        """Runs the model-backed steps that are due, and returns the event that ended each.

        `call` sends a request and returns the provider's response. The format and model are
        those of the latest request unless given. What `call` raises is logged, not raised.
        """
        from .memory import (
            upkeep,  # Its checks are slow to import, and many programs never call this.
        )

        return drive(upkeep.steps(self._journal, format, model, params), call)

    def facts(self) -> FactList:
        """The facts that this session's requests draw on."""
        return facts_of(self._journal, self._journal_of)

    def search(self, query: str, *, tokens: int = 1_000) -> list[Hit]:
        """Past messages that match, with their neighbours, in the order in which they were said."""
        return context.search(self._journal, text_of("the query", query), tokens)

    def retrieved(self, text: str, *, cite: str | None = None, key: str | None = None) -> Event:
        """Adds something that the application looked up. It lasts until the next user message."""
        new = context.retrieved(text, cite)
        intent = fingerprints.retrieved_intent(text, cite)
        return self._write(lambda b: [context.provide(b, new)], key, intent)

    def flag_miss(
        self, fact: str, *, source: EventRef | None = None, key: str | None = None
    ) -> Event:
        """Records that the latest reply forgot something, for `turnstate diagnose`.

        `source` is the event in which it was said. No request ever holds this record.
        """
        new = misses.missed(fact, source)
        intent = fingerprints.miss_intent(new.fact, new.source)
        return self._write(lambda b: [misses.flag(b, new)], key, intent)

    def unmask(self, value: Any) -> Any:
        """Text or JSON data with the real values from the vault in place of its placeholders."""
        return unmask(self._journal, plain(value))

    # Reading

    def events(self, *, after: EventRef = 0) -> list[Event]:
        """The log, as it was written."""
        return [event(record) for record in self._journal.records(max(number_of(after), 0) + 1)]

    def timeline(self, *, audience: Literal["user", "operator"] = "user") -> list[Event]:
        """What the person should see of the conversation; or every event, with its status."""
        return reading.timeline(self._journal, audience)

    def transcript(self, format: str) -> dict[str, Any]:
        """The whole conversation in force, uncut, shaped like a request body."""
        return reading.transcript(self._journal, format)

    def recall(self, handle: str | EventRef) -> str:
        """The whole text of a message that a request shortened or left out."""
        return reading.recall(self._journal, handle)[1]
