"""The ASGI application: a route for each view."""

from collections.abc import Callable, Collection

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp

from .._base.access import LOOPBACK
from .._base.errors import Erased, InvalidInput, NotFound, TurnstateError
from .._session.aio.store import AsyncStore
from .._session.internals import body_bytes, sync_store
from .._session.store import Store
from .guard import Guard
from .pages import event, memory, overview, request, sessions, timeline, what_if
from .pages.session import Session
from .rendering import render, static

_PAGES = {
    "charts": overview.view,
    "timeline": timeline.view,
    "request": request.view,
    "event": event.view,
    "memory": memory.view,
    "what-if": what_if.view,
}
_FILES = {
    "style.css": "text/css",
    "live.js": "text/javascript",
    "copy.js": "text/javascript",
    "icon.svg": "image/svg+xml",
}
_STATUS = ((Erased, 410), (NotFound, 404), (InvalidInput, 400), (TurnstateError, 500))


def app(
    store: Store | AsyncStore, *, token: str | None = None, hosts: Collection[str] = LOOPBACK
) -> ASGIApp:
    """Returns an ASGI application for browsing a store, which you can mount under any path.

    It never writes to the store, and never shows the real values behind masked data. It needs the
    extra `turnstate[ui]`.

    `hosts` lists the names allowed in the Host header, where "*" allows any. `token` is a secret
    that a browser gives as the password, and a program as a bearer token. Without a token, only
    clients on this machine are served, and any host that is not local raises `InvalidInput`. Always
    set a token behind a proxy.
    """
    source = sync_store(store)
    if not isinstance(source, Store):
        raise InvalidInput(f"store must be what turnstate.open returns, not {type(store).__name__}")

    def index(request: Request) -> Response:
        try:
            values = sessions.view(source, request.query_params)
            return HTMLResponse(render("sessions", session=None, **values))
        except TurnstateError as error:
            return _problem(error, None)

    def erasures(request: Request) -> Response:
        try:
            return PlainTextResponse(sessions.mark(source))
        except TurnstateError as error:
            return _problem(error, None)

    def route(path: str, answer: Callable[[Session], Response]) -> Route:
        def endpoint(request: Request) -> Response:
            session = None
            try:
                return answer(session := Session(source, request.query_params))
            except TurnstateError as error:
                return _problem(error, session)

        return Route(f"/{path}", endpoint)

    def page(name: str) -> Route:
        return route(
            name, lambda s: HTMLResponse(render(name, session=s, view=name, **_PAGES[name](s)))
        )

    def file(name: str) -> Route:
        data = static(name)
        return Route(f"/{name}", lambda request: Response(data, media_type=_FILES[name]))

    routes = [
        Route("/", index),
        Route("/erasures", erasures),
        route("head", lambda session: PlainTextResponse(session.mark)),
        route("body", lambda s: Response(body_bytes(s.replayed()), media_type="application/json")),
        *map(page, _PAGES),
        *map(file, _FILES),
    ]
    return Guard(Starlette(routes=routes), token, hosts)


def _problem(error: TurnstateError, session: Session | None) -> Response:
    status = next(code for kind, code in _STATUS if isinstance(error, kind))
    page = render("problem", session=session, view=None, status=status, message=str(error))
    return HTMLResponse(page, status)
