"""A store on the application's own connection or pool."""

import re

import psycopg
import pytest
from psycopg.pq import TransactionStatus
from psycopg.rows import dict_row
from psycopg_pool import ConnectionPool

import turnstate
from support.shared import PROJECT
from support.talk import ask, contents


@pytest.fixture
def schema(new_schema):
    return new_schema()


@pytest.fixture
def connection(postgres_url, schema):
    options = {"row_factory": dict_row, "cursor_factory": psycopg.ClientCursor}
    with psycopg.connect(postgres_url, **options) as connection:
        yield connection


@pytest.fixture
def chat(connection, schema):
    with turnstate.open(connection, schema=schema) as store:
        yield store.session("s")
    assert not connection.closed


@pytest.fixture
def outside(postgres_url, schema):
    with turnstate.open(postgres_url, schema=schema, timeout=0.05) as store:
        yield store


def said(store):
    return [event.text for event in store.session("s").events()]


@pytest.mark.parametrize("autocommit", [False, True])
def test_events_commit_and_roll_back_with_the_application(connection, chat, outside, autocommit):
    connection.autocommit = autocommit
    with connection.transaction():
        chat.user("kept")
        assert said(outside) == []
    with connection.transaction(force_rollback=True):
        chat.user("lost", key="k")
        ask(chat)
        assert chat.search("lost")
    outside.session("s").user("from elsewhere")
    chat.user("again", key="k")
    assert contents(ask(chat)) == ["kept", "from elsewhere", "again"]
    assert chat.search("lost") == []


def test_without_autocommit_a_write_waits_for_the_commit_and_a_read_begins_nothing(
    connection, chat, outside
):
    chat.user("lost")
    connection.rollback()
    chat.user("kept")
    assert said(outside) == []
    connection.commit()
    assert (said(outside), contents(chat.preview("openai-chat", model="m"))) == (["kept"],) * 2
    assert connection.info.transaction_status == TransactionStatus.IDLE
    assert not connection.autocommit


def test_a_refused_write_leaves_the_transaction_usable_and_as_it_was(connection, chat, outside):
    with connection.transaction():
        connection.execute("SET LOCAL lock_timeout = '7s'")
        chat.user("kept", key="k")
        with pytest.raises(turnstate.Conflict):
            chat.user("other", key="k")
        assert connection.execute("SHOW lock_timeout").fetchone() == {"lock_timeout": "7s"}
    assert said(outside) == ["kept"]


def test_reading_in_a_transaction_does_not_hold_up_erasure(connection, chat, outside):
    outside.session("s").user("Hello")
    with connection.transaction():
        assert contents(chat.preview("openai-chat", model="m")) == ["Hello"]
        assert outside.erase(session="s").events == 1


def test_erasure_joins_the_transaction_too(connection, schema, outside):
    outside.session("s").user("Hello")
    store = turnstate.open(connection, schema=schema)
    with connection.transaction(force_rollback=True):
        assert store.erase(session="s").events == 1
    assert said(store) == ["Hello"]
    store.erase(session="s")
    assert said(outside) == []


def test_a_transaction_with_an_old_snapshot_is_refused(connection, chat):
    connection.isolation_level = psycopg.IsolationLevel.REPEATABLE_READ
    with pytest.raises(turnstate.StoreError, match="READ COMMITTED"):
        chat.user("refused")
    assert chat.events() == []


def test_a_pool_commits_each_write_and_gets_its_connection_back(postgres_url, schema, outside):
    with ConnectionPool(postgres_url, min_size=1) as pool:
        with turnstate.open(pool, schema=schema) as store:
            store.session("s").user("Hello")
        assert said(outside) == ["Hello"]
        with pool.connection(timeout=5) as connection:
            assert not connection.autocommit


def test_the_manuals_examples_run(postgres_server, monkeypatch):
    """They are fenced as `py`, which keeps them from the test of pages that need no server."""
    with psycopg.connect(postgres_server.url) as connection:
        connection.execute("CREATE TABLE orders (id int, refunded bool)")
    monkeypatch.setenv("DATABASE_URL", postgres_server.url)
    page, names = (PROJECT / "docs/store.md").read_text("utf-8"), {}
    for example in re.findall(r"^```py\n(.*?)^```", page, re.DOTALL | re.MULTILINE):
        exec(example, names)
    with names["store"] as store:
        assert len(store.session("order-1042").events()) == 2


def test_a_connection_in_pipeline_mode_is_refused(connection, chat):
    chat.user("Hello")
    with connection.pipeline(), pytest.raises(turnstate.StoreError, match="pipeline"):
        chat.events()
    assert [event.text for event in chat.timeline()] == ["Hello"]
