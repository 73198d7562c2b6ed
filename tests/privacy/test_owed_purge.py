"""An erasure that is cut short after its transaction is finished at the next chance."""

import os
import sqlite3
import tempfile
from contextlib import closing, contextmanager
from datetime import timedelta
from pathlib import Path

import psycopg
import pytest

import turnstate
from support import postgres
from support.crashing import in_child
from support.disk import on_disk
from turnstate._stores import purging
from turnstate._stores.postgres import vacuuming
from turnstate._stores.sqlite.database import SQLite

pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")

RECIPE = turnstate.Recipe(retention=turnstate.Retention(log=timedelta(days=1)))
OWED = [turnstate.Problem(cause=purging.UNFINISHED)]
ERASURES = {
    "expire": lambda store: store.expire(),
    "erase": lambda store: store.erase(session="a"),
    "redact": lambda store: store.redact("a", 2),
}


def filled(where):
    with turnstate.open(where, clock=lambda: 1_000) as store:
        chat = store.session("a", RECIPE)
        chat.user("my password is swordfish")
        assert chat.search("password")
    return where


@pytest.fixture
def path():
    with tempfile.TemporaryDirectory() as folder:  # Where any user can reach it.
        yield filled(Path(folder, "s.db"))


@contextmanager
def reader(path):
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        connection.execute("BEGIN")
        connection.execute("SELECT count(*) FROM events").fetchall()
        yield connection


def killed_after_commit(path, erasure):
    def work():
        store = turnstate.open(path)
        SQLite.purge = lambda *args, **options: os._exit(0)
        ERASURES[erasure](store)
        os._exit(1)

    in_child(work)


@pytest.mark.parametrize("chance", ["expire", "close"])
def test_what_a_reader_held_up_is_finished(path, chance):
    with turnstate.open(path, timeout=0.05) as store, reader(path) as backup:
        with pytest.raises(turnstate.StoreError, match="a reader"):
            store.expire()
        backup.execute("COMMIT")  # It stays connected, so SQLite itself tidies nothing.
        store.expire(dry_run=True)
        assert (store.verify(), b"swordfish" in on_disk(store)) == (OWED, True)
        getattr(store, chance)()
        assert b"swordfish" not in on_disk(store)


@pytest.mark.parametrize("erasure", ERASURES)
def test_what_a_kill_cut_short_is_finished_by_opening(path, erasure):
    killed_after_commit(path, erasure)
    assert b"swordfish" in path.read_bytes()
    with turnstate.open(path) as store:
        assert (store.verify(), b"swordfish" in on_disk(store)) == ([], False)


@pytest.mark.parametrize("begin", ["BEGIN", "BEGIN IMMEDIATE"])
def test_opening_gives_way_to_another_connection(path, begin):
    killed_after_commit(path, "expire")
    with closing(sqlite3.connect(path, isolation_level=None)) as other:
        other.execute(begin)
        other.execute("SELECT count(*) FROM events").fetchall()
        wal = Path(f"{path}-wal").stat().st_size
        with turnstate.open(path, timeout=3_600) as store:
            assert store.verify() == OWED
            assert store._log.database.run("PRAGMA busy_timeout") == [(3_600_000,)]
        assert Path(f"{path}-wal").stat().st_size == wal


def test_nothing_is_rewritten_unless_it_is_owed(path, monkeypatch):
    with turnstate.open(path) as store:
        store.expire()
    monkeypatch.setattr(SQLite, "purge", lambda *args, **options: pytest.fail("it purged"))
    with turnstate.open(path) as store:
        store.expire()
        store.erase(session="a", dry_run=True)


@pytest.mark.parametrize("folder_mode", [0o777, 0o555], ids=["file", "folder"])
def test_a_read_only_store_opens_unchanged_and_says_what_is_owed(path, folder_mode):
    killed_after_commit(path, "erase")
    with reader(path):  # Closing it moves the write-ahead log into the file.
        pass
    path.chmod(0o444)
    path.parent.chmod(folder_mode)
    before = path.read_bytes()

    def read():
        if os.geteuid() == 0:  # Root may write to anything.
            os.setuid(65534)
        with turnstate.open(path) as store:
            assert store.verify() == OWED

    in_child(read)
    assert path.read_bytes() == before


@pytest.fixture
def url(postgres_url, new_schema):
    return filled(postgres.with_schema(postgres_url, new_schema()))


def test_postgres_owes_it_while_an_older_transaction_sees_the_rows(url, postgres_url, monkeypatch):
    monkeypatch.setattr(vacuuming, "_SHORT_TRANSACTION", 0)
    with turnstate.open(url) as store, psycopg.connect(postgres_url, autocommit=True) as backup:
        backup.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
        assert store.expire().sessions == ("a",)
        with turnstate.open(url) as other:
            assert other.verify() == OWED
        backup.execute("COMMIT")
        monkeypatch.undo()
        store.expire()
        assert store.verify() == []


def test_postgres_vacuums_after_the_applications_transaction(url, postgres_url):
    schema = url.rpartition("=")[2]
    with psycopg.connect(postgres_url, autocommit=True) as connection:
        count = f"SELECT pg_stat_get_vacuum_count('{schema}.events'::regclass)"
        with turnstate.open(connection, schema=schema) as store:
            with connection.transaction():
                store.erase(session="a")
            assert (store.verify(), connection.execute(count).fetchall()) == (OWED, [(0,)])
        assert connection.execute(count).fetchall() == [(1,)]
