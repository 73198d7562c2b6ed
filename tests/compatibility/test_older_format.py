"""A store of the first format opens even where it cannot be migrated."""

import gzip
import sqlite3
from contextlib import closing
from pathlib import Path

import turnstate

OLD = Path(__file__).with_name("store-0.1.0-format-1.sqlite.gz")


def test_a_read_only_file_is_read_in_its_own_format(tmp_path, monkeypatch):
    path = tmp_path / "old.db"
    path.write_bytes(gzip.decompress(OLD.read_bytes()))
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("PRAGMA journal_mode = WAL")  # As every store is.
    before, connect = path.read_bytes(), sqlite3.connect

    def read_only(_, **options):  # A file's mode would not bind root.
        return connect(f"file:{path}?mode=ro", **options | {"uri": True})

    monkeypatch.setattr(sqlite3, "connect", read_only)
    with turnstate.open(path) as store:
        assert store.sessions()
        assert store.verify() == []
    assert path.read_bytes() == before
