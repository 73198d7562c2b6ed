"""One program's run behind proxies of its own."""

import logging
import os
from collections import Counter
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from urllib.parse import unquote, urlsplit

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from .._base.errors import InvalidInput
from .._session.store import Store
from .agents import point
from .child import run_child
from .server import Proxy
from .serving import in_background
from .settings import Settings


@dataclass
class Outcome:
    status: int = 0
    first: dict[str, int] = field(default_factory=dict)
    """This run's first request in each session. The store holds those of other runs too."""
    bypassed: int = 0
    warnings: Counter[str] = field(default_factory=Counter)


def launch(store: Store, settings: Settings, command: list[str]) -> Outcome:
    """Each upstream gets a port of its own, so that no request has to choose one."""
    outcome, env, local = Outcome(), dict(os.environ), dict[str, str]()
    with ExitStack() as stack:

        def via(usual: str, chosen: str | None = None) -> str:
            url = urlsplit(usual if settings.upstream else chosen or usual)
            if url.scheme not in ("http", "https") or not url.netloc:
                raise InvalidInput("the agent's base URL must start with http:// or https://")
            upstream = settings.upstream or f"{url.scheme}://{url.netloc}"
            if upstream not in local:
                proxy = _watched(Proxy(store, replace(settings, upstream=upstream)), outcome)
                local[upstream] = stack.enter_context(in_background(proxy))
            return local[upstream] + url._replace(scheme="", netloc="").geturl()

        log, held = logging.getLogger("turnstate"), _Held(outcome.warnings)
        log.addHandler(held)
        stack.callback(log.removeHandler, held)
        command = point(command, env, via, settings.upstream)
        env.pop("TURNSTATE_VAULT_KEY", None)
        outcome.status = run_child(command, env)
    return outcome


class _Held(logging.Handler):
    """Keeps warnings for the end, since the agent is drawing on the terminal."""

    def __init__(self, warnings: Counter[str]) -> None:
        super().__init__(logging.WARNING)
        self._warnings = warnings

    def emit(self, record: logging.LogRecord) -> None:
        self._warnings[record.getMessage()] += 1


def _watched(app: ASGIApp, outcome: Outcome) -> ASGIApp:
    async def watched(scope: Scope, receive: Receive, send: Send) -> None:
        async def note(message: Message) -> None:
            headers = dict(message.get("headers", ()))
            outcome.bypassed += b"x-turnstate-bypassed" in headers
            if (request := headers.get(b"x-turnstate-request", b"")).isdigit():
                session, seq = unquote(headers[b"x-turnstate-session"]), int(request)
                outcome.first[session] = min(seq, outcome.first.get(session, seq))
            await send(message)

        await app(scope, receive, note)

    return watched
