"""`Chat`, for asyncio."""

from collections.abc import AsyncIterable, Awaitable, Callable, Mapping, Sequence
from typing import Any

from ..._assembly.report import Explanation
from ..chat import Chat
from ..events import Event, Reply
from ..inputs import EventRef
from ..memory import upkeep
from ..requests import assembling
from ..requests.guards import Guard, guarded
from ..requests.policy import Move, as_move
from ..requests.request import Request
from ..typed.typed_state import Model
from .parts import AsyncFactList, AsyncPlan, AsyncThread, AsyncTypedState, AsyncWork
from .streams import AsyncStream, Chunk
from .threads import Twin, awaited, drive, off_loop, wrapped


class AsyncChat(Twin[Chat]):
    """The asyncio version of `Chat`, which `AsyncStore.session` returns.

    It has the same methods, and you await them. So do `work` and `plan`. You also await the
    `subject` property, but not `id`, `tools` or `stream`. Database work runs in a thread, so the
    event loop is not blocked. A call that is cancelled finishes its write first.
    """

    def __repr__(self) -> str:
        return f"<AsyncChat {self.id!r}>"

    @property
    def id(self) -> str:
        """The session's id."""
        return self._sync.id

    @property
    def subject(self) -> Awaitable[str | None]:
        """The id of the person whom the session is about, or None. Await it."""
        return off_loop(lambda: self._sync.subject)

    @property
    def work(self) -> AsyncWork:
        """The asyncio version of `Chat.work`."""
        return AsyncWork(self._sync.work)

    @property
    def plan(self) -> AsyncPlan:
        """The asyncio version of `Chat.plan`."""
        return AsyncPlan(self._sync.plan)

    instruct = awaited(Chat.instruct)
    user = awaited(Chat.user)
    assistant = awaited(Chat.assistant)
    add = awaited(Chat.add)
    sync = awaited(Chat.sync)
    request = awaited(Chat.request)
    preview = awaited(Chat.preview)
    record = awaited(Chat.record)
    fail = awaited(Chat.fail)
    replay = awaited(Chat.replay)
    pending_calls = awaited(Chat.pending_calls)
    tool_result = awaited(Chat.tool_result)
    tool_denied = awaited(Chat.tool_denied)
    exclude = awaited(Chat.exclude)
    correct = awaited(Chat.correct)
    rewind = awaited(Chat.rewind)
    flag = awaited(Chat.flag)
    thread = wrapped(Chat.thread, AsyncThread)
    handoff = awaited(Chat.handoff)
    check = awaited(Chat.check)
    rebuild = awaited(Chat.rebuild)
    run_tool = awaited(Chat.run_tool)
    moves = awaited(Chat.moves)
    facts = wrapped(Chat.facts, AsyncFactList)
    search = awaited(Chat.search)
    retrieved = awaited(Chat.retrieved)
    flag_miss = awaited(Chat.flag_miss)
    unmask = awaited(Chat.unmask)
    unmasker = awaited(Chat.unmasker)
    describe = awaited(Chat.describe)
    regenerate = awaited(Chat.regenerate)
    reply_to = awaited(Chat.reply_to)
    events = awaited(Chat.events)
    timeline = awaited(Chat.timeline)
    transcript = awaited(Chat.transcript)
    recall = awaited(Chat.recall)
    recall_media = awaited(Chat.recall_media)

    def tools(self, format: str, *, only: Sequence[str] | None = None) -> list[dict[str, Any]]:
        """Returns the same tool definitions as `Chat.tools`. Do not await it."""
        return self._sync.tools(format, only=only)

    async def fork(self, new_id: str, *, at: EventRef | None = None) -> "AsyncChat":
        """Copies the session to a new one, as `Chat.fork` does."""
        return AsyncChat(await off_loop(self._sync.fork, new_id, at=at))

    async def state(self, model: type[Model], **settings: Any) -> AsyncTypedState[Model]:
        """Opens a pydantic record in the log. It takes the same arguments as `Chat.state`."""
        return AsyncTypedState(await off_loop(lambda: self._sync.state(model, **settings)))

    async def explain(self, request: Request, event: EventRef) -> Explanation:
        """Returns `request.explain(event)` without blocking the event loop on the database."""
        return await off_loop(request.explain, event)

    def stream(
        self, request: EventRef, chunks: AsyncIterable[Chunk], *, key: str | None = None
    ) -> AsyncStream[Chunk]:
        """Wraps an asynchronous streamed response, so that the reply is logged when it ends."""
        return AsyncStream(self._sync._journal, request, chunks, key)

    async def maintain(
        self,
        call: Callable[[Request], Any],
        *,
        format: str | None = None,
        model: str | None = None,
        params: Mapping[str, Any] | None = None,
    ) -> list[Event]:
        """Updates the summary, facts and state, as `Chat.maintain` does.

        `call` may be an async function. An ordinary function is run in a thread.
        """
        return await drive(upkeep.steps(self._sync._journal, format, model, params), call)

    async def respond(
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
        """Gets a reply that passes your checks, as `Chat.respond` does.

        `call` may be an async function. The guards must be ordinary functions.
        """
        journal = self._sync._journal
        wanted = assembling.ask(journal, format, model, tools, params, True)
        return await drive(guarded(journal, wanted, as_move(move), guards, retries, fallback), call)
