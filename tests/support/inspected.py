"""A session that uses every kind of memory, and ways to read the inspector without a browser."""

import html
import re
from urllib.parse import urlencode

from pydantic import BaseModel
from starlette.testclient import TestClient

import turnstate
from support.keeper import Keeper
from support.talk import ask, calling, completion, words
from turnstate._stores.postgres.schema import TABLES
from turnstate.inspector import app

VIEWS = ("charts", "timeline", "request", "event", "memory", "what-if")


class Case(BaseModel):
    order: str | None = None
    risk: str = "ordinary"


def converse(store, name="case", *, mark="", **recipe):
    """`mark` goes into every text. The first message is event 3."""
    settings = turnstate.Recipe(budget=1_200, summary=True, facts=True, **recipe)
    chat = store.session(name, settings, subject=f"ann{mark}")
    chat.instruct(f"You help with orders. {mark}")
    said = chat.user(f"I live in Durban. Order A-17 is late. {mark}")
    chat.work.constrain(f"limit{mark}", f"WORKING limit {mark}", why=f"WORKING reason {mark}")
    chat.work.decide("carrier", "WORKING carrier", source=said, quote="Order A-17")
    chat.plan.approve(chat.plan.propose([f"WORKING step {mark}", "Refund"]), by=f"Bo{mark}")
    case = chat.state(Case, hidden=["risk"])
    case.set({"order": f"WORKING order {mark}"}, source=said, quote="Order A-17")
    tools = [{"type": "function", "function": {"name": "look_up", "description": f"Finds {mark}"}}]
    for n in range(3):
        call = calling(f"c{n}", page=f"{n}{mark}")
        chat.record(ask(chat, model=f"m{mark}", tools=tools), completion(call))
        chat.tool_result(f"c{n}", f"{mark} {words(240, f'page{n}')}")
        chat.record(ask(chat, model=f"m{mark}", tools=tools), completion(f"Answer {n}. {mark}"))
        chat.maintain(Keeper())
        chat.user(f"Question {n}. {words(90)} {mark}")
    chat.record(ask(chat, model=f"m{mark}", tools=tools), completion(f"Goodbye. {mark}"))
    return chat


def client_of(application, *, address="127.0.0.1"):
    """It calls the application directly, and opens no socket."""
    return TestClient(application, base_url="http://localhost", client=(address, 1))


class Reader:
    def __init__(self, store):
        self.client = client_of(app(store))

    def get(self, view, session="case", **query):
        return self.client.get(f"/{view}?{urlencode({'session': session, **query})}")

    def text(self, view, session="case", **query):
        response = self.get(view, session, **query)
        assert response.status_code == 200, response.text
        return " ".join(html.unescape(re.sub(r"<[^>]*>", "", response.text)).split())

    def everything(self, session, kinds):
        """The pages of a session whose events are of these kinds."""
        pages = [self.get(view, session) for view in ("", "head", *VIEWS)]
        pages += [self.get("timeline", session, **{"from": n}) for n in range(1, len(kinds), 50)]
        pages += [self.get("timeline", session, audience="user")]
        pages += [self.get("what-if", session, recipe="archive", budget=2_000)]
        for n, kind in enumerate(kinds, 1):
            views = {"request": ["request", "body"], "work": ["memory"]}.get(kind, [])
            # Replies and results are most of the log, and are all alike.
            views += [] if kind in ("assistant", "tool_result") and n < len(kinds) else ["event"]
            pages += [self.get(view, session, n=n) for view in views]
        assert {page.status_code for page in pages} <= {200, 404, 410}
        return pages


def contents(store):
    """Every row of every table, caches included."""
    run = store._log.database.run
    return {table: sorted(map(repr, run(f"SELECT * FROM {table}"))) for table in _tables(store)}


def _tables(store):
    if type(store._log.database).__name__ == "Postgres":
        return TABLES
    sql = "SELECT name FROM sqlite_master WHERE type = 'table'"
    return [name for (name,) in store._log.database.run(sql)]
