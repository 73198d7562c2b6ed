"""A person with many conversations, and a count of the store's work in their next turn."""

import json
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import count
from unittest.mock import patch

import psycopg

import turnstate
from support.talk import completion
from turnstate._stores.postgres import address
from turnstate.testing import ScriptedModel

RECIPE = turnstate.Recipe(
    budget=4_000, facts=True, mask=True, search=turnstate.Search(scope="subject", endings=2)
)
_ROWS = (
    "SELECT sum(pg_stat_get_xact_tuples_returned(oid))::bigint FROM pg_class "
    "WHERE relnamespace = %s::regnamespace"
)


@dataclass
class Work:
    statements: int = 0
    rows: int = 0
    """On Postgres, the rows and index entries read. SQLite counts only its instructions."""


class Regular(ExitStack):
    def __init__(self, where, *, indexes_only=True):
        """`indexes_only` has Postgres plan for small tables as it would for large ones."""
        super().__init__()
        self._connection = self._schema = None
        if where.startswith("postgres"):
            settings, self._schema = address.parse(where)
            where = self._connection = self.enter_context(
                psycopg.connect(**settings | {"autocommit": True})
            )
            if indexes_only:
                where.execute("SET enable_seqscan = off; SET enable_bitmapscan = off")
        self.store = self.enter_context(
            turnstate.open(where, schema=self._schema, vault_key="a key of sixteen characters")
        )
        self._sessions, self._turns = 0, count()

    def talk_until(self, sessions):
        for n in range(self._sessions, sessions):
            chat = self.store.session(f"s{n}", RECIPE, subject="u")
            if n == 0:
                self._mail = chat.user("My landlord Mr Patel is at ana@example.com").text.split()[
                    -1
                ]
            chat.user(f"My city is Town{n}. Write to guest{n}@example.com")
            chat.assistant("Noted.")
            fact = {"quote": f"My city is Town{n}", "name": "city", "value": f"Town{n}"}
            chat.maintain(ScriptedModel(json.dumps({"facts": [fact]})))
        self._sessions = sessions
        self.store.facts("u").set("plan", "basic")
        self.store.search("landlord", subject="u")

    def turn(self):
        """The first of a new conversation. Returns its request, and an unmasked address."""
        chat = self.store.session(f"new{next(self._turns)}", RECIPE, subject="u")
        chat.user("What was the landlord called?")
        request = chat.request("openai-chat", model="m")
        chat.record(request, completion("Let me see."))
        chat.maintain(ScriptedModel(json.dumps({"facts": []})))
        self.store.facts("u").set("plan", "premium")
        self.store.sessions(subject="u", latest_first=True, limit=10)
        shown = chat.unmask(self._mail)
        assert chat.unmasker().feed(self._mail) == shown
        return json.dumps(request.body), shown

    @contextmanager
    def counting(self):
        work, database = Work(), self.store._log.database
        with ExitStack() as stack:
            if self._connection:
                database.purge(
                    lambda: None, wait=True
                )  # A row's old versions would be counted too.
                stack.enter_context(self._connection.transaction(force_rollback=True))
                before = self._connection.execute(_ROWS, (self._schema,)).fetchone()[0]
                calls = stack.enter_context(
                    patch.object(database, "_execute", wraps=database._execute)
                )
                yield work
                work.statements = calls.call_count
                work.rows = self._connection.execute(_ROWS, (self._schema,)).fetchone()[0] - before
                return

            def step():
                work.rows += 1

            def statement(sql):
                work.statements += not sql.startswith("--")  # Those are FTS5's own.

            connection = database._link.connection()
            database.run("INSERT INTO search_words (search_words) VALUES ('optimize')")
            database.run("BEGIN")
            connection.set_progress_handler(step, 1)
            connection.set_trace_callback(statement)
            yield work
            connection.set_progress_handler(None, 1)
            connection.set_trace_callback(None)
            database.run("ROLLBACK")
