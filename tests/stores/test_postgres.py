"""What only Postgres has: schemas, URLs, locks by session, a pooler and a server that can fail."""

import traceback

import psycopg
import pytest
from psycopg_pool import ConnectionPool

import turnstate
from support import postgres
from support.crashing import race
from support.talk import ask, contents, sent, tool_steps, words
from turnstate._stores.postgres import database

pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")


@pytest.fixture
def schema(new_schema):
    return new_schema()


@pytest.fixture
def url(postgres_url, schema):
    return postgres.with_schema(postgres_url, schema)


@pytest.fixture
def admin(postgres_url, schema):
    with psycopg.connect(postgres_url, autocommit=True) as connection:
        connection.execute(f"SET search_path = {schema}")
        yield connection


@pytest.mark.parametrize(
    "statement", ["UPDATE events SET payload = '{}'", "DELETE FROM events", "TRUNCATE events"]
)
def test_the_database_refuses_to_change_an_event(url, admin, statement):
    with turnstate.open(url) as store:
        store.session("s").user("Hello")
    with pytest.raises(psycopg.IntegrityError, match="append-only"):
        admin.execute(statement)


def test_verify_locates_damage(url, admin):
    with turnstate.open(url) as store:
        for text in ("one", "two"):
            store.session("s").user(text)
        admin.execute("ALTER TABLE events DISABLE TRIGGER USER")
        admin.execute("UPDATE events SET payload = replace(payload, 'two', 'too')")
        assert [(problem.session, problem.event) for problem in store.verify()] == [("s", 2)]


def test_any_text_comes_back_as_it_was(url):
    text, name = "nul \0 lone \ud800 ? $1 %s FROM events", "'; ? %s \\ " + "𠀀" * 500
    with turnstate.open(url) as store:
        for content in (text, text * 500):
            store.session(name, subject=name).user(content, key=name[: len(content)])
        assert len(store.session(name).search("lone", tokens=5000)) == 2
    with turnstate.open(url) as store:
        assert [event.text for event in store.session(name).events()[1:]] == [text, text * 500]


def test_a_schema_that_is_missing_or_not_ours_is_left_alone(url, admin, schema):
    with pytest.raises(turnstate.StoreError, match="no such store"):
        turnstate.open(url, create=False)
    admin.execute(f"CREATE SCHEMA {schema}; CREATE TABLE events (id int)")
    with pytest.raises(turnstate.StoreError, match="not a turnstate store"):
        turnstate.open(url)
    tables = admin.execute("SELECT tablename FROM pg_tables WHERE schemaname = %s", [schema])
    assert tables.fetchall() == [("events",)]


def test_a_later_release_migrates_forward_and_an_earlier_one_refuses(url, admin, monkeypatch):
    turnstate.open(url).close()
    with monkeypatch.context() as patch:
        patch.setattr(database, "MIGRATIONS", (*database.MIGRATIONS, ("CREATE TABLE {s}.x ()",)))
        turnstate.open(url).close()
    assert admin.execute("SELECT count(*) FROM x").fetchall() == [(0,)]
    with pytest.raises(turnstate.StoreError, match="upgrade turnstate"):
        turnstate.open(url)


@pytest.mark.parametrize("schema", ["", 'a"b', "a" * 64, 7])
def test_a_bad_schema_name_is_refused(postgres_url, schema):
    with pytest.raises(turnstate.InvalidInput, match="schema's name"):
        turnstate.open(postgres_url, schema=schema)


@pytest.mark.parametrize(
    "form",
    [
        "postgresql://nobody:{secret}@{server}/postgres",
        "postgresql://nobody@{server}/postgres?password={secret}",
        "postgresql://nobody:x@{secret}@{server}/postgres",
        "postgresql://nobody:x/{secret}@{server}/postgres",
        "postgresql://nobody:{secret}%zz@{server}/postgres",
        "postgresql://nobody:{secret}@{server}/postgres?nonsense",
        "postgresql://nobody:{secret}@{server}/postgres\0",
        "postgresql+psycopg://nobody:{secret}@{server}/postgres",
    ],
)
def test_no_error_shows_a_password(postgres_server, form):
    url = form.format(secret="swordfish", server=f"127.0.0.1:{postgres_server.port}")
    with pytest.raises(turnstate.TurnstateError) as caught:
        turnstate.open(url)
    assert "swordfish" not in "".join(traceback.format_exception(caught.value))


