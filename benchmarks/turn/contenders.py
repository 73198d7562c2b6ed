"""Each store, used as its own manual says, committing every message as it happens.

`play` takes one turn and returns the history for the next call, which `history` gets by itself.
`fill` gets to a length by the quickest way that leaves the same history to read.
"""

import asyncio
import json
import sqlite3
from contextlib import closing
from functools import cache, partial

from .workload import TOOL

DURABILITY = ("PRAGMA journal_mode", "PRAGMA synchronous")


@cache
def _loop():
    return asyncio.new_event_loop()


def _run(coroutine):
    # Not `asyncio.run`, which would charge every turn for a loop and a signal handler.
    return _loop().run_until_complete(coroutine)


def _settings(connection):
    return [connection.execute(pragma).fetchone()[0] for pragma in DURABILITY]


class Turnstate:
    def __init__(self, path, **recipe):
        import turnstate

        self.store = turnstate.open(path)
        self.chat = self.store.session("s", turnstate.Recipe(budget=4_000, **recipe))

    def play(self, turn):
        self.chat.user(turn.question)
        self.answer(turn)
        return self.history()

    def answer(self, turn):
        self.chat.add(turn.chat_messages()[1:2], format="openai-chat")
        self.chat.tool_result(turn.call_id, turn.result)
        self.chat.assistant(turn.reply)

    def history(self):
        return self.chat.request("openai-chat", model="gpt-5").body["messages"]

    def fill(self, turns):
        # No short cut: the requests and rebuilds of earlier turns are part of the log.
        for turn in turns:
            self.play(turn)

    def durability(self):
        return [self.store._log.database.run(pragma)[0][0] for pragma in DURABILITY]

    def close(self):
        self.store.close()


class Searching(Turnstate):
    """Its request follows the user's message, since only such a request searches."""

    def __init__(self, path):
        super().__init__(path, search=True)

    def play(self, turn):
        self.chat.user(turn.question)
        history = self.history()
        self.answer(turn)
        return history


class Floor:
    """Four inserts, and a read of the last 20 rows."""

    INSERT = "INSERT INTO messages (body) VALUES (?)"

    def __init__(self, path):
        self.db = sqlite3.connect(path)
        self.db.execute("PRAGMA journal_mode = WAL")
        self.db.execute("PRAGMA synchronous = FULL")
        self.db.execute("CREATE TABLE IF NOT EXISTS messages (id INTEGER PRIMARY KEY, body TEXT)")

    def play(self, turn):
        for message in turn.chat_messages():
            with self.db:
                self.db.execute(self.INSERT, [json.dumps(message)])
        return self.history()

    def history(self):
        rows = self.db.execute("SELECT body FROM messages ORDER BY id DESC LIMIT 20").fetchall()
        return [json.loads(body) for (body,) in reversed(rows)]

    def fill(self, turns):
        with self.db:
            rows = ([json.dumps(message)] for turn in turns for message in turn.chat_messages())
            self.db.executemany(self.INSERT, rows)

    def durability(self):
        return _settings(self.db)

    def close(self):
        self.db.close()


class Agents:
    def __init__(self, path, limit=None):
        from agents import SQLiteSession

        self.session, self.limit = SQLiteSession("s", path), limit

    @staticmethod
    def _items(turn):
        call = {"call_id": turn.call_id}
        return [
            {"role": "user", "content": turn.question},
            {"type": "function_call", "name": TOOL, "arguments": turn.arguments, **call},
            {"type": "function_call_output", "output": turn.result, **call},
            {"role": "assistant", "content": turn.reply},
        ]

    async def _play(self, turn):
        for item in self._items(turn):
            await self.session.add_items([item])
        return await self.session.get_items(self.limit)

    def play(self, turn):
        return _run(self._play(turn))

    def history(self):
        return _run(self.session.get_items(self.limit))

    def fill(self, turns):
        _run(self.session.add_items([i for turn in turns for i in self._items(turn)]))

    def durability(self):
        return _settings(self.session._get_connection())

    def close(self):
        self.session.close()


