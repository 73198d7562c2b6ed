"""The log as the SDK's flat list of items."""

from collections.abc import Callable, Iterator
from typing import Any

from ..._assembly.offered import RECALL_TOOL
from ..._base.data import plain
from ..._events.kinds import Record, Said, ToolSaid
from ..._formats.parts import Message
from ..._session.chat import Chat
from ..._session.internals import journal_of
from ..._session.journal import Batch, Journal
from ..._session.messages import intake
from ..._session.messages.branches import go_back

FORMAT = "openai-responses"

Item = dict[str, Any]


def messages_of(items: Any) -> list[Message]:
    return intake.read_messages(items, FORMAT)


def masked(chat: Chat, items: list[Item]) -> list[Item]:
    journal = journal_of(chat)
    masker = journal.masker(journal.current().state)
    return [item for message in messages_of(items) for item in masker.message(message).items]


def gist(items: list[Item]) -> object:
    """What stays the same as the SDK turns a session's items into a model's input.

    It may drop ids and reasoning, calls and results that lack their partner, and all but the
    latest use of a call id. What was recalled is in the log alone.
    """
    said = [(item["role"], item.get("content")) for item in items if "role" in item]
    calls = {
        i["call_id"]: i.get("arguments") for i in items if "call_id" in i and "output" not in i
    }
    results = {
        i["call_id"]: i["output"] for i in items if i.get("call_id") in calls and "output" in i
    }
    results |= {
        i["call_id"]: None
        for i in items
        if i.get("name") == RECALL_TOOL and i.get("call_id") in results
    }
    return said, {id: (calls[id], output) for id, output in results.items()}


def pop(chat: Chat, history: Callable[[], list[Item]]) -> Item | None:
    popped: list[Item] = []

    def build(batch: Batch) -> list[Record]:
        popped[:] = history()[-1:]
        if popped:
            *_, last = _in_force(batch.journal)
            reply = batch.journal.standing(batch.start.head).message(last)
            go_back(batch, last.seq, "the session's last item was popped")
            # One reply can be several items.
            if reply and reply.format == FORMAT and len(reply.items) > 1:
                intake.add(batch, messages_of(plain(reply.items[:-1])))
        return batch.records

    journal_of(chat).write(build)
    return popped[0] if popped else None


def clear(chat: Chat) -> None:
    def build(batch: Batch) -> list[Record]:
        if first := next(_in_force(batch.journal), None):
            go_back(batch, first.seq, "the session was cleared")
        return batch.records

    journal_of(chat).write(build)


def _in_force(journal: Journal) -> Iterator[Record]:
    standing = journal.standing(journal.current().head)
    return (
        record
        for record in journal.records(1)
        if isinstance(said := record.payload, Said)
        and standing.status(record) in (None, "corrected")
        and not (isinstance(said, ToolSaid) and said.repair is not None)
    )
