"""What can happen to a SQLite file."""

import os
import resource
import signal
import tempfile
from pathlib import Path

import pytest

import turnstate
from support.crashing import FORK, children, in_child
from support.talk import ask, contents, sent, words

pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")


def test_a_full_database_refuses_the_write_and_recovers(tmp_path):
    with turnstate.open(tmp_path / "s.db") as store:
        chat, run = store.session("s"), store._log.database.run
        chat.user("before")
        run("PRAGMA max_page_count = 1")
        with pytest.raises(turnstate.StoreError, match="disk is full"):
            chat.user(words(30_000))
        run("PRAGMA max_page_count = 100000")
        chat.user("after")
        assert (contents(ask(chat)), store.verify()) == (["before", "after"], [])


def test_a_disk_that_fills_during_the_commit(tmp_path):
    def fill():
        chat = turnstate.open(tmp_path / "s.db").session("s")
        chat.user("before")
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        usual = resource.getrlimit(resource.RLIMIT_FSIZE)
        room = (tmp_path / "s.db-wal").stat().st_size + 10_000
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, usual[1]))
        with pytest.raises(turnstate.StoreError, match="full"):
            chat.user(words(30_000))
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
        chat.user("after")

    in_child(fill)
    with turnstate.open(tmp_path / "s.db") as store:
        assert (contents(ask(store.session("s"))), store.verify()) == (["before", "after"], [])


@pytest.fixture
def path():
    """A store where any user can reach it."""
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder) / "a store? 100%.db"


def without_privilege():
    if os.geteuid() == 0:  # Root may write to anything.
        os.setuid(65534)


@pytest.mark.parametrize("folder_mode", [0o777, 0o555], ids=["file", "folder"])
def test_a_read_only_store_can_be_read(path, folder_mode):
    with turnstate.open(path) as store:
        store.session("s").user("Hello")
        request = ask(store.session("s"))
    path.chmod(0o444)
    path.parent.chmod(folder_mode)
    before = path.read_bytes()

    def read():
        without_privilege()
        with turnstate.open(path) as store:
            assert sent(store.session("s").replay(request.id)) == sent(request)
            with pytest.raises(turnstate.StoreError, match="read-only"):
                store.session("s").user("refused")
            assert store.verify() == []

    in_child(read)
    assert path.read_bytes() == before


def test_a_reader_of_a_read_only_folder_sees_what_its_owner_adds(path):
    with turnstate.open(path) as store:
        store.session("s").user("Hello")
    path.chmod(0o644)
    path.parent.chmod(0o555)
    gate = FORK.Barrier(2)

    def read(number):
        without_privilege()
        chat = turnstate.open(path).session("s")
        assert len(chat.events()) == 1
        gate.wait(30)
        gate.wait(30)
        assert len(chat.events()) == 2

    with children(read):
        gate.wait(30)
        path.parent.chmod(0o755)
        with turnstate.open(path) as store:
            store.session("s").user("Again")
        gate.wait(30)


def test_verify_names_the_session_that_lost_a_page(tmp_path):
    path = tmp_path / "s.db"
    with turnstate.open(path) as store:
        for name in ("first", "second", "third"):
            for n in range(12):
                store.session(name).user(f"{name} {n} {'x' * 1000}")
    data = bytearray(path.read_bytes())
    size = int.from_bytes(data[16:18])
    page = data.index(b"second 6") // size * size
    data[page : page + size] = bytes(size)
    path.write_bytes(data)
    with turnstate.open(path) as store:
        assert {problem.session for problem in store.verify()} == {None, "second"}


def test_a_damaged_schema_is_a_store_error(tmp_path):
    path = tmp_path / "s.db"
    turnstate.open(path).close()
    path.write_bytes(path.read_bytes().replace(b"CREATE TABLE events", b"CREATE TABL\xff events"))
    with pytest.raises(turnstate.StoreError, match="damaged"):
        turnstate.open(path)


def test_a_folder_is_not_a_store(tmp_path):
    with pytest.raises(turnstate.StoreError, match="it is a folder"):
        turnstate.open(tmp_path)
