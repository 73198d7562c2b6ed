"""Where `turnstate run` keeps its log, unless it is given a store."""

import os
import sys
from pathlib import Path


def own_store_path() -> Path:
    usual = {"darwin": "Library/Application Support", "win32": "AppData/Local"}
    data = Path(os.environ.get("XDG_DATA_HOME", ""))
    if not data.is_absolute():
        data = Path.home() / usual.get(sys.platform, ".local/share")
    return data / "turnstate" / "sessions.db"


def own_store() -> Path:
    """Makes the file if it is new, in a folder that only this user can enter."""
    file = own_store_path()
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    file.parent.chmod(0o700)
    if not file.exists():
        file.touch(mode=0o600)
    return file
