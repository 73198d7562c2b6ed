"""The values behind placeholders, encrypted under a key that the store never holds."""

import hashlib
import os
from collections.abc import Iterable, Mapping

from .._base.data import dumps, loads
from .._base.errors import InvalidInput, StoreError, WrongKey
from .._base.extras import extra
from .log import Log

_SHORTEST_KEY = 16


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
        if not (rows := self._run(sql, (session, placeholder))):
            nonce = os.urandom(12)
            sealed = nonce + self._cipher.encrypt(
                nonce, dumps([typed, canonical]), placeholder.encode()
            )
            self._run("INSERT INTO vault VALUES (?, ?, ?)", (session, placeholder, sealed))
        elif rows[0][0] and self._open(placeholder, rows[0][0])[1] != canonical:
            # Two values have one placeholder. Giving back neither is better than the wrong one.
            sql = "UPDATE vault SET sealed = NULL WHERE session = ? AND placeholder = ?"
            self._run(sql, (session, placeholder))

    def values(self, sessions: Iterable[int], placeholder: str | None = None) -> dict[str, str]:
        """From the first of the sessions that has each placeholder."""
        where, only = ("", ()) if placeholder is None else (" AND placeholder = ?", (placeholder,))
        found: dict[str, bytes | None] = {}
        for session in sessions:
            sql = f"SELECT placeholder, sealed FROM vault WHERE session = ?{where}"
            found = dict(self._run(sql, (session, *only))) | found
        return {name: self._open(name, sealed)[0] for name, sealed in found.items() if sealed}

    def _open(self, placeholder: str, sealed: bytes) -> list[str]:
        from cryptography.exceptions import InvalidTag

        try:
            data = self._cipher.decrypt(sealed[:12], sealed[12:], placeholder.encode())
        except (InvalidTag, ValueError):
            raise StoreError(f"the vault's entry for {placeholder} is damaged") from None
        pair: list[str] = loads(data)
        return pair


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
