from dataclasses import asdict

import click

from .._analysis.transfer import existing
from .._analysis.wording import brief, words
from .._base.errors import NotFound
from .._session.requests.request import Request
from .._session.store import open as open_store
from .options import Location, json_option, session_argument, store_argument
from .output import indented_json, print_json, say


@click.command()
@store_argument
@session_argument
@click.argument("number", metavar="[REQUEST]", type=int, required=False)
@json_option
def show(path: Location, session: str, number: int | None, as_json: bool) -> None:
    """Print an exact request, and why each event is or is not in it.

    REQUEST is the number of the request's event, as `log` prints it. The default is the latest
    that asked for a reply.
    """
    with open_store(path, create=False) as store:
        chat = existing(store, session)
        events = chat.events()
        if number is None:
            asked = (e for e in reversed(events) if e.kind == "request")
            number = next((e.seq for e in asked if e.data.get("purpose", "reply") == "reply"), None)
        if number is None:
            raise NotFound(
                f"session {session!r} has no requests for a reply; `turnstate log` shows its events"
            )
        request = chat.replay(number)
        explained = [(e, request.explain(e)) for e in events if e.seq < request.id]
    if as_json:
        print_json(
            {
                "session": session,
                "request": request.id,
                "format": request.format,
                "model": request.model,
                "body": request.body,
                "report": asdict(request.report),
                "events": [{"kind": event.kind, **asdict(why)} for event, why in explained],
            }
        )
        return
    # The body comes first, so that the shorter account is what stays on the screen.
    click.echo(indented_json(request.body))
    say()
    for event, why in explained:
        absent = "record" if why.reason == "record" else "out"
        fate = "whole" if why.whole else "part" if why.sent else absent
        say(f"{event.seq:>5}  {event.kind:<12}  {fate:<6}  {brief(words(event))}")
        if fate in ("part", "out"):
            say(f"{'':29}({why.detail})")
    say()
    _summarise(request)


def _summarise(request: Request) -> None:
    report = request.report
    budget = "no budget" if report.budget is None else f"a budget of {report.budget:,}"
    layers = ", ".join(f"{name} {tokens:,}" for name, tokens in report.layers.items())
    say(f"Request {request.id} to {request.model} ({request.format})")
    say(f"{report.tokens:,} tokens with {budget}: {layers}")
    say(f"{report.expected_cached:,} tokens expected from the cache")
