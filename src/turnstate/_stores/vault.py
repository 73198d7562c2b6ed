"""The values behind placeholders, encrypted under a key that the store never holds."""

import hashlib
import os
from collections.abc import Collection, Mapping

from .._base.data import dumps, loads
from .._base.errors import InvalidInput, StoreError, WrongKey
from .._base.extras import extra
from .log import Log

_SHORTEST_KEY = 16
_EXPIRED = b""
"""What is left of a value that expired before the message that it was taken from."""


class Vault:
    def __init__(self, log: Log, key: str | bytes) -> None:
        with extra("vault"):
            from cryptography.hazmat.primitives.ciphers.aead import AESGCM
        secret = key.encode() if isinstance(key, str) else key
        if not isinstance(secret, bytes) or len(secret) < _SHORTEST_KEY:
            raise InvalidInput(f"vault_key must be a secret of at least {_SHORTEST_KEY} characters")
        salt = log.setting("vault salt", os.urandom(16).hex()) or ""
        derived = hashlib.scrypt(secret, salt=salt.encode(), n=2**14, r=8, p=1, dklen=48)
        check = derived[32:].hex()
        if log.setting("vault check", check) != check:
            raise WrongKey(
                f"{log.database.name}: vault_key is not the key that this store was given"
            )
        self._cipher = AESGCM(derived[:32])
        self._run = log.database.run

    def keep(self, session: int, placeholder: str, typed: str, canonical: str) -> None:
        sql = "SELECT sealed FROM vault WHERE session = ? AND placeholder = ?"
        if (rows := self._run(sql, (session, placeholder))) in ([], [(_EXPIRED,)]):
            nonce = os.urandom(12)
            sealed = nonce + self._cipher.encrypt(
                nonce, dumps([typed, canonical]), placeholder.encode()
            )
            self._run(
                "INSERT INTO vault VALUES (?, ?, ?) "
                "ON CONFLICT (session, placeholder) DO UPDATE SET sealed = excluded.sealed",
                (session, placeholder, sealed),
            )
        elif rows[0][0] and self._open(placeholder, rows[0][0])[1] != canonical:
            # Two values have one placeholder. Giving back neither is better than the wrong one.
            sql = "UPDATE vault SET sealed = NULL WHERE session = ? AND placeholder = ?"
            self._run(sql, (session, placeholder))

    def values(self, session: int) -> dict[str, str]:
        rows = self._run("SELECT placeholder, sealed FROM vault WHERE session = ?", (session,))
        return {name: self._open(name, sealed)[0] for name, sealed in rows if sealed}

    def value(self, session: int, subject: str | None, placeholder: str) -> str | None:
        """From this session, or else from the first of its subject's that has it.

        If this session's value has expired and no other has one, it is the placeholder itself.
        """
        sql = "SELECT sealed FROM vault WHERE session = ? AND placeholder = ?"
        rows = self._run(sql, (session, placeholder))
        if subject and rows in ([], [(_EXPIRED,)]):
            sql = (
                "SELECT sealed FROM vault WHERE placeholder = ? "
                "AND coalesce(length(sealed), 1) > 0 "
                "AND (SELECT subject FROM sessions WHERE id = session) = ? ORDER BY session LIMIT 1"
            )
            rows = self._run(sql, (placeholder, subject)) or rows
        if not rows or rows[0][0] is None:
            return None
        return self._open(placeholder, rows[0][0])[0] if rows[0][0] else placeholder

    def _open(self, placeholder: str, sealed: bytes) -> list[str]:
        from cryptography.exceptions import InvalidTag

        try:
            data = self._cipher.decrypt(sealed[:12], sealed[12:], placeholder.encode())
        except (InvalidTag, ValueError):
            raise StoreError(f"the vault's entry for {placeholder} is damaged") from None
        pair: list[str] = loads(data)
        return pair


def expire_values(log: Log, session: int, kept: Collection[str]) -> int:
    """Deletes all of a session's values but the `kept`, and remembers that they expired.

    Returns how many it deleted.
    """
    run = log.database.run
    held = run("SELECT placeholder, sealed FROM vault WHERE session = ?", (session,))
    names = [name for name, sealed in held if name not in kept and sealed != _EXPIRED]
    for name in names:
        sql = "UPDATE vault SET sealed = ? WHERE session = ? AND placeholder = ?"
        run(sql, (_EXPIRED, session, name))
    return len(names)


def keep_values(
    log: Log, vault: Vault | None, session: int, values: Mapping[str, tuple[str, str]]
) -> None:
    if vault is None:
        if log.setting("vault check"):
            raise WrongKey(
                f"{log.database.name}: this write has a masked value to store encrypted; "
                "open the store with its vault_key"
            )
        return
    for placeholder, (typed, canonical) in values.items():
        vault.keep(session, placeholder, typed, canonical)
