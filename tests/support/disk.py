"""Everything that a store holds, as bytes."""

from pathlib import Path

from turnstate._stores.sqlite.database import SQLite


def on_disk(store):
    """For SQLite its files. For Postgres, whose files are the server's, every row of its schema."""
    database = store._log.database
    if isinstance(database, SQLite):
        path = Path(database.name)
        return b"".join(file.read_bytes() for file in path.parent.glob(f"{path.name}*"))
    schema = database.name.rpartition("=")[2]
    tables = database.run("SELECT tablename FROM pg_tables WHERE schemaname = ?", (schema,))
    rows = [row for (name,) in tables for row in database.run(f'SELECT * FROM "{schema}".{name}')]
    return b" ".join(v if isinstance(v, bytes) else str(v).encode() for row in rows for v in row)
