"""A conversation: the calls that an application makes."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any, Literal, TypeVar

from .._assembly.check import Check
from .._base.data import plain, plain_data
from .._events import fingerprints
from .._events.kinds import Instructed, Record, Rewound, ToolSaid
from .._formats import answer, say
from .._formats.parts import Message
from .._privacy.restoring import Unmasker
from .admin.unmasking import unmask, unmasker
from .describing import describe
from .events import Call, Event, Reply, call_of, event
from .inputs import EventRef, Time, moment, name_of, number_of, optional_text, text_of
from .journal import Batch, Journal
from .memory import misses
from .memory.facts import FactList, facts_of
from .memory.search import Hit
from .messages import amend, intake, reading, sync, turns
from .messages.caller_list import Raw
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
    """One conversation: you add messages to it, and it builds the requests to send to a model.

    `store.session` returns it. Everything is kept in the store's log, so you can open the same
    session again at any time, from any thread or process.

    Most methods that write return the `Event` that they logged. Where a method takes an event, you
    can pass the event's number instead.

    Where a method takes `key`, pass a unique string to make a retry safe: a second call with that
    key writes nothing and returns the first result, or raises `Conflict` if its content differs.
    Where it takes `time`, pass a datetime, an ISO 8601 string or a Unix timestamp to use in place
    of the current time. Where it takes `why`, that is a reason to keep in the log.
    """

    def __init__(self, journal: Journal, journal_of: Callable[[str], Journal]) -> None:
        self._journal = journal
        self._journal_of = journal_of

    def __repr__(self) -> str:
        return f"<Chat {self.id!r}>"

    @property
    def id(self) -> str:
        """The session's id, as given to `store.session`."""
        return self._journal.name

    @property
    def subject(self) -> str | None:
        """The id of the person whom the session is about, or None if none was given."""
        return self._journal.current().state.subject

    def describe(
        self, *, title: str | None = None, metadata: Mapping[str, Any] | None = None
    ) -> Event | None:
        """Sets the title and the metadata that `store.sessions` lists for this session.

        `title` has at most 1,000 characters. `metadata` is a dict of at most 16,384 bytes as JSON,
        and replaces the earlier dict. What you leave out stays as it was; pass "" or {} to clear
        it. Neither is ever sent to a model, and a rewind does not undo them.

        Setting the same values again writes nothing. Returns the event that holds the current
        values, or None if there is none.
        """
        record = describe(self._journal, title, metadata)
        return event(record) if record else None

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
        """Sets system instructions, replacing any earlier ones that have the same `name`.

        Instructions with different names are all sent, in the order in which the names were first
        set. An empty `text` removes those of that name. `version` is your own label for the log.
        With `default=True`, the text is set only if the name has never been set.

        Setting the same instructions again writes nothing. Returns the event that holds the current
        instructions of that name, or None if there is none.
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
        """Adds a user message. `content` is text, or content blocks in any provider's format."""
        said = intake.said(say("user", plain(content, "content")))
        return Event(self._journal.append(said, key=key, time=time))

    def assistant(self, content: Any, *, key: str | None = None, time: Time | None = None) -> Reply:
        """Adds an assistant message that no request produced, such as a fixed greeting.

        For a model's response, use `record`.
        """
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
        """Adds messages in a provider's format, and returns their events.

        `messages` is one message, a list of them or a whole request body, as dicts or SDK objects.
        The format is detected unless you pass `format`. System messages at the start of a
        conversation become its instructions. If any message is malformed, `InvalidInput` is raised
        and none is added.
        """
        given = intake.read_messages(messages, format)
        return self._take("add", lambda batch: intake.add(batch, given), given, key, time)

    def sync(
        self,
        messages: Any,
        *,
        format: str | None = None,
        key: str | None = None,
        time: Time | None = None,
    ) -> list[Event]:
        """Updates the log to match your own list of messages, and returns the new events.

        Pass the whole list each time, in any form that `add` takes. Messages that are new at its
        end are added. If an earlier message was changed or removed, the conversation is rewound to
        that point and continues from your list. Dropping messages from the front of the list does
        not count as a change.
        """
        # A key needs the whole list, and an iterator can be read only once.
        whole = key is not None or isinstance(messages, Iterator)
        given = intake.read_messages(messages, format) if whole else None
        history = Raw(messages, format) if given is None else given
        sync.read_ahead(self._journal, history)
        return self._take("sync", lambda batch: sync.sync(batch, history), given or [], key, time)

    def _take(
        self,
        call: Literal["add", "sync"],
        build: Callable[[Batch], list[Record]],
        given: list[Message],
        key: str | None,
        time: Time | None,
    ) -> list[Event]:
        intent = fingerprints.list_intent(call, (message.items for message in given))
        return [
            event(record)
            for record in self._journal.write(build, key=key, intent=intent, time=time)
        ]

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
        """Builds the next request, logs it and returns it. It does not call the model.

        Send `request.body` with your own client. Then pass the response to `record` or `stream`, or
        the error to `fail`.

        `format` is "openai-chat", "openai-responses", "anthropic", "gemini" or "local-chat".
        `tools` is a list of tool definitions. `params` holds other settings for the body, such as
        `max_tokens`; those that supply history, such as `messages` or `previous_response_id`, raise
        `InvalidInput`. `cache=False` stops turnstate from adding prompt-cache markers. `move` is an
        instruction for this turn only.

        Raises `OverBudget` if what cannot be cut is larger than the budget, and `CannotCarry` if
        the format cannot express something in the conversation.
        """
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
        """Returns the request that `request` would build, without logging anything.

        A preview is for looking at: `record`, `stream` and `fail` do not accept one.
        """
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
        """Logs the provider's response to a request, and returns it as a `Reply`.

        `response` is the SDK's response object or its JSON as a dict. If you did not show the reply
        to the user, pass True or a reason as `withheld`: it is then logged, but left out of later
        requests and of the user's timeline.

        Recording the same response twice is harmless. Raises `Conflict` if the request already has
        a different, finished reply; call `rewind` first to replace that.
        """
        sent = replies.identify(self._journal, request)
        why = (
            "by the application"
            if withheld is True
            else optional_text("withheld", withheld or None)
        )
        outcome = replies.outcome_of(sent, response)
        return replies.record(self._journal, sent, outcome, withheld=why, key=key, time=time)

    def stream(
        self, request: EventRef, chunks: Iterable[Chunk], *, key: str | None = None
    ) -> Stream[Chunk]:
        """Wraps a streamed response to a request, so that the reply is logged when it ends.

        Iterate over the result in place of `chunks`. Afterwards, its `reply` is the logged `Reply`.
        """
        return Stream(self._journal, request, chunks, key)

    def fail(
        self, request: EventRef, error: Any, *, key: str | None = None, time: Time | None = None
    ) -> Event:
        """Logs that a request failed. `error` is an exception, an error body or a string.

        If the provider said that the request was too long, later requests to that model are made
        smaller.
        """
        sent = replies.identify(self._journal, request)
        return Event(replies.fail(self._journal, sent, error, key, time))

    def replay(self, request_id: EventRef) -> Request:
        """Returns a past request with exactly the body that it had. No model is called.

        Raises `NotFound` if the event is not a request, and `Erased` if its content was erased or
        has expired.
        """
        return replay(self._journal, number_of(request_id))

    # The tool loop

    def pending_calls(self) -> list[Call]:
        """Returns the tool calls that are waiting for a result, oldest first.

        If you make another request without answering a call, the model is told that the call did
        not finish, and it is no longer listed here.
        """
        waiting = [c for c in self._journal.current().state.open.values() if not c.repaired]
        own = [c.call.id for c in waiting]
        return [
            call_of(c.call, c.call.id if c.call.id and own.count(c.call.id) == 1 else c.id)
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
        """Adds the result of the tool call whose `Call.id` is `call_id`.

        `content` is text, any JSON value, or content blocks. Pass `error=True` if the tool failed.
        """
        call_id, content = text_of("call_id", call_id), plain_data(content, "content")
        message = answer(call_id, None, content, bool(error))
        return Event(self._journal.append(intake.said(message), key=key, time=time))

    def tool_denied(
        self,
        call_id: str,
        *,
        why: str | None = None,
        key: str | None = None,
        time: Time | None = None,
    ) -> Event:
        """Answers a tool call by telling the model that it was not allowed to run, and `why`."""
        reason = f": {why}" if optional_text("why", why) else "."
        message = answer(text_of("call_id", call_id), None, f"This call was denied{reason}", True)
        said = ToolSaid(format=message.format, items=message.items, denied=True)
        intent = fingerprints.denial_intent(call_id, why)
        return self._write(lambda b: [b.add(said)], key, intent, time)

    # Changing the past

    def exclude(self, event: EventRef, *, why: str | None = None, key: str | None = None) -> Event:
        """Leaves an event out of later requests. It stays in the log.

        The event can be a message, instructions, a `work` entry or retrieved text; any other raises
        `InvalidInput`. Excluding a message with tool calls also excludes their results.
        """
        seq, why = number_of(event), optional_text("why", why)
        intent = fingerprints.exclusion_intent("exclude", seq, why)
        return self._write(lambda b: amend.exclude(b, seq, why), key, intent)

    def correct(
        self, event: EventRef, content: Any, *, why: str | None = None, key: str | None = None
    ) -> Event:
        """Replaces a message's content in later requests. The original stays in the log.

        Raises `InvalidInput` if the event is not a message, or was excluded, withheld or rewound.
        """
        seq, new, why = number_of(event), plain(content, "content"), optional_text("why", why)
        intent = fingerprints.correction_intent(seq, new, why)
        return self._write(lambda b: amend.correct(b, seq, new, why), key, intent)

    def rewind(self, *, before: EventRef, why: str | None = None, key: str | None = None) -> Event:
        """Undoes the event `before` and everything after it, for example to regenerate a reply.

        The undone events stay in the log, but no later request includes them. The current recipe
        stays, and so do exclusions and corrections of earlier messages.
        """
        new = Rewound(before=number_of(before), why=optional_text("why", why))
        intent = fingerprints.rewind_intent(new.before, new.why)
        return self._write(lambda b: [amend.rewind(b, new)], key, intent)

    def regenerate(self, *, why: str | None = None, key: str | None = None) -> Event | None:
        """Undoes everything after the latest user message, so that you can request a new reply.

        It calls no model. Returns the event that `rewind` would, or None if that message is the
        last event. Raises `NotFound` if there is no user message, or if the latest one was
        excluded, redacted or has expired.
        """
        why = optional_text("why", why)
        intent = fingerprints.regeneration_intent(why)
        records = self._journal.write(lambda b: turns.regenerate(b, why), key=key, intent=intent)
        return event(records[0]) if records else None

    def flag(self, event: EventRef, *, why: str | None = None, key: str | None = None) -> Event:
        """Marks a message as a prompt injection, which leaves it out of later requests.

        It works like `exclude`, but the message's status is "flagged".
        """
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
        """Copies this session to a new one with the id `new_id`, and returns the new `Chat`.

        The copy has the events up to and including `at`, or all of them. Raises `Conflict` if a
        session with that id already exists.
        """
        child = self._journal_of(name_of("the session id", new_id))
        amend.fork(self._journal, child, None if at is None else number_of(at))
        return Chat(child, self._journal_of)

    # The working set

    @property
    def work(self) -> Work:
        """The task, constraints, decisions and other notes that every request includes."""
        return Work(self._journal)

    @property
    def plan(self) -> Plan:
        """The session's plan, through which you propose, approve and complete steps."""
        return Plan(self._journal)

    def thread(self, name: str, *, key: str | None = None) -> Thread:
        """Starts a side task with this name, or returns the one that is already open.

        When you end the `Thread`, later requests have its outcome in place of its messages.
        """
        return open_thread(self._journal, name, key)

    def handoff(
        self, role: str, instructions: str, *, default: bool = False, key: str | None = None
    ) -> Event | None:
        """Tells the model that it now has another role, with these instructions.

        They replace the previous role's instructions. Other instructions and the conversation stay.
        `default` and the result are the same as for `instruct`.
        """
        return hand_off(self._journal, role, instructions, default, key)

    def check(self) -> Check:
        """Looks for old values of `work` entries that the next request would still include.

        The result also says what `rebuild` would save and cost. Nothing is written.
        """
        return curation.check(self._journal)

    def rebuild(self, *, why: str | None = None, key: str | None = None) -> Event:
        """Replaces the older messages with short excerpts in later requests, starting now.

        With a budget, `request` does this by itself when it needs to. No model is called, and the
        log and `timeline` keep every message.
        """
        reason = optional_text("why", why) or "the application asked"
        intent = fingerprints.rebuild_intent(why)
        return self._write(lambda b: [curation.rebuild(b, reason)], key, intent)

    def tools(self, format: str, *, only: Sequence[str] | None = None) -> list[dict[str, Any]]:
        """Returns definitions of turnstate's own tools, to pass to `request` along with yours.

        They let the model read and search messages that were cut, take notes and propose plans.
        `only` picks some of "memory_recall", "memory_search", "memory_note" and "memory_plan".
        Answer their calls with `run_tool`.
        """
        return model_tools.definitions(format, only)

    def run_tool(self, call: Call, *, only: Sequence[str] | None = None) -> Event | None:
        """Runs a call to one of the tools from `tools`, logs the result and returns its event.

        For a call to any other tool it does nothing and returns None. Pass the same `only` as you
        did to `tools`. If the model's arguments are bad, it gets the error as the result. Raises
        `NotFound` if the call is not waiting for a result.
        """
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
        """Opens a record of your own that is kept in the log and shown in every request.

        `model` is a pydantic class, and `name` defaults to the class's name. `scope` is "session",
        or "subject" to share the record among a person's sessions. Fields listed in `hidden` are
        left out of requests for a reply.

        With `update=True`, `maintain` asks a model to update the record from the conversation,
        except for the fields listed in `protected`. `share` is the fraction of the budget above
        which the record is reported in `Report.outgrown`. If you leave out `scope`, `hidden`,
        `protected`, `update` or `share`, it stays as it was.

        When you change the class so that stored values no longer fit, raise `version` and pass
        `migrations`. That is a dict from each old version to a function that converts a dict of its
        fields to the next version.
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
        """Builds a request, sends it with `call`, and logs and returns a reply that passes checks.

        `call` takes a `Request` and returns the provider's response. If it raises, the error is
        logged and raised again. For an async function, use `AsyncChat`. `format`, `model`, `tools`,
        `params` and `move` are as for `request`.

        Each of `guards` is a function that takes a `Reply` and returns a reason to reject it, or
        None. A rejected reply is logged as withheld, and the model is asked again, up to `retries`
        times. If every reply is rejected, the text `fallback` is logged and returned as the reply.
        Without a fallback, `Blocked` is raised.
        """
        wanted = assembling.ask(self._journal, format, model, tools, params, True)
        steps = guarded(self._journal, wanted, as_move(move), guards, retries, fallback)
        return drive(steps, call)

    def moves(self) -> list[MoveRecord]:
        """Lists each `Move` that was not rewound, with the state at the time and the replies."""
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
        """Uses a model to update the summary, the facts and `state` records, where that is due.

        Call it after the user has their reply, or from a background worker. `call` takes a
        `Request` and returns the provider's response; for an async function, use `AsyncChat`.
        `format` and `model` default to those of the latest request.

        Returns the event that ended each job, or an empty list if nothing was due. If `call` raises
        or its answer is unusable, that is logged as an event of kind "setback" instead of being
        raised, and the job is tried again after more conversation.
        """
        from .memory import (
            upkeep,  # Its checks are slow to import, and many programs never call this.
        )

        return drive(upkeep.steps(self._journal, format, model, params), call)

    def facts(self) -> FactList:
        """Returns the facts about the user that this session's requests can include."""
        return facts_of(self._journal, self._journal_of)

    def search(self, query: str, *, tokens: int = 1_000) -> list[Hit]:
        """Searches this session's messages, and returns the best matches in conversation order.

        `query` is plain text, and `tokens` limits the total size of the results. Messages next to a
        match may be included for context. It works whether or not the recipe has `search`.
        """
        return context.search(self._journal, text_of("the query", query), tokens)

    def retrieved(self, text: str, *, cite: str | None = None, key: str | None = None) -> Event:
        """Adds text that you looked up, such as a document, until the next user message.

        The model is shown it as data, not as instructions. `cite` names where it came from.
        """
        new = context.retrieved(text, cite)
        intent = fingerprints.retrieved_intent(text, cite)
        return self._write(lambda b: [context.provide(b, new)], key, intent)

    def flag_miss(
        self, fact: str, *, source: EventRef | None = None, key: str | None = None
    ) -> Event:
        """Records that the latest reply forgot something, for `turnstate diagnose` to look into.

        `fact` is what was forgotten, and `source` is the message in which it was said, if you know.
        This record is never sent to a model.
        """
        new = misses.missed(fact, source)
        intent = fingerprints.miss_intent(new.fact, new.source)
        return self._write(lambda b: [misses.flag(b, new)], key, intent)

    def unmask(self, value: Any) -> Any:
        """Returns a copy of text or JSON data with the real values in place of placeholders.

        Values can be restored only if the store had a `vault_key` when they were masked. Raises
        `WrongKey` if the store was opened without it, and `NotFound` for a placeholder that neither
        this session nor another of its subject's has a value for.
        """
        return unmask(self._journal, plain(value))

    def unmasker(self, *, json: bool = False) -> Unmasker:
        """Returns an object that unmasks one streamed text, even where a placeholder is split.

        Pass each piece of text to its `feed` method and show what that returns. After the last
        piece, show what its `end` method returns. Neither uses the database, so neither is awaited.
        Pass `json=True` if the text is JSON, such as a tool's arguments, to have values escaped.

        Call this after `request`, because it knows only the values masked so far. Any other
        placeholder stays as it is. Raises `WrongKey` if the session masks and the store was opened
        without a `vault_key`.
        """
        return unmasker(self._journal, json)

    # Reading

    def reply_to(self, event: EventRef) -> Reply | None:
        """Returns the finished reply to a user message, or None if it has none.

        Use it to learn whether a retried message was already answered. The reply is the last
        assistant message of that turn, with any correction applied. One that was interrupted,
        withheld, rewound or redacted does not count, nor does one that calls tools. Messages that
        were sent in a row share a reply. Raises `InvalidInput` if `event` is not a user message.
        """
        return turns.reply_to(self._journal, number_of(event))

    def events(self, *, after: EventRef = 0) -> list[Event]:
        """Returns the events in the log, oldest first, including any that were undone.

        With `after`, it returns only the events that came after that one.
        """
        return [event(record) for record in self._journal.records(max(number_of(after), 0) + 1)]

    def timeline(self, *, audience: Literal["user", "operator"] = "user") -> list[Event]:
        """Returns the conversation for display, with each event's `status` set.

        For the "user" audience, that is the user's and the assistant's messages, with corrections
        applied, and without any that were rewound or withheld. Excluded messages are still listed.
        Side calls and your own list's summaries are not. For "operator", it is every event.
        """
        return reading.timeline(self._journal, audience)

    def transcript(self, format: str) -> dict[str, Any]:
        """Returns the whole conversation in a provider's format, with nothing cut for size.

        It is shaped like a request body without a model or tools. Corrections are applied, and what
        was excluded, withheld or rewound is left out.
        """
        return reading.transcript(self._journal, format)

    def recall(self, handle: str | EventRef) -> str:
        """Returns the full text of a message, such as one that a request shortened or left out.

        `handle` is a reference like "#12", as shortened requests show it, or an event or its
        number. Raises `NotFound` if that is not a message, or was excluded, withheld, rewound or
        abandoned. A line such as "[attachment 1 of #12: image (image/png)]" stands where an image
        or a file was, and `recall_media` returns those.
        """
        return reading.recall(self._journal, handle).text

    def recall_media(self, handle: str | EventRef) -> list[str]:
        """Returns the images and files of a message, in the order in which `recall` names them.

        Each is a `data:` URL with its bytes, or else the URL or the provider's file id by which it
        was given. `handle` and the errors are those of `recall`.
        """
        return reading.media_of(self._journal, handle)
