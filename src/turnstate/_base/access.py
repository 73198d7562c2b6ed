"""Who may use one of our servers: this machine, or whoever has the token."""

import hmac
from collections.abc import Collection, Sequence
from ipaddress import ip_address
from typing import Any
from urllib.parse import urlsplit

from .errors import InvalidInput

LOOPBACK = ("localhost", "127.0.0.1", "::1")


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host.removeprefix("::ffff:")).is_loopback
    except ValueError:
        return host == "localhost"


class Access:
    def __init__(self, token: str | None, hosts: Collection[str]) -> None:
        if isinstance(hosts, str) or not all(isinstance(host, str) for host in hosts):
            raise InvalidInput("hosts must be a list of host names")
        if token is not None and not (isinstance(token, str) and token.strip()):
            raise InvalidInput("token must be text that is not empty, or None")
        # A token that was read from a file ends in a line break, which no header can carry.
        self._token = token and token.strip()
        self._hosts = {host.lower().strip("[]") for host in hosts}
        if token is None and (other := sorted(h for h in self._hosts if not is_loopback(h))):
            raise InvalidInput(
                f"the host {other[0]!r} can be reached by others, so it needs a token"
            )

    def answers_to(self, host: str) -> bool:
        """`host` is a name with or without a port, as in the Host header."""
        return bool(self._hosts & {"*", _name(host)})

    def may_come_from(self, client: Sequence[Any] | None) -> bool:
        # Anyone who can reach the server around us can also write "Host: localhost".
        return self._token is not None or not client or is_loopback(client[0])

    def accepts(self, token: bytes) -> bool:
        return self._token is None or hmac.compare_digest(token.strip(), self._token.encode())


def _name(host: str) -> str | None:
    try:
        return None if "@" in host else urlsplit(f"//{host}").hostname
    except ValueError:
        return None
