"""Running VACUUM after an erasure, and knowing whether it can have removed the erased rows.

VACUUM does not fail when it leaves rows that a transaction can still see, or passes over a table
that the role does not own. So both are looked for first.
"""

import time
from collections.abc import Callable
from typing import Any

from ..database import OWED

_SHORT_TRANSACTION = 3.0
"""Seconds to wait for transactions that began before the erasure."""
_ALLOWED = """
    SELECT pg_has_role(relowner, 'USAGE') OR pg_has_role(datdba, 'USAGE') OR CASE
        WHEN current_setting('server_version_num')::int >= 170000
        THEN has_table_privilege(pg_class.oid, 'MAINTAIN') END
    FROM pg_class, pg_database WHERE pg_class.oid = ?::regclass AND datname = current_database()"""
_STILL_SEEN = f"""
    SELECT 1 FROM pg_stat_activity
    WHERE datname = current_database() AND pid <> pg_backend_pid() AND usesysid IS NOT NULL
    AND greatest(age(backend_xmin), age(backend_xid))
        >= (SELECT min(age(xmin)) FROM settings WHERE {OWED})"""
_LOCKED = """
    SELECT 1 FROM pg_locks JOIN pg_database ON database = pg_database.oid
    WHERE datname = current_database() AND relation = ANY (?::text[]::regclass[])
    AND mode NOT IN ('AccessShareLock', 'RowShareLock', 'RowExclusiveLock')"""


def vacuum(run: Callable[..., list[Any]], tables: list[str], *, wait: bool) -> bool:
    """Returns whether the rows are gone. Unless it may `wait`, it runs only if they will be."""
    if not run(_ALLOWED, tables[:1])[0][0]:
        return False
    deadline = time.monotonic() + (_SHORT_TRANSACTION if wait else 0)
    while (seen := bool(run(_STILL_SEEN))) and time.monotonic() < deadline:
        time.sleep(0.02)
    if not wait and (seen or run(_LOCKED, (tables,))):
        return False
    run(f"VACUUM (INDEX_CLEANUP ON, TRUNCATE OFF) {', '.join(tables)}")
    return not seen
