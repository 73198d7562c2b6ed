"""Everything that a store holds, as bytes."""

from pathlib import Path


def on_disk(store):
    path = Path(store._log.database.name)
    return b"".join(file.read_bytes() for file in path.parent.glob(f"{path.name}*"))