def test_a_writer_holds_up_its_own_sessions_and_erasure_only(url):
    text = words(3000)
    with turnstate.open(url) as holder, turnstate.open(url, timeout=0.05) as store:
        with holder._log.database.writing("a"):
            holder.session("b").user(text)
            store.session("c").user(text)
            for held_up in (lambda: store.session("b").user("x"), lambda: store.erase(session="c")):
                with pytest.raises(turnstate.StoreError, match="held its lock"):
                    held_up()
        with holder._atomic(), pytest.raises(turnstate.StoreError, match="held its lock"):
            store.session("d").user("x")
        store.erase(session="c")
        assert [event.text for event in store.session("b").events()] == [text]


def test_erasure_vacuums_and_statistics_hold_no_content(url, admin, schema):
    with turnstate.open(url) as store:
        for name in ("durban1", "durban2"):
            chat = store.session(name, subject="durban")
            chat.user("durban", key="durban")
            assert chat.search("durban")
        admin.execute("ANALYZE sessions, events, write_keys, search_words, search_entries, shares")
        store.erase(subject="durban")
    samples = "SELECT most_common_vals::text, histogram_bounds::text FROM pg_stats"
    rows = admin.execute(f"{samples} WHERE schemaname = %s", [schema]).fetchall()
    assert (bool(rows), "durban" in str(rows)) == (True, False)
    vacuums = admin.execute("SELECT pg_stat_get_vacuum_count('events'::regclass)")
    assert vacuums.fetchall() == [(1,)]


def test_a_read_only_database_can_be_read(url):
    with turnstate.open(url) as store:
        store.session("s").user("Hello")
    with turnstate.open(f"{url}&options=-cdefault_transaction_read_only%3Don") as store:
        with pytest.raises(turnstate.StoreError, match="read-only"):
            store.session("s").user("refused")
        assert [event.text for event in store.session("s").events()] == ["Hello"]


@pytest.mark.parametrize("moment", ["write", "commit"])
def test_a_connection_dropped_in_a_transaction_writes_nothing(url, admin, moment):
    with turnstate.open(url) as store:
        chat = store.session("s")
        chat.user("before")

        def interrupted():
            with store._atomic():
                chat.user("lost")
                ((backend,),) = store._log.database.run("SELECT pg_backend_pid()")
                admin.execute("SELECT pg_terminate_backend(%s, 10000)", [backend])
                if moment == "write":
                    chat.user("lost too")

        with pytest.raises(turnstate.StoreError, match="connection was lost") as caught:
            interrupted()
        assert ("may have landed" in str(caught.value)) == (moment == "commit")
        chat.user("after")
        assert contents(ask(chat)) == ["before", "after"]


@pytest.fixture
def own_server(require_program):
    """After a crash, the shared server would have to recover all that other tests wrote."""
    require_program("postgres")
    with postgres.Postgres() as server:
        yield server


def test_the_server_crashes_and_comes_back(own_server):
    url, schema = own_server.url, postgres.new_schema()
    with (
        ConnectionPool(url, min_size=2) as pool,
        turnstate.open(url, schema=schema) as store,
        turnstate.open(url, schema=schema) as quiet,
        turnstate.open(pool, schema=schema) as pooled,
    ):
        store.session("s").user("before")
        own_server.stop()
        try:
            with pytest.raises(turnstate.StoreError, match="Connection refused"):
                store.session("s").user("refused")
        finally:
            own_server.start()
        for each in (store, quiet, pooled):
            each.session("s").user("after")
        assert contents(ask(store.session("s"))) == ["before", "after", "after", "after"]


def test_behind_pgbouncer_in_transaction_mode(postgres_server, require_program):
    require_program("pgbouncer")
    with postgres.PgBouncer(postgres_server) as bouncer:
        url = postgres.with_schema(bouncer.url, postgres.new_schema())
        assert race(url, writers=6, each=8) == 48
        with turnstate.open(url) as store:
            chat = store.session("s")
            chat.user("plum")
            last = tool_steps(chat, 8, size=30)[-1]
            assert sent(chat.replay(last.id)) == sent(last)
            assert chat.search("plum")
            assert store.erase(session="s").sessions == ("s",)
        with psycopg.connect(postgres_server.url) as direct:
            locks = direct.execute("SELECT 1 FROM pg_locks WHERE locktype = 'advisory'")
            assert locks.fetchall() == []


@pytest.mark.parametrize("text", ["dbname=shop", "host=127.0.0.1 user=app password=secret"])
def test_libpqs_keywords_do_not_become_a_file(text, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(turnstate.InvalidInput, match="takes a URL") as refused:
        turnstate.open(text)
    assert "secret" not in str(refused.value)
    assert list(tmp_path.iterdir()) == []