class LangGraph:
    """A graph with a node for each of the call, the result and the reply."""

    def __init__(self, path):
        from langgraph.checkpoint.sqlite import SqliteSaver
        from langgraph.graph import START, MessagesState, StateGraph

        self.db = sqlite3.connect(path, check_same_thread=False)
        self.config = {"configurable": {"thread_id": "s"}}
        self.script = iter(())
        graph = StateGraph(MessagesState)
        graph.add_sequence([(name, self._next) for name in ("call", "result", "reply")])
        graph.add_edge(START, "call")
        self.graph = graph.compile(checkpointer=SqliteSaver(self.db))

    def _next(self, state):
        return {"messages": [next(self.script)]}

    @staticmethod
    def _messages(turn):
        return [{"content": "", **message} for message in turn.chat_messages()]

    def play(self, turn):
        self.script = iter(self._messages(turn))
        return self.graph.invoke(self._next(None), self.config, durability="sync")["messages"]

    def history(self):
        return self.graph.get_state(self.config).values["messages"]

    def fill(self, turns):
        messages = [message for turn in turns for message in self._messages(turn)]
        self.graph.update_state(self.config, {"messages": messages}, as_node="reply")

    def durability(self):
        return _settings(self.db)

    def close(self):
        self.db.close()


class ADK:
    def __init__(self, path):
        from google.adk.sessions.sqlite_session_service import SqliteSessionService

        # ADK sets no journal mode and connects anew for each call. This gives it WAL, and stays
        # open so that ADK does not pay for a checkpoint whenever its own connection closes.
        self.keeper = sqlite3.connect(path)
        self.keeper.execute("PRAGMA journal_mode = WAL")
        self.keeper.execute("SELECT * FROM sqlite_master").fetchall()
        self.service = SqliteSessionService(path)
        self.names = {"app_name": "bench", "user_id": "u", "session_id": "s"}
        self.session = None

    @staticmethod
    def _events(turn):
        from google.adk.events import Event

        call = {"id": turn.call_id, "name": TOOL}
        parts = [
            ("user", "user", {"text": turn.question}),
            ("agent", "model", {"function_call": {**call, "args": json.loads(turn.arguments)}}),
            ("agent", "user", {"function_response": {**call, "response": {"r": turn.result}}}),
            ("agent", "model", {"text": turn.reply}),
        ]
        return [
            Event(invocation_id=turn.call_id, author=by, content={"role": role, "parts": [part]})
            for by, role, part in parts
        ]

    def play(self, turn):
        for event in self._events(turn):
            _run(self.service.append_event(self.session, event))
        return self.history()

    def history(self):
        self.session = _run(self.service.get_session(**self.names))
        return self.session.events

    def fill(self, turns):
        async def append():
            self.session = self.session or await self.service.create_session(**self.names)
            events = [event for turn in turns for event in self._events(turn)]
            await self.service.append_events(self.session, events)

        _run(append())

    def durability(self):
        async def ask():
            async with self.service._get_db_connection() as db:
                return [(await db.execute_fetchall(pragma))[0][0] for pragma in DURABILITY]

        return _run(ask())

    def close(self):
        _run(self.service.close())
        self.keeper.close()


def disk(path):
    """The size of a database once its write-ahead log has been folded in."""
    with closing(sqlite3.connect(path)) as db:
        pages, size = (db.execute(f"PRAGMA page_{n}").fetchone()[0] for n in ("count", "size"))
    return pages * size


ROWS = {
    "floor": ("Bare SQLite, last 20", Floor),
    "ours": ("turnstate", Turnstate),
    "search": ("turnstate, with search", Searching),
    "mask": ("turnstate, with masking", partial(Turnstate, mask=True)),
    "last20": ("Agents SDK `SQLiteSession`, last 20", partial(Agents, limit=20)),
    "all": ("Agents SDK `SQLiteSession`, all", Agents),
    "langgraph": ("LangGraph `SqliteSaver`", LangGraph),
    "adk": ("ADK `SqliteSessionService`", ADK),
}
WHOLE_HISTORY = ("all", "langgraph", "adk")
